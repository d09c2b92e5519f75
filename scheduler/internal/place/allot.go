package place

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// lot is a host of a pool of hosts or packages, while that is being allotted.
type lot struct {
	host   *Host
	stocks []*stock
	units  int
	// These are by owner: the units in force, and those that are to be.
	earlier, allotted []int
}

// unitOf returns how much of a stock of the host's makes one of the pool's units.
func (p *guaranteePool) unitOf(s *stock) model.Amount {
	switch {
	case p.Kind == model.OfHosts:
		return s.capacity
	case s.resource == model.Slots:
		return times(model.One, p.Package.Slots)
	}
	return p.Package.Memory.Amount()
}

// inUnits returns the fewest whole units that some amount of each of its stocks makes.
func (l *lot) inUnits(amount func(*stock) model.Amount) int {
	units := model.MaxHostSlots
	for _, s := range l.stocks {
		units = min(units, int(max(0, amount(s))/s.pool.unitOf(s)))
	}
	return units
}

// usedBy returns the units of which an owner's runs have any part.
func (l *lot) usedBy(owner int) int {
	return l.units - l.inUnits(func(s *stock) model.Amount {
		return model.Amount(l.units)*s.pool.unitOf(s) - s.all.owned[owner].Used
	})
}

// clearFor returns the units that an owner could have once all loans had ended.
func (l *lot) clearFor(owner int) int {
	return l.inUnits(func(s *stock) model.Amount {
		room := s.firm.Room() + s.firm.owned[owner].Used
		for other, units := range l.allotted {
			if other != owner {
				room -= max(0, model.Amount(units)*s.pool.unitOf(s)-s.firm.owned[other].Used)
			}
		}
		return room
	})
}

// lots has the hosts of a pool, by name, with what they are allotted now.
func (hc *HostCache) lots(p *guaranteePool) (lots []*lot) {
	for _, h := range hc.hosts {
		stocks := p.onHost[h]
		if len(stocks) == 0 || !slices.Contains(h.stocks, stocks[0]) {
			continue
		}
		owners := len(p.Guarantees)
		l := &lot{host: h, stocks: stocks, earlier: make([]int, owners), allotted: make([]int, owners)}
		for _, s := range stocks {
			s.capacity = times(model.One, h.Capacity)
			if s.resource == model.Memory {
				s.capacity = h.Memory.Amount()
			}
		}
		if h.usable() == h.Capacity {
			l.units = l.inUnits(func(s *stock) model.Amount { return s.capacity })
		}
		for owner := range owners {
			l.earlier[owner] = l.inUnits(func(s *stock) model.Amount { return s.all.owned[owner].Total })
		}
		lots = append(lots, l)
	}
	return lots
}

// allot puts each guarantee of a pool of hosts or packages where it is soonest met. An owner keeps what it has, and
// gets the first host to come clear in place of one that is lost.
func (hc *HostCache) allot(p *guaranteePool) {
	lots := hc.lots(p)
	units := 0
	for _, l := range lots {
		units += l.units
		for _, s := range l.stocks {
			hc.resize(s, s.capacity)
		}
	}
	lacking := make([]int, len(p.Guarantees))
	for owner, g := range p.Guarantees {
		lacking[owner] = g.Of(units)
	}
	// pass allots each owner up to most on each host, and reports whether that was anything.
	pass := func(most func(l *lot, owner int) int) (some bool) {
		for owner := range lacking {
			for i := 0; i < len(lots) && lacking[owner] > 0; i++ {
				l := lots[i]
				more := max(0, min(most(l, owner)-l.allotted[owner], lacking[owner], l.spare()))
				l.allotted[owner] += more
				lacking[owner] -= more
				some = some || more > 0
			}
		}
		return some
	}
	pass(func(l *lot, owner int) int { return min(l.clearFor(owner), l.earlier[owner], l.usedBy(owner)) })
	pass(func(l *lot, owner int) int {
		if p.demand[owner] > 0 {
			return 0 // what it is allotted is about to be used
		}
		return min(l.clearFor(owner), l.usedBy(owner))
	})
	pass(func(l *lot, owner int) int { return min(l.clearFor(owner), l.earlier[owner]) })
	slices.SortStableFunc(lots, func(a, b *lot) int {
		return cmp.Or(cmp.Compare(a.stocks[0].firm.Used, b.stocks[0].firm.Used), cmp.Compare(a.host.used, b.host.used))
	})
	pass((*lot).clearFor)
	p.unsettled = pass(func(l *lot, _ int) int { return l.units })
	for owner, demand := range p.demand {
		p.unsettled = p.unsettled ||
			demand == 0 && slices.ContainsFunc(lots, func(l *lot) bool { return l.usedBy(owner) > l.allotted[owner] })
	}
	hc.enact(lots, p.retainedOf(units))
}

func (l *lot) spare() int {
	spare := l.units
	for _, units := range l.allotted {
		spare -= units
	}
	return spare
}

// enact retains the first units that are allotted, by their hosts' names.
func (hc *HostCache) enact(lots []*lot, retained int) {
	slices.SortFunc(lots, func(a, b *lot) int { return cmp.Compare(a.host.Name, b.host.Name) })
	for _, l := range lots {
		here := min(retained, l.units-l.spare())
		retained -= here
		for _, s := range l.stocks {
			unit := s.pool.unitOf(s)
			for owner, units := range l.allotted {
				hc.guarantee(s, owner, model.Amount(units)*unit)
			}
			s.retained = model.Amount(here) * unit
		}
	}
}
