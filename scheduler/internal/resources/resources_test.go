package resources_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/resources"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// newCatalogue has a host h of four slots. Live jobs name the resource "busy".
func newCatalogue() (*resources.Catalogue, *place.HostCache) {
	ctx := &base.Context{Now: model.TimeOf(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)), Config: &model.Config{}}
	cache := place.New()
	registry := hosts.NewRegistry(ctx, cache, auth.NewKeyring(ctx))
	registry.Register(model.Host{Name: "h", Slots: 4})
	c := resources.NewCatalogue(ctx, cache, registry, func(name model.ResourceName) int {
		return strings.Count(string(name), "busy")
	})
	ctx.Record = c.Apply
	return c, cache
}

func TestNamesAreUniqueAndThoseInUseStay(t *testing.T) {
	c, _ := newCatalogue()
	for i, step := range []struct {
		err  error
		want api.Code
	}{
		{c.CreateConsumable(model.Consumable{Name: "busy"}), ""},
		{c.AddLabel("busy", false), api.AlreadyExists},
		{c.AddLabel("mem", false), api.AlreadyExists},
		{c.RemoveLabel("busy"), api.BadRequest},
		{c.RemoveConsumable("busy"), api.ResourceInUse},
		{c.AddToConsumable("busy", -model.One), api.BadRequest},
		{c.AddLabel("fast", false), ""},
		{c.LabelHosts("fast", []model.HostName{"nowhere"}, true), api.NoSuchHost},
		{c.RemoveLabel("fast"), ""},
		{c.CheckRequest(model.Request{Resources: "fast"}), api.NoSuchResource},
	} {
		if api.CodeOf(step.err) != step.want {
			t.Errorf("step %d gives %v, not %q", i, step.err, step.want)
		}
	}
}

func TestASlotIsReservedOnceAtATimeAndUntilItsEnd(t *testing.T) {
	c, cache := newCatalogue()
	reserve := func(slots int32, from, to time.Duration) error {
		_, err := c.Reserve(model.NewReservation{
			Reservation: model.Reservation{Begin: c.Now.Add(from), End: c.Now.Add(to)}, Slots: slots,
		})
		return err
	}
	if err := errors.Join(reserve(3, 0, time.Hour), reserve(4, time.Hour, 2*time.Hour)); err != nil {
		t.Fatal(err)
	}
	if err := reserve(2, 0, time.Hour); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("a fifth slot gives %v", err)
	}
	c.Now = c.FollowCalendar(c.Now.Std())
	if next := c.FollowCalendar(c.Now.Std()); len(cache.AdvanceReservations()) != 1 || next != c.Now.Add(time.Hour) {
		t.Errorf("at the first end there are %+v", cache.AdvanceReservations())
	}
}
