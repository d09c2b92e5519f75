package storage

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestARerunSupersedesOnlyWhatHadEndedBeforeIt(t *testing.T) {
	s, disk := newStore(t)
	job := &model.Job{ID: 1, User: "ana"}
	ran := func(index model.Index) model.Outcome {
		o := model.Outcome{Job: job}
		o.Run.ID = model.RunID{Job: 1, Index: index, Attempt: 1}
		return o
	}
	finish(s, time.Hour, ran(1), ran(2), model.Outcome{Job: job, Unstarted: model.Indices(3, 4, 5000)})
	// One of them ends again in the round of the rerun.
	must(0, s.Append(model.Round{
		Records: numbered(1), Outcomes: []model.Outcome{ran(2)},
		Reruns: []model.JobRerun{{Job: job, Elements: model.Indices(2, 4)}},
	})())
	finish(s, 2*time.Hour, ran(4))
	s, _ = reopen(t, disk)

	elements := map[bool]model.IndexSet{}
	must(0, s.History(1, 1, 5000, func(outcomes []*model.Outcome) error {
		for _, o := range outcomes {
			set := elements[o.Superseded]
			set.Merge(o.Unstarted)
			if o.Unstarted.Empty() {
				set.Add(o.Run.ID.Index)
			}
			elements[o.Superseded] = set
		}
		return nil
	}))
	if want := model.Indices(2, 4); !elements[true].Equal(want) {
		t.Errorf("superseded: %v, want %v", elements[true], want)
	}
	if want := model.Indices(1, 2, 3, 4, 5000); !elements[false].Equal(want) {
		t.Errorf("current: %v, want %v", elements[false], want)
	}
}
