package stream

import "time"

const (
	// windowSize bounds what one side may have in flight, and what the other holds unread.
	windowSize = 256 << 10
	packetSize = 64 << 10

	// heartbeat is the longest silence of a live stream. It is longer than the time between a host's reports of
	// load, which therefore take its place.
	heartbeat = 6 * time.Second
	// A peer that has not been heard for pingAfter has lost a heartbeat, and gets a Ping every pingEvery.
	pingAfter, pingEvery = 10 * time.Second, time.Second
	// Timeout is the silence after which a stream is given up.
	Timeout = 15 * time.Second

	// resendAfter is longer than a packet should take there and back.
	resendAfter = 1200 * time.Millisecond
)

// Window is one end of a stream. Its owner feeds it with Write, CloseWrite and
// Receive, and after each, and at its Deadline, sends all that Next yields.
//
// Loss is rare and packets are dear. So while all goes well an acknowledgement waits for the next packet, be that a
// heartbeat, and bytes are sent again only when a packet from the peer shows that it lacks them.
type Window struct {
	// unacked holds the bytes from acked on, of which those before sent have been sent.
	unacked     queue
	acked, sent uint64
	peerLimit   uint64
	ending      bool
	end         uint64 // the position of the end, if ending
	// lostAt is when the first of the bytes in flight should long have arrived. It is zero if there are none.
	lostAt  time.Time
	backoff time.Duration

	unread    queue
	received  uint64
	peerEnded bool
	toldLimit uint64

	lastHeard time.Time
	// sendDue is when a packet must go even if it is empty, and pingDue when a Ping must.
	sendDue, pingDue time.Time
}

// NewWindow returns the window of a stream that has just been opened.
func NewWindow(now time.Time) *Window {
	return &Window{
		peerLimit: windowSize, toldLimit: windowSize, backoff: resendAfter,
		lastHeard: now, sendDue: OnBeat(now.Add(heartbeat)), pingDue: OnBeat(now.Add(pingAfter)),
	}
}

// Write takes as much of p as there is room for.
func (w *Window) Write(p []byte) int {
	n := min(len(p), windowSize-w.unacked.Len())
	w.unacked.Add(p[:n])
	return n
}

func (w *Window) written() uint64 { return w.acked + uint64(w.unacked.Len()) }

// CloseWrite marks the end. Nothing may be written after it.
func (w *Window) CloseWrite() {
	if !w.ending {
		w.ending = true
		w.end = w.written()
	}
}

// Delivered reports whether the peer has acknowledged the end, and so everything.
func (w *Window) Delivered() bool { return w.ending && w.acked > w.end }

// Read moves bytes that have arrived to p, and reports whether the end follows them.
func (w *Window) Read(p []byte) (n int, ended bool) {
	n = copy(p, w.unread.Bytes())
	w.unread.Discard(n)
	return n, w.peerEnded && w.unread.Len() == 0
}

// Readable reports whether Read has bytes or the end.
func (w *Window) Readable() bool { return w.unread.Len() > 0 || w.peerEnded }

// Receive takes in a Data, End or Ping packet.
func (w *Window) Receive(now time.Time, p Packet) {
	w.lastHeard = now
	w.pingDue = OnBeat(now.Add(pingAfter))
	w.peerLimit = max(w.peerLimit, p.Limit)
	w.acknowledge(now, p.Ack)
	if p.Kind == Ping {
		w.sendBy(now)
	}
	switch after := p.Offset + uint64(len(p.Data)); {
	case p.Offset > w.received:
		// What comes early is dropped. The sender goes back to the gap, if it hears of that late enough to believe it.
		w.sendBy(now.Add(resendAfter))
	case len(p.Data) == 0 && p.Kind != End, after > w.limit():
	case w.peerEnded, after < w.received, after == w.received && p.Kind != End:
		// The sender takes it for lost.
		w.sendBy(now)
	default:
		w.unread.Add(p.Data[w.received-p.Offset:])
		w.received = after
		if p.Kind == End {
			w.peerEnded = true
			w.received++
			w.sendBy(now)
		}
	}
}

func (w *Window) sendBy(t time.Time) { w.sendDue = earlier(w.sendDue, t) }

func (w *Window) acknowledge(now time.Time, ack uint64) {
	written := w.written()
	if w.ending {
		written = w.end + 1
	}
	switch {
	case ack > w.acked && ack <= written:
		w.unacked.Discard(int(ack - w.acked))
		w.acked = ack
		w.sent = max(w.sent, ack)
		w.backoff = resendAfter
		w.lostAt = time.Time{}
		if w.sent > w.acked {
			w.lostAt = now.Add(w.backoff)
		}
	case ack == w.acked && due(w.lostAt, now):
		w.sent = w.acked
		w.backoff = min(2*w.backoff, heartbeat/2)
		w.lostAt = time.Time{}
	}
}

func (w *Window) limit() uint64 { return w.received - uint64(w.unread.Len()) + windowSize }

// Next returns a packet to send now, if there is one. Its Data is valid until
// the window's next call.
func (w *Window) Next(now time.Time) (Packet, bool) {
	p := Packet{Kind: Data, Offset: w.sent, Ack: w.received, Limit: w.limit()}
	if due(w.pingDue, now) {
		p.Kind = Ping
		w.pingDue = OnBeat(now.Add(pingEvery))
	}
	if until := min(w.written(), w.peerLimit, w.sent+packetSize); w.sent < until {
		p.Data = w.unacked.Bytes()[w.sent-w.acked : until-w.acked]
		w.sent = until
	}
	if w.ending && w.sent == w.end {
		p.Kind = End
		w.sent++
	}
	switch {
	case w.sent > p.Offset:
		if w.lostAt.IsZero() {
			w.lostAt = now.Add(w.backoff)
		}
	case p.Kind == Ping, due(w.sendDue, now), p.Limit >= w.toldLimit+windowSize/2:
	default:
		return Packet{}, false
	}
	w.sendDue = OnBeat(now.Add(heartbeat))
	w.toldLimit = p.Limit
	return p, true
}

// Deadline returns when Next will have something, if nothing happens first.
func (w *Window) Deadline() time.Time { return earlier(w.sendDue, w.pingDue) }

// Silent reports whether the peer has not been heard for Timeout.
func (w *Window) Silent(now time.Time) bool { return now.Sub(w.lastHeard) >= Timeout }

// Alarm returns the earlier of Deadline and the time at which the peer will be Silent.
func (w *Window) Alarm() time.Time { return earlier(w.Deadline(), w.lastHeard.Add(Timeout)) }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func due(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }
