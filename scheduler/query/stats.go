package query

import (
	"cmp"
	"maps"

	"github.com/scoria-sched/scoria/api"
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
	Waiting  map[ReasonKey]int
	Misses   pending.Misses
	Traffic  map[Origin]hosts.Traffic
	Events   hosts.Events
	Capacity map[Origin]Capacity
}

// Capacity is of some hosts that are connected. What they cost takes in the machines that are not.
type Capacity struct {
	Hosts, Slots int
	Memory       model.Bytes
	CostPerHour  float64
}

// ReasonKey is a pend.Reason without its figures.
type ReasonKey struct {
	Code    pend.Code
	Subject string
}

func keyOf(r pend.Reason) ReasonKey { return ReasonKey{r.Code, r.Subject} }

// HostStats adds up hosts.
type HostStats struct {
	// Conditions counts those that have slots or runs.
	Conditions map[api.HostCondition]int
	// The rest is of those that are connected. What is used is only of the ones that measure it.
	Slots, SlotsTaken, CPUs            int
	CPUsUsed                           float64
	Memory, MemoryReserved, MemoryUsed model.Bytes
}

// Stats takes them.
func (r *Reader) Stats() Stats {
	stats := Stats{
		Hosts:   HostStats{Conditions: map[api.HostCondition]int{}},
		Waiting: r.countWaiting(), Misses: r.core.Pending.Misses(), Traffic: r.core.Hosts.Traffic(),
		Events: r.core.Hosts.Events(), Capacity: map[Origin]Capacity{},
	}
	for origin, cost := range r.core.Pools.Costs() {
		stats.Capacity[origin] = Capacity{CostPerHour: cost}
	}
	for h := range r.core.Hosts.All {
		condition := r.conditionOf(h)
		if condition == "" {
			continue
		}
		stats.Hosts.Conditions[condition]++
		if h.IsConnected() {
			stats.Hosts.addConnected(h)
			stats.Capacity[h.Machine().Origin] = stats.Capacity[h.Machine().Origin].with(h)
		}
	}
	return stats
}

func (c Capacity) with(h *hosts.Host) Capacity {
	c.Hosts++
	c.Slots += int(h.Capacity)
	c.Memory += h.Memory
	return c
}

// conditionOf is empty for a host that only submits.
func (r *Reader) conditionOf(h *hosts.Host) api.HostCondition {
	switch machine := h.Machine(); {
	case h.Capacity == 0 && !h.HasRuns():
		return ""
	case h.Pool != nil && !r.core.Pools.HasMachine(h):
		return api.HostNotLaunched
	case machine.Down == pend.HostIsLaunching:
		return api.HostLaunching
	case !h.IsConnected() && h.HasJoined() && !machine.Leaving:
		return api.HostAway
	case h.IsDown():
		return api.HostClosed
	}
	return api.HostOpen
}

// slotsTaken is never more than a host has. Runs may have more, after brun or a lowered MXJ, but that fills no other.
func slotsTaken(h *hosts.Host) int {
	if !h.IsConnected() {
		return 0
	}
	return min(h.Used(), int(h.Capacity))
}

func (sum *HostStats) addConnected(h *hosts.Host) {
	sum.Slots += int(h.Capacity)
	sum.SlotsTaken += slotsTaken(h)
	sum.CPUs += int(h.CPUs)
	sum.Memory += h.Memory
	sum.MemoryReserved += h.ReservedMemory()
	if load := h.Load; load != nil {
		sum.CPUsUsed += load.Utilisation * float64(h.CPUs)
		sum.MemoryUsed += h.Memory - min(load.FreeMemory, h.Memory)
	}
}

func (r *Reader) countWaiting() map[ReasonKey]int {
	counts := map[ReasonKey]int{}
	left := r.core.Pending.InShards()
	for s, key := range r.shardKeys {
		counts[key] += s.Elements()
		left -= s.Elements()
	}
	counts[ReasonKey{Code: pend.NotLookedAt}] = left
	counts[ReasonKey{Code: pend.IsHeld}] = r.core.Pending.Held()
	r.core.Pending.EachOutside(func(q *queues.Queue, why pend.Code, elements int) {
		counts[outsideKey(q, why)] += elements
	})
	unexplained := 0
	for _, q := range r.core.Queues.InOrder() {
		unexplained += q.Counts().Waiting
	}
	for _, count := range counts {
		unexplained -= count
	}
	counts[ReasonKey{Code: pend.AwaitsDependency}] = unexplained
	for _, q := range r.core.Queues.InOrder() {
		counts[ReasonKey{Code: pend.IsStaged}] += q.Counts().Staged
	}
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

// shardKeys yields the shards that it gets to, each with the first thing in its way.
func (r *Reader) shardKeys(yield func(*pending.Shard, ReasonKey) bool) {
	known := map[pending.Alike]ReasonKey{}
	shardLooks, hostLooks := 0, 0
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
		if !yield(s, key) {
			return
		}
	}
}

// outsideKey is for pending elements that are in no shard, for a reason of their own.
func outsideKey(q *queues.Queue, own pend.Code) ReasonKey {
	if own == pend.ArrayAtLimit {
		return cmp.Or(queueKey(q), ReasonKey{Code: own})
	}
	return ReasonKey{Code: own}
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
