package scheduler_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestManyJobsAreKilledInOneEvent(t *testing.T) {
	w := newWorld(t)
	w.core.Configure(parseConfig(t, ""))
	var targets []model.Target
	var want []model.JobID
	for range 500 {
		job := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0)}
		id := must(w.core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}})).First
		targets = append(targets, model.Target{Job: id})
		want = append(want, id)
	}
	w.commit()

	results := w.core.ControlMany(model.Actor{User: "ana"}, targets, model.Kill, len(targets))
	if !slices.Equal(results, make([]error, len(targets))) {
		t.Fatalf("the results are %v", results)
	}
	round, _ := w.core.Take()
	var events []model.Event
	for _, record := range round.Records {
		events = append(events, record.Event)
	}
	if diff := cmp.Diff([]model.Event{
		model.JobsControlled{Jobs: want, Control: model.Kill, Reason: model.KilledByOwner},
	}, events); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
