package lsf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
	"github.com/scoria-sched/scoria/internal/lsf/internal/task"
)

// errHungUp ends a session whose user has gone, or has given up waiting.
var errHungUp = errors.New("hung up")

// session is the rest of bsub -I.
type session struct {
	*invocation
	id       api.JobID
	terminal bool
	// pendTimeout is how long the job may wait, or zero for ever.
	pendTimeout time.Duration
	// signals go to the job once it is attached. Before that, any of them ends it.
	signals  chan os.Signal
	attached chan struct{}
	hangUp   context.CancelCauseFunc
}

func (c *invocation) attach(id api.JobID, way api.Interaction, pendTimeout time.Duration) error {
	ctx, hangUp := context.WithCancelCause(c)
	defer hangUp(nil)
	s := session{
		invocation: c, id: id, terminal: way == api.ByTerminal, signals: make(chan os.Signal, 8),
		attached: make(chan struct{}), hangUp: hangUp, pendTimeout: pendTimeout,
	}
	caught := make(chan os.Signal, 8)
	signal.Notify(caught, append([]os.Signal{syscall.SIGPIPE}, task.Relayed...)...)
	go s.watchSignals(caught)

	if isSet("LSF_NIOS_DIE_CMD") {
		c.warnf("Warning: LSF_NIOS_DIE_CMD is not run. When bsub is ended, the job gets SIGHUP and is killed.")
	}
	c.progressf("<<Waiting for dispatch ...>>")
	job, err := s.follow(ctx)
	if err == nil {
		return c.statusOf(job)
	}
	killErr := s.abandon()
	if errors.Is(context.Cause(ctx), errHungUp) && killErr == nil {
		return fmt.Errorf("Job <%d> is being terminated", id)
	}
	return fmt.Errorf("Job <%d>: %w", id, errors.Join(err, killErr))
}

// abandon ends a job that has nobody left to read its output, or to write its input.
func (s *session) abandon() error {
	ctx, cancel := context.WithTimeout(s, 10*time.Second)
	defer cancel()
	job := api.JobFilter{Jobs: []api.JobRef{{ID: s.id}}}
	select {
	case <-s.attached:
		// An interactive shell ignores the first two signals of a kill, which ends it anyway if this fails.
		_, _ = s.client.Control(ctx, api.JobControl{JobFilter: job, Action: api.Signal, Signal: "HUP"})
	default:
	}
	_, err := s.client.Control(ctx, api.JobControl{JobFilter: job, Action: api.Kill})
	return err
}

func (s *session) watchSignals(caught <-chan os.Signal) {
	for received := range caught {
		select {
		case <-s.attached:
			if received != syscall.SIGHUP && received != syscall.SIGTERM && received != syscall.SIGPIPE {
				s.signals <- received
				continue
			}
		default:
		}
		s.hangUp(errHungUp)
	}
}

// follow attaches to each attempt, since one may be declined or requeued, and returns the job once it has finished.
func (s *session) follow(ctx context.Context) (api.Job, error) {
	var last uint32
	for pause := time.Millisecond; ; {
		job, err := s.awaitDispatch(ctx)
		switch {
		case err != nil || job.State.Finished():
			return job, err
		case job.Run.Attempt == last: // it is on its way out
			time.Sleep(pause)
			pause = min(2*pause, time.Second)
			continue
		}
		last = job.Run.Attempt
		if err := s.relay(ctx, job); err != nil && api.CodeOf(err) != api.NoSuchJob {
			return job, err
		}
	}
}

func (s *session) awaitDispatch(ctx context.Context) (api.Job, error) {
	if s.pendTimeout == 0 {
		return s.client.Await(ctx, s.id, api.Dispatched)
	}
	ctx, cancel := context.WithTimeout(ctx, s.pendTimeout)
	defer cancel()
	job, err := s.client.Await(ctx, s.id, api.Dispatched)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("It has not started within LSF_NIOS_PEND_TIMEOUT, and is being terminated")
	}
	return job, err
}

// readPendTimeout returns zero for none.
func (c *invocation) readPendTimeout(job *submit.Job) (time.Duration, error) {
	const name = "LSF_NIOS_PEND_TIMEOUT"
	if job.Interactive == "" || c.variable(name) == "" {
		return 0, nil
	}
	timeout, err := parseTimeout(c.variable(name))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return timeout, nil
}

func (s *session) relay(ctx context.Context, job api.Job) error {
	t := task.Task{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: s.signals}
	if term.IsTerminal(syscall.Stdin) {
		t.Stdin = terminalInput{s.hangUp}
	}
	channel := api.Channel{Run: fmt.Sprintf("%d.0.%d", job.ID, job.Run.Attempt), To: api.ToCommand}
	first, err := s.client.OpenChannel(ctx, channel)
	if err != nil {
		return err
	}
	s.progressf("<<Starting on %s>>", job.Run.Host)
	select {
	case <-s.attached:
	default:
		close(s.attached)
	}
	if s.terminal && term.IsTerminal(syscall.Stdin) {
		before, err := term.MakeRaw(syscall.Stdin)
		if err != nil {
			return errors.Join(err, first.Close())
		}
		defer func() { _ = term.Restore(syscall.Stdin, before) }() // it fails only if the terminal has gone
		t.Window = window()
		if !isSet("LSF_NIOS_IGNORE_SIGWINDOW") {
			t.Resizes = resizes(ctx)
		}
	}
	_, err = t.RunThrough(ctx, func(ctx context.Context) (conn io.ReadWriteCloser, err error) {
		conn, first = first, nil
		if conn != nil {
			return conn, nil
		}
		return s.client.OpenChannel(ctx, channel)
	})
	return err
}

// terminalInput reads a terminal. Its hang-up must not pass for the end of the input, on which a shell
// would exit as if all were well.
type terminalInput struct{ hangUp context.CancelCauseFunc }

func (t terminalInput) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if errors.Is(err, syscall.EIO) || err != nil && !term.IsTerminal(syscall.Stdin) {
		t.hangUp(errHungUp)
	}
	return n, err
}

func window() task.Window {
	columns, rows, _ := term.GetSize(syscall.Stdin) // zero is for not known
	return task.Window{Rows: uint16(rows), Columns: uint16(columns)}
}

func resizes(ctx context.Context) <-chan task.Window {
	caught := make(chan os.Signal, 1)
	windows := make(chan task.Window)
	signal.Notify(caught, syscall.SIGWINCH)
	go func() {
		for range caught {
			select {
			case windows <- window():
			case <-ctx.Done():
				return
			}
		}
	}()
	return windows
}

// attend is an interactive job's first process. Its arguments are -t for a terminal, a shell, and a line for that.
func attend(c *invocation) error {
	terminal := len(c.args) > 0 && c.args[0] == "-t"
	if terminal {
		c.args = c.args[1:]
	}
	if len(c.args) != 2 {
		return errors.New("attend is for a host to run")
	}
	signal.Notify(make(chan os.Signal, 1), task.Relayed...) // the command gets them too
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	a := task.Attendant{Shell: c.args[0], Line: c.args[1], Terminal: terminal, HangUps: hangUps,
		Reachable: func(ctx context.Context) bool {
			_, err := c.client.Cluster(ctx)
			return err == nil
		}}
	a.Stdin = ifNamed("LSB_INPUTFILE", os.Stdin)
	a.Stdout = ifNamed("LSB_OUTPUTFILE", os.Stdout)
	a.Stderr = ifNamed("LSB_ERRORFILE", os.Stderr)
	return status(a.Attend(c, func(ctx context.Context) (io.ReadWriteCloser, error) {
		return c.client.OpenChannel(ctx, api.Channel{Run: os.Getenv(api.RunVariable), To: api.ToCommand, Accept: true})
	}))
}

func ifNamed(variable string, file *os.File) *os.File {
	if os.Getenv(variable) == "" {
		return nil
	}
	return file
}
