package fairshare

import (
	"math"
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
	Work func(*Account) Work
}

// Standings describes the whole tree, each level by falling priority.
func (t *Tree) Standings(now time.Time, demand Demand) []Standing {
	var s Survey
	s.Step(t, now, demand, math.MaxInt)
	return s.Standings()
}
