package monitor

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/master/series"
)

func TestAHeavyPollerIsNamedHoweverManyCameBefore(t *testing.T) {
	p := newPollers()
	start := time.Unix(1e9, 0)
	for second := range 60 {
		now := start.Add(time.Duration(second) * time.Second)
		for i := range 2 * mostNames {
			p.count(fmt.Sprint("user", i), now)
		}
		for i := 0; second >= 30 && i < 50; i++ {
			p.count("heavy", now)
		}
	}
	if p.totals["heavy"] != 20*50 || len(p.totals) != mostNames+1 {
		t.Errorf("there are %d names, and the heavy one has %d", len(p.totals), p.totals["heavy"])
	}
	var steady int
	for _, total := range p.totals {
		if total == 60 {
			steady++
		}
	}
	if steady != mostNames-1 {
		t.Errorf("%d of those who ask alike have kept their places", steady)
	}
}

func TestEachBucketComesWithTheOneBelow(t *testing.T) {
	w := series.Window{
		Means: map[series.Key][]float64{
			waits.key("0.0125"): {1}, waits.key("4"): {2}, waits.key("5"): {3}, waits.key("+Inf"): {4},
		},
	}
	addLowerBounds(w, []string{waits.name, slots.name})
	got := map[string]float64{}
	for key, means := range w.Means {
		got[key.Labels()[0]] = means[0]
	}
	if diff := cmp.Diff(map[string]float64{
		"0.0125": 1, "3.2": 0, "4": 2, "5": 3, "1e+06": 0, "+Inf": 4,
	}, got); diff != "" {
		t.Error(diff)
	}
}
