package task

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// Window is the size of a terminal. Zero is not known.
type Window struct{ Rows, Columns uint16 }

func (w Window) encode() []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, w.Rows), w.Columns)
}

func decodeWindow(data []byte) (w Window) {
	_, _ = binary.Decode(data, binary.BigEndian, &w) // what is too short is not known
	return w
}

// Attendant runs an interactive job's command once its user's bsub has come, and hangs up on it if that goes.
type Attendant struct {
	Shell, Line string
	Terminal    bool
	// These are nil for the streams that go to bsub.
	Stdin, Stdout, Stderr *os.File
	// Reachable reports whether bsub could come now, as far as this host can tell.
	Reachable func(context.Context) bool
	// HangUps has the job's SIGHUPs. After one, a bsub that is away is not waited for once the command has ended.
	HangUps <-chan os.Signal
}

const (
	// absenceAllowed counts the seconds without bsub in which the master is there.
	absenceAllowed = 30
	hungUp         = 128 + int(syscall.SIGHUP)
)

// Attend returns the command's status, as a shell would.
func (a *Attendant) Attend(ctx context.Context, accept Dial) int {
	l := newLink()
	defer l.end(errOver)
	go l.admit(ctx, accept)
	go l.watchAbsence(ctx, a.Reachable)
	m, err := l.receive()
	var t Task
	if err != nil || m.kind != start || json.Unmarshal(m.data, &t) != nil {
		return hungUp
	}
	status, err := a.run(l, t.Window)
	if err != nil {
		status = cannotRun
		fmt.Fprintf(writer{l, errorOutput}, "Cannot start the command: %v\n", err)
	}
	_ = l.sendStatus(status) // either way it is over
	return status
}

// admit lets in only the first who comes, however often.
func (l *link) admit(ctx context.Context, accept Dial) {
	var first id
	for {
		conn, err := accept(ctx)
		if err != nil {
			l.end(err)
			return
		}
		var caller id
		if _, err := io.ReadFull(conn, caller[:]); err == nil && cmp.Or(first, caller) == caller {
			first = caller
			go l.carry(conn)
		} else {
			_ = conn.Close() // if it was the first, it tries again
		}
	}
}

func (l *link) watchAbsence(ctx context.Context, reachable func(context.Context) bool) {
	for absent := 0; absent < absenceAllowed; {
		time.Sleep(time.Second)
		var connected bool
		l.update(func() { connected = l.conn != nil })
		if connected {
			absent = 0
		} else if reachable(ctx) {
			absent++
		}
	}
	l.end(errOver)
}

// streams are the two ends of what joins a command to its attendant.
type streams struct {
	theirs [3]*os.File
	input  io.WriteCloser
	// outputs are by the kind of message that each makes.
	outputs map[kind]*os.File
	resize  func(Window)
}

func openPipes() (s streams, err error) {
	stdin, input, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	complaints, stderr, errErr := os.Pipe()
	s = streams{
		[3]*os.File{stdin, stdout, stderr}, input, map[kind]*os.File{output: out, errorOutput: complaints},
		func(Window) {},
	}
	return s, errors.Join(inErr, outErr, errErr)
}

func openTerminal() (streams, error) {
	master, slave, err := pty.Open()
	// A wrong size does no harm.
	resize := func(w Window) { _ = pty.Setsize(master, &pty.Winsize{Rows: w.Rows, Cols: w.Columns}) }
	return streams{
		[3]*os.File{slave, slave, slave}, &keyboard{terminal: master}, map[kind]*os.File{output: master}, resize,
	}, err
}

// keyboard ends its input as a typist would.
type keyboard struct {
	terminal io.Writer
	midLine  atomic.Bool
}

const controlD = "\x04"

func (k *keyboard) Write(p []byte) (int, error) {
	if len(p) > 0 {
		k.midLine.Store(!bytes.ContainsAny(p[len(p)-1:], "\n\r"+controlD))
	}
	return k.terminal.Write(p)
}

func (k *keyboard) Close() error {
	keys := controlD
	if k.midLine.Load() {
		keys += controlD // the first only hands over the unfinished line
	}
	_, err := io.WriteString(k, keys)
	return err
}

func (a *Attendant) run(l *link, window Window) (status int, err error) {
	open := openPipes
	if a.Terminal {
		open = openTerminal
	}
	s, err := open()
	if err != nil {
		return 0, err
	}
	s.resize(window)
	cmd := &exec.Cmd{
		Path: a.Shell, Args: []string{"sh", "-c", a.Line}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	cmd.Stdin = cmp.Or(a.Stdin, s.theirs[0])
	cmd.Stdout = cmp.Or(a.Stdout, s.theirs[1])
	cmd.Stderr = cmp.Or(a.Stderr, a.Stdout, s.theirs[2])
	if a.Terminal {
		// It may be none of the three, so it is passed as a fourth, which the shell closes.
		cmd.ExtraFiles = s.theirs[:1]
		cmd.Args[2] = "exec 3>&-\n" + a.Line
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for _, file := range s.theirs {
		_ = file.Close() // the command has its own
	}
	signals := make(chan os.Signal, len(Relayed))
	ended := make(chan struct{})
	// It may have ended just now.
	go forward(signals, ended, func(s os.Signal) { _ = syscall.Kill(-cmd.Process.Pid, s.(syscall.Signal)) })
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		l.obey(s.input, signals, s.resize)
	}()
	var copies sync.WaitGroup
	for kind, from := range s.outputs {
		copies.Go(func() { drain(writer{l, kind}, from, ended) })
	}
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the state tells
	}()
	select {
	case <-ended:
	case <-gone: // the end of this process hangs up the terminal, and ends the job
		return hungUp, nil
	}
	go func() {
		select {
		case <-a.HangUps:
			// It fails only if the link has ended.
			_ = l.when(func() bool { return l.conn == nil }, func() { l.err = errOver })
		case <-gone:
		}
	}()
	copies.Wait()
	return statusOf(cmd), nil
}

// drain copies to the end or, once the command has ended, until nothing more
// comes: what it has left behind may keep the stream open.
func drain(to io.Writer, from io.Reader, ended <-chan struct{}) {
	const quiet = 200 * time.Millisecond
	var turns atomic.Int64 // odd while it writes
	done := make(chan struct{})
	go func() {
		defer close(done)
		for chunk := make([]byte, 32<<10); ; turns.Add(1) {
			n, err := from.Read(chunk)
			turns.Add(1)
			if n > 0 {
				_, err = to.Write(chunk[:n])
			}
			if err != nil {
				return
			}
		}
	}()
	select {
	case <-ended:
	case <-done:
	}
	// That many reads take in all that the command itself can have left in a pipe or a terminal.
	const mostTurns = 2 * 64
	for first, last := turns.Load(), int64(-1); last != turns.Load() || last%2 == 1; {
		last = turns.Load()
		if last-first > mostTurns {
			return
		}
		select {
		case <-done:
			return
		case <-time.After(quiet):
		}
	}
}
