package hosts

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// rejoinMargin is what hosts get, beyond HOST_GRACE, to notice a new master.
	rejoinMargin = 5 * time.Second
	// reconnectPeriod is how long a new master waits for all hosts before it preempts or lends.
	reconnectPeriod = 15 * time.Second
)

// heartbeats times the silence of hosts that have runs or are a pool's. It counts in beats, and a late beat counts as
// one: time that the master was not there for, because it was stopped or its clock jumped, is held against nobody.
type heartbeats struct {
	silent []*Host
	next   model.Time // zero while there are none
	// timeouts is a change counter.
	timeouts uint64
}

// silence is one host's part in that.
type silence struct {
	timed    bool
	length   time.Duration
	timedOut bool // since it was last heard
}

// reconnectGrace has the hosts that have yet to return to a new master.
type reconnectGrace struct {
	absent map[*Host]bool
	until  model.Time
}

// HasTimedOut reports whether the host has been silent for its whole grace.
func (h *Host) HasTimedOut() bool { return h.silence.timedOut }

// Timeouts counts the times that a host has come to that.
func (r *Registry) Timeouts() uint64 { return r.heartbeats.timeouts }

// IsReconnecting reports whether a new master still expects the host at any moment.
func (r *Registry) IsReconnecting(h *Host) bool { return r.grace.absent[h] }

// AwaitAll begins the grace of all hosts, for a new master. They were last heard when the old one was.
func (r *Registry) AwaitAll(lastHeard model.Time) {
	for h := range r.All {
		if h.session == 0 && h.HasJoined() {
			h.awaySince = r.Now
			r.loseTouch(h, lastHeard)
			r.await(h, rejoinMargin)
			r.grace.absent[h] = true
		}
	}
	r.grace.until = r.Now.Add(reconnectPeriod)
	r.cache.SetReconnectGrace(len(r.grace.absent) > 0)
	r.WakeNow()
}

// Await begins the grace of a host that has left.
func (r *Registry) Await(h *Host) { r.await(h, 0) }

func (r *Registry) await(h *Host, margin time.Duration) {
	until := r.Now.Add(margin + r.Config.HostGrace)
	h.Expect(until)
	r.WakeAt(until)
	if h.silence.timed || !h.HasRuns() && h.Pool == nil {
		return
	}
	h.silence.timed = true
	h.silence.length = -margin - r.beat() // the first beat may come at once
	r.heartbeats.silent = append(r.heartbeats.silent, h)
	r.heartbeats.next = cmp.Or(r.heartbeats.next, r.Now.Add(r.beat()))
}

func (r *Registry) stopWaitingFor(h *Host) {
	delete(r.grace.absent, h)
	r.FollowCalendar()
	if h.silence.timed {
		r.heartbeats.silent = slices.DeleteFunc(r.heartbeats.silent, func(other *Host) bool { return other == h })
	}
	h.silence = silence{}
}

// FollowCalendar ends the reconnect grace when that is due. It returns when it must next be called, or zero.
func (r *Registry) FollowCalendar() model.Time {
	if len(r.grace.absent) > 0 && r.Now < r.grace.until {
		return r.grace.until
	}
	clear(r.grace.absent)
	r.cache.SetReconnectGrace(false)
	return 0
}

func (r *Registry) beat() time.Duration {
	return min(time.Second, max(r.Config.HostGrace/4, time.Millisecond))
}

func (r *Registry) countSilence() (timedOut []*Host) {
	beats := &r.heartbeats
	if beats.next == 0 || r.Now < beats.next {
		return nil
	}
	for _, h := range beats.silent {
		h.silence.length += r.beat()
		if h.silence.length >= r.Config.HostGrace {
			h.silence = silence{timedOut: true}
			timedOut = append(timedOut, h)
			beats.timeouts++
		}
	}
	beats.silent = slices.DeleteFunc(beats.silent, func(h *Host) bool { return !h.silence.timed })
	beats.next = 0
	if len(beats.silent) > 0 {
		beats.next = r.Now.Add(r.beat())
	}
	return timedOut
}
