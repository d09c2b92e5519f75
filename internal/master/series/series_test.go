package series

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

type memoryStore [len(Cluster.tiers)]map[model.Time][]byte

func newStore() *memoryStore { return &memoryStore{{}, {}, {}, {}} }

func (s *memoryStore) PutSample(tier int, at model.Time, data []byte) error {
	s[tier][at] = data
	return nil
}

func (s *memoryStore) Samples(tier int, times []model.Time, visit func(int, model.Time, []byte) error) (err error) {
	all := slices.Sorted(maps.Keys(s[tier]))
	for i, t := range times {
		if after, _ := slices.BinarySearch(all, t+1); after > 0 && err == nil {
			err = visit(i, all[after-1], s[tier][all[after-1]])
		}
	}
	return err
}

func (s *memoryStore) DropSamples(tier int, before model.Time) error {
	all := slices.Sorted(maps.Keys(s[tier]))
	for i := 1; i < len(all) && all[i] < before; i++ {
		delete(s[tier], all[i-1])
	}
	return nil
}

var origin = model.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Whatever the gaps between samples, the restarts and the tier that answers, each span has
// what a sum over all samples gives.
func TestEverySpanHasItsTrueMean(t *testing.T) {
	type sample struct {
		at           model.Time
		level, grown float64
	}
	gaps := rapid.SampledFrom([]time.Duration{
		Every, Every, 5 * Every, time.Minute, 31 * time.Minute, 7 * time.Hour, 9 * day,
	})
	seeded.Check(t, func(t *rapid.T) {
		store := newStore()
		now := origin
		count := 0.0
		r := must(Open(store, Cluster))
		var samples []sample
		for range rapid.IntRange(1, 40).Draw(t, "samples") {
			if rapid.IntRange(0, 9).Draw(t, "restart") == 9 {
				r = must(Open(store, Cluster))
				count = 0
			}
			now = now.Add(gaps.Draw(t, "gap"))
			s := sample{
				now, float64(rapid.IntRange(0, 2).Draw(t, "level")), float64(rapid.IntRange(0, 2).Draw(t, "grown")),
			}
			if samples == nil {
				s.level++ // nothing is kept until something is not zero
			}
			samples = append(samples, s)
			count += s.grown
			must(0, r.Record(now, Sample{
				Gauges: map[Key]float64{"level": s.level}, Counters: map[Key]float64{"count": count, "other": count},
			}))
		}
		back := gaps.Draw(t, "back") * time.Duration(rapid.IntRange(1, 30).Draw(t, "times"))
		w := must(r.Read([]Key{"level", "count"}, now.Add(-back), now, rapid.IntRange(1, 50).Draw(t, "spans")))
		if len(w.Edges) < 2 || w.Edges[0] > max(now.Add(-back), samples[0].at) || w.Edges[len(w.Edges)-1] != now ||
			w.Means["other"] != nil {
			t.Fatalf("got %+v", w)
		}
		for i := range len(w.Edges) - 1 {
			begin := w.Edges[i]
			end := w.Edges[i+1]
			want := map[Key]float64{"level": 0, "count": 0}
			for j, s := range samples {
				if j+1 < len(samples) {
					want["level"] += s.level * max(0, min(end, samples[j+1].at).Sub(max(begin, s.at)).Seconds())
				}
				if begin < s.at && s.at <= end {
					want["count"] += s.grown
				}
			}
			for key, total := range want {
				var got float64
				if w.Means[key] != nil {
					got = w.Means[key][i] * end.Sub(begin).Seconds()
				}
				if math.Abs(got-total) > 1e-6*(1+total) {
					t.Fatalf("%s comes to %v from %v to %v, and not %v", key, got, begin.Std(), end.Std(), total)
				}
			}
		}
	})
}

func TestTheSpaceIsBounded(t *testing.T) {
	store := newStore()
	r := must(Open(store, Cluster))
	// A new user comes every two hours, for longer than anything is kept.
	for i := range 500 * 12 {
		must(0, r.Record(origin.Add(time.Duration(i)*2*time.Hour),
			Sample{Gauges: map[Key]float64{KeyOf("slots", fmt.Sprint(i)): 1}}))
	}
	for i, tier := range Cluster.tiers {
		if most := int(tier.keep/max(tier.step, 2*time.Hour)) + 3; len(store[i]) > most {
			t.Errorf("tier %d has %d samples, and not up to %d", i, len(store[i]), most)
		}
	}
	if _, has := r.latest.sums[KeyOf("slots", "5999")]; !has || len(r.latest.sums) > Cluster.MostOfFamily {
		t.Errorf("there are %d series; the newest is among them: %t", len(r.latest.sums), has)
	}
}

func TestAFullFamilyLosesNothingAndMakesRoom(t *testing.T) {
	const users, minutes = 300, 30
	r := must(Open(newStore(), Cluster))
	counters := map[Key]float64{}
	// Three crowds take turns of five minutes. The last user of each is the heaviest.
	for minute := range minutes + 1 {
		gauges := map[Key]float64{}
		counters = maps.Clone(counters)
		for i := range users {
			user := fmt.Sprint(minute/5%3, "-", i)
			weight := float64(1 + i/(users-1)*99)
			gauges[KeyOf("slots", user)] = weight
			counters[KeyOf("queries", user)] += 60 * weight
		}
		must(0, r.Record(origin.Add(time.Duration(minute)*time.Minute), Sample{Gauges: gauges, Counters: counters}))
	}
	for _, family := range []string{"slots", "queries"} {
		for _, spans := range []int{minutes, 4, 1} {
			w := must(r.Read([]Key{Key(family)}, origin, origin.Add(minutes*time.Minute), spans))
			for span := range len(w.Edges) - 1 {
				var all float64
				for _, means := range w.Means {
					all += means[span]
				}
				if math.Abs(all-(users+99)) > 1e-6 {
					t.Errorf("%s comes to %v in span %d of %d", family, all, span, spans)
				}
			}
		}
		w := must(r.Read([]Key{Key(family)}, origin.Add(28*time.Minute), origin.Add(29*time.Minute), 1))
		if heaviest := w.Means[KeyOf(family, "2-299")]; !slices.Equal(heaviest, []float64{100}) ||
			len(w.Means) > Cluster.MostOfFamily {
			t.Errorf("%s has %d lines, and for the heaviest %v", family, len(w.Means), heaviest)
		}
	}
}

func TestNothingIsWrittenWhileNothingChanges(t *testing.T) {
	store := newStore()
	r := must(Open(store, Cluster))
	for i := range 100 {
		must(0, r.Record(origin.Add(time.Duration(i)*Every), Sample{
			Gauges: map[Key]float64{"slots": 8}, Counters: map[Key]float64{"jobs": 3},
			Distributions: map[Key]Distribution{"waits": {{5, 3}}},
		}))
	}
	if written := len(store[0]) + len(store[1]); written != 1 {
		t.Errorf("%d samples were written", written)
	}
}

func TestADamagedSampleIsAnError(t *testing.T) {
	whole := (&frame{sums: map[Key]sum{"slots": {}}}).encode()
	for size := range whole {
		if _, err := decode(origin, whole[:size], nil); err == nil && size != 8 { // which is a frame with no series
			t.Errorf("%d of its %d bytes were taken", size, len(whole))
		}
	}
}

func TestADistributionOfAnySpanOutlivesARestart(t *testing.T) {
	store := newStore()
	record := func(r *Recorder, minute int, bars ...Bar) {
		must(0, r.Record(origin.Add(time.Duration(minute)*time.Minute), Sample{
			Gauges: map[Key]float64{"slots": float64(minute)}, Distributions: map[Key]Distribution{"waits": bars},
		}))
	}
	r := must(Open(store, Cluster))
	record(r, 1)
	record(r, 2, Bar{0, 1}, Bar{700, 2})
	record(r, 3, Bar{0, 1}, Bar{8, 1}, Bar{700, 3})
	r = must(Open(store, Cluster))
	record(r, 4, Bar{8, 2}, Bar{1 << 40, 1})

	w := must(r.Read([]Key{"waits", "slots"}, origin.Add(time.Minute), origin.Add(4*time.Minute), 3))
	var spans []Distribution
	for i, atEnd := range w.Distributions["waits"][1:] {
		spans = append(spans, atEnd.Since(w.Distributions["waits"][i]))
	}
	if got, want := fmt.Sprint(spans), "[[{0 1} {700 2}] [{8 1} {700 1}] [{8 2} {1099511627776 1}]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if w.Last["slots"] != 4 {
		t.Errorf("the last level is %v", w.Last)
	}
}

func TestADamagedDistributionIsAnError(t *testing.T) {
	whole := (&frame{distributions: map[Key]Distribution{"waits": {{300, 300}, {900, 1}}}}).encode()
	for size := 9; size < len(whole); size++ {
		if _, err := decode(origin, whole[:size], nil); err == nil {
			t.Errorf("%d of its %d bytes were taken", size, len(whole))
		}
	}
}
