package place

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// SetConsumable adds or changes a live resource.
func (hc *HostCache) SetConsumable(live model.Consumable) {
	r := hc.resources[live.Name]
	if r == nil || r.live == nil {
		r = &resource{Resource: model.Resource{Name: live.Name, Kind: model.Numeric, Consumable: true}, live: &live}
		r.pools = []*pool{{Counter: Counter{resource: r, wide: true}, written: "all"}}
		if live.Poll.Command != "" {
			r.pools[0].measure = polledMeasure()
		}
		hc.recount(func() { hc.resources[live.Name] = r })
	}
	c := &r.pools[0].Counter
	r.live = &live
	c.Total = live.Total
	c.Spent = live.Spent
	if live.Lapsed {
		hc.lapse(c)
	} else if c.measure.known {
		hc.measured(c, live.Outside, live.PolledAt)
	}
	hc.shape++
	hc.moved(c, true)
}

// Polled says that a consumable's poll has found what it found before.
func (hc *HostCache) Polled(name model.ResourceName, at model.Time) {
	r := hc.resources[name]
	hc.measured(&r.pools[0].Counter, r.live.Outside, at)
}

// RemoveResource removes a live resource or a label.
func (hc *HostCache) RemoveResource(name model.ResourceName) {
	if hc.labels[name] != nil {
		delete(hc.labels, name)
		hc.describeHosts()
		hc.reshape()
		return
	}
	hc.recount(func() { delete(hc.resources, name) })
}

// Consumable returns the live resource of that name as it stands.
func (hc *HostCache) Consumable(name model.ResourceName) (live model.Consumable, found bool) {
	if r := hc.resources[name]; r != nil && r.live != nil {
		live = *r.live
		found = true
		live.Spent = r.pools[0].Spent
	}
	return live, found
}

// Consumables returns all, by name.
func (hc *HostCache) Consumables() (all []model.Consumable) {
	for _, name := range slices.Sorted(maps.Keys(hc.resources)) {
		if live, found := hc.Consumable(name); found {
			all = append(all, live)
		}
	}
	return all
}

// HasSpent reports whether a run has taken anything for good.
func (hc *HostCache) HasSpent(run *model.Run) bool {
	return run.Allocation != nil && slices.ContainsFunc(run.Allocation.Holdings, func(h model.Holding) bool {
		r := hc.resources[h.Resource]
		return r != nil && r.spends()
	})
}

// Spend books what a run takes for good, or with -1 gives back what one never used.
// In a round, a resource is set before any run is assigned.
func (hc *HostCache) Spend(run *model.Run, sign model.Amount) {
	if run.Allocation == nil {
		return
	}
	for _, holding := range run.Allocation.Holdings {
		if r := hc.resources[holding.Resource]; r != nil && r.spends() && (sign > 0 || run.AssignedAt >= r.live.SetAt) {
			r.pools[0].Spent = max(0, r.pools[0].Spent+sign*holding.Amount)
			hc.moved(&r.pools[0].Counter, sign < 0)
		}
	}
}
