package submit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
)

// abortValue is the status with which an esub refuses a job.
const abortValue = 97

// Site is where a site's esubs are, and which of them every job must pass.
type Site struct {
	Dir, Mandatory string
	// Unit is that of a bare limit, and UsageUnit of a bare amount in rusage. Unset, either is MB.
	Unit, UsageUnit string
	// Command is the one that runs them, and EnvDir the folder of lsf.conf.
	Command, EnvDir string
	// Messages gets what they print.
	Messages io.Writer
}

// subject is what esubs look at: a new job, or a change to one.
type subject interface {
	// parameters returns what an esub is shown, by the names that follow "LSB_SUB".
	parameters(Site) map[string]string
	// modify and setVariable each follow one line that it has written.
	modify(a assignment) error
	setVariable(a assignment)
	warnf(format string, args ...any)
}

// HasEsubs reports whether a change to a job may have one to pass.
func (s Site) HasEsubs() bool {
	if strings.TrimSpace(s.Mandatory) != "" {
		return true
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return !errors.Is(err, os.ErrNotExist) // the files of a folder that cannot be listed may still be run
	}
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "esub") })
}

// RunEsubs has the esubs look at a job, each after the last has changed it.
func (s Site) RunEsubs(j *Job) error { return s.runEsubs(j, j.Esubs) }

// esub is one to run. The site's own has no name.
type esub struct {
	name      string
	args      []string
	mandatory bool
}

func (e esub) repeats(other esub) bool {
	return e.name == other.name && (len(e.args) == 0 || len(other.args) == 0 || slices.Equal(e.args, other.args))
}

var esubWord = lazy.Regexp(`([^\s\pZ()]+)(?:\(([^()]*)\))?`)

// esubsInOrder returns the esubs in the order of LSF 10.1: the site's own, the mandatory ones, and those of -a.
// One that is named again runs once, unless it is given other arguments.
func (s Site) esubsInOrder(asked api.Text) []esub {
	all := []esub{{}}
	add := func(list string, mandatory bool) {
		if strings.TrimSpace(list) == "" {
			return // as for most jobs, which so compile no expression
		}
		for _, m := range esubWord().FindAllStringSubmatch(list, -1) {
			e := esub{m[1], strings.FieldsFunc(m[2], func(r rune) bool { return r == ',' }), mandatory}
			if at := slices.IndexFunc(all, e.repeats); at < 0 {
				all = append(all, e)
			} else if len(e.args) > 0 {
				all[at].args = e.args
			}
		}
	}
	add(s.Mandatory, true)
	add(string(asked), false)
	return all
}

func (s Site) runEsubs(of subject, asked api.Text) error {
	for _, e := range s.esubsInOrder(asked) {
		path := filepath.Join(s.Dir, strings.TrimSuffix("esub."+e.name, "."))
		switch missing := s.Dir == "" || strings.Contains(e.name, "/") || isAbsent(path); {
		case missing && e.name == "":
		case missing && e.mandatory:
			return fmt.Errorf("LSB_ESUB_METHOD names esub.%s, which is not in LSF_SERVERDIR", e.name)
		case missing:
			of.warnf("There is no esub.%s in LSF_SERVERDIR, so that part of -a has no effect.", e.name)
		default:
			if err := s.run(of, exec.Command(path, e.args...)); err != nil {
				return err
			}
		}
	}
	return nil
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

func (s Site) run(of subject, cmd *exec.Cmd) error {
	dir, err := os.MkdirTemp("", "esub")
	if err != nil {
		return fmt.Errorf("Cannot make the files for esub: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }() // at worst a few small files stay
	parameters := filepath.Join(dir, "parameters")
	changes, envChanges := filepath.Join(dir, "modify"), filepath.Join(dir, "environment")
	shown := of.parameters(s)
	err = errors.Join(
		os.WriteFile(parameters, parameterFile(shown), 0o600),
		os.WriteFile(changes, nil, 0o600), os.WriteFile(envChanges, nil, 0o600),
	)
	if err != nil {
		return fmt.Errorf("Cannot make the files for esub: %w", err)
	}
	cmd.Stdout, cmd.Stderr = s.Messages, s.Messages
	cmd.Env = append(s.environment(shown),
		"LSB_SUB_PARM_FILE="+parameters, "LSB_SUB_MODIFY_FILE="+changes, "LSB_SUB_MODIFY_ENVFILE="+envChanges)
	// As in LSF, any other status lets the job pass: many scripts end with a test that fails.
	err = cmd.Run()
	switch {
	case cmd.ProcessState == nil || !cmd.ProcessState.Exited():
		return fmt.Errorf("Cannot run %s: %w", filepath.Base(cmd.Path), err)
	case cmd.ProcessState.ExitCode() == abortValue:
		return errors.New("Request aborted by esub")
	}
	if err := cmp.Or(follow(of, shown, changes), followVariables(of, envChanges)); err != nil {
		return fmt.Errorf("What esub has changed cannot be used: %w", err)
	}
	return nil
}

// environment has none of the user's variables that an esub would take for a parameter.
func (s Site) environment(shown map[string]string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		name, isOurs := strings.CutPrefix(name, "LSB_SUB")
		return isOurs && isParameter(name)
	})
	for _, name := range exported {
		// A long script would keep the esub from starting.
		if value := shown[name]; value != "" && len(value) <= api.MaxCommandBytes && !strings.Contains(value, "\x00") {
			env = append(env, "LSB_SUB"+name+"="+value)
		}
	}
	return append(env,
		fmt.Sprint("LSB_SUB_ABORT_VALUE=", abortValue), "LSF_INVOKE_CMD="+s.Command,
		"LSF_SERVERDIR="+s.Dir, "LSF_ENVDIR="+s.EnvDir)
}

// follow makes the changes that an esub has left in a file. A value written back as it was shown
// is none: it may be less exact than the job's, or be outdated by another change.
func follow(of subject, shown map[string]string, path string) error {
	assignments, err := readAssignments(path)
	if err != nil {
		return err
	}
	for _, a := range assignments {
		if value, has := shown[a.parameter()]; has && a.gives(value) {
			continue
		}
		if err := of.modify(a); err != nil {
			return err
		}
	}
	return nil
}

func followVariables(of subject, path string) error {
	assignments, err := readAssignments(path)
	for _, a := range assignments {
		of.setVariable(a)
	}
	return err
}

var (
	bareValue     = lazy.Regexp(`^(?:\d+|Y)$`)
	escapeValue   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	unescapeValue = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, "$", "\\`", "`")
	singleQuoted  = lazy.Regexp(`^'(?:[^']|'\\'')*'$`)
	assignedName  = lazy.Regexp(`^(?:export\s+)?([^\s~]+)\s*$`)
)

// parameterFile is for a shell to read, so nothing in a value is left for it to expand.
func parameterFile(values map[string]string) []byte {
	var lines []string
	for name, value := range values {
		if !bareValue().MatchString(value) {
			value = `"` + escapeValue.Replace(value) + `"`
		}
		lines = append(lines, "LSB_SUB"+name+"="+value+"\n")
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}

// assignment is a line that an esub has written.
type assignment struct {
	name, value string
	// literal is the value with its escapes left in, since many esubs put quotes around one and escape nothing.
	literal string
}

func (a assignment) gives(value string) bool {
	return a.value == value || a.literal == value || a.literal == strings.TrimSpace(value)
}

// parameter returns what follows "LSB_SUB" in its name.
func (a assignment) parameter() string { return strings.TrimPrefix(a.name, "LSB_SUB") }

// readAssignments keeps the last of each name, as a shell would.
func readAssignments(path string) (all []assignment, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if !found || strings.HasPrefix(name, "#") {
			continue
		}
		m := assignedName().FindStringSubmatch(name)
		if m == nil {
			return nil, fmt.Errorf("%.80q is not the name of a variable", name)
		}
		all = slices.DeleteFunc(all, func(earlier assignment) bool { return earlier.name == m[1] })
		all = append(all, newAssignment(m[1], strings.TrimSpace(value)))
	}
	return all, nil
}

func newAssignment(name, text string) assignment {
	switch last := len(text) - 1; {
	case last > 0 && text[0] == '"' && text[last] == '"':
		return assignment{name, unescapeValue.Replace(text[1:last]), text[1:last]}
	case singleQuoted().MatchString(text):
		return assignment{name, strings.ReplaceAll(text[1:last], `'\''`, "'"), text[1:last]}
	}
	return assignment{name, text, text}
}
