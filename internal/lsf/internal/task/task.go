// Package task joins a user's command to a job's processes on any host: for blaunch, bsub -I and bpeek.
//
// On the job's own host a task is a child of blaunch. On each other host the job
// has a task server, a process that calls Serve. It is contained, counted and killed as
// the job's first process is, and so are the tasks that are its children.
package task

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// Task is a command to run.
type Task struct {
	Args []api.Text `json:"args"`
	Env  []api.Text `json:"env"`
	Dir  api.Text   `json:"dir"`

	// Stdin is nil for none.
	Stdin          io.Reader `json:"-"`
	Stdout, Stderr io.Writer `json:"-"`
	// Signals are passed on to it.
	Signals <-chan os.Signal `json:"-"`

	// These are for an Attendant's terminal.
	Window  Window        `json:"window,omitzero"`
	Resizes <-chan Window `json:"-"`
}

// cannotRun is the status of a command that could not be started, as a shell has it.
const cannotRun = 126

// Run runs the task here, and returns its status as a shell would.
func (t *Task) Run() int {
	args := text.Convert[string](t.Args)
	dir := string(t.Dir)
	// With the dot, it must be possible to enter it.
	if _, err := os.Stat(dir + "/."); err != nil && t.fallsBackToTmp() {
		fmt.Fprintf(t.Stderr, "blaunch: cannot enter the directory %s; running in /tmp\n", dir)
		dir = "/tmp"
	} else if err != nil {
		fmt.Fprintf(t.Stderr, "blaunch: host %s cannot enter the directory %s: %v\n", os.Getenv(api.HostVariable), dir,
			errors.Unwrap(err))
		return cannotRun
	}
	// The shell finds the program by the task's PATH, not by ours.
	cmd := exec.Command("/bin/sh", append([]string{"-c", `exec "$@"`, "blaunch"}, args...)...)
	cmd.Env = text.Convert[string](t.Env)
	cmd.Dir = dir
	cmd.Stdin = t.Stdin
	cmd.Stdout = t.Stdout
	cmd.Stderr = t.Stderr
	if err := cmd.Start(); err != nil {
		fmt.Fprintf(t.Stderr, "blaunch: %v\n", err)
		return cannotRun
	}
	done := make(chan struct{})
	defer close(done)
	go forward(t.Signals, done, func(s os.Signal) { _ = cmd.Process.Signal(s) }) // it may have ended just now
	_ = cmd.Wait()                                                               // the state tells
	return statusOf(cmd)
}

func (t *Task) fallsBackToTmp() bool {
	return slices.ContainsFunc(t.Env, func(v api.Text) bool {
		return strings.EqualFold(string(v), api.NeedsDirVariable+"=N")
	})
}

func statusOf(cmd *exec.Cmd) int {
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func forward[T any](from <-chan T, done <-chan struct{}, to func(T)) {
	for {
		select {
		case news := <-from:
			to(news)
		case <-done:
			return
		}
	}
}

var errOver = errors.New("the task is over")

// Relayed are the signals that reach a whole job, and that it may live through.
// One is sent as its place here, since their numbers differ between machines.
var Relayed = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
}
