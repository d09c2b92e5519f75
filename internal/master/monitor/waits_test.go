package monitor

import (
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

var origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T) *storage.Store {
	store := must(storage.Open("store", storage.Options{FS: vfs.NewMem()}))
	t.Cleanup(func() { must(0, store.Close()) })
	return store
}

// sampleAfter counts some waits, and returns the sample that would follow.
func (m *Monitor) sampleAfter(waited ...time.Duration) series.Sample {
	for _, wait := range waited {
		m.countWait(wait)
	}
	s := &sample{Sample: series.Sample{Counters: map[series.Key]float64{}}, sums: map[*family]float64{}}
	s.Gauges = map[series.Key]float64{slots.key(): 1}
	m.counted(s, nil)
	return s.Sample
}

func (m *Monitor) keep(second int, s series.Sample) {
	must(0, m.recorder.Record(model.TimeOf(origin.Add(time.Duration(second)*time.Second)), s))
}

func (m *Monitor) waitsBetween(t *testing.T, from, to time.Duration) api.Waits {
	q := api.SeriesQuery{Names: []string{waits.name}, Since: origin.Add(from), Until: origin.Add(to)}
	return must(m.Series(t.Context(), q)).AllWaits
}

// rising has a hundred waits in even steps. The last two are both the longest.
func rising(longest time.Duration) (waited []time.Duration) {
	for i := range 99 {
		waited = append(waited, longest*time.Duration(i+1)/99)
	}
	return append(waited, longest)
}

func TestPercentilesOfWaitsAreWithinOnePercentAndNeverAbove(t *testing.T) {
	store := newStore(t)
	m := must(New(nil, store))
	short, long := rising(21050*time.Millisecond), rising(50*time.Hour)
	m.keep(0, m.sampleAfter())
	m.keep(2, m.sampleAfter(short...))
	m = must(New(nil, store)) // as after a restart
	m.keep(4, m.sampleAfter(long...))
	for _, c := range []struct {
		from, to time.Duration
		waited   []time.Duration
	}{
		{0, 2 * time.Second, short}, {2 * time.Second, 4 * time.Second, long},
		{0, 4 * time.Second, slices.Concat(short, long)},
	} {
		got := m.waitsBetween(t, c.from, c.to)
		if got.Count != len(c.waited) {
			t.Errorf("from %v to %v there were %d waits, not %d", c.from, c.to, got.Count, len(c.waited))
		}
		for percent, wait := range map[int]time.Duration{50: got.Median, 90: got.P90, 99: got.P99} {
			if truth := c.waited[len(c.waited)*percent/100-1]; wait > truth || wait < truth*99/100 {
				t.Errorf("from %v to %v percentile %d is %v, and truly %v", c.from, c.to, percent, wait, truth)
			}
		}
	}
}

func TestSamplesWithOnlyBucketsGiveTheirLowerBounds(t *testing.T) {
	m := must(New(nil, newStore(t)))
	m.keep(0, m.sampleAfter())
	old := m.sampleAfter(rising(21050 * time.Millisecond)...)
	old.Distributions = nil
	m.keep(2, old)
	want := api.Waits{Count: 100, Median: 10 * time.Second, P90: 16 * time.Second, P99: 20 * time.Second}
	if got := m.waitsBetween(t, 0, 2*time.Second); got != want {
		t.Errorf("got %+v", got)
	}
}
