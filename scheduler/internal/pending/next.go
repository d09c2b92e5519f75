package pending

import (
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
)

// NextQueue returns the queue whose turn it is, or nil if no job is worth a try.
// A turn that falls to a slot pool goes to the member with work that is furthest below its share.
func (x *Index) NextQueue() *Queue {
	for _, q := range x.order {
		if !x.hasWork(q) {
			continue
		}
		neediest := q
		for _, member := range q.slotPool {
			if member.slotPoolLoad() < neediest.slotPoolLoad() && x.hasWork(member) {
				neediest = member
			}
		}
		return neediest
	}
	return nil
}

// slotPoolLoad counts half of the next slot, which rounds shares without favouring large or small ones.
func (q *Queue) slotPoolLoad() float64 {
	return (float64(q.Dispatched()) + 0.5) / float64(q.SlotShare)
}

// hasWork reports whether a queue has a job that is worth a try.
func (x *Index) hasWork(q *Queue) bool {
	switch {
	case q.entries == 0 || !q.Dispatches():
		return false
	case q.holder != nil && q.seeksReservation(x.Now), q.collectorsDue > 0 && x.cache.FreeSlots > 0:
		return true
	}
	kept, settled := x.collectors.keptFrom(q, x.Now)
	if x.cache.HasGuarantees() {
		kept = 0 // an owner's job is not bound by that
	}
	if x.cache.FreeSlots <= kept && len(q.Preempts) == 0 && !x.cache.HasAdvanceReservations() {
		return false
	}
	if settled {
		x.sift(q)
	}
	return q.wants(x.contenders(q))
}

func (q *Queue) wants(classes *fairshare.ClassSet) bool {
	if q.Tree() != nil {
		return q.Tree().Wants(classes)
	}
	return q.firstCome.shards.Classes().Meets(classes)
}

// contenders returns a queue's classes that are open, or that could make a slot reservation.
// The set is good until the next call.
func (x *Index) contenders(q *Queue) *fairshare.ClassSet {
	b := &x.blocked
	set := &x.scratch
	set.Clear()
	if q.seeksReservation(x.Now) {
		set.Set(&b.short)
		set.Subtract(&x.classes.simple)
		set.Merge(&b.noCapacity)
		set.Merge(&b.deferred)
		set.Subtract(&b.cannotReserve)
	}
	set.Merge(&b.open)
	set.Intersect(&q.classes)
	return set
}

// NextJob returns the job to try in a queue's turn. The caller must start it or Block it.
func (x *Index) NextJob(q *Queue) *Entry {
	x.contested = x.contested[:0]
	x.collectors.trying = x.collectors.takeDue(q)
	if c := x.collectors.trying; c != nil {
		return c.shard.First()
	}
	if holder := x.holderBefore(q); holder != nil {
		return holder
	}
	among := &x.chosenAmong
	among.Clear()
	for _, rival := range q.field {
		if rival != q && !x.hasWork(rival) {
			continue
		}
		if rival.holder != nil && rival.seeksReservation(x.Now) {
			return rival.holder
		}
		among.Merge(x.contenders(rival))
	}
	return x.contest(x.nextAmong(q, among), among)
}

// firstInField returns the job whose turn it is in a queue's field, if only some classes contend, or nil. It may take
// from the set those that have nothing to offer.
func (x *Index) firstInField(q *Queue, among *fairshare.ClassSet) *Entry {
	var wanting *Queue
	for _, rival := range q.field {
		if rival.Dispatches() && rival.classes.Meets(among) && rival.wants(among) {
			wanting = rival
		} else {
			among.Subtract(&rival.classes)
		}
	}
	if wanting == nil {
		return nil
	}
	if first := x.nextAmong(wanting, among); first != nil {
		return x.contest(first, among)
	}
	return nil
}

// nextAmong returns the job whose turn it is by slots in a queue's field, or nil. The
// queue must have one of the classes.
func (x *Index) nextAmong(q *Queue, among *fairshare.ClassSet) *Entry {
	if peers, _ := q.Peers(); peers != nil {
		q = q.peerWith(peers.Next(x.Now.Std(), among))
	}
	return x.firstOf(q, among)
}

// firstOf returns the first job in the classes of a queue and its rivals, or nil.
func (x *Index) firstOf(q *Queue, among *fairshare.ClassSet) *Entry {
	if q.Tree() == nil {
		return x.oldestOf(q.rivals, among)
	}
	if share := q.Tree().Next(x.Now.Std(), among); share != nil {
		return x.first(x.accounts[share], among)
	}
	return nil
}

// oldestOf merges first-come queues by age. Users' priorities count only within a queue.
func (x *Index) oldestOf(rivals []*Queue, among *fairshare.ClassSet) (oldest *Entry) {
	for _, q := range rivals {
		switch e := x.first(q.firstCome, among); {
		case e == nil:
		case len(rivals) > 1 && q.firstCome.hasPriorities() && x.Try(e).Outcome != place.Placed:
			return e // until it is blocked, it may hide an older one
		case oldest == nil || e.position.Before(oldest.position):
			oldest = e
		}
	}
	return oldest
}

// hasPriorities reports whether the account's jobs may be in another order than they came in.
func (a *account) hasPriorities() bool {
	first, _ := a.jobs.Min()
	last, _ := a.jobs.Max()
	return first.priority != last.priority
}

// first returns an account's first job in the classes, or nil.
func (x *Index) first(a *account, among *fairshare.ClassSet) *Entry {
	for node := a.shards.First(among); node != nil; node = a.shards.First(among) {
		e := node.Item.entry
		if e.shard.waitList == nil {
			return e
		}
		x.enqueue(e.shard)
	}
	return nil
}

// Try finds room for the job whose turn it is, and takes nothing.
func (x *Index) Try(e *Entry) place.Verdict {
	var own *place.SlotReservation
	if c := x.collectors.trying; c != nil {
		own = c.reservation
	} else if q := e.request.queue; q.holder == e {
		own = q.ticket
	}
	return e.shard.Class.group.Try(e.Template, e.shard.lastHost, own)
}

// turnFraction bounds a turn to this fraction of the slots that its account holds.
const turnFraction = 256

// TakeTurn has assign start a job by a plan, and returns how many it has started. In an account so large that a few
// more slots hardly move its priority, the next jobs follow while they fit the same host. Turns of one slot would
// scatter every array over all hosts, at a message for each job.
func (x *Index) TakeTurn(e *Entry, plan place.Plan, assign func(*Entry, place.Plan)) (started int) {
	s := e.shard
	slots := 0
	switch share := s.account.share; {
	case x.collectors.trying != nil:
		x.startCollector(x.collectors.trying, plan)
	case share != nil && len(s.Class.Request.Order) == 0 && e.request.queue.holder != e && len(x.contested) == 0:
		slots = share.Slots() / turnFraction
	}
	s.lastHost = plan.Host
	for fits := true; fits; plan, fits = s.Class.group.TryOn(e.Template, s.lastHost) {
		assign(e, plan)
		started++
		slots -= int(plan.Slots)
		if slots <= 0 {
			break
		}
		e = x.first(s.account, &x.chosenAmong)
		if e == nil || e.shard != s || int(e.Template.MaxSlots) > slots {
			break
		}
	}
	return started
}
