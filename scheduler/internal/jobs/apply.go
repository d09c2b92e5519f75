package jobs

import (
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Apply applies an event about jobs or runs. It fails on any other, and on one that contradicts those before it.
func (s *Store) Apply(event model.Event) error {
	if s.arrivals.last != 0 && s.holdBack(event) {
		return nil
	}
	return s.applyNow(event)
}

func (s *Store) applyNow(event model.Event) error {
	switch e := event.(type) {
	case model.RunAssigned:
		return s.applyAssignment(e)
	case model.RunStarted:
		return s.changeRun(e.Run, func(r *Run) { s.applyStart(r, e.Launch) })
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
	case model.RunResized:
		return s.changeRun(e.Run, func(r *Run) { s.applyResize(r, e) })
	case model.JobCommented:
		note := model.Note{At: s.Now, Kind: model.NoteCommented, Elements: e.Elements, Detail: e.Text}
		return s.changeJob(e.Job, func(j *Job) { j.notes = j.notes.With(note) })
	case model.PartReported:
		return s.changeRun(e.Run, func(r *Run) { s.applyPart(r, e.Part) })
	case model.RunEnding:
		return s.changeRun(e.Run, func(r *Run) {
			s.sample(r, e.Usage)
			r.Ending = new(e.Exit)
		})
	case model.RunMarkedUnknown:
		return s.changeRun(e.Run, func(r *Run) { s.applyUnknown(r, e.Unknown) })
	case model.SingleJobAdded:
		return s.addSingle(&e)
	case model.JobSubmitted:
		return s.applySubmission(e)
	case model.JobsAnnounced:
		return s.applyAnnouncement(e)
	case model.JobsEntered:
		return s.applyEntry(e)
	case model.JobState:
		_, err := s.add(e)
		return err
	case model.JobReleased:
		return s.changeJob(e.Job, func(j *Job) { s.applyRelease(j, e.Elements) })
	case model.JobWithheld:
		return s.changeJob(e.Job, func(j *Job) { s.applyWithholding(j, e.Elements) })
	case model.JobControlled:
		return s.changeJob(e.Job, func(j *Job) { s.applyControl(j, e) })
	case model.JobsControlled:
		return s.applyControls(e)
	case model.JobModified:
		return s.applyModification(e)
	case model.JobRerun:
		return s.applyRerun(e)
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

// change wraps every change to a live job that bears on only one of its variants, or with all on each.
func (s *Store) change(j *Job, all bool, change func()) {
	first := j.first()
	s.preserve(first)
	if j.past == &noPast {
		j.past = new(past)
	}
	backoffUntil := j.backoffUntil
	change()
	if j.variants != nil && (all || j.Template.Array.Limit > 0 || j.backoffUntil != backoffUntil) {
		s.refileAll(j)
	} else {
		s.refile(j)
	}
	if j.variants != nil && (all || j.IsEmpty()) {
		s.dropEmptyVariants(j)
	}
	if first.variants == nil && first.IsEmpty() {
		s.remove(first)
	}
}

func (s *Store) changeJob(id model.JobID, change func(*Job)) error {
	j := s.Get(id)
	if j == nil {
		return fmt.Errorf("job %d is not live", id)
	}
	s.change(j, true, func() { change(j) })
	return nil
}

func (s *Store) changeRun(id model.RunID, change func(*Run)) error {
	r := s.Run(id)
	if r == nil {
		return fmt.Errorf("run %v is not live", id)
	}
	s.change(r.Job, false, func() { change(r) })
	return nil
}

// begin counts a variant that is new, and has no elements yet.
func (s *Store) begin(j *Job, at pending.Position) error {
	j.MoveTo(at)
	s.noteSplit(j)
	s.blobs.acquire(j.Template.Script, j.Template.Env)
	return s.enter(j, 0)
}

// end undoes begin.
func (s *Store) end(j *Job) {
	s.withdraw(j)
	s.queues.DropIfDrained(j.Queue)
	s.blobs.release(j.Template.Script, j.Template.Env)
}

func (s *Store) enrol(j *Job) error {
	if err := s.pending.Enrol(&j.Entry, j.Queue); err != nil {
		return fmt.Errorf("the requirement of job %d cannot be read: %w", j.ID, err)
	}
	return nil
}

// enter enrols a variant and counts it, with that many elements waiting.
func (s *Store) enter(j *Job, waiting int) error {
	if err := s.enrol(j); err != nil {
		return err
	}
	j.Queue.CountJob(+1)
	j.countStored(+1, 0)
	j.countKind(+1)
	s.countWaiting(j, waiting)
	s.setTimers(j)
	s.groups.add(j)
	return nil
}

// withdraw undoes enter.
func (s *Store) withdraw(j *Job) {
	s.pending.Withdraw(&j.Entry)
	j.Queue.CountJob(-1)
	j.countStored(-1, 0)
	j.countKind(-1)
	s.countWaiting(j, -int(j.waiting))
	s.clearTimers(j)
	s.groups.remove(j)
}

func (s *Store) remove(j *Job) {
	t := j.Template
	if t.Array != nil || !j.reruns.Elements.Empty() {
		last := s.outcomes[len(s.outcomes)-1]
		last.Job = j.Whole() // no outcome may have the array as it now stands
		s.totals = append(s.totals, model.Totals{Last: last, Done: int(j.done), Exited: int(j.exited)})
	}
	s.byID.Delete(j.ID)
	j.owner.jobs.Delete(j.ID)
	j.owner.setScatter(j.ID, 0)
	if j.owner.jobs.Len() == 0 {
		delete(s.users, t.User)
		s.hosts.ForgetBackoffs(t.User)
	}
	s.end(j)
	s.deps.Finish(t.User, j.ID, j.name(), j.ends)
}

func (s *Store) noteRun(r *Run, from, to model.Phase, reason model.EndReason) {
	if from != to {
		s.note(r.Job, model.Transition{Host: r.Host, Index: r.ID.Index, From: from, To: to, Reason: reason})
	}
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
