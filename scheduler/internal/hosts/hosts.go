// Package hosts owns the hosts as the cluster's members: their names, their sessions and the orders for them, whether
// they are closed, how long they have been silent, and which users they have declined. What they have, and what is
// held of it, is in package place.
//
// A host is in the Registry exactly when it is in the cache. Every change that bears on whether it takes jobs ends in
// refresh, which tells the cache. Only a host's description, its closure and its UnheardSince are durable.
package hosts

import (
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Host is one that has joined and not been removed, or that a pool has a name for.
type Host struct {
	*place.Host

	closure      *model.Closure
	unheardSince model.Time
	machine      Machine
	session      model.SessionID // zero while the host is away
	awaySince    model.Time
	whyAway      string
	health       model.Health
	silence      silence
}

// Machine is what a pool says of the machine behind one of its hosts. It is zero for any other host.
type Machine struct {
	Origin Origin
	// Down is why the host takes no jobs, if that is for its pool to say.
	Down   pend.Code
	Joined bool
	// Leaving says that it is being terminated, or is to be Reclaimed by its provider.
	Leaving, Reclaimed bool
}

// Info returns the host as it has described itself.
func (h *Host) Info() model.Host { return h.Host.Host }

// Closure returns nil unless an administrator has closed it.
func (h *Host) Closure() *model.Closure { return h.closure }

// Machine returns what its pool has last said.
func (h *Host) Machine() Machine { return h.machine }

// AwaySince returns when it was last connected. That is zero again once it is back, and its runs have been reconciled.
func (h *Host) AwaySince() model.Time { return h.awaySince }

// WhyAway returns why its last session ended, or "" if it has had none with this master.
func (h *Host) WhyAway() string { return h.whyAway }

// UnheardSince is AwaySince for a host that had runs, and outlasts the master.
func (h *Host) UnheardSince() model.Time { return h.unheardSince }

// Health returns what its agent has last said.
func (h *Host) Health() model.Health { return h.health }

// Session returns zero while it is away.
func (h *Host) Session() model.SessionID { return h.session }

// IsConnected reports whether it has a session.
func (h *Host) IsConnected() bool { return h.session != 0 }

// HasJoined is false only of a pool's host whose agent has yet to be heard from.
func (h *Host) HasJoined() bool { return h.Pool == nil || h.machine.Joined }

// Registry is all of a cluster's hosts.
type Registry struct {
	*base.Context
	cache   *place.HostCache
	keyring *auth.Keyring

	byName map[model.HostName]*Host
	// owners are the users who have had hosts of their own.
	owners     map[model.UserName]bool
	orders     []model.Order
	heartbeats heartbeats
	grace      reconnectGrace
	backoffs   backoffs

	traffic  map[Origin]*Traffic
	unpooled Traffic
	events   Events
}

// NewRegistry returns an empty one.
func NewRegistry(ctx *base.Context, cache *place.HostCache, keyring *auth.Keyring) *Registry {
	r := &Registry{
		Context: ctx, cache: cache, keyring: keyring,
		byName:   map[model.HostName]*Host{},
		owners:   map[model.UserName]bool{},
		grace:    reconnectGrace{absent: map[*Host]bool{}},
		backoffs: backoffs{byUser: map[model.UserName]map[*Host]backoff{}},
	}
	r.traffic = map[Origin]*Traffic{{}: &r.unpooled}
	return r
}

// Get returns the host of that very name, or nil.
func (r *Registry) Get(name model.HostName) *Host { return r.byName[name] }

// Len returns how many there are.
func (r *Registry) Len() int { return len(r.byName) }

// All yields them by name.
func (r *Registry) All(yield func(*Host) bool) {
	for _, h := range r.cache.Hosts() {
		if !yield(r.byName[h.Name]) {
			return
		}
	}
}

// IsParticular reports whether some hosts treat a user otherwise than the rest: they are the user's own, or have
// declined the user's jobs. Such a user's jobs cannot be matched together with others'.
func (r *Registry) IsParticular(user model.UserName) bool {
	return r.owners[user] || r.backoffs.byUser[user] != nil
}

// Register adds a host or describes it anew. It reports whether that has made the host's one user IsParticular.
func (r *Registry) Register(info model.Host) (newOwner bool) {
	placed := r.cache.Register(info)
	if r.byName[info.Name] == nil {
		r.byName[info.Name] = &Host{Host: placed}
	}
	r.WakeNow() // it may have windows
	if info.OnlyUser == "" || r.owners[info.OnlyUser] {
		return false
	}
	r.owners[info.OnlyUser] = true
	return true
}

// Ensure returns the host of that name, and adds one that is away if there is none.
func (r *Registry) Ensure(name model.HostName) *Host {
	if r.byName[name] == nil {
		r.byName[name] = &Host{Host: r.cache.Register(model.Host{Name: name})}
	}
	return r.byName[name]
}

// Enlist makes a host a pool's, or with the zero Membership and Machine no longer.
func (r *Registry) Enlist(h *Host, membership place.Membership, info model.Host, machine Machine) {
	r.cache.Enlist(h.Host, membership, info)
	h.machine = machine
	r.refresh(h)
}

func (r *Registry) refresh(h *Host) {
	var down pend.Code
	switch {
	case h.closure != nil:
		down = pend.HostIsClosed
	case h.machine.Down != "":
		down = h.machine.Down
	case h.session == 0:
		down = pend.HostIsAway
	case h.health.Fault != "":
		down = pend.HostIsFaulty
	}
	r.cache.SetDown(h.Host, down)
}

// Switch closes a host to new jobs, or with nil opens it.
func (r *Registry) Switch(name model.HostName, closure *model.Closure) error {
	if r.byName[name] == nil {
		return r.NoSuchHost(name)
	}
	r.Record(model.HostSwitched{Host: name, Closure: closure})
	return nil
}

// ApplySwitch applies that event.
func (r *Registry) ApplySwitch(e model.HostSwitched) error {
	h := r.byName[e.Host]
	if h == nil {
		return fmt.Errorf("host %q never joined", e.Host)
	}
	h.closure = e.Closure
	r.refresh(h)
	return nil
}

// ApplyRemoval applies that event.
func (r *Registry) ApplyRemoval(e model.HostRemoved) error {
	h := r.byName[e.Host]
	if h == nil || h.HasRuns() {
		return fmt.Errorf("host %q never joined, or has runs", e.Host)
	}
	r.Forget(h)
	return nil
}

// Forget removes a host that has no runs.
func (r *Registry) Forget(h *Host) {
	r.stopWaitingFor(h)
	for _, own := range r.backoffs.byUser {
		delete(own, h)
	}
	r.cache.SetDown(h.Host, pend.HostIsAway)
	r.cache.Remove(h.Host)
	delete(r.byName, h.Name)
}

// Advance does what has come due, and returns the hosts that have now been silent for their whole grace.
func (r *Registry) Advance() (timedOut []*Host) {
	r.endBackoffs()
	return r.countSilence()
}

// Deadline returns when Advance next has something to do, or zero.
func (r *Registry) Deadline() model.Time { return r.heartbeats.next.OrSooner(r.backoffs.nextEnd) }

// Checkpoint adds the events that rebuild the Registry. Those of pools must come first.
func (r *Registry) Checkpoint(add func(model.Event)) {
	for h := range r.All {
		if h.HasJoined() {
			add(model.HostRegistered{Host: h.Info()})
		}
		if h.closure != nil {
			add(model.HostSwitched{Host: h.Name, Closure: h.closure})
		}
		if h.unheardSince != 0 {
			add(model.HostUnheard{Host: h.Name, Since: h.unheardSince})
		}
	}
}
