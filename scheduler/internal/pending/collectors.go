package pending

import (
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A blocked job that is about to be passed begins to collect, and is from then on tried before the jobs that it binds.
// Its account is charged for it meanwhile. The turn for a licence or GPUs stays open until it has the first of them.

// collector is the slot reservation of one element of a shard. The shard's first job starts by whichever is ready.
type collector struct {
	shard       *Shard
	reservation *place.SlotReservation
	// promised is what its account is charged for.
	promised []fairshare.Holding
	// judgedAt and plannedAt are the Index's news when it was last given its turn, and a plan. Neither is decided twice
	// on the same news, and so collectors cannot undo each other for ever.
	judgedAt, plannedAt uint64

	// These are as of its last plan. emptyHanded says that it has nothing yet of any licence or GPUs.
	lacks        model.ResourceName
	emptyHanded  bool
	wanted       int
	patienceEnds model.Time
	// idle are the slots that are counted as reserved.
	idle int

	// due asks for a try, outdated for a new plan if that fails, and inDoubt for its turn to be decided first.
	due, outdated, inDoubt bool
}

func (c *collector) queue() *Queue { return c.shard.Class.queue }

// gathers reports whether it takes free slots on any host. Only a shard's first does, so that it finishes.
func (c *collector) gathers() bool {
	return c.shard.Class.group.Gathers() && c == c.shard.collectors[0]
}

func (c *collector) promise(sign int64) {
	_, peer := c.queue().Peers()
	for _, account := range [...]*fairshare.Account{c.shard.account.share, peer} {
		if account != nil {
			account.Promise(c.promised, sign)
		}
	}
}

func (c *collector) countIdle(slots int) {
	if share := c.shard.account.share; share != nil && slots != c.idle {
		share.Reserve(slots - c.idle)
	}
	c.idle = slots
}

// collectors are those of all queues.
type collectors struct {
	// all are by their queues' rank and then by age. None before next is due.
	all  []*collector
	next int
	// trying is the one that NextJob has last chosen, if it has.
	trying *collector
	// doubts says that some may be in doubt.
	doubts bool
	// patienceEnds is when the first of them gives up on a suspended run, or zero.
	patienceEnds model.Time

	wanted, idle int
}

func (all *collectors) add(c *collector) {
	q := c.queue()
	at := slices.IndexFunc(all.all, func(other *collector) bool { return other.queue().rank < q.rank })
	if at < 0 {
		at = len(all.all)
	}
	all.all = slices.Insert(all.all, at, c)
	all.next = min(all.next, at)
	c.shard.collectors = append(c.shard.collectors, c)
}

func (all *collectors) remove(c *collector) {
	all.setDue(c, false)
	isIt := func(other *collector) bool { return other == c }
	all.all = slices.DeleteFunc(all.all, isIt)
	all.next = 0
	c.shard.collectors = slices.DeleteFunc(c.shard.collectors, isIt)
}

func (all *collectors) setDue(c *collector, due bool) {
	switch {
	case due && !c.due:
		c.queue().collectorsDue++
		all.next = 0
	case c.due && !due:
		c.queue().collectorsDue--
	}
	c.due = due
}

func (all *collectors) doubt(c *collector) {
	c.inDoubt = true
	all.doubts = true
}

// takeDue returns the first that binds the queue and is worth a try, or nil.
func (all *collectors) takeDue(q *Queue) *collector {
	for ; all.next < len(all.all); all.next++ {
		switch c := all.all[all.next]; {
		case c.queue().rank < q.Priority:
			return nil
		case c.due:
			all.setDue(c, false)
			return c
		}
	}
	return nil
}

func (all *collectors) count() {
	all.wanted, all.idle, all.patienceEnds = 0, 0, 0
	for _, c := range all.all {
		all.patienceEnds = all.patienceEnds.OrSooner(c.patienceEnds)
		c.countIdle(c.reservation.Slots())
		all.wanted += c.wanted
		all.idle += c.idle
	}
}

// keptFrom returns how many free slots no job of the queue could have, not even by backfill. Settled is false while
// one that binds it is due, and so may be about to keep less.
func (all *collectors) keptFrom(q *Queue, now model.Time) (slots int, settled bool) {
	for _, c := range all.all {
		switch {
		case c.queue().rank < q.Priority:
			return slots, true
		case c.due:
			return 0, false
		case c.reservation.At <= now:
			slots += c.idle
		}
	}
	return slots, true
}

// plan has a collector's job collect, or go on collecting. If it cannot, the collector keeps nothing.
func (x *Index) plan(c *collector, e *Entry) bool {
	r := c.reservation
	if !c.shard.Class.group.Collect(r, e.ID, e.Template) {
		return false
	}
	c.outdated = false
	c.plannedAt = x.news
	c.patienceEnds = r.PatienceEnds()
	c.lacks, c.emptyHanded = r.Lacks()
	if x.mustSpareHosts(c) {
		r.SpareHosts()
	}
	c.wanted = r.Wanted()
	return true
}

// mustSpareHosts keeps many jobs that wait for GPUs or licences from holding up those that need neither.
func (x *Index) mustSpareHosts(c *collector) bool {
	if c.lacks == "" || x.isWithinBudget(c.reservation.Wanted()-c.wanted) {
		return false
	}
	for _, other := range x.collectors.all {
		switch {
		case other == c || other.queue().rank < c.queue().rank:
			return false
		case other.lacks != "" && other.idle > 0:
			return true
		}
	}
	return false
}

// collectorsChanged follows each collector's beginning, plan and end.
func (x *Index) collectorsChanged() {
	x.seekers.changes++
	x.collectors.count()
	for _, c := range slices.Backward(x.collectors.all) {
		if c.wanted > 0 && x.mustSpareHosts(c) {
			c.reservation.SpareHosts()
			c.wanted = 0
			x.collectors.count()
			x.letGo(c)
		}
	}
}

// letGo is for a collector that may keep less from now on. That may do for a job which has been tried in this pass.
func (x *Index) letGo(c *collector) {
	b := &x.blocked
	binds := func(q *Queue) bool { return q.Priority <= c.queue().rank }
	b.passIsOver = b.passIsOver || len(x.reserving) > 0 ||
		slices.ContainsFunc(x.order, func(q *Queue) bool { return binds(q) && q.classes.Meets(&b.deferred) }) ||
		slices.ContainsFunc(b.deferredShards, func(s *Shard) bool { return binds(s.Class.queue) })
}

func (x *Index) dropCollector(c *collector) {
	if c.reservation.Withholds() {
		x.letGo(c)
	}
	x.forgetCollector(c)
}

// startCollector is for one whose job is about to start. Where that takes all that was kept, nobody else gains.
func (x *Index) startCollector(c *collector, plan place.Plan) {
	if c.reservation.IsMetBy(plan) && len(c.shard.Class.Request.Usage) == 1 {
		x.forgetCollector(c)
	} else {
		x.dropCollector(c)
	}
}

func (x *Index) forgetCollector(c *collector) {
	x.cache.Unreserve(c.reservation)
	c.countIdle(0)
	c.promise(-1)
	x.collectors.remove(c)
	x.collectorsChanged()
}

// trimCollectors follows a change to a shard's jobs.
func (x *Index) trimCollectors(s *Shard) {
	for len(s.collectors) > 0 && len(s.collectors) > s.mostCollectors() {
		x.dropCollector(s.collectors[len(s.collectors)-1])
	}
	for _, c := range s.collectors {
		if first := s.First(); c.reservation.Job != first.ID {
			c.reservation.KeepFor(first.ID, first.Template)
			c.outdated = true
			x.collectors.setDue(c, true)
		}
	}
}

// reviewCollectors finds those whose plans are out of date, which with all is every one.
func (x *Index) reviewCollectors(all bool) {
	for _, c := range slices.Backward(x.collectors.all) {
		switch {
		case !all && !c.reservation.IsStale():
		case !c.queue().Dispatches():
			x.dropCollector(c)
		default:
			c.outdated = true
			c.patienceEnds = 0
			x.collectors.setDue(c, true)
			if _, emptyHanded := c.reservation.Lacks(); c.emptyHanded && !emptyHanded {
				x.collectors.doubt(c)
			}
		}
	}
}

// offerRoom begins a pass. What has come free elsewhere may let a collector start, or wait for less.
func (x *Index) offerRoom() {
	for _, c := range x.collectors.all {
		class := c.shard.Class
		own := c.shard.collectors
		// Room for a whole job goes to the collector that has gathered least, so that the others may finish.
		if c.gathers() || x.blocked.open.Has(class.id) && c == own[len(own)-1] {
			x.collectors.setDue(c, true)
		}
	}
}

// settleDoubts ends the collectors whose turn it no longer is.
func (x *Index) settleDoubts() {
	x.collectors.doubts = false
	for i := 0; i < len(x.collectors.all); i++ {
		c := x.collectors.all[i]
		inDoubt := c.inDoubt
		c.inDoubt = false
		if inDoubt && !x.hasTurn(c) {
			x.dropCollector(c)
			i--
		}
	}
}

// hasTurn is false if a job that is now ahead of the collector's could start, were nothing kept for that.
func (x *Index) hasTurn(c *collector) bool {
	const mostRivals = 8
	if c.judgedAt == x.news {
		return true
	}
	c.judgedAt = x.news
	c.promise(-1)
	defer c.promise(+1)
	q := c.queue()
	among := &x.rivalsOfPassing
	among.Clear()
	for _, rival := range q.field {
		among.Merge(&rival.classes)
	}
	among.Intersect(&x.blocked.open)
	among.Intersect(x.wanting(c.lacks))
	for range mostRivals {
		among.Add(c.shard.Class.id)
		e := x.firstInField(q, among)
		if e == nil || e.shard == c.shard {
			return true
		}
		fits := e.shard.Class.group.Try(e.Template, nil, c.reservation).Outcome == place.Placed
		// It is of no use to ask about the collector's own class again.
		if fits || e.shard.Class == c.shard.Class {
			return !fits
		}
		among.Remove(e.shard.Class.id)
	}
	return true
}

// recollect is for a collector whose job has failed its try.
func (x *Index) recollect(c *collector, e *Entry) {
	if !c.outdated && (!c.gathers() || c.plannedAt == x.news || x.cache.FreeSlots <= x.collectors.idle) {
		return
	}
	x.letGo(c)
	if !x.plan(c, e) {
		x.dropCollector(c)
		return
	}
	x.collectorsChanged()
}
