package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Apply applies an event about jobs or runs. It fails on any other, and on one that contradicts those before it.
func (s *Store) Apply(event model.Event) error {
	switch e := event.(type) {
	case model.RunAssigned:
		return s.applyAssignment(e)
	case model.RunStarted:
		return s.changeRun(e.Run, func(r *Run) { r.Launch = e.Launch })
	case model.RunSampled:
		return s.changeRun(e.Run, func(r *Run) { s.sample(r, e.Usage) })
	case model.RunSignalled:
		return s.changeRun(e.Run, func(r *Run) { r.applySignal(e.Signal) })
	case model.RunRefunded:
		return s.changeRun(e.Run, func(r *Run) { s.cache.Spend(&r.Run, -1) })
	case model.RunEnded:
		return s.changeRun(e.Run, func(r *Run) { s.applyEnd(r, e) })
	case model.RunRequeued:
		return s.changeRun(e.Run, func(r *Run) { s.applyRequeue(r, e) })
	case model.RunRevoked:
		return s.changeRun(e.Run, func(r *Run) {
			s.cache.Spend(&r.Run, -1)
			s.retry(r, r.Earlier)
		})
	case model.RunPaused:
		return s.changeRun(e.Run, func(r *Run) { s.applyPause(r, e) })
	case model.HoldingsLapsed:
		return s.changeRun(e.Run, s.applyLapse)
	case model.PartReported:
		return s.changeRun(e.Run, func(r *Run) { s.applyPart(r, e.Part) })
	case model.RunEnding:
		return s.changeRun(e.Run, func(r *Run) {
			s.sample(r, e.Usage)
			r.Ending = new(e.Exit)
		})
	case model.RunMarkedUnknown:
		return s.changeRun(e.Run, func(r *Run) { s.noting(r, func() { r.Unknown = e.Unknown }) })
	case model.JobSubmitted:
		return s.applySubmission(e)
	case model.JobState:
		_, err := s.add(e)
		return err
	case model.JobReleased:
		return s.changeJob(e.Job, func(j *Job) { s.applyRelease(j, e.Elements) })
	case model.JobControlled:
		return s.changeJob(e.Job, func(j *Job) { s.applyControl(j, e) })
	case model.JobsControlled:
		return s.applyControls(e)
	case model.JobModified:
		return s.applyModification(e)
	case model.JobsReordered:
		return s.applyOrder(e)
	case model.JobRecalled, model.RosterExtended, model.RosterCut:
		return s.deps.Apply(event)
	case model.Receipt:
		s.receipts.add(new(e))
	case model.JobIDsUsed:
		s.lastID = max(s.lastID, e.Last)
		s.usedAttempts = max(s.usedAttempts, e.Attempt)
	default:
		return fmt.Errorf("unknown event %T", event)
	}
	return nil
}

// change wraps every change to a live job.
func (s *Store) change(j *Job, change func()) {
	s.preserve(j)
	if j.past == &noPast {
		j.past = new(past)
	}
	change()
	s.refile(j)
	if j.runs.Len() == 0 && j.waiting == 0 {
		s.remove(j)
	}
}

func (s *Store) changeJob(id model.JobID, change func(*Job)) error {
	j := s.Get(id)
	if j == nil {
		return fmt.Errorf("job %d is not live", id)
	}
	s.change(j, func() { change(j) })
	return nil
}

func (s *Store) changeRun(id model.RunID, change func(*Run)) error {
	r := s.Run(id)
	if r == nil {
		return fmt.Errorf("run %v is not live", id)
	}
	s.change(r.Job, func() { change(r) })
	return nil
}

func (s *Store) applySubmission(e model.JobSubmitted) error {
	state := model.JobState{Job: e.Job, Pending: e.Elements, Place: e.Job.ID}
	phase := model.PhasePending
	if e.Held {
		state.Pending, state.Held = state.Held, state.Pending
		state.Notes = model.Notes{{At: e.Job.SubmittedAt, Kind: model.NoteHeld}}
		phase = model.PhaseHeld
	}
	if e.Job.Dependency != nil {
		state.Unmet = e.Elements
	}
	j, err := s.add(state)
	if err == nil {
		s.noteWaiting(j, e.Elements, 0, phase, model.EndedByItself)
	}
	return err
}

func (s *Store) add(state model.JobState) (*Job, error) {
	whole := state.Job
	owner := s.users[whole.User]
	if owner == nil {
		owner = new(User)
		s.users[whole.User] = owner
	}
	j := &Job{
		Queue: s.queues.Ensure(whole.Queue), owner: owner,
		pending: state.Pending.Clone(), held: state.Held.Clone(), past: &noPast,
	}
	j.MoveTo(state.Place)
	j.set(whole, owner.templates.templateFor(whole))
	if state.Done+state.Exited+len(state.Notes)+len(state.Retries)+len(state.Runs) > 0 || state.Ends != nil {
		j.past = &past{done: int32(state.Done), exited: int32(state.Exited), notes: state.Notes}
		j.stoppedByAdmin = state.StoppedByAdmin.Clone()
	}
	if _, replaced := s.byID.Load(j.ID, j); replaced {
		return nil, fmt.Errorf("job %d exists already", j.ID)
	}
	if err := s.enrol(j); err != nil {
		return nil, err
	}
	s.lastID = max(s.lastID, j.ID)
	owner.jobs.Load(j.ID, j)
	owner.setScatter(j.ID, j.pending.Scatter()+j.held.Scatter())
	s.enter(j, j.pending.Len()+j.held.Len())
	s.blobs.acquire(whole.Script, whole.Env)
	s.deps.AddName(whole.User, j.ID, j.own.name)
	s.addWaiter(j, state.Unmet)
	if state.Ends != nil {
		j.ends = state.Ends.Clone()
	}
	for _, retry := range state.Retries {
		j.noteRetry(retry)
	}
	for _, saved := range state.Runs {
		if err := s.addRun(j, saved); err != nil {
			return nil, err
		}
	}
	s.refile(j)
	return j, nil
}

func (s *Store) enrol(j *Job) error {
	if err := s.pending.Enrol(&j.Entry, j.Queue); err != nil {
		return fmt.Errorf("the requirement of job %d cannot be read: %w", j.ID, err)
	}
	return nil
}

// enter counts a job that has been enrolled, with that many elements waiting.
func (s *Store) enter(j *Job, waiting int) {
	j.Queue.CountJob(+1)
	j.countStored(+1, 0)
	j.countKind(+1)
	j.countWaiting(waiting)
	s.setTimers(j)
}

// withdraw undoes enrol and enter.
func (s *Store) withdraw(j *Job) {
	s.pending.Withdraw(&j.Entry)
	j.Queue.CountJob(-1)
	j.countStored(-1, 0)
	j.countKind(-1)
	j.countWaiting(-j.Waiting())
	s.clearTimers(j)
}

func (s *Store) remove(j *Job) {
	t := j.Template
	if t.Array != nil {
		last := s.outcomes[len(s.outcomes)-1]
		s.totals = append(s.totals, model.Totals{Last: last, Done: int(j.done), Exited: int(j.exited)})
	}
	s.byID.Delete(j.ID)
	j.owner.jobs.Delete(j.ID)
	j.owner.setScatter(j.ID, 0)
	if j.owner.jobs.Len() == 0 {
		delete(s.users, t.User)
		s.hosts.ForgetBackoffs(t.User)
	}
	s.withdraw(j)
	s.queues.DropIfDrained(j.Queue)
	s.blobs.release(t.Script, t.Env)
	s.deps.Finish(t.User, j.ID, j.own.name, j.ends)
}

func (s *Store) applyModification(e model.JobModified) (err error) {
	notLive := s.changeJob(e.Job.ID, func(j *Job) {
		from := j.Queue
		waiting := j.Waiting()
		s.pending.Remove(&j.Entry)
		for r := range j.Runs {
			s.release(r)
			if origin := j.Template.Origin(); r.Origin == nil && origin != e.Job.Origin() {
				r.Origin = &origin
			}
		}
		s.withdraw(j)
		j.set(e.Job, e.Job)
		j.payer = nil
		j.Queue = s.queues.Ensure(e.Job.Queue)
		if err = s.enrol(j); err != nil {
			return
		}
		s.enter(j, waiting)
		s.deps.Rename(e.Job.User, j.ID, j.own.name)
		s.queues.DropIfDrained(from)
		for r := range j.Runs {
			r.InCache.Job = e.Job
			s.hold(r)
		}
		if j.runs.Len() > 0 {
			s.queues.RunsMoved(from, j.Queue)
		}
		note := model.Note{At: s.Now, Kind: model.NoteModified}
		if j.Queue != from {
			note.Kind = model.NoteSwitched
			note.Detail = string(from.Name + " " + j.Queue.Name)
		}
		j.notes = j.notes.With(note)
		if e.Rebound {
			s.rebind(j)
		}
	})
	return cmp.Or(notLive, err)
}

func (s *Store) applyOrder(e model.JobsReordered) error {
	if len(e.Places) != len(e.Jobs) || slices.ContainsFunc(e.Jobs, func(id model.JobID) bool {
		return s.Get(id) == nil
	}) {
		return errors.New("a job is not live, or has no place")
	}
	// No two that are in shards may have one position, even for a moment.
	for _, id := range e.Jobs {
		j := s.Get(id)
		s.preserve(j)
		s.pending.Remove(&j.Entry)
	}
	for i, id := range e.Jobs {
		j := s.Get(id)
		j.MoveTo(e.Places[i])
		s.refile(j)
	}
	return nil
}

func (s *Store) noteRun(r *Run, from, to model.Phase, reason model.EndReason) {
	s.note(r.Job, model.Transition{Host: r.Host, Index: r.ID.Index, From: from, To: to, Reason: reason})
}

// noteWaiting keeps the set, which must not change.
func (s *Store) noteWaiting(j *Job, elements model.IndexSet, from, to model.Phase, reason model.EndReason) {
	if !elements.Empty() {
		s.note(j, model.Transition{Elements: elements, From: from, To: to, Reason: reason})
	}
}

func (s *Store) note(j *Job, t model.Transition) {
	t.At = s.Now
	t.Job = j.ID
	t.SubmittedAt = j.own.submittedAt
	t.Like = j.Template
	s.transitions = append(s.transitions, t)
}
