package place

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// resource is one that is counted or that the site has declared.
type resource struct {
	model.Resource
	// live is set if an administrator keeps it, rather than the configuration.
	live  *model.Consumable
	pools []*pool
	// held is what runs have of it, wherever.
	held model.Amount
}

type pool struct {
	Counter
	written model.HostList
	hosts   *resreq.Hosts
	// text is its value, if that is no number.
	text string
}

func (r *resource) spends() bool { return r.live != nil && r.live.NonReplenishable }

// declareResources keeps the live ones, which win over the configuration's of the same name.
func (hc *HostCache) declareResources() {
	earlier := hc.resources
	hc.resources = map[model.ResourceName]*resource{}
	for _, name := range [...]model.ResourceName{model.Memory, model.Swap, model.Temp, model.GPUs} {
		builtin, _ := resreq.Builtin(name)
		hc.resources[name] = &resource{Resource: builtin}
	}
	hc.resources[model.Pinned] = &resource{Resource: pinned}
	for _, declared := range hc.config.Resources {
		r := &resource{Resource: declared}
		for _, p := range declared.Pools {
			hosts, _ := resreq.ParseHosts(p.Hosts, hc.config.ShortName) // the configuration has been checked
			r.pools = append(r.pools, &pool{
				Counter: r.newCounter(p.Value), written: p.Hosts, hosts: hosts, text: p.Value,
			})
			r.pools[0].wide = len(declared.Pools) == 1 && hosts.IsAll()
		}
		hc.resources[r.Name] = r
	}
	for name, r := range earlier {
		if r.live != nil {
			r.pools[0].watched = false
			hc.resources[name] = r
		}
	}
}

// newCounter makes one of a site's resource. A dynamic one has nothing until it is reported.
func (r *resource) newCounter(value string) Counter {
	c := Counter{resource: r, Total: r.totalOf(value)}
	if r.Dynamic {
		c.measure = polledMeasure()
	}
	return c
}

func (r *resource) totalOf(value string) model.Amount {
	if r.Dynamic && value == "" {
		return unbounded
	}
	return parseAmount(value)
}

func parseAmount(value string) model.Amount {
	n, _ := strconv.ParseFloat(value, 64) // what is no number is none
	return model.AmountOf(n)
}

func (r *resource) poolOf(h *Host) *pool {
	for _, p := range r.pools {
		if p.wide || h.In(p.hosts) {
			return p
		}
	}
	return nil
}

// counter returns what a job on the host would draw the resource from.
func (hc *HostCache) counter(r *resource, h *Host) *Counter {
	if p := r.poolOf(h); p != nil {
		return &p.Counter
	}
	for _, c := range h.own {
		if c.resource == r {
			return c
		}
	}
	c := &Counter{resource: r}
	if !r.Name.IsSize() {
		*c = r.newCounter("")
	}
	c.host = h
	c.Total = hc.ownTotal(h, r)
	h.own = append(h.own, c)
	c.measureSize(h.Load)
	return c
}

func (hc *HostCache) ownTotal(h *Host, r *resource) model.Amount {
	switch value, given := h.values[r.Name]; {
	case r.Name == model.Memory:
		return h.Memory.Amount()
	case r.Name == model.Swap:
		return h.Swap.Amount()
	case r.Name == model.Temp && h.Load != nil:
		return h.Load.FreeTemp.Amount()
	case r.Name == model.Temp && h.Kind != nil:
		return h.Kind.Temp.Amount()
	case r.Name == model.Pinned:
		return times(model.One, h.CountUnits(model.ByCore))
	case given:
		return r.totalOf(value)
	case r.Name == model.GPUs:
		return model.Amount(h.GPUs) * model.One
	}
	return r.totalOf(r.Default)
}

// Observe takes in a host's load, or with nil that it is no longer known.
func (hc *HostCache) Observe(h *Host, load *model.Load) {
	defer func(grew bool) {
		hc.changes.Grew = grew
		hc.changes.Measured = true
	}(hc.changes.Grew)
	earlier := h.Load
	hc.change(h, true, func() {
		h.Load = load
		for _, c := range h.own {
			c.measureSize(load)
		}
	})
	if load == nil {
		return
	} else if earlier == nil {
		hc.shape++
	}
	for _, reading := range load.External {
		r := hc.resources[reading.Resource]
		if r == nil || !r.Dynamic || r.Name.IsSize() ||
			earlier != nil && earlier != load && slices.Contains(earlier.External, reading) {
			continue
		}
		if p := r.poolOf(h); p != nil && !hc.speaksForOthers(h) {
			continue
		} else if p != nil && p.text != reading.Value {
			p.text = reading.Value
			if hc.readers[r.Name] > 0 {
				hc.touchAll()
			}
		}
		if r.Consumable {
			hc.measured(hc.counter(r, h), parseAmount(reading.Value), min(reading.At, hc.now))
		}
	}
	hc.lapseUnreported(h, earlier, load)
}

// lapseUnreported ends the reliance on what a host has reported, once it has no elim left for that.
func (hc *HostCache) lapseUnreported(h *Host, earlier, load *model.Load) {
	for _, name := range load.Unreported {
		r := hc.resources[name]
		isNews := earlier == nil || earlier == load || !slices.Contains(earlier.Unreported, name)
		hasReported := slices.ContainsFunc(load.External, func(e model.Reading) bool { return e.Resource == name })
		if r == nil || !r.Dynamic || !r.Consumable || name.IsSize() || !isNews || !hasReported {
			continue
		}
		if r.poolOf(h) == nil || hc.speaksForOthers(h) {
			hc.lapse(hc.counter(r, h))
		}
	}
}

// speaksForOthers is false of a user's own host, in a cluster that has any that is everybody's.
func (hc *HostCache) speaksForOthers(h *Host) bool {
	return h.OnlyUser == "" || slices.Contains(hc.config.Admins, h.OnlyUser) ||
		!slices.ContainsFunc(hc.hosts, func(other *Host) bool { return other.OnlyUser != h.OnlyUser })
}

// Declared returns a resource of the site's, or a label as a Boolean one.
func (hc *HostCache) Declared(name model.ResourceName) (model.Resource, bool) {
	if r := hc.resources[name]; r != nil {
		return r.Resource, true
	}
	return model.Resource{Name: name, Kind: model.Boolean}, hc.isLabel(name)
}

// Names yields every name that a requirement may use, in no order.
func (hc *HostCache) Names() iter.Seq[model.ResourceName] {
	labels := maps.Clone(hc.labels)
	for i := range hc.config.HostPools {
		if name := hc.config.HostPools[i].Label; name != "" && hc.resources[name] == nil {
			labels[name] = nil
		}
	}
	return slices.Values(slices.AppendSeq(slices.AppendSeq(slices.Collect(resreq.Builtins()), maps.Keys(hc.resources)),
		maps.Keys(labels)))
}

// SharedResource describes what some hosts share of a resource.
type SharedResource struct {
	Location
	// Total is what is in use and available, where only an elim tells it.
	Total, InUse, Available model.Amount
	// Failure is that of an elim on one of its hosts.
	Failure string
	// Holders divide what is InUse.
	Holders map[model.UserName]model.Amount
}

// SharedResources describes those of all consumable resources, by name.
func (hc *HostCache) SharedResources() (states []SharedResource) {
	for _, name := range slices.Sorted(maps.Keys(hc.resources)) {
		for _, p := range hc.resources[name].pools {
			if p.resource.Consumable {
				states = append(states, SharedResource{
					Location{name, p.written}, p.size(), p.Used, max(0, p.Room()), hc.elimFailure(p),
					maps.Clone(p.byUser),
				})
			}
		}
	}
	return states
}

func (hc *HostCache) elimFailure(p *pool) string {
	for i := 0; p.resource.Dynamic && i < len(hc.hosts); i++ {
		if h := hc.hosts[i]; h.Load != nil && h.Load.Failure != "" && h.In(p.hosts) {
			return "on " + string(h.Name) + ", " + h.Load.Failure
		}
	}
	return ""
}

func (c *Counter) size() model.Amount {
	if c.Total != unbounded {
		return c.Total
	}
	size := c.Used + max(0, c.Room())
	if poll := c.measure.poll; poll != nil {
		// A preempted run has its licence until the server says otherwise.
		for _, awaited := range poll.checkIns {
			size += awaited.amount
		}
	}
	return size
}
