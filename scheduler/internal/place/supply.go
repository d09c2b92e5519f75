package place

import (
	"cmp"
	"math"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Supply is how much the cluster has of a resource, on the hosts that work.
type Supply struct{ Total, Free model.Amount }

// Supply returns that of a consumable resource, or of slots.
func (hc *HostCache) Supply(name model.ResourceName) (s Supply) {
	r := hc.resources[name]
	switch {
	case name == model.Slots:
		return Supply{hc.totalOnHosts(name), model.Amount(hc.FreeSlots) * model.One}
	case r == nil:
	case len(r.pools) == 0:
		s.Total = hc.totalOnHosts(name)
		s.Free = max(0, s.Total-r.held)
	default:
		for _, p := range r.pools {
			s.Total += p.size()
			s.Free += max(0, p.Room())
		}
	}
	return s
}

// totalOnHosts is remembered until a host changes its shape, or begins or ceases to work.
func (hc *HostCache) totalOnHosts(name model.ResourceName) model.Amount {
	if hc.totals == nil || hc.totalledIn != hc.shape {
		hc.totals = map[model.ResourceName]model.Amount{}
		hc.totalledIn = hc.shape
	}
	total, known := hc.totals[name]
	if known {
		return total
	}
	for _, h := range hc.hosts {
		switch {
		case h.Capacity == 0 || h.IsDown() && !h.HasRuns():
		case name == model.Slots:
			total += model.Amount(h.Capacity) * model.One
		default:
			total = min(total+hc.counter(hc.resources[name], h).size(), unbounded)
		}
	}
	hc.totals[name] = total
	return total
}

// holder is a run that has some of a pool.
type holder struct {
	end    model.Time
	alloc  *Allocation
	amount model.Amount
}

func (h holder) before(other holder) bool {
	a, b := h.alloc.Run, other.alloc.Run
	return cmp.Or(cmp.Compare(h.end, other.end), cmp.Compare(a.AssignedAt, b.AssignedAt), a.ID.Compare(b.ID)) < 0
}

// countHolder lists a run among those of a pool that it will give back, or with -1 takes it out.
func (hc *HostCache) countHolder(alloc *Allocation, held *charge, sign int32) {
	c := held.counter
	if !c.isPooled() || c.isSpent() || c.isOwned() {
		return
	}
	if c.holders == nil {
		c.holders = btree.NewBTreeGOptions(holder.before, btree.Options{NoLocks: true})
	}
	entry := holder{cmp.Or(hc.expectedEnd(alloc), math.MaxInt64), alloc, held.amount}
	if sign > 0 {
		c.holders.Set(entry)
	} else {
		c.holders.Delete(entry)
	}
}
