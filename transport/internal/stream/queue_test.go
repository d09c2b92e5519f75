package stream

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
)

func TestAQueueKeepsItsBytesInRoomThatSuitsThem(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var q queue
		var want []byte
		most := 0
		for i := range 50 {
			more := bytes.Repeat([]byte{byte(i)}, rapid.IntRange(0, 20_000).Draw(t, "added"))
			q.Add(more)
			want = append(want, more...)
			most = max(most, len(want))
			if !bytes.Equal(q.Bytes(), want) || q.buffer != nil && q.buffer.Cap() > max(1<<10, 4*most) {
				t.Fatalf("it has %d bytes of %d, in room for %d", q.Len(), len(want), q.buffer.Cap())
			}
			discarded := rapid.IntRange(0, len(want)).Draw(t, "discarded")
			q.Discard(discarded)
			want = want[discarded:]
			if len(want) == 0 {
				most = 0
			}
		}
	})
}
