package place

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A victim that is killed holds all but its slots until it has died, and a load report or a poll may show that only
// later still. A search for victims counts on both, so that nobody is preempted for what is on its way.

// comeback is what a dead victim had of a measured counter, and the measure may not show yet.
type comeback struct {
	alloc  *Allocation
	amount model.Amount
	// due is the time from which the measure must show it.
	due model.Time
}

// loadPatience is how long a host may take to report the memory of a dead victim as free.
const loadPatience = time.Minute

// isDying reports whether the run has been preempted, and is being killed.
func (alloc *Allocation) isDying() bool { return alloc.Run.IsDying() }

// holds reports whether the run has what it is charged, rather than having given it back while it is stopped.
func (alloc *Allocation) holds(c *charge) bool {
	if c.counter.isGuaranteedSlots() {
		return alloc.Run.Paused != model.PausedByPreemption
	}
	return !c.releasable || !alloc.Run.Stopped() || alloc.isDying()
}

// countDying enters a dying victim's charge as on its way, or with -1 as given back.
func (hc *HostCache) countDying(alloc *Allocation, c *charge, sign int32) {
	if alloc.overdue || c.counter.isSpent() {
		return
	}
	c.counter.dying += model.Amount(sign) * c.amount
	m := &c.counter.measure
	if !m.known {
		return
	}
	m.comebacks = slices.DeleteFunc(m.comebacks, func(back comeback) bool {
		return back.alloc == alloc || m.givesUpAt(back) <= hc.now
	})
	if sign < 0 {
		due := hc.now.Add(loadPatience)
		if m.poll != nil {
			due = hc.now.Add(hc.config.ReleaseTime)
		}
		m.comebacks = append(m.comebacks, comeback{alloc: alloc, amount: c.amount, due: due})
	}
}

// givesUpAt returns when a comeback is no longer counted on. One that is polled is, until a poll has had its say.
func (m *measure) givesUpAt(back comeback) model.Time {
	if m.poll != nil && m.poll.at < back.due {
		return back.due.Add(pollPatience)
	}
	return back.due
}

// comingBack adds up the comebacks that are counted on, and says until when all of them are.
func (m *measure) comingBack(now model.Time) (sum model.Amount, until model.Time) {
	for _, back := range m.comebacks {
		if at := m.givesUpAt(back); at > now {
			sum += back.amount
			until = until.OrSooner(at)
		}
	}
	return sum, until
}

// settleComebacks stops counting on as much as a job has been given.
func (m *measure) settleComebacks(amount model.Amount) {
	for len(m.comebacks) > 0 && m.comebacks[0].amount <= amount {
		amount -= m.comebacks[0].amount
		m.comebacks = m.comebacks[1:]
	}
	if len(m.comebacks) > 0 {
		m.comebacks[0].amount -= amount
	}
}

// roomAfterVictims is Room as it will be once all that are dying have died, and that has been measured.
func (c *Counter) roomAfterVictims(now model.Time) model.Amount {
	back, _ := c.measure.comingBack(now)
	return c.roomWith(back) + c.dying
}

// writeOff stops counting on the victims that have held a counter since a time, and have still not died.
func (hc *HostCache) writeOff(c *Counter, since model.Time) {
	holdsIt := func(held charge) bool { return held.counter == c }
	for _, h := range hc.hosts {
		for _, part := range h.hostSlots {
			alloc := part.alloc
			if !alloc.isDying() || alloc.overdue || alloc.Run.StoppedAt > since ||
				!slices.ContainsFunc(alloc.charges, holdsIt) {
				continue
			}
			alloc.overdue = true
			for _, held := range alloc.charges {
				if !held.counter.isSpent() {
					held.counter.dying -= held.amount
				}
			}
		}
	}
}
