package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"
)

// Dial opens a connection to the other side, and waits through any absence of a daemon.
type Dial func(context.Context) (io.ReadWriteCloser, error)

// id begins each connection, and tells the task server which task it is for.
type id [16]byte

// redialAfter keeps connections that break at once from being made in a tight loop.
const redialAfter = 50 * time.Millisecond

// RunThrough runs the task at a task server, and returns its status.
func (t *Task) RunThrough(ctx context.Context, dial Dial) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := newLink()
	defer l.end(errOver)
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	go l.keepConnected(ctx, dial)
	request, _ := json.Marshal(t) // it is plain data
	if err := l.send(start, request); err != nil {
		return 0, err
	}
	// A send fails only once the link has ended, which receive tells.
	go forward(t.Signals, ctx.Done(), func(s os.Signal) {
		_ = l.send(signalled, []byte{byte(slices.Index(Relayed, s))})
	})
	go forward(t.Resizes, ctx.Done(), func(w Window) { _ = l.send(resized, w.encode()) })
	taken := make(chan struct{}, 1)
	go l.feed(ctx, t.Stdin, taken)
	for {
		m, err := l.receive()
		switch {
		case err != nil:
		case m.kind == inputTaken:
			taken <- struct{}{}
		case m.kind == output:
			_, err = t.Stdout.Write(m.data)
		case m.kind == errorOutput:
			_, err = t.Stderr.Write(m.data)
		case m.kind == exited && len(m.data) == 1:
			l.awaitAck()
			return int(m.data[0]), nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// awaitAck gives the task server a moment to hear that the status has been taken,
// and to hang up. If it does not hear, it keeps a few bytes until the job ends.
func (l *link) awaitAck() {
	const patience = time.Second
	defer time.AfterFunc(patience, func() { l.end(errOver) }).Stop()
	_ = l.when(func() bool { return l.conn == nil }, func() { l.err = errOver })
}

func (l *link) keepConnected(ctx context.Context, dial Dial) {
	var own id
	_, _ = rand.Read(own[:]) // it never fails
	for ; ; time.Sleep(redialAfter) {
		conn, err := dial(ctx)
		if err != nil || ctx.Err() != nil {
			l.end(cmp.Or(err, errOver))
			return
		}
		_, _ = conn.Write(own[:]) // a failure shows in carry
		l.carry(conn)
	}
}

func (l *link) feed(ctx context.Context, from io.Reader, taken <-chan struct{}) {
	for from != nil {
		chunk := make([]byte, 64<<10)
		n, err := from.Read(chunk)
		if n > 0 && l.send(input, chunk[:n]) == nil {
			select {
			case <-taken:
			case <-ctx.Done():
				return
			}
		}
		if ctx.Err() != nil {
			return // the input was cut off, and has not ended
		} else if err != nil {
			break
		}
	}
	_ = l.send(input, nil) // it fails only once the task is over
}
