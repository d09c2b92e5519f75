package fairshare

import (
	"math"
	"time"
)

// staleAfter bounds how long time alone may move ranks unnoticed. A change of what is held is noticed at once.
const staleAfter = time.Second

// seat is an account's place in one order of service: that by slots, or that of a contest.
type seat struct {
	account *Account
	parent  *seat
	contest *contest // nil in the order by slots

	// waiting has the children with work waiting, and moved those whose rank is out of date.
	waiting  PriorityQueue[rank]
	moved    []*seat
	rankedAt time.Time // when all of them were last ranked

	node      Node[rank] // in parent.waiting
	unsettled bool
}

// rank is where an account stood when it was last put in its parent's queue.
type rank struct {
	// load and mean are for each share.
	load, mean float64
	lastTurn   uint64
	seat       *seat
}

// Before lets equals take turns.
func (r rank) Before(other rank) bool {
	a, b := r.seat.account, other.seat.account
	switch {
	case r.load != other.load:
		return r.load < other.load
	case r.mean != other.mean:
		return r.mean < other.mean
	case a.share.Shares != b.share.Shares && !a.tree.factors.Formula:
		return a.share.Shares > b.share.Shares // one more job moves it least
	case r.lastTurn != other.lastTurn:
		return r.lastTurn < other.lastTurn
	}
	return a.name < b.name
}

func (s *seat) rankAt(now time.Time) rank {
	a := s.account
	r := rank{load: math.Inf(1), lastTurn: a.lastTurn, seat: s}
	if a.share.Shares == 0 {
		return r
	}
	switch c := s.contest; {
	case a.tree.factors.Formula:
		r.load = a.usage.weight(now, a.tree.factors)
	case c == nil:
		r.load, r.mean = a.loadOf(now, Slots)
	default:
		r.load, r.mean = a.loadOf(now, c.Resource)
		slots, _ := a.loadOf(now, Slots)
		r.load = max(r.load, slots*c.SlotWorth)
	}
	r.load /= float64(a.share.Shares)
	r.mean /= float64(a.share.Shares)
	return r
}

// loadOf takes the mean as it would be halfway through one more job. At a start it is at its lowest, and to go by that
// would favour small shares and long jobs. What this adds fades with the past, so it shuts nobody out.
func (a *Account) loadOf(now time.Time, resource Resource) (load, mean float64) {
	g := a.meter.read(now, resource)
	if g.past > 0 {
		mean = (g.past + min(g.past, g.oneJob()*a.jobLength(now)/2)) / a.tree.window(now)
	}
	return g.load(mean), mean
}

// jobLength is in faded seconds. Running jobs count by their age, or it would pay to have had none end yet.
func (a *Account) jobLength(now time.Time) float64 {
	usual := a.runTimes.usual()
	age := a.usage.meanAge(now)
	if age.Seconds() <= usual {
		return usual
	}
	_, seconds := fade(age, a.tree.factors.History)
	return max(usual, seconds)
}

// want is Account.Want in one order.
func (s *seat) want(now time.Time, classes *ClassSet) {
	for ; s.parent != nil && !s.node.classes.Equal(classes); s = s.parent {
		queue := &s.parent.waiting
		if classes.Empty() {
			queue.Remove(&s.node)
		}
		queue.SetClasses(&s.node, classes)
		if !classes.Empty() && !s.node.IsQueued() {
			s.node.Item = s.rankAt(now)
			queue.Insert(&s.node)
		}
		classes = queue.Classes()
	}
}

// isLeaf is for a seat that has work waiting.
func (s *seat) isLeaf() bool { return s.waiting.root == nil }

// unsettle puts off ranking the account anew until its place matters, by when its usage has often changed again.
func (s *seat) unsettle() {
	if !s.unsettled && s.node.IsQueued() {
		s.unsettled = true
		s.parent.moved = append(s.parent.moved, s)
	}
}

// settle brings a group's queue up to date.
func (s *seat) settle(now time.Time) {
	if now.Sub(s.rankedAt) >= staleAfter {
		for r := range s.waiting.All() {
			r.seat.unsettle()
		}
		s.rankedAt = now
	}
	for _, child := range s.moved {
		child.unsettled = false
		if !child.node.IsQueued() {
			continue
		}
		if r := child.rankAt(now); r != child.node.Item {
			s.waiting.Remove(&child.node)
			child.node.Item = r
			s.waiting.Insert(&child.node)
		}
	}
	s.moved = s.moved[:0]
}
