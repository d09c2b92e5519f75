package place

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// advance is an advance reservation.
type advance struct {
	model.Reservation
	// occurrence is the one under way if it is active, and otherwise the next.
	occurrence model.Period
	active     bool
	slots      map[model.HostName]*advanceSlots
}

// advanceSlots is an advance reservation's part on one host, and how much of it its runs use.
type advanceSlots struct {
	*advance
	slots, used int32
}

// AddAdvanceReservation adds a reservation. It begins at a FollowCalendar.
func (hc *HostCache) AddAdvanceReservation(r model.Reservation) {
	b := &advance{Reservation: r, slots: map[model.HostName]*advanceSlots{}}
	b.occurrence = r.Occurrence(hc.now.Std().In(hc.zone))
	for _, part := range r.Parts {
		b.slots[part.Host] = &advanceSlots{advance: b, slots: part.Slots}
	}
	hc.recount(func() {
		hc.advances[r.ID] = b
		hc.refreshAdvanceSlots(b)
	})
}

// RemoveAdvanceReservation removes a reservation. Its jobs go on as ordinary ones.
func (hc *HostCache) RemoveAdvanceReservation(id model.ReservationID) {
	if b := hc.advances[id]; b != nil {
		hc.recount(func() {
			delete(hc.advances, id)
			hc.refreshAdvanceSlots(b)
		})
	}
}

// SetZone says by which zone's clock reservations recur. A FollowCalendar must follow.
func (hc *HostCache) SetZone(zone *time.Location) {
	hc.zone = zone
	for _, b := range hc.advances {
		b.occurrence = b.Occurrence(hc.now.Std().In(zone))
	}
}

// followAdvances begins reservations, and opens and closes those that recur. It returns when it must next be called.
func (hc *HostCache) followAdvances() (next model.Time) {
	var turned []*advance
	for _, b := range hc.advances {
		if b.Window != nil && b.occurrence.End <= hc.now {
			b.occurrence = b.Occurrence(hc.now.Std().In(hc.zone))
			hc.reshape()
		}
		active := b.occurrence.Begin <= hc.now
		if active != b.active {
			turned = append(turned, b)
		}
		if active {
			next = next.OrSooner(b.occurrence.End)
		} else {
			next = next.OrSooner(b.occurrence.Begin)
		}
	}
	turn := func() {
		for _, b := range turned {
			b.active = !b.active
		}
	}
	if slices.ContainsFunc(turned, func(b *advance) bool { return b.Window != nil }) {
		hc.recount(turn)
	} else if len(turned) > 0 {
		turn()
		hc.reshape()
	}
	return next
}

// advanceSlotsOf returns the reserved slots in which a job's runs are on a host, or nil.
// Between the occurrences of their reservation they are ordinary runs.
func (hc *HostCache) advanceSlotsOf(job *model.Job, h *Host) *advanceSlots {
	if job.Request == nil {
		return nil
	}
	b := hc.advances[job.Request.ReservationID]
	if b == nil || b.Window != nil && !b.active {
		return nil
	}
	return b.slots[h.Name]
}

func (hc *HostCache) refreshAdvanceSlots(b *advance) {
	for _, part := range b.Parts {
		if h := hc.byName[part.Host]; h != nil {
			hc.change(h, true, func() { h.inAdvance = hc.advanceSlotsOn(h) })
		}
	}
}

func (hc *HostCache) advanceSlotsOn(h *Host) (inAdvance []*advanceSlots) {
	for _, b := range hc.advances {
		if part := b.slots[h.Name]; part != nil {
			inAdvance = append(inAdvance, part)
		}
	}
	slices.SortFunc(inAdvance, func(a, b *advanceSlots) int { return cmp.Compare(a.ID, b.ID) })
	return inAdvance
}

// AdvanceReservation is a reservation, and the slots that its jobs use in each of its parts.
type AdvanceReservation struct {
	model.Reservation
	Used []int32
	// Current is the occurrence that is under way if it is Active, and otherwise the next.
	Current model.Period
	Active  bool
}

// AdvanceReservations returns all, the oldest first.
func (hc *HostCache) AdvanceReservations() (all []AdvanceReservation) {
	for _, id := range slices.Sorted(maps.Keys(hc.advances)) {
		b := hc.advances[id]
		used := make([]int32, len(b.Parts))
		for i, part := range b.Parts {
			used[i] = b.slots[part.Host].used
		}
		all = append(all, AdvanceReservation{b.Reservation, used, b.occurrence, b.occurrence.Begin <= hc.now})
	}
	return all
}

// HasAdvanceReservations reports whether there is any reservation.
func (hc *HostCache) HasAdvanceReservations() bool { return len(hc.advances) > 0 }

// Maintenance returns the system reservation that keeps jobs off the host now, or "".
func (h *Host) Maintenance() model.ReservationName {
	for _, b := range h.inAdvance {
		if b.System && b.active {
			return b.Name
		}
	}
	return ""
}

// aroundAdvances returns how many of a host's free slots reservations leave to
// the job. One with a run limit may not run into a reservation; one without may,
// and is preempted if its slots are needed.
func (t *trial) aroundAdvances(h *Host, free int32) (int32, pend.Reason) {
	var why pend.Reason
	own, unused := free, int32(0)
	someAreDue := false
	for _, b := range h.inAdvance {
		switch due := t.depth == forOne && t.ends > b.occurrence.Begin; {
		case b.advance == t.advance && t.outlook == present:
			own = b.slots - b.used - h.planned
		case b.advance == t.advance:
			own = b.slots - h.planned
		case t.outlook == ideal || !b.active && !due:
		case b.System || t.spec.Exclusive:
			return 0, pend.Reason{Code: pend.HostHasAdvanceReservation, Subject: string(b.Name)}
		case t.advance != nil: // its own slots are apart from these
		default:
			if b.active {
				unused += int32(t.unusedSlots(b))
			}
			someAreDue = someAreDue || due
			why = pend.Reason{Code: pend.HostHasAdvanceReservation, Subject: string(b.Name)}
		}
	}
	if someAreDue {
		ahead := t.mostReserved(h, model.Period{Begin: t.now, End: t.ends}, nil, t.unusedSlots)
		unused = max(unused, int32(ahead))
	}
	if left := free - unused; left < own {
		return left, why
	} else if own < free {
		return own, pend.Reason{Code: pend.ReservationIsFull, Subject: string(t.advance.Name)}
	}
	return free, pend.Reason{}
}

// unusedSlots returns those of a part that its own runs do not have.
func (t *trial) unusedSlots(b *advanceSlots) model.Amount {
	if t.outlook != present {
		return model.Amount(b.slots)
	}
	return model.Amount(max(0, b.slots-b.used))
}
