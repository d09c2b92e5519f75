package deps

import (
	"errors"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Bind makes the second pass for the job at a position, which has that id by now. It must have a dependency, and the
// next event must give it the result.
func (b *Binder) Bind(position int, id model.JobID) *model.Dependency {
	bound := b.bindings[position]
	if !b.hasRecalled {
		for test := range b.otherJobsTests(position) {
			b.recall(test.Job)
		}
	}
	// The request's jobs have all moved up alike, by those that others have submitted meanwhile.
	shift := id - b.dependents[position].ID
	for test := range bound.dependency.Condition.Tests {
		if b.earlier(test.Job, position) != nil {
			test.Job += shift
		}
	}
	for _, e := range bound.joins {
		for i := range e.Jobs {
			e.Jobs[i] += shift
		}
		b.tracker.Record(e)
	}
	return bound.dependency
}

// Await calls answer when a job with that dependency could start or never can: at once, or else from Settle.
// The wait is not durable, and stop gives it up. It may refuse, or return a *depend.Unready.
func (t *Tracker) Await(e *depend.Expression, lookup depend.Lookup, answer func(met bool)) (stop func(), err error) {
	b, err := t.Prepare([]Dependent{{After: e}}, lookup)
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		refusal.Position = 0
	}
	if err != nil {
		return nil, err
	}
	dependency := b.bindings[0].dependency
	w := &Waiter{
		user: lookup.User, answer: answer, Unmet: model.Indices(0), root: node{Condition: &dependency.Condition},
	}
	t.add(w)
	for test := range b.otherJobsTests(0) {
		if p, isLive := b.jobs.progress(test.Job); !isLive {
			t.subjects[test.Job].ends = p.Ends
		}
	}
	t.updateVerdicts()
	t.settle(w, 1)
	return func() { t.Remove(w) }, nil
}

// recall makes the ends of a job durable, if it has finished.
func (b *Binder) recall(job model.JobID) {
	_, isRecalled := b.tracker.recalled.Get(job)
	if p, isLive := b.jobs.progress(job); !isLive && !isRecalled {
		b.tracker.Record(model.JobRecalled{Job: job, Ends: p.Ends})
	}
}
