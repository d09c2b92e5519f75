package jobs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (s *Store) applyControls(e model.JobsControlled) error {
	for _, id := range e.Jobs {
		err := s.changeJob(id, func(j *Job) {
			all := j.LiveAmong(model.IndexSet{})
			s.applyControl(j, model.JobControlled{
				Job: id, Elements: all, Control: e.Control, Reason: e.Reason, ByAdmin: e.ByAdmin,
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) applyControl(j *Job, e model.JobControlled) {
	s.deps.Touch(j.ID, e.Elements)
	for v := range j.Variants {
		s.controlWaiting(v, e)
	}
	if e.Control == model.Stop && e.ByAdmin {
		j.stoppedByAdmin.Merge(e.Elements)
	} else if e.Control == model.Resume {
		j.stoppedByAdmin.Subtract(e.Elements)
	}
	for r := range j.RunsAmong(e.Elements) {
		s.alter(r, func() { r.obey(e) })
		if !r.Suspended {
			j.stoppedByAdmin.Remove(r.ID.Index)
		}
	}
}

func (s *Store) controlWaiting(j *Job, e model.JobControlled) {
	// For a moment, an element that waits for its dependency is pending like any other.
	j.pending.Merge(j.unmet())
	switch e.Control {
	case model.Stop:
		s.noteMove(j, model.NoteHeld, model.PhasePending, model.PhaseHeld, move(e.Elements, &j.pending, &j.held))
	case model.Resume:
		s.noteMove(j, model.NoteReleased, model.PhaseHeld, model.PhasePending, move(e.Elements, &j.held, &j.pending))
	case model.Kill, model.Remove, model.Finish:
		s.endWaiting(j, e)
	}
	if j.waiter != nil {
		j.pending.Subtract(j.waiter.Unmet)
	}
}

func move(chosen model.IndexSet, from, to *model.IndexSet) (moved model.IndexSet) {
	moved = from.Intersection(chosen)
	from.Subtract(moved)
	to.Merge(moved)
	return moved
}

func (s *Store) noteMove(j *Job, kind model.NoteKind, from, to model.Phase, moved model.IndexSet) {
	if !moved.Empty() {
		j.notes = j.notes.With(model.Note{At: s.Now, Kind: kind, Elements: moved})
		s.noteWaiting(j, moved, from, to, model.EndedByItself)
	}
}

func (r *Run) obey(e model.JobControlled) {
	wasStopped := r.Stopped()
	// A kill resumes the run, or it could not take its signals.
	r.Suspended = e.Control == model.Stop && r.Killed == 0
	if wasStopped && !r.Stopped() && place.HasReleasable(&r.Run) {
		r.Paused = model.PausedForResources
	}
	r.ToBeHeld = e.Control == model.RequeueHeld || r.ToBeHeld && e.Control != model.Resume
	lenient := r.Killed.Requeues() || r.Killed == model.DeadlineReached
	if r.Killed == 0 || e.Control == model.Remove || e.Control == model.Kill && lenient {
		r.Killed = e.Reason
	}
}

func (s *Store) endWaiting(j *Job, e model.JobControlled) {
	var killed model.IndexSet
	wasPending := move(e.Elements, &j.pending, &killed)
	wasHeld := move(e.Elements, &j.held, &killed)
	if killed.Empty() {
		return
	}
	whole := j.Whole()
	s.countWaiting(j, -killed.Len())
	exit := model.Exit{At: s.Now, Code: model.NoExitCode, Reason: e.Reason}
	if e.Control == model.Finish {
		exit.Reason = model.KilledByOwner
	}
	if exit.Succeeded() { // only a forecast has elements succeed without a run
		j.done += int32(killed.Len())
	} else {
		j.exited += int32(killed.Len())
	}
	s.noteWaiting(j, wasPending, model.PhasePending, exit.Phase(), exit.Reason)
	s.noteWaiting(j, wasHeld, model.PhaseHeld, exit.Phase(), exit.Reason)
	if s.keepsEnds(j) {
		j.ownEnds().Add(killed, exit)
	}
	s.dropFromWaiter(j, killed)
	// One that has had a run has a story of its own.
	for _, index := range base.SortedKeys(j.retries) {
		if killed.Has(index) {
			notes := append(j.notes.About(index), j.retries[index].Notes...)
			s.outcomes = append(s.outcomes, model.Outcome{
				Job: whole, Unstarted: model.Indices(index), Exit: exit, Notes: notes,
				LastAttempt: j.retries[index].Attempt, Charge: s.chargeOfWaiting(j, j.retries[index].Earlier),
			})
			delete(j.retries, index)
			killed.Remove(index)
		}
	}
	if !killed.Empty() {
		s.outcomes = append(s.outcomes, model.Outcome{
			Job: whole, Unstarted: killed, Exit: exit, Notes: j.notes.Among(killed), LastAttempt: j.reruns.Attempt,
			Charge: s.chargeOfWaiting(j, model.Earlier{}),
		})
	}
}
