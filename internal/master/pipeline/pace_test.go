package pipeline

import (
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestTheCoreRestsOnlyFromDispatchesThatKeepCostingMoreThanTheyStart(t *testing.T) {
	const ms = time.Millisecond
	now := time.Unix(1000, 0)
	for name, c := range map[string]struct {
		took   []time.Duration
		orders int
		want   time.Duration
	}{
		"two slow among quick":    {[]time.Duration{0, 0, 0, 0, 0, 20 * ms, 0, 20 * ms}, 1, 0},
		"slow for many starts":    {slices.Repeat([]time.Duration{5 * ms}, 8), 1000, 0},
		"slow for nothing":        {slices.Repeat([]time.Duration{ms, ms, 9 * ms, ms}, 2), 0, restFactor * ms},
		"slow every other time":   {slices.Repeat([]time.Duration{0, 3 * ms}, 4), 0, restFactor * ms},
		"very slow, and for long": {slices.Repeat([]time.Duration{90 * ms}, 8), 0, longestRest},
	} {
		var r rest
		for _, took := range c.took {
			r.dispatched(now, took, c.orders)
		}
		if r.putsOff(now) != (c.want > 0) || c.want > 0 && r.owedAt != model.TimeOf(now.Add(c.want)) {
			t.Errorf("%s: it rests until %v, want for %v", name, r.until, c.want)
		}
		if r.putsOff(now.Add(c.want)) || r.owedAt != 0 {
			t.Errorf("%s: it still rests after %v", name, c.want)
		}
	}
}
