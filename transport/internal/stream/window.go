package stream

import "time"

const (
	// windowSize bounds what one side may have in flight, and what the other holds unread.
	windowSize = 256 << 10
	packetSize = 64 << 10

	// ackDelay lets an acknowledgement wait for data to ride on.
	ackDelay    = 600 * time.Millisecond
	resendAfter = 2 * ackDelay
	// heartbeat is the longest silence of a live stream, and repairs any lost
	// acknowledgement.
	heartbeat = 3 * time.Second
	// Timeout is the silence after which a stream is given up.
	Timeout = 5 * heartbeat
)

// Window is one end of a stream. Its owner feeds it with Write, CloseWrite and
// Receive, and after each, and at its Deadline, sends all that Next yields.
type Window struct {
	// unacked holds the bytes from acked on, of which those before sent have been sent.
	unacked     []byte
	acked, sent uint64
	peerLimit   uint64
	ending      bool
	end         uint64 // the position of the end, if ending

	unread    []byte
	received  uint64
	peerEnded bool
	toldLimit uint64

	lastSent, lastHeard time.Time
	ackDue, resendDue   time.Time // zero if nothing is due
	backoff             time.Duration
}

// NewWindow returns the window of a stream that has just been opened.
func NewWindow(now time.Time) *Window {
	return &Window{peerLimit: windowSize, toldLimit: windowSize, lastSent: now, lastHeard: now, backoff: resendAfter}
}

// Write takes as much of p as there is room for.
func (w *Window) Write(p []byte) int {
	n := min(len(p), windowSize-len(w.unacked))
	w.unacked = append(w.unacked, p[:n]...)
	return n
}

// CloseWrite marks the end. Nothing may be written after it.
func (w *Window) CloseWrite() {
	if !w.ending {
		w.ending = true
		w.end = w.acked + uint64(len(w.unacked))
	}
}

// Delivered reports whether the peer has acknowledged the end, and so everything.
func (w *Window) Delivered() bool { return w.ending && w.acked > w.end }

// Read moves bytes that have arrived to p, and reports whether the end follows them.
func (w *Window) Read(p []byte) (n int, ended bool) {
	n = copy(p, w.unread)
	w.unread = w.unread[n:]
	if len(w.unread) == 0 {
		w.unread = nil
	}
	return n, w.peerEnded && w.unread == nil
}

// Receive takes in a Data or End packet.
func (w *Window) Receive(now time.Time, p Packet) {
	w.lastHeard = now
	w.peerLimit = max(w.peerLimit, p.Limit)
	w.acknowledge(now, p.Ack)
	if len(p.Data) == 0 && p.Kind != End {
		return
	}
	if w.ackDue.IsZero() {
		w.ackDue = now.Add(ackDelay)
	}
	// What comes early is dropped: the sender goes back to the first gap.
	after := p.Offset + uint64(len(p.Data))
	if w.peerEnded || p.Offset > w.received || after < w.received || after > w.limit() {
		return
	}
	w.unread = append(w.unread, p.Data[w.received-p.Offset:]...)
	w.received = after
	if p.Kind == End {
		w.peerEnded = true
		w.ackDue = now
		w.received++
	}
}

func (w *Window) acknowledge(now time.Time, ack uint64) {
	written := w.acked + uint64(len(w.unacked))
	if w.ending {
		written = w.end + 1
	}
	if ack <= w.acked || ack > written {
		return
	}
	w.unacked = w.unacked[min(ack-w.acked, uint64(len(w.unacked))):]
	if len(w.unacked) == 0 {
		w.unacked = nil
	}
	w.acked = ack
	w.sent = max(w.sent, ack)
	w.backoff = resendAfter
	w.resendDue = time.Time{}
	if w.sent > w.acked {
		w.resendDue = now.Add(w.backoff)
	}
}

func (w *Window) limit() uint64 { return w.received - uint64(len(w.unread)) + windowSize }

// Next returns a packet to send now, if there is one. Its Data is valid until
// the window's next call.
func (w *Window) Next(now time.Time) (Packet, bool) {
	if due(w.resendDue, now) {
		w.sent = w.acked
		w.resendDue = time.Time{}
		w.backoff = min(2*w.backoff, heartbeat)
	}
	p := Packet{Kind: Data, Offset: w.sent, Ack: w.received, Limit: w.limit()}
	if written := w.acked + uint64(len(w.unacked)); w.sent < min(written, w.peerLimit) {
		p.Data = w.unacked[w.sent-w.acked : min(written, w.peerLimit, w.sent+packetSize)-w.acked]
		w.sent += uint64(len(p.Data))
	}
	if w.ending && w.sent == w.end {
		p.Kind = End
		w.sent++
	}
	switch {
	case w.sent > p.Offset:
		if w.resendDue.IsZero() {
			w.resendDue = now.Add(w.backoff)
		}
	case due(w.ackDue, now), p.Limit >= w.toldLimit+windowSize/2, now.Sub(w.lastSent) >= heartbeat:
	default:
		return Packet{}, false
	}
	w.lastSent = now
	w.ackDue = time.Time{}
	w.toldLimit = p.Limit
	return p, true
}

// Deadline returns when Next will have something, if nothing happens first.
func (w *Window) Deadline() time.Time {
	deadline := w.lastSent.Add(heartbeat)
	for _, t := range [...]time.Time{w.ackDue, w.resendDue} {
		if !t.IsZero() && t.Before(deadline) {
			deadline = t
		}
	}
	return deadline
}

// Silent reports whether the peer has not been heard for Timeout.
func (w *Window) Silent(now time.Time) bool { return now.Sub(w.lastHeard) >= Timeout }

// Alarm returns the earlier of Deadline and the time at which the peer will be Silent.
func (w *Window) Alarm() time.Time {
	if silent := w.lastHeard.Add(Timeout); silent.Before(w.Deadline()) {
		return silent
	}
	return w.Deadline()
}

func due(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }
