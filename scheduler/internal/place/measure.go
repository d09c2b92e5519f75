package place

import "github.com/scoria-sched/scoria/scheduler/model"

// measure is what has been found free by looking, which takes in use outside the cluster. It is of a host's memory
// or swap, or else it is polled: a program tells it, as of the licences that are free at a server.
type measure struct {
	known bool
	free  model.Amount
	// unseen is what runs have reserved and may not have taken yet, so that free does not show it.
	unseen model.Amount
	// comebacks are the oldest first.
	comebacks []comeback

	// poll is nil unless it is polled.
	poll *poll
}

// poll is what is known of a licence server beyond its last answer.
type poll struct {
	// at is when that was asked for.
	at model.Time
	// lapsed says that the server has stopped answering, so that none counts as free.
	lapsed bool
	// holders has what each run has been given, whether or not it is stopped.
	holders map[*Allocation]*charge
	// checkIns are awaited, the oldest first.
	checkIns []checkIn
}

func polledMeasure() measure {
	return measure{known: true, poll: &poll{holders: map[*Allocation]*charge{}}}
}

func (m *measure) room() model.Amount { return m.free - m.unseen }

// measureSize bounds a host's memory, swap or scratch space by what it has found free.
func (c *Counter) measureSize(load *model.Load) {
	switch m, name := &c.measure, c.resource.Name; {
	case !name.IsSize():
	case load == nil:
		m.known = false
	case name == model.Memory:
		m.known = true
		m.free = load.FreeMemory.Amount()
	case name == model.Swap:
		m.known = true
		m.free = load.FreeSwap.Amount()
	default:
		c.Total = load.FreeTemp.Amount()
	}
}

// measured takes in what a poll found free at a time.
func (hc *HostCache) measured(c *Counter, free model.Amount, at model.Time) {
	before := c.Room()
	m := &c.measure
	m.free = free
	m.poll.at = at
	m.poll.lapsed = false
	hc.guarantees.stale = hc.guarantees.stale || c.isPooled()
	for alloc, held := range m.poll.holders {
		held.setUnseen(hc.unseenOf(alloc, held))
		if alloc.Run.Stopped() && at >= alloc.Run.StoppedAt && free >= held.amount {
			alloc.seenFreeAt = hc.now
		}
	}
	hc.movedFrom(c, before)
	hc.giveUpCheckIns(c)
}

// lapse hands out no more of a counter until it is measured again.
func (hc *HostCache) lapse(c *Counter) {
	c.measure.free = 0
	c.measure.poll.lapsed = true
	hc.moved(c, false)
}

// Sampled takes in a change of the run's usage.
func (hc *HostCache) Sampled(alloc *Allocation) {
	for i := range alloc.charges {
		c := &alloc.charges[i]
		before := c.counter.Room()
		c.setUnseen(hc.unseenOf(alloc, c))
		hc.movedFrom(c.counter, before)
	}
}

func (hc *HostCache) movedFrom(c *Counter, before model.Amount) {
	if after := c.Room(); after != before {
		hc.moved(c, after > before)
	}
}

// countMeasured enters a charge in its counter's measure, or with -1 takes it out.
func (hc *HostCache) countMeasured(alloc *Allocation, c *charge, sign int32) {
	before := c.counter.Room()
	p := c.counter.measure.poll
	if sign > 0 {
		c.setUnseen(hc.unseenOf(alloc, c))
	} else {
		c.setUnseen(0)
	}
	if p != nil && sign > 0 {
		p.holders[alloc] = c
	} else if p != nil {
		delete(p.holders, alloc)
	}
	hc.movedFrom(c.counter, before)
}

func (c *charge) setUnseen(amount model.Amount) {
	c.counter.measure.unseen += amount - c.unseen
	c.unseen = amount
}

// unseenOf returns how much of a charge its counter's measure may not show.
func (hc *HostCache) unseenOf(alloc *Allocation, c *charge) model.Amount {
	switch counter := c.counter; {
	case counter.resource == nil:
	case counter.measure.poll != nil:
		// A licence shows at its server only once the job has checked it out.
		if alloc.takenAt(c) > counter.measure.poll.at.Add(-hc.config.CheckoutTime) {
			return c.amount
		}
	case counter.host != nil && counter.resource.Name == model.Memory:
		return max(0, c.amount-alloc.usageOn(counter.host).Memory.Amount())
	case counter.host != nil && counter.resource.Name == model.Swap:
		return max(0, c.amount-alloc.usageOn(counter.host).Swap.Amount())
	}
	return 0
}

// takenAt returns when the run last had to check out what it is charged.
func (alloc *Allocation) takenAt(c *charge) model.Time {
	if c.releasable && alloc.seenFreeAt != 0 {
		return max(alloc.Run.AssignedAt, alloc.ResumedAt)
	}
	return alloc.Run.AssignedAt
}

func (alloc *Allocation) usageOn(h *Host) model.Usage {
	if h == alloc.first.host {
		return alloc.Run.Usage
	}
	state, _ := alloc.Run.StateOn(h.Name)
	return state.Usage
}
