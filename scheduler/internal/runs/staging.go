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

// RecallFor is Recall for the hosts that have staged runs of the target. It reports whether any can answer.
func (m *Manager) RecallFor(by model.Actor, target model.Target) bool {
	j, chosen, err := m.jobs.Resolve(by, target)
	if err != nil || !j.HasStaged() {
		return false
	}
	asked := map[*hosts.Host]bool{}
	for r := range j.RunsAmong(chosen) {
		if h := r.FirstHost; r.Staged && h.IsConnected() && !asked[h] {
			asked[h] = true
			m.hosts.Send(h, model.Order{Kind: model.OrderRecall})
		}
	}
	return len(asked) > 0
}

// takeBack is for a run that will never start. One that has been killed ends as any element that waits does.
func (m *Manager) takeBack(r *jobs.Run) {
	m.requeue(r, model.RunRevoked{Run: r.ID})
	if r.Killed == 0 || r.Killed.Requeues() {
		return
	}
	e := model.JobControlled{Job: r.ID.Job, Elements: model.Indices(r.ID.Index), Control: model.Kill, Reason: r.Killed}
	if r.Killed == model.DeclaredDone {
		e.Control = model.Finish
	}
	m.control(m.jobs.Get(r.ID.Job), e)
}
