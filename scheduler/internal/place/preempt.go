package place

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// displacement is a search for runs to preempt.
type displacement struct {
	*trial
	// roomy are the hosts that may have room without victims, and victims the runs that are imagined preempted.
	roomy   []*Host
	victims []*Allocation
	// unprotectedAt is when a run that it has had to spare may first be preempted, or zero.
	unprotectedAt model.Time
}

// Preemption is the answer of Preempt.
type Preemption struct {
	Victims []*Allocation
	// Requeued are those of them that must be requeued, whatever their queues say.
	Requeued []*Allocation
	// Claim is nil if preempting makes no place for the job yet.
	Claim *Claim
	// LacksCapacity then says that it is for want of hosts alone, and Personal that the user's own limit had a part.
	LacksCapacity, Personal bool
	// RetryAt is when a run's protection ends, and FollowCalendar must be called. It is zero for never.
	RetryAt model.Time
	// Awaited are polled counters that have yet to show what the job needs. Victims are then only their holders.
	Awaited []*Counter
}

// Preempt returns as few runs as it can find whose preemption would leave room for a job, and where the job would go.
// Of equally few it takes those of the lowest queues, and of those the newest.
func (m *Matcher) Preempt(id model.JobID, job *model.Job) (p Preemption) {
	m.sync()
	d := displacement{trial: m.begin(job, forOne, present)}
	d.most = m.Slots
	if d.advance != nil && !d.advance.active {
		return p
	}
	d.afterVictims = true
	d.liftCheckIns(+1)
	defer d.liftCheckIns(-1)
	var marked reclaims
	defer func() {
		d.spareFrom(0)
		marked.mark(false)
	}()

	best := d.choose(&p)
	if !best.found {
		marked = d.markAllReclaimable()
	}
	if len(marked) > 0 {
		best = d.choose(&p)
	}
	if !best.found {
		d.retryAt = d.retryAt.OrSooner(d.unprotectedAt)
		p.RetryAt = d.unprotectedAt
		p.Personal = p.Personal || d.personal
		return p
	}
	d.uses = best.uses
	d.take(best.victims...)
	requeued := d.mustRequeue(best.hosts)
	d.spreadAlike(slices.Values(best.hosts))
	return d.conclude(id, job, requeued)
}

// choose searches with each alternative, and notes in p what is in the way.
func (d *displacement) choose(p *Preemption) (best choice) {
	for _, d.uses = range d.Request.Usage {
		freed := d.freeResources()
		p.LacksCapacity = p.LacksCapacity || freed
		p.Personal = p.Personal || !freed && d.shortage().Counter.Personal()
		if freed {
			d.search(&best)
		}
		d.spareFrom(0)
	}
	return best
}

// choice is victims with which a job fits on some hosts, by one of its alternatives.
type choice struct {
	found   bool
	victims []*Allocation
	hosts   []*Host
	uses    []resreq.Use
}

// isBeatenBy reports whether a choice of that many victims would be better.
func (c *choice) isBeatenBy(victims int) bool { return !c.found || victims < len(c.victims) }

// search improves on a choice if it can. The victims so far make up the job's shortages, whatever else they free.
func (d *displacement) search(best *choice) {
	d.findRoomy()
	span := d.Request.Span
	oneHost := d.Slots == 1 || span.Kind == resreq.SpanOneHost || span.Slots >= d.Slots
	if d.fits() || !oneHost && d.freeManyHosts() {
		d.consider(best, d.hostsInPlay())
	}
	d.spareFrom(0)
	if !best.isBeatenBy(1) {
		return
	}
	if oneHost || d.drawsOnCounters() {
		d.searchEachHost(best)
	}
	if !oneHost {
		d.searchExhaustively(best)
	}
}

// consider makes the victims the best choice, if the job fits on the hosts and needs fewer of them than that has.
func (d *displacement) consider(best *choice, hosts []*Host) (fits bool) {
	fits = d.shortage().Counter == nil && d.spreadAlike(slices.Values(hosts))
	hosts = slices.Clone(d.parts)
	d.reset()
	if !fits {
		return false
	}
	d.spareNeedless(hosts)
	if best.isBeatenBy(len(d.victims)) {
		*best = choice{found: true, victims: slices.Clone(d.victims), hosts: hosts, uses: d.uses}
	}
	return true
}

func (d *displacement) drawsOnCounters() bool {
	return d.HasGuarantees() || len(d.Cohort.rules) > 0 || len(d.Request.Usage) > 1 || len(d.Request.Usage[0]) > 0
}

// findRoomy takes in the hosts with free slots that may lack only what victims elsewhere hold, or what is on its way.
func (d *displacement) findRoomy() {
	d.roomy = slices.Collect(d.candidates)
	if !d.drawsOnCounters() {
		return
	}
	for h := d.cache.roomy.newest; h != nil; h = h.older {
		if d.offers[h] == nil && d.unfit(h).Code == "" {
			d.roomy = append(d.roomy, h)
		}
	}
	d.roomy = d.inOrder(d.roomy)
}

// conclude is for a trial that has succeeded. A suspended run may never check in a polled licence, so that comes
// first, and nobody else is preempted until it has.
func (d *displacement) conclude(id model.JobID, job *model.Job, requeued []*Allocation) Preemption {
	victims := slices.Clone(d.victims)
	awaited := slices.DeleteFunc(slices.Clone(d.counters), func(c *Counter) bool { return !d.needsCheckIn(c) })
	if len(awaited) == 0 {
		return Preemption{Victims: victims, Requeued: requeued, Claim: d.claim(id, job)}
	}
	d.reset()
	victims = slices.DeleteFunc(victims, func(alloc *Allocation) bool {
		return d.killsVictimsOf(alloc.Job.Queue) ||
			!slices.ContainsFunc(awaited, func(c *Counter) bool { return d.yield(alloc, c) > 0 })
	})
	return Preemption{Victims: victims, Awaited: awaited}
}

// needsCheckIn reports whether the trial counts on more of a polled counter than killing frees.
func (d *displacement) needsCheckIn(c *Counter) bool {
	if c.measure.poll == nil {
		return false
	}
	back, _ := c.measure.comingBack(d.now)
	room := c.measure.room() + back + c.dying - c.claimed
	for _, alloc := range d.victims {
		if d.killsVictimsOf(alloc.Job.Queue) {
			room += d.yield(alloc, c)
		}
	}
	return room < c.planned
}

// liftCheckIns imagines those that are awaited to have come, so that nobody else is preempted for the same.
func (d *displacement) liftCheckIns(sign model.Amount) {
	for _, c := range d.awaited {
		c.lifted += sign * c.measure.poll.expected()
	}
}

// isCandidate reports whether a run could be preempted now.
func (d *displacement) isCandidate(alloc *Allocation) bool {
	if d.InReconnectGrace() || !d.mayDisplace(alloc) {
		return false
	}
	protected, until := d.protection(alloc)
	// An advance reservation's slots were promised, and are only lent.
	if protected && d.advance == nil {
		d.unprotectedAt = d.unprotectedAt.OrSooner(until)
		return false
	}
	return true
}

// eachCandidate yields the runs that could be preempted, the cheapest loss first.
func (d *displacement) eachCandidate(yield func(*Allocation) bool) {
	if d.InReconnectGrace() {
		return
	}
	if d.advance != nil {
		for _, part := range d.advance.Parts {
			if h := d.byName[part.Host]; h != nil &&
				slices.ContainsFunc(d.candidatesOn(h), func(alloc *Allocation) bool { return !yield(alloc) }) {
				return
			}
		}
		return
	}
	more := true
	for _, queue := range d.Request.queue.Preempts {
		if more {
			d.runs.byQueue[queue].Scan(func(alloc *Allocation) bool {
				more = !d.isCandidate(alloc) || yield(alloc)
				return more
			})
		}
	}
}

func (d *displacement) candidatesOn(h *Host) []*Allocation {
	candidates := slices.DeleteFunc(h.Allocations(), func(alloc *Allocation) bool { return !d.isCandidate(alloc) })
	slices.SortFunc(candidates, d.byLoss)
	return candidates
}

// byLoss orders runs as eachCandidate does.
func (d *displacement) byLoss(a, b *Allocation) int {
	queues := d.Request.queue.Preempts
	return cmp.Or(cmp.Compare(slices.Index(queues, a.Job.Queue), slices.Index(queues, b.Job.Queue)),
		cmp.Compare(b.Run.AssignedAt, a.Run.AssignedAt), b.Run.ID.Compare(a.Run.ID))
}

// take makes victims of those of the runs that are not yet.
func (d *displacement) take(runs ...*Allocation) {
	for _, alloc := range runs {
		if !alloc.lifted {
			d.displace(alloc, +1)
			d.victims = append(d.victims, alloc)
		}
	}
}

// spareFrom lets go on all victims but the first few.
func (d *displacement) spareFrom(few int) {
	for _, alloc := range d.victims[few:] {
		d.displace(alloc, -1)
	}
	d.victims = d.victims[:few]
}

func (d *displacement) hostsInPlay() []*Host {
	hosts := slices.Clone(d.roomy)
	for _, alloc := range d.victims {
		for part := range alloc.hostSlots {
			hosts = append(hosts, part.host)
		}
	}
	return slices.Compact(d.inOrder(hosts))
}

func (d *displacement) fits() bool { return d.fitsOn(d.hostsInPlay()) }

func (d *displacement) fitsOn(hosts []*Host) bool {
	defer d.reset()
	return d.shortage().Counter == nil && d.spreadAlike(slices.Values(hosts))
}

// spareNeedless lets go on each victim without which the job fits on the hosts all the same.
func (d *displacement) spareNeedless(hosts []*Host) {
	for i := len(d.victims) - 1; i >= 0; i-- {
		alloc := d.victims[i]
		d.displace(alloc, -1)
		if d.fitsOn(hosts) {
			d.victims = slices.Delete(d.victims, i, i+1)
		} else {
			d.displace(alloc, +1)
		}
	}
}
