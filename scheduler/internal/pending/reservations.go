package pending

import (
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// reserver is a queue's state under SLOT_RESERVE. Its first job that finds no room becomes its holder, and stays that
// until it starts: a turn of fairshare does not undo what has been gathered for it.
type reserver struct {
	holder *Entry
	// ticket is the holder's reservation, which keeps its age from pass to pass.
	ticket *place.SlotReservation
	// reservation is that, once it has been placed in this pass. Of its slots, reserved are
	// counted as such for the share.
	reservation *place.SlotReservation
	reserved    int
	share       *fairshare.Account
	// The holder gives up at expires, if that is set, and the queue has none until pausedUntil.
	expires, pausedUntil model.Time
}

// inherit keeps what a new configuration has a use for.
func (q *Queue) inherit(earlier reserver) {
	if q.Reserve.On {
		q.holder = earlier.holder
	}
	if q.Reserve.For != 0 {
		q.expires, q.pausedUntil = earlier.expires, earlier.pausedUntil
	}
}

func (q *Queue) seeksReservation(now model.Time) bool {
	return q.Reserve.On && q.reservation == nil && now >= q.pausedUntil
}

// holderBefore returns the oldest job whose reservation would bind the queue, and has yet to be made in this pass.
func (x *Index) holderBefore(q *Queue) (oldest *Entry) {
	for _, other := range x.order {
		if other.Priority < q.Priority {
			break
		}
		e := other.holder
		if e != nil && other.seeksReservation(x.Now) && other.Dispatches() && (oldest == nil || e.ID < oldest.ID) {
			oldest = e
		}
	}
	return oldest
}

// reserveFor reserves nothing for a job that waits for a limit, or that no hosts would do for.
func (x *Index) reserveFor(e *Entry, v place.Verdict) {
	q := e.request.queue
	class := e.shard.Class
	if q.holder != e || q.ticket == nil {
		q.ticket = x.cache.NewSlotReservation(q.Priority, true)
	}
	worthwhile := v.Outcome != place.Short ||
		isShortOfResource(v) && !x.classes.simple.Has(class.id) &&
			class.group.LimitInTheWay(e.Template).Counter == nil
	if !worthwhile || class.group.Unschedulable() || !class.group.Reserve(q.ticket, e.ID, e.Template) {
		q.holder = nil
		if !v.Personal {
			x.blocked.cannotReserve.Add(class.id)
		}
		return
	}
	if q.holder != e && q.Reserve.For > 0 {
		q.expires = x.Now.Add(q.Reserve.For)
		x.WakeAt(q.expires)
	}
	x.holdFor(q, e)
}

// holdFor is for a queue whose ticket has been placed.
func (x *Index) holdFor(q *Queue, e *Entry) {
	q.holder = e
	q.reservation = q.ticket
	q.share = e.account.share
	q.countReserved(q.reservation.Slots())
	x.reserving = append(x.reserving, q)
}

func (q *Queue) countReserved(slots int) {
	if q.share != nil && slots != q.reserved {
		q.share.Reserve(slots - q.reserved)
	}
	q.reserved = slots
}

// EndTries ends each series of tries, and takes account of the slots that have been backfilled.
func (x *Index) EndTries() {
	x.leftFree = x.cache.FreeSlots
	x.collectors.trying = nil
	x.collectors.count()
	for _, q := range x.reserving {
		q.countReserved(q.reservation.Slots())
	}
}

// Starting is for a job of which an element is about to be assigned. If it was a holder, it is that no longer.
func (e *Entry) Starting() {
	if q := e.request.queue; q.holder == e {
		q.holder = nil
	}
}

func (x *Index) dropReservations() {
	for _, q := range x.reserving {
		x.cache.Unreserve(q.reservation)
		q.countReserved(0)
		q.reservation = nil
	}
	x.reserving = x.reserving[:0]
}

// FollowCalendar lets others have, for MBD_SLEEP_TIME, what has been reserved for too long. It ends the pass, since
// any part may have followed the calendar too. It returns when it must next be called, or zero.
func (x *Index) FollowCalendar() (next model.Time) {
	x.blocked.passIsOver = true
	x.reviewCollectors(true)
	for _, q := range x.order {
		if q.holder != nil && q.expires > x.Now {
			next = next.OrSooner(q.expires)
			continue
		}
		if q.holder != nil && q.expires != 0 {
			q.holder = nil
			q.expires, q.pausedUntil = 0, x.Now.Add(x.Config.SleepTime)
		}
		if q.pausedUntil > x.Now {
			next = next.OrSooner(q.pausedUntil)
		}
	}
	return next
}

// Reservation returns the job's slot reservation, or nil, and how many slots stand idle for it.
func (e *Entry) Reservation() (_ *place.SlotReservation, slots int) {
	if q := e.request.queue; q.holder == e {
		return q.reservation, q.reserved
	}
	if s := e.shard; s != nil && s.First() == e {
		if len(s.collectors) > 0 {
			return s.collectors[0].reservation, s.collectors[0].idle
		}
	}
	return nil, 0
}

// EachReservation visits each with its queue, and the slots that stand idle for it.
func (x *Index) EachReservation(visit func(q *queues.Queue, r *place.SlotReservation, slots int)) {
	for _, q := range x.reserving {
		visit(q.Queue, q.reservation, q.reserved)
	}
	for _, c := range x.collectors.all {
		visit(c.queue().Queue, c.reservation, c.idle)
	}
}

// ReservedSlots has those of EachReservation by job. All that a shard collects are taken to be for its first.
func (x *Index) ReservedSlots() map[*Entry]int {
	slots := map[*Entry]int{}
	for _, q := range x.reserving {
		slots[q.holder] += q.reserved
	}
	for _, c := range x.collectors.all {
		slots[c.shard.First()] += c.idle
	}
	return slots
}
