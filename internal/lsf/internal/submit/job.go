package submit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

// Job is what the options have said of one job.
type Job struct {
	api.JobRequest
	// Wait is -K, and Pack the file of -pack.
	Wait bool
	Pack string
	// Warnings are for the user's eyes.
	Warnings []string

	nodes int32
	// conditions counts the -w that make up its Dependency.
	conditions int
	// defaultQueues are those of the environment, if it has gone by that.
	defaultQueues []string
	// envChanges are the esubs', as rules of -env.
	envRules, envChanges []string
	// given is every option that has been set, in that order.
	given []setting
	// lines has the number of the script's line for those that are from one.
	lines map[setting]int
}

var errNoCommand = errors.New("No command is specified")

// Complete takes the options and the command from a command line, which wins
// over a script's. With no command the script is stdin, unless that is nil.
func (j *Job) Complete(uses []option.Use, command []string, stdin io.Reader) error {
	if err := j.apply(uses); err != nil {
		return err
	}
	if j.Pack != "" {
		if len(uses) > 1 || len(command) > 0 {
			return errors.New("-pack takes no other options and no command; put them on each line of the file")
		}
		return nil
	}
	script, err := j.findScript(command, stdin)
	if err != nil {
		return err
	}
	if script == "" {
		j.Command = api.Text(joinCommand(command))
	} else if err := j.takeScript(script, uses); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(string(j.Command+j.Script)) == "":
		return errNoCommand
	case j.Pack != "":
		return errors.New("-pack cannot be used in a script")
	case j.Wait && j.Interactive != "":
		return errors.New("-K cannot be used with -I, which waits already")
	case j.Wait && j.Array != "":
		return errors.New("Job array doesn't support -K option")
	}
	return nil
}

// takeScript puts a script's options under those of the command line.
func (j *Job) takeScript(script string, commandLine []option.Use) error {
	directives, lines, err := readDirectives(script)
	if err != nil {
		return err
	}
	j.Script = api.Text(keepDirectivesComments(script))
	j.given = nil
	j.lines = lines
	for _, use := range commandLine {
		delete(j.lines, setting{use.Option.Name, use.Value})
	}
	return cmp.Or(j.apply(directives), j.apply(commandLine))
}

// findScript returns the script to store, or "" if the command is to be run as it is.
func (j *Job) findScript(command []string, stdin io.Reader) (string, error) {
	if len(command) == 0 {
		if stdin == nil {
			return "", errNoCommand
		}
		return readText(stdin, "script", api.MaxScriptBytes)
	}
	content, isUTF16, err := readScriptFile(command[0])
	script := asUnixText(content)
	switch {
	case isUTF16 && (len(command) > 1 || !hasDirectives(script)): // the host would run the file itself
		return "", fmt.Errorf("%s is in UTF-16, which no shell reads; save it as UTF-8", command[0])
	case err != nil || !hasDirectives(script):
		return "", nil // whatever it names is for the execution host to find
	case len(command) > 1:
		j.warnf("The #BSUB lines of %s are not read, because it is given arguments.", command[0])
		return "", nil
	case len(content) > api.MaxScriptBytes:
		return "", tooLarge("script", api.MaxScriptBytes)
	}
	return script, nil
}

// readScriptFile reads a byte more than a script may have, and gives up early on a program.
func readScriptFile(path string) (content []byte, isUTF16 bool, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false, errors.Join(errors.New("not a file"), err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 128))
	if err != nil || strings.Contains(text.Decode(head), "\x00") {
		return nil, text.IsUTF16(head), errors.Join(errors.New("not text"), err)
	}
	decoded := text.NewReader(io.MultiReader(bytes.NewReader(head), file))
	content, err = io.ReadAll(io.LimitReader(decoded, api.MaxScriptBytes+1))
	return content, text.IsUTF16(head), err
}

func readText(r io.Reader, what string, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), int64(limit)+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("Cannot read the %s: %w", what, err)
	case len(data) > limit:
		return "", tooLarge(what, limit)
	}
	return asUnixText(data), nil
}

func tooLarge(what string, limit int) error {
	return fmt.Errorf("The %s is over the limit of %d MB", what, limit>>20)
}

// asUnixText undoes what another system's editor did. A file whose first line
// ends as on Unix keeps every byte, since it may carry data.
func asUnixText(data []byte) string {
	script := string(data)
	switch at := strings.IndexAny(script, "\r\n"); {
	case at >= 0 && strings.HasPrefix(script[at:], "\r\n"):
		return strings.ReplaceAll(script, "\r\n", "\n")
	case !strings.Contains(script, "\n"):
		return strings.ReplaceAll(script, "\r", "\n")
	}
	return script
}

// CheckPastedSpaces refuses a command line on which a value may have swallowed the command's first word.
func CheckPastedSpaces(uses []option.Use) error {
	for _, use := range uses {
		if option.Doubtful(use.Value) && !rowOf(use.Option.Name).byWord {
			return fmt.Errorf("-%s: %+q may be one word or two; type a plain space in place of the special one",
				use.Option.Name, use.Value)
		}
	}
	return nil
}

func (j *Job) warnf(format string, args ...any) {
	const most = 100 // or a script of many thousand would take long to read
	if warning := fmt.Sprintf(format, args...); len(j.Warnings) < most && !slices.Contains(j.Warnings, warning) {
		j.Warnings = append(j.Warnings, warning)
	}
}

// joinCommand makes one shell line of a command's words, as LSF does. The first
// goes in as it is, so a single word may be a whole line. In the others, quotes
// and parentheses are made literal, while > | ; & and * keep their meaning.
func joinCommand(words []string) string {
	if len(words) == 0 {
		return ""
	}
	line := words[0]
	for _, word := range words[1:] {
		spaced := strings.ContainsAny(word, " \t\n")
		switch {
		case word == "":
			continue
		case spaced && strings.ContainsAny(word, "\"$`\\") || word[0] == '$':
			word = text.ShellQuote(word)
		case spaced:
			word = `"` + word + `"`
		default:
			word = literal.Replace(word)
		}
		line += " " + word
	}
	return line
}

var literal = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`, `(`, `\(`, `)`, `\)`)
