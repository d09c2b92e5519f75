package storage

import (
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// idle appends a round in which nothing happens.
func idle(s *Store, at time.Duration) {
	must(0, s.Append(model.Round{Records: []model.Record{{At: model.Time(at), Event: model.JobIDsUsed{}}}})())
}

func has(s *Store, digest model.Digest) bool { return must(s.Blob(digest)) != nil }

func TestAScriptOutlastsItsJobsByAWhile(t *testing.T) {
	s, disk := newStore(t)
	finished, rerun := bring(s, "ana", []byte("finished")), bring(s, "ana", []byte("rerun"))
	drop(s, finished, rerun)
	s, _ = reopen(t, disk)
	bring(s, "ana", []byte("rerun"))
	idle(s, KeptForReruns)
	if !has(s, finished) {
		t.Error("it has gone early")
	}
	idle(s, KeptForReruns+time.Minute)
	if has(s, finished) {
		t.Error("it is still there")
	}
	if !has(s, rerun) {
		t.Error("one that a live job has again has gone")
	}
}

func TestWhoHasMostLosesScriptsFirstAndThoseOfFailuresLast(t *testing.T) {
	const size = 100 << 10
	s, _ := newStore(t)
	s.spares.room = 4 * size
	other := bring(s, "bo", noise(0, size))
	drop(s, other)
	var own []model.Digest
	for i := range byte(6) {
		own = append(own, bring(s, "ana", noise(1+i, size)))
		if i == 0 {
			job := &model.Job{ID: 1, User: "ana", Script: own[0]}
			finish(s, 1, model.Outcome{Job: job, Exit: model.Exit{At: 1, Code: 1}})
		}
		drop(s, own[i])
	}
	var kept []int
	for i, digest := range own {
		if has(s, digest) {
			kept = append(kept, i)
		}
	}
	if want := []int{0, 4, 5}; !slices.Equal(kept, want) || !has(s, other) {
		t.Errorf("ana has %v, want %v; bo has his: %v", kept, want, has(s, other))
	}
}
