package runs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A staged run may start at any moment, so only its host's word takes it back. The host hands it back when it gets any
// other order for it, or has waited too long. A host that joins has dropped all that it had not started.

// Stage is Assign for a host that is to start the run once it has a slot.
func (m *Manager) Stage(e *pending.Entry, plan place.Plan) {
	j := m.jobs.Variant(e.VariantID())
	assigned := assignment(j, m.jobs.NextRun(j), plan)
	assigned.Staged = true
	m.assign(j, assigned)
}

// Recall asks the hosts that are chosen to hand back all their staged runs.
func (m *Manager) Recall(chosen func(*hosts.Host) bool) {
	if m.cache.Staged() == 0 {
		return
	}
	for h := range m.hosts.All {
		if h.HasStaged() && chosen(h) {
			m.hosts.Send(h, model.Order{Kind: model.OrderRecall})
		}
	}
}

// takeBack is for a run that will never start. One that has been killed ends as any element that waits does.
func (m *Manager) takeBack(r *jobs.Run) {
	m.requeue(r, model.RunRevoked{Run: r.ID})
	if r.Killed != 0 && !r.Killed.Requeues() {
		m.Kill(m.jobs.Get(r.ID.Job), model.Indices(r.ID.Index), r.Killed)
	}
}
