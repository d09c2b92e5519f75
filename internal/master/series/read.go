package series

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Window is some series over spans of time that follow each other.
type Window struct {
	// Edges has the beginning of each span, and the end of the last, which may be shorter than the rest.
	Edges []model.Time
	// Means has a gauge's mean in each span, and a counter's growth a second. Those that are all zero are left out.
	Means map[Key][]float64
}

// Read returns some families from about since to about until, as far as there are samples, in
// about that many spans or fewer.
func (r *Recorder) Read(families []string, since, until model.Time, spans int) (Window, error) {
	r.mu.Lock()
	latest := r.latest
	knownUntil := r.knownUntil
	r.mu.Unlock()
	since = max(since, latest.began, knownUntil.Add(-tiers[len(tiers)-1].keep))
	w := Window{Means: map[Key][]float64{}}
	until = min(until, knownUntil)
	if until <= since {
		return w, nil
	}
	tier, step := chooseStep(knownUntil.Sub(since), until.Sub(since)/time.Duration(spans))
	for edge := since / step * step; len(w.Edges) == 0 || w.Edges[len(w.Edges)-1] < until; edge += step {
		w.Edges = append(w.Edges, min(edge, knownUntil))
	}
	frames := make([]frame, len(w.Edges))
	err := r.store.Samples(tier, w.Edges, func(i int, at model.Time, data []byte) (err error) {
		if i > 0 && frames[i-1].at == at {
			frames[i] = frames[i-1]
		} else {
			frames[i], err = decode(at, data, families)
		}
		return err
	})
	// The latest is in no coarser tier until another follows it.
	recent, _ := decode(latest.at, latest.encode(), families)
	for i, edge := range w.Edges {
		if edge >= latest.at {
			frames[i] = recent
		}
		if i > 0 {
			w.addSpan(i-1, &frames[i-1], &frames[i])
		}
	}
	return w, err
}

// chooseStep takes the coarsest tier that is fine enough, among those that go back far enough.
func chooseStep(age, least time.Duration) (tier int, step model.Time) {
	for tier+1 < len(tiers) && (tiers[tier].keep < age+least || tiers[tier+1].step <= least) {
		tier++
	}
	unit := tiers[tier].step
	return tier, model.Time(max(unit, (least + unit - 1).Truncate(unit)))
}

func (w *Window) addSpan(i int, before, after *frame) {
	begin, end := w.Edges[i], w.Edges[i+1]
	// What a series had come to when it gave up its place is in the rest's total from then on.
	earlier := map[Key]float64{}
	for key, s := range before.sums {
		heir := key
		if after.sums[key].bornAt != s.bornAt {
			heir = key.rest()
		}
		earlier[heir] += before.totalAt(key, begin)
	}
	const rounding = 1e-14
	for key := range after.sums {
		if grown := after.totalAt(key, end) - earlier[key]; grown > rounding*earlier[key] {
			if w.Means[key] == nil {
				w.Means[key] = make([]float64, len(w.Edges)-1)
			}
			w.Means[key][i] = grown / end.Sub(begin).Seconds()
		}
	}
}
