package place

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Claim is the place that preemption has made for one element of a job. If victims have yet to die, it is staked:
// its slots and amounts then count as taken, for every other job and for every run that would resume.
//
// Claims are not durable. A new master knows which victims are dying, and the job claims what they hold again.
type Claim struct {
	Job model.VariantID
	// Key is what the job asked. The claim is of no use to one that has come to ask otherwise.
	Key MatchKey

	plan    Plan
	slots   []hostSlots
	amounts []charge
	madeAt  model.Time
}

// claims are those that are staked.
type claims struct {
	oldestFirst []*Claim
	byJob       map[model.VariantID]int
}

// claim ends a trial that has succeeded.
func (t *trial) claim(id model.JobID, job *model.Job) *Claim {
	c := &Claim{Job: model.VariantID{Job: id, Variant: job.Variant}, Key: t.MatchKey, madeAt: t.now}
	future := &Allocation{Job: job}
	for _, h := range t.parts {
		part := hostSlots{alloc: future, host: h, slots: h.planned}
		if t.advance != nil {
			part.inAdvance = t.advance.slots[h.Name]
		}
		c.slots = append(c.slots, part)
	}
	for _, counter := range t.counters {
		c.amounts = append(c.amounts, charge{counter: counter, amount: counter.planned})
	}
	c.plan = t.plan()
	return c
}

// IsFree reports whether all of a claim that is not staked can be had now.
func (c *Claim) IsFree() bool {
	return !slices.ContainsFunc(c.amounts, func(a charge) bool { return a.counter.Room() < a.amount })
}

// Redeem returns the plan by which a claim's job must start now.
func (hc *HostCache) Redeem(c *Claim) Plan {
	for _, a := range c.amounts {
		a.counter.measure.settleComebacks(a.amount)
	}
	if a := c.plan.Allocation; a != nil {
		for i := range a.Parts {
			a.Parts[i].GPUs = c.slots[i].host.freeGPUs(len(a.Parts[i].GPUs))
		}
		for i := range a.Holdings {
			if holding := &a.Holdings[i]; holding.Until != 0 {
				holding.Until = holding.Until.Add(hc.now.Sub(c.madeAt))
			}
		}
	}
	return c.plan
}

// Stake keeps a claim from all others, until ReviewClaims ends it.
func (hc *HostCache) Stake(c *Claim) {
	hc.claims.oldestFirst = append(hc.claims.oldestFirst, c)
	hc.countClaim(c, +1)
}

// ClaimsOf counts those that a job has staked.
func (hc *HostCache) ClaimsOf(id model.VariantID) int { return hc.claims.byJob[id] }

func (hc *HostCache) countClaim(c *Claim, sign int32) {
	hc.claims.byJob[c.Job] += int(sign)
	if hc.claims.byJob[c.Job] == 0 {
		delete(hc.claims.byJob, c.Job)
	}
	for _, part := range c.slots {
		hc.change(part.host, sign < 0, func() { part.occupy(sign) })
	}
	for _, a := range c.amounts {
		a.counter.claimed += model.Amount(sign) * a.amount
		hc.moved(a.counter, sign < 0)
		hc.limits.mayBeIdle(a.counter)
	}
}

// ReviewClaims ends the claims that have come free, that never will, or that are no longer wanted. It passes each to
// ended, which must start the job of one that is free. It returns when it must next be called, or zero.
func (hc *HostCache) ReviewClaims(wanted func(*Claim) bool, ended func(c *Claim, free bool)) (next model.Time) {
	if len(hc.claims.oldestFirst) == 0 {
		return 0
	}
	older := map[*Counter]model.Amount{}
	givenUp := false
	hc.claims.oldestFirst = slices.DeleteFunc(hc.claims.oldestFirst, func(c *Claim) bool {
		var free bool
		var waitUntil model.Time
		if wanted(c) && hc.hasPlaceFor(c) {
			free, waitUntil = hc.prospects(c, older)
		}
		if waitUntil != 0 {
			next = next.OrSooner(waitUntil)
			for _, a := range c.amounts {
				older[a.counter] += a.amount
			}
			return false
		}
		givenUp = givenUp || !free
		hc.countClaim(c, -1)
		ended(c, free)
		return true
	})
	if givenUp {
		hc.reshape() // other victims may be tried
	}
	return next
}

// hasPlaceFor reports whether a claim's hosts, resources and advance reservation are still there for it.
func (hc *HostCache) hasPlaceFor(c *Claim) bool {
	reservation := c.Key.Request.spec.ReservationID
	isLost := func(part hostSlots) bool {
		h := part.host
		return h.down != "" && !hc.expects(h) || h.outsideWindow || h.used > h.Capacity ||
			part.inAdvance == nil && h.Maintenance() != "" ||
			part.inAdvance != nil && (hc.advances[reservation] == nil || !part.inAdvance.active)
	}
	isGone := func(a charge) bool {
		r := a.counter.resource
		return r != nil && hc.resources[r.Name] != r
	}
	return !slices.ContainsFunc(c.slots, isLost) && !slices.ContainsFunc(c.amounts, isGone)
}

// prospects says that a claim is free, or until when to wait for it, or neither. Older claims are served first.
func (hc *HostCache) prospects(c *Claim, older map[*Counter]model.Amount) (free bool, waitUntil model.Time) {
	// A kill takes three signals, and post-execution commands follow it.
	deadline := c.madeAt.Add(3*hc.config.TerminateInterval + hc.config.HookTimeout + time.Minute)
	for _, a := range c.amounts {
		counter := a.counter
		need := a.amount + older[counter] - counter.claimed // Room is less all claims
		if counter.Room() >= need {
			continue
		}
		if hc.now >= deadline {
			hc.writeOff(counter, c.madeAt)
			return false, 0
		}
		if counter.roomAfterVictims(hc.now) < need {
			return false, 0
		}
		_, until := counter.measure.comingBack(hc.now)
		waitUntil = waitUntil.OrSooner(deadline).OrSooner(until)
	}
	for _, part := range c.slots {
		if hc.expects(part.host) {
			waitUntil = waitUntil.OrSooner(part.host.expectedUntil)
		}
	}
	return waitUntil == 0, waitUntil
}
