package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// GuaranteeUsage describes a pool in its own units: slots, hosts, packages or those of its resource.
type GuaranteeUsage struct {
	Pool *model.GuaranteePool
	// Total leaves out the hosts that take no jobs.
	Total, Free int
	// Lent is what others have of the owners' guarantees.
	Lent int
	// Hosts is nil for a pool of a resource.
	Hosts []model.HostName
	// Owners are in the order of the pool's Guarantees.
	Owners []OwnerUsage
}

// OwnerUsage is one service class's part of a GuaranteeUsage.
type OwnerUsage struct {
	// Used is all that its runs have of the pool, which may be more than Guaranteed.
	Guaranteed, Used int
	// Unused is what its runs do not have of its guarantee.
	Unused int
	// Waits says that some of its jobs wait for room.
	Waits bool
	// Hosts are those that it is allotted, in a pool of hosts or packages.
	Hosts []model.HostName
	// UsedOn divides Used among the hosts, in such a pool.
	UsedOn map[model.HostName]int
}

// GuaranteeUsages describes all pools, in the order of the configuration.
func (hc *HostCache) GuaranteeUsages() (all []GuaranteeUsage) {
	for _, p := range hc.guarantees.pools {
		u := GuaranteeUsage{Pool: p.GuaranteePool, Owners: make([]OwnerUsage, len(p.Guarantees))}
		for owner := range u.Owners {
			u.Owners[owner] = OwnerUsage{Waits: p.demand[owner] > 0, UsedOn: map[model.HostName]int{}}
		}
		if p.whole != nil {
			hc.describeWhole(&u, p.whole)
		}
		for _, l := range hc.lots(p) {
			u.addLot(l)
		}
		all = append(all, u)
	}
	return all
}

func (hc *HostCache) describeWhole(u *GuaranteeUsage, s *stock) {
	whole := func(amount model.Amount) int { return int(max(0, amount) / model.One) }
	if s.pool.Kind == model.OfResource {
		supply := hc.Supply(s.resource)
		u.Total = whole(supply.Total)
		u.Free = whole(supply.Free)
	}
	for _, h := range hc.hosts {
		if s.pool.Kind == model.OfSlots && slices.Contains(h.stocks, s) {
			u.Hosts = append(u.Hosts, h.Name)
			u.Total += int(h.usable())
			u.Free = whole(s.all.Room())
		}
	}
	unused := 0
	for i, g := range s.pool.Guarantees {
		owner := &u.Owners[i]
		owner.Guaranteed = g.Of(u.Total)
		owner.Used = whole(s.all.owned[i].Used + model.One - 1)
		owner.Unused = max(0, owner.Guaranteed-owner.Used)
		unused += owner.Unused
	}
	u.Lent = max(0, min(unused, u.Total)-u.Free)
}

func (u *GuaranteeUsage) addLot(l *lot) {
	free := min(l.units, l.inUnits(func(s *stock) model.Amount { return s.capacity - s.all.Used }))
	u.Hosts = append(u.Hosts, l.host.Name)
	u.Total += l.units
	u.Free += free
	unused := 0
	for i, allotted := range l.earlier {
		owner := &u.Owners[i]
		owner.Guaranteed += allotted
		used := l.usedBy(i)
		owner.Used += used
		owner.Unused += max(0, allotted-used)
		unused += max(0, allotted-used)
		if used > 0 {
			owner.UsedOn[l.host.Name] = used
		}
		if allotted > 0 {
			owner.Hosts = append(owner.Hosts, l.host.Name)
		}
	}
	u.Lent += max(0, unused-free)
}
