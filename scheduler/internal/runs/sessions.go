package runs

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Join begins a session with a host, which is nil if it is new, and makes both sides agree on its runs.
// For the length of the host's grace it refuses one that knows none of them: that may be a stranger with its token.
func (m *Manager) Join(h *hosts.Host, session model.SessionID, info model.Host, reports []model.Report) error {
	known := make(map[model.RunID]bool, len(reports))
	for _, report := range reports {
		known[report.Run] = true
	}
	journalLost := h != nil && h.Journal != info.Journal
	if journalLost && m.mayBeStranger(h, known) {
		return api.Errorf(api.HostInUse, "%s has jobs that this agent's state folder knows nothing of; "+
			"it can join after HOST_GRACE, or once they are removed with bkill -r", info.Name)
	}
	loss := model.Lost
	if h != nil && h.Boot != info.Boot {
		loss = model.HostRebooted
	}
	if h == nil || !reflect.DeepEqual(h.Info(), info) {
		m.Record(model.HostRegistered{Host: info})
		h = m.hosts.Get(info.Name)
	}
	m.hosts.Connect(h, session)
	for _, r := range m.jobs.RunsOn(h) {
		if r.Unknown && r.FirstHost == h && (known[r.ID] || len(r.OtherParts()) > 0) {
			m.Record(model.RunMarkedUnknown{Run: r.ID})
		}
	}
	m.Report(h, reports)
	for _, r := range m.jobs.RunsOn(h) {
		if !known[r.ID] {
			m.reconcile(r, h, journalLost, loss)
			continue
		}
		standing := standingOrder(r)
		standing.Slots = slotsOn(r, h)
		m.hosts.Send(h, standing)
		if r.Job.Template.ModifiedAt >= r.AssignedAt {
			m.hosts.Send(h, amendment(r))
		}
		m.repeatSignals(r, h)
	}
	m.hosts.Reconciled(h)
	return nil
}

func (m *Manager) mayBeStranger(h *hosts.Host, known map[model.RunID]bool) bool {
	runs := m.jobs.RunsOn(h)
	return !h.HasTimedOut() && slices.ContainsFunc(runs, func(r *jobs.Run) bool { return !r.Unknown }) &&
		!slices.ContainsFunc(runs, func(r *jobs.Run) bool { return known[r.ID] })
}

// reconcile is for a run of which a host that has joined knows nothing.
func (m *Manager) reconcile(r *jobs.Run, h *hosts.Host, journalLost bool, loss model.EndReason) {
	const detail = "its host has no record of it"
	state, reported := r.StateOn(h.Name)
	switch isFirst := r.FirstHost == h; {
	case !isFirst && state.Ended, isFirst && !isAssembled(r):
	case !isFirst && (reported || journalLost):
		m.losePart(r, h, loss, detail)
	case !isFirst:
		m.start(r, h, partOn(r, h))
	case r.Ending != nil:
		m.settle(r)
	case journalLost || r.Launch.At != 0:
		// It may have run, so this attempt must not start again.
		m.concludeUnreported(r, loss, detail)
	case r.Staged, r.Unknown:
		// One that is unknown may have been staged, and then the host has no slot for it.
		m.takeBack(r)
	case r.Killed != 0:
		m.concludeUnreported(r, r.Killed, "")
	default:
		m.start(r, h, 0)
	}
}

// Leave ends a host's session. Its runs stay as they are for its grace.
func (m *Manager) Leave(h *hosts.Host, why string) {
	m.hosts.Disconnect(h, why)
	for _, r := range m.jobs.RunsOn(h) {
		if r.Ending != nil {
			m.settle(r)
		}
	}
	m.hosts.Await(h)
}

// TimeOut is for a host that has been silent for its whole grace. It requeues what may be run again.
// The rest may well be running still, so it keeps what it holds.
func (m *Manager) TimeOut(h *hosts.Host) {
	for _, r := range m.jobs.RunsOn(h) {
		state, _ := r.StateOn(h.Name)
		reruns := r.Job.Template.Rerunnable && r.Killed == model.EndedByItself
		switch isFirst := r.FirstHost == h; {
		case state.Ended:
		case r.Ending != nil || !isAssembled(r) || !isFirst && reruns:
			m.losePart(r, h, model.HostSilent, "")
		case !isFirst:
		case reruns || r.Killed.Requeues():
			m.concludeUnreported(r, model.HostSilent, "")
		case !r.Unknown:
			m.Record(model.RunMarkedUnknown{Run: r.ID, Unknown: true})
		}
	}
}

// Warn signals the runs of a host that is about to be taken away: with their own warning, or else with the given one.
func (m *Manager) Warn(h *hosts.Host, signal model.Signal) {
	for _, r := range m.jobs.RunsOn(h) {
		m.signal(r, cmp.Or(r.Job.Template.More().Warning.Signal, signal))
	}
}

// Evict has a host that is being taken away kill what runs there. The runs end on its word, or with Lose.
func (m *Manager) Evict(h *hosts.Host) {
	for _, r := range m.jobs.RunsOn(h) {
		m.hosts.Send(h, abandon(r.ID))
	}
}

// Lose ends the runs of a host that has been taken away.
func (m *Manager) Lose(h *hosts.Host, cause model.Cause) {
	for _, r := range m.jobs.RunsOn(h) {
		m.losePart(r, h, model.HostTakenAway, string(cause))
	}
}
