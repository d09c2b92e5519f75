package launch

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
)

// SystemShell runs commands, and scripts that name no other.
const SystemShell = "/bin/sh"

const bash = "/bin/bash"

// Shell is a run's first process. It does nothing until it is released.
type Shell struct {
	*process.Child
	gate, news process.PipeEnd
}

// Plan is what a run's shell is given.
type Plan struct {
	script string
	env    []string
}

// Prepare does all that can be done before the fork. Even after an error, EndCollection must follow.
func (r *Run) Prepare() (Plan, error) {
	if err := r.makeFiles(); err != nil {
		return Plan{}, err
	}
	return Plan{script: r.prologue() + "\n" + r.command(), env: r.environment()}, nil
}

// Start starts the run's shell, which must be released or abandoned.
func (r *Run) Start(plan Plan) (*Shell, error) {
	news, stderr, err := process.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderr.Close() // the child has its own
	child, gate, err := r.User.start(helper{
		script: plan.script, env: plan.env, output: r.collected(), news: &stderr, cgroup: r.Cgroup,
	})
	if err != nil {
		news.Close()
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

func release(gate process.PipeEnd) {
	_, _ = syscall.Write(int(gate), []byte("\n")) // if it fails the shell has died, as its status will tell
	gate.Close()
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

// Release lets the shell go on. For as long as unheeded, nothing waits for its Setup.
func (s *Shell) Release(unheeded time.Duration) *PendingSetup {
	setup := awaitSetup(s.news, unheeded)
	release(s.gate)
	return setup
}

// Abandon ends a shell that has not been released.
func (s *Shell) Abandon() {
	s.gate.Close()
	s.news.Close()
	s.Reap()
}
