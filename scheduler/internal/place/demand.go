package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// What an owner's waiting jobs need of its guarantee is not lent. That counts only the jobs which could start if they
// had it, or one that can never start would keep the guarantee idle for good.

// Demand is some like elements of a service class's that wait for room.
type Demand struct {
	*Matcher
	job      *model.Job
	queue    Dispatcher
	elements int
	// reaches has the pools of slots whose hosts it may use, as of a shape of the cache.
	reaches   []*guaranteePool
	reachedIn uint64
}

// Dispatcher is a queue.
type Dispatcher interface{ Dispatches() bool }

// NewDemand returns one of no elements for jobs like that one, or nil if they own nothing.
func (m *Matcher) NewDemand(job *model.Job, queue Dispatcher) *Demand {
	if !m.cache.isOwner(m.Request.spec.ServiceClass) {
		return nil
	}
	return &Demand{Matcher: m, job: job, queue: queue}
}

// Count takes in a change of how many elements wait.
func (d *Demand) Count(by int) {
	began, ended := d.elements == 0, d.elements+by == 0
	d.elements += by
	for _, p := range d.cache.guarantees.pools {
		switch owner := p.Owner(d.Request.spec.ServiceClass); {
		case owner < 0:
		case began:
			p.waiting[owner] = append(p.waiting[owner], d)
		case ended:
			p.waiting[owner] = slices.DeleteFunc(p.waiting[owner], func(other *Demand) bool { return other == d })
			// It may have been the last that could use some host.
			d.cache.changes.Grew = d.cache.changes.Grew || p.whole == nil && p.Loans != nil
		}
	}
}

// measureDemand works out each owner's, and looks no further than what that lacks.
func (hc *HostCache) measureDemand() {
	for _, p := range hc.guarantees.pools {
		for owner, was := range p.demand {
			enough := model.Amount(1)
			if p.whole != nil {
				enough = max(enough, p.whole.all.owned[owner].Room())
			}
			var demand model.Amount
			for i := 0; i < len(p.waiting[owner]) && demand < enough; i++ {
				demand += p.waiting[owner][i].on(p)
			}
			p.demand[owner] = min(demand, enough)
			hc.guarantees.stale = hc.guarantees.stale || p.whole == nil && demand == 0 && was > 0
			// More may be lent.
			hc.changes.Grew = hc.changes.Grew || p.Loans != nil && demand < min(was, enough)
		}
	}
}

// on returns what its elements would take of a pool's whole stock, or else how many they are.
func (d *Demand) on(p *guaranteePool) model.Amount {
	each := model.Amount(1)
	if p.whole != nil {
		each = d.needOf(p.whole.resource)
	}
	if each == 0 || d.Request.spec.ReservationID != 0 || !d.queue.Dispatches() || d.Unschedulable() ||
		p.Kind != model.OfResource && !d.canReach(p) {
		return 0
	}
	return each * model.Amount(d.startable())
}

// startable returns how many of its elements limits and licences would let start, once its class had its guarantees.
func (d *Demand) startable() (most int) {
	t := d.begin(d.job, forOne, present)
	for _, t.uses = range d.Request.Usage {
		t.drawOn(nil)
		fit := d.elements
		for _, draw := range t.draws {
			if need := draw.amountFor(d.Slots); draw.counter != nil && need > 0 {
				room := max(0, t.roomOf(draw.counter), t.lackingOf(draw.counter))
				fit = int(min(model.Amount(fit), room/need))
			}
		}
		most = max(most, fit)
	}
	return most
}

func (d *Demand) canReach(p *guaranteePool) bool {
	if hc := d.cache; d.reachedIn != hc.shape {
		d.reachedIn = hc.shape
		d.reaches = slices.DeleteFunc(slices.Clone(hc.guarantees.pools), func(p *guaranteePool) bool {
			isOfPool := func(s *stock) bool { return s.pool == p }
			return !slices.ContainsFunc(hc.hosts, func(h *Host) bool {
				return slices.ContainsFunc(h.stocks, isOfPool) && d.mayUse(h)
			})
		})
	}
	return slices.Contains(d.reaches, p)
}

func (d *Demand) mayUse(h *Host) bool { return d.Request.mayUse(h) && h.In(d.Request.asked) }

// wanted returns how much of what an owner lacks is not to be lent, for the sake of its waiting jobs.
func (s *stock) wanted(owner int, lacking model.Amount) model.Amount {
	p := s.pool
	switch demand := p.demand[owner]; {
	case demand == 0 || lacking == 0:
		return 0
	case p.whole == nil && !slices.ContainsFunc(p.waiting[owner], func(d *Demand) bool { return d.mayUse(s.all.host) }):
		return 0
	case p.whole == nil || p.Loans == nil || p.Loans.CloseOnDemand:
		return lacking
	default:
		return min(lacking, demand)
	}
}

// needOf returns the least that one of its jobs takes of a resource, by its first alternative.
func (m *Matcher) needOf(resource model.ResourceName) model.Amount {
	if resource == model.Slots {
		return times(model.One, m.Slots)
	}
	for _, use := range m.Request.Usage[0] {
		if use.Resource == resource && use.Per == resreq.PerSlot {
			return times(use.Amount, m.Slots)
		} else if use.Resource == resource {
			return use.Amount
		}
	}
	return 0
}
