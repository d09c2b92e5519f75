package runs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Preempt takes a run's slots from it. They are free from now, but one that is killed keeps all else until it dies.
func (m *Manager) Preempt(r *jobs.Run, by *jobs.Job, fate model.Fate) {
	m.Record(model.RunPaused{Run: r.ID, Pause: model.PausedByPreemption, By: by.Preemptor()})
	switch fate {
	case model.FateSuspend:
		m.tell(r, standingOrder(r))
	case model.FateRequeue:
		m.controlRun(r, model.Requeue, model.RequeuedByPreemption)
	case model.FateKill:
		m.controlRun(r, model.Kill, model.Preempted)
	}
}

// Resume lets go on those of the paused runs that are chosen and have room, and reports whether there were any.
func (m *Manager) Resume(chosen func(*jobs.Run) bool) (resumed bool) {
	for _, r := range m.jobs.TakeResumable(chosen) {
		if !m.cache.CanResume(&r.InCache) {
			continue
		}
		resumed = true
		if r.Job.Queue.IsOutsideRunWindow() {
			m.setPause(r, model.PausedByWindow)
		} else {
			m.setPause(r, model.NotPaused)
		}
	}
	return resumed
}

// KeepToWindows suspends, kills or resumes every run, as its queue's run window says.
func (m *Manager) KeepToWindows() {
	for h := range m.hosts.All {
		for _, r := range m.jobs.RunsOn(h) {
			m.keepToWindow(r)
		}
	}
}

func (m *Manager) keepToWindow(r *jobs.Run) {
	switch closed := r.Job.Queue.IsOutsideRunWindow(); {
	case r.Killed != 0 || r.Ending != nil:
	case closed && r.Job.Queue.WindowFate == model.FateKill:
		m.controlRun(r, model.Kill, model.WindowClosed)
	case closed && (r.Paused == model.NotPaused || r.Paused == model.PausedForResources):
		m.setPause(r, model.PausedByWindow)
	case closed || r.Paused != model.PausedByWindow:
	case place.HasReleasable(&r.Run):
		m.setPause(r, model.PausedForResources)
	default:
		m.setPause(r, model.NotPaused)
	}
}

func (m *Manager) setPause(r *jobs.Run, pause model.Pause) {
	wasStopped := r.Stopped()
	m.Record(model.RunPaused{Run: r.ID, Pause: pause})
	if r.Stopped() != wasStopped {
		m.tell(r, standingOrder(r))
	}
}

// EndOverdueLoans kills the runs that go on past their limit with what an owner waits for. Their hosts would allow
// them another ten minutes.
func (m *Manager) EndOverdueLoans() {
	overdue, again := m.cache.OverdueLoans()
	for _, held := range overdue {
		m.controlRun(m.jobs.Run(held.Run.ID), model.Kill, model.RunLimitReached)
	}
	m.WakeAt(again)
}
