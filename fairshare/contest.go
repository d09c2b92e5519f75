package fairshare

import (
	"slices"
	"time"
)

// Scarcity describes a resource, other than slots, of which there is too little for all who want it.
type Scarcity struct {
	Resource Resource
	// Wanting has the classes that need it. The tree keeps the pointer: a class must be there before any account wants
	// it, and until none does.
	Wanting *ClassSet
	// SlotWorth is the amount that is as large a part of all of it as one slot is of all slots.
	// It is zero if slots are so plentiful that they should not count.
	SlotWorth float64
}

// contest is the order of service among the accounts that want one resource.
type contest struct {
	Scarcity
	valuedAt time.Time // when SlotWorth was taken
	scratch  ClassSet
}

func (t *Tree) contestFor(now time.Time, s Scarcity) *contest {
	i := slices.IndexFunc(t.contests, func(c *contest) bool { return c.Resource == s.Resource })
	if i < 0 {
		c := &contest{Scarcity: s, valuedAt: now}
		t.contests = append(t.contests, c)
		for _, a := range t.Waiting(now) {
			c.enter(now, a)
		}
		return c
	}
	c := t.contests[i]
	// All ranks follow from it, so it changes no more often than they are made anew.
	if now.Sub(c.valuedAt) >= staleAfter {
		c.SlotWorth = s.SlotWorth
		c.valuedAt = now
	}
	return c
}

func (c *contest) seatOf(a *Account) *seat {
	if s := a.seats[c.Resource]; s != nil {
		return s
	}
	s := &seat{account: a, contest: c}
	if a.parent != nil {
		s.parent = c.seatOf(a.parent)
	}
	if a.seats == nil {
		a.seats = map[Resource]*seat{}
	}
	a.seats[c.Resource] = s
	return s
}

// enter follows a change of what a leaf wants.
func (c *contest) enter(now time.Time, a *Account) {
	c.scratch.Set(&a.seat.node.classes)
	c.scratch.Intersect(c.Wanting)
	if !c.scratch.Empty() || a.seats[c.Resource] != nil {
		c.seatOf(a).want(now, &c.scratch)
	}
}

// Rival is for a turn that would go to work which needs a scarce resource. Of the accounts that want that among the
// classes, it returns the one that is most due it. That may be the one whose turn it was, which is nil if it is in
// another tree.
func (t *Tree) Rival(now time.Time, scarce Scarcity, turn *Account, among *ClassSet) *Account {
	if t.factors.Formula {
		return turn
	}
	t.rivals.Set(among)
	t.rivals.Intersect(scarce.Wanting)
	t.bystanders.Set(among)
	t.bystanders.Subtract(scarce.Wanting)
	c := t.contestFor(now, scarce)
	for group := t.root; ; {
		a := t.mostDue(now, c.seatOf(group), turn.within(group))
		if a == nil {
			return turn
		}
		if a.seat.isLeaf() {
			return a
		}
		group = a
	}
}

// mostDue returns the first child in a contest that may have the slots which go with the resource, or else own.
// One that is well past a bystander in slots may not, or asking for the resource would be a way to more of those.
func (t *Tree) mostDue(now time.Time, group *seat, own *Account) *Account {
	// The leeway is for an account that has its share of slots, and would give up one of them for the resource.
	const leeway, mostLooks = 1.1, 8
	group.settle(now)
	group.account.seat.settle(now)
	bystander := group.account.seat.waiting.First(&t.bystanders)
	looks := 0
	for r := range group.waiting.Among(&t.rivals) {
		a := r.seat.account
		if a == own || bystander == nil || a.seat.node.Item.load <= leeway*bystander.Item.load {
			return a
		}
		looks++
		if looks == mostLooks {
			break
		}
	}
	return own
}
