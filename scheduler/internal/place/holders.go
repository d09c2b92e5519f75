package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// These say who has what of a counter, and who could draw on it. No decision rests on them.

// Location is what some hosts share of a resource: a list of the ResourceMap's, or "all".
type Location struct {
	Resource model.ResourceName
	Hosts    model.HostList
}

func (c *Counter) countUser(user model.UserName, amount model.Amount) {
	if c.resource == nil || c.host != nil {
		return
	}
	if c.byUser == nil {
		c.byUser = map[model.UserName]model.Amount{}
	}
	c.byUser[user] += amount
	if c.byUser[user] == 0 {
		delete(c.byUser, user)
	}
}

// HeldOf returns what the run has of some counters just now.
func (alloc *Allocation) HeldOf(counters []*Counter) (held model.Amount) {
	for i := range alloc.charges {
		if c := &alloc.charges[i]; slices.Contains(counters, c.counter) && alloc.holds(c) {
			held += c.amount
		}
	}
	return held
}

// CountersAt returns that of a location or, if it has no Hosts, those of all that the resource has.
func (hc *HostCache) CountersAt(at Location) (counters []*Counter) {
	if r := hc.resources[at.Resource]; r != nil {
		for _, p := range r.pools {
			if at.Hosts == "" || p.written == at.Hosts {
				counters = append(counters, &p.Counter)
			}
		}
	}
	return counters
}

// CountersOfLimit returns the one that a LimitUsage has described, if that is still there.
func (hc *HostCache) CountersOfLimit(u LimitUsage) (counters []*Counter) {
	for _, r := range hc.limits.rules {
		c := hc.limits.counters[limitKey{r, consumer{u.User, u.Queue, u.Project}, hc.byName[u.Host]}]
		if c != nil && r.Limit == u.Limit && r.Resource == u.Resource {
			counters = append(counters, c)
		}
	}
	return counters
}

// CountersOfOwner returns the one of what a service class has of a guarantee pool of slots or of a resource.
func (hc *HostCache) CountersOfOwner(pool string, class model.ServiceClassName) []*Counter {
	for _, p := range hc.guarantees.pools {
		if owner := p.Owner(class); p.Name == pool && p.whole != nil && owner >= 0 {
			return []*Counter{&p.whole.all.owned[owner]}
		}
	}
	return nil
}

// IsSplit reports whether it depends on a job's host which amount of a shared resource it draws on.
func (hc *HostCache) IsSplit(name model.ResourceName) bool {
	r := hc.resources[name]
	return r != nil && len(r.pools) > 0 && !r.pools[0].wide
}

// KnowsDraws reports whether MayDrawOn can answer without a look at the hosts.
func (hc *HostCache) KnowsDraws(req *Request, at Location) bool {
	_, known := req.draws[at]
	return known && req.drawsIn == hc.shape
}

// MayDrawOn reports whether the request allows any host of a location, whatever that is doing now.
func (hc *HostCache) MayDrawOn(req *Request, at Location) bool {
	if req.draws == nil || req.drawsIn != hc.shape {
		req.draws = map[Location]bool{}
		req.drawsIn = hc.shape
	}
	if r := hc.resources[at.Resource]; r != nil && !hc.KnowsDraws(req, at) {
		req.draws[at] = slices.ContainsFunc(hc.hosts, func(h *Host) bool {
			p := r.poolOf(h)
			return p != nil && p.written == at.Hosts && h.Capacity > 0 && req.mayUse(h) && h.In(req.asked) &&
				req.Selects(&view{HostCache: hc, host: h, outlook: ideal}, req.spec.LocalType)
		})
	}
	return req.draws[at]
}
