package autoscale

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func twoZones() rules {
	return rules{Now: model.Time(time.Hour), HostPool: &model.HostPool{
		Types: []model.InstanceType{{Name: "small", Slots: 2}}, Zones: []model.Zone{"a", "b"},
		Strategy: model.SpotCapacityOptimized, Spot: true, Dynamic: 3, Provider: model.Provider{PollEvery: time.Second},
	}}
}

func firstOpen(r rules) offer {
	offers := r.offers(0)
	if i := slices.IndexFunc(offers, func(o offer) bool { return o.Open }); i >= 0 {
		return offers[i]
	}
	return offer{}
}

func TestAMarketThatFailsIsLeftAloneForAWhile(t *testing.T) {
	r := twoZones()
	first := firstOpen(r)
	r.State = r.failed(first.Market, "no capacity")
	second := firstOpen(r)
	r.State = r.failed(second.Market, "no capacity")
	if !first.Open || !second.Open || first.Zone == second.Zone || firstOpen(r).Open {
		t.Fatalf("the offers were %+v, %+v and %+v", first, second, firstOpen(r))
	}
	r.Now = r.nextChange()
	if !firstOpen(r).Open {
		t.Error("no market has opened again")
	}
}

func TestASmallerPoolGivesUpItsHighestNumbers(t *testing.T) {
	r := twoZones()
	r.MaxSlots = 4
	var instances []*model.Instance
	for number := 1; number <= 4; number++ {
		instances = append(instances, &model.Instance{
			ID: model.InstanceID(number), HostIndex: model.HostIndex{Number: number}, Type: r.Types[0],
		})
	}
	want := map[model.InstanceID]model.Cause{3: model.Surplus, 4: model.Surplus}
	if got := r.unwanted(instances); !maps.Equal(got, want) {
		t.Errorf("the unwanted are %v", got)
	}
}
