package storage

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestHistoryGivesEachElementOnceAndInOrder(t *testing.T) {
	s, _ := newStore(t)
	var id model.JobID
	seeded.Check(t, func(t *rapid.T) {
		id++
		job := &model.Job{ID: id, User: "ana"}
		index := rapid.OneOf(rapid.Uint32Range(1, 200_000), rapid.Uint32Min(1))
		var all model.IndexSet
		codes := map[model.Index]int32{}
		for code := range rapid.Int32Range(1, 6).Draw(t, "kills") {
			first := index.Draw(t, "first")
			step := rapid.SampledFrom([]uint32{1, 2, 100, 1024, 70_000}).Draw(t, "step")
			count := rapid.SampledFrom([]uint64{1, 3, 20, 500, 12_000}).Draw(t, "count")
			last := min(uint64(first)+(count-1)*uint64(step), math.MaxUint32)
			var killed model.IndexSet
			killed.AddRange(model.Index(first), model.Index(last), model.Index(step))
			killed.Subtract(all)
			all.Merge(killed)
			for i := range killed.All() {
				codes[i] = code
			}
			if !killed.Empty() {
				finish(s, time.Hour, model.Outcome{Job: job, Unstarted: killed, Exit: model.Exit{Code: code}})
			}
		}

		first, last := model.Index(index.Draw(t, "from")), model.Index(math.MaxUint32)
		if rapid.Bool().Draw(t, "bounded") {
			last = max(first, model.Index(index.Draw(t, "to")))
		}
		var reached model.Index
		must(0, s.History(id, first, last, func(outcomes []*model.Outcome) error {
			before := reached
			for _, o := range outcomes {
				for i := range o.Unstarted.All() {
					if code, unseen := codes[i]; !unseen || code != o.Exit.Code || i <= before {
						t.Fatalf("element %d comes twice, out of order or with code %d", i, o.Exit.Code)
					}
					delete(codes, i)
					reached = max(reached, i)
				}
			}
			return nil
		}))
		for i := range codes {
			if first <= i && i <= last {
				t.Fatalf("element %d is missing from those of %d to %d", i, first, last)
			}
		}
	})
}

func TestAKilledArrayIsStoredOnce(t *testing.T) {
	s, _ := newStore(t)
	var odd, killed model.IndexSet
	odd.AddRange(1, 1_000_000, 2)
	killed.AddRange(1, 1_000_000, 1)
	notes := model.Notes{{Kind: model.NoteReleased, Elements: odd}, {Kind: model.NoteHeld, Elements: odd}}
	finish(s, time.Hour, model.Outcome{Job: &model.Job{ID: 1}, Unstarted: killed, Notes: notes})

	stored := 0
	must(0, scan(s.db, key(historyPrefix), key(historyPrefix+1), func(_, value []byte) error {
		stored += len(value)
		return nil
	}))
	if needed := 2 * len(must(odd.MarshalBinary())); stored > needed*11/10 {
		t.Errorf("history has %d bytes, for notes of %d", stored, needed)
	}
}
