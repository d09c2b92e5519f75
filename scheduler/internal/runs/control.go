package runs

import (
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Control applies a control to the first few targets, visiting about budget jobs, runs and tests.
// It returns a result for each of those. Whole jobs, by rising id, make one event.
func (m *Manager) Control(by model.Actor, targets []model.Target, control model.Control, budget int) (results []error) {
	batch := controlBatch{Manager: m, event: model.JobsControlled{Control: control}}
	defer batch.flush()
	for _, target := range targets {
		if ids := batch.event.Jobs; len(ids) > 0 && target.Job <= ids[len(ids)-1] {
			batch.flush() // it may have been named before
		}
		j, chosen, err := m.jobs.Resolve(by, target)
		if err == nil {
			budget -= j.RunCount() + j.Scatter() + j.TestCount()
			err = checkControl(j, chosen, control)
		}
		if err == nil && control == model.Resume && !m.mayResume(by, j, chosen) {
			err = api.Errorf(api.Forbidden, "User permission denied: an administrator has stopped the job")
		}
		if err == nil && by.User == j.Template.User && (control == model.Requeue || control == model.RequeueHeld) {
			err = m.jobs.CheckRoomForCharges(j.Template.User)
		}
		if err == nil && control == model.Stop {
			err = m.checkLoans(by, j, chosen)
		}
		if err == nil {
			byOwner := by.User == j.Template.User
			batch.add(j, model.JobControlled{
				Job: j.ID, Elements: chosen, Control: control, Reason: reasonFor(control, byOwner),
				ByAdmin: control == model.Stop && !byOwner,
			})
		}
		results = append(results, err)
		budget--
		if budget <= 0 {
			break
		}
	}
	return results
}

func (m *Manager) mayResume(by model.Actor, j *jobs.Job, chosen model.IndexSet) bool {
	return m.Config.UserResume || m.jobs.Oversees(by, j, chosen) || !j.HasStoppedByAdmin(chosen)
}

// checkLoans is for a suspension, which has no end.
func (m *Manager) checkLoans(by model.Actor, j *jobs.Job, chosen model.IndexSet) error {
	if !m.cache.HasGuarantees() {
		return nil
	}
	for _, p := range j.Portions(chosen) {
		if by.Administers(&p.Of.Queue.Queue) {
			continue
		}
		if pool := m.cache.Overstayed(p.Allocations(), p.Of.Queue.Name, 0); pool != "" {
			return api.Errorf(api.Forbidden,
				"Job runs on a loan from guarantee pool %s, and would outstay that; "+
					"requeue it, or ask an administrator", pool)
		}
	}
	return nil
}

// controlBatch gathers whole jobs that get one control for one reason.
type controlBatch struct {
	*Manager
	event    model.JobsControlled
	affected []*jobs.Run
}

func (b *controlBatch) add(j *jobs.Job, e model.JobControlled) {
	if b.event.Reason != e.Reason || b.event.ByAdmin != e.ByAdmin {
		b.flush()
	}
	if !j.IsWhole(e.Elements) {
		b.control(j, e)
		return
	}
	b.event.Reason = e.Reason
	b.event.ByAdmin = e.ByAdmin
	b.event.Jobs = append(b.event.Jobs, j.ID)
	b.affected = append(b.affected, affectedBy(j, e)...)
}

func (b *controlBatch) flush() {
	if len(b.event.Jobs) > 0 {
		b.Record(b.event)
		b.followUp(b.affected, b.event.Control)
		b.event.Jobs = nil
		b.affected = nil
	}
}

func checkControl(j *jobs.Job, chosen model.IndexSet, control model.Control) error {
	var running, suspended bool
	for r := range j.RunsAmong(chosen) {
		running = running || !r.Staged
		suspended = suspended || r.Suspended
	}
	switch {
	case control == model.Resume && !suspended && !j.HasHeld(chosen):
		return api.Errorf(api.NotSuspended, "Job is not suspended")
	case (control == model.Requeue || control == model.RequeueHeld) && !running:
		return api.Errorf(api.NotStarted, "Job has not started yet")
	}
	return nil
}

// The reasons of the controls that kill, when the job's owner has asked and when an administrator has.
var (
	ownerReasons = map[model.Control]model.EndReason{
		model.Kill: model.KilledByOwner, model.Finish: model.DeclaredDone, model.Remove: model.ForcedByOwner,
		model.Requeue: model.RequeuedByOwner, model.RequeueHeld: model.RequeuedByOwner,
	}
	adminReasons = map[model.Control]model.EndReason{
		model.Kill: model.KilledByAdmin, model.Finish: model.DeclaredDone, model.Remove: model.ForcedByAdmin,
		model.Requeue: model.RequeuedByAdmin, model.RequeueHeld: model.RequeuedByAdmin,
	}
)

func reasonFor(control model.Control, byOwner bool) model.EndReason {
	if byOwner {
		return ownerReasons[control]
	}
	return adminReasons[control]
}

// Kill kills live elements of a job, for a reason of the cluster's own.
func (m *Manager) Kill(j *jobs.Job, elements model.IndexSet, reason model.EndReason) {
	m.control(j, model.JobControlled{Job: j.ID, Elements: elements, Control: model.Kill, Reason: reason})
}

func (m *Manager) controlRun(r *jobs.Run, control model.Control, reason model.EndReason) {
	m.control(r.Job, model.JobControlled{
		Job: r.ID.Job, Elements: model.Indices(r.ID.Index), Control: control, Reason: reason,
	})
}

func (m *Manager) control(j *jobs.Job, e model.JobControlled) {
	affected := affectedBy(j, e)
	m.Record(e)
	m.followUp(affected, e.Control)
}

func affectedBy(j *jobs.Job, e model.JobControlled) (affected []*jobs.Run) {
	for r := range j.RunsAmong(e.Elements) {
		if e.Control != model.Resume || r.Suspended {
			affected = append(affected, r)
		}
	}
	return affected
}

// followUp tells the hosts of a control, and ends the runs for which their word is not awaited.
func (m *Manager) followUp(affected []*jobs.Run, control model.Control) {
	for _, r := range affected {
		m.tell(r, standingOrder(r))
		switch {
		case control == model.Remove && r.Ending != nil:
			m.conclude(r, r.Usage, *r.Ending)
		case control == model.Remove, r.Unknown && r.Killed.Requeues(), !isAssembled(r) && r.Killed != 0:
			m.concludeUnreported(r, r.Killed, "")
		}
	}
}

// Signal sends a signal to the target's runs, or refuses. One that asks for an end also kills the elements that wait.
func (m *Manager) Signal(by model.Actor, target model.Target, signal model.Signal) error {
	j, chosen, err := m.jobs.Resolve(by, target)
	if err != nil {
		return err
	}
	runs := slices.DeleteFunc(slices.Collect(j.RunsAmong(chosen)), func(r *jobs.Run) bool { return r.Staged })
	if len(runs) == 0 && !signal.AsksForEnd() {
		return api.Errorf(api.NotStarted, "Job has not started yet")
	}
	for _, r := range runs {
		if !r.FirstHost.IsConnected() {
			return api.Errorf(api.HostUnavailable, "Host <%s> is unavailable", r.Host)
		}
	}
	for _, r := range runs {
		m.signal(r, signal)
	}
	if signal.AsksForEnd() {
		m.killWaiting(j, chosen, reasonFor(model.Kill, by.User == j.Template.User))
	}
	return nil
}

func (m *Manager) killWaiting(j *jobs.Job, chosen model.IndexSet, reason model.EndReason) {
	waiting := chosen.Clone()
	for r := range j.RunsAmong(chosen) {
		if !r.Staged {
			waiting.Remove(r.ID.Index)
		}
	}
	if !waiting.Empty() {
		m.Kill(j, waiting, reason)
	}
}

func (m *Manager) signal(r *jobs.Run, signal model.Signal) {
	m.Record(model.RunSignalled{Run: r.ID, Signal: signal})
	m.tell(r, model.Order{Kind: model.OrderSignal, Run: r.ID, Signal: signal, Serial: r.LastSignal()})
}

// repeatSignals sends the last of each kind again. The host knows by their serials which it has had.
func (m *Manager) repeatSignals(r *jobs.Run, h *hosts.Host) {
	for _, sent := range r.Signals {
		m.hosts.Send(h, model.Order{Kind: model.OrderSignalAgain, Run: r.ID, Signal: sent.Signal, Serial: sent.Serial})
	}
}
