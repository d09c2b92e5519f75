package jobs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Run is an element on a host, or on several. Other packages only read it.
type Run struct {
	model.Run
	// InCache is what it holds there.
	InCache place.Allocation
	// Job is its variant.
	Job *Job
	// FirstHost runs its command.
	FirstHost *hosts.Host
	// paying is its payer's account, as of the last mark.
	paying *model.Account
}

// OtherParts returns those of the hosts after the first.
func (r *Run) OtherParts() []model.Part {
	if r.Allocation == nil {
		return nil
	}
	return r.Allocation.Parts[1:]
}

// LastSignal returns the serial of the last signal that it has been sent, or zero.
func (r *Run) LastSignal() model.SignalSerial {
	if len(r.Signals) == 0 {
		return 0
	}
	return r.Signals[len(r.Signals)-1].Serial
}

// RunsOn returns those with a part on the host, in an order that replay does not change.
func (s *Store) RunsOn(h *hosts.Host) (runs []*Run) {
	for _, held := range h.Allocations() {
		runs = append(runs, s.Run(held.Run.ID))
	}
	slices.SortFunc(runs, func(a, b *Run) int { return a.ID.Compare(b.ID) })
	return runs
}

func (s *Store) applyAssignment(e model.RunAssigned) (err error) {
	j := s.Get(e.Run.Job)
	index := e.Run.Index
	if j != nil && j.variants != nil {
		j = j.VariantOf(index)
	}
	if j == nil || !j.pending.Has(index) {
		return fmt.Errorf("element %d[%d] is not pending", e.Run.Job, index)
	}
	s.change(j, false, func() {
		retry, wasSent := j.retries[index]
		state := model.Run{
			ID: e.Run, Host: e.Host, Slots: e.Slots, Allocation: e.Allocation, Requirement: e.Requirement,
			AssignedAt: s.Now, Staged: e.Staged, Earlier: retry.Earlier,
		}
		endsWait := !wasSent || retry.WereStaged
		state.WereStaged = endsWait && e.Staged
		if state.Requeued == model.EndedByItself && j.reruns.Elements.Has(index) {
			state.Requeued = model.RequeuedByOwner
			state.RerunAt = cmp.Or(state.RerunAt, j.notes.LastRerun(index))
		}
		if err = s.addRun(j, state); err != nil {
			return
		}
		j.Starting()
		j.pending.Remove(index)
		s.countWaiting(j, -1)
		j.avoiding.Remove(index)
		delete(j.retries, index)
		s.touch(e.Run)
		s.cache.Spend(&state, +1)
		if !e.Staged {
			s.noteDispatch(j, &state, endsWait)
		}
	})
	return err
}

func (s *Store) noteDispatch(j *Job, r *model.Run, endsWait bool) {
	t := model.Transition{
		Host: r.Host, Index: r.ID.Index, From: model.PhasePending, To: model.PhaseRunning, Reason: r.Requeued,
	}
	if endsWait {
		t.EndsWait = true
		t.Wait = j.waitOf(r.Earlier, r.AssignedAt)
	}
	s.note(j, t)
}

// unstage is for a run that its host has started.
func (s *Store) unstage(r *Run) {
	if r.Phase() == model.PhasePending {
		s.noteDispatch(r.Job, &r.Run, r.WereStaged)
	}
	payer := s.payerOf(r)
	payer.Stop(&r.Run)
	s.count(r, -1)
	s.cache.CountState(&r.InCache, -1)
	r.Staged = false
	r.WereStaged = false
	s.cache.CountState(&r.InCache, +1)
	s.count(r, +1)
	payer.Start(&r.Run)
	s.touch(r.ID)
}

func (s *Store) addRun(j *Job, state model.Run) error {
	r := &Run{Run: state, Job: j, FirstHost: s.hosts.Get(state.Host)}
	if r.FirstHost == nil || !s.knowsHosts(state.Allocation) {
		return fmt.Errorf("a host of run %v never joined", r.ID)
	}
	r.Host = r.FirstHost.Name // one copy of the name, not one for each decoded event
	r.InCache.Job = j.Template
	r.InCache.Run = &r.Run
	j.runs.Set(r.ID.Index, r)
	s.runCount++
	j.running++
	s.hold(r)
	payer := s.payerOf(r)
	payer.Start(&r.Run)
	r.paying = payer.Account()
	return nil
}

func (s *Store) knowsHosts(a *model.Allocation) bool {
	return a == nil || len(a.Parts) > 0 &&
		!slices.ContainsFunc(a.Parts, func(p model.Part) bool { return s.hosts.Get(p.Host) == nil }) &&
		!slices.ContainsFunc(a.Holdings, func(h model.Holding) bool { return s.hosts.Get(h.Host) == nil })
}

func (s *Store) removeRun(r *Run) {
	s.payerOf(r).Stop(&r.Run)
	s.release(r)
	s.runCount--
	r.Job.running--
	r.Job.runs.Delete(r.ID.Index)
	s.touch(r.ID)
}

// alter wraps every change to what a run holds, or to whether it is stopped.
func (s *Store) alter(r *Run, change func()) {
	wasStopped := r.Stopped()
	s.mark(r)
	s.release(r)
	s.noting(r, change)
	switch {
	case wasStopped && !r.Stopped():
		r.StoppedFor += s.Now.Sub(r.StoppedAt)
		r.StoppedAt = 0
		r.InCache.ResumedAt = s.Now
	case !wasStopped && r.Stopped():
		r.StoppedAt = s.Now
	}
	s.hold(r)
}

// noting wraps a change of which history may want to know.
func (s *Store) noting(r *Run, change func()) {
	phase := r.Phase()
	killed := r.Killed
	change()
	if r.Killed != killed {
		r.Notes = r.Notes.With(model.Note{At: s.Now, Kind: model.NoteKillRequested, Detail: r.Killed.String()})
	}
	if r.Phase() != phase {
		r.Notes = r.Notes.With(model.Note{At: s.Now, Kind: phaseNotes[r.Phase()]})
		s.noteRun(r, phase, r.Phase(), model.EndedByItself)
	}
}

var phaseNotes = [...]model.NoteKind{
	model.PhasePending: model.NoteReleased, model.PhaseRunning: model.NoteRunning,
	model.PhaseSuspended: model.NoteSuspended, model.PhasePaused: model.NotePaused,
	model.PhaseUnknown: model.NoteUnknown,
}

// applyUnknown takes a staged run for started, as it may well be.
func (s *Store) applyUnknown(r *Run, unknown bool) {
	if r.Staged {
		s.unstage(r)
	}
	r.Job.Queue.CountRun(&r.Run, -1)
	s.noting(r, func() { r.Unknown = unknown })
	r.Job.Queue.CountRun(&r.Run, +1)
}

func (s *Store) applyPause(r *Run, e model.RunPaused) {
	s.alter(r, func() { r.Paused = e.Pause })
	if e.By != nil {
		r.Notes = r.Notes.With(model.Note{At: s.Now, Kind: model.NotePreempted, By: e.By})
	}
}

// applySignal keeps the last of each kind. Like the kernel, that merges signals of one kind that wait.
func (r *Run) applySignal(signal model.Signal) {
	sent := model.SentSignal{Signal: signal, Serial: r.LastSignal() + 1}
	r.Signals = slices.DeleteFunc(slices.Clone(r.Signals), func(s model.SentSignal) bool { return s.Signal == signal })
	r.Signals = append(r.Signals, sent)
}

func (s *Store) applyPart(r *Run, part model.PartState) {
	before, _ := r.StateOn(part.Host)
	s.payerOf(r).Charge(part.Usage.CPU-before.Usage.CPU, 0)
	// What has been handed out is never changed.
	if i, found := model.SearchParts(r.Others, part.Host); found {
		r.Others = slices.Clone(r.Others)
		r.Others[i] = part
	} else {
		r.Others = slices.Insert(slices.Clip(r.Others), i, part)
	}
	s.cache.Sampled(&r.InCache)
}

func (s *Store) applyLapse(r *Run) {
	if r.Allocation == nil {
		return
	}
	lapsed := func(h model.Holding) bool { return h.Until != 0 && h.Until <= s.Now }
	kept := slices.DeleteFunc(slices.Clone(r.Allocation.Holdings), lapsed)
	s.setHoldings(r, kept)
}

func (s *Store) applyResize(r *Run, e model.RunResized) {
	r.Requirement = e.Requirement
	s.setHoldings(r, e.Holdings)
}

func (s *Store) setHoldings(r *Run, holdings []model.Holding) {
	parts := []model.Part{{Host: r.Host, Slots: r.Slots}}
	if r.Allocation != nil {
		parts = r.Allocation.Parts
	}
	s.alter(r, func() { r.Allocation = &model.Allocation{Parts: parts, Holdings: holdings} })
	if r.InCache.Waits() {
		s.mayResume = append(s.mayResume, r.ID)
	}
}

func (s *Store) applyRequeue(r *Run, e model.RunRequeued) {
	s.chargeEnd(r, e.RunEnded)
	s.fileInterim(s.closeMeter(r, e.RunEnded, model.Requeued))
	dispatched := model.Note{At: r.AssignedAt, Kind: model.NoteDispatched, Detail: string(r.Host), Slots: r.Slots}
	if r.Allocation != nil {
		dispatched.Holdings = r.Allocation.Holdings
	}
	requeued := model.Note{At: s.Now, Kind: model.NoteRequeued, Detail: e.Exit.Reason.String()}
	earlier := model.Earlier{
		Requeued: e.Exit.Reason, Failures: r.Failures, Avoid: e.Avoid, Notes: r.Notes.With(dispatched, requeued),
		RerunAt: r.RerunAt, FirstAssignedAt: cmp.Or(r.FirstAssignment(), r.AssignedAt),
	}
	switch e.Exit.Reason {
	case model.RequeuedByExitCode:
		earlier.Failures++
	case model.PreExecFailed:
		s.backOff(r.Job, r.ID.Attempt)
	}
	s.retry(r, earlier)
}

// retry makes a run's element wait again, held if a user had suspended the run.
func (s *Store) retry(r *Run, earlier model.Earlier) {
	j := r.Job
	s.removeRun(r)
	to := model.PhasePending
	if r.Suspended || r.ToBeHeld {
		to = model.PhaseHeld
		j.held.Add(r.ID.Index)
		earlier.Notes = earlier.Notes.With(model.Note{At: s.Now, Kind: model.NoteHeld})
	} else {
		j.pending.Add(r.ID.Index)
	}
	s.countWaiting(j, 1)
	s.noteRun(r, r.Phase(), to, earlier.Requeued)
	j.noteRetry(model.Retry{Index: r.ID.Index, Attempt: r.ID.Attempt, Earlier: earlier})
}

func (s *Store) applyEnd(r *Run, e model.RunEnded) {
	j := r.Job
	s.chargeEnd(r, e)
	outcome := s.closeMeter(r, e, model.Finished)
	outcome.Run.Earlier = r.Earlier
	outcome.Notes = j.notes.About(r.ID.Index)
	s.outcomes = append(s.outcomes, outcome)
	s.removeRun(r)
	if j.waiter != nil {
		s.dropFromWaiter(j, model.Indices(r.ID.Index))
	}
	if s.keepsEnds(j) {
		j.ownEnds().AddOne(r.ID.Index, e.Exit)
	}
	if e.Exit.Succeeded() {
		j.done++
	} else {
		j.exited++
	}
	s.noteRun(r, r.Phase(), e.Exit.Phase(), e.Exit.Reason)
}
