package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A round takes no more requests once it has reached one of these bounds, and
// then makes at most dispatchBudget tries at placing jobs.
const (
	maxRoundTime   = 5 * time.Millisecond
	maxRoundSize   = 8192
	maxRoundBytes  = 4 << 20 // of scripts and environments
	dispatchBudget = 1024
)

// decide is the goroutine that owns the core.
func (p *Pipeline) decide(ctx context.Context, decided chan<- *round) {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var alarmAt model.Time
	var current *round // nil while there is nothing to do
	sinceCheckpoint := p.Replayed
	var pace, usersPace pace
	var areUsersFew bool
	var rest rest
	var gap, resting <-chan time.Time // each is nil once it is over
	for {
		var seal chan<- struct{}
		refusable, patient := p.refusable, p.patient
		if current != nil {
			if p.full(current) {
				refusable = nil
				patient = nil
				gap = nil
				resting = nil
			}
			if gap == nil && resting == nil || current.awaited > 0 && (gap == nil || areUsersFew) {
				seal = p.inFlight
			}
		}
		select {
		case r := <-refusable:
			current = p.gather(current, r)
		case r := <-patient:
			current = p.gather(current, r)
		case <-gap:
			gap = nil
		case <-resting:
			resting = nil
		case <-alarm.C:
			alarmAt = 0
			current = cmp.Or(current, &round{}) // sealing it tells the core the time
		case seal <- struct{}{}:
			more := p.seal(current, &rest)
			if more || current.Deciding >= maxRoundTime {
				p.behindAt.Store(int64(model.TimeOf(time.Now())))
			}
			sinceCheckpoint += len(current.Records)
			if p.checkpointIfDue(current, sinceCheckpoint) {
				sinceCheckpoint = 0
			}
			now := time.Now()
			areUsersFew = usersPace.sealed(now, current.awaited) == 0
			gap = nil
			resting = nil
			if pause := pace.sealed(now, len(current.then)); pause > 0 && !more {
				gap = time.After(pause)
				resting = rest.ends(now)
			}
			decided <- current
			current = nil
			if more {
				current = &round{}
			}
		case <-ctx.Done():
			return
		}
		if deadline := p.Core.Deadline().OrSooner(rest.owedAt); deadline != alarmAt && deadline != 0 && current == nil {
			alarmAt = deadline
			alarm.Reset(time.Until(deadline.Std()))
		}
	}
}

// Behind reports whether the core has lately had more to do than fits a round. Work that can wait should then do so.
func (p *Pipeline) Behind() bool {
	const lately = 50 * time.Millisecond
	return time.Since(model.Time(p.behindAt.Load()).Std()) < lately
}

func (p *Pipeline) full(r *round) bool {
	return r.Deciding >= maxRoundTime || p.Core.Untaken()+len(r.then) >= maxRoundSize ||
		p.Core.UntakenBlobBytes() >= maxRoundBytes
}

// gather decides on next, and on whatever else is waiting, until the round is full.
func (p *Pipeline) gather(r *round, next request) *round {
	if r == nil {
		r = &round{}
	}
	start := time.Now()
	before := r.Deciding
	p.Core.Advance(model.TimeOf(start))
	for {
		next.decide(p.Core)
		if next.then != nil {
			r.then = append(r.then, next.then)
		}
		if next.isAwaited {
			r.awaited++
		}
		r.Deciding = before + time.Since(start)
		if p.full(r) {
			return r
		}
		select {
		case next = <-p.refusable:
		case next = <-p.patient:
		default:
			return r
		}
	}
}

// seal places jobs, unless the core is resting from that, and ends the round. It reports whether more could be placed.
func (p *Pipeline) seal(r *round, rest *rest) (more bool) {
	start := time.Now()
	p.Core.Advance(model.TimeOf(start))
	isResting := rest.putsOff(start)
	if !isResting {
		more = p.Core.Schedule(dispatchBudget)
	}
	r.Round, r.Orders = p.Core.TakeFor(p.rooms.get())
	if !isResting && !more {
		rest.dispatched(time.Now(), time.Since(start), len(r.Orders))
	}
	p.renewCopies(r, start)
	r.Deciding += time.Since(start)
	return more
}
