// Package runs decides a run's life: what its hosts are told, what their reports mean, and what becomes of its element
// when it is over. It owns no state. It records events, which package jobs applies.
//
// A run on several hosts has a task host's part on each but the first, which runs what blaunch sends it. Those start
// first, so that a host which declines leaves nothing half done, and the run is over only when they are.
//
// An element whose command may have begun waits again only by way of conclude. Orders die with their session, so every
// order follows from the run's state, and a host that joins is sent them again.
package runs

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Manager makes those decisions.
type Manager struct {
	*base.Context
	cache *place.HostCache
	hosts *hosts.Registry
	jobs  *jobs.Store
}

// NewManager returns one for the runs of a store.
func NewManager(ctx *base.Context, cache *place.HostCache, registry *hosts.Registry, store *jobs.Store) *Manager {
	return &Manager{Context: ctx, cache: cache, hosts: registry, jobs: store}
}

// Assign starts a job's next element by a plan.
func (m *Manager) Assign(e *pending.Entry, plan place.Plan) {
	j := m.jobs.Variant(e.VariantID())
	m.assign(j, assignment(j, m.jobs.NextRun(j), plan))
}

func assignment(j *jobs.Job, id model.RunID, plan place.Plan) model.RunAssigned {
	return model.RunAssigned{
		Run: id, Host: plan.Host.Name, Slots: plan.Slots, Allocation: plan.Allocation, Requirement: j.Request().Merged,
	}
}

func (m *Manager) assign(j *jobs.Job, assigned model.RunAssigned) {
	m.Record(assigned)
	r := j.Run(assigned.Run.Index)
	m.hosts.CountPlacement(r.FirstHost)
	m.cache.Started(&r.InCache, j.Queue.Priority)
	for i, part := range r.OtherParts() {
		m.start(r, m.hosts.Get(part.Host), i+1)
	}
	if isAssembled(r) {
		m.start(r, r.FirstHost, 0)
	}
}

// isAssembled reports whether all task hosts have begun, so that the command may have been ordered to start.
func isAssembled(r *jobs.Run) bool { return len(r.Others) == len(r.OtherParts()) }

// partOn returns the position of a host's part, or -1.
func partOn(r *jobs.Run, h *hosts.Host) int {
	if r.FirstHost == h {
		return 0
	}
	if i := slices.IndexFunc(r.OtherParts(), func(p model.Part) bool { return p.Host == h.Name }); i >= 0 {
		return i + 1
	}
	return -1
}

// slotsOn returns those that a run has on one of its hosts.
func slotsOn(r *jobs.Run, h *hosts.Host) int32 {
	if r.Allocation == nil {
		return r.Slots
	}
	return r.Allocation.Parts[partOn(r, h)].Slots
}

// start tells all of the parts only to the host that runs the command.
func (m *Manager) start(r *jobs.Run, h *hosts.Host, part int) {
	order := model.Order{
		Kind: model.OrderStart, Run: r.ID, Job: r.Job.Whole(), Slots: r.Slots,
		HasGPUs: m.cache.GPUsOf(h.Host) > 0, Requirement: r.Requirement, Failures: r.Failures,
	}
	if a := r.Allocation; part > 0 {
		order.Parts = a.Parts[part : part+1]
		order.IsTaskHost = true
	} else if a != nil {
		order.Parts = a.Parts
		order.Holdings = a.Holdings
	}
	if r.Staged {
		order.SlotLimit = h.Capacity
	}
	order.Pinning = m.cache.PinningOf(r.Job.Request().Request, h.Host, order.OwnSlots())
	m.hosts.Send(h, order)
	if r.Stopped() {
		m.hosts.Send(h, standingOrder(r))
	}
	m.repeatSignals(r, h)
}

// tell sends an order to each of a run's hosts that has something of it.
func (m *Manager) tell(r *jobs.Run, order model.Order) {
	if r.Ending == nil && isAssembled(r) {
		m.hosts.Send(r.FirstHost, order)
	}
	m.tellTaskHosts(r, order)
}

func (m *Manager) tellTaskHosts(r *jobs.Run, order model.Order) {
	for _, part := range r.OtherParts() {
		if state, _ := r.StateOn(part.Host); !state.Ended {
			m.hosts.Send(m.hosts.Get(part.Host), order)
		}
	}
}

// standingOrder brings the run's processes to the state that they should be in.
func standingOrder(r *jobs.Run) model.Order {
	switch {
	case r.Ending != nil:
		return abandon(r.ID)
	case r.Killed != 0:
		return model.Order{Kind: model.OrderKill, Run: r.ID, Reason: r.Killed}
	case r.Suspended:
		return model.Order{Kind: model.OrderSuspend, Run: r.ID}
	case r.Stopped():
		return model.Order{Kind: model.OrderSuspend, Run: r.ID, Pause: r.Paused}
	}
	return model.Order{Kind: model.OrderResume, Run: r.ID}
}

// abandon is the order for what is left of a run that is over.
func abandon(id model.RunID) model.Order {
	return model.Order{Kind: model.OrderKill, Run: id, Reason: model.Lost}
}

func amendment(r *jobs.Run) model.Order {
	return model.Order{Kind: model.OrderAmend, Run: r.ID, Limits: &r.Job.Template.Limits}
}

// Amend tells the hosts of runs whose job has been changed, if its limits are no longer as they were.
// A staged run is handed back at that, and starts as its job now is.
func (m *Manager) Amend(runs []*jobs.Run, was model.Limits) {
	for _, r := range runs {
		is := r.Job.Template.Limits
		if r.Staged || was.Run != is.Run || was.CPU != is.CPU || was.Memory != is.Memory {
			m.tell(r, amendment(r))
		}
	}
}
