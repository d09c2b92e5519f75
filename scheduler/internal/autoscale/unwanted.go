package autoscale

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// unwanted says why the pool's configuration no longer wants some of its instances. The highest numbers go first.
func (p rules) unwanted(instances []*model.Instance) map[model.InstanceID]model.Cause {
	causes := map[model.InstanceID]model.Cause{}
	var kept []*model.Instance
	var static, all int
	for _, i := range instances {
		switch {
		case i.IsLeaving():
		case p.State.Removed != nil || !p.Has(i.HostIndex):
			causes[i.ID] = model.Surplus
		case p.outdates(i):
			causes[i.ID] = model.Outdated
		default:
			kept = append(kept, i)
			all += int(i.Type.Slots)
			if i.Static {
				static += int(i.Type.Slots)
			}
		}
	}
	slices.SortFunc(kept, func(a, b *model.Instance) int { return cmp.Compare(b.Number, a.Number) })
	for _, i := range kept {
		if slots := int(i.Type.Slots); i.Static && p.MinSlots > 0 && static-slots >= p.MinSlots {
			causes[i.ID] = model.Surplus
			static -= slots
			all -= slots
		}
	}
	for _, i := range kept {
		if !i.Static && p.MaxSlots > 0 && all > p.MaxSlots {
			causes[i.ID] = model.Surplus
			all -= int(i.Type.Slots)
		}
	}
	return causes
}

// outdates is not moved by a new price or a provider's new settings, which are for the next launch.
func (p rules) outdates(i *model.Instance) bool {
	return i.Provider.Program != p.Provider.Program || i.Spot && !p.Spot ||
		len(p.Zones) > 0 && i.Zone != "" && !slices.Contains(p.Zones, i.Zone) ||
		!slices.ContainsFunc(p.Types, func(t model.InstanceType) bool { return t.Name == i.Type.Name })
}

// nextStatic returns what the pool would launch as its next static host, when its static ones have that many
// slots, or false if it needs none. The offer is not Open if it has to wait.
func (p rules) nextStatic(staticSlots, onDemandSlots int) (best offer, needed bool) {
	missing := p.MinSlots - staticSlots
	offers := slices.DeleteFunc(p.offers(onDemandSlots), func(o offer) bool {
		return p.MaxSlots > 0 && staticSlots+int(o.Type.Slots) > p.MaxSlots
	})
	if len(offers) == 0 || p.MinSlots > 0 && missing <= 0 {
		return offer{}, false
	}
	if p.MinSlots > 0 && p.Strategy != model.SpotCapacityOptimized {
		cost := func(o offer) float64 { return o.Price() * float64((missing-1)/int(o.Type.Slots)+1) }
		slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(cost(a), cost(b)) })
	}
	if i := slices.IndexFunc(offers, func(o offer) bool { return o.Open }); i >= 0 && p.Strategy != model.BestFit {
		return offers[i], true
	}
	return offers[0], true
}
