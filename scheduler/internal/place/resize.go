package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// These work out what a job would hold on hosts that are given, and not chosen.

func (hc *HostCache) beginOnGivenHosts(job *model.Job, req *Request) *trial {
	key := MatchKey{Request: req, Slots: job.MinSlots, Cohort: hc.CohortOf(job), Loan: hc.LoanOf(job)}
	return (&Matcher{MatchKey: key, cache: hc}).begin(job, forOne, present)
}

// putAll takes slots on each host, whether or not there is room. It names a resource that is no longer there.
func (t *trial) putAll(hosts func(func(*Host, int32) bool)) (missing model.ResourceName) {
	for h, slots := range hosts {
		if missing := t.drawOn(h); missing != "" {
			return missing
		}
		t.put(h, slots)
	}
	return ""
}

// isDevices reports whether a run's share of the counter is particular things, which cannot be overbooked.
func (c *Counter) isDevices() bool {
	return c.resource != nil && (c.resource.Name == model.GPUs || c.resource.Name == model.Pinned)
}

// Force plans a job on some hosts past all limits, with its first alternative. Only their GPUs and cores can refuse it.
func (hc *HostCache) Force(job *model.Job, req *Request, parts []model.Part) (Plan, pend.Reason) {
	t := hc.beginOnGivenHosts(job, req)
	defer t.reset()
	t.uses = req.Usage[0]
	missing := t.putAll(func(yield func(*Host, int32) bool) {
		for i, more := 0, true; more && i < len(parts); i++ {
			more = yield(hc.byName[parts[i].Host], parts[i].Slots)
		}
	})
	if missing != "" {
		return Plan{}, pend.Reason{Code: pend.ResourceIsGone, Subject: string(missing)}
	}
	for _, c := range t.counters {
		if c.isDevices() && c.planned > c.Room() {
			return Plan{}, c.reason(c.planned, c.Room())
		}
	}
	return t.plan(), pend.Reason{}
}

// Resize returns what each of a job's runs would hold after a change to its request, by the first alternative for which
// there is room where they are. Otherwise it returns why the first will not do.
func (hc *HostCache) Resize(allocs []*Allocation, after *model.Job, req *Request) ([][]model.Holding, Resistance) {
	t := hc.beginOnGivenHosts(after, req)
	defer t.reset()
	var first Resistance
	for i, uses := range req.Usage {
		t.uses = uses
		holdings, resistance := t.resize(allocs)
		if resistance == (Resistance{}) {
			return holdings, resistance
		} else if i == 0 {
			first = resistance
		}
	}
	return nil, first
}

// Resistance is why runs cannot be resized: a resource of which they keep what they began with, or else a lack.
type Resistance struct {
	Fixed model.ResourceName
	Lack  pend.Reason
}

func (t *trial) resize(allocs []*Allocation) (holdings [][]model.Holding, _ Resistance) {
	var counters []*Counter
	more := map[*Counter]model.Amount{}
	change := func(c *Counter, by model.Amount) {
		if _, seen := more[c]; !seen {
			counters = append(counters, c)
		}
		more[c] += by
	}
	for _, alloc := range allocs {
		t.reset()
		if missing := t.putAll(alloc.Hosts); missing != "" {
			return nil, Resistance{Lack: pend.Reason{Code: pend.ResourceIsGone, Subject: string(missing)}}
		}
		holdings = append(holdings, slices.Clone(t.holdings))
		for _, c := range t.counters {
			change(c, c.planned)
		}
		for _, c := range alloc.charges {
			change(c.counter, -c.amount)
		}
	}
	for _, c := range counters {
		kept, _ := t.keptFrom(c.keeps)
		switch room := max(0, t.roomOf(c)-kept); {
		case more[c] != 0 && (c.isDevices() || c.isSpent()):
			return nil, Resistance{Fixed: c.resource.Name}
		case more[c] > room:
			return nil, Resistance{Lack: c.reason(more[c], room)}
		}
	}
	return holdings, Resistance{}
}
