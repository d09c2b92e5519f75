package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
)

// User is whom a job runs as.
type User struct {
	// Credential is nil for the supervisor's own user.
	Credential *syscall.Credential
	Home       string
}

func (u User) uid() int {
	if u.Credential == nil {
		return os.Geteuid()
	}
	return int(u.Credential.Uid)
}

// plainPath is for our own scripts, which must find their programs whatever the job's PATH is.
const plainPath = "PATH=/usr/bin:/bin"

// helper is a shell of the user's: a job's first, or one that runs beside the job or after it.
type helper struct {
	script string
	env    []string
	input  string
	// output is nil to discard it.
	output *os.File
	// cgroup is zero, unless it counts as a part of the job.
	cgroup cgroup.Group
	// news is set for a job's first shell, which has it as descriptors 2 and 3.
	news *process.PipeEnd
}

// start leaves the helper's input to the caller.
func (u User) start(h helper) (*process.Child, process.PipeEnd, error) {
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, 0, &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	defer func() { _ = syscall.Close(null) }()
	stdin, input, err := process.Pipe()
	if err != nil {
		return nil, 0, err
	}
	defer stdin.Close()
	files := []uintptr{uintptr(stdin), uintptr(null), uintptr(null)}
	if h.output != nil {
		files[1] = h.output.Fd()
	}
	if h.news != nil {
		files = append(files[:2], uintptr(*h.news), uintptr(*h.news))
	}
	child, err := process.Start(process.Spec{
		Shell: shellFor(h.env), Script: h.script, Env: h.env, Files: files,
		Credential: u.Credential, Cgroup: h.cgroup, Used: h.news == nil,
	})
	if err != nil {
		input.Close()
	}
	return child, input, err
}

// run waits for a helper, and then kills what is left of its process group.
func (u User) run(h helper, timeout time.Duration) error {
	child, input, err := u.start(h)
	if err != nil {
		return err
	}
	go func() {
		feed := input.Polled()
		defer feed.Close()
		_, _ = io.WriteString(feed, h.input) // the shell's exit status tells
	}()

	select {
	case <-child.Exited():
	case <-time.After(timeout):
		go child.Reap() // it may hang on a file server
		return fmt.Errorf("it did not end within %v", timeout)
	}
	if code, _ := child.Reap(); code != 0 {
		return fmt.Errorf("it ended with status %d", code)
	}
	return nil
}

// ask runs a script of ours, and returns what it prints, which must fit in a pipe.
func (u User) ask(script, input string, timeout time.Duration) (string, error) {
	answers, output, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer answers.Close()
	err = u.run(helper{
		script: script, env: []string{plainPath}, input: input, output: output,
	}, timeout)
	if err = errors.Join(err, output.Close(), answers.SetDeadline(time.Now().Add(reportTimeout))); err != nil {
		return "", err
	}
	const longest = 64 << 10
	answer, err := io.ReadAll(io.LimitReader(answers, longest))
	return string(answer), err
}
