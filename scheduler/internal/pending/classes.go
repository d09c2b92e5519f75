package pending

import (
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Class is the waiting jobs with one MatchKey, run limit and estimate. If one cannot
// start none could, so the class is blocked as a whole, at no cost for each job.
type Class struct {
	classKey
	id     fairshare.Class
	queue  *Queue
	group  *matchGroup
	shards int
	// thresholds are those at which it has been found short.
	thresholds []*threshold
	// inDeferrals says that its queue has it among those.
	inDeferrals bool
}

type classKey struct {
	place.MatchKey
	runLimit, runTime time.Duration
}

// Matcher returns the one that places its jobs.
func (c *Class) Matcher() *place.Matcher { return c.group.Matcher }

// Queue returns the one that its jobs are in.
func (c *Class) Queue() *queues.Queue { return c.queue.Queue }

// IsEmpty reports whether it has lost its last job. It then never has another.
func (c *Class) IsEmpty() bool { return c.shards == 0 }

// matchGroup is the classes that one matcher stands for. If that finds no hosts, none of them would.
// A class's own group has those that differ from it only in their run limits.
type matchGroup struct {
	*place.Matcher
	// ofQueue is the wider group of a class's own, or nil if its jobs may preempt.
	// It lets one try settle all that the queue's HOSTS or HJOB_LIMIT hold up.
	ofQueue *matchGroup
	// waiting are those of its classes that have been blocked for want of capacity.
	classes, waiting fairshare.ClassSet
	noCapacity       bool
	// tooLong is the shortest run limit for which room was reserved for others, in the pass tooLongIn.
	tooLong   time.Duration
	tooLongIn uint64
}

type classes struct {
	byKey               map[classKey]*Class
	groups, queueGroups map[*place.Matcher]*matchGroup
	spareIDs            []fairshare.Class
	// Of those that may collect, the simple ones need just a slot and one licence at most, and the bare ones a slot.
	mayCollect, simple, bare fairshare.ClassSet
}

// sort puts a new class in the sets that describe it.
func (all *classes) sort(c *Class) {
	counted := 0
	for _, use := range c.Request.Usage[0] {
		if !use.Resource.IsSize() {
			counted += int((use.Amount + model.One - 1) / model.One)
		}
	}
	// Any run that has the licence of a simple job brings all that it needs, so it has nothing to keep from others.
	simple := c.Slots == 1 && !c.Request.IsExclusive() && counted <= 1
	addIf := func(set *fairshare.ClassSet, belongs bool) {
		if belongs {
			set.Add(c.id)
		}
	}
	addIf(&all.mayCollect, c.group.MayCollect())
	addIf(&all.simple, simple)
	addIf(&all.bare, simple && len(c.Request.Usage[0]) == 0)
}

func (all *classes) unsort(c *Class) {
	for _, set := range [...]*fairshare.ClassSet{&all.mayCollect, &all.simple, &all.bare} {
		set.Remove(c.id)
	}
}

func newClasses() classes {
	return classes{
		byKey:  map[classKey]*Class{},
		groups: map[*place.Matcher]*matchGroup{}, queueGroups: map[*place.Matcher]*matchGroup{},
	}
}

func (x *Index) classFor(q *Queue, key classKey) *Class {
	all := &x.classes
	if c := all.byKey[key]; c != nil {
		return c
	}
	c := &Class{classKey: key, id: fairshare.Class(len(all.byKey)), queue: q}
	if last := len(all.spareIDs) - 1; last >= 0 {
		c.id = all.spareIDs[last]
		all.spareIDs = all.spareIDs[:last]
	}
	all.byKey[key] = c
	c.group = x.joinGroup(all.groups, key.MatchKey, c)
	if !key.Request.Preempts() {
		c.group.ofQueue = x.joinGroup(all.queueGroups, x.cache.Broaden(key.MatchKey), c)
	}
	all.sort(c)
	for name := range key.Request.Reserved {
		x.wanting(name).Add(c.id)
	}
	q.classes.Add(c.id)
	x.tellPeers(q)
	x.blocked.open.Add(c.id)
	return c
}

func (x *Index) dropClass(c *Class) {
	all := &x.classes
	x.forgetBlocks(c)
	c.queue.classes.Remove(c.id)
	x.tellPeers(c.queue)
	all.unsort(c)
	for name := range c.Request.Reserved {
		x.wanting(name).Remove(c.id)
	}
	leaveGroup(all.groups, c.group, c)
	if c.group.ofQueue != nil {
		leaveGroup(all.queueGroups, c.group.ofQueue, c)
	}
	delete(all.byKey, c.classKey)
	all.spareIDs = append(all.spareIDs, c.id)
}

// tellPeers follows every change to a queue's classes.
func (x *Index) tellPeers(q *Queue) {
	_, own := q.Peers()
	if own == nil {
		return
	}
	x.scratch.Clear()
	for _, rival := range q.rivals {
		if _, account := rival.Peers(); account == own {
			x.scratch.Merge(&rival.classes)
		}
	}
	own.Want(x.Now.Std(), &x.scratch)
}

func (x *Index) joinGroup(groups map[*place.Matcher]*matchGroup, key place.MatchKey, c *Class) *matchGroup {
	m := x.cache.Matcher(key)
	g := groups[m]
	if g == nil {
		g = &matchGroup{Matcher: m}
		groups[m] = g
	} else {
		m.Close() // the group has it open already
	}
	g.classes.Add(c.id)
	return g
}

func leaveGroup(groups map[*place.Matcher]*matchGroup, g *matchGroup, c *Class) {
	g.waiting.Remove(c.id)
	g.classes.Remove(c.id)
	if g.classes.Empty() {
		g.Close()
		delete(groups, g.Matcher)
	}
}
