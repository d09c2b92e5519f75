package place

import (
	"math"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// unbounded is the total of what only measurements bound.
const unbounded model.Amount = math.MaxInt64 / 4

// Counter is an amount that runs draw on: a pool, what a host has of a resource, a stock of which some is
// guaranteed, or one consumer's usage under a limit.
type Counter struct {
	// Used is what runs hold, and Spent what they have taken of a resource that does not come back.
	Total, Used, Spent model.Amount
	// watched asks for its changes to be told.
	watched bool

	// It is of a resource, of a guarantee or of a limit.
	resource *resource
	balance  *balance
	limitKey limitKey
	// host is set if it is that host's own. Of the others, the wide ones are the same on every host.
	host *Host
	wide bool

	measure measure
	// owed is what runs have given back, and wait for to go on.
	owed model.Amount
	// dying is what victims hold that are being killed, and claimed what jobs wait for that have preempted.
	dying, claimed model.Amount
	// preemptable is what runs of preemptable queues are charged. It saves looking for victims where there are none.
	preemptable model.Amount
	keeps       keeps
	// holders has the runs that will give back some of a pool, the first to end first.
	holders *btree.BTreeG[holder]
	// byUser divides what is Used of a pool.
	byUser map[model.UserName]model.Amount
	// lifted is what runs hold that are imagined gone, and planned what the trial under way has taken.
	lifted, planned model.Amount
	changed         bool
}

// Room returns what could be handed out, were nothing owed or kept. It may be negative.
func (c *Counter) Room() model.Amount { return c.roomWith(0) }

// roomWith is Room if its measure found that much more.
func (c *Counter) roomWith(more model.Amount) model.Amount {
	room := c.Total - c.Used
	if c.isSpent() {
		room = c.Total - c.Spent
	}
	if c.measure.known {
		room = min(room, c.measure.room()+more)
	}
	return room + c.lifted - c.claimed
}

// isSpent reports whether what runs take of it does not come back.
func (c *Counter) isSpent() bool { return c.resource != nil && c.resource.spends() }

// counts names its resource, or what its limit bounds.
func (c *Counter) counts() model.ResourceName {
	if c.resource != nil {
		return c.resource.Name
	}
	if c.balance != nil {
		return c.balance.stock.resource
	}
	return c.limitKey.rule.Resource
}

// RoomFor leaves to runs what they are owed, unless the one who asks may preempt.
func (c *Counter) RoomFor(preemptor bool) model.Amount {
	if preemptor {
		return c.Room()
	}
	return c.Room() - c.owed
}

// Owes reports whether a suspended run waits for it.
func (c *Counter) Owes() bool { return c.owed > 0 }

// Personal reports whether it binds one user alone.
func (c *Counter) Personal() bool { return c.limitKey.user != "" }

func (c *Counter) isLimit() bool { return c.limitKey.rule != nil }

// isPooled reports whether it is of something that hosts share, and not of a limit.
func (c *Counter) isPooled() bool { return !c.isLimit() && c.host == nil }

// ComesBack reports whether it is not of a limit, and runs give it back when they end.
func (c *Counter) ComesBack() bool { return !c.isLimit() && !c.isSpent() }

// IsCollected reports whether a job that lacks so much of it collects that. Under a limit that users share, it does
// if a smaller job could take the room first.
func (c *Counter) IsCollected(need model.Amount) bool {
	return c.ComesBack() || c.isLimit() && !c.Personal() && need > model.One && need <= c.Total
}

// take counts an amount as held, or with a negative one as given back.
func (hc *HostCache) take(c *Counter, amount model.Amount) {
	c.Used += amount
	if c.resource != nil {
		c.resource.held += amount
	}
	hc.moved(c, amount < 0)
}

// moved tells all whom it may concern that a counter's room has changed.
func (hc *HostCache) moved(c *Counter, grew bool) {
	hc.changes.Grew = hc.changes.Grew || grew
	if (c.watched || c.owed > 0) && !c.changed {
		c.changed = true
		hc.changes.Counters = append(hc.changes.Counters, c)
	}
	if grew {
		hc.markStale(c.keeps)
	}
	switch {
	case c.host != nil:
		hc.touch(c.host, grew)
	case c.resource != nil && hc.readers[c.resource.Name] > 0, grew && !c.wide && !c.Personal():
		hc.touchAll()
	}
}
