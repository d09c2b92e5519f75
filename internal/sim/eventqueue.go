package sim

import (
	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// eventQueue is what is to happen outside the core. What is due at one time happens in the order in which it was added.
type eventQueue struct {
	entries *btree.BTreeG[*entry]
	added   uint64
}

type entry struct {
	at     model.Time
	serial uint64
	do     func()
}

func newEventQueue() eventQueue {
	before := func(a, b *entry) bool { return a.at < b.at || a.at == b.at && a.serial < b.serial }
	return eventQueue{entries: btree.NewBTreeGOptions(before, btree.Options{NoLocks: true})}
}

func (q *eventQueue) add(at model.Time, do func()) *entry {
	q.added++
	e := &entry{at, q.added, do}
	q.entries.Set(e)
	return e
}

// cancel may be given nil, or an entry that has happened.
func (q *eventQueue) cancel(e *entry) {
	if e != nil {
		q.entries.Delete(e)
	}
}

// next returns zero if nothing is to happen.
func (q *eventQueue) next() model.Time {
	if e, found := q.entries.Min(); found {
		return e.at
	}
	return 0
}

func (q *eventQueue) doDue(now model.Time) {
	for at := q.next(); at != 0 && at <= now; at = q.next() {
		e, _ := q.entries.PopMin()
		e.do()
	}
}
