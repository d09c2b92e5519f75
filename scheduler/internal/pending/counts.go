package pending

import (
	"math/bits"
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// counts are kept as things change, so that counting what waits looks at no job.
type counts struct {
	held, inShards int
	// bySize ranks the shards by the power of two of their elements, so that
	// a count that cannot look at all can begin with those that matter most.
	bySize [bits.UintSize][]*elementCount
}

// elementCount is of pending elements that wait for the same reason.
type elementCount struct {
	size int
	// why is set if they are in no shard.
	why pend.Code
	// shard is set if they are a shard's, and then at is its place in its rank.
	shard *Shard
	at    int
}

// counted is one job's part in the counts.
type counted struct {
	in            *elementCount
	pending, held int32
}

func (c counted) inShard() int {
	if c.in == nil || c.in.shard == nil {
		return 0
	}
	return int(c.pending)
}

// Count follows every change to a job's waiting elements or to its shard. Why is for pending ones that are in none.
func (x *Index) Count(e *Entry, why pend.Code, pending, held int) {
	was := e.counted
	e.counted = counted{pending: int32(pending), held: int32(held)}
	x.counts.held += held - int(was.held)
	switch outside := e.request.queue.outside; {
	case pending == 0:
	case e.shard != nil:
		e.counted.in = &e.shard.elements
	default:
		if outside[why] == nil {
			outside[why] = &elementCount{why: why}
		}
		e.counted.in = outside[why]
	}
	e.request.countWaiting(e.Template.User, e.counted.inShard()-was.inShard())
	if was.in == e.counted.in {
		x.counts.grow(was.in, pending-int(was.pending))
	} else {
		x.counts.grow(was.in, -int(was.pending))
		x.counts.grow(e.counted.in, pending)
	}
	if was.in != nil && was.in.shard != nil {
		x.trimCollectors(was.in.shard)
	}
}

// WhyOutside is the reason under which EachOutside has its pending elements, if it has them.
func (e *Entry) WhyOutside() pend.Code {
	if e.counted.in == nil {
		return ""
	}
	return e.counted.in.why
}

func (all *counts) grow(c *elementCount, by int) {
	if by == 0 {
		return
	}
	from := bits.Len(uint(c.size))
	c.size += by
	if c.shard == nil {
		return
	}
	all.inShards += by
	if demand := c.shard.demand; demand != nil {
		demand.Count(by)
	}
	c.shard.account.elements += by
	c.shard.Class.queue.elements += by
	to := bits.Len(uint(c.size))
	if from == to {
		return
	}
	if from > 0 {
		rank := all.bySize[from]
		last := len(rank) - 1
		rank[last].at = c.at
		rank[c.at] = rank[last]
		all.bySize[from] = slices.Delete(rank, last, last+1)
	}
	if to > 0 {
		c.at = len(all.bySize[to])
		all.bySize[to] = append(all.bySize[to], c)
	}
}

// Held counts the elements that are.
func (x *Index) Held() int { return x.counts.held }

// InShards counts the pending elements that wait for nothing but room.
func (x *Index) InShards() int { return x.counts.inShards }

// EachOutside visits the numbers of the other pending elements, by queue and by why they wait, in no order.
func (x *Index) EachOutside(visit func(q *queues.Queue, why pend.Code, elements int)) {
	for _, q := range x.byQueue {
		for why, count := range q.outside {
			visit(q.Queue, why, count.size)
		}
	}
}

// LargestFirst yields the shards, roughly by their pending elements.
func (x *Index) LargestFirst(yield func(*Shard) bool) {
	for _, rank := range slices.Backward(x.counts.bySize[:]) {
		for _, c := range rank {
			if !yield(c.shard) {
				return
			}
		}
	}
}

// Work tells what an account of a share tree has in shards. What its elements want is as of this call, and past
// mostShards of all trees, the smallest, is left out.
func (x *Index) Work(tree *queues.Tree, mostShards int) func(*fairshare.Account) fairshare.Work {
	wanted := map[*account][]fairshare.Holding{}
	for s := range x.LargestFirst {
		mostShards--
		if mostShards < 0 {
			break
		} else if s.Class.queue.Tree() != tree {
			continue
		}
		for _, h := range s.Class.holdings(0) {
			wanted[s.account] = fairshare.AddHolding(wanted[s.account], h.Resource, h.Amount*int64(s.Elements()))
		}
	}
	return func(share *fairshare.Account) fairshare.Work {
		if a := x.accounts[share]; a != nil && a.elements > 0 {
			return fairshare.Work{Jobs: a.elements, Wanted: wanted[a]}
		}
		return fairshare.Work{}
	}
}
