package jobs

import (
	"cmp"

	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// An element whose dependency is unmet is in its job's waiter, and not in its pending set.

func (s *Store) addWaiter(j *Job, unmet model.IndexSet) {
	if !unmet.Empty() {
		j.waiter = s.deps.Add(j.Template.User, j.ID, &j.Template.Dependency.Condition, unmet.Clone())
		j.pending.Subtract(unmet)
	}
}

// unmet returns a new set of the elements that wait for their dependency and are not held.
func (j *Job) unmet() (elements model.IndexSet) {
	if j.waiter != nil {
		elements = j.waiter.Unmet.Clone()
		elements.Subtract(j.held)
	}
	return elements
}

// NeverMet returns a new set of the elements whose dependency can never be met.
func (j *Job) NeverMet() model.IndexSet {
	if j.waiter == nil {
		return model.IndexSet{}
	}
	return j.waiter.NeverMet.Intersection(j.waiter.Unmet)
}

// dropUnmet takes elements out of a job's waiter, and ends that with the last.
func (s *Store) dropUnmet(j *Job, elements model.IndexSet) {
	if j.waiter == nil {
		return
	}
	ended := s.deps.Drop(j.waiter, elements)
	if ended {
		j.waiter = nil
	}
}

func (s *Store) applyRelease(j *Job, elements model.IndexSet) {
	unheld := elements.Clone()
	unheld.Subtract(j.held)
	j.pending.Merge(unheld)
	s.dropUnmet(j, elements)
}

// rebind makes all of a job's waiting elements wait for its new dependency.
// The old waiter goes last, so that the ends which both need are kept.
func (s *Store) rebind(j *Job) {
	j.pending.Merge(j.unmet())
	earlier := j.waiter
	j.waiter = nil
	if j.Template.Dependency != nil {
		waiting := j.pending.Clone()
		waiting.Merge(j.held)
		s.addWaiter(j, waiting)
	}
	if earlier != nil {
		s.deps.Remove(earlier)
	}
}

// touch tells those who wait for a job that one of its elements has changed.
func (s *Store) touch(id model.RunID) {
	if s.deps.Watches(id.Job) {
		s.deps.Touch(id.Job, model.Indices(id.Index))
	}
}

// keepsEnds is false of a job that is no array, and so leaves with its one end, unless that may be awaited.
func (s *Store) keepsEnds(j *Job) bool {
	return j.Template.Array != nil || s.deps.NeedsEnds(j.Template.User, j.ID, j.own.name)
}

func (j *Job) ownEnds() *model.Ends {
	if j.ends == nil {
		j.ends = new(model.Ends)
	}
	return j.ends
}

// noEnds is never written.
var noEnds model.Ends

// Progress is for deps.LiveJobs.
func (s *Store) Progress(id model.JobID, index model.Index) deps.Progress {
	j := s.Get(id)
	if j == nil {
		return deps.Progress{}
	}
	p := deps.Progress{Held: j.held.Count(index), Ends: cmp.Or(j.ends, &noEnds)}
	switch {
	case index == 0:
		p.Waiting, p.Running = j.Waiting(), j.runs.Len()
	case j.Run(index) != nil:
		p.Running = 1
	case p.Held > 0 || j.pending.Has(index) || j.waiter != nil && j.waiter.Unmet.Has(index):
		p.Waiting = 1
	}
	return p
}

// LiveElements is for deps.LiveJobs.
func (s *Store) LiveElements(id model.JobID) model.IndexSet {
	if j := s.Get(id); j != nil {
		return j.LiveAmong(model.IndexSet{})
	}
	return model.IndexSet{}
}
