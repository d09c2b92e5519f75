package hosts

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// No decision rests on anything here, and none of it is durable.

// Origin says where a host is from. It is zero for those in no pool.
type Origin struct {
	Pool model.PoolID
	Type string
	Zone model.Zone
}

// Traffic counts what has happened to hosts since this process began.
type Traffic struct {
	Placements uint64
	Events     [FailedLaunch + 1]uint64
}

// EventKind is something that happens to a host, and is rare enough to be told singly.
type EventKind uint8

// The kinds. A run that was killed has not failed.
const (
	Joined EventKind = iota
	Left
	FailedRun
	FailedLaunch
)

// Event is one of those that a Traffic counts.
type Event struct {
	At     model.Time
	Host   model.HostName
	Origin Origin
	Detail string
	Kind   EventKind
	// The rest is of a FailedRun.
	Reason model.EndReason
	Code   int32
	Run    model.RunID
	User   model.UserName
}

// Events has the Latest few, which never change, of the Total that there have been.
type Events struct {
	Latest []Event
	Total  int
}

// mostEvents is for a reader that comes every few seconds.
const mostEvents = 1 << 15

// Note counts an event of a host's.
func (r *Registry) Note(h *Host, e Event) {
	e.Host = h.Name
	if h.Pool != nil {
		e.Origin = h.machine.Origin
	}
	r.NoteMachine(e)
}

// NoteMachine is Note for an event that has its Host and Origin, since the host may have another machine too.
func (r *Registry) NoteMachine(e Event) {
	e.At = r.Now
	r.trafficFrom(e.Origin).Events[e.Kind]++
	if len(r.events.Latest) == mostEvents {
		r.events.Latest = r.events.Latest[1:]
	}
	r.events.Latest = append(r.events.Latest, e)
	r.events.Total++
}

// CountPlacement counts a run whose first host that is.
func (r *Registry) CountPlacement(h *Host) {
	if h.Pool == nil {
		r.unpooled.Placements++
	} else {
		r.trafficFrom(h.machine.Origin).Placements++
	}
}

func (r *Registry) trafficFrom(origin Origin) *Traffic {
	if r.traffic[origin] == nil {
		r.traffic[origin] = new(Traffic)
	}
	return r.traffic[origin]
}

// Traffic returns a copy of all the counts.
func (r *Registry) Traffic() map[Origin]Traffic {
	all := map[Origin]Traffic{}
	for origin, traffic := range r.traffic {
		all[origin] = *traffic
	}
	return all
}

// Events returns those that Traffic has counted.
func (r *Registry) Events() Events { return Events{slices.Clip(r.events.Latest), r.events.Total} }
