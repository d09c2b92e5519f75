package storage

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestTheLastMessageIsKeptAsLongAsItsJobsHistory(t *testing.T) {
	s, disk := newStore(t)
	for _, text := range []string{"first", "second"} {
		posted := model.MessagePosted{Job: 1, Index: 2, Slot: 3, Text: text, User: "ana"}
		must(0, s.Append(model.Round{Records: []model.Record{{At: 1, Event: posted}}})())
	}
	if s.Stored("ana") == 0 {
		t.Error("they count for nobody")
	}
	finish(s, time.Hour, model.Outcome{Job: &model.Job{ID: 1, User: "ana"}})
	s, _ = reopen(t, disk)
	if m, at, err := s.Message(1, 2, 3); m.Text != "second" || at != 1 || err != nil {
		t.Errorf("got %q of %v, %v", m.Text, at, err)
	}
	must(0, s.Prune(model.Time(2*time.Hour), noneLive))
	if m, at, err := s.Message(1, 2, 3); at != 0 || err != nil || s.Stored("ana") != 0 {
		t.Errorf("%q is left, and %d bytes: %v", m.Text, s.Stored("ana"), err)
	}
}
