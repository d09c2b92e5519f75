package place

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// A job collects by choosing some runs after whose ends it would fit, and keeping all else that it needs. So what
// stands idle is only what those runs will not bring with them. From then on it waits for no others, but for those
// that backfill, and for fewer as other room comes free. That is why it starts, at the latest, when they have ended.
//
// It looks at a few hosts and their runs, however large the cluster is.

// Collect makes a reservation for a job that cannot start, or brings it up to date. If no runs' ends would make room,
// it reports false, and that keeps nothing.
func (m *Matcher) Collect(r *SlotReservation, id model.JobID, job *model.Job) bool {
	m.cache.Unreserve(r)
	r.KeepFor(id, job)
	if limit := m.LimitInTheWay(job); limit.Counter != nil {
		return r.collectLimit(limit)
	}
	for _, behind := range []bool{false, true} {
		if m.goOnCollecting(r, job, behind) || m.collectAfresh(r, job, behind) {
			return true
		}
	}
	return false
}

// collectLimit keeps only the room under it, so no host or licence stands idle for a job that a limit holds.
func (r *SlotReservation) collectLimit(limit Shortage) bool {
	c := limit.Counter
	if !c.IsCollected(limit.Need) {
		return false
	}
	r.hosts = nil
	r.counters = append(r.counters[:0], c)
	r.awaited = nil
	r.At, r.patienceEnds = 0, 0
	r.stale, r.spoilt = false, false
	c.keeps = append(c.keeps, keep{reservation: r, need: limit.Need})
	r.behind = r.followEarlier()
	return true
}

// foresightFor with behind passes over what earlier reservations keep, and so has the job take that after them.
// Otherwise a chain of later ones could be in its way for ever.
func (m *Matcher) foresightFor(r *SlotReservation, job *model.Job, behind bool) *foresight {
	withRoom, _ := m.hostsToTry()
	f := &foresight{trial: m.begin(job, forOne, present), end: m.cache.expectedEnd, withRoom: withRoom}
	f.most = m.Slots
	f.own = r
	if behind {
		f.own = &SlotReservation{priority: math.MaxInt32}
	}
	return f
}

// goOnCollecting keeps to the hosts and runs that the reservation has chosen.
func (m *Matcher) goOnCollecting(r *SlotReservation, job *model.Job, behind bool) bool {
	r.awaited = slices.DeleteFunc(r.awaited, func(alloc *Allocation) bool {
		return !alloc.willEnd() && alloc.patienceEnds() <= m.cache.now
	})
	if len(r.hosts) == 0 || len(r.awaited) == 0 && !behind {
		return false
	}
	promised := r.At
	f := m.foresightFor(r, job, behind)
	// A daemon's restart must not undo what has been gathered.
	f.hopeful = true
	f.preferred = slices.Clone(r.hosts)
	f.sortByEnd(r.awaited)
	if !f.plan(r, r.awaited) {
		return false
	}
	// A later time would let more jobs in ahead.
	if promised != 0 && (r.At == 0 || r.At > promised) {
		r.At = promised
	}
	return true
}

func (m *Matcher) collectAfresh(r *SlotReservation, job *model.Job, behind bool) bool {
	f := m.foresightFor(r, job, behind)
	f.outlook = emptied
	hosts := f.nearest(slices.Values(f.sample()))
	f.outlook = present
	if len(hosts) == 0 {
		return false
	}
	// Those that hold a licence must end in any case, so their slots are the cheapest to wait for.
	holders := f.poolHolders(hosts[0])
	for _, alloc := range holders {
		f.preferred = append(f.preferred, alloc.first.host)
	}
	runs := slices.Clone(holders)
	for _, h := range hosts {
		runs = append(runs, f.runsToAwait(h)...)
	}
	if slices.ContainsFunc(holders, func(alloc *Allocation) bool { return f.end(alloc) == 0 }) {
		f.sortByEnd(runs[len(holders):])
	} else {
		f.sortByEnd(runs)
	}
	return f.plan(r, runs)
}

// plan fills in a reservation, by waiting for as few of the runs as will do.
func (f *foresight) plan(r *SlotReservation, runs []*Allocation) bool {
	defer f.unlift()
	once := func(yield func(*Allocation) bool) {
		for _, alloc := range runs {
			if !alloc.lifted && !yield(alloc) {
				return
			}
		}
	}
	if !f.foresee(f.roomyHosts, once) {
		return false
	}
	f.keepPlanned(r)
	r.awaited = nil
	r.patienceEnds = 0
	r.At = f.now
	ending := f.lifted
	f.unlift()
	r.behind = f.own != r && r.followEarlier()
	if len(ending) == 0 && !r.behind {
		f.Unreserve(r)
		return false
	}
	for _, alloc := range ending {
		if !r.countOn(alloc) {
			continue
		}
		r.awaited = append(r.awaited, alloc)
		r.patienceEnds = r.patienceEnds.OrSooner(alloc.patienceEnds())
		if end := f.end(alloc); end == 0 || r.At != 0 && end > r.At {
			r.At = end
		}
	}
	return true
}

// followEarlier puts At no sooner than that of the reservations which bind it, and reports whether there are any.
func (r *SlotReservation) followEarlier() (found bool) {
	var all keeps
	for _, h := range r.hosts {
		all = append(all, h.keeps...)
	}
	for _, c := range r.counters {
		all = append(all, c.keeps...)
	}
	for _, k := range all {
		if !r.outranks(k.reservation) {
			found = true
			if at := k.reservation.At; at == 0 || r.At != 0 && at > r.At {
				r.At = at
			}
		}
	}
	return found
}

// roomyHosts yields the preferred ones, and others until they offer more than the job could use.
func (f *foresight) roomyHosts(yield func(*Host) bool) {
	for _, h := range f.preferred {
		if !yield(h) {
			return
		}
	}
	for h := range f.withRoom {
		if f.offered >= 2*int(f.Slots) || !yield(h) {
			return
		}
	}
}

// sample returns enough hosts to choose from that would do if they were empty. It takes those with free slots first,
// and those that another job is collecting on last.
func (f *foresight) sample() (hosts []*Host) {
	const leastHosts = 8
	var contested []*Host
	offered := 0
	enough := func() bool { return len(hosts) >= leastHosts && offered >= 2*int(f.Slots) }
	consider := func(h *Host) {
		switch slots := int(f.offerButForPools(h)); {
		case slots == 0 || f.isAtLimitOn(h):
		case h.keeps.withheld() > 0:
			contested = append(contested, h)
		default:
			hosts = append(hosts, h)
			offered += slots
		}
	}
	for h := f.roomy.newest; h != nil && !enough(); h = h.older {
		consider(h)
	}
	for _, h := range f.HostCache.hosts {
		if enough() {
			break
		}
		if h.Free() == 0 {
			consider(h)
		}
	}
	if offered < int(f.Slots) {
		return append(hosts, contested...)
	}
	return hosts
}

// isAtLimitOn reports whether a limit keeps the job off the host, whatever room that has.
func (f *foresight) isAtLimitOn(h *Host) bool {
	f.drawOn(h)
	return slices.ContainsFunc(f.draws, func(d draw) bool {
		return d.counter.isLimit() && d.counter.Room() < d.amountFor(f.leastOn(h))
	})
}

// poolHolders returns the first runs to end that would make up what the job lacks of the pools that serve a host.
func (f *foresight) poolHolders(h *Host) (holders []*Allocation) {
	for _, f.uses = range f.Request.Usage {
		f.drawOn(h)
		for _, d := range f.draws {
			c := d.counter
			if !c.isPooled() || c.holders == nil {
				continue
			}
			kept, _ := f.keptFrom(c.keeps)
			lack := d.amountFor(f.Slots) + kept - f.roomOf(c)
			c.holders.Scan(func(held holder) bool {
				if lack > 0 && held.alloc.willEnd() && held.alloc.relieves(c) {
					holders = append(holders, held.alloc)
					lack -= held.amount
				}
				return lack > 0
			})
		}
	}
	return holders
}

// runsToAwait returns a host's: first those that have something there of which the job lacks, and then the oldest.
func (f *foresight) runsToAwait(h *Host) []*Allocation {
	f.uses = f.Request.Usage[0]
	f.drawOn(h)
	var lacking []*Counter
	for _, d := range f.draws {
		if !d.counter.isPooled() && f.roomOf(d.counter) < d.amountFor(min(f.Slots, h.Capacity)) {
			lacking = append(lacking, d.counter)
		}
	}
	uselessness := func(alloc *Allocation) (n int) {
		for _, c := range lacking {
			if !slices.ContainsFunc(alloc.charges, func(held charge) bool { return held.counter == c }) {
				n++
			}
		}
		return n
	}
	runs := slices.DeleteFunc(h.Allocations(), func(alloc *Allocation) bool { return !alloc.willEnd() })
	slices.SortFunc(runs, func(a, b *Allocation) int {
		if order := cmp.Or(uselessness(a)-uselessness(b), cmp.Compare(a.Run.AssignedAt, b.Run.AssignedAt)); order != 0 {
			return order
		}
		return a.Run.ID.Compare(b.Run.ID)
	})
	return runs
}

// sortByEnd leaves last, as they are, those of which nothing tells.
func (f *foresight) sortByEnd(runs []*Allocation) {
	slices.SortStableFunc(runs, func(a, b *Allocation) int {
		return cmp.Compare(cmp.Or(f.end(a), math.MaxInt64), cmp.Or(f.end(b), math.MaxInt64))
	})
}

// willEnd is false of a run that is over, and of one that may stand still for ever.
func (alloc *Allocation) willEnd() bool {
	return alloc.held && !alloc.Run.Stopped() && !alloc.Run.Unknown
}

// patienceEnds returns until when a run that a user has suspended is waited for all the same, or zero. Otherwise a
// moment's bstop would undo what another job has collected.
func (alloc *Allocation) patienceEnds() model.Time {
	const patience = 10 * time.Minute
	if r := alloc.Run; alloc.held && r.Suspended && r.Paused == 0 && !r.Unknown {
		return r.StoppedAt.Add(patience)
	}
	return 0
}

// expectedEnd goes by estimates too. It is zero if nothing tells, and may be past.
func (hc *HostCache) expectedEnd(alloc *Allocation) model.Time {
	if alloc.Run.Stopped() {
		return 0
	}
	return endOf(alloc.Run.AssignedAt.Add(alloc.Run.StoppedFor),
		model.Limits{Run: hc.config.ExpectedRunTime(alloc.Job)})
}

// Withholds reports whether it keeps anything from other jobs.
func (r *SlotReservation) Withholds() bool {
	withholds := func(ks keeps) bool {
		k := ks.of(r)
		return k != nil && k.withheld() > 0
	}
	return slices.ContainsFunc(r.hosts, func(h *Host) bool { return withholds(h.keeps) }) ||
		slices.ContainsFunc(r.counters, func(c *Counter) bool { return withholds(c.keeps) })
}

// Lacks returns a licence or the like, or GPUs, of which too little is free for the job, or "".
// EmptyHanded says that it lacks one, and that none of any such is free for it.
func (r *SlotReservation) Lacks() (name model.ResourceName, emptyHanded bool) {
	hasSome := false
	for _, c := range r.counters {
		k := c.keeps.of(r)
		if k == nil || c.resource == nil || c.resource.Name.IsSize() {
			continue
		}
		free := c.Room() - c.keeps.withheldFrom(r)
		hasSome = hasSome || free > 0
		if free < k.need {
			name = cmp.Or(name, c.resource.Name)
		}
	}
	return name, name != "" && !hasSome
}

// Gathers reports whether the jobs could use free slots on any host, however few.
func (m *Matcher) Gathers() bool {
	return m.Slots > 1 && m.Request.Span.Kind != resreq.SpanOneHost && !m.Request.spec.WholeHosts
}

// MayCollect is false of jobs that have an advance reservation, which no slot reservation binds.
func (m *Matcher) MayCollect() bool { return m.Request.spec.ReservationID == 0 }

// LimitInTheWay returns a limit that holds a job wherever it might go, if there is one: a user's own before any other.
func (m *Matcher) LimitInTheWay(job *model.Job) (limit Shortage) {
	t := m.begin(job, forOne, present)
	t.uses = m.Request.Usage[0]
	t.drawOn(nil)
	for _, d := range t.draws {
		need := d.amountFor(m.Slots)
		if d.use == nil && t.roomOf(d.counter) < need && (limit.Counter == nil || d.counter.Personal()) {
			limit = Shortage{d.counter, need}
		}
	}
	return limit
}
