package stream

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// errSilent is the error of a stream whose peer was not heard for Timeout.
var errSilent = errors.New("the other side went silent")

// ResetError is the error of a stream that its peer abandoned.
type ResetError struct{ Reason string }

func (e *ResetError) Error() string { return e.Reason }

// Conn is one end of a stream.
type Conn struct {
	id      ID
	sweeper *Sweeper
	serial  uint64
	// send must not block, or keep the packet's Data. It may lose the packet.
	send func(Packet)
	// forget is called once, when the stream has nothing more to do.
	forget func()

	mu      sync.Mutex
	window  *Window
	alarmAt time.Time
	closed  bool
	err     error

	readers, writers waiters
}

// NewConn returns a stream that both sides have agreed to open.
func (s *Sweeper) NewConn(id ID, send func(Packet), forget func()) *Conn {
	c := &Conn{id: id, sweeper: s, serial: s.nextSerial(), send: send, forget: forget, window: NewWindow(time.Now())}
	c.readers.L = &c.mu
	c.writers.L = &c.mu
	c.mu.Lock()
	defer c.mu.Unlock()
	s.move(c, c.window.Alarm())
	return c
}

// Receive takes in a packet from the peer.
func (c *Conn) Receive(p Packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
	case p.Kind == Reset:
		c.finish(&ResetError{Reason: string(p.Data)})
	case c.closed && len(p.Data) > 0 && p.Offset >= c.window.received && c.window.unacked.Len() == 0:
		c.reset("the other side has stopped reading")
	default:
		now := time.Now()
		c.window.Receive(now, p)
		c.flush(now)
		c.writers.Broadcast()
		if c.window.Readable() {
			c.readers.Broadcast()
		}
	}
}

// Read returns io.EOF only at the end that the peer marked.
func (c *Conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if c.closed {
			return 0, net.ErrClosed
		}
		n, ended := c.window.Read(p)
		switch {
		case n > 0 || len(p) == 0:
			c.flush(time.Now())
			return n, nil
		case ended:
			return 0, io.EOF
		case c.err != nil:
			return 0, c.err
		case c.readers.late():
			return 0, os.ErrDeadlineExceeded
		}
		c.readers.Wait()
	}
}

// Write blocks while the peer is a window behind.
func (c *Conn) Write(p []byte) (written int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return written, net.ErrClosed
		case c.err != nil:
			return written, c.err
		case c.writers.late():
			return written, os.ErrDeadlineExceeded
		}
		written += c.window.Write(p[written:])
		c.flush(time.Now())
		if written == len(p) {
			return written, nil
		}
		c.writers.Wait()
	}
}

// Close marks the end. What was written is still delivered, in the background.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.window.CloseWrite()
	c.flush(time.Now())
	c.readers.Broadcast()
	c.writers.Broadcast()
	return nil
}

// Abort abandons the stream at once, and tells the peer why.
func (c *Conn) Abort(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.reset(reason)
	}
}

func (c *Conn) reset(reason string) {
	c.send(Packet{Kind: Reset, Stream: c.id, Data: []byte(reason)})
	c.finish(errors.New(reason))
}

func (c *Conn) finish(err error) {
	c.err = err
	c.sweeper.move(c, time.Time{})
	c.readers.Broadcast()
	c.writers.Broadcast()
	go c.forget() // it takes the lock of whoever may be calling us
}

func (c *Conn) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.err == nil && c.window.Silent(now) {
		c.reset(errSilent.Error())
	}
	c.sweeper.move(c, time.Time{})
	c.flush(now)
}

// flush sends what is due. The alarm is only ever moved forward: one that rings
// for nothing is cheaper than moving it for every packet.
func (c *Conn) flush(now time.Time) {
	if c.err != nil {
		return
	}
	for p, ok := c.window.Next(now); ok; p, ok = c.window.Next(now) {
		p.Stream = c.id
		c.send(p)
	}
	if c.window.Delivered() && c.window.peerEnded {
		c.finish(net.ErrClosed)
	} else if next := c.window.Alarm(); c.alarmAt.IsZero() || next.Before(c.alarmAt) {
		c.sweeper.move(c, next)
	}
}

// waiters are the calls of Read, or those of Write, with their deadline.
type waiters struct {
	sync.Cond
	deadline time.Time
	timer    *time.Timer
}

func (w *waiters) late() bool { return !w.deadline.IsZero() && time.Until(w.deadline) <= 0 }

func (w *waiters) setDeadline(at time.Time) error {
	w.L.Lock()
	defer w.L.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.deadline = at
	if !at.IsZero() {
		w.timer = time.AfterFunc(time.Until(at), func() {
			w.L.Lock()
			defer w.L.Unlock()
			w.Broadcast()
		})
	}
	return nil
}

// SetReadDeadline implements net.Conn.
func (c *Conn) SetReadDeadline(t time.Time) error { return c.readers.setDeadline(t) }

// SetWriteDeadline implements net.Conn.
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.writers.setDeadline(t) }

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// LocalAddr implements net.Conn.
func (c *Conn) LocalAddr() net.Addr { return Addr{} }

// RemoteAddr implements net.Conn.
func (c *Conn) RemoteAddr() net.Addr { return Addr{} }

// Addr is the address of every stream: streams have none of their own.
type Addr struct{}

// Network implements net.Addr.
func (Addr) Network() string { return "stream" }

func (Addr) String() string { return "stream" }
