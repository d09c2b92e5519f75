// Package series keeps numbers over time, in bounded space.
//
// It stores running totals, and of a gauge its integral. The mean over any span is then
// the difference of two samples, so growing old only means having fewer of them: nothing is
// averaged twice, and a year costs no more to read than a minute. While nothing changes, nothing is written.
package series

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Store is as storage.Store is.
type Store interface {
	PutSample(tier int, at model.Time, data []byte) error
	Samples(tier int, times []model.Time, visit func(i int, at model.Time, data []byte) error) error
	DropSamples(tier int, before model.Time) error
}

// Every is the finest step.
const Every = 2 * time.Second

const day = 24 * time.Hour

// Plan says what a Recorder keeps, and where.
type Plan struct {
	// tiers each have, for every multiple of their step, the last frame that is not after it. In the store they are
	// numbered from firstTier.
	tiers     [4]tier
	firstTier int
	// MostOfFamily bounds the series of one family, of which one is for the rest.
	MostOfFamily int
}

type tier struct{ step, keep time.Duration }

var (
	// Cluster is for a cluster's own figures.
	Cluster = Plan{MostOfFamily: 250, tiers: [...]tier{
		{Every, 65 * time.Minute}, {time.Minute, 25 * time.Hour}, {15 * time.Minute, 32 * day},
		{6 * time.Hour, 400 * day},
	}}
	// Accounts is for those of share trees. There are more of them, so it keeps fewer samples, and apart.
	Accounts = Plan{MostOfFamily: 1000, firstTier: len(Cluster.tiers), tiers: [...]tier{
		{Every, 65 * time.Minute}, {5 * time.Minute, 25 * time.Hour}, {2 * time.Hour, 32 * day}, {2 * day, 400 * day},
	}}
)

// Sample is all series at one moment. Counters and distributions count from the start of this process, and a gauge
// that is missing is zero.
type Sample struct {
	Gauges, Counters map[Key]float64
	Distributions    map[Key]Distribution
}

// Recorder is safe for concurrent use, but only one goroutine may Record, or ask what it Takes.
type Recorder struct {
	store Store
	plan  Plan
	// earlier has the distributions as they were when this process began.
	earlier map[Key]Distribution
	// counted has the counters as they last were, in this process.
	counted  map[Key]float64
	prunedAt model.Time

	mu sync.Mutex
	// latest is replaced, never changed. It holds until knownUntil.
	latest     frame
	knownUntil model.Time
}

// Open goes on from the last sample in the store. Gauges are taken to have stood still since.
func Open(store Store, plan Plan) (*Recorder, error) {
	r := &Recorder{store: store, plan: plan}
	err := store.Samples(plan.firstTier, []model.Time{1 << 62}, func(_ int, at model.Time, data []byte) (err error) {
		r.latest, err = decode(at, data, nil)
		return err
	})
	r.knownUntil = r.latest.at
	r.earlier = r.latest.distributions
	return r, err
}

// Takes reports whether Record would take a sample at a time. It would not if the clock has been set back.
func (r *Recorder) Takes(at model.Time) bool { return at > r.knownUntil }

// Record takes a sample, at a multiple of Every.
func (r *Recorder) Record(at model.Time, s Sample) (err error) {
	last := r.latest
	if !r.Takes(at) {
		return nil
	}
	next, changed := r.advance(at, s.Gauges, s.Counters)
	next.distributions = r.addToEarlier(s.Distributions)
	changed = changed || !maps.EqualFunc(last.distributions, next.distributions, slices.Equal)
	for tier := 1; changed && tier < len(r.plan.tiers) && last.at != 0; tier++ {
		if step := model.Time(r.plan.tiers[tier].step); (last.at-1)/step != (at-1)/step {
			err = errors.Join(err, r.store.PutSample(r.plan.firstTier+tier, last.at, last.encode()))
		}
	}
	if changed {
		err = errors.Join(err, r.store.PutSample(r.plan.firstTier, at, next.encode()), r.prune(at))
		last = next
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = last
	r.knownUntil = at
	r.counted = s.Counters
	return err
}

func (r *Recorder) addToEarlier(own map[Key]Distribution) map[Key]Distribution {
	all := map[Key]Distribution{}
	maps.Copy(all, r.earlier)
	for key, d := range own {
		if len(d) > 0 {
			all[key] = all[key].plus(d, +1)
		}
	}
	return all
}

// growth is what a sample has for one series: a counter's increase, or a gauge's level.
type growth struct {
	key       Key
	by, level float64
}

func (r *Recorder) growths(gauges, counters map[Key]float64) (all []growth) {
	for key, level := range gauges {
		if level != 0 {
			all = append(all, growth{key, 0, level})
		}
	}
	for key, count := range counters {
		if count > r.counted[key] {
			all = append(all, growth{key, count - r.counted[key], 0})
		}
	}
	// The largest have the first claim to room, and what goes into one series is always added up in the same order.
	slices.SortFunc(all, func(a, b growth) int {
		return cmp.Or(cmp.Compare(b.by+b.level, a.by+a.level), cmp.Compare(a.key, b.key))
	})
	return all
}

func (r *Recorder) advance(at model.Time, gauges, counters map[Key]float64) (next frame, changed bool) {
	next = frame{at: at, began: cmp.Or(r.latest.began, at.Add(-Every)), sums: make(map[Key]sum, len(r.latest.sums))}
	for key, s := range r.latest.sums {
		if s.level != 0 {
			s.total = r.latest.totalAt(key, at)
			s.level = 0
			s.grewAt = at
		}
		next.sums[key] = s
	}
	var newcomers []growth
	for _, g := range r.growths(gauges, counters) {
		changed = changed || g.by > 0
		if _, known := next.sums[g.key]; known {
			next.grow(g.key, g.by, g.level)
		} else {
			newcomers = append(newcomers, g)
		}
	}
	if len(newcomers) > 0 {
		room := roomIn(&next, r.plan.MostOfFamily)
		for _, g := range newcomers {
			next.grow(room.place(g.key), g.by, g.level)
		}
	}
	return next, changed || !maps.EqualFunc(r.latest.sums, next.sums, func(a, b sum) bool { return a.level == b.level })
}

func (r *Recorder) prune(now model.Time) (err error) {
	if now.Sub(r.prunedAt) < time.Minute {
		return nil
	}
	r.prunedAt = now
	for i, tier := range r.plan.tiers {
		err = errors.Join(err, r.store.DropSamples(r.plan.firstTier+i, now.Add(-tier.keep)))
	}
	return err
}
