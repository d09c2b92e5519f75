package jobs

import (
	"cmp"

	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// An element whose dependency is unmet is in its job's waiter, and not in its pending set. Once it is met, the element
// stays in the waiter until it has finished, in case that a job which it waited for is rerun.

// addUnmet has elements of a variant, which are pending or held, wait for its dependency.
func (s *Store) addUnmet(j *Job, unmet model.IndexSet) {
	switch {
	case unmet.Empty():
		return
	case j.waiter == nil:
		j.waiter = s.deps.Add(j.Template.User, j.ID, &j.dependency().Condition, unmet.Clone())
	default:
		s.deps.Extend(j.waiter, unmet)
	}
	j.pending.Subtract(unmet)
}

// addMet has the waiter follow elements that have been released.
func (s *Store) addMet(j *Job, met model.IndexSet) {
	if met.Empty() {
		return
	} else if j.waiter == nil {
		j.waiter = s.deps.Add(j.Template.User, j.ID, &j.dependency().Condition, model.IndexSet{})
	}
	j.waiter.Met.Merge(met)
}

// unmet returns a new set of the elements that wait for their dependency and are not held.
func (j *Job) unmet() (elements model.IndexSet) {
	if j.waiter != nil {
		elements = j.waiter.Unmet.Clone()
		elements.Subtract(j.held)
	}
	return elements
}

// TestCount counts those of the dependencies that its elements wait for, or have waited for.
func (j *Job) TestCount() (count int) {
	for v := range j.Variants {
		if v.waiter != nil {
			count += v.waiter.TestCount()
		}
	}
	return count
}

// NeverMet returns a new set of the elements whose dependency can never be met.
func (j *Job) NeverMet() (elements model.IndexSet) {
	for v := range j.Variants {
		if v.waiter != nil {
			elements.Merge(v.waiter.NeverMet)
		}
	}
	return elements
}

// dropFromWaiter takes elements out of a job's waiter, and ends that with the last.
func (s *Store) dropFromWaiter(j *Job, elements model.IndexSet) {
	if j.waiter == nil {
		return
	}
	ended := s.deps.Drop(j.waiter, elements)
	if ended {
		j.waiter = nil
	}
}

func (s *Store) applyRelease(j *Job, elements model.IndexSet) {
	for v := range j.Variants {
		if v.waiter != nil {
			v.pending.Merge(v.waiter.Unmet.Intersection(elements).Without(v.held))
			s.deps.Release(v.waiter, elements)
		}
	}
}

func (s *Store) applyWithholding(j *Job, elements model.IndexSet) {
	for v := range j.Variants {
		if v.waiter != nil {
			met := v.waiter.Met.Intersection(elements)
			waiting := met.Intersection(v.pending)
			waiting.Merge(met.Intersection(v.held))
			s.addUnmet(v, waiting)
		}
	}
}

// Recheck is for an element that has been requeued. A job that it waited for may have been rerun while it ran.
func (s *Store) Recheck(id model.RunID) {
	if v := s.Get(id.Job).VariantOf(id.Index); v.waiter != nil && v.waiter.Met.Has(id.Index) {
		s.deps.Recheck(v.waiter, id.Index)
	}
}

// rebind makes all of a variant's waiting elements wait for its new dependency, and the others if they come back.
// The old waiter goes last, so that the ends which both need are kept.
func (s *Store) rebind(j *Job) {
	j.pending.Merge(j.unmet())
	earlier := j.waiter
	j.waiter = nil
	if j.dependency() != nil {
		waiting := j.pending.Clone()
		waiting.Merge(j.held)
		s.addUnmet(j, waiting)
		s.addMet(j, j.Own().Elements.Without(waiting))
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
	return j.Template.Array != nil || s.deps.NeedsEnds(j.Template.User, j.ID, j.name())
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
func (s *Store) Progress(id model.JobID, span model.Span) deps.Progress {
	j := s.Get(id)
	if j == nil {
		return deps.Progress{}
	}
	p := deps.Progress{Ends: cmp.Or(j.ends, &noEnds)}
	for v := range j.Variants {
		held := v.held.Count(span)
		p.Held += held
		p.Waiting += v.waitingIn(span, held)
	}
	if span.IsAll() {
		p.Running = j.runs.Len() - int(j.staged)
		p.Waiting += int(j.staged)
		return p
	}
	j.runs.Ascend(span.First, func(index model.Index, r *Run) bool {
		switch {
		case index > span.Last:
		case r.Staged:
			p.Waiting++
		default:
			p.Running++
		}
		return index < span.Last
	})
	return p
}

// waitingIn counts the variant's waiting elements in a span, of which so many are held.
func (j *Job) waitingIn(span model.Span, held int) int {
	switch {
	case span.IsAll():
		return int(j.waiting)
	case j.waiter == nil:
		return held + j.pending.Count(span)
	case held == 0:
		return j.waiter.Unmet.Count(span) + j.pending.Count(span)
	case span.First == span.Last:
		return held
	}
	return held + j.unmet().Count(span) + j.pending.Count(span)
}

// Orphaned is for deps.LiveJobs.
func (s *Store) Orphaned(id model.JobID) {
	for v := range s.Get(id).Variants {
		s.setOrphanTimer(v)
	}
}

// LiveElements is for deps.LiveJobs.
func (s *Store) LiveElements(id model.JobID) model.IndexSet {
	if j := s.Get(id); j != nil {
		return j.LiveAmong(model.IndexSet{})
	}
	return model.IndexSet{}
}
