package pending

import (
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// blocked says which classes are worth trying, and what each of the others waits for.
type blocked struct {
	open fairshare.ClassSet
	// noCapacity found no hosts with room. They are opened group by group, when some may have.
	noCapacity       fairshare.ClassSet
	noCapacityGroups []*matchGroup
	// roomless are those of them for which their queue's hosts and limits leave not one slot.
	roomless fairshare.ClassSet
	// deferred found room that is reserved for others. They wait for the next pass,
	// as do the shards of which that is true of one user alone.
	deferred       fairshare.ClassSet
	deferredShards []*Shard
	// short have lacked a resource that hosts share, and that runs give back.
	short     fairshare.ClassSet
	waitLists map[*place.Counter]*waitList

	// A pass lasts until anything grows, or a queue, a host or a slot reservation changes.
	pass       uint64
	passIsOver bool
	// queueSwitches is the queues' change counter as of this pass.
	queueSwitches uint64
	// cannotReserve could make no slot reservation in this pass.
	cannotReserve fairshare.ClassSet

	// Hosts report all the time, so what is costly follows their load only now and
	// then: at reviewAt, for the hosts in reported.
	reported map[*place.Host]bool
	reviewAt model.Time

	scratch fairshare.ClassSet
}

// Misses counts the tries that have failed since this process began. Each blocks a whole class.
type Misses struct{ Short, NoCapacity, ReservedForOthers uint64 }

// Misses returns them.
func (x *Index) Misses() Misses { return x.misses }

// IsDeferred reports whether the class has found room that is reserved for others.
func (x *Index) IsDeferred(c *Class) bool { return x.blocked.deferred.Has(c.id) }

// MayFit is false if, in this pass, room was reserved for others against a job like this one that runs no longer.
func (x *Index) MayFit(e *Entry) bool {
	class := e.shard.Class
	return !x.blocked.isTooLong(class) || !x.blocked.open.Has(class.id) || x.collectors.trying != nil ||
		e.request.queue.seeksReservation(x.Now)
}

func (b *blocked) isTooLong(c *Class) bool {
	return c.group.tooLongIn == b.pass && c.runTime >= c.group.tooLong
}

// Block keeps a job that has failed, and all like it, from being tried again until that could succeed.
// It may give the job a slot reservation.
func (x *Index) Block(e *Entry, v place.Verdict) {
	switch v.Outcome {
	case place.Short:
		x.misses.Short++
	case place.NoCapacity:
		x.misses.NoCapacity++
	default:
		x.misses.ReservedForOthers++
	}
	q := e.request.queue
	trying := x.collectors.trying
	switch {
	case trying != nil:
		x.recollect(trying, e)
	case q.seeksReservation(x.Now):
		x.reserveFor(e, v)
	}
	switch s := e.shard; {
	case !s.node.IsQueued() || s.waitList != nil: // a reservation's holder is tried in each pass, though it be blocked
	case v.Personal:
		x.blockShard(s, v)
	default:
		x.blockClass(e, v)
	}
}

// blockShard puts none on a wait list that may preempt: no amount would say for all there that they cannot start.
func (x *Index) blockShard(s *Shard, v place.Verdict) {
	x.dequeue(s)
	if v.Outcome == place.Short && len(v.Shortages) == 1 && !s.Class.group.MayFree(v.Shortages[0].Counter) {
		x.joinUserWaitList(s, x.thresholdFor(v.Shortages[0], s.Class))
	} else {
		x.blocked.deferredShards = append(x.blocked.deferredShards, s)
	}
}

func (x *Index) blockClass(e *Entry, v place.Verdict) {
	c := e.shard.Class
	b := &x.blocked
	b.open.Remove(c.id)
	b.noCapacity.Remove(c.id)
	b.short.Remove(c.id)
	if isShortOfResource(v) {
		b.short.Add(c.id)
	}
	for _, short := range v.Shortages {
		x.thresholdFor(short, c).add(c)
	}
	switch g := c.group; {
	case v.Outcome == place.NoCapacity && g.ofQueue != nil && !g.ofQueue.HasOffers():
		b.blockGroup(g.ofQueue, c)
		b.roomless.Merge(&g.ofQueue.waiting)
	case v.Outcome == place.NoCapacity:
		b.blockGroup(g, c)
	case v.Outcome == place.ReservedForOthers:
		x.deferClass(c, e.Template)
	}
}

// blockGroup blocks the open classes of a group with the one that has failed. The others wait for something else.
func (b *blocked) blockGroup(g *matchGroup, failed *Class) {
	closing := &b.scratch
	closing.Set(&g.classes)
	closing.Intersect(&b.open)
	closing.Add(failed.id)
	b.open.Subtract(closing)
	b.noCapacity.Merge(closing)
	g.waiting.Merge(closing)
	b.await(g)
}

// await has a group looked at when hosts have grown.
func (b *blocked) await(g *matchGroup) {
	if !g.noCapacity {
		g.noCapacity = true
		b.noCapacityGroups = append(b.noCapacityGroups, g)
	}
}

// forgetBlocks is for a class that has no jobs left.
func (x *Index) forgetBlocks(c *Class) {
	b := &x.blocked
	for _, set := range [...]*fairshare.ClassSet{
		&b.open, &b.noCapacity, &b.roomless, &b.deferred, &b.short, &b.cannotReserve,
		&x.seekers.hopeless,
	} {
		set.Remove(c.id)
	}
	for _, t := range c.thresholds {
		t.opens.Remove(c.id)
		t.shuts.Remove(c.id)
		x.prune(t.list)
	}
}

// Absorb opens whatever the cache's changes may have unblocked. Refresh must follow.
func (x *Index) Absorb(changes *place.Changes) {
	b := &x.blocked
	if changes.Grew || changes.Switched {
		x.news++
		b.passIsOver = true
	}
	if changes.Reshaped || changes.Switched {
		x.seekers.hopeless.Clear()
		x.seekers.changes++
	}
	if changes.Reservations || changes.Reshaped || changes.Switched {
		x.reviewCollectors(changes.Reshaped || changes.Switched)
	}
	for _, counter := range changes.Counters {
		if list := b.waitLists[counter]; list != nil {
			x.followCounter(list)
		}
	}
	switch {
	case changes.Reshaped:
		x.openAll()
	case changes.Grew && len(changes.Hosts) > 0:
		b.openGroups(changes.Hosts)
	case changes.Measured:
		b.openGroups(nil)
		b.postpone(changes.Hosts, x.Now)
	}
}

// Refresh begins a new pass if one is due. It comes before each NextQueue.
func (x *Index) Refresh() {
	b := &x.blocked
	if b.reviewAt != 0 && b.reviewAt <= x.Now {
		b.openGroups(slices.Collect(maps.Keys(b.reported))) // in any order, it opens the same
		b.reported = nil
		b.reviewAt = 0
		b.passIsOver = true
	}
	spoilt := slices.ContainsFunc(x.reserving, func(q *Queue) bool { return q.reservation.IsSpoilt() })
	if ends := x.collectors.patienceEnds; ends != 0 && ends <= x.Now || b.queueSwitches != x.queues.Switches() {
		x.collectors.patienceEnds = 0
		x.reviewCollectors(true)
		b.passIsOver = true
	}
	b.passIsOver = b.passIsOver || spoilt
	for b.passIsOver || x.collectors.doubts {
		if b.passIsOver {
			x.beginPass()
		}
		x.settleDoubts()
	}
}

func (x *Index) beginPass() {
	b := &x.blocked
	x.dropReservations()
	x.changes++
	b.pass++
	b.passIsOver = false
	b.queueSwitches = x.queues.Switches()
	b.open.Merge(&b.deferred)
	b.deferred.Clear()
	b.cannotReserve.Clear()
	for _, s := range b.deferredShards {
		x.enqueue(s)
	}
	b.deferredShards = slices.Delete(b.deferredShards, 0, len(b.deferredShards))
	if x.Now >= x.seekers.retryAt {
		x.seekers.hopeless.Clear()
	}
	x.offerRoom()
}

func (b *blocked) postpone(reported []*place.Host, now model.Time) {
	const reviewAfter = 5 * time.Second
	if b.noCapacity.Empty() && b.deferred.Empty() && len(b.deferredShards) == 0 {
		return
	}
	if b.reviewAt == 0 {
		b.reported = map[*place.Host]bool{}
		b.reviewAt = now.Add(reviewAfter)
	}
	for _, h := range reported {
		b.reported[h] = true
	}
}

// openGroups opens the classes without capacity that may now have some, when those hosts have grown.
func (b *blocked) openGroups(grown []*place.Host) {
	b.noCapacityGroups = slices.DeleteFunc(b.noCapacityGroups, func(g *matchGroup) bool {
		if !g.waiting.Empty() && !g.MayFit(grown) {
			return false
		}
		b.open.Merge(&g.waiting)
		b.noCapacity.Subtract(&g.waiting)
		b.roomless.Subtract(&g.waiting)
		g.waiting.Clear()
		g.noCapacity = false
		return true
	})
}

func (x *Index) openAll() {
	b := &x.blocked
	for _, q := range x.order {
		b.open.Merge(&q.classes)
	}
	for _, g := range b.noCapacityGroups {
		g.noCapacity = false
		g.waiting.Clear()
	}
	b.noCapacityGroups = nil
	b.noCapacity.Clear()
	b.roomless.Clear()
}
