package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// What guarantees mean for one job in a trial.

// heedsGuarantees is false of a job in an advance reservation, whose slots are in no pool.
func (t *trial) heedsGuarantees() bool {
	return t.advance == nil && !t.Request.broad && !t.Request.queue.IgnoresGuarantees
}

// drawOnStocks follows the draws on resources, which say what the job would take of those.
func (t *trial) drawOnStocks(h *Host) {
	for _, s := range h.stocks {
		d, bears := t.drawOfStock(s, h)
		if !bears {
			continue
		}
		for _, b := range s.balancesFor(t.Request.queue.Name, t.Loan) {
			// Of all balances, only these change with nothing but their host.
			if t.depth == forOne || b == &s.firm && b.host != nil {
				d.counter = &b.Counter
				t.draws = append(t.draws, d)
			}
		}
	}
}

func (t *trial) drawOfStock(s *stock, h *Host) (d draw, bears bool) {
	switch i := slices.IndexFunc(t.uses, func(u resreq.Use) bool { return u.Resource == s.resource }); {
	case i >= 0:
		t.follow(s)
		return draw{fixed: t.draws[i].fixed, perSlot: t.draws[i].perSlot}, true
	case s.resource != model.Slots:
		return d, false
	case !t.spec.Exclusive:
		d.perSlot = model.One
	case h.planned == 0:
		d.fixed = times(model.One, h.Capacity)
	}
	return d, true
}

// roomIn returns how much of a balance's room a job of the class may take.
func (v *view) roomIn(b *balance, class model.ServiceClassName, room model.Amount) model.Amount {
	if v.outlook == ideal {
		room = b.capacity
	}
	var own, unused, kept model.Amount
	for i, g := range b.pool.Guarantees {
		lacking := max(0, v.room(&b.owned[i]))
		if g.Owner == class {
			own = lacking
			continue
		}
		unused += lacking
		if v.outlook != ideal {
			kept += b.wanted(i, lacking)
		}
	}
	if b == &b.firm {
		kept = unused
	}
	kept = max(kept, min(unused, b.retained))
	// Where there is too little for all owners, each may still have its own.
	return max(room-kept, min(room, own))
}

// lackingOf returns how much more of a balance, or of a resource, the job's class is guaranteed.
func (t *trial) lackingOf(c *Counter) (lacking model.Amount) {
	for _, p := range t.guarantees.pools {
		switch owner := p.Owner(t.spec.ServiceClass); {
		case owner < 0:
		case c.balance != nil && c.balance.pool == p:
			return c.balance.owned[owner].RoomFor(false)
		case c.resource != nil && p.Kind == model.OfResource && p.Resource == c.resource.Name:
			return p.whole.all.owned[owner].RoomFor(false)
		}
	}
	return 0
}

// mayTakeOwed reports whether the job may have the slots of a preempted run, since those are its class's guarantee.
func (t *trial) mayTakeOwed(alloc *Allocation) bool {
	// That changes with other hosts too.
	if t.depth == forAll {
		return t.HasGuarantees()
	}
	return t.entitled && alloc.Job.ServiceClass() != t.spec.ServiceClass && !t.guaranteesLetResume(alloc)
}

// isEntitledOn reports whether the job would be within a guarantee of its class on a host. No reservation of another
// class's job then binds it.
func (t *trial) isEntitledOn(h *Host) bool {
	return t.spec.ServiceClass != "" && slices.ContainsFunc(h.stocks, func(s *stock) bool {
		owner := s.pool.Owner(t.spec.ServiceClass)
		need := t.needOf(s.resource)
		if s.pool.whole == nil {
			need = min(need, 1)
		}
		return owner >= 0 && need > 0 && t.room(&s.all.owned[owner]) >= need
	})
}

// isOthersGuarantee spares a look at every host, when a stock that the job cannot do without has too little for it.
func (t *trial) isOthersGuarantee() bool {
	if t.depth == forAll || !t.heedsGuarantees() {
		return false
	}
	for _, p := range t.guarantees.pools {
		if p.Kind != model.OfSlots || !p.whole.everywhere {
			continue
		}
		for _, b := range p.whole.balancesFor(t.Request.queue.Name, t.Loan) {
			if t.roomOf(&b.Counter) < t.needOf(model.Slots) {
				return true
			}
		}
	}
	return false
}

// isOutsideGuarantees reports whether a host has nothing for the matcher's class, which has guarantees on others.
func (m *Matcher) isOutsideGuarantees(h *Host) bool {
	class := m.Request.spec.ServiceClass
	owns := func(p *guaranteePool) bool { return p.Kind != model.OfResource && p.Owner(class) >= 0 }
	return class != "" && slices.ContainsFunc(m.cache.guarantees.pools, owns) &&
		!slices.ContainsFunc(h.stocks, func(s *stock) bool {
			return owns(s.pool) && s.all.owned[s.pool.Owner(class)].Total > 0
		})
}

// isOwner reports whether a class has any guarantee. Only some queues may preempt its runs.
func (hc *HostCache) isOwner(class model.ServiceClassName) bool {
	return class != "" &&
		slices.ContainsFunc(hc.guarantees.pools, func(p *guaranteePool) bool { return p.Owner(class) >= 0 })
}

// relieves reports whether a run's end would leave more of a counter to others than its owner.
func (alloc *Allocation) relieves(c *Counter) bool {
	if c.balance == nil {
		return true
	}
	owner := c.balance.pool.Owner(alloc.Job.ServiceClass())
	return owner < 0 || c.balance.owned[owner].Room() < 0
}

// MayTakeWhatIsOwed reports whether its jobs may come before suspended runs, by preemption or by a guarantee.
func (m *Matcher) MayTakeWhatIsOwed() bool {
	return len(m.Request.queue.Preempts) > 0 || m.cache.isOwner(m.Request.spec.ServiceClass)
}
