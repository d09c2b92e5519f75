package place

import (
	"cmp"
	"iter"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// foresight is a trial that imagines runs ending until its job fits.
type foresight struct {
	*trial
	// end is when a run is taken to end, or zero if nothing tells.
	end func(*Allocation) model.Time
	// spared, if set, names hosts to leave alone. preferred are filled before any others.
	spared    func(*Host) bool
	preferred []*Host
	// withRoom is set for a job that collects, and has the hosts that it could use now.
	withRoom iter.Seq[*Host]

	// lifted are the runs that it has imagined gone, and at is when the last of them is, or zero.
	lifted []*Allocation
	at     model.Time

	// hosts have something to offer by then.
	hosts   []*Host
	offers  map[*Host]int32
	offered int
	changed bool
}

// foresee takes runs away in the given order. If it reports true, the trial has what the job would take.
// Either way the caller must unlift.
func (f *foresight) foresee(roomy iter.Seq[*Host], runs iter.Seq[*Allocation]) (fits bool) {
	f.offers = map[*Host]int32{}
	f.at = f.now
	for h := range roomy {
		f.look(h)
	}
	for alloc := range runs {
		// All that end at one time are gone before the job is tried.
		end := f.end(alloc)
		if (end == 0 || end > f.at) && f.fits() {
			return true
		}
		if end == 0 || f.at != 0 && end > f.at {
			f.startAt(end)
		}
		f.lift(alloc)
	}
	return f.fits()
}

// startAt moves the job's own end too, since that decides which advance reservations it would run into.
func (f *foresight) startAt(at model.Time) {
	if at != 0 && f.ends != 0 {
		f.ends = f.ends.Add(at.Sub(f.at))
	}
	f.expectedEnd = 0 // it backfills nothing by then
	f.at = at
}

func (f *foresight) lift(alloc *Allocation) {
	alloc.lift(+1)
	alloc.handOver(+1)
	f.lifted = append(f.lifted, alloc)
	for h := range alloc.Hosts {
		f.look(h)
	}
	f.changed = f.changed || slices.ContainsFunc(alloc.charges, func(c charge) bool { return c.counter.isPooled() })
}

func (f *foresight) unlift() {
	f.reset()
	for _, alloc := range f.lifted {
		alloc.lift(-1)
		alloc.handOver(-1)
	}
	f.lifted = nil
}

func (f *foresight) look(h *Host) {
	if f.spared != nil && f.spared(h) {
		return
	}
	before, seen := f.offers[h]
	if slots := f.offerButForPools(h); slots > before {
		f.offers[h] = slots
		f.offered += int(slots - before)
		f.changed = true
		if !seen {
			f.hosts = append(f.hosts, h)
		}
	}
}

// offerButForPools is bestOffer if there were no end of what hosts share.
func (t *trial) offerButForPools(h *Host) int32 {
	t.poolsAbound = true
	defer func() { t.poolsAbound = false }()
	return t.bestOffer(h)
}

func (f *foresight) fits() bool {
	if !f.changed || f.offered < int(f.Slots) {
		return false
	}
	f.changed = false
	hosts := f.inOrder(f.hosts)
	slices.SortStableFunc(hosts, func(a, b *Host) int {
		return cmp.Compare(uint(slices.Index(f.preferred, a)), uint(slices.Index(f.preferred, b)))
	})
	return f.spread(slices.Values(hosts))
}

// nearest returns those of the hosts that would do if they were empty, those that lack least first.
// While a reservation keeps others off them they only come nearer. The outlook must be emptied.
func (t *trial) nearest(among iter.Seq[*Host]) (hosts []*Host) {
	nearness := map[*Host]float64{}
	for h := range among {
		wanted := min(t.offerButForPools(h), t.Slots)
		if wanted == 0 {
			continue
		}
		if t.Request.IsExclusive() {
			wanted = h.Capacity
		}
		near := min(1, float64(h.Free())/float64(wanted))
		t.uses = t.Request.Usage[0]
		t.drawOn(h)
		for _, d := range t.draws {
			if !d.counter.isPooled() {
				near = min(near, float64(d.counter.Room())/float64(max(1, d.amountFor(min(wanted, t.Slots)))))
			}
		}
		hosts = append(hosts, h)
		nearness[h] = near
	}
	hosts = t.inOrder(hosts)
	slices.SortStableFunc(hosts, func(a, b *Host) int { return cmp.Compare(nearness[b], nearness[a]) })
	return hosts
}
