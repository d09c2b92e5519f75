package resources

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// maxReservations bounds the advance reservations that have not ended.
const maxReservations = 1000

// LastReservation returns the highest id that one has had.
func (c *Catalogue) LastReservation() model.ReservationID { return c.lastReservation }

// Reserve makes an advance reservation and returns its name. Jobs that run on its hosts go on.
func (c *Catalogue) Reserve(n model.NewReservation) (model.ReservationName, error) {
	r := n.Reservation
	r.ID = c.lastReservation + 1
	r.MadeAt = c.Now
	r.Begin = max(r.Begin, c.Now)
	owner := "system"
	if !r.System && len(r.For) > 0 {
		owner = r.For[0]
	}
	r.Name = cmp.Or(r.Name, model.ReservationName(fmt.Sprintf("%s#%d", owner, r.ID-1)))
	switch _, err := c.reservation(r.Name); {
	case err == nil:
		return "", api.Errorf(api.AlreadyExists, "%s: There is a reservation of that name already", r.Name)
	case r.Window != nil && (n.Begin != 0 || n.End != 0):
		return "", api.Errorf(api.BadRequest, "A recurring reservation has no begin or end time")
	case r.End != 0 && r.End <= r.Begin:
		return "", api.Errorf(api.BadRequest, "The end time must be later than now, and than the begin time")
	case len(c.cache.AdvanceReservations()) >= maxReservations:
		return "", api.Errorf(api.LimitExceeded, "There are %d reservations, which is the limit", maxReservations)
	}
	request, err := c.readRequest(n.Request)
	if err != nil {
		return "", err
	}
	missing := n.Slots
	for _, h := range c.cache.Selected(request) {
		slots := int32(model.MaxHostSlots)
		if !r.System {
			if missing == 0 {
				break
			}
			slots = min(missing, c.cache.NotReservedInAdvance(h, &r))
			missing -= slots
		}
		if slots > 0 {
			r.Parts = append(r.Parts, model.Part{Host: h.Name, Slots: slots})
		}
	}
	switch {
	case r.System && len(r.Parts) == 0:
		return "", api.Errorf(api.NoSuchHost, "No host that has joined is among those asked for")
	case !r.System && missing > 0:
		return "", api.Errorf(api.LimitExceeded,
			"Not enough slots: those hosts have %d that are not reserved at that time, and %d are asked for",
			n.Slots-missing, n.Slots)
	}
	c.Record(model.ReservationAdded{Reservation: r})
	return r.Name, nil
}

func (c *Catalogue) reservation(name model.ReservationName) (model.Reservation, error) {
	var names []model.ReservationName
	for _, r := range c.cache.AdvanceReservations() {
		if r.Name == name {
			return r.Reservation, nil
		}
		names = append(names, r.Name)
	}
	hint := spelling.Hint(name, slices.Values(names))
	return model.Reservation{}, api.Errorf(api.NoSuchReservation, "%.80s: No such reservation%s", name, hint)
}

// ReservationFor returns the id of one that the actor may submit jobs to.
func (c *Catalogue) ReservationFor(by model.Actor, name model.ReservationName) (model.ReservationID, error) {
	r, err := c.reservation(name)
	if err != nil {
		return 0, err
	}
	if r.System && by.Admin || !r.System && r.IsFor(by.User, c.Config) {
		return r.ID, nil
	}
	return 0, api.Errorf(api.Forbidden, "%s: The reservation is not for user <%s>", r.Name, by.User)
}

// Unreserve deletes a reservation. Its jobs go on as ordinary ones.
func (c *Catalogue) Unreserve(name model.ReservationName) error {
	r, err := c.reservation(name)
	if err == nil {
		c.Record(model.ReservationRemoved{ID: r.ID})
	}
	return err
}

// endReservations returns when it must next be called, or zero.
func (c *Catalogue) endReservations() (next model.Time) {
	for _, r := range c.cache.AdvanceReservations() {
		if r.End != 0 && r.End <= c.Now {
			c.Record(model.ReservationRemoved{ID: r.ID})
		} else {
			next = next.OrSooner(r.End)
		}
	}
	return next
}

// DropOrphanedMaintenance deletes the system reservations whose hosts are all gone.
func (c *Catalogue) DropOrphanedMaintenance() {
	for _, r := range c.cache.AdvanceReservations() {
		if r.System && !slices.ContainsFunc(r.Parts, func(p model.Part) bool { return c.hosts.Get(p.Host) != nil }) {
			c.Record(model.ReservationRemoved{ID: r.ID})
		}
	}
}
