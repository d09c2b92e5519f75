package jobs

import (
	"cmp"
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Ended returns a new set of those among some elements of a live job that have finished.
func (j *Job) Ended(among model.IndexSet) model.IndexSet {
	ends := cmp.Or(j.ends, &noEnds)
	all := ends.Failed()
	all.Merge(ends.Done)
	return all.Intersection(among)
}

// HasEnded reports whether any element has finished.
func (j *Job) HasEnded() bool { return j.done+j.exited > 0 }

// WasRerun reports whether any element has been, since the job was last made live.
func (j *Job) WasRerun() bool { return !j.reruns.Elements.Empty() }

// Awaits reports whether the variant's dependency is still being followed.
func (j *Job) Awaits() bool { return j.waiter != nil }

func (s *Store) applyRerun(e model.JobRerun) (err error) {
	if e.First != nil {
		if err := s.revive(e); err != nil {
			return err
		}
	}
	notLive := s.changeJob(e.Job.ID, func(j *Job) {
		if e.Elements.Empty() || !j.Ended(e.Elements).Equal(e.Elements) {
			err = fmt.Errorf("some elements of job %d have not finished", j.ID)
			return
		}
		var v *Job
		if v, err = s.variantFor(j, e); err == nil {
			s.rerun(v, e)
		}
	})
	return cmp.Or(notLive, err)
}

// revive makes a finished job live, as yet without elements.
func (s *Store) revive(e model.JobRerun) error {
	if e.Ends == nil {
		return fmt.Errorf("job %d has no ends", e.First.ID)
	}
	// The first variant is ahead of any other that is made with it.
	j, err := s.add(model.JobState{
		Job: e.First, Ends: e.Ends, Done: e.Ends.Done.Len(), Exited: e.Ends.Failed().Len(),
		Place: e.Place, Split: e.Split - 1,
	})
	if err != nil {
		return err
	}
	s.snapshot.passOver(j)
	s.excerpt.passOver(j)
	s.deps.Revive(j.ID)
	return nil
}

// variantFor returns the one that the elements are to join.
func (s *Store) variantFor(j *Job, e model.JobRerun) (*Job, error) {
	v := j.variant(e.Job.Variant)
	if v == nil {
		return s.addVariant(j, e.Job, pending.Position{Place: e.Place, Split: e.Split})
	}
	if !e.Awaits || v.waiter != nil {
		return v, nil
	}
	// What its dependency named may have been forgotten, and has been bound again.
	whole := v.Copy()
	whole.Dependency = e.Job.Dependency
	return v, s.redefine(v, &whole)
}

func (s *Store) rerun(j *Job, e model.JobRerun) {
	done := j.ends.Done.Intersection(e.Elements)
	exited := e.Elements.Without(done)
	j.ends.Remove(e.Elements)
	j.done -= int32(done.Len())
	j.exited -= int32(exited.Len())
	j.stoppedByAdmin.Subtract(e.Elements)
	j.reruns.Elements.Merge(e.Elements)
	j.reruns.Attempt = max(j.reruns.Attempt, e.Attempt)
	j.notes = j.notes.With(model.Note{
		At: s.Now, Kind: model.NoteRerun, Elements: e.Elements, Detail: model.RequeuedByOwner.String(),
	})
	j.owner.setScatter(j.ID, max(j.Scatter(), j.reruns.Elements.Scatter()))

	var held, unmet model.IndexSet
	phase := model.PhasePending
	if e.Held {
		held = e.Elements
		phase = model.PhaseHeld
		j.notes = j.notes.With(model.Note{At: s.Now, Kind: model.NoteHeld, Elements: e.Elements})
	}
	if e.Awaits {
		unmet = e.Elements
	}
	s.admitWaiting(j, e.Elements, held, unmet)
	s.noteWaiting(j, done, model.PhaseDone, phase, model.RequeuedByOwner)
	s.noteWaiting(j, exited, model.PhaseExited, phase, model.RequeuedByOwner)
	s.deps.Touch(j.ID, e.Elements)
	s.reruns = append(s.reruns, e)
}
