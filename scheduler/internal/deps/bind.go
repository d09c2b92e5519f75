package deps

import (
	"errors"
	"fmt"
	"math"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Bind makes the second pass for one of the jobs that were prepared. The next event must give the job the result.
func (b *Binder) Bind(e *depend.Expression) *model.Dependency {
	if e == nil {
		return nil
	}
	return b.bind(e, b.recall)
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
	var named []model.JobID
	dependency := b.bind(e, func(job model.JobID) { named = append(named, job) })
	w := &Waiter{
		user: lookup.User, answer: answer, Unmet: model.Indices(0), root: node{Condition: &dependency.Condition},
	}
	t.add(w)
	for _, job := range named {
		if p, isLive := b.jobs.progress(job); !isLive {
			t.subjects[job].ends = p.Ends
		}
	}
	t.updateVerdicts()
	t.settle(w, 1)
	return func() { t.Remove(w) }, nil
}

// bind passes keep each job of which it makes a test.
func (b *Binder) bind(e *depend.Expression, keep func(model.JobID)) *model.Dependency {
	none := newIndex()
	dependency, err := e.Bind(func(ref depend.Ref, test model.Test) ([]model.Test, error) {
		jobs, isShared := b.jobsOf(e, ref, test, none)
		if isShared {
			r := b.rosterFor(ref, test)
			b.extend(r, b.names.pageAfter(ref, r.searched, math.MaxInt32))
			if e.Before != 0 {
				return []model.Test{{Roster: r.id, Job: e.Before - 1}}, nil
			}
			return []model.Test{{Roster: r.id, Job: r.last}}, nil
		}
		for _, job := range jobs {
			keep(job)
		}
		return testsOf(jobs, test), nil
	})
	if err != nil {
		panic(fmt.Sprintf("deps: a dependency that was prepared cannot be bound: %v", err))
	}
	return dependency
}

func (b *Binder) rosterFor(ref depend.Ref, test model.Test) *roster {
	t := b.tracker
	key := rosterKey{ref, test}
	r := b.names.recent.rosters[key]
	if r == nil {
		id := t.rosters.nextID()
		t.Record(model.RosterExtended{Roster: id, User: b.lookup.User, Test: test, Name: ref.Name})
		r = t.ensureRoster(id)
		r.ref = ref
		b.names.recent.rosters[key] = r
	}
	r.usedAt = t.Now
	return r
}

// extend passes over the jobs of a name that have finished and passed.
func (b *Binder) extend(r *roster, p page) {
	e := r.heading()
	for _, job := range p.jobs {
		r.last = job
		if _, isLive := b.jobs.progress(job); isLive || r.name == "" || !b.jobs.verdictOn(job, r.test).Holds {
			b.recall(job)
			e.Jobs = append(e.Jobs, job)
		}
	}
	r.searched = p.searched
	if len(e.Jobs) > 0 {
		b.tracker.Record(e)
	}
}

// recall makes the ends of a job durable, if it has finished.
func (b *Binder) recall(job model.JobID) {
	_, isRecalled := b.tracker.recalled.Get(job)
	if p, isLive := b.jobs.progress(job); !isLive && !isRecalled {
		b.tracker.Record(model.JobRecalled{Job: job, Ends: p.Ends})
	}
}
