package ledger

import (
	"math"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Waits sums up how long jobs waited. Its zero value has none.
type Waits struct {
	count int
	sum   integral
	most  time.Duration
	// few has them all until they would take more room than the histogram, which then does.
	few       []time.Duration
	histogram *hdrhistogram.Histogram
}

const (
	mostFew = 4096
	// The histogram counts in waitUnits, and its two significant digits keep a percentile within 1%.
	waitUnit    = time.Microsecond
	longestWait = 10 * 365 * 24 * time.Hour
)

// Add takes in one.
func (w *Waits) Add(wait time.Duration) {
	wait = max(0, wait)
	w.count++
	w.sum.add(model.One, wait)
	w.most = max(w.most, wait)
	w.few = append(w.few, wait)
	if w.histogram == nil && len(w.few) <= mostFew {
		return
	}
	all := w.few
	w.few = w.few[:0]
	if w.histogram == nil {
		w.histogram = hdrhistogram.New(1, int64(longestWait/waitUnit), 2)
		w.few = nil
	}
	for _, each := range all {
		_ = w.histogram.RecordValue(int64(min(each, longestWait) / waitUnit)) // it fails only past the longest
	}
}

// Mean is zero of none, as are Max and Percentile.
func (w *Waits) Mean() time.Duration { return w.sum.per(w.count) }

// Max returns the longest.
func (w *Waits) Max() time.Duration { return w.most }

// Percentile returns the shortest wait that so many percent did not exceed, to within 1%. It is never more than Max.
func (w *Waits) Percentile(percent float64) time.Duration {
	if w.count == 0 {
		return 0
	}
	rank := max(1, math.Ceil(percent*float64(w.count)/100))
	if w.histogram == nil {
		slices.Sort(w.few)
		return w.few[int(rank)-1]
	}
	// The library would round a rank to the nearest.
	return min(w.most, time.Duration(w.histogram.ValueAtPercentile(100*rank/float64(w.count)))*waitUnit)
}
