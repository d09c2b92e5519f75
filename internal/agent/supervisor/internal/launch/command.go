package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// command returns what follows the prologue: the job's own within its starters, that within its container,
// that within its login shell, and that within what attaches it to bsub.
func (r *Run) command() string {
	if r.IsTaskHost {
		return r.contain("exec " + r.thin("blaunch -serve"))
	}
	line := r.Job.Command
	extras := r.Job.More()
	starters := nonEmpty(r.application().Starter, r.queue().Starter)
	// The first process leads the job's session, so it can begin no session or process group. A shell has no need to.
	takesOver := r.Script != nil && len(starters) == 0 && shellScript.Match(r.Script[:min(len(r.Script), 4096)])
	if r.Script != nil {
		line = text.ShellQuote(append(r.interpreter(), r.Site.scriptPath(r.ID))...)
	}
	for _, starter := range starters {
		line = startWith(starter, line, r.environment())
	}
	if takesOver {
		line = "exec " + line
	} else if extras.Interaction == model.Unattached {
		line = outlast + line
	}
	line = r.contain(line)
	if extras.LoginShell != "" {
		line = r.logIn(extras.LoginShell, line)
	}
	switch extras.Interaction {
	case model.ByPipes:
		return "exec " + r.thin("attend") + " " + text.ShellQuote(shellFor(r.environment()), line)
	case model.ByTerminal:
		return "exec " + r.thin("attend -t") + " " + text.ShellQuote(shellFor(r.environment()), line)
	default:
		return line
	}
}

// shellScript matches the beginning of a script that names a shell, or nothing, to run it.
var shellScript = regexp.MustCompile(
	`^(?:$|[^#]|#[^!]|#![ \t]*(?:\S*/env[ \t]+)?(?:\S*/)?(?:(?:ba|da|k|z|t?c)?sh(?:\s|$)|\r?\n))`)

// outlast keeps the shell, whose end is the job's, from dying of a signal before the program that it
// waits for has dealt with it. After a warning it goes on, unless that program has died. After the
// others it dies of them in its turn.
const outlast = `trap 'scoria_status=$?; [ $scoria_status -le 128 ] || exit $scoria_status' USR1 USR2; ` +
	`trap 'trap - INT; kill -s INT $$' INT; trap 'trap - TERM; kill -s TERM $$' TERM; trap 'trap - XCPU; kill -s XCPU $$' XCPU; `

func (r *Run) thin(args string) string {
	return text.ShellQuote(filepath.Join(r.Site.BinDir, "scoria-lsf")) + " " + args
}

// interpreter returns what runs the script. Naming that works on a spool that is mounted noexec.
func (r *Run) interpreter() []string {
	firstLine, _, _ := strings.Cut(string(r.Script[:min(len(r.Script), 4096)]), "\n")
	line, named := strings.CutPrefix(firstLine, "#!")
	line = strings.TrimSpace(line)
	if !named || line == "" {
		return []string{SystemShell}
	}
	if at := strings.IndexAny(line, " \t"); at >= 0 {
		return []string{line[:at], strings.TrimSpace(line[at:])} // one argument, as the kernel has it
	}
	return []string{line}
}

// logIn has a login shell set up the environment, in words that csh reads as sh does.
// Bash follows it if there is one, which passes on exported functions such as "module".
func (r *Run) logIn(shell, line string) string {
	inner := SystemShell
	if _, err := os.Stat(bash); err == nil {
		inner = bash
	}
	handOver := "exec " + inner + ` -c 'eval "$SCORIA_COMMAND"' sh`
	login := "exec " + text.ShellQuote(shell) + " -l -c " + text.ShellQuote(handOver)
	if strings.HasSuffix(shell, "csh") { // it takes -l only by itself
		login = "exec " + text.ShellQuote(shell) + " -l <<'END'\n" + handOver + "\nEND"
		line = r.openInput() + "\n" + line
	}
	line = `cd "$SCORIA_CWD" || exit; unset SCORIA_COMMAND SCORIA_CWD` + "\n" + line
	return `export SCORIA_CWD="$PWD" SCORIA_COMMAND=` + text.ShellQuote(line) + "; " + login
}

var (
	// endsInOperator is a starter that prepares the shell for what follows it, as ". setup.sh;" does.
	endsInOperator = regexp.MustCompile(`(;|&&)$`)
	// takesALine is a starter such as "bash -l -c".
	takesALine = regexp.MustCompile(`sh(\s+-\S+)*\s+-\w*c$`)
	// literalWords are a program's name and arguments, with nothing in them to expand, assign or redirect.
	literalWords = regexp.MustCompile(`^([\w/.+-]+)( ([\w/.+=:,@% -]|'[^']*'|\\')*)?$`)
	// shellsOwn are the commands that no starter would find as programs.
	shellsOwn = strings.Fields(
		`. alias cd command declare eval exec exit export hash let read set shift source time trap type typeset ulimit umask unset wait`)
)

// startWith puts all of a shell line within a starter.
func startWith(starter, line string, env []string) string {
	switch {
	case strings.Contains(starter, "%USRCMD"):
		return strings.ReplaceAll(starter, "%USRCMD", line)
	case takesALine.MatchString(starter):
		return starter + " " + text.ShellQuote(line)
	case endsInOperator.MatchString(starter), runsOneProgram(line, env):
		return starter + " " + line
	}
	return starter + " " + shellFor(env) + " -c " + text.ShellQuote(line)
}

func runsOneProgram(line string, env []string) bool {
	m := literalWords.FindStringSubmatch(line)
	isItsFunction := func(variable string) bool { return strings.HasPrefix(variable, "BASH_FUNC_"+m[1]+"%%=") }
	return m != nil && !slices.Contains(shellsOwn, m[1]) && !slices.ContainsFunc(env, isItsFunction)
}
