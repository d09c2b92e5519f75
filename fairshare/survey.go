package fairshare

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Survey reads a tree a few accounts at a time, so that a large one holds up its owner no longer than a small one.
// Each account is as it was at its step. The zero value is ready for use.
type Survey struct {
	root *reading
	// open leads from the root to the group whose accounts are being read.
	open []*reading
}

// reading is what a Survey has copied of an account.
type reading struct {
	account *Account
	// standing lacks what takes other accounts to tell.
	standing Standing
	past     []gauge
	// claimed are the resources that it holds or waits for.
	claimed []Resource
	below   []*reading
}

// Step reads up to budget more accounts. It begins anew if it is given another tree than before.
func (s *Survey) Step(t *Tree, now time.Time, demand Demand, budget int) (done bool) {
	if s.root == nil || s.root.account != t.root {
		s.root = &reading{account: t.root}
		s.open = []*reading{s.root}
	}
	for len(s.open) > 0 {
		group := s.open[len(s.open)-1]
		unread := group.account.listed[len(group.below):]
		if len(unread) == 0 {
			s.open = s.open[:len(s.open)-1]
			continue
		} else if budget == 0 {
			return false
		}
		budget--
		r := read(unread[0], now, demand)
		group.below = append(group.below, r)
		s.open = append(s.open, r)
	}
	return true
}

func read(a *Account, now time.Time, demand Demand) *reading {
	r := &reading{account: a, standing: a.describe(now, demand.OneSlot)}
	if demand.Work != nil {
		r.standing.Waiting.add(demand.Work(a))
	}
	for resource, past := range a.meter.Past(now) {
		r.past = append(r.past, gauge{resource: resource, past: past})
	}
	for _, h := range r.standing.Held {
		r.claimed = append(r.claimed, h.Resource)
	}
	// A run that is suspended by preemption holds no slots, but waits for them.
	if a.seat.node.IsQueued() || a.usage.slots > 0 {
		r.claimed = append(r.claimed, Slots)
	}
	for resource, wanting := range demand.Wanting {
		if resource != Slots && a.seat.node.classes.Meets(wanting) {
			r.claimed = append(r.claimed, resource)
		}
	}
	return r
}

func (a *Account) describe(now time.Time, oneSlot int64) Standing {
	// An account that has had next to nothing still has a finite priority.
	const leastLoad = 0.01
	load := a.usage.weight(now, a.tree.factors)
	if !a.tree.factors.Formula {
		slots, _ := a.loadOf(now, Slots)
		load = max(leastLoad, slots/float64(oneSlot))
	}
	cpu, run := a.usage.times(now, a.tree.factors)
	return Standing{
		Name: a.name, Shares: a.share.Shares, Priority: float64(a.share.Shares) / load,
		Slots: a.usage.slots, Reserved: a.usage.reserved, CPUSeconds: cpu, RunSeconds: run, Held: a.meter.held(),
	}
}

// Standings is as a Tree's, once a Step has reported that it is done. It does not look at the tree, so any goroutine
// may call it.
func (s *Survey) Standings() []Standing {
	past := map[Resource]float64{}
	for _, r := range s.root.below {
		for _, g := range r.past {
			past[g.resource] += g.past
		}
		for _, resource := range r.claimed {
			past[resource] += 0
		}
	}
	whole := []Portion{{Resource: Slots, Due: 1}}
	for _, resource := range slices.Sorted(maps.Keys(past)) {
		if resource != Slots {
			whole = append(whole, Portion{Resource: resource, Due: 1})
		}
	}
	return s.root.divide(whole, past)
}

// divide describes the accounts below a group, which divide its portions. Past is that of the whole tree.
func (r *reading) divide(portions []Portion, past map[Resource]float64) (level []Standing) {
	claimed := make([]float64, len(portions))
	for i, p := range portions {
		for _, a := range r.below {
			claimed[i] += a.claim(p.Resource)
		}
	}
	for _, a := range r.below {
		standing := a.standing
		for i, p := range portions {
			own := Portion{Resource: p.Resource, Due: p.Due * a.claim(p.Resource) / max(1, claimed[i])}
			if had := a.had(p.Resource); had > 0 {
				own.Had = had / max(had, past[p.Resource]) // its group was read earlier
			}
			// What has faded to nothing is of no interest.
			if own.Due > 0 || own.Had >= 0.0005 {
				standing.Portions = append(standing.Portions, own)
			}
		}
		standing.Below = a.divide(standing.Portions, past)
		for i := range standing.Below {
			standing.Waiting.add(standing.Below[i].Waiting)
		}
		level = append(level, standing)
	}
	slices.SortStableFunc(level, func(x, y Standing) int {
		return cmp.Or(cmp.Compare(y.Priority, x.Priority), cmp.Compare(x.Name, y.Name))
	})
	return level
}

// claim returns the account's shares if it holds the resource or waits for it, and otherwise zero.
func (r *reading) claim(resource Resource) float64 {
	if slices.Contains(r.claimed, resource) {
		return float64(r.standing.Shares)
	}
	return 0
}

func (r *reading) had(resource Resource) float64 {
	if i := slices.IndexFunc(r.past, func(g gauge) bool { return g.resource == resource }); i >= 0 {
		return r.past[i].past
	}
	return 0
}
