package pending

import (
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// waitList is what waits for one counter, such as a licence or a limit.
type waitList struct {
	counter    *place.Counter
	thresholds []*threshold
	// room is the counter's when it was last looked at.
	room model.Amount
}

// threshold is what needs the same amount of it. A licence that changes hands opens
// and shuts all the threshold's classes at once, and none is tried in vain.
type threshold struct {
	list *waitList
	need model.Amount
	// mayFree is for jobs that may take the rest from others, so that any more may be enough.
	mayFree bool
	// preemptor says that what is owed to suspended runs counts as room.
	preemptor bool
	shut      bool
	// Of the classes that it opens, it shuts those that have no other way to start.
	opens, shuts fairshare.ClassSet
	users        []*userWaitList
}

// thresholdFor returns the one for a shortage, shut.
func (x *Index) thresholdFor(short place.Shortage, c *Class) *threshold {
	list := x.blocked.waitLists[short.Counter]
	if list == nil {
		list = &waitList{counter: short.Counter}
		x.blocked.waitLists[short.Counter] = list
		short.Counter.Watch()
	}
	list.room = list.counter.Room()
	need := short.Need
	preemptor := c.group.MayTakeWhatIsOwed()
	mayFree := c.group.MayFree(list.counter)
	i := slices.IndexFunc(list.thresholds, func(t *threshold) bool {
		return t.need == need && t.mayFree == mayFree && t.preemptor == preemptor
	})
	if i < 0 {
		i = len(list.thresholds)
		list.thresholds = append(list.thresholds,
			&threshold{list: list, need: need, mayFree: mayFree, preemptor: preemptor})
	}
	list.thresholds[i].shut = true
	return list.thresholds[i]
}

func (t *threshold) add(c *Class) {
	if !t.opens.Has(c.id) {
		t.opens.Add(c.id)
		c.thresholds = append(c.thresholds, t)
	}
	if len(c.Request.Usage) == 1 && !t.mayFree {
		t.shuts.Add(c.id)
	}
}

// followCounter opens and shuts thresholds when their counter has moved.
func (x *Index) followCounter(list *waitList) {
	room := list.counter.Room()
	for _, t := range list.thresholds {
		if room > list.room {
			x.seekers.hopeless.Subtract(&t.opens)
		}
		shut := list.counter.RoomFor(t.preemptor) < t.need
		if t.mayFree {
			if room <= list.room {
				continue // only a try that fails shuts it, or a user's shards might never be tried
			}
			t.shut = true
			shut = false
		}
		if shut == t.shut {
			continue
		}
		t.shut = shut
		if shut {
			x.blocked.open.Subtract(&t.shuts)
		} else {
			x.blocked.open.Merge(&t.opens)
		}
		if shut && list.counter.IsCollected(t.need) {
			x.blocked.short.Merge(&t.shuts)
		}
		x.requeueUserWaitLists(t)
	}
	list.room = room
}

// prune drops what nothing waits at.
func (x *Index) prune(list *waitList) {
	list.thresholds = slices.DeleteFunc(list.thresholds, func(t *threshold) bool {
		return t.opens.Empty() && len(t.users) == 0
	})
	if len(list.thresholds) == 0 {
		delete(x.blocked.waitLists, list.counter)
		x.cache.Unwatch(list.counter)
	}
}

// userWaitList holds the shards of one account that wait for a limit on one user. While that has room, the list is in
// the account's priority queue for them all, at the place of the first, and lets them out one at a time as that place
// comes up. So a limit that keeps filling costs the same however many shards wait for it.
type userWaitList struct {
	threshold *threshold
	account   *account
	shards    fairshare.PriorityQueue[sortKey]
	node      fairshare.Node[sortKey]
}

// joinUserWaitList is for a shard that has been dequeued.
func (x *Index) joinUserWaitList(s *Shard, t *threshold) {
	i := slices.IndexFunc(t.users, func(w *userWaitList) bool { return w.account == s.account })
	if i < 0 {
		i = len(t.users)
		t.users = append(t.users, &userWaitList{threshold: t, account: s.account})
	}
	s.waitList = t.users[i]
	s.waitList.shards.Insert(&s.node)
	x.requeueUserWaitLists(t)
}

// leaveUserWaitList leaves the shard in no priority queue.
func (x *Index) leaveUserWaitList(s *Shard) {
	w := s.waitList
	s.waitList = nil
	w.shards.Remove(&s.node)
	w.requeue()
	if w.shards.Classes().Empty() {
		t := w.threshold
		t.users = slices.DeleteFunc(t.users, func(other *userWaitList) bool { return other == w })
		x.prune(t.list)
	}
}

// requeueUserWaitLists is for a threshold that has opened or shut.
func (x *Index) requeueUserWaitLists(t *threshold) {
	for _, w := range t.users {
		w.requeue()
		w.account.tellTree(x.Now)
	}
}

func (w *userWaitList) requeue() {
	outer := &w.account.shards
	classes := w.shards.Classes()
	outer.Remove(&w.node)
	if !w.threshold.shut && !classes.Empty() {
		w.node.Item = w.shards.First(classes).Item
		outer.SetClasses(&w.node, classes)
		outer.Insert(&w.node)
	}
}
