package fairshare

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"
)

// Waiting returns the accounts with work waiting, in the order that they stand in now.
func (t *Tree) Waiting(now time.Time) []*Account { return t.root.seat.appendWaiting(nil, now) }

// appendWaiting settles no queue: looking must not change who is served.
func (s *seat) appendWaiting(leaves []*Account, now time.Time) []*Account {
	var level []rank
	for r := range s.waiting.All() {
		level = append(level, r.seat.rankAt(now))
	}
	sort.SliceStable(level, func(i, j int) bool { return level[i].Before(level[j]) })
	for _, r := range level {
		if r.seat.isLeaf() {
			leaves = append(leaves, r.seat.account)
		} else {
			leaves = r.seat.appendWaiting(leaves, now)
		}
	}
	return leaves
}

// Standing describes an account at one moment.
type Standing struct {
	Name   string
	Shares uint32
	// Priority is its shares over its load in slots, or by LSF's formula.
	Priority   float64
	Slots      int
	Reserved   int
	CPUSeconds float64
	RunSeconds float64
	// Portions has one for each resource that it is due or has had, slots first.
	Portions []Portion
	// Held is what it is being charged for, and Waiting what the Demand has for it and for those below.
	Held    []Holding
	Waiting Work
	Below   []Standing
}

// Work is some jobs that wait, and what they want together.
type Work struct {
	Jobs   int
	Wanted []Holding
}

func (w *Work) add(more Work) {
	w.Jobs += more.Jobs
	for _, h := range more.Wanted {
		w.Wanted = AddHolding(w.Wanted, h.Resource, h.Amount)
	}
}

// Portion is an account's part, from 0 to 1, of what the whole tree gets of a resource.
type Portion struct {
	Resource Resource
	// Due goes by the shares of those that hold it or wait for it now, and Had by the faded past.
	Due, Had float64
}

// Demand is how the tree's owner counts slots, and which classes want each of the other resources.
type Demand struct {
	OneSlot int64
	Wanting map[Resource]*ClassSet
	// Work may be nil.
	Work map[*Account]Work
}

// Standings describes the whole tree, each level by falling priority.
func (t *Tree) Standings(now time.Time, demand Demand) []Standing {
	s := survey{Demand: demand, now: now, past: map[Resource]float64{Slots: 0}}
	for resource := range demand.Wanting {
		s.past[resource] = 0
	}
	for _, a := range t.root.listed {
		for resource, past := range a.meter.Past(now) {
			s.past[resource] += past
		}
	}
	whole := []Portion{{Resource: Slots, Due: 1}}
	for _, resource := range slices.Sorted(maps.Keys(s.past)) {
		if resource != Slots {
			whole = append(whole, Portion{Resource: resource, Due: 1})
		}
	}
	return s.below(t.root, whole)
}

// survey is one making of Standings.
type survey struct {
	Demand
	now time.Time
	// past is that of the whole tree.
	past map[Resource]float64
}

// below describes a group's children, which divide its portions.
func (s *survey) below(group *Account, portions []Portion) (level []Standing) {
	claimed := make([]float64, len(portions))
	for i, p := range portions {
		for _, a := range group.listed {
			claimed[i] += s.claim(a, p.Resource)
		}
	}
	for _, a := range group.listed {
		standing := s.describe(a)
		for i, p := range portions {
			own := Portion{Resource: p.Resource, Due: p.Due * s.claim(a, p.Resource) / max(1, claimed[i])}
			if past := a.meter.read(s.now, p.Resource).past; past > 0 {
				own.Had = past / s.past[p.Resource]
			}
			// What has faded to nothing is of no interest.
			if own.Due > 0 || own.Had >= 0.0005 {
				standing.Portions = append(standing.Portions, own)
			}
		}
		standing.Below = s.below(a, standing.Portions)
		standing.Waiting.add(s.Work[a])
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
func (s *survey) claim(a *Account, resource Resource) float64 {
	// A run that is suspended by preemption holds no slots, but waits for them.
	waits := a.seat.node.IsQueued() || a.usage.slots > 0
	if wanting := s.Wanting[resource]; resource != Slots {
		waits = wanting != nil && a.seat.node.classes.Meets(wanting)
	}
	if g := a.meter.find(resource); waits || g != nil && g.held > 0 {
		return float64(a.share.Shares)
	}
	return 0
}

func (s *survey) describe(a *Account) Standing {
	// An account that has had next to nothing still has a finite priority.
	const leastLoad = 0.01
	load := a.usage.weight(s.now, a.tree.factors)
	if !a.tree.factors.Formula {
		slots, _ := a.loadOf(s.now, Slots)
		load = max(leastLoad, slots/float64(s.OneSlot))
	}
	cpu, run := a.usage.times(s.now, a.tree.factors)
	return Standing{
		Name: a.name, Shares: a.share.Shares, Priority: float64(a.share.Shares) / load,
		Slots: a.usage.slots, Reserved: a.usage.reserved, CPUSeconds: cpu, RunSeconds: run, Held: a.meter.held(),
	}
}
