package place

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// The ways in which a displacement looks for victims. Each leaves to a trial whether the job fits.

// pick takes the fewest candidates whose yield makes up what is missing: the
// first that is enough by itself, or else the largest and then again.
func (d *displacement) pick(
	candidates []*Allocation, yield func(*Allocation) model.Amount, missing func() model.Amount,
) bool {
	bySize := slices.Clone(candidates)
	slices.SortStableFunc(bySize, func(a, b *Allocation) int { return cmp.Compare(yield(b), yield(a)) })
	for lack := missing(); lack > 0; lack = missing() {
		for len(bySize) > 0 && bySize[0].lifted {
			bySize = bySize[1:]
		}
		if len(bySize) == 0 {
			return false
		}
		next := bySize[0]
		if yield(next) > lack {
			next = candidates[slices.IndexFunc(candidates, func(alloc *Allocation) bool {
				return !alloc.lifted && yield(alloc) >= lack
			})]
		}
		d.take(next)
	}
	return true
}

// freeResources makes up each shortage from runs that would give the resource back.
func (d *displacement) freeResources() bool {
	for short := d.shortage(); short.Counter != nil; short = d.shortage() {
		c := short.Counter
		yield := func(alloc *Allocation) model.Amount { return d.yield(alloc, c) }
		if !d.MayFree(c) || d.advance == nil && d.roomOf(c)+c.preemptable < short.Need {
			return false
		}
		holders := slices.DeleteFunc(slices.Collect(d.eachCandidate), func(alloc *Allocation) bool {
			return yield(alloc) == 0
		})
		if !d.pick(holders, yield, func() model.Amount { return short.Need - d.roomOf(c) }) {
			return false
		}
	}
	return true
}

// searchEachHost looks for the host that could take the whole job with the fewest victims. It stops where one will do.
func (d *displacement) searchEachHost(best *choice) {
	tried := map[*Host]bool{}
	var shared sharedHolders
	goOnAfter := func(h *Host) bool {
		if !tried[h] && h.Capacity >= d.Slots && d.unfit(h).Code == "" && h.down == "" {
			d.searchHost(best, h, &shared)
			d.spareFrom(0)
		}
		tried[h] = true
		return best.isBeatenBy(1)
	}
	for alloc := range d.eachCandidate {
		for part := range alloc.hostSlots {
			if !goOnAfter(part.host) {
				return
			}
		}
	}
	for _, h := range d.roomy {
		if !goOnAfter(h) {
			return
		}
	}
}

// searchHost makes up at once all that the job lacks on a host: of counters, and last of slots.
func (d *displacement) searchHost(best *choice, h *Host, shared *sharedHolders) {
	hosts := []*Host{h}
	local := d.candidatesOn(h)
	if len(local) > 0 {
		d.take(local[0])
		if d.consider(best, hosts) {
			return
		}
		d.spareFrom(0)
	}
	counters, lack := d.lackOn(h)
	candidates := slices.Concat(local, shared.of(d, counters, lack))
	slices.SortFunc(candidates, d.byLoss)
	candidates = slices.Compact(candidates)
	d.take(candidates...)
	if !d.fitsOn(hosts) {
		return
	}
	free, _ := d.freeOn(h)
	d.spareFrom(0)

	yield := func(alloc *Allocation, i int) model.Amount {
		if i < len(counters) {
			return d.yield(alloc, counters[i])
		}
		return alloc.slotsOn(func(other *Host) bool { return other == h })
	}
	// The slots that it lacks are those of all candidates, less what those would leave over.
	var slots model.Amount
	for _, alloc := range local {
		slots += yield(alloc, len(counters))
	}
	if !d.Request.IsExclusive() {
		slots = max(0, slots-model.Amount(free-d.Slots))
	}
	lack = append(lack, slots)
	d.take(cover(optionsAmong(candidates, lack, yield), lack)...)
	if !d.consider(best, hosts) { // for a reason that is no amount, such as its select[]
		d.take(candidates...)
		d.consider(best, hosts)
	}
}

// lackOn returns the counters of which the whole job would lack some on a host, and how much.
func (d *displacement) lackOn(h *Host) (counters []*Counter, lack amounts) {
	d.drawOn(h)
	for _, draw := range d.draws {
		if short := draw.fixed + times(draw.perSlot, d.Slots) - d.roomOf(draw.counter); short > 0 {
			counters = append(counters, draw.counter)
			lack = append(lack, short)
		}
	}
	return counters, lack
}

// sharedHolders are the runs worth preempting for counters that hosts share. They are kept from host to host.
type sharedHolders struct {
	counters []*Counter
	runs     []*Allocation
}

func (s *sharedHolders) of(d *displacement, counters []*Counter, lack amounts) []*Allocation {
	var shared []*Counter
	var sharedLack amounts
	for i, c := range counters {
		if c.host == nil {
			shared = append(shared, c)
			sharedLack = append(sharedLack, lack[i])
		}
	}
	if len(shared) == 0 {
		return nil
	}
	if !slices.Equal(shared, s.counters) {
		*s = sharedHolders{counters: shared}
		yield := func(alloc *Allocation, i int) model.Amount { return d.yield(alloc, shared[i]) }
		for _, o := range optionsAmong(slices.Collect(d.eachCandidate), sharedLack, yield) {
			s.runs = append(s.runs, o.alloc)
		}
	}
	return s.runs
}

// searchExhaustively tries every smaller set of victims, if there are few candidates.
func (d *displacement) searchExhaustively(best *choice) {
	const mostCandidates = 10
	var candidates []*Allocation
	for alloc := range d.eachCandidate {
		if len(candidates) == mostCandidates {
			return
		}
		candidates = append(candidates, alloc)
	}
	d.take(candidates...)
	hosts := d.hostsInPlay()
	fits := d.consider(best, hosts)
	d.spareFrom(0)
	for set := uint(1); fits && set < 1<<len(candidates); set++ {
		if !best.isBeatenBy(bits.OnesCount(set)) {
			continue
		}
		for i, alloc := range candidates {
			if set&(1<<i) != 0 {
				d.take(alloc)
			}
		}
		d.consider(best, hosts)
		d.spareFrom(0)
	}
}

// freeManyHosts chooses among the first candidates, and among all only if those will not do.
func (d *displacement) freeManyHosts() bool {
	fit := map[*Host]bool{}
	yield := func(alloc *Allocation) model.Amount {
		return alloc.slotsOn(func(h *Host) bool {
			if _, known := fit[h]; !known {
				fit[h] = d.unfit(h).Code == "" && h.down == ""
			}
			return fit[h]
		})
	}
	before, few := len(d.victims), 256+4*int(d.Slots)
	for _, most := range [...]int{few, -1} {
		var candidates []*Allocation
		for alloc := range d.eachCandidate {
			if yield(alloc) > 0 || len(alloc.reclaimable()) > 0 {
				candidates = append(candidates, alloc)
				if len(candidates) == most {
					break
				}
			}
		}
		if d.pick(candidates, yield, d.tally()) {
			return true
		}
		d.spareFrom(before)
		if len(candidates) < few {
			break
		}
	}
	return false
}

// tally returns a count of the slots still missing, which looks only at the hosts of each new victim.
func (d *displacement) tally() func() model.Amount {
	offers := map[*Host]int32{}
	offered := int32(0)
	counted := 0
	look := func(h *Host) (grew bool) {
		slots, _ := d.offerOn(h)
		if span := d.Request.Span; span.Kind == resreq.SpanTile && span.Slots > 0 {
			slots = min(slots, span.Slots)
		}
		grew = slots > offers[h]
		offered += slots - offers[h]
		offers[h] = slots
		return grew
	}
	for _, h := range d.roomy {
		look(h)
	}
	return func() model.Amount {
		grew := false
		for ; counted < len(d.victims); counted++ {
			for part := range d.victims[counted].hostSlots {
				grew = look(part.host) || grew
			}
		}
		if grew && offered >= d.Slots && d.fits() {
			return 0
		}
		return model.Amount(max(1, d.Slots-offered))
	}
}
