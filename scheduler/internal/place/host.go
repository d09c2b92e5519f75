package place

import (
	"iter"
	"maps"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Host is a machine as placement sees it.
type Host struct {
	model.Host
	// Load is nil if it is not known.
	Load *model.Load
	// Capacity is its slots under the configuration in force.
	Capacity int32
	Membership
	traits

	down          pend.Code // why it takes no jobs, or ""
	outsideWindow bool
	excluded      map[model.UserName]pend.Code

	// expectedUntil is the time up to which, if it is away, a slot reservation may count on its return.
	expectedUntil model.Time
	busyAt        model.Time

	hostSlots []*hostSlots
	inUse     model.SlotCounts
	// used leaves out the slots of preempted runs, and sole counts runs that have the host to themselves.
	used, sole int32
	// preemptable counts the runs of queues that others preempt, and successors the staged ones that it asks for.
	preemptable, successors int32
	// preempted are the slots of preempted runs that want their slots back.
	preempted []*hostSlots
	// own has the counters of its memory and the like, each made when first needed.
	own       []*Counter
	inAdvance []*advanceSlots
	stocks    []*stock
	keeps     keeps
	// planned is what the trial under way has taken.
	planned int32

	roomyLink
	// rankedFree is its key among the roomiest, or zero.
	rankedFree int32
	// position is in the roomIndex.
	position int32
	grown    bool
}

// Free returns the slots that some new job may take.
func (h *Host) Free() int32 {
	if !h.TakesJobs() || h.sole > 0 {
		return 0
	}
	return max(0, h.Capacity-h.used)
}

// Allocations returns those of all runs with a part on the host, in no order.
func (h *Host) Allocations() []*Allocation {
	allocs := make([]*Allocation, len(h.hostSlots))
	for i, part := range h.hostSlots {
		allocs[i] = part.alloc
	}
	return allocs
}

// InUse counts the slots of its runs by their states, and those that stand idle for a slot reservation.
func (h *Host) InUse() model.SlotCounts {
	slots := h.inUse
	slots.Pending = 0
	slots.Reserved = int(h.reservedSlots())
	return slots
}

// BusyAt returns when a run last came or went.
func (h *Host) BusyAt() model.Time { return h.busyAt }

// Expect lets slot reservations count on a host that is away, for a while.
func (h *Host) Expect(until model.Time) { h.expectedUntil = until }

// IsDown reports whether it has been given a reason to take no jobs.
func (h *Host) IsDown() bool { return h.down != "" }

// Used returns the slots that runs have or are staged for, but for preempted ones.
func (h *Host) Used() int { return int(h.used) }

// ReservedMemory returns what runs have reserved of it.
func (h *Host) ReservedMemory() model.Bytes {
	for _, c := range h.own {
		if c.resource.Name == model.Memory {
			return model.Bytes(c.Used.Units() * float64(model.MB))
		}
	}
	return 0
}

// HasRuns reports whether any run has a part on the host.
func (h *Host) HasRuns() bool { return len(h.hostSlots) > 0 }

// Preempted yields the allocations of preempted runs that wait for slots on the host.
func (h *Host) Preempted() iter.Seq[*Allocation] {
	return func(yield func(*Allocation) bool) {
		for _, part := range h.preempted {
			if !yield(part.alloc) {
				return
			}
		}
	}
}

// SetDown says why a host takes no jobs, or with "" that it does.
func (hc *HostCache) SetDown(h *Host, why pend.Code) {
	hc.changes.Switched = true
	if why != h.down {
		hc.totals = nil
		hc.change(h, why == "", func() { h.down = why })
		hc.noteStranded(h)
	}
}

// Exclude keeps a user's jobs off a host for a reason, or with "" lets them on. It
// binds the matchers that have the user as their Owner.
func (hc *HostCache) Exclude(h *Host, user model.UserName, why pend.Code) {
	hc.change(h, why == "", func() {
		delete(h.excluded, user)
		if why != "" {
			if h.excluded == nil {
				h.excluded = map[model.UserName]pend.Code{}
			}
			h.excluded[user] = why
		}
	})
}

// Excluded yields the users whose jobs are kept off it, and why, in no order.
func (h *Host) Excluded() iter.Seq2[model.UserName, pend.Code] { return maps.All(h.excluded) }

// change wraps every change to what a host offers. Grows says that it may offer more.
func (hc *HostCache) change(h *Host, grows bool, change func()) {
	before := h.Free()
	change()
	hc.FreeSlots += int(h.Free() - before)
	hc.touch(h, grows)
}

func (hc *HostCache) touch(h *Host, grows bool) {
	hc.roomy.update(h)
	if h.Free() == 0 {
		hc.roomiest.remove(h)
		hc.rooms.remove(h)
	}
	hc.changes.Grew = hc.changes.Grew || grows
	if grows {
		hc.markStale(h.keeps)
	}
	if grows && !h.grown {
		h.grown = true
		hc.changes.Hosts = append(hc.changes.Hosts, h)
	}
}

// touchAll is for a change that may matter on any host.
func (hc *HostCache) touchAll() {
	var roomy []*Host
	for h := hc.roomy.newest; h != nil; h = h.older {
		roomy = append(roomy, h)
	}
	for _, h := range roomy {
		hc.touch(h, true)
	}
}

// roomyHosts lists the hosts with free slots by when they last changed. So a
// Matcher can look again at just those that have changed since it last looked.
type roomyHosts struct {
	newest *Host
	clock  uint64
}

type roomyLink struct {
	older, newer *Host
	changedAt    uint64 // zero outside the list
}

func (l *roomyHosts) update(h *Host) {
	if h.changedAt != 0 {
		if h.older != nil {
			h.older.newer = h.newer
		}
		if h.newer != nil {
			h.newer.older = h.older
		} else {
			l.newest = h.older
		}
		h.roomyLink = roomyLink{}
	}
	if h.Free() > 0 {
		l.clock++
		h.roomyLink = roomyLink{older: l.newest, changedAt: l.clock}
		if l.newest != nil {
			l.newest.newer = h
		}
		l.newest = h
	}
}
