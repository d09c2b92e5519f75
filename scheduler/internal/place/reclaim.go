package place

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// With its slots, an advance reservation has their part of the host's memory, GPUs and other resources. Suspending a
// run frees none of those. So they are kept from each job that could run into the reservation, and taken back by
// requeueing from runs that have them all the same, and might never end.

// isReservable reports whether it is a host's own amount of a resource, on a host with advance reservations.
func (c *Counter) isReservable() bool {
	return c.host != nil && len(c.host.inAdvance) > 0 && c.resource != nil && c.Total != unbounded
}

// partOf returns the whole units of a reservable counter that go with the slots.
func (b *advanceSlots) partOf(c *Counter) model.Amount {
	capacity := max(1, c.host.Capacity)
	return c.Total / model.One * model.Amount(min(b.slots, capacity)) / model.Amount(capacity) * model.One
}

// heldBy returns what some of its host's runs have of a reservable counter.
func (c *Counter) heldBy(counts func(*hostSlots) bool) (sum model.Amount) {
	for _, part := range c.host.hostSlots {
		if !counts(part) {
			continue
		}
		for i := range part.alloc.charges {
			if held := &part.alloc.charges[i]; held.counter == c && part.alloc.holds(held) {
				sum += held.amount
			}
		}
	}
	return sum
}

// exposure returns the time in which the job must leave to reservations their resources.
func (t *trial) exposure() model.Period {
	p := model.Period{Begin: t.now, End: t.ends}
	switch {
	case t.depth == forAll:
		p.End = t.now + 1
	case t.advance != nil: // it is not to lose its own part to those that come after
		p.End = max(t.now+1, p.End.OrSooner(t.advance.occurrence.End))
	}
	return p
}

// keptInAdvance returns how much of what is free of a counter the job must leave to others' reservations.
func (t *trial) keptInAdvance(c *Counter) model.Amount {
	if !c.isReservable() || t.outlook == ideal || t.advance != nil && t.advance.System {
		return 0
	}
	return t.mostReserved(c.host, t.exposure(), nil, func(b *advanceSlots) model.Amount {
		switch {
		case b.advance == t.advance:
			return 0
		case t.outlook != present:
			return b.partOf(c)
		}
		inUse := c.heldBy(func(part *hostSlots) bool { return part.inAdvance == b && !part.alloc.lifted })
		return max(0, b.partOf(c)-inUse)
	})
}

// whyKeptInAdvance names the first reservation for which keptInAdvance keeps any.
func (t *trial) whyKeptInAdvance(c *Counter) pend.Reason {
	why := pend.Reason{Code: pend.HostResourceIsReserved, Of: c.resource.Name}
	first := never
	for _, b := range c.host.inAdvance {
		if !b.System && b.advance != t.advance && b.partOf(c) > 0 && b.occurrence.Begin < first {
			first = b.occurrence.Begin
			why.Subject = string(b.Name)
		}
	}
	return why
}

// isEndlessOutsider reports whether the run is in no reservation, and nothing says that it will ever end.
func (part *hostSlots) isEndlessOutsider() bool {
	return part.inAdvance == nil && part.alloc.Job.Limits.Run == 0 && part.alloc.Run.Killed == 0
}

// isEncroachedOn reports whether such runs have more of a counter than the active reservations leave.
func (c *Counter) isEncroachedOn() bool {
	if !c.isReservable() {
		return false
	}
	left := c.Total
	for _, b := range c.host.inAdvance {
		if b.active && !b.System {
			left -= b.partOf(c)
		}
	}
	return c.heldBy((*hostSlots).isEndlessOutsider) > left
}

// reclaims are the charges that are marked as reclaimable.
type reclaims []*charge

// markReclaimable marks what the job may have by requeueing runs on a host. An interactive run cannot begin again.
func (t *trial) markReclaimable(h *Host) (marked reclaims) {
	if t.advance == nil || t.advance.System || !t.advance.active {
		return nil
	}
	for _, c := range h.own {
		if !c.isEncroachedOn() {
			continue
		}
		for _, part := range h.hostSlots {
			if part.isEndlessOutsider() && part.alloc.Job.More().Interaction == model.Unattached {
				marked = append(marked, part.alloc.chargesWhere(func(held *charge) bool {
					return held.counter == c
				})...)
			}
		}
	}
	marked.mark(true)
	return marked
}

// mark may not be called while their runs are displaced.
func (rs reclaims) mark(reclaimable bool) {
	for _, c := range rs {
		c.reclaimable = reclaimable
	}
}

func (alloc *Allocation) chargesWhere(test func(*charge) bool) (found reclaims) {
	for i := range alloc.charges {
		if c := &alloc.charges[i]; test(c) {
			found = append(found, c)
		}
	}
	return found
}

func (alloc *Allocation) reclaimable() reclaims {
	return alloc.chargesWhere(func(c *charge) bool { return c.reclaimable })
}

// markAllReclaimable is markReclaimable for all hosts of the job's reservation.
func (d *displacement) markAllReclaimable() (marked reclaims) {
	if d.advance == nil {
		return nil
	}
	for _, part := range d.advance.Parts {
		if h := d.byName[part.Host]; h != nil {
			marked = append(marked, d.markReclaimable(h)...)
		}
	}
	return marked
}

// mustRequeue returns the victims without whose resources the job does not fit on the hosts. It spares the oldest
// first, and imagines those that it spares only preempted.
func (d *displacement) mustRequeue(hosts []*Host) (requeued []*Allocation) {
	oldestFirst := func(a, b *Allocation) int { return cmp.Compare(a.Run.AssignedAt, b.Run.AssignedAt) }
	for _, alloc := range slices.SortedStableFunc(slices.Values(d.victims), oldestFirst) {
		charges := alloc.reclaimable()
		if len(charges) == 0 {
			continue
		}
		remark := func(reclaimable bool) {
			d.displace(alloc, -1)
			charges.mark(reclaimable)
			d.displace(alloc, +1)
		}
		remark(false)
		if !d.fitsOn(hosts) {
			remark(true)
			requeued = append(requeued, alloc)
		}
	}
	return requeued
}
