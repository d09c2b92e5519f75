package pipeline

import (
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A sync, and a message to a host, cost the same however little they carry. So a busy master leaves a gap
// between rounds, for them to fill. One that gets fewer than a thousand requests a second leaves none, and users
// wait for none unless so many are theirs.
const (
	paceMemory    = 100 * time.Millisecond
	calmRequests  = 100
	gapPerRequest = 20 * time.Microsecond
	longestGap    = 5 * time.Millisecond
)

type pace struct {
	last time.Time
	// requests is about how many there were in the last paceMemory.
	requests float64
}

// sealed returns the gap to leave after a round of so many requests.
func (p *pace) sealed(now time.Time, requests int) time.Duration {
	p.requests = p.requests*math.Exp(-float64(now.Sub(p.last))/float64(paceMemory)) + float64(requests)
	p.last = now
	return min(time.Duration(max(0, p.requests-calmRequests)*float64(gapPerRequest)), longestGap)
}

// Each dispatch tries again every kind of job that is blocked by a reservation, however few slots have come free. Where
// there are hundreds of kinds, the core rests from that for restFactor times as long as it takes. Only a round
// that a user awaits goes on meanwhile. So a host's end is answered in the message that has its next job.
const (
	usualPerStart             = 10 * time.Microsecond
	restFactor                = 16
	shortestRest, longestRest = 2 * time.Millisecond, 50 * time.Millisecond
)

type rest struct {
	until time.Time
	// owedAt is when a dispatch that has been put off is due, or zero.
	owedAt model.Time
	// overheads are of the last dispatches.
	overheads [8]time.Duration
}

// ends returns a channel that tells of that, or nil if the core is not resting.
func (r *rest) ends(now time.Time) <-chan time.Time {
	if !now.Before(r.until) {
		return nil
	}
	return time.After(r.until.Sub(now))
}

// putsOff reports whether a dispatch must wait.
func (r *rest) putsOff(now time.Time) bool {
	r.owedAt = 0
	if now.Before(r.until) {
		r.owedAt = model.TimeOf(r.until)
	}
	return r.owedAt != 0
}

// dispatched takes in one that has just ended.
func (r *rest) dispatched(now time.Time, took time.Duration, orders int) {
	copy(r.overheads[1:], r.overheads[:])
	r.overheads[0] = took - time.Duration(orders)*usualPerStart
	if length := restFactor * r.usualOverhead(); length >= shortestRest {
		r.until = now.Add(min(length, longestRest))
	}
}

// usualOverhead is the mean of all but the two greatest, since any one may have lost its processor.
func (r *rest) usualOverhead() time.Duration {
	sorted := r.overheads
	slices.Sort(sorted[:])
	counted := sorted[:len(sorted)-2]
	var sum time.Duration
	for _, overhead := range counted {
		sum += overhead
	}
	return sum / time.Duration(len(counted))
}
