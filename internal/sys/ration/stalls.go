package ration

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// A reader that takes nothing for StalledAfter has stalled. It may be a pager, so it has LongestStall to go on.
	StalledAfter, LongestStall = time.Second, 10 * time.Minute
	// StallsPerUser is how many of one user's may be stalled at once.
	StallsPerUser = 8
)

// Stalls bounds the answers whose readers have stopped, each of which holds memory. Past a user's bound or that of
// all, it cuts off the oldest of the user who has most.
type Stalls struct {
	most int

	mu      sync.Mutex
	stalled []*stallWriter // the oldest first
}

// NewStalls returns one that lets so many be stalled at once.
func NewStalls(most int) *Stalls { return &Stalls{most: most} }

// Watch returns a writer that fails once it has been cut off.
func (s *Stalls) Watch(user string, w http.ResponseWriter) http.ResponseWriter {
	return &stallWriter{ResponseWriter: w, stalls: s, user: user}
}

type stallWriter struct {
	http.ResponseWriter
	stalls *Stalls
	user   string
	// writing is guarded by the mutex of stalls.
	writing bool
}

func (w *stallWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *stallWriter) Write(p []byte) (written int, err error) {
	// In pieces, or a large answer would seem stalled while it is being read.
	for piece := range slices.Chunk(p, 32<<10) {
		var n int
		w.watch(func() { n, err = w.ResponseWriter.Write(piece) })
		written += n
		if err != nil {
			break
		}
	}
	return written, err
}

// FlushError is what an http.ResponseController calls.
func (w *stallWriter) FlushError() (err error) {
	w.watch(func() { err = http.NewResponseController(w.ResponseWriter).Flush() })
	return err
}

func (w *stallWriter) watch(write func()) {
	w.giveUpAt(time.Now().Add(LongestStall))
	w.setWriting(true)
	defer w.setWriting(false)
	timer := time.AfterFunc(StalledAfter, func() { w.stalls.add(w) })
	defer timer.Stop()
	write()
}

func (w *stallWriter) giveUpAt(deadline time.Time) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline) // then the write fails too
}

func (w *stallWriter) setWriting(writing bool) {
	w.stalls.mu.Lock()
	defer w.stalls.mu.Unlock()
	w.writing = writing
	w.stalls.forget(w)
}

func (s *Stalls) forget(w *stallWriter) {
	s.stalled = slices.DeleteFunc(s.stalled, func(other *stallWriter) bool { return other == w })
}

func (s *Stalls) add(w *stallWriter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !w.writing || slices.Contains(s.stalled, w) {
		return
	}
	s.stalled = append(s.stalled, w)
	counts := map[string]int{}
	for _, other := range s.stalled {
		counts[other.user]++
	}
	victim := slices.MaxFunc(s.stalled, func(a, b *stallWriter) int { return counts[a.user] - counts[b.user] })
	if counts[victim.user] > StallsPerUser || len(s.stalled) > s.most {
		victim.giveUpAt(time.Now())
		s.forget(victim)
	}
}
