package place

import (
	"fmt"
	"iter"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// SlotReservation keeps what a blocked job will need from the jobs behind it. Reserve fills in the strict ones of
// SLOT_RESERVE, and Collect all others. Of two, the one of higher priority or else the older binds the other, so they
// never wait for each other.
type SlotReservation struct {
	Job  model.JobID
	User model.UserName
	// At is when the runs that it waits for should have ended, or zero if nothing tells.
	At model.Time

	// subject is Job as text, which every try that it fails would otherwise make anew.
	subject  string
	class    model.ServiceClassName
	priority int32
	serial   uint64
	strict   bool
	hosts    []*Host
	counters []*Counter
	// awaited are the runs after whose ends the job will fit. A strict one has no use for them.
	awaited      []*Allocation
	patienceEnds model.Time
	// stale says that it must be made again before another job is tried, and spoilt that this is because a job which
	// it does not bind has taken some of it.
	stale, spoilt bool
	behind        bool
}

// NewSlotReservation returns one that keeps nothing yet, and is to bind the queues of up to that priority.
func (hc *HostCache) NewSlotReservation(priority int32, strict bool) *SlotReservation {
	hc.reservations++
	return &SlotReservation{priority: priority, serial: hc.reservations, strict: strict}
}

// KeepFor names the job that it is for.
func (r *SlotReservation) KeepFor(id model.JobID, job *model.Job) {
	r.Job = id
	r.User = job.User
	r.class = job.ServiceClass()
	r.subject = fmt.Sprint(id)
}

// IsStale reports whether anything that it keeps or waits for has changed.
func (r *SlotReservation) IsStale() bool { return r.stale }

// IsSpoilt reports whether a job that it does not bind has taken some of it.
func (r *SlotReservation) IsSpoilt() bool { return r.spoilt }

// PatienceEnds returns when it must be made again since a run that it waits for is still suspended, or zero.
func (r *SlotReservation) PatienceEnds() model.Time { return r.patienceEnds }

// IsBehind reports whether its job is to have room that an earlier reservation's has first.
func (r *SlotReservation) IsBehind() bool { return r.behind }

// IsMetBy reports whether its job would take, by the plan, all that it keeps. It may be false in doubt.
func (r *SlotReservation) IsMetBy(plan Plan) bool {
	return len(r.hosts) == 1 && r.hosts[0] == plan.Host && (plan.Allocation == nil || len(plan.Allocation.Parts) == 1)
}

// outranks leaves strict ones to be made in their order, each around the others.
func (r *SlotReservation) outranks(other *SlotReservation) bool {
	if r.priority != other.priority {
		return r.priority > other.priority
	}
	return r == other || r.serial < other.serial && (!r.strict || !other.strict)
}

func (r *SlotReservation) reason() pend.Reason {
	return pend.Reason{Code: pend.HostHasSlotReservation, Subject: r.subject, At: r.At}
}

// hostsBefore yields its hosts, whose room would otherwise have been kept in vain, and then the others.
func (r *SlotReservation) hostsBefore(others iter.Seq[*Host]) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for _, h := range r.hosts {
			if !yield(h) {
				return
			}
		}
		for h := range others {
			if !slices.Contains(r.hosts, h) && !yield(h) {
				return
			}
		}
	}
}

// keep is a slot reservation's part of a host's slots or of a counter.
type keep struct {
	reservation *SlotReservation
	// need is what the job will take, and returning what the runs that it waits for will give back.
	need, returning model.Amount
}

// withheld is how much of what is free it keeps from a job that cannot backfill.
func (k *keep) withheld() model.Amount {
	if k.reservation.strict {
		return k.need
	}
	return max(0, k.need-k.returning)
}

// keeps has all parts of one host or counter.
type keeps []keep

func (ks keeps) of(r *SlotReservation) *keep {
	if i := slices.IndexFunc(ks, func(k keep) bool { return k.reservation == r }); i >= 0 {
		return &ks[i]
	}
	return nil
}

func (ks keeps) without(r *SlotReservation) keeps {
	return slices.DeleteFunc(ks, func(k keep) bool { return k.reservation == r })
}

func (ks keeps) withheld() (sum model.Amount) {
	for i := range ks {
		sum += ks[i].withheld()
	}
	return sum
}

// withheldFrom is the part of those that bind a reservation.
func (ks keeps) withheldFrom(r *SlotReservation) (sum model.Amount) {
	for i := range ks {
		if !r.outranks(ks[i].reservation) {
			sum += ks[i].withheld()
		}
	}
	return sum
}

func (hc *HostCache) markStale(ks keeps) {
	for _, k := range ks {
		k.reservation.stale = true
		hc.changes.Reservations = true
	}
}

// keptFrom returns how much of what is free now the job must leave alone, and the first reservation that it is for.
func (t *trial) keptFrom(ks keeps) (sum model.Amount, first *SlotReservation) {
	if len(ks) == 0 || t.depth == forAll || t.outlook == ideal || t.advance != nil {
		return 0, nil
	}
	for i := range ks {
		if amount := t.keptBy(&ks[i]); amount > 0 {
			sum += amount
			if first == nil {
				first = ks[i].reservation
			}
		}
	}
	return sum, first
}

func (t *trial) keptBy(k *keep) model.Amount {
	r := k.reservation
	queue := t.Request.queue
	ends := t.expectedEnd
	if r.strict {
		ends = t.ends
	}
	switch {
	case queue.Priority > r.priority, t.own != nil && t.own.outranks(r), t.entitled && r.class != t.spec.ServiceClass:
		return 0
	case r.At == 0 || queue.NoBackfill || r.strict && !queue.Backfill:
		return k.withheld()
	case ends != 0 && ends <= r.At:
		return 0
	}
	return max(0, k.need-k.returning)
}

// keepPlanned gives a reservation what the trial has taken, and ends the trial.
func (t *trial) keepPlanned(r *SlotReservation) {
	r.hosts = append(r.hosts[:0], t.parts...)
	r.counters = append(r.counters[:0], t.counters...)
	if slices.ContainsFunc(t.parts, t.isEntitledOn) {
		// Its guarantee keeps those for it already.
		r.counters = slices.DeleteFunc(r.counters, func(c *Counter) bool { return c.balance != nil })
	}
	r.stale, r.spoilt = false, false
	for _, h := range t.parts {
		need := h.planned
		if t.spec.Exclusive {
			need = h.Capacity
		}
		h.keeps = append(h.keeps, keep{reservation: r, need: model.Amount(need)})
	}
	for _, c := range r.counters {
		c.keeps = append(c.keeps, keep{reservation: r, need: c.planned})
	}
	t.reset()
}

// eachKeep visits the reservations' parts of all that a run holds, with the amount that it will give back and the
// amount that is free.
func (alloc *Allocation) eachKeep(visit func(k *keep, amount, free model.Amount)) {
	for part := range alloc.hostSlots {
		for i := range part.host.keeps {
			visit(&part.host.keeps[i], model.Amount(part.slots), model.Amount(part.host.Capacity-part.host.used))
		}
	}
	for _, c := range alloc.charges {
		for i := range c.counter.keeps {
			if r := c.counter.resource; r == nil || !r.spends() {
				visit(&c.counter.keeps[i], c.amount, c.counter.Room())
			}
		}
	}
}

// countOn has a reservation wait for a run. It reports whether that has anything for it.
func (r *SlotReservation) countOn(alloc *Allocation) (helps bool) {
	alloc.eachKeep(func(k *keep, amount, _ model.Amount) {
		if k.reservation == r {
			k.returning += amount
			helps = true
		}
	})
	return helps
}

// handOver imagines that the reservations which wait for the run keep what it gives back, or with -1 undoes that.
// Otherwise two could count on the same room.
func (alloc *Allocation) handOver(sign model.Amount) {
	alloc.eachKeep(func(k *keep, amount, _ model.Amount) {
		if slices.Contains(k.reservation.awaited, alloc) {
			k.returning -= sign * amount
		}
	})
}

// endsInTime reports whether a run of the job, as it is or would be, is over before the reservation's job starts.
func (hc *HostCache) endsInTime(r *SlotReservation, run *model.Run, job *model.Job) bool {
	probe := Allocation{Job: job, Run: run}
	end := hc.expectedEnd(&probe)
	if r.strict {
		end = probe.latestEnd()
	}
	return end != 0 && end <= r.At
}

// Started takes account of a run that has begun.
func (hc *HostCache) Started(alloc *Allocation, priority int32) {
	alloc.eachKeep(func(k *keep, amount, _ model.Amount) {
		r := k.reservation
		if hc.endsInTime(r, alloc.Run, alloc.Job) {
			k.returning += amount
			if !r.strict && !slices.Contains(r.awaited, alloc) {
				r.awaited = append(r.awaited, alloc)
			}
		}
		class := alloc.Job.ServiceClass()
		if priority > r.priority || alloc.first.inAdvance != nil || class != "" && class != r.class {
			r.spoilt = true
			hc.markStale(keeps{*k})
		}
	})
	for _, c := range alloc.charges {
		if p := c.counter.measure.poll; p != nil {
			p.settle(c.amount)
		}
	}
}

// Delayed returns a reservation that binds runs of that priority, and whose job would start later if their job were
// changed so. It returns nil if there is none.
func (hc *HostCache) Delayed(allocs []*Allocation, after *model.Job, priority int32) (delayed *SlotReservation) {
	late := map[*keep]model.Amount{}
	for _, alloc := range allocs {
		alloc.eachKeep(func(k *keep, amount, free model.Amount) {
			r := k.reservation
			if priority > r.priority || !hc.endsInTime(r, alloc.Run, alloc.Job) || hc.endsInTime(r, alloc.Run, after) {
				return
			}
			late[k] += amount
			if delayed == nil && free+k.returning-late[k] < k.need {
				delayed = r
			}
		})
	}
	return delayed
}

// Unreserve has a slot reservation keep nothing.
func (hc *HostCache) Unreserve(r *SlotReservation) {
	r.SpareHosts()
	for _, c := range r.counters {
		c.keeps = c.keeps.without(r)
		hc.limits.mayBeIdle(c)
	}
}

// SpareHosts leaves it only its GPUs, and what no one host has, such as licences.
func (r *SlotReservation) SpareHosts() {
	for _, h := range r.hosts {
		h.keeps = h.keeps.without(r)
	}
	for _, c := range r.counters {
		if c.host != nil && (c.resource == nil || c.resource.Name != model.GPUs) {
			c.keeps = c.keeps.without(r)
		}
	}
}

// Slots returns those that stand idle for the reservation.
func (r *SlotReservation) Slots() (slots int) {
	for _, h := range r.hosts {
		if k := h.keeps.of(r); k != nil {
			free := model.Amount(h.Free()) - h.keeps.withheldFrom(r)
			slots += int(max(0, min(free, k.withheld())))
		}
	}
	return slots
}

// Wanted returns the slots that it keeps, or is to.
func (r *SlotReservation) Wanted() (slots int) {
	for _, h := range r.hosts {
		if k := h.keeps.of(r); k != nil {
			slots += int(k.need)
		}
	}
	return slots
}

// IsCollected reports whether a slot reservation keeps any of its slots.
func (h *Host) IsCollected() bool { return len(h.keeps) > 0 }

func (h *Host) reservedSlots() int32 { return min(h.Free(), int32(h.keeps.withheld())) }
