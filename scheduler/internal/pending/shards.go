package pending

import (
	"iter"
	"maps"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Shard is the waiting jobs of one class and account, in order of service.
type Shard struct {
	shardKey
	jobs     *btree.BTreeG[sortKey]
	elements elementCount
	// node is in the account's priority queue or in the wait list's, unless the shard is deferred.
	node     fairshare.Node[sortKey]
	waitList *userWaitList
	// lastHost is filled before another is begun. An array's elements tend to
	// start and end together, so this makes for fewer and fuller messages.
	lastHost *place.Host
	// demand is nil unless its jobs own a guarantee.
	demand *place.Demand
	// collectors are by age.
	collectors []*collector
}

type shardKey struct {
	Alike
	account *account
}

// Alike is equal for the shards whose jobs placement would give the same answer.
type Alike struct {
	Class *Class
	// user is set only if limits bind each user apart.
	user model.UserName
}

// Shards yields all, in no order.
func (x *Index) Shards() iter.Seq[*Shard] { return maps.Values(x.shards) }

// ShardCount returns how many there are.
func (x *Index) ShardCount() int { return len(x.shards) }

// First returns its next job, or nil once it has none.
func (s *Shard) First() *Entry {
	first, _ := s.jobs.Min()
	return first.entry
}

// From yields its jobs in order, beginning with the given one.
func (s *Shard) From(first *Entry) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		s.jobs.Ascend(first.sortKey(), func(key sortKey) bool { return yield(key.entry) })
	}
}

// Elements counts the pending elements of its jobs.
func (s *Shard) Elements() int { return s.elements.size }

// Add puts a job in its shard. It is for one whose next element has that key and waits for nothing but room.
func (x *Index) Add(e *Entry, match place.MatchKey) {
	q := e.request.queue
	class := x.classFor(q, classKey{match, e.Template.Limits.Run, x.Config.ExpectedRunTime(e.Template)})
	key := shardKey{Alike{Class: class}, e.account}
	if match.Cohort.Personal() {
		key.user = e.Template.User
	}
	s := x.shards[key]
	isNew := s == nil
	if isNew {
		s = x.newShard(key)
		s.demand = class.group.NewDemand(e.Template, q)
	}
	e.shard = s
	q.entries++
	x.news++
	x.changes++
	order := e.sortKey()
	e.account.jobs.Load(order)
	e.account.expectFirst()
	if e.Template.Array != nil {
		e.account.arrays.Load(order)
	}
	s.jobs.Load(order)
	if isNew || s.node.IsQueued() && order.Before(s.node.Item) {
		x.enqueue(s)
	}
}

func (x *Index) newShard(key shardKey) *Shard {
	s := &Shard{shardKey: key, jobs: newJobOrder()}
	s.elements.shard = s
	x.shards[key] = s
	key.Class.shards++
	var only fairshare.ClassSet
	only.Add(key.Class.id)
	key.account.shards.SetClasses(&s.node, &only)
	return s
}

// Remove undoes Add, if the job has been added, and ends any slot reservation that it has.
func (x *Index) Remove(e *Entry) {
	s := e.shard
	q := e.request.queue
	if q.holder == e {
		q.holder = nil
		x.blocked.passIsOver = true
	}
	if s == nil {
		return
	}
	e.shard = nil
	q.entries--
	order := e.sortKey()
	e.account.jobs.Delete(order)
	e.account.expectFirst()
	if e.Template.Array != nil {
		e.account.arrays.Delete(order)
	}
	s.jobs.Delete(order)
	if s.node.IsQueued() && s.node.Item.entry == e {
		x.enqueue(s)
	}
	x.trimCollectors(s)
	if s.jobs.Len() > 0 {
		return
	}
	delete(x.shards, s.shardKey)
	s.Class.shards--
	if s.Class.shards == 0 {
		x.dropClass(s.Class)
	}
}

// enqueue puts the shard in its account's priority queue, at the place of its first job.
func (x *Index) enqueue(s *Shard) {
	if s.waitList != nil {
		x.leaveUserWaitList(s)
	}
	s.account.shards.Remove(&s.node)
	s.node.Item, _ = s.jobs.Min()
	if s.node.Item.entry != nil {
		s.account.shards.Insert(&s.node)
	}
	s.account.tellTree(x.Now)
}

// dequeue takes it out, until it is enqueued again.
func (x *Index) dequeue(s *Shard) {
	s.account.shards.Remove(&s.node)
	s.account.tellTree(x.Now)
}
