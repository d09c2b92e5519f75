package place

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// outranks reports whether the job may take a run's slots: by its queue, or
// because the run sits in slots of the job's reservation.
func (t *trial) outranks(alloc *Allocation) bool {
	if t.advance != nil {
		return !t.advance.System && alloc.first.inAdvance == nil
	}
	queue := t.Request.queue
	return alloc.first.inAdvance == nil && slices.Contains(queue.Preempts, alloc.Job.Queue) &&
		(queue.IgnoresGuarantees || !t.isOwner(alloc.Job.ServiceClass()))
}

// mayDisplace leaves alone a run that has asked for its host to itself, unless for a reservation.
func (t *trial) mayDisplace(alloc *Allocation) bool {
	hasMoreToGive := alloc.Run.Paused != model.PausedByPreemption || len(alloc.reclaimable()) > 0
	return !alloc.lifted && hasMoreToGive && alloc.Run.Killed == 0 &&
		!alloc.Run.Unknown && alloc.Run.Ending == nil &&
		t.outranks(alloc) && (t.advance != nil || !alloc.exclusive() && !t.wouldKeepLoan(alloc))
}

// protection reports whether a run has gone on too long to be preempted, or is too near its end. If
// that will cease while it runs, until says when. An estimate that has been overrun says nothing, or a
// short one would protect for ever.
func (hc *HostCache) protection(alloc *Allocation) (protected bool, until model.Time) {
	p := hc.config.Protection
	inherit := func(own model.Protection) {
		p.After = cmp.Or(own.After, p.After)
		p.BeforeEnd = cmp.Or(own.BeforeEnd, p.BeforeEnd)
	}
	if q := hc.runs.queues[alloc.Job.Queue]; q != nil {
		inherit(q.Protection)
	}
	if app := hc.config.Application(alloc.Job.More().Application); app != nil {
		inherit(app.Protection)
	}
	r := alloc.Run
	ran := cmp.Or(r.StoppedAt, hc.now).Sub(r.AssignedAt) - r.StoppedFor
	if p.After.Time > 0 && ran >= p.After.Time {
		return true, 0
	}
	expected := cmp.Or(alloc.Job.Limits.Run, alloc.Job.More().Estimate)
	left := expected - ran
	if left > 0 && (left <= p.BeforeEnd.Of(expected) || p.After.Percent > 0 && ran >= p.After.Of(expected)) {
		return true, hc.now.Add(left)
	}
	return false, 0
}

// killsVictimsOf reports whether the queue's runs are killed when they are preempted, to be requeued or not.
func (hc *HostCache) killsVictimsOf(name model.QueueName) bool {
	q := hc.runs.queues[name]
	return q != nil && q.PreemptedFate != model.FateSuspend
}

// isPreemptable reports whether PREEMPTABLE_RESOURCES lets runs be preempted for a counter.
// A limit goes by what it counts.
func (hc *HostCache) isPreemptable(c *Counter) bool {
	if c.isSpent() {
		return false
	}
	name := c.counts()
	listed := hc.config.Preemptable
	goesWithSlots := name == model.Slots || name == model.Jobs || name == model.Pinned
	return len(listed) == 0 || goesWithSlots || slices.Contains(listed, name)
}

// MayFree reports whether its jobs could ever get some of a counter by preempting.
func (m *Matcher) MayFree(c *Counter) bool {
	hc, req := m.cache, m.Request
	if !req.Preempts() || !hc.isPreemptable(c) {
		return false
	}
	r := hc.resources[c.counts()]
	released := r != nil && r.Release
	return req.spec.ReservationID != 0 || slices.ContainsFunc(req.queue.Preempts, func(queue model.QueueName) bool {
		return (released || hc.killsVictimsOf(queue)) && c.isDrawnOnBy(queue)
	})
}

// isDrawnOnBy is false of a limit that leaves out a queue's jobs, or counts them apart. Nothing is preempted for
// room in a job group, whose limit is its owner's own wish.
func (c *Counter) isDrawnOnBy(queue model.QueueName) bool {
	r := c.limitKey.rule
	return r == nil || r.jobGroup == "" && r.queues.has(string(queue)) && (!r.Queues.Each || c.limitKey.queue == queue)
}

// frees reports whether preempting a run gets the job what that is charged.
func (hc *HostCache) frees(alloc *Allocation, c *charge) bool {
	return alloc.holds(c) &&
		(c.reclaimable || hc.isPreemptable(c.counter) && (alloc.givesBack(c) || hc.killsVictimsOf(alloc.Job.Queue)))
}

// yield returns how much of a counter preempting the run would free.
func (hc *HostCache) yield(alloc *Allocation, c *Counter) (sum model.Amount) {
	for i := range alloc.charges {
		if held := &alloc.charges[i]; held.counter == c && hc.frees(alloc, held) {
			sum += held.amount
		}
	}
	return sum
}

// displace imagines a run preempted, until it is displaced with -1.
func (hc *HostCache) displace(alloc *Allocation, sign int32) {
	alloc.lifted = sign > 0
	for part := range alloc.hostSlots {
		if alloc.Run.Paused != model.PausedByPreemption {
			part.occupy(-sign)
		}
	}
	for i := range alloc.charges {
		if c := &alloc.charges[i]; hc.frees(alloc, c) {
			c.counter.lifted += model.Amount(sign) * c.amount
		}
	}
}

func (alloc *Allocation) slotsOn(counts func(*Host) bool) (slots model.Amount) {
	for part := range alloc.hostSlots {
		if counts(part.host) && alloc.Run.Paused != model.PausedByPreemption {
			slots += model.Amount(part.slots)
		}
	}
	return slots
}

// mayPreemptOn reports whether a host might be of use without the runs that could be preempted.
func (m *Matcher) mayPreemptOn(h *Host) bool {
	t := m.begin(nil, forAll, present)
	t.afterVictims = true
	defer t.markReclaimable(h).mark(false)
	victims := slices.DeleteFunc(h.Allocations(), func(alloc *Allocation) bool { return !t.mayDisplace(alloc) })
	for _, alloc := range victims {
		t.displace(alloc, +1)
		defer t.displace(alloc, -1)
	}
	heldElsewhere := func(d draw) bool {
		c := d.counter
		return c.host == nil && !c.wide && c.Used > c.lifted && m.MayFree(c)
	}
	for _, t.uses = range m.Request.Usage {
		t.draws = t.draws[:0] // offerOn fills it only for a host that has the slots
		if slots, _ := t.offerOn(h); slots > 0 || slices.ContainsFunc(t.draws, heldElsewhere) {
			return true
		}
	}
	return false
}
