package appender

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// client is the supervisor's end of one appender.
type client struct {
	process *os.Process
	socket  *os.File
	encoder *gob.Encoder // writes each value whole, so it may be used concurrently

	mu     sync.Mutex
	serial uint32
	// calls are those under way. It is nil once the process has ended.
	calls map[uint32]*call
}

// call is a request that is under way.
type call struct {
	begun  bool
	result chan error
}

var errDied = errors.New("the process that was writing it has died")

// start runs this very program, so that the two are never of different releases.
func start(user *syscall.Credential) (*client, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "appender"), os.NewFile(uintptr(ends[1]), "supervisor")
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"scoria", Command}, Env: []string{"GOMAXPROCS=1"},
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: user},
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	c := &client{process: cmd.Process, socket: ours, encoder: gob.NewEncoder(ours), calls: map[uint32]*call{}}
	go func() {
		c.readReplies()
		c.stop()
		c.failCalls()
		_ = cmd.Wait() // its calls have been told
	}()
	return c, nil
}

// stop ends the process, even in the middle of a request.
func (c *client) stop() {
	_ = c.process.Kill() // it may have ended
	_ = c.socket.Close() // or been stopped before
}

func (c *client) readReplies() {
	replies := bufio.NewReader(c.socket)
	for r := new(reply); binary.Read(replies, binary.NativeEndian, r) == nil; {
		c.take(*r)
	}
}

func (c *client) take(r reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls[r.Serial]
	switch {
	case call == nil:
		return
	case r.Stage == begun:
		call.begun = true
		return
	case r.Stage == declined:
		call.result <- ErrDeclined
	case r.Errno != 0:
		call.result <- syscall.Errno(r.Errno)
	default:
		call.result <- nil
	}
	delete(c.calls, r.Serial)
}

func (c *client) failCalls() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		if call.begun {
			call.result <- errDied
		} else {
			call.result <- ErrDeclined
		}
	}
	c.calls = nil
}

// send returns where the result will come.
func (c *client) send(report Report) <-chan error {
	result := make(chan error, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls == nil {
		result <- ErrDeclined
		return result
	}
	c.serial++
	c.calls[c.serial] = &call{result: result}
	r := request{Serial: c.serial, Report: report}
	go func() { _ = c.encoder.Encode(r) }() // if it fails the process has ended, as readReplies will find
	return result
}

// append reports whether the process is fit for more.
func (c *client) append(report Report, timeout time.Duration) (fit bool, err error) {
	result := c.send(report)
	nudge := time.NewTicker(time.Second)
	defer nudge.Stop()
	for late := time.After(timeout); ; {
		select {
		case err := <-result:
			return c.isAlive(), err
		case <-nudge.C:
			_ = c.process.Signal(syscall.SIGCONT) // its user may have stopped it, along with all else of theirs
		case <-late:
			return false, fmt.Errorf("it did not end within %v", timeout)
		}
	}
}

func (c *client) isAlive() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls != nil
}
