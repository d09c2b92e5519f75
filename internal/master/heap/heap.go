// Package heap sets how far a master's memory may grow between two garbage collections.
//
// Go lets a heap double. For a small one that is cheap, but a deep queue is gigabytes that
// mostly lie still, so the headroom stops growing with it. GOGC, if it is set, wins.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	headroom = 160 << 20
	// These are in percent of what is live.
	least, most, hurried = 33, 100, 400
)

var state struct {
	sync.Mutex
	governed bool
	hurries  int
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

// Hurry trades memory for time until done is called. While a state is being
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
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	state.hurries += hurries
	switch {
	case !state.governed:
	case state.hurries > 0:
		debug.SetGCPercent(hurried)
	default:
		metrics.Read(live)
		debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	}
}

func percentFor(live uint64) int { return int(min(max(least, 100*headroom/max(1, live)), most)) }
