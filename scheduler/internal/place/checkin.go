package place

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// RELEASE says that a suspended job gives a licence back, but where a server is polled only that can tell whether it
// has. So a job that preempts for such a licence waits until the server has it free. If it never does, the victim
// goes on with the licence that it has kept, and is not preempted for one again. None of this is durable: a new
// master lets the victim go on, and tries anew.

// checkIn is a licence that a preempted run is to give back to its server.
type checkIn struct {
	alloc  *Allocation
	amount model.Amount
	// due is the time from which a poll must show it.
	due model.Time
}

// pollPatience is how long after a check-in is due a poll that tells of it is waited for.
const pollPatience = 5 * time.Minute

// AwaitCheckIn is for runs that are about to be preempted for polled counters. It returns when
// FollowCalendar must next be called.
func (hc *HostCache) AwaitCheckIn(victims []*Allocation, counters []*Counter) model.Time {
	due := hc.now.Add(hc.config.ReleaseTime)
	for _, c := range counters {
		p := c.measure.poll
		for _, alloc := range victims {
			if held := p.holders[alloc]; held != nil {
				p.checkIns = append(p.checkIns, checkIn{alloc: alloc, amount: held.amount, due: due})
			}
		}
		if !slices.Contains(hc.awaited, c) {
			hc.awaited = append(hc.awaited, c)
		}
	}
	return due.Add(pollPatience)
}

// expected adds up the check-ins that are awaited.
func (p *poll) expected() (sum model.Amount) {
	for _, in := range p.checkIns {
		sum += in.amount
	}
	return sum
}

// settle stops waiting for as much as a new run has been given.
func (p *poll) settle(amount model.Amount) {
	for ; amount > 0 && len(p.checkIns) > 0; p.checkIns = p.checkIns[1:] {
		amount -= p.checkIns[0].amount
	}
}

// giveUpCheckIns stops waiting for those that are overdue. It returns when it must next be called, or zero.
func (hc *HostCache) giveUpCheckIns(c *Counter) (next model.Time) {
	p := c.measure.poll
	for ; len(p.checkIns) > 0; p.checkIns = p.checkIns[1:] {
		in := p.checkIns[0]
		if p.at < in.due && hc.now < in.due.Add(pollPatience) {
			return in.due.Add(pollPatience)
		}
		in.alloc.keepsLicences = true
		hc.moved(c, true) // the victim may go on,
		hc.reshape()      // and others may be tried
	}
	return 0
}

func (hc *HostCache) expireCheckIns() (next model.Time) {
	for _, c := range hc.awaited {
		next = next.OrSooner(hc.giveUpCheckIns(c))
	}
	if next == 0 {
		hc.awaited = nil
	}
	return next
}

// canRetake reports whether a stopped run can have again what it is charged.
func (alloc *Allocation) canRetake(c *charge) bool {
	p := c.counter.measure.poll
	switch {
	case c.counter.balance != nil:
		return true // the resource's own counter says
	case p == nil:
		return c.counter.Room() >= c.amount
	case slices.ContainsFunc(p.checkIns, func(in checkIn) bool { return in.alloc == alloc }):
		return false
	case c.counter.Total-c.counter.Used-c.counter.claimed < c.amount:
		return false
	}
	return !alloc.mayHaveCheckedIn(p) || c.counter.measure.room()-c.counter.claimed+c.unseen >= c.amount
}

// mayHaveCheckedIn is false of a stopped run whose licence has never been free since, for all that polls have told.
// To wait for a free one would be to wait for its own.
func (alloc *Allocation) mayHaveCheckedIn(p *poll) bool {
	if alloc.seenFreeAt >= alloc.Run.StoppedAt {
		return true
	}
	// A new master has seen no earlier poll, but knows who has been given one.
	for other := range p.holders {
		if other != alloc && other.Run.AssignedAt > alloc.Run.StoppedAt {
			return true
		}
	}
	return false
}
