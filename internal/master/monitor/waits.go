package monitor

import (
	"math"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/series"
)

// Waits are counted twice: in Prometheus's few buckets, and in an HdrHistogram that the percentiles come from.

const (
	waitUnit    = time.Microsecond
	longestWait = 10 * 365 * 24 * time.Hour
)

var waitsKey = waits.key()

// newWaits has two significant digits, which keep a percentile within 1%.
func newWaits() *hdrhistogram.Histogram { return hdrhistogram.New(1, int64(longestWait/waitUnit), 2) }

// countWait is called with the Monitor locked.
func (m *Monitor) countWait(wait time.Duration) {
	m.histograms[waits].add(wait.Seconds())
	_ = m.waited.RecordValue(int64(min(wait, longestWait) / waitUnit)) // it fails only past the longest
}

// distributionOf has each bar at its lowest value, so that no percentile is above the longest wait.
func distributionOf(h *hdrhistogram.Histogram) (d series.Distribution) {
	for _, bar := range h.Distribution() {
		if bar.Count > 0 {
			d = append(d, series.Bar{Value: bar.From, Count: bar.Count})
		}
	}
	return d
}

// waitsIn sums up each span of a window, and all of them.
func waitsIn(w series.Window) (each []api.Waits, all api.Waits) {
	buckets := make([][]float64, len(waits.bounds)+1)
	for i := range buckets {
		buckets[i] = w.Means[waits.bucketKey(i)]
	}
	between := func(first, last int) api.Waits {
		var fine series.Distribution
		if atEdges := w.Distributions[waitsKey]; atEdges != nil {
			fine = atEdges[last].Since(atEdges[first])
		}
		// Release 0.1.0 kept only the buckets.
		if coarse := bucketsBetween(w, buckets, first, last); coarse.Count() > fine.Count() {
			return describeWaits(coarse)
		}
		return describeWaits(fine)
	}
	for i := 1; i < len(w.Edges); i++ {
		each = append(each, between(i-1, i))
	}
	return each, between(0, len(each))
}

func bucketsBetween(w series.Window, buckets [][]float64, first, last int) (d series.Distribution) {
	for i, rates := range buckets {
		var count float64
		for span := first; rates != nil && span < last; span++ {
			count += rates[span] * w.Edges[span+1].Sub(w.Edges[span]).Seconds()
		}
		bar := series.Bar{Count: int64(math.Round(count))}
		if i > 0 {
			bar.Value = int64(math.Round(waits.bounds[i-1] / waitUnit.Seconds()))
		}
		d = append(d, bar)
	}
	return d
}

func describeWaits(d series.Distribution) api.Waits {
	at := func(percent float64) time.Duration { return time.Duration(d.Percentile(percent)) * waitUnit }
	return api.Waits{Count: int(d.Count()), Median: at(50), P90: at(90), P99: at(99)}
}
