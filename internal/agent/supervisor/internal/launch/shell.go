package launch

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
)

// SystemShell runs commands, and scripts that name no other.
const SystemShell = "/bin/sh"

const bash = "/bin/bash"

// Shell is a run's first process. It does nothing until it is released.
type Shell struct {
	*process.Child
	gate, news *os.File
}

// Setup is how the shell's preparations went.
type Setup struct {
	// Dir is where the job runs. It is empty if the job's command never began.
	Dir string
	// These are as in a model.Launch.
	Output                         string
	StdoutIsFolder, StderrIsFolder bool
	// Complaint is what the shell said meanwhile.
	Complaint string
	// Stranded says that the directory of the submission cannot be entered.
	Stranded bool
	// Vetoed says that a pre-execution command has failed.
	Vetoed bool
}

// forks bounds the shells that are being started. Each fork copies the descriptors of all who wait to make theirs.
var forks = make(chan struct{}, 12)

// Start starts the run's shell, which must be released or abandoned. Even after an error, EndCollection must follow.
func (r *Run) Start() (*Shell, error) {
	if err := r.prepare(); err != nil {
		return nil, err
	}
	forks <- struct{}{}
	defer func() { <-forks }()
	news, stderr, err := process.PipeFrom()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stderr.Close() }() // the child has its own
	child, gate, err := r.User.start(helper{
		script: r.prologue() + "\n" + r.command(), env: r.environment(),
		output: r.collected(), news: stderr, cgroup: r.Cgroup,
	})
	if err != nil {
		_ = news.Close() // nothing was written
		return nil, err
	}
	r.restrain(child)
	return &Shell{Child: child, gate: gate, news: news}, nil
}

// restrain sets the priorities and the CPUs of a shell that has yet to be released.
func (r *Run) restrain(shell *process.Child) {
	if r.CPUs != nil && r.Cgroup.CPUSet == "" {
		_ = shell.StartOn(r.CPUs) // if all have gone offline, it runs on others
	}
	shell.OfferToOOMKiller()
	if nice := cmp.Or(r.application().Nice, r.queue().Nice); nice != 0 {
		// Only root may favour a job. The kernel keeps the number within its range.
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, shell.Leader.PID, int(nice))
	}
}

func release(gate *os.File) {
	_, _ = gate.WriteString("\n") // if it fails the shell has died, as its status will tell
	_ = gate.Close()
}

// hasOddName is false of a variable that every shell keeps.
func hasOddName(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	isOdd := func(c rune) bool { return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') }
	return name == "" || name[0] <= '9' || strings.ContainsFunc(name, isOdd)
}

// shellFor chooses bash, as sh, for an environment with names that another
// shell would drop, such as those of exported functions like "module".
func shellFor(env []string) string {
	if slices.ContainsFunc(env, hasOddName) {
		if _, err := os.Stat(bash); err == nil {
			return bash
		}
	}
	return SystemShell
}

// Release lets the shell go on. Its Setup follows, when the command is about to
// begin or the shell has ended.
func (s *Shell) Release() <-chan Setup {
	release(s.gate)
	setup := make(chan Setup, 1)
	go func() {
		defer s.news.Close()
		setup <- readSetup(bufio.NewReader(io.LimitReader(s.news, 64<<10)))
	}()
	return setup
}

func readSetup(said *bufio.Reader) (s Setup) {
	complaint, _ := said.ReadString(0) // what came before an error is still news
	dir, _ := said.ReadString(0)
	if output, err := said.ReadString(0); err == nil {
		s.Dir, s.Output = strings.TrimSuffix(dir, "\x00"), strings.TrimSuffix(output, "\x00")
	}
	complaint, s.StdoutIsFolder = cutMark(complaint, stdoutFolderMark)
	complaint, s.StderrIsFolder = cutMark(complaint, stderrFolderMark)
	complaint, s.Stranded = strings.CutPrefix(complaint, string(rune(strandedMark)))
	if _, words, vetoed := strings.Cut(complaint, string(rune(vetoedMark))); vetoed {
		complaint = words
		s.Vetoed = true
	}
	s.Complaint = tidy(complaint)
	return s
}

func cutMark(said string, mark rune) (rest string, found bool) {
	before, after, found := strings.Cut(said, string(mark))
	return before + after, found
}

// Abandon ends a shell that has not been released.
func (s *Shell) Abandon() {
	_ = s.gate.Close()
	_ = s.news.Close() // nothing was written
	s.Reap()
}

// tidy drops the "sh: 1: " that a shell puts before its message.
func tidy(complaint string) string {
	lines := strings.Split(strings.TrimSpace(complaint), "\n")
	last := strings.TrimPrefix(lines[len(lines)-1], "sh: ")
	return strings.TrimPrefix(strings.TrimPrefix(last, "line "), "1: ")
}
