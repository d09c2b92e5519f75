package autoscale

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// rules are those of one pool at one moment that need no knowledge of jobs:
// where it buys its machines, and which of them it has no room for.
type rules struct {
	*model.HostPool
	State model.PoolState
	Now   model.Time
}

// offer is a type in one market.
type offer struct {
	Type *model.InstanceType
	model.Market
	// Open is false while the market is left alone.
	Open bool
}

// Price is that of an hour.
func (o offer) Price() float64 { return o.Type.PriceIn(o.Spot) }

// timesOutAt returns when the pool will have waited too long for spot capacity, or zero.
func (p rules) timesOutAt() model.Time {
	if p.State.ShortSince == 0 || p.ProvisionTimeout == 0 {
		return 0
	}
	return p.State.ShortSince.Add(p.ProvisionTimeout)
}

func (p rules) timedOut() bool { return p.timesOutAt() != 0 && p.timesOutAt() <= p.Now }

// gaveUp reports whether it has stopped asking for spot capacity.
func (p rules) gaveUp() bool { return p.timedOut() && !p.FallBack }

// offers returns what the pool would launch next, the best first, when it has that many slots on demand.
// Under BestFit, only the first that will do for a job may be taken.
func (p rules) offers(onDemandSlots int) []offer {
	if !p.Spot || onDemandSlots < p.OnDemandSlots {
		return p.offersIn(false)
	}
	offers := p.offersIn(true)
	switch {
	case p.gaveUp():
		for i := range offers {
			offers[i].Open = false
		}
	case p.timedOut() && p.Strategy == model.BestFit:
		for i, o := range offers {
			if !o.Open {
				offers[i] = p.bestZone(o.Type, false)
			}
		}
	case p.timedOut():
		offers = append(offers, p.offersIn(false)...)
	}
	return offers
}

func (p rules) offersIn(spot bool) (offers []offer) {
	for i := range p.Types {
		if p.Strategy == model.BestFit {
			offers = append(offers, p.bestZone(&p.Types[i], spot))
		} else {
			offers = append(offers, p.inEachZone(&p.Types[i], spot)...)
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		var safer int
		if spot && p.Strategy == model.SpotCapacityOptimized {
			safer = cmp.Or(cmp.Compare(p.setback(a.Market).Reclaims, p.setback(b.Market).Reclaims),
				cmp.Compare(a.Type.Risk, b.Type.Risk))
		}
		return cmp.Or(safer, cmp.Compare(a.Price(), b.Price()))
	})
	return offers
}

func (p rules) inEachZone(kind *model.InstanceType, spot bool) (offers []offer) {
	zones := p.Zones
	if len(zones) == 0 {
		zones = []model.Zone{""}
	}
	for _, zone := range zones {
		market := model.Market{Type: kind.Name, Zone: zone, Spot: spot}
		offers = append(offers, offer{kind, market, p.setback(market).Until <= p.Now})
	}
	return offers
}

// bestZone waits out a failure in any zone, and then takes the one that has gone longest without.
func (p rules) bestZone(kind *model.InstanceType, spot bool) offer {
	offers := p.inEachZone(kind, spot)
	best := slices.MinFunc(offers, func(a, b offer) int {
		return cmp.Compare(p.setback(a.Market).Until, p.setback(b.Market).Until)
	})
	best.Open = !slices.ContainsFunc(offers, func(o offer) bool { return !o.Open })
	return best
}

// reclaimMemory is how long a reclaim counts against its market.
const reclaimMemory = 24 * time.Hour

// longestRest is in polls of the provider. A failure is forgotten as long after its rest.
const longestRest = 10

// setback leaves out what is too long ago.
func (p rules) setback(market model.Market) model.Setback {
	s := model.Setback{Market: market}
	if i := slices.IndexFunc(p.State.Setbacks, func(s model.Setback) bool { return s.Market == market }); i >= 0 {
		s = p.State.Setbacks[i]
	}
	if p.Now.Sub(s.Until) > longestRest*p.Provider.PollEvery {
		s.Failures = 0
		s.Until = 0
	}
	if p.Now.Sub(s.ReclaimedAt) > reclaimMemory {
		s.Reclaims = 0
		s.ReclaimedAt = 0
	}
	return s
}

func (p rules) with(changed model.Setback) model.PoolState {
	state := p.State
	state.Setbacks = []model.Setback{changed}
	for _, s := range p.State.Setbacks {
		s = p.setback(s.Market)
		if s.Market != changed.Market && s.Failures+s.Reclaims > 0 {
			state.Setbacks = append(state.Setbacks, s)
		}
	}
	return state
}

// failed returns the state after a failure in a market, which is left alone for longer each time.
// Those that come during one rest count as one.
func (p rules) failed(market model.Market, why string) model.PoolState {
	s := p.setback(market)
	if s.Until <= p.Now {
		polls := min(1<<min(s.Failures, longestRest), longestRest)
		s.Failures++
		s.Until = p.Now.Add(time.Duration(polls) * p.Provider.PollEvery)
	}
	state := p.with(s)
	state.Error = why
	state.ErrorAt = p.Now
	return state
}

// reclaimed returns the state after a machine has been taken back.
func (p rules) reclaimed(market model.Market) model.PoolState {
	s := p.setback(market)
	s.Reclaims++
	s.ReclaimedAt = p.Now
	return p.with(s)
}

// forgiven returns the state with all markets open.
func (p rules) forgiven() model.PoolState {
	state := p.State
	state.ShortSince = 0
	state.Setbacks = nil
	for _, s := range p.State.Setbacks {
		s.Failures = 0
		s.Until = 0
		if s.Reclaims > 0 {
			state.Setbacks = append(state.Setbacks, s)
		}
	}
	return state
}

// nextChange returns when Offers may next give another answer by itself, or zero.
func (p rules) nextChange() (next model.Time) {
	if at := p.timesOutAt(); at > p.Now {
		next = at
	}
	for _, s := range p.State.Setbacks {
		if s.Until > p.Now {
			next = next.OrSooner(s.Until)
		}
	}
	return next
}
