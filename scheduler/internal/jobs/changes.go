package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These apply the events that change what a job asks, or its place in line.

func (s *Store) applyModification(e model.JobModified) (err error) {
	notLive := s.changeJob(e.Job.ID, func(j *Job) {
		if e.Elements.Empty() {
			err = s.modifyVariant(j, e)
			return
		}
		var from, to *Job
		from, to, err = s.separate(j, e)
		if err == nil && e.Job.ModifiedAt != from.Template.ModifiedAt { // or they are only to be moved
			s.noteModification(to, from.Queue, e.Elements)
		}
	})
	return cmp.Or(notLive, err)
}

func (s *Store) modifyVariant(j *Job, e model.JobModified) error {
	v := j.variant(e.Job.Variant)
	if v == nil {
		return fmt.Errorf("job %d has no variant %d", j.ID, e.Job.Variant)
	}
	from := v.Queue
	if err := s.redefine(v, e.Job); err != nil {
		return err
	}
	if v == j {
		s.deps.Rename(e.Job.User, j.ID, j.name())
	}
	if j.variants == nil {
		s.noteModification(v, from, model.IndexSet{})
	} else if own := v.Own().Elements; !own.Empty() {
		s.noteModification(v, from, own)
	}
	if e.Rebound {
		s.rebind(v)
	}
	return nil
}

// redefine gives a variant another summary, and counts it and its runs by that.
func (s *Store) redefine(j *Job, whole *model.Job) error {
	from, was := j.Queue, j.Whole()
	waiting := int(j.waiting)
	var runs []*Run
	if j.running > 0 {
		runs = j.Own().Runs
	}
	if isOnlyRenamed(was, whole) {
		for _, r := range runs {
			r.InCache.Job = whole
		}
		runs = nil
	}
	s.pending.Remove(&j.Entry)
	for _, r := range runs {
		s.leave(r, whole)
	}
	s.withdraw(j)
	j.set(whole)
	j.payer = nil
	j.Queue = s.queues.Ensure(whole.Queue)
	s.blobs.acquire(whole.Script)
	s.blobs.release(was.Script)
	if err := s.enter(j, waiting); err != nil {
		return err
	}
	s.queues.DropIfDrained(from)
	for _, r := range runs {
		r.InCache.Job = whole
		s.hold(r)
	}
	if len(runs) > 0 {
		s.queues.RunsMoved(from, j.Queue)
	}
	return nil
}

// isOnlyRenamed reports whether a change is just of what bsub -J gives, on which no run depends.
func isOnlyRenamed(was, is *model.Job) bool {
	twin := *is
	twin.Name, twin.Array, twin.ModifiedAt = was.Name, was.Array, was.ModifiedAt
	return reflect.DeepEqual(&twin, was)
}

// leave releases a run whose job is about to become another, and keeps what it was dispatched under.
func (s *Store) leave(r *Run, next *model.Job) {
	if next.Project != r.Job.Template.Project {
		s.mark(r)
	}
	s.release(r)
	if origin := r.Job.Template.Origin(); r.Origin == nil && origin != next.Origin() {
		r.Origin = &origin
	}
}

// noteModification takes no elements for all.
func (s *Store) noteModification(j *Job, from *queues.Queue, elements model.IndexSet) {
	note := model.Note{At: s.Now, Kind: model.NoteModified, Elements: elements}
	if j.Queue != from {
		note.Kind = model.NoteSwitched
		note.Detail = string(from.Name + " " + j.Queue.Name)
	}
	j.notes = j.notes.With(note)
}

func (s *Store) applyOrder(e model.JobsReordered) error {
	count := len(e.Jobs)
	if e.Variants == nil {
		e.Variants, e.Splits = make([]model.Variant, count), make([]model.Split, count)
	}
	if len(e.Places) != count || len(e.Variants) != count || len(e.Splits) != count {
		return errors.New("a job has no place")
	}
	moved := make([]*Job, count)
	for i, id := range e.Jobs {
		moved[i] = s.Variant(model.VariantID{Job: id, Variant: e.Variants[i]})
		if moved[i] == nil {
			return fmt.Errorf("job %d is not live", id)
		}
	}
	// No two that are in shards may have one position, even for a moment.
	for _, j := range moved {
		s.preserve(j.first())
		s.pending.Remove(&j.Entry)
	}
	for i, j := range moved {
		j.MoveTo(pending.Position{Place: e.Places[i], Split: e.Splits[i]})
		s.refile(j)
	}
	return nil
}
