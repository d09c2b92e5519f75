// Package heap sets how far a master's memory may grow between two garbage collections.
//
// Go lets a heap double. For a small one that is cheap, but a deep queue is gigabytes that mostly lie still, so the
// headroom does not grow with it. It follows the load: a master that keeps making garbage gets room to collect less
// often, and a burst does not. One that starts many jobs gets most, since each collection leaves slots idle. GOGC,
// if it is set, wins.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The headroom is what is allocated in wantedGap, on average over about the last memory, but no more than half of
	// what is live; and it is within these bounds.
	wantedGap, memory             = 2 * time.Second, 30 * time.Second
	leastHeadroom, mostForGarbage = 32 << 20, 128 << 20
	// It is also at least perStart for each job that has been started over about the last startMemory, up to
	// mostHeadroom.
	// Past largeHeap that part grows with the heap, as each collection does, up to a third of it.
	perStart, startMemory = 4 << 10, 4 * time.Second
	mostHeadroom          = 256 << 20
	largeHeap             = 3 * mostHeadroom
	// In a hurry it is hurriedHeadroom: a master that could hold its jobs must also be able to load them.
	hurriedHeadroom = 768 << 20
	// These are in percent of what is live.
	least, most               = 20, 150
	leastHurried, mostHurried = 33, 400
)

var state struct {
	sync.Mutex
	governed bool
	hurries  int
	load     load
}

// Govern holds for the rest of the process's life.
func Govern() {
	state.Lock()
	defer state.Unlock()
	if !state.governed && os.Getenv("GOGC") == "" {
		state.governed = true
		afterNextCollection()
	}
}

var starts atomic.Uint64

// CountStarts takes in jobs that have been sent to hosts.
func CountStarts(count int) { starts.Add(uint64(count)) }

// Hurry trades memory for time until done is called. While a large state is being
// loaded, each collection would only find again that all of it is needed.
func Hurry() (done func()) {
	adjust(+1)
	return func() { adjust(-1) }
}

func afterNextCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		adjust(0)
		afterNextCollection()
	}, struct{}{})
}

func adjust(hurries int) {
	state.Lock()
	defer state.Unlock()
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/heap/allocs:bytes"},
	}
	state.hurries += hurries
	if !state.governed {
		return
	}
	metrics.Read(samples)
	live := samples[0].Value.Uint64() + samples[1].Value.Uint64() // Go's percent is of both
	if state.hurries > 0 {
		debug.SetGCPercent(hurriedPercentFor(live))
		return
	}
	state.load.observe(time.Now(), samples[2].Value.Uint64(), starts.Swap(0))
	debug.SetGCPercent(state.load.percentFor(live))
}

func hurriedPercentFor(live uint64) int {
	return int(min(max(leastHurried, 100*hurriedHeadroom/max(1, live)), mostHurried))
}

// load follows how much is being allocated.
type load struct {
	// total had been allocated by at, and about recent of that in the memory before.
	at     time.Time
	total  uint64
	recent float64
	// starts is about how many there were in the startMemory before.
	starts float64
}

func (l *load) observe(now time.Time, total, starts uint64) {
	l.starts = l.starts*math.Exp(-float64(now.Sub(l.at))/float64(startMemory)) + float64(starts)
	l.recent = l.recent*math.Exp(-float64(now.Sub(l.at))/float64(memory)) + float64(total-l.total)
	l.at = now
	l.total = total
}

func (l *load) percentFor(live uint64) int {
	forGarbage := min(l.recent*float64(wantedGap)/float64(memory), float64(live)/2)
	forStarts := min(l.starts*perStart, mostHeadroom) * max(1, float64(live)/largeHeap)
	headroom := max(min(max(leastHeadroom, forGarbage), mostForGarbage), forStarts)
	return int(min(max(least, 100*headroom/float64(max(1, live))), most))
}
