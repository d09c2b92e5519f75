package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// survey works out how large each pool is, and what its guarantees come to, if anything that bears on it has changed.
func (hc *HostCache) survey() {
	g := &hc.guarantees
	if !hc.surveyIsDue() {
		return
	}
	if g.remapped {
		hc.recount(func() {})
	}
	for _, p := range g.pools {
		switch p.Kind {
		case model.OfSlots:
			hc.surveySlots(p.whole)
		case model.OfResource:
			hc.surveyResource(p.whole)
		default:
			hc.allot(p)
		}
	}
	g.stale = false
	g.remapped = false
	g.surveyedIn = hc.shape
}

func (hc *HostCache) surveyIsDue() bool {
	g := &hc.guarantees
	return len(g.pools) > 0 && (g.stale || g.surveyedIn != hc.shape || hc.changes.Switched)
}

// noteRelease is for a run that has left a host. A pool may have shrunk by that, or find a better host for an owner.
func (hc *HostCache) noteRelease(part *hostSlots) {
	for _, s := range part.host.stocks {
		hc.guarantees.stale = hc.guarantees.stale || s.pool.unsettled || part.host.usable() == 0
	}
}

// usable returns the slots of a host that a pool can count on.
func (h *Host) usable() int32 {
	if h.down != "" || h.outsideWindow {
		return 0
	}
	slots := h.Capacity
	for _, b := range h.inAdvance {
		if b.active {
			slots -= b.slots
		}
	}
	return max(0, slots)
}

// surveySlots counts of a host that takes no jobs only what its runs still have.
func (hc *HostCache) surveySlots(s *stock) {
	var capacity, usable, draining int
	s.everywhere = true
	for _, h := range hc.hosts {
		if !slices.Contains(h.stocks, s) {
			s.everywhere = s.everywhere && h.Capacity == 0
			continue
		}
		capacity += int(h.Capacity)
		usable += int(h.usable())
		if h.usable() > 0 {
			continue
		}
		for _, part := range h.hostSlots {
			if part.inAdvance == nil {
				draining += int(part.taken())
			}
		}
	}
	s.capacity = model.Amount(capacity) * model.One
	hc.resize(s, model.Amount(usable+draining)*model.One)
	hc.distribute(s, usable)
}

func (hc *HostCache) surveyResource(s *stock) {
	s.capacity = hc.Supply(s.resource).Total
	hc.distribute(s, int(s.capacity/model.One))
	hc.follow(s)
}

// follow gives the stock of a resource the room that this has just now, after any use outside the cluster.
// Whatever has changed that has told those who wait for it.
func (hc *HostCache) follow(s *stock) {
	if s.pool.Kind != model.OfResource {
		return
	}
	s.all.Total = s.capacity
	if r := hc.resources[s.resource]; r != nil && len(r.pools) > 0 {
		s.all.Total += hc.Supply(s.resource).Free - s.all.Room()
	}
	s.firm.Total = s.all.Total
}

func (hc *HostCache) resize(s *stock, size model.Amount) {
	for _, b := range s.balances() {
		hc.setTotal(&b.Counter, size)
	}
}

// distribute gives the owners their portions of a whole stock.
func (hc *HostCache) distribute(s *stock, units int) {
	for owner, g := range s.pool.Guarantees {
		hc.guarantee(s, owner, model.Amount(g.Of(units))*model.One)
	}
	s.retained = model.Amount(s.pool.retainedOf(units)) * model.One
}

func (p *guaranteePool) retainedOf(units int) int {
	if p.Loans == nil {
		return 0
	}
	return p.Loans.Retain.Of(units)
}

func (hc *HostCache) guarantee(s *stock, owner int, amount model.Amount) {
	for _, b := range s.balances() {
		hc.setTotal(&b.owned[owner], amount)
	}
}

// setTotal takes any change for growth: what one job loses by it, another gains.
func (hc *HostCache) setTotal(c *Counter, total model.Amount) {
	if c.Total != total {
		c.Total = total
		hc.moved(c, true)
		hc.markStale(c.balance.keeps)
	}
}
