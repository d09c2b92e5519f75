package stream

import (
	"bytes"
	"math/bits"
	"sync"
)

// queue is bytes that wait. It has room only while there are any, since most of a master's streams are empty at any
// moment. Its zero value is empty.
type queue struct{ buffer *bytes.Buffer }

// spareBuffers are by the logarithm of their size. In one pool, the large ones of relayed requests would in time be
// with every host's session.
var spareBuffers [bits.UintSize]sync.Pool

func classOf(size int) int { return bits.Len(uint(max(size, 1<<10) - 1)) }

func bufferFor(size int) *bytes.Buffer {
	class := classOf(size)
	if spare, _ := spareBuffers[class].Get().(*bytes.Buffer); spare != nil {
		return spare
	}
	return bytes.NewBuffer(make([]byte, 0, 1<<class))
}

// Len counts them.
func (q *queue) Len() int { return len(q.Bytes()) }

// Bytes are good until the next change.
func (q *queue) Bytes() []byte {
	if q.buffer == nil {
		return nil
	}
	return q.buffer.Bytes()
}

// Add puts more at the end.
func (q *queue) Add(p []byte) {
	if len(p) == 0 {
		return
	}
	// A buffer makes room in place if that leaves it half empty. A new one has room for another packet.
	switch size := q.Len() + len(p); {
	case q.buffer == nil:
		q.buffer = bufferFor(size)
	case len(p) > q.buffer.Available() && 2*size > q.buffer.Cap():
		roomy := bufferFor(size + min(size, packetSize))
		roomy.Write(q.Bytes())
		q.Discard(size)
		q.buffer = roomy
	}
	q.buffer.Write(p)
}

// Discard drops up to n from the front.
func (q *queue) Discard(n int) {
	if n < q.Len() {
		q.buffer.Next(n)
	} else if q.buffer != nil {
		q.buffer.Reset()
		spareBuffers[classOf(q.buffer.Cap())].Put(q.buffer)
		q.buffer = nil
	}
}
