// Package resources owns what administrators make by command: counted resources, labels and advance reservations.
//
// It checks their requests, records the events, and applies those to the cache of package place, which counts what is
// held of them. No resource or label is removed while a live job names it, and no two have one name.
package resources

import (
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// Catalogue is all of them. Its methods that return an error change nothing when they do.
type Catalogue struct {
	*base.Context
	cache *place.HostCache
	hosts *hosts.Registry
	// jobsNaming counts the live jobs whose request has a resource.
	jobsNaming func(model.ResourceName) int

	lastReservation model.ReservationID
	pollFailures    map[model.ResourceName]pollFailure
}

// NewCatalogue returns an empty one.
func NewCatalogue(
	ctx *base.Context, cache *place.HostCache, registry *hosts.Registry, jobsNaming func(model.ResourceName) int,
) *Catalogue {
	return &Catalogue{
		Context: ctx, cache: cache, hosts: registry, jobsNaming: jobsNaming,
		pollFailures: map[model.ResourceName]pollFailure{},
	}
}

// Apply applies an event about resources, labels or advance reservations.
func (c *Catalogue) Apply(event model.Event) {
	switch e := event.(type) {
	case model.ConsumableSet:
		c.cache.SetConsumable(e.Consumable)
		if e.Consumable.ResetAt != nil {
			c.WakeNow()
		}
	case model.LabelSet:
		c.cache.SetLabel(e.Label)
	case model.ResourceRemoved:
		c.cache.RemoveResource(e.Name)
		delete(c.pollFailures, e.Name)
	case model.ReservationAdded:
		c.cache.AddAdvanceReservation(e.Reservation)
		c.lastReservation = max(c.lastReservation, e.Reservation.ID)
		c.WakeNow()
	case model.ReservationRemoved:
		c.cache.RemoveAdvanceReservation(e.ID)
	case model.JobIDsUsed:
		c.lastReservation = max(c.lastReservation, e.Reservation)
	}
}

// FollowCalendar ends reservations and resets resources. It returns when it must next be called, or zero.
func (c *Catalogue) FollowCalendar(now time.Time) model.Time {
	return c.endReservations().OrSooner(c.resetConsumables(now))
}

// Checkpoint adds the events that rebuild the Catalogue.
func (c *Catalogue) Checkpoint(add func(model.Event)) {
	for _, live := range c.cache.Consumables() {
		add(model.ConsumableSet{Consumable: live})
	}
	for _, label := range c.cache.Labels() {
		add(model.LabelSet{Label: label})
	}
	for _, r := range c.cache.AdvanceReservations() {
		add(model.ReservationAdded{Reservation: r.Reservation})
	}
}

// CheckRequest refuses one that cannot be read, or that names a resource or a host that is not known.
func (c *Catalogue) CheckRequest(spec model.Request) error {
	_, err := c.readRequest(spec)
	return err
}

func (c *Catalogue) readRequest(spec model.Request) (*place.Request, error) {
	request, err := c.cache.NewRequest(&spec, &model.Queue{})
	if err != nil {
		return nil, api.Errorf(api.BadRequirement, "Bad resource requirement: %v", err)
	}
	return request, c.CheckNames(request)
}

// CheckNames refuses a request that names a resource or a host that is not known.
func (c *Catalogue) CheckNames(request *place.Request) error {
	if err := request.Check(c.cache.Declared, c.NoSuchResource); err != nil {
		return base.AsRefusal(err, api.BadRequirement, "Bad resource requirement")
	}
	if asked := request.Asked(); asked != nil {
		for _, word := range asked.Words {
			if !c.hosts.IsExpected(word) && c.Config.HostGroup(model.GroupName(word)) == nil {
				return c.hosts.NoSuchHost(word)
			}
		}
	}
	return nil
}

// NoSuchResource returns the refusal of a name, with a hint at what it meant.
func (c *Catalogue) NoSuchResource(name model.ResourceName) error {
	return api.Errorf(api.NoSuchResource, "%.80s: No such resource%s", name, spelling.Hint(name, c.cache.Names()))
}

func (c *Catalogue) checkNewName(name model.ResourceName) error {
	if _, taken := c.cache.Declared(name); taken {
		return api.Errorf(api.AlreadyExists, "%s: There is a resource or label of that name already", name)
	}
	if !resreq.ValidName(name) {
		return api.Errorf(api.BadRequest, `%.80q: A name has up to 64 letters, digits, "_", "-" and ".", `+
			"begins with a letter, and is not a built-in one", name)
	}
	return nil
}

func (c *Catalogue) remove(name model.ResourceName) error {
	if n := c.jobsNaming(name); n > 0 {
		return api.Errorf(api.ResourceInUse, "%s: %d unfinished job(s) ask for it; let them end, or kill them", name, n)
	}
	c.Record(model.ResourceRemoved{Name: name})
	return nil
}
