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
	// Waiting counts the elements that ask for the resource, wherever.
	Waiting int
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
	for _, state := range r.core.Cache.SharedResources() {
		if len(names) > 0 && !slices.Contains(names, state.Resource) {
			continue
		}
		view := SharedResourceView{SharedResource: state, Waiting: r.core.Pending.WaitingFor(state.Resource)}
		if live, found := r.core.Cache.Consumable(state.Resource); found {
			view.Consumable = &live
			view.Failure = r.core.Resources.PollFailure(state.Resource)
		}
		views = append(views, view)
	}
	return views, nil
}

// ResourceUsage is one user's of one resource.
type ResourceUsage struct {
	Held model.Amount
	// Waiting counts the elements that ask for it and have yet to start.
	Waiting int
}

// ResourceUsages returns those of all resources that hosts may share.
func (r *Reader) ResourceUsages() map[model.ResourceName]map[model.UserName]ResourceUsage {
	all := map[model.ResourceName]map[model.UserName]ResourceUsage{}
	of := func(name model.ResourceName) map[model.UserName]ResourceUsage {
		if all[name] == nil {
			all[name] = map[model.UserName]ResourceUsage{}
		}
		return all[name]
	}
	for holder, amount := range r.core.Jobs.Holdings() {
		of(holder.Resource)[holder.User] = ResourceUsage{Held: amount}
	}
	r.core.Pending.EachWaiting(func(name model.ResourceName, user model.UserName, elements int) {
		of(name)[user] = ResourceUsage{Held: all[name][user].Held, Waiting: elements}
	})
	return all
}
