package query

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Labels returns those that administrators keep, by name.
func (r *Reader) Labels() []model.Label { return r.core.Cache.Labels() }

// Consumables returns those that administrators keep, by name.
func (r *Reader) Consumables() []model.Consumable { return r.core.Cache.Consumables() }

// LimitUsages describes those in use, in the order of the configuration.
func (r *Reader) LimitUsages() []LimitUsage { return r.core.Cache.LimitUsages() }

// GuaranteeUsages describes the guaranteed resource pools, in the order of the configuration.
func (r *Reader) GuaranteeUsages() []GuaranteeUsage { return r.core.Cache.GuaranteeUsages() }

// Reservations describes the advance reservations, the oldest first. Each part of a System one has all that its host
// has.
func (r *Reader) Reservations() []ReservationView {
	views := r.core.Cache.AdvanceReservations()
	for i := range views {
		view := &views[i]
		if !view.System {
			continue
		}
		view.Parts = slices.Clone(view.Parts)
		for at, part := range view.Parts {
			view.Parts[at].Slots = 0
			if h := r.core.Hosts.Get(part.Host); h != nil {
				view.Parts[at].Slots = h.Capacity
			}
		}
	}
	return views
}

// SharedResourceView describes what some hosts share of a resource. Its Failure may also be that of a poll.
type SharedResourceView struct {
	place.SharedResource
	// Waiters count the elements that wait for nothing but room, ask for the resource, and may run on these hosts.
	// WaitingAnywhere counts them on any hosts.
	Waiters         map[model.UserName]int
	WaitingAnywhere int
	// Consumable is nil for one of the ResourceMap.
	Consumable *model.Consumable
}

// SharedResources describes the named ones, or with no names all. It refuses a name that is not known.
func (r *Reader) SharedResources(names ...model.ResourceName) (views []SharedResourceView, err error) {
	for _, name := range names {
		if _, declared := r.core.Cache.Declared(name); !declared {
			return nil, r.core.Resources.NoSuchResource(name)
		}
	}
	reach := reach{cache: r.core.Cache, hosts: r.core.Hosts.Len()}
	for _, state := range r.core.Cache.SharedResources() {
		if len(names) > 0 && !slices.Contains(names, state.Resource) {
			continue
		}
		view := SharedResourceView{SharedResource: state, Waiters: map[model.UserName]int{}}
		for waiter, elements := range r.core.Pending.WaitingFor(state.Resource) {
			view.WaitingAnywhere += elements
			if waiter.Request == nil || reach.has(waiter.Request, state.Location) {
				view.Waiters[waiter.User] += elements
			}
		}
		if live, found := r.core.Cache.Consumable(state.Resource); found {
			view.Consumable = &live
			view.Failure = r.core.Resources.PollFailure(state.Resource)
		}
		views = append(views, view)
	}
	return views, nil
}

// reach tells which locations of a resource a request may draw on, for a bounded number of looks at hosts.
type reach struct {
	cache        *place.HostCache
	hosts, looks int
}

// has is true if it cannot afford to look. The answers are remembered, so the next reach gets further.
func (r *reach) has(request *place.Request, at Location) bool {
	if !r.cache.KnowsDraws(request, at) {
		if r.looks >= mostHostLooks {
			return true
		}
		r.looks += r.hosts
	}
	return r.cache.MayDrawOn(request, at)
}
