package stream

import (
	"bytes"
	"sync"
)

// queue is bytes that wait. It has room only while there are any, since most of a master's streams are empty at any
// moment. Its zero value is empty.
type queue struct{ buffer *bytes.Buffer }

var spareBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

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
	} else if q.buffer == nil {
		q.buffer = spareBuffers.Get().(*bytes.Buffer)
	}
	q.buffer.Write(p)
}

// Discard drops up to n from the front.
func (q *queue) Discard(n int) {
	if n < q.Len() {
		q.buffer.Next(n)
	} else if q.buffer != nil {
		q.buffer.Reset()
		spareBuffers.Put(q.buffer)
		q.buffer = nil
	}
}
