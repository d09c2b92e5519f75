package jobs

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A run is charged from its start by its host's clock, for as long as that says, but never from before it was assigned
// or past the master's present. Most runs have no Meter: their one charge follows from their start and their end.

// mostStretches bounds a Meter. One that has so many is filed, once its host has said that the run went on.
const mostStretches = 64

// mark brings a run's meter up to now. It comes before any change to what the run has, or to who pays for it.
func (s *Store) mark(r *Run) {
	if r.Launch.At == 0 {
		return
	}
	meter := s.meterUntil(nil, r, s.Now)
	stretches := 0
	for i := range meter.Charges {
		stretches += len(meter.Charges[i].Stretches)
	}
	switch isHeard := r.FirstHost.UnheardSince() == 0; {
	case !isHeard && stretches >= 2*mostStretches:
		return // the change then counts from the last mark
	case isHeard && stretches >= mostStretches:
		s.fileInterim(s.appendOutcomes(nil, r, meter)...)
		last := meter.Charges[len(meter.Charges)-1]
		meter = model.Meter{
			Charges: []model.Charge{{Account: last.Account, Begin: last.End()}}, HasFiled: true,
			FiledCPU: r.TotalUsage().CPU, Shift: meter.Shift,
		}
	}
	r.Meter = &meter
}

// applyStart has the charge begin at the assignment if the host's clock is ahead.
func (s *Store) applyStart(r *Run, launch model.Launch) {
	if r.Staged {
		s.unstage(r)
	}
	r.Launch = launch
	if launch.At > s.Now {
		r.Meter = &model.Meter{
			Charges: []model.Charge{{Account: r.account(), Begin: r.AssignedAt}}, Shift: r.AssignedAt.Sub(launch.At),
		}
	}
}

// meterUntil returns the run's meter as it would be if nothing changed until a time. Its charges begin in room.
func (s *Store) meterUntil(room []model.Charge, r *Run, until model.Time) model.Meter {
	stretch := s.allotted(r)
	if r.Meter == nil {
		charge := model.Charge{Account: r.account(), Begin: max(r.Launch.At, r.AssignedAt)}
		charge.ExtendByNotes(until, stretch, r.Notes)
		return model.Meter{Charges: append(room, charge), Shift: r.shift()}
	}

	meter := *r.Meter
	meter.Charges = append(room, meter.Charges...)
	last := &meter.Charges[len(meter.Charges)-1]
	end := last.End()
	if until < end {
		meter.Charges = cut(meter.Charges, until)
		return meter
	}
	if end == last.Begin {
		last.Account = r.account()
	} else if last.Account != r.account() {
		meter.Charges = append(meter.Charges, model.Charge{Account: r.account(), Begin: end})
		last = &meter.Charges[len(meter.Charges)-1]
	}
	if r.Stopped() {
		stretch = stretch.Paused()
	}
	stretch.Length = max(0, until.Sub(end))
	last.Extend(stretch)
	return meter
}

// cut is for a run that was marked after its end, of which the master had yet to hear.
func cut(charges []model.Charge, at model.Time) []model.Charge {
	for len(charges) > 1 && charges[len(charges)-1].Begin >= at {
		charges = charges[:len(charges)-1]
	}
	charges[len(charges)-1].Cut(at)
	return charges
}

// allotted returns what the run has while it goes on. With -x that is all that its hosts have.
func (s *Store) allotted(r *Run) model.Stretch {
	stretch := model.Stretch{Slots: r.Slots}
	isExclusive := r.InCache.IsExclusive()
	if isExclusive {
		totals := s.wholeHosts[r]
		stretch.Slots = max(r.Slots, int32(totals.Slots/model.One))
		stretch.Hold(model.Memory, totals.Memory)
		stretch.Hold(model.GPUs, totals.GPUs)
	}
	if r.Allocation == nil {
		return stretch
	}
	for _, h := range r.Allocation.Holdings {
		if !isExclusive || h.Resource != model.Memory && h.Resource != model.GPUs {
			stretch.Hold(h.Resource, h.Amount)
		}
	}
	return stretch
}

// account is under the queue and group of the run's dispatch, and the project that its job has now.
func (r *Run) account() model.Account {
	account := *r.paying
	account.Project = r.Job.Template.Project
	return account
}

// followAccount is for a run whose user may have come into another group.
func (s *Store) followAccount(r *Run) {
	paying := s.payerOf(r).Account()
	if *paying != *r.paying {
		s.preserve(r.Job.first())
		s.mark(r)
	}
	r.paying = paying
}

// shift is as in a Meter. Without one, it makes up only for a clock that is behind.
func (r *Run) shift() time.Duration {
	if r.Meter != nil {
		return r.Meter.Shift
	} else if r.Launch.At == 0 {
		return 0
	}
	return max(0, r.AssignedAt.Sub(r.Launch.At))
}

// chargeUntil returns when the charge ends of a run that has ended so.
func (s *Store) chargeUntil(r *Run, e model.RunEnded) model.Time {
	if isMastersOwn := e.Exit.At == s.Now; isMastersOwn && e.KnownUntil != 0 {
		return e.KnownUntil
	}
	return min(e.Exit.At.Add(r.shift()), cmp.Or(e.KnownUntil, s.Now))
}

// closeMeter returns the last outcome of a run that has ended, and files any that come before it.
func (s *Store) closeMeter(r *Run, e model.RunEnded, sequel model.Sequel) model.Outcome {
	meter := s.meterUntil(make([]model.Charge, 0, 1), r, s.chargeUntil(r, e))
	all := s.appendOutcomes(make([]model.Outcome, 0, 1), r, meter)
	s.fileInterim(all[:len(all)-1]...)
	last := all[len(all)-1]
	last.Exit = e.Exit
	last.Sequel = sequel
	if delay := s.Now.Sub(last.HeardAt()); delay > time.Second {
		last.Charge.Delay = delay
	}
	return last
}

func (s *Store) fileInterim(outcomes ...model.Outcome) {
	for _, o := range outcomes {
		o.Job = o.Job.Abridged()
		s.interim = append(s.interim, o)
	}
}

// Accrued appends the outcomes that a run would have if it were cut off now.
func (s *Store) Accrued(outcomes []model.Outcome, r *Run) []model.Outcome {
	if r.Launch.At == 0 {
		return outcomes
	}
	return s.appendOutcomes(outcomes, r, s.meterUntil(nil, r, cmp.Or(r.FirstHost.UnheardSince(), s.Now)))
}

// appendOutcomes makes a Continued one of each charge. They share the CPU time by how long they ran.
func (s *Store) appendOutcomes(outcomes []model.Outcome, r *Run, meter model.Meter) []model.Outcome {
	o := model.Outcome{Job: r.Job.Whole(), Run: r.Run, Sequel: model.Continued}
	o.Run.Usage = r.TotalUsage().Final()
	o.Run.Others = nil
	o.Run.Ending = nil
	o.Run.Signals = nil
	o.Run.Meter = nil
	o.Run.Earlier = model.Earlier{Requeued: r.Requeued}
	o.Run.Launch.Output = "" // the Exit has it

	cpu := max(0, o.Run.Usage.CPU-meter.FiledCPU)
	var ran time.Duration
	for i := range meter.Charges {
		own, _ := meter.Charges[i].Times()
		ran += own
	}
	for i, charge := range meter.Charges {
		own, _ := charge.Times()
		charge.CPU = cpu
		if own < ran {
			charge.CPU = time.Duration(float64(cpu) * (float64(own) / float64(ran)))
		}
		cpu -= charge.CPU
		ran -= own
		if pool := r.FirstHost.Pool; pool != nil {
			charge.Pool = pool.Path()
		}
		charge.HasRun = true
		charge.Wait = r.Job.waitOf(r.Earlier, r.AssignedAt)
		charge.IsFirst = i == 0 && !meter.HasFiled && r.FirstAssignment() == 0
		o.Charge = charge
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// waitOf returns how long an element waited for its first run, which is the one assigned then if it has had no earlier.
func (j *Job) waitOf(earlier model.Earlier, assignedAt model.Time) time.Duration {
	return max(0, cmp.Or(earlier.FirstAssignment(), assignedAt).Sub(max(j.own.submittedAt, earlier.RerunAt)))
}

// chargeOfWaiting returns that of elements which end without a run.
func (s *Store) chargeOfWaiting(j *Job, earlier model.Earlier) model.Charge {
	t := j.Template
	charge := model.Charge{Account: *s.queues.AccountOf(t.Queue, t.User, t.Group)}
	charge.Account.Project = t.Project
	if earlier.FirstAssignment() != 0 {
		charge.HasRun = true
		charge.Wait = j.waitOf(earlier, 0)
	}
	return charge
}
