package hosts_test

import (
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func newRegistry() (*hosts.Registry, *hosts.Host) {
	ctx := &base.Context{
		Now: model.Time(time.Hour), Config: &model.Config{HostGrace: 10 * time.Second, StripDomains: []string{".lab"}},
	}
	r := hosts.NewRegistry(ctx, place.New(), auth.NewKeyring(ctx))
	h := r.Ensure("h.lab")
	r.Enlist(h, place.Membership{Pool: &model.HostPool{}, Kind: &model.InstanceType{}}, h.Info(),
		hosts.Machine{Joined: true})
	r.Connect(h, 1)
	return r, h
}

func TestAHostKeepsTheNameThatItJoinedUnder(t *testing.T) {
	r, _ := newRegistry()
	if own, other := r.NameOf("h"), r.NameOf("other.lab"); own != "h.lab" || other != "other" {
		t.Errorf("they are %s and %s", own, other)
	}
}

func TestAHostThatIsAwayGetsNoOrders(t *testing.T) {
	r, h := newRegistry()
	r.Send(h, model.Order{Kind: model.OrderKill})
	r.Disconnect(h, "")
	r.Send(h, model.Order{Kind: model.OrderResume})
	if orders := r.TakeOrders(nil); len(orders) != 1 || orders[0].Session != 1 || !h.IsDown() {
		t.Errorf("the orders are %+v", orders)
	}
}

func TestTheMastersOwnAbsenceIsNotCountedAsSilence(t *testing.T) {
	r, h := newRegistry()
	r.Disconnect(h, "")
	r.Await(h)
	beats := 0
	for ; !h.HasTimedOut() && beats < 100; beats++ {
		r.Now = r.Deadline().Add(time.Hour)
		r.Advance()
	}
	if beats != 11 || r.Deadline() != 0 {
		t.Errorf("it timed out after %d beats, and the next is at %v", beats, r.Deadline())
	}
}

func TestBackoffDoublesUntilARunStarts(t *testing.T) {
	r, h := newRegistry()
	var pauses []time.Duration
	for i := range 4 {
		if i == 3 {
			r.ResetBackoff(h, "ana")
		}
		r.BackOff(h, "ana", model.HostUnable)
		pauses = append(pauses, r.Deadline().Sub(r.Now)/time.Second)
		r.Now = r.Deadline()
		r.Advance()
	}
	if !slices.Equal(pauses, []time.Duration{2, 3, 5, 2}) || !r.IsParticular("ana") || r.IsParticular("bo") {
		t.Errorf("the pauses, rounded up to the next second, are %d", pauses)
	}
}
