package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// hold counts what a run has, wherever that is counted.
func (s *Store) hold(r *Run) {
	s.cache.Hold(&r.InCache)
	if r.InCache.IsExclusive() {
		s.wholeHosts[r] = r.InCache.HostTotals()
	}
	s.count(r, +1)
	if lapse := r.nextLapse(); lapse.at != 0 {
		s.timers.Set(lapse)
	}
}

// release undoes hold.
func (s *Store) release(r *Run) {
	if lapse := r.nextLapse(); lapse.at != 0 {
		s.timers.Delete(lapse)
	}
	s.count(r, -1)
	delete(s.wholeHosts, r)
	s.cache.Release(&r.InCache)
}

// count charges for the run and adds it to the totals of its state, or with -1 takes it out.
func (s *Store) count(r *Run, sign int) {
	j := r.Job
	j.Queue.CountRun(&r.Run, sign)
	j.owner.slots.Add(&r.Run, sign*int(r.Slots))
	if r.Staged {
		s.payerOf(r).Stage(s.chargeable(r), int64(sign))
		j.staged += int32(sign)
		s.groups.count(j, GroupCounts{Waiting: sign})
	} else {
		s.payerOf(r).Hold(s.chargeable(r), int64(sign))
		s.groups.count(j, GroupCounts{Started: sign})
	}
}

// AccountOf returns the share account under which a run is counted, or nil.
func (s *Store) AccountOf(r *Run) *fairshare.Account { return s.payerOf(r).Share() }

// payerOf returns who is charged for a run.
func (s *Store) payerOf(r *Run) *queues.Payer {
	j := r.Job
	if o := r.Origin; o != nil {
		return s.queues.Payer(o.Queue, j.Template.User, o.Group)
	}
	if j.Template.Variant != 0 {
		return s.queues.Payer(j.Template.Queue, j.Template.User, j.Template.Group)
	}
	if j.payer == nil {
		j.payer = s.queues.Payer(j.Template.Queue, j.Template.User, j.Template.Group)
	}
	return j.payer
}

// chargeable returns what a run keeps from others just now. It is good until the next call.
func (s *Store) chargeable(r *Run) []fairshare.Holding {
	s.scratch = s.scratch[:0]
	charge := func(name model.ResourceName, amount model.Amount) {
		s.scratch = fairshare.AddHolding(s.scratch, fairshare.Resource(name), int64(amount))
	}
	wholeHosts := r.InCache.IsExclusive() && r.Paused != model.PausedByPreemption
	switch {
	case wholeHosts:
		totals := s.wholeHosts[r]
		charge(model.Slots, totals.Slots)
		charge(model.Memory, totals.Memory)
		charge(model.GPUs, totals.GPUs)
	case r.Paused != model.PausedByPreemption:
		charge(model.Slots, model.Amount(r.Slots)*model.One)
	}
	if r.Allocation == nil {
		return s.scratch
	}
	for _, h := range r.Allocation.Holdings {
		charged := wholeHosts && (h.Resource == model.Memory || h.Resource == model.GPUs)
		if r.Keeps(h) && !charged {
			charge(h.Resource, h.Amount)
		}
	}
	return s.scratch
}

// sample takes in what a run has used so far.
func (s *Store) sample(r *Run, usage model.Usage) {
	s.payerOf(r).Charge(usage.CPU-r.Usage.CPU, 0)
	r.Usage = r.Usage.Update(usage)
	s.cache.Sampled(&r.InCache)
}

// chargeEnd books the CPU time that a run has used since its last report, and all of its run time.
func (s *Store) chargeEnd(r *Run, e model.RunEnded) {
	var ran time.Duration
	if r.Launch.At != 0 {
		ran = max(0, e.Exit.At.Sub(r.Launch.At))
	}
	s.payerOf(r).Charge(e.Usage.CPU-r.Usage.CPU, ran)
	r.Usage = r.Usage.Update(e.Usage)
}

// Absorb notes the paused runs that the cache's changes may let go on.
func (s *Store) Absorb(changes *place.Changes) {
	for _, h := range changes.Hosts {
		for held := range h.Preempted() {
			s.mayResume = append(s.mayResume, held.Run.ID)
		}
	}
	if slices.ContainsFunc(changes.Counters, (*place.Counter).Owes) || changes.Grew && s.cache.HasGuarantees() {
		for _, held := range s.cache.AwaitingResources() {
			s.mayResume = append(s.mayResume, held.Run.ID)
		}
	}
}

// TakeResumable returns those of them that are chosen, by their queue's priority and then the oldest first.
func (s *Store) TakeResumable(chosen func(*Run) bool) (runs []*Run) {
	if len(s.mayResume) == 0 {
		return nil
	}
	slices.SortFunc(s.mayResume, model.RunID.Compare)
	s.mayResume = slices.DeleteFunc(slices.Compact(s.mayResume), func(id model.RunID) bool {
		r := s.Run(id)
		if r == nil || !r.InCache.Waits() {
			return true
		}
		taken := chosen(r)
		if taken {
			runs = append(runs, r)
		}
		return taken
	})
	slices.SortStableFunc(runs, func(a, b *Run) int {
		return cmp.Or(cmp.Compare(b.Job.Queue.Priority, a.Job.Queue.Priority), cmp.Compare(a.AssignedAt, b.AssignedAt))
	})
	return runs
}
