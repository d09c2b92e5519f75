package hosts

import (
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Connect begins a session, in place of any other.
func (r *Registry) Connect(h *Host, session model.SessionID) {
	r.stopWaitingFor(h)
	if h.session == 0 {
		r.Note(h, Event{Kind: Joined})
	}
	h.session = session
	h.health = model.Health{}
	r.refresh(h)
}

// Disconnect ends a session. The caller then has the host Awaited.
func (r *Registry) Disconnect(h *Host, why string) {
	r.Note(h, Event{Kind: Left, Detail: why})
	h.awaySince = r.Now
	h.whyAway = why
	r.loseTouch(h, r.Now)
	h.session = 0
	r.refresh(h)
	r.cache.Observe(h.Host, nil)
}

func (r *Registry) loseTouch(h *Host, since model.Time) {
	if h.HasRuns() && h.unheardSince == 0 {
		r.Record(model.HostUnheard{Host: h.Name, Since: since})
	}
}

// Reconciled is for a host that has joined, and told of its runs.
func (r *Registry) Reconciled(h *Host) {
	h.awaySince = 0
	if h.unheardSince != 0 {
		r.Record(model.HostUnheard{Host: h.Name})
	}
}

// ApplyUnheard applies that event.
func (r *Registry) ApplyUnheard(e model.HostUnheard) error {
	h := r.byName[e.Host]
	if h == nil {
		return fmt.Errorf("host %q never joined", e.Host)
	}
	h.unheardSince = e.Since
	return nil
}

// Reset is for a pool's host whose machine has gone for good. The caller then Enlists it anew.
func (r *Registry) Reset(h *Host) {
	r.stopWaitingFor(h)
	h.session = 0
	h.health = model.Health{}
	r.cache.Observe(h.Host, nil)
}

// Observe takes in what a host says of itself. Either may be nil, for no change.
func (r *Registry) Observe(name model.HostName, load *model.Load, health *model.Health) {
	h := r.byName[name]
	if h == nil || !h.HasJoined() {
		return
	}
	if load != nil {
		r.cache.Observe(h.Host, load)
	}
	if health != nil {
		h.health = *health
		r.refresh(h)
	}
}

// Send gives a host an order. One that is away gets none, and learns what it missed when it joins again.
func (r *Registry) Send(h *Host, order model.Order) {
	if h.session != 0 {
		order.Session = h.session
		r.orders = append(r.orders, order)
	}
}

// Unsent returns how many orders TakeOrders would return.
func (r *Registry) Unsent() int { return len(r.orders) }

// TakeOrders returns those since the last call. It may keep room, for the next.
func (r *Registry) TakeOrders(room []model.Order) []model.Order {
	return base.Exchange(&r.orders, room)
}
