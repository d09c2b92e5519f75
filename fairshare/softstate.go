package fairshare

import (
	"slices"
	"time"
)

// SoftState is all that a tree has of the past, to the last bit. Starting the same jobs in a new tree would leave out
// whose turn came last, and round the sums otherwise.
type SoftState struct {
	turns uint64
	since time.Time
	root  accountState
}

type accountState struct {
	// entry is the position of its share among its parent's, or -1 for the account without one.
	entry    int
	name     string
	past     Past
	meter    Meter
	runTimes runTimes
	lastTurn uint64
	below    []accountState
}

// SoftState returns a copy, without what is promised.
func (t *Tree) SoftState() SoftState {
	return SoftState{turns: t.turns, since: t.since, root: t.root.state()}
}

func (a *Account) state() accountState {
	s := accountState{name: a.name, past: a.usage.past, meter: a.meter, runTimes: a.runTimes, lastTurn: a.lastTurn}
	s.meter.gauges = slices.Clone(s.meter.gauges)
	for i := range s.meter.gauges {
		s.meter.gauges[i].promised = 0
	}
	for _, child := range a.listed {
		below := child.state()
		below.entry = slices.Index(a.entries, child.share)
		s.below = append(s.below, below)
	}
	return s
}

// Restore is for a tree with the same shares, in which the same jobs have been started.
func (t *Tree) Restore(s SoftState) {
	t.turns = s.turns
	t.since = s.since
	t.windowAt = time.Time{}
	t.root.restore(s.root)
}

func (a *Account) restore(s accountState) {
	a.usage.past = s.past
	a.meter = s.meter
	a.meter.gauges = slices.Clone(s.meter.gauges)
	a.runTimes = s.runTimes
	a.lastTurn = s.lastTurn
	a.seat.unsettle()
	for _, below := range s.below {
		share := &a.tree.unshared
		if below.entry >= 0 {
			share = a.entries[below.entry]
		}
		a.child(share, below.name).restore(below)
	}
}
