package pending

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A seeker is a blocked class whose jobs would collect rather than be passed. Seekers are looked at only when some job
// is about to start: until then there is nothing to keep, and shares are kept best by choosing late.
//
// What may stand idle is bounded. A few shards of each queue collect hosts, and one job each licence and the GPUs. They
// collect for more jobs as far as their accounts are due more than the job that would pass. Otherwise they do only
// while less than a tenth of all slots is wanted.
const (
	budgetDivisor  = 10
	mostShards     = 8
	mostCollectors = 128
)

// seekers has what keeps the classes of any queue from seeking.
type seekers struct {
	// hopeless could make no collector, and rest until retryAt.
	hopeless fairshare.ClassSet
	retryAt  model.Time
	// changes is a change counter, for each queue's collecting.
	changes uint64
}

func (s *seekers) giveUp(c *Class, now model.Time) {
	const retryAfter = 5 * time.Second
	if s.hopeless.Empty() {
		s.retryAt = now.Add(retryAfter)
	}
	s.hopeless.Add(c.id)
}

// collecting sums up a queue's collectors.
type collecting struct {
	// forHosts has the classes of those that lack only room on hosts, which are of so many shards.
	forHosts fairshare.ClassSet
	shards   int
	// lacked has the licences and GPUs that the others lack.
	lacked []model.ResourceName
	asOf   uint64
}

func (x *Index) collectingIn(q *Queue) *collecting {
	sum := &q.collecting
	if sum.asOf == x.seekers.changes {
		return sum
	}
	sum.asOf = x.seekers.changes
	sum.forHosts.Clear()
	sum.shards = 0
	sum.lacked = sum.lacked[:0]
	for _, c := range x.collectors.all {
		switch {
		case c.queue() != q:
		case c.lacks == "":
			sum.forHosts.Add(c.shard.Class.id)
			if c == c.shard.collectors[0] {
				sum.shards++
			}
		case !slices.Contains(sum.lacked, c.lacks):
			sum.lacked = append(sum.lacked, c.lacks)
		}
	}
	return sum
}

// GivesWay is for a job that has found room. If a blocked job is ahead of it and can collect, that begins to, and the
// turn must be decided again.
func (x *Index) GivesWay(passing *Entry) bool {
	b := &x.blocked
	if x.collectors.trying != nil || b.noCapacity.Empty() && b.deferred.Empty() && b.short.Empty() {
		return false
	}
	for _, q := range x.order {
		if q.rank < passing.request.queue.Priority {
			continue
		}
		for ahead := x.seekerAhead(q, passing); ahead != nil; ahead = x.seekerAhead(q, passing) {
			if x.seek(ahead) {
				return true
			}
		}
	}
	return false
}

// seekerAhead returns the first job in a queue's field that is to collect before another starts, or nil.
func (x *Index) seekerAhead(q *Queue, passing *Entry) *Entry {
	among := &x.rivalsOfPassing
	among.Clear()
	if !x.addSeekers(q, passing, among) {
		return nil
	}
	for _, rival := range q.field {
		if rival != q {
			x.addSeekers(rival, passing, among)
		}
	}
	if q.contendsWith(passing) {
		among.Add(passing.shard.Class.id)
	}
	for {
		first := x.firstInField(q, among)
		switch {
		case first == nil || first.shard.Class == passing.shard.Class:
			return nil
		case len(first.shard.collectors) == 0 && x.hasEnoughShards(first.shard.Class):
			return nil // and those that collect already are behind it
		case len(first.shard.collectors) == 0 || first.account != passing.account || q.Tree() == nil:
			return first
		}
		// Shares do not say how many of an account's jobs should be ahead of another of its own.
		among.Remove(first.shard.Class.id)
	}
}

// hasEnoughShards is never true of a class that may be waiting for a licence or GPUs.
func (x *Index) hasEnoughShards(c *Class) bool {
	return x.collectingIn(c.queue).shards >= mostShards && !x.blocked.short.Has(c.id) &&
		!x.wanting(model.GPUs).Has(c.id)
}

func (q *Queue) contendsWith(e *Entry) bool { return slices.Contains(q.field, e.request.queue) }

// addSeekers adds a queue's to a set, and reports whether it has any.
func (x *Index) addSeekers(q *Queue, passing *Entry, to *fairshare.ClassSet) bool {
	if q.entries == 0 || q.Reserve.On || q.Reserve.Off || !q.Dispatches() {
		return false
	}
	b := &x.blocked
	set := &x.scratch
	set.Set(&b.noCapacity)
	set.Merge(&b.deferred)
	set.Subtract(&b.roomless)
	set.Merge(&b.short)
	x.keepThoseThatMaySeek(set, q, passing)
	if !q.wants(set) || x.areEasy(set) && !x.hasHardClass(q, passing) {
		return false
	}
	to.Merge(set)
	return true
}

func (x *Index) keepThoseThatMaySeek(set *fairshare.ClassSet, q *Queue, passing *Entry) {
	set.Intersect(&q.classes)
	set.Intersect(&x.classes.mayCollect)
	set.Subtract(&x.seekers.hopeless)
	x.bound(set, q, passing)
}

// areEasy reports whether all could use whatever comes free for them. They need a place in line only against others
// who would collect.
func (x *Index) areEasy(set *fairshare.ClassSet) bool {
	easy := &x.blocked.scratch
	easy.Set(&x.blocked.short)
	easy.Intersect(&x.classes.simple)
	easy.Merge(&x.classes.bare)
	easy.Intersect(set)
	return easy.Equal(set)
}

// hasHardClass reports whether a queue has one that would collect if it were blocked. Whether it is, just now, depends
// on when it was last tried.
func (x *Index) hasHardClass(q *Queue, passing *Entry) bool {
	hard := &x.blocked.scratch
	hard.Set(&q.classes)
	hard.Subtract(&x.classes.simple)
	x.keepThoseThatMaySeek(hard, q, passing)
	return !hard.Empty()
}

// bound takes from a queue's seekers those for which it has enough collectors.
func (x *Index) bound(set *fairshare.ClassSet, q *Queue, passing *Entry) {
	sum := x.collectingIn(q)
	if len(x.collectors.all) >= mostCollectors && sum.shards+len(sum.lacked) > 0 {
		set.Clear()
	}
	byShares := q.Tree() != nil && q.contendsWith(passing)
	if !byShares && !x.isWithinBudget(0) {
		set.Subtract(&sum.forHosts)
	}
	for _, name := range sum.lacked {
		if wanting := x.wanting(name); !byShares || !wanting.Has(passing.shard.Class.id) {
			set.Subtract(wanting)
		}
	}
}

// isWithinBudget reports whether it would be if collectors wanted so many more slots.
func (x *Index) isWithinBudget(more int) bool {
	slots := x.cache.Supply(model.Slots).Total / model.One
	return (x.collectors.wanted+more)*budgetDivisor < int(slots)
}

// seek has a job collect. If it cannot, its shard or its class is passed over for now.
func (x *Index) seek(e *Entry) (collects bool) {
	s := e.shard
	class := s.Class
	limit := class.group.LimitInTheWay(e.Template).Counter
	if limit != nil && limit.Personal() || len(s.collectors) >= s.mostCollectors() {
		x.blockShard(s, place.Verdict{})
		return false
	}
	c := &collector{shard: s, reservation: x.cache.NewSlotReservation(class.queue.rank, false), judgedAt: x.news}
	if class.group.Unschedulable() || !x.plan(c, e) {
		x.seekers.giveUp(class, x.Now)
		return false
	}
	// A second that has to queue for the same room would only have its account charged sooner.
	if len(s.collectors) > 0 && c.reservation.IsBehind() {
		x.cache.Unreserve(c.reservation)
		x.blockShard(s, place.Verdict{})
		return false
	}
	c.promised = class.holdings(c.wanted)
	c.promise(+1)
	x.collectors.add(c)
	x.collectorsChanged()
	return true
}

// mostCollectors counts one for an array with a limit, since that may start no more.
func (s *Shard) mostCollectors() int {
	switch first := s.First(); {
	case first == nil:
		return 0
	case first.Template.Array != nil && first.Template.Array.Limit > 0:
		return 1
	}
	return s.elements.size
}

// isShortOfResource is false of a verdict that nothing has brought about which could be collected.
func isShortOfResource(v place.Verdict) bool {
	return v.Outcome == place.Short &&
		slices.ContainsFunc(v.Shortages, func(s place.Shortage) bool { return s.Counter.IsCollected(s.Need) })
}
