package storm

import (
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

type latencies struct {
	submit, refill *histogram
	// pages go by watched.
	pages []*watchedPage
}

func newLatencies() *latencies {
	l := &latencies{submit: newHistogram(), refill: newHistogram()}
	for range watched {
		l.pages = append(l.pages, &watchedPage{histogram: newHistogram()})
	}
	return l
}

// histogram counts microseconds. It is safe for concurrent use.
type histogram struct {
	mu     sync.Mutex
	counts *hdrhistogram.Histogram
}

const longestLatency = 24 * time.Hour

func newHistogram() *histogram {
	return &histogram{counts: hdrhistogram.New(1, longestLatency.Microseconds(), 3)}
}

func (h *histogram) record(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = h.counts.RecordValue(min(max(0, d), longestLatency).Microseconds()) // it is within range
}

func (h *histogram) summary() Latency {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := func(percentile float64) float64 { return float64(h.counts.ValueAtPercentile(percentile)) / 1000 }
	return Latency{Count: h.counts.TotalCount(), Median: at(50), P99: at(99), Max: at(100)}
}
