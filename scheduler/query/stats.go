package query

import (
	"cmp"
	"maps"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Stats is a cluster in numbers. Taking them looks at each host, at a bounded number of shards, and at no job.
type Stats struct {
	Hosts HostStats
	// Waiting counts the elements that are pending or held, by the first thing that is in their way.
	Waiting map[ReasonKey]int
	Misses  pending.Misses
	Traffic map[hosts.Origin]hosts.Traffic
}

// ReasonKey is a pend.Reason without its figures.
type ReasonKey struct {
	Code    pend.Code
	Subject string
}

func keyOf(r pend.Reason) ReasonKey { return ReasonKey{r.Code, r.Subject} }

// HostStats adds up hosts.
type HostStats struct {
	// Of those with slots or a pool, each is in one of these.
	Open, Closed, Away, NotLaunched int
	// The rest is of those that are connected. What is used is only of the ones that measure it.
	Slots, SlotsTaken, CPUs            int
	CPUsUsed                           float64
	Memory, MemoryReserved, MemoryUsed model.Bytes
}

// Stats takes them.
func (r *Reader) Stats() Stats {
	stats := Stats{Waiting: r.countWaiting(), Misses: r.core.Pending.Misses(), Traffic: r.core.Hosts.Traffic()}
	for h := range r.core.Hosts.All {
		switch {
		case h.Capacity == 0 && !h.HasRuns():
		case h.Pool != nil && !r.core.Pools.HasMachine(h):
			stats.Hosts.NotLaunched++
		case !h.IsConnected():
			stats.Hosts.Away++
		default:
			stats.Hosts.addConnected(h)
		}
	}
	return stats
}

func (sum *HostStats) addConnected(h *hosts.Host) {
	if h.IsDown() {
		sum.Closed++
	} else {
		sum.Open++
	}
	sum.Slots += int(h.Capacity)
	sum.SlotsTaken += h.Used()
	sum.CPUs += int(h.CPUs)
	sum.Memory += h.Memory
	sum.MemoryReserved += h.ReservedMemory()
	if load := h.Load; load != nil {
		sum.CPUsUsed += load.Utilisation * float64(h.CPUs)
		sum.MemoryUsed += h.Memory - min(load.FreeMemory, h.Memory)
	}
}

func (r *Reader) countWaiting() map[ReasonKey]int {
	counts := r.countShards()
	counts[ReasonKey{Code: pend.IsHeld}] = r.core.Pending.Held()
	r.core.Pending.EachOutside(func(q *queues.Queue, why pend.Code, elements int) {
		key := ReasonKey{Code: why}
		if why == pend.ArrayAtLimit {
			key = cmp.Or(queueKey(q), key)
		}
		counts[key] += elements
	})
	unexplained := 0
	for _, q := range r.core.Queues.InOrder() {
		unexplained += q.Counts().Waiting
	}
	for _, count := range counts {
		unexplained -= count
	}
	counts[ReasonKey{Code: pend.AwaitsDependency}] = unexplained
	maps.DeleteFunc(counts, func(_ ReasonKey, count int) bool { return count <= 0 })
	return counts
}

// What one count may look at, so that it holds the core for a bounded time however many classes wait.
const (
	mostShardLooks = 10_000
	mostClassLooks = 500
	// Hosts are looked at to tell whether a class could ever fit. That is remembered, so the next count gets further.
	mostHostLooks = 100_000
)

func (r *Reader) countShards() map[ReasonKey]int {
	counts := map[ReasonKey]int{}
	known := map[pending.Alike]ReasonKey{}
	left, shardLooks, hostLooks := r.core.Pending.InShards(), 0, 0
	for s := range r.core.Pending.LargestFirst {
		shardLooks++
		if shardLooks > mostShardLooks {
			break
		}
		key := cmp.Or(queueKey(s.Class.Queue()), known[s.Alike])
		if key.Code == "" {
			costly := !s.Class.Matcher().KnowsIfUnschedulable()
			if len(known) >= mostClassLooks || costly && hostLooks >= mostHostLooks {
				continue
			}
			if costly {
				hostLooks += r.core.Hosts.Len()
			}
			key = r.shardKey(s)
			known[s.Alike] = key
		}
		counts[key] += s.Elements()
		left -= s.Elements()
	}
	counts[ReasonKey{Code: pend.NotLookedAt}] = left
	return counts
}

// queueKey is zero if the queue dispatches.
func queueKey(q *queues.Queue) ReasonKey {
	why := q.WhyIdle()
	if why.Code == pend.QueueIsInactive || why.Code == pend.QueueWindowIsClosed {
		why.Subject = string(q.Name)
	}
	return keyOf(why)
}

// shardKey tests in the order of a job's own reasons, but goes by what has blocked the class where those look at every
// host.
func (r *Reader) shardKey(s *pending.Shard) ReasonKey {
	first := s.First()
	m := s.Class.Matcher()
	if awaited := r.core.Pools.Awaited(first); awaited.Code != "" {
		return keyOf(awaited)
	}
	if m.Unschedulable() {
		return ReasonKey{Code: pend.Unschedulable}
	}
	switch short, stuck := m.Shortages(first.Template), r.core.Pools.Stuck(s); {
	case len(short) > 0 && short[0].Code == pend.ReservationIsAhead: // of which there is no end of names
		return ReasonKey{Code: short[0].Code}
	case len(short) > 0:
		return keyOf(short[0])
	case len(stuck) > 0:
		return keyOf(stuck[0])
	case r.core.Pending.IsDeferred(s.Class):
		return ReasonKey{Code: pend.ReservedForOthers}
	}
	return ReasonKey{Code: pend.NoCapacity}
}
