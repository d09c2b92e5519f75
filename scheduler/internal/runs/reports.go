package runs

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Report takes in what a host says of its runs.
func (m *Manager) Report(h *hosts.Host, reports []model.Report) {
	for i := range reports {
		switch report, r := &reports[i], m.jobs.Run(reports[i].Run); {
		case r == nil || partOn(r, h) < 0:
			// An end that we have already, an attempt that we have given up, or another host's.
			if !report.Ended() {
				m.hosts.Send(h, abandon(report.Run))
			}
		case r.FirstHost != h:
			m.reportPart(r, h, report)
		case r.Ending == nil && isAssembled(r):
			m.reportCommand(r, report)
		}
	}
}

func (m *Manager) reportCommand(r *jobs.Run, report *model.Report) {
	if r.Launch.At == 0 && report.Launch.At != 0 {
		m.Record(model.RunStarted{Run: r.ID, Launch: report.Launch})
		m.hosts.ResetBackoff(r.FirstHost, r.Job.Template.User)
	}
	switch {
	case report.Ended() && len(r.Others) == 0:
		m.conclude(r, report.Usage, report.Exit)
	case report.Ended():
		m.Record(model.RunEnding{Run: r.ID, Usage: report.Usage, Exit: report.Exit})
		m.tellTaskHosts(r, abandon(r.ID))
		m.settle(r)
	case r.Usage.Update(report.Usage) != r.Usage:
		m.Record(model.RunSampled{Run: r.ID, Usage: report.Usage})
		m.enforceCPULimit(r)
	}
}

// reportPart takes in what a task host says.
func (m *Manager) reportPart(r *jobs.Run, h *hosts.Host, report *model.Report) {
	before, reported := r.StateOn(h.Name)
	if before.Ended || !reported && report.Launch.At == 0 && !report.Ended() {
		return
	}
	reason := report.Exit.Reason
	if report.Ended() && (!isAssembled(r) || reason.HostFailed() && !hasOutlived(r, reason)) {
		m.losePart(r, h, reason, report.Exit.Detail)
		return
	}
	part := model.PartState{Host: h.Name, Usage: before.Usage.Update(report.Usage), Ended: report.Ended()}
	if reported && part == before {
		return
	}
	m.Record(model.PartReported{Run: r.ID, Part: part})
	switch {
	case !reported:
		m.hosts.ResetBackoff(h, r.Job.Template.User)
		if isAssembled(r) {
			m.start(r, r.FirstHost, 0)
		}
	case r.Ending != nil:
		m.settle(r)
	case reason.IsLimit() && r.Killed == 0:
		m.controlRun(r, model.Kill, reason)
	default:
		m.enforceCPULimit(r)
	}
}

// enforceCPULimit is for a run of which no one host sees the whole.
func (m *Manager) enforceCPULimit(r *jobs.Run) {
	limit := r.Job.Template.Limits.CPU
	if len(r.Others) > 0 && limit != 0 && r.Killed == 0 && r.Ending == nil && r.TotalUsage().CPU >= limit {
		m.controlRun(r, model.Kill, model.CPULimitReached)
	}
}

// settle concludes a run that is ending, once its task hosts have.
// It does not wait for a host that is away, which is told when it returns.
func (m *Manager) settle(r *jobs.Run) {
	awaited := func(s model.PartState) bool { return !s.Ended && m.hosts.Get(s.Host).IsConnected() }
	if !slices.ContainsFunc(r.Others, awaited) {
		m.conclude(r, r.Usage, *r.Ending)
	}
}
