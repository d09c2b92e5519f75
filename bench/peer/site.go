package peer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/scoria-sched/scoria/internal/sys/retry"
)

const (
	// stepTimeout bounds any one step. Only a failure takes it.
	stepTimeout = 5 * time.Minute
	// systemPath is searched after PATH, which often lacks the daemons' folders.
	systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"
)

// site is the folder and environment of a cluster's programs.
type site struct {
	dir string
	env []string
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// environment takes nothing from ours, which might lead to a real cluster.
func (s *site) environment() []string {
	return append([]string{"PATH=" + systemPath, "HOME=" + s.dir, "TMPDIR=" + s.dir, "LC_ALL=C"}, s.env...)
}

func findProgram(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	for _, dir := range filepath.SplitList(systemPath) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot find %s", name)
}

func (s *site) command(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	path, err := findProgram(program)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = s.dir
	cmd.Env = s.environment()
	return cmd, nil
}

func (s *site) run(ctx context.Context, stdin io.Reader, stdout io.Writer, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	cmd, err := s.command(ctx, program, args...)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, errors.Join(err, ctx.Err()), tail(stderr.Bytes()))
	}
	return nil
}

func (s *site) output(ctx context.Context, program string, args ...string) (string, error) {
	var stdout strings.Builder
	err := s.run(ctx, nil, &stdout, program, args...)
	return stdout.String(), err
}

// rows counts the lines that a command prints.
func (s *site) rows(ctx context.Context, program string, args ...string) (int, error) {
	var count lineCount
	err := s.run(ctx, nil, &count, program, args...)
	return int(count), err
}

// expectRow fails unless a command prints one row, of that job and with that state.
func (s *site) expectRow(ctx context.Context, id jobID, state, program string, args ...string) error {
	row, err := s.output(ctx, program, args...)
	if err == nil && (strings.Count(row, "\n") != 1 || !strings.HasPrefix(strings.TrimSpace(row), string(id)+" ") ||
		!strings.Contains(row, " "+state+" ")) {
		return fmt.Errorf("job %s should be %s, and %s printed %q", id, state, program, row)
	}
	return err
}

type lineCount int

func (c *lineCount) Write(text []byte) (int, error) {
	*c += lineCount(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

func tail(text []byte) []byte { return bytes.TrimSpace(text[max(0, len(text)-2048):]) }

// await asks ever more seldom, so that asking costs little and the answer is at most 2% late.
func await(ctx context.Context, what string, holds func(context.Context) (bool, error)) error {
	return awaitEvery(ctx, time.Millisecond, what, holds)
}

func awaitEvery(
	ctx context.Context, leastGap time.Duration, what string, holds func(context.Context) (bool, error),
) error {
	for began := time.Now(); time.Since(began) < stepTimeout; {
		if ok, err := holds(ctx); ok || err != nil {
			return err
		}
		if !retry.Sleep(ctx, max(leastGap, time.Since(began)/50)) {
			return ctx.Err()
		}
	}
	return fmt.Errorf("waited %v for %s", stepTimeout, what)
}

// daemon is a process that stays in the foreground.
type daemon struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

// launch returns once the daemon is ready.
func (s *site) launch(
	ctx context.Context, ready func(context.Context) bool, program string, args ...string,
) (*daemon, error) {
	name := filepath.Base(program)
	cmd, err := s.command(ctx, program, args...)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(s.path(name + ".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &daemon{name: name, log: log.Name(), cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(d.exited)
		_ = cmd.Wait() // stop reads the status
	}()
	return d, d.withLog(await(ctx, name, func(ctx context.Context) (bool, error) {
		select {
		case <-d.exited:
			return false, fmt.Errorf("%s did not start", name)
		default:
			return ready(ctx), nil
		}
	}))
}

func (d *daemon) stop() error {
	_ = d.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	select {
	case <-d.exited:
	case <-time.After(stepTimeout):
		return d.withLog(fmt.Errorf("%s does not stop", d.name))
	}
	if !d.cmd.ProcessState.Success() {
		return d.withLog(fmt.Errorf("%s ended with %v", d.name, d.cmd.ProcessState))
	}
	return nil
}

func (d *daemon) withLog(err error) error {
	if err == nil {
		return nil
	}
	log, readErr := os.ReadFile(d.log)
	return errors.Join(fmt.Errorf("%w:\n%s", err, tail(log)), readErr)
}

// resident is in bytes.
func (d *daemon) resident() (int, error) {
	proc, err := procfs.NewProc(d.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return int(status.VmRSS), err
}
