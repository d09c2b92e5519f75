package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Allocation is what a run holds. Its owner sets Job and Run, and changes the run
// only between a Release and a Hold.
type Allocation struct {
	// Job is the run's but for its per-job fields, which may be another's.
	Job *model.Job
	Run *model.Run
	// ResumedAt is when the run last went on after a stop, as far as this master knows.
	ResumedAt model.Time

	first   hostSlots
	more    []hostSlots
	charges []charge

	// seenFreeAt is when a poll last found enough of a licence free while the run was stopped.
	seenFreeAt model.Time
	// keepsLicences says that it has been preempted for a polled one in vain.
	keepsLicences bool
	// overdue says that it has taken too long to die for what it holds to be counted on.
	overdue bool
	// lifted says that it is imagined gone.
	lifted bool
	held   bool // between Hold and Release
}

// hostSlots is an allocation's slots on one host.
type hostSlots struct {
	alloc     *Allocation
	host      *Host
	inAdvance *advanceSlots
	slots     int32
	place     int32 // in host.hostSlots
}

// charge is an allocation's amount of one counter.
type charge struct {
	counter *Counter
	amount  model.Amount
	// unseen is its part of the measure's.
	unseen model.Amount
	// releasable says that the run gives it back while it is stopped.
	releasable bool
	// reclaimable says that the search under way may requeue the run for it.
	reclaimable bool
}

func (alloc *Allocation) hostSlots(yield func(*hostSlots) bool) {
	for i, more := 0, yield(&alloc.first); more && i < len(alloc.more); i++ {
		more = yield(&alloc.more[i])
	}
}

// Hosts yields each of its hosts, the first first, and its slots there.
func (alloc *Allocation) Hosts(yield func(*Host, int32) bool) {
	alloc.hostSlots(func(s *hostSlots) bool { return yield(s.host, s.slots) })
}

// HostTotals is all that some hosts have.
type HostTotals struct{ Slots, Memory, GPUs model.Amount }

// HostTotals returns those of the run's hosts.
func (alloc *Allocation) HostTotals() (sum HostTotals) {
	for h := range alloc.Hosts {
		sum.Slots += model.Amount(h.Capacity) * model.One
		sum.Memory += h.Memory.Amount()
		sum.GPUs += model.Amount(h.GPUs) * model.One
	}
	return sum
}

// IsExclusive reports whether it has its hosts to itself.
func (alloc *Allocation) IsExclusive() bool { return alloc.exclusive() }

func (alloc *Allocation) exclusive() bool {
	return alloc.Job.Request != nil && alloc.Job.Request.Exclusive
}

// Waits reports whether the run would go on if it had back what it has given up.
func (alloc *Allocation) Waits() bool {
	r := alloc.Run
	return (r.Paused == model.PausedByPreemption || r.Paused == model.PausedForResources) && !r.Suspended &&
		r.Killed == 0
}

// Hold counts what the run has. Its hosts must have been registered.
func (hc *HostCache) Hold(alloc *Allocation) {
	r := alloc.Run
	alloc.first = hostSlots{alloc: alloc, host: hc.byName[r.Host], slots: r.Slots}
	alloc.more = nil
	alloc.charges = nil
	var holdings []model.Holding
	if a := r.Allocation; a != nil {
		alloc.first.slots = a.Parts[0].Slots
		holdings = a.Holdings
		for _, part := range a.Parts[1:] {
			alloc.more = append(alloc.more, hostSlots{alloc: alloc, host: hc.byName[part.Host], slots: part.Slots})
		}
	}
	for part := range alloc.hostSlots {
		h := part.host
		part.inAdvance = hc.advanceSlotsOf(alloc.Job, h)
		part.place = int32(len(h.hostSlots))
		h.hostSlots = append(h.hostSlots, part)
	}
	for _, holding := range holdings {
		if resource := hc.resources[holding.Resource]; resource != nil {
			alloc.charge(hc.counter(resource, hc.byName[holding.Host]), holding.Amount, holding.Release)
		}
	}
	hc.chargeRules(alloc, hc.CohortOf(alloc.Job), consumerOf(alloc.Job), holdings)
	if r.Origin != nil {
		hc.chargeOrigin(alloc, holdings)
	}
	if hc.HasGuarantees() {
		hc.chargeStocks(alloc, holdings)
	}
	alloc.held = true
	hc.count(alloc, +1)
	hc.runs.add(alloc)
}

func (hc *HostCache) chargeRules(alloc *Allocation, cohort Cohort, who consumer, holdings []model.Holding) {
	for _, r := range cohort.rules {
		hc.chargeRule(alloc, r, who, holdings)
	}
}

// chargeOrigin adds the limits under which the run started, where those of its job do not count it already.
func (hc *HostCache) chargeOrigin(alloc *Allocation, holdings []model.Holding) {
	origin := alloc.Run.Origin
	probe := Allocation{first: alloc.first, more: alloc.more}
	who := consumer{alloc.Job.User, origin.Queue, origin.Project}
	hc.chargeRules(&probe, hc.cohortOf(who), who, holdings)
	counted := alloc.charges
	for _, c := range probe.charges {
		if !slices.ContainsFunc(counted, func(other charge) bool { return other.counter == c.counter }) {
			alloc.charges = append(alloc.charges, c)
		}
	}
}

func (hc *HostCache) chargeRule(alloc *Allocation, r *rule, who consumer, holdings []model.Holding) {
	for _, holding := range holdings {
		if h := hc.byName[holding.Host]; holding.Resource == r.Resource && h.In(r.hosts) {
			alloc.charge(hc.limitCounter(r, who, h), holding.Amount, holding.Release)
		}
	}
	var last *Counter
	for part := range alloc.hostSlots {
		switch {
		case !part.host.In(r.hosts):
		case r.Resource == model.Slots:
			alloc.charge(hc.limitCounter(r, who, part.host), model.Amount(part.slots)*model.One, false)
		case r.Resource == model.Jobs && (last == nil || r.Hosts.Each):
			last = hc.limitCounter(r, who, part.host)
			alloc.charge(last, model.One, false)
		}
	}
}

// charge keeps one entry for a counter that the allocation draws on from many hosts.
func (alloc *Allocation) charge(c *Counter, amount model.Amount, releasable bool) {
	for i := 0; c.host == nil && i < len(alloc.charges); i++ {
		if alloc.charges[i].counter == c {
			alloc.charges[i].amount += amount
			return
		}
	}
	alloc.charges = append(alloc.charges, charge{counter: c, amount: amount, releasable: releasable})
}

// Release undoes Hold.
func (hc *HostCache) Release(alloc *Allocation) {
	alloc.held = false
	hc.runs.remove(alloc)
	hc.count(alloc, -1)
	for part := range alloc.hostSlots {
		h := part.host
		last := len(h.hostSlots) - 1
		h.hostSlots[last].place = part.place
		h.hostSlots[part.place] = h.hostSlots[last]
		h.hostSlots = slices.Delete(h.hostSlots, last, last+1)
		hc.noteRelease(part)
		if h.IsDown() && !h.HasRuns() {
			hc.totals = nil
		}
	}
	for _, c := range alloc.charges {
		hc.limits.mayBeIdle(c.counter)
	}
	hc.limits.sweep()
}

func (hc *HostCache) count(alloc *Allocation, sign int32) {
	waits := alloc.Waits()
	isPreemptable := hc.runs.byQueue[alloc.Job.Queue] != nil
	hc.CountState(alloc, int(sign))
	for part := range alloc.hostSlots {
		part.host.busyAt = hc.now
		if isPreemptable {
			part.host.preemptable += sign
		}
		hc.change(part.host, sign < 0, func() {
			switch h := part.host; {
			case alloc.Run.Paused != model.PausedByPreemption:
				part.occupy(sign)
			case waits && sign > 0:
				h.preempted = append(h.preempted, part)
			case waits:
				h.preempted = slices.DeleteFunc(h.preempted, func(other *hostSlots) bool { return other == part })
			}
		})
	}
	for i := range alloc.charges {
		c := &alloc.charges[i]
		hc.countMeasured(alloc, c, sign)
		hc.countHolder(alloc, c, sign)
		if isPreemptable {
			c.counter.preemptable += model.Amount(sign) * c.amount
		}
		if alloc.isDying() && alloc.holds(c) {
			hc.countDying(alloc, c, sign)
		}
		if amount := model.Amount(sign) * c.amount; alloc.holds(c) {
			hc.take(c.counter, amount)
			c.counter.countUser(alloc.Job.User, amount)
		} else if waits {
			c.counter.owed += amount
			hc.moved(c.counter, sign < 0)
		}
	}
}

func (part *hostSlots) occupy(sign int32) {
	part.host.used += sign * part.slots
	if part.alloc.exclusive() {
		part.host.sole += sign
	}
	if part.inAdvance != nil {
		part.inAdvance.used += sign * part.slots
	}
}

// lift imagines the run gone, until it is lifted with -1. It tells nobody.
func (alloc *Allocation) lift(sign int32) {
	alloc.lifted = sign > 0
	for part := range alloc.hostSlots {
		part.occupy(-sign)
	}
	for _, c := range alloc.charges {
		if !c.counter.isSpent() {
			c.counter.lifted += model.Amount(sign) * c.amount
		}
	}
}

// givesBack reports whether suspending the run may free what it is charged.
func (alloc *Allocation) givesBack(c *charge) bool {
	return c.counter.isGuaranteedSlots() || c.releasable && (c.counter.measure.poll == nil || !alloc.keepsLicences)
}

// CanResume reports whether all that a run has given up is there for it.
func (hc *HostCache) CanResume(alloc *Allocation) bool {
	return alloc.hasRoomToResume() && hc.guaranteesLetResume(alloc)
}

func (alloc *Allocation) hasRoomToResume() bool {
	for part := range alloc.hostSlots {
		if !part.canRetake() {
			return false
		}
	}
	return !slices.ContainsFunc(alloc.charges, func(c charge) bool { return c.releasable && !alloc.canRetake(&c) })
}

// canRetake reports whether a paused run has its slots on a host, or can have them again.
func (part *hostSlots) canRetake() bool {
	h := part.host
	// A host that has shrunk under it must still let it finish.
	return part.alloc.Run.Paused != model.PausedByPreemption || h.used == 0 ||
		h.sole == 0 && !part.alloc.exclusive() && h.Capacity-h.used >= part.slots
}

// HasReleasable reports whether the run gives anything back while it is stopped.
func HasReleasable(r *model.Run) bool {
	return r.Allocation != nil && slices.ContainsFunc(r.Allocation.Holdings, func(h model.Holding) bool {
		return h.Release
	})
}
