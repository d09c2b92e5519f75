package place

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// On a busy cluster few hosts have both the slots and the memory for a job. One index finds those for every kind of
// job, so that a matcher needs a ranking of its own only where there are many.

const (
	longestShortlist = 256
	// A ranking that is no more than freshFor changes behind is cheaper than a shortlist.
	freshFor = 32
	// nowhere is the position of a host that has been removed.
	nowhere = -1
)

// room is what is free on a host, or the most that is on any of several.
type room struct {
	slots  int32
	memory model.Amount
}

func (r room) covers(need room) bool { return r.slots >= need.slots && r.memory >= need.memory }

// roomIndex is a complete binary tree over the hosts, by name. Node 1 is the root, and n has the children 2n, 2n+1.
type roomIndex struct {
	// nodes is nil once hosts have come or gone.
	nodes    []room
	syncedAt uint64
	// shortlist is kept for its room.
	shortlist []offer
}

func (x *roomIndex) leaves() int { return len(x.nodes) / 2 }

func (x *roomIndex) set(h *Host, free room) {
	n := x.leaves() + int(h.position)
	for ; n > 0 && x.nodes[n] != free; n /= 2 {
		x.nodes[n] = free
		sibling := x.nodes[n^1]
		free = room{max(free.slots, sibling.slots), max(free.memory, sibling.memory)}
	}
}

// remove is for a host that has no slot left.
func (x *roomIndex) remove(h *Host) {
	if x.nodes != nil && h.position != nowhere {
		x.set(h, room{})
	}
}

// syncRooms looks again at the hosts that have changed.
func (hc *HostCache) syncRooms() {
	x := &hc.rooms
	if x.nodes == nil {
		x.nodes = make([]room, 2<<bits.Len(uint(len(hc.hosts))))
		x.syncedAt = 0
		for i, h := range hc.hosts {
			h.position = int32(i)
		}
	}
	for h := hc.roomy.newest; h != nil && h.changedAt > x.syncedAt; h = h.older {
		x.set(h, room{h.Free(), max(0, hc.counter(hc.resources[model.Memory], h).Room())})
	}
	x.syncedAt = hc.roomy.clock
}

// hostsWith yields those that have so much room, by name.
func (hc *HostCache) hostsWith(need room) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		hc.syncRooms()
		x := &hc.rooms
		for n := 1; n > 0; {
			switch {
			case !x.nodes[n].covers(need):
			case n < x.leaves():
				n *= 2
				continue
			case !yield(hc.hosts[n-x.leaves()]):
				return
			}
			// Up to the first ancestor that is a left child, and on to its sibling.
			n >>= bits.TrailingZeros(^uint(n))
			if n > 0 {
				n++
			}
		}
	}
}

// leastRoom returns what a host must have to be of any use to its jobs.
func (m *Matcher) leastRoom() room {
	need := room{slots: 1, memory: math.MaxInt64}
	if m.Request.Span.Kind == resreq.SpanOneHost {
		need.slots = max(1, m.Slots)
	}
	for _, uses := range m.Request.Usage {
		var memory model.Amount
		if i := slices.IndexFunc(uses, func(use resreq.Use) bool { return use.Resource == model.Memory }); i >= 0 {
			memory = uses[i].Amount
			if uses[i].Per == resreq.PerSlot {
				memory = times(memory, need.slots)
			}
		}
		need.memory = min(need.memory, memory)
	}
	return need
}

func (m *Matcher) prefersRanking() bool {
	return len(m.Request.Order) > 0 || m.ranked != nil && m.cache.roomy.clock-m.syncedAt <= freshFor
}

// shortlist returns all hosts that may have room for its jobs, the best first, unless a ranking is to be used.
// They are good until the next call for any matcher.
func (m *Matcher) shortlist() (_ iter.Seq[*Host], isShort bool) {
	if m.prefersRanking() {
		return nil, false
	}
	x := &m.cache.rooms
	x.shortlist = x.shortlist[:0]
	for h := range m.cache.hostsWith(m.need) {
		if len(x.shortlist) == longestShortlist {
			return nil, false
		}
		x.shortlist = append(x.shortlist, m.rank(h, 0))
	}
	return x.inOrder, true
}

func (x *roomIndex) inOrder(yield func(*Host) bool) {
	slices.SortFunc(x.shortlist, func(a, b offer) int { return a.compare(&b) })
	x.inAnyOrder(yield)
}

// takesOneHost reports whether the first that offers the job anything is all that it needs.
func (t *trial) takesOneHost() bool {
	return t.Request.Span.Kind == resreq.SpanOneHost || t.most == 1 && !t.spec.WholeHosts
}

// bestOfShortlist yields only that one. It sorts nothing, and tries no host that is worse than one that would do.
func (t *trial) bestOfShortlist(yield func(*Host) bool) {
	var best *offer
	for i := range t.rooms.shortlist {
		o := &t.rooms.shortlist[i]
		if best != nil && best.before(o) {
			continue
		}
		if offered, _ := t.offerOn(o.host); offered > 0 {
			best = o
		}
	}
	if best != nil {
		yield(best.host)
	}
}

// inAnyOrder is for whoever asks only whether a job would fit.
func (x *roomIndex) inAnyOrder(yield func(*Host) bool) {
	for i := 0; i < len(x.shortlist) && yield(x.shortlist[i].host); i++ {
	}
}

// shortlistOffers reports whether hosts have so many slots for its jobs, if that can be told without a ranking.
func (m *Matcher) shortlistOffers(slots int32) (enough, isKnown bool) {
	if m.prefersRanking() {
		return false, false
	}
	t := m.begin(nil, forAll, present)
	looks := 0
	for h := range m.cache.hostsWith(m.need) {
		slots -= t.bestOffer(h)
		looks++
		if slots <= 0 || looks > longestShortlist {
			return slots <= 0, slots <= 0
		}
	}
	return false, true
}
