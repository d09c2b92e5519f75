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
	// Last has the level of each gauge at the last edge, unless that is zero.
	Last map[Key]float64
	// Distributions has each as it was at each edge.
	Distributions map[Key][]Distribution
}

// Read returns some families or single series from about since to about until, as far as there are samples, in
// about that many spans or fewer.
func (r *Recorder) Read(wanted []Key, since, until model.Time, spans int) (Window, error) {
	r.mu.Lock()
	latest := r.latest
	knownUntil := r.knownUntil
	r.mu.Unlock()
	since = max(since, latest.began, knownUntil.Add(-r.plan.tiers[len(r.plan.tiers)-1].keep))
	w := Window{Means: map[Key][]float64{}, Last: map[Key]float64{}, Distributions: map[Key][]Distribution{}}
	until = min(until, knownUntil)
	if until <= since {
		return w, nil
	}
	tier, step := r.plan.chooseStep(knownUntil.Sub(since), until.Sub(since)/time.Duration(spans))
	for edge := since / step * step; len(w.Edges) == 0 || w.Edges[len(w.Edges)-1] < until; edge += step {
		w.Edges = append(w.Edges, min(edge, knownUntil))
	}
	chosen := choice{}
	for _, key := range wanted {
		chosen[key] = true
	}
	frames := make([]frame, len(w.Edges))
	err := r.store.Samples(r.plan.firstTier+tier, w.Edges, func(i int, at model.Time, data []byte) (err error) {
		if i > 0 && frames[i-1].at == at {
			frames[i] = frames[i-1]
		} else {
			frames[i], err = decode(at, data, chosen)
		}
		return err
	})
	// The latest is in no coarser tier until another follows it.
	recent := latest.only(chosen)
	for i, edge := range w.Edges {
		if edge >= latest.at {
			frames[i] = recent
		}
		if i > 0 {
			w.addSpan(i-1, &frames[i-1], &frames[i])
		}
	}
	w.addEnd(frames)
	return w, err
}

// addEnd goes by the last frame, which has every distribution that those before it have.
func (w *Window) addEnd(frames []frame) {
	last := &frames[len(frames)-1]
	for key, s := range last.sums {
		if s.level != 0 {
			w.Last[key] = s.level
		}
	}
	for key := range last.distributions {
		for i := range frames {
			w.Distributions[key] = append(w.Distributions[key], frames[i].distributions[key])
		}
	}
}

// chooseStep takes the coarsest tier that is fine enough, among those that go back far enough.
func (p *Plan) chooseStep(age, least time.Duration) (tier int, step model.Time) {
	tiers := p.tiers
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
