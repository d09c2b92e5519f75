package task

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
)

// kind says what a message is. The values are sent.
type kind uint8

const (
	// acknowledgement counts the messages that have been taken. It is a link's own, and is not itself counted.
	acknowledgement kind = iota
	// These go to the task. An empty input is the end of it.
	start
	input
	signalled
	// These come from it. Each input is answered before the next is sent, so that none holds up a signal.
	inputTaken
	output
	errorOutput
	exited
	// resized goes to a task that has a terminal.
	resized
)

type message struct {
	kind kind
	data []byte
}

const (
	// window bounds the messages that have been sent and not yet taken.
	window = 32
	// maxMessage has room for a command and an environment.
	maxMessage = 8 << 20
)

// link carries messages both ways, each once and in order, over one connection
// after another. So a task outlives the daemons that lie between it and blaunch.
type link struct {
	mu      sync.Mutex
	changed sync.Cond
	// out begins with the message that is numbered acked.
	out   []message
	acked uint64
	in    []message
	// taken counts those that receive has returned.
	taken uint64
	conn  io.Closer // the newest
	err   error     // set once it is over
}

func newLink() *link {
	l := new(link)
	l.changed.L = &l.mu
	return l
}

// when waits for a condition or the link's end, and then calls do with the link locked.
func (l *link) when(condition func() bool, do func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !condition() {
		if l.err != nil {
			return l.err
		}
		l.changed.Wait()
	}
	do()
	l.changed.Broadcast()
	return nil
}

func (l *link) update(do func()) { _ = l.when(func() bool { return true }, do) }

func (l *link) hasRoom() bool { return len(l.out) < window }

// send keeps the data.
func (l *link) send(kind kind, data []byte) error {
	return l.when(l.hasRoom, func() { l.out = append(l.out, message{kind, data}) })
}

func (l *link) receive() (m message, err error) {
	err = l.when(func() bool { return len(l.in) > 0 }, func() {
		m = l.in[0]
		l.in = l.in[1:]
		l.taken++
	})
	return m, err
}

// sendStatus returns once the other side has taken it. That side takes nothing further, though more may be
// sent: a command can end before its last input has been answered.
func (l *link) sendStatus(status int) error {
	var sent uint64
	if err := l.when(l.hasRoom, func() {
		l.out = append(l.out, message{exited, []byte{byte(status)}})
		sent = l.acked + uint64(len(l.out))
	}); err != nil {
		return err
	}
	return l.when(func() bool { return l.acked >= sent }, func() {})
}

// end makes every call fail that would wait.
func (l *link) end(cause error) {
	l.update(func() {
		if l.err == nil {
			l.err = cause
		}
		if l.conn != nil {
			_ = l.conn.Close()
		}
	})
}

// carry uses a connection until it fails, or a later call brings another. Each
// side first says how many messages it has, and the other goes on from there.
func (l *link) carry(conn io.ReadWriteCloser) {
	var have uint64
	l.update(func() {
		if l.conn != nil {
			_ = l.conn.Close()
		}
		l.conn = conn
		have = l.taken + uint64(len(l.in))
		if l.err != nil {
			_ = conn.Close()
		}
	})
	var both sync.WaitGroup
	defer both.Wait()
	defer l.update(func() {
		_ = conn.Close()
		if l.conn == conn {
			l.conn = nil
		}
	})
	// A write that fails closes the connection, and so ends the reading.
	greeted := make(chan error, 1)
	both.Go(func() { greeted <- binary.Write(conn, binary.BigEndian, have) })
	reader := bufio.NewReader(conn)
	var next uint64
	if binary.Read(reader, binary.BigEndian, &next) != nil || <-greeted != nil {
		return
	}
	both.Go(func() {
		defer conn.Close()
		l.write(conn, next)
	})
	l.read(conn, reader)
}

func (l *link) write(conn io.WriteCloser, next uint64) {
	var told uint64
	for current := true; current; {
		var frame []byte
		news := func() bool { return l.conn != conn || told != l.taken || next != l.acked+uint64(len(l.out)) }
		err := l.when(news, func() {
			current = l.conn == conn && next >= l.acked && next <= l.acked+uint64(len(l.out))
			if !current {
				return
			}
			if told != l.taken {
				told = l.taken
				frame = appendMessage(frame, message{acknowledgement, binary.BigEndian.AppendUint64(nil, l.taken)})
			}
			for _, m := range l.out[next-l.acked:] {
				next++
				frame = appendMessage(frame, m)
			}
		})
		if err != nil || !current {
			return
		} else if _, err := conn.Write(frame); err != nil {
			return
		}
	}
}

func (l *link) read(conn io.Closer, reader io.Reader) {
	for current := true; current; {
		m, err := readMessage(reader)
		if err != nil {
			return
		}
		l.update(func() {
			current = l.conn == conn
			switch {
			case !current:
			case m.kind != acknowledgement:
				l.in = append(l.in, m)
			case len(m.data) == 8 && binary.BigEndian.Uint64(m.data)-l.acked <= uint64(len(l.out)):
				taken := binary.BigEndian.Uint64(m.data)
				l.out = l.out[taken-l.acked:]
				l.acked = taken
			}
		})
	}
}

func appendMessage(b []byte, m message) []byte {
	return append(binary.BigEndian.AppendUint32(append(b, byte(m.kind)), uint32(len(m.data))), m.data...)
}

func readMessage(r io.Reader) (message, error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return message{}, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if size > maxMessage {
		return message{}, fmt.Errorf("a message of %d bytes is too long", size)
	}
	m := message{kind(head[0]), make([]byte, size)}
	_, err := io.ReadFull(r, m.data)
	return m, err
}

// writer sends what is written to it as messages of one kind.
type writer struct {
	link *link
	kind kind
}

func (w writer) Write(p []byte) (int, error) { return len(p), w.link.send(w.kind, bytes.Clone(p)) }
