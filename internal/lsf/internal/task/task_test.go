package task_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/task"
)

// brittle breaks in the middle of a write, once so many bytes have passed either way.
type brittle struct {
	net.Conn
	left int
}

func (c *brittle) Write(p []byte) (int, error) {
	c.left -= len(p)
	if c.left < 0 {
		n, _ := c.Conn.Write(p[:len(p)+c.left])
		c.left = 0
		_ = c.Close()
		return n, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}

// taskServer returns the way to one, over connections that keep breaking.
func taskServer(t *testing.T) task.Dial {
	incoming := make(chan io.ReadWriteCloser)
	random := rand.New(rand.NewPCG(1, 1))
	go func() {
		_ = task.Serve(t.Context(), func(ctx context.Context) (io.ReadWriteCloser, error) {
			select {
			case conn := <-incoming:
				return conn, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
	}()
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		select {
		case incoming <- &brittle{far, random.IntN(200_000)}:
			return &brittle{near, random.IntN(200_000)}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func shell(line string) *task.Task {
	return &task.Task{Args: []api.Text{"sh", "-c", api.Text(line)}, Env: []api.Text{"PATH=/usr/bin:/bin"}, Dir: "/"}
}

func TestATaskRunsOnceAndLosesNothingWhenConnectionsBreak(t *testing.T) {
	input := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(input)
	var output, complaints bytes.Buffer
	echo := shell("echo began >&2; cat; exit 7")
	echo.Stdin = bytes.NewReader(input)
	echo.Stdout = &output
	echo.Stderr = &complaints
	status, err := echo.RunThrough(t.Context(), taskServer(t))
	if status != 7 || err != nil || !bytes.Equal(input, output.Bytes()) || complaints.String() != "began\n" {
		t.Errorf("status %d (%v), %d of %d bytes, and %q", status, err, output.Len(), len(input), complaints.String())
	}
}

// signalling sends a signal when it is written to.
type signalling chan os.Signal

func (s signalling) Write(p []byte) (int, error) {
	s <- syscall.SIGTERM
	return len(p), nil
}

func TestASignalOvertakesInputThatIsNotRead(t *testing.T) {
	signals := make(signalling, 1)
	sleeper := shell("echo ready; exec sleep 600")
	sleeper.Stdin = strings.NewReader(strings.Repeat("x", 1<<22))
	sleeper.Stdout = signals
	sleeper.Stderr = io.Discard
	sleeper.Signals = signals
	if status, err := sleeper.RunThrough(t.Context(), taskServer(t)); status != 128+int(syscall.SIGTERM) || err != nil {
		t.Errorf("status %d (%v)", status, err)
	}
}
