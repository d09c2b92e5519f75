package fairshare

import "time"

// Account is a node of a Tree. Those that the tree hands out are its leaves.
type Account struct {
	tree     *Tree
	parent   *Account
	name     string
	share    *Share
	usage    usage
	meter    Meter
	runTimes runTimes

	// A group's entries, and the accounts made from them.
	entries  []*Share
	children map[childKey]*Account
	listed   []*Account

	// seat is its place in the order by slots, and seats has those in the contests for other resources.
	seat     seat
	seats    map[Resource]*seat
	lastTurn uint64
}

type childKey struct {
	share *Share
	name  string
}

// Slots returns the slots of the account's started jobs.
func (a *Account) Slots() int { return a.usage.slots }

// Groups names those whose shares the account is within, the nearest first.
func (a *Account) Groups() (names []string) {
	for n := a; n.parent != nil; n = n.parent {
		if n.share.Kind == Group || n.share.Kind == EachMember {
			names = append(names, n.share.Name)
		}
	}
	return names
}

// Start counts a job that has had slots since the given time, whether or not it is suspended.
func (a *Account) Start(slots int, since time.Time) {
	a.tree.turns++
	for n := a; n.parent != nil; n = n.parent {
		n.usage.slots += slots
		n.usage.jobs++
		n.usage.startMillis += since.UnixMilli()
		n.lastTurn = a.tree.turns
		n.seat.unsettle()
	}
}

// Stop undoes a Start with the same slots and since.
func (a *Account) Stop(slots int, since time.Time) {
	for n := a; n.parent != nil; n = n.parent {
		n.usage.slots -= slots
		n.usage.jobs--
		n.usage.startMillis -= since.UnixMilli()
		n.seat.unsettle()
	}
}

// Charge adds CPU time and run time, which will decay.
func (a *Account) Charge(used Past) {
	for n := a; n.parent != nil; n = n.parent {
		n.usage.past = n.usage.past.Add(used, a.tree.factors.History)
		n.seat.unsettle()
	}
}

// Ran takes in how long a job has run that has just ended.
func (a *Account) Ran(d time.Duration) {
	_, seconds := fade(d, a.tree.factors.History)
	for n := a; n.parent != nil; n = n.parent {
		n.runTimes.add(seconds)
	}
}

// Reserve counts slots that are kept or staged for a job yet to start, or with a negative number stops counting them.
func (a *Account) Reserve(slots int) {
	for n := a; n.parent != nil; n = n.parent {
		n.usage.reserved += slots
		n.seat.unsettle()
	}
}

// Hold counts what a job is allocated from now on, or with -1 stops counting it.
func (a *Account) Hold(now time.Time, holdings []Holding, sign int64) {
	a.tree.begin(now)
	for n := a; n.parent != nil; n = n.parent {
		n.meter.Hold(now, holdings, sign)
		n.unsettle(holdings)
	}
}

// Promise counts as held what is being collected for a job, or with -1 stops counting it. It leaves no past.
func (a *Account) Promise(holdings []Holding, sign int64) {
	for n := a; n.parent != nil; n = n.parent {
		for _, h := range holdings {
			n.meter.ensure(h.Resource).promised += sign * h.Amount
		}
		n.unsettle(holdings)
	}
}

// Expect says what the account's next job would hold, as far as that is known.
func (a *Account) Expect(holdings []Holding) {
	for n := a; n.parent != nil; n = n.parent {
		for i := range n.meter.gauges {
			n.meter.gauges[i].next = 0
		}
		for _, h := range holdings {
			n.meter.ensure(h.Resource).next = h.Amount
		}
		n.unsettle(holdings)
	}
}

// Adopt adds all that a meter has counted since a time, and what it holds.
func (a *Account) Adopt(now, since time.Time, m *Meter) {
	a.tree.begin(since)
	for n := a; n.parent != nil; n = n.parent {
		n.meter.add(now, m)
		n.seat.unsettle()
	}
}

// unsettle leaves the contests for other resources to notice a change of slots in their own time.
func (a *Account) unsettle(holdings []Holding) {
	a.seat.unsettle()
	for i := 0; a.seats != nil && i < len(holdings); i++ {
		if s := a.seats[holdings[i].Resource]; s != nil {
			s.unsettle()
		}
	}
}

// Want says which classes of work the account has waiting, in place of what was said before.
func (a *Account) Want(now time.Time, classes *ClassSet) {
	if a.seat.node.classes.Equal(classes) {
		return
	}
	a.seat.want(now, classes)
	for _, c := range a.tree.contests {
		c.enter(now, a)
	}
}

// within returns the ancestor of the account, or the account itself, that is a child of the group. It may be nil.
func (a *Account) within(group *Account) *Account {
	for a != nil && a.parent != group {
		a = a.parent
	}
	return a
}

// IsWithin reports whether the account is another, or below it. Either may be nil, and then it is not.
func (a *Account) IsWithin(other *Account) bool {
	return a != nil && other != nil && (a == other || a.within(other) != nil)
}
