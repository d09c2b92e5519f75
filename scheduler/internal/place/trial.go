package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// depth says whose constraints a trial heeds.
type depth uint8

const (
	// forAll heeds what is the same for all jobs of a MatchKey, and changes only with a host.
	forAll depth = iota
	// forOne adds the wide counters, the user's limits, slot reservations, and reservations yet to begin.
	forOne
)

// trial works out where one job would go. It is the only code that does, for
// deciding, for looking ahead and for explaining. There is one, so trials do not nest.
type trial struct {
	view
	*Matcher
	spec    *model.Request
	advance *advance
	depth   depth
	who     consumer
	// ends is when the job would at the latest, and expectedEnd by its estimate. Either may be zero.
	ends, expectedEnd model.Time
	// most is the slots that it would take.
	most int32
	// beyond is how many more than a host has it may count on.
	beyond int32
	// poolsAbound passes over what hosts share.
	poolsAbound bool
	// own is the job's slot reservation. Only those that outrank it bind the job.
	own *SlotReservation
	// hopeful counts on the hosts that are away and expected.
	hopeful bool
	// entitled says that the job is within its guarantee on the host that was last looked at.
	entitled bool
	// personal says that a user's own limit has been in the way.
	personal bool

	// uses is the alternative being tried, and the rest what it has taken so far.
	uses     []resreq.Use
	parts    []*Host
	slots    int32
	counters []*Counter
	holdings []model.Holding
	draws    []draw
}

// begin starts a trial for a job, or with nil for any of the matcher's.
func (m *Matcher) begin(job *model.Job, depth depth, outlook outlook) *trial {
	hc := m.cache
	t := &m.cache.trial
	t.reset()
	t.view = view{HostCache: hc, outlook: outlook}
	t.Matcher = m
	t.spec = m.Request.spec
	t.depth = depth
	t.advance = nil
	t.who = consumer{queue: m.Request.queue.Name, project: m.Cohort.project}
	t.ends, t.expectedEnd = 0, 0
	t.most = m.Slots
	t.beyond = 0
	t.own = nil
	t.personal = false
	t.hopeful = false
	t.entitled = false
	if id := t.spec.ReservationID; id != 0 {
		t.advance = hc.advances[id]
	}
	if job != nil {
		t.who = consumerOf(job)
		t.ends = endOf(hc.now, job.Limits)
		t.expectedEnd = endOf(hc.now, model.Limits{Run: hc.config.ExpectedRunTime(job)})
		t.most = job.MaxSlots
	}
	return t
}

// reset gives back what the trial has taken.
func (t *trial) reset() {
	for _, h := range t.parts {
		h.planned = 0
	}
	for _, c := range t.counters {
		c.planned = 0
	}
	t.parts = t.parts[:0]
	t.counters = t.counters[:0]
	t.holdings = t.holdings[:0]
	t.slots = 0
}

// unfit gives a lasting reason why the host is not for the job, if there is one.
func (t *trial) unfit(h *Host) pend.Reason {
	req := t.Request
	switch {
	case h.OnlyUser != "" && h.OnlyUser != t.Owner:
		return pend.Reason{Code: pend.HostIsPrivate}
	case !req.mayUse(h):
		return pend.Reason{Code: pend.HostIsNotInQueue}
	case !h.In(req.asked):
		return pend.Reason{Code: pend.HostIsNotAsked}
	case t.avoid != nil && h.In(t.avoid):
		return pend.Reason{Code: pend.HostIsAvoided}
	case t.advance != nil && t.advance.slots[h.Name] == nil:
		return pend.Reason{Code: pend.HostIsNotReserved, Subject: string(t.advance.Name)}
	case len(h.exclusive) > 0 && !req.broad && !slices.ContainsFunc(h.exclusive, req.AsksFor):
		return pend.Reason{Code: pend.HostIsLabelled, Subject: string(h.exclusive[0])}
	case h.Capacity < t.leastOn(h):
		return pend.Reason{Code: pend.HostIsTooSmall}
	}
	return pend.Reason{}
}

// leastOn returns the fewest slots that are of any use on a host.
func (t *trial) leastOn(h *Host) int32 {
	switch span := t.Request.Span; {
	case t.spec.WholeHosts:
		return t.wholeOf(h)
	case span.Kind == resreq.SpanOneHost:
		return t.Slots
	case span.Kind == resreq.SpanTile && span.Slots == 0:
		return max(1, min(t.Slots, h.Capacity))
	case span.Slots > 0 && t.Slots%span.Slots != 0:
		return t.Slots % span.Slots // the last host's
	case span.Slots > 0:
		return span.Slots
	}
	return 1
}

// unready gives a reason, other than room, why the host takes no such job now.
func (t *trial) unready(h *Host) pend.Reason {
	switch {
	case t.outlook == ideal:
	case h.down != "" && (!t.hopeful || h.down != pend.HostIsAway || h.expectedUntil <= t.now):
		return pend.Reason{Code: h.down}
	case t.InReconnectGrace() && t.outlook == present && !t.Request.broad && t.tierOf(h).lent > 0:
		return pend.Reason{Code: pend.HostIsNotLentYet}
	case h.outsideWindow:
		return pend.Reason{Code: pend.HostWindowIsClosed}
	case t.Owner != "" && h.excluded[t.Owner] != "":
		return pend.Reason{Code: h.excluded[t.Owner]}
	}
	if h.planned > 0 {
		return pend.Reason{} // it has passed the rest
	}
	t.host = h
	for i := range t.Request.Select {
		if test := &t.Request.Select[i]; !test.Holds(&t.view, t.spec.LocalType) {
			return pend.Reason{Code: pend.HostIsNotSelected, Subject: test.String()}
		}
	}
	for _, thresholds := range [...][]model.Threshold{h.thresholds, t.Request.queue.Thresholds} {
		if index := t.overThreshold(thresholds); index != "" && t.outlook != ideal {
			return pend.Reason{Code: pend.HostIsOverloaded, Subject: string(index)}
		}
	}
	return pend.Reason{}
}

// freeOn returns the slots that nothing else has a right to, and what has the most of the others.
func (t *trial) freeOn(h *Host) (free int32, why pend.Reason) {
	free = h.Capacity + t.beyond - h.planned
	why.Code = pend.HostIsFull
	t.entitled = t.isEntitledOn(h)
	if t.outlook == present {
		if h.sole > 0 {
			return 0, pend.Reason{Code: pend.HostIsExclusive}
		}
		free -= h.used
		for _, part := range h.preempted {
			if !t.outranks(part.alloc) && !t.mayTakeOwed(part.alloc) {
				if free >= t.leastOn(h) {
					why.Code = pend.HostOwesSlots
				}
				free -= part.slots
				if part.alloc.exclusive() {
					free = 0
				}
			}
		}
	}
	if t.spec.Exclusive && free < h.Capacity-h.planned {
		return 0, pend.Reason{Code: pend.HostIsNotEmpty}
	}
	if len(h.inAdvance) > 0 && free >= t.leastOn(h) {
		if left, inAdvance := t.aroundAdvances(h, free); left < free {
			free = left
			why = inAdvance
		}
	}
	if kept, by := t.keptFrom(h.keeps); kept > 0 && free >= t.leastOn(h) {
		free -= int32(kept)
		why = by.reason()
		if t.spec.Exclusive {
			free = 0
		}
	}
	return max(0, free), why
}

// offerOn returns how many more slots the job could put on a host with the
// alternative being tried, and what keeps it from more.
func (t *trial) offerOn(h *Host) (int32, pend.Reason) {
	if why := t.unfit(h); why.Code != "" {
		return 0, why
	} else if why := t.unready(h); why.Code != "" {
		return 0, why
	} else if t.lacksGPUs(h) {
		return 0, pend.Reason{Code: pend.HostIsNotSelected, Subject: t.Request.GPUs.String()}
	}
	slots, why := t.freeOn(h)
	if slots < t.leastOn(h) && h.planned == 0 {
		return 0, why
	}
	if missing := t.drawOn(h); missing != "" {
		return 0, pend.Reason{Code: pend.ResourceIsGone, Subject: string(missing)}
	}
	for _, d := range t.draws {
		c := d.counter
		if t.depth == forAll && (c.wide || c.Personal() && c.Total > 0) || t.poolsAbound && c.isPooled() {
			continue
		}
		room := t.roomOf(c) - c.planned
		kept, by := t.keptFrom(c.keeps)
		if fits := d.fits(room - kept); fits < slots {
			slots = fits
			unkept := room + t.keptInAdvance(c)
			why = t.lack(c, d.fixed+times(d.perSlot, max(t.leastOn(h), min(fits+1, t.Slots))), unkept)
			t.personal = t.personal || c.Personal()
			if d.fits(room) > fits {
				why = by.reason()
			} else if d.fits(unkept) > fits {
				why = t.whyKeptInAdvance(c)
			}
		}
	}
	if slots < t.leastOn(h) && h.planned == 0 {
		return 0, why
	}
	if t.spec.WholeHosts {
		return t.wholeOffer(h, slots), why
	}
	return slots, why
}

func (t *trial) roomOf(c *Counter) model.Amount {
	room := t.room(c) - t.keptInAdvance(c)
	if c.owed > 0 && t.outlook == present && len(t.Request.queue.Preempts) == 0 {
		// A suspended run is owed nothing that is another's guarantee.
		room = max(room-c.owed, min(room, t.lackingOf(c)))
	}
	if c.balance != nil {
		return t.roomIn(c.balance, t.spec.ServiceClass, room)
	}
	return room
}

// bestOffer is offerOn with the alternative that gives most.
func (t *trial) bestOffer(h *Host) (best int32) {
	for _, t.uses = range t.Request.Usage {
		slots, _ := t.offerOn(h)
		best = max(best, slots)
	}
	return best
}
