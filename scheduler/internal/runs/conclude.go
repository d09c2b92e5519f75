package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// conclude decides what becomes of an element whose run is over.
func (m *Manager) conclude(r *jobs.Run, usage model.Usage, exit model.Exit) {
	if r.Staged && exit.Reason == model.HandedBack {
		m.takeBack(r)
		return
	}
	if r.Ending == nil {
		m.tellTaskHosts(r, abandon(r.ID))
	}
	spared := r.Killed == model.EndedByItself
	if spared && exit.Reason.Declines() && r.Launch.At == 0 {
		m.noteFailure(r, exit)
		m.backOff(r, r.FirstHost, exit.Reason)
		m.requeue(r, model.RunRevoked{Run: r.ID})
		return
	}
	if neverBegan(r, exit.Reason) && m.cache.HasSpent(&r.Run) {
		m.Record(model.RunRefunded{Run: r.ID})
	}
	exit, stranded := m.blameLeavingHost(r, exit)
	if spared && !exit.Succeeded() {
		m.noteFailure(r, exit)
	}
	ended := model.RunEnded{Run: r.ID, Usage: usage, Exit: exit, KnownUntil: m.knownUntil(r, exit)}
	again := model.RunRequeued{RunEnded: ended, Avoid: r.Avoid}
	switch reason, policy := exit.Reason, m.requeuePolicy(r.Job); {
	case r.Killed.Requeues():
		again.Exit.Reason = r.Killed
		m.requeue(r, again)
	case spared && reason == model.PreExecFailed && exit.Code == model.PreExecAbortCode:
		m.Record(ended)
	case spared && reason == model.PreExecFailed:
		again.Avoid = m.avoiding(r)
		m.requeue(r, again)
	case spared && reason.HostFailed() && r.Job.Template.Rerunnable && !stranded:
		m.requeue(r, again)
	case spared && reason.HasOwnCode() && policy.Requeues(exit.Code, r.Failures):
		if refusal := m.jobs.CheckRoomForCharges(r.Job.Template.User); refusal != nil {
			ended.Exit.Detail = refusal.Error()
			m.Record(ended)
			return
		}
		again.Exit.Reason = model.RequeuedByExitCode
		if slices.Contains(policy.Elsewhere, exit.Code) {
			again.Avoid = m.avoiding(r)
		}
		m.requeue(r, again)
	case reason.Requeues() || reason.Declines() || reason == model.PreExecFailed:
		ended.Exit.Reason = cmp.Or(r.Killed, model.Lost) // a kill has overtaken it
		m.Record(ended)
	default:
		m.Record(ended)
	}
}

func (m *Manager) noteFailure(r *jobs.Run, exit model.Exit) {
	m.hosts.Note(r.FirstHost, hosts.Event{
		Kind: hosts.FailedRun, Run: r.ID, User: r.Job.Template.User, Reason: exit.Reason, Code: exit.Code,
	})
}

// requeue records an event after which the run's element waits again.
func (m *Manager) requeue(r *jobs.Run, event model.Event) {
	m.Record(event)
	m.jobs.Recheck(r.ID)
}

// knownUntil is for a RunEnded. Nobody pays for the time that a host was gone, unless it says that the run went on.
func (m *Manager) knownUntil(r *jobs.Run, exit model.Exit) model.Time {
	h := r.FirstHost
	switch {
	case h.UnheardSince() != 0 && (exit.Reason.HostFailed() || !h.IsConnected()):
		return h.UnheardSince()
	case exit.At == m.Now && (exit.Reason.HostFailed() || exit.Reason.Abandons()):
		return m.Now
	}
	return 0
}

func (m *Manager) requeuePolicy(j *jobs.Job) model.RequeuePolicy {
	var ofApplication *model.RequeuePolicy
	if app := m.Config.Application(j.Template.More().Application); app != nil {
		ofApplication = app.Requeue
	}
	return j.Template.RequeuePolicy(ofApplication, j.Queue.Requeue)
}

// concludeUnreported ends a run without its host's word.
func (m *Manager) concludeUnreported(r *jobs.Run, reason model.EndReason, detail string) {
	exit := model.Exit{At: m.Now, Code: model.NoExitCode, Reason: reason, Detail: detail, Output: r.Launch.Output}
	m.conclude(r, r.Usage, exit)
}

// losePart ends a run for the failure of one of its hosts. If the command has yet to start, the element merely waits
// again.
func (m *Manager) losePart(r *jobs.Run, h *hosts.Host, reason model.EndReason, detail string) {
	detail = strings.TrimSuffix(fmt.Sprintf("on host %s: %s", h.Name, detail), ": ")
	switch {
	case hasOutlived(r, reason):
		m.conclude(r, r.Usage, *r.Ending)
	case r.Ending != nil:
		exit := *r.Ending
		exit.Reason = reason
		exit.Detail = detail
		m.conclude(r, r.Usage, exit)
	case isAssembled(r):
		m.hosts.Send(r.FirstHost, abandon(r.ID))
		m.concludeUnreported(r, reason, detail)
	case reason == model.LaunchFailed:
		m.concludeUnreported(r, reason, detail) // it would fail there again
	default:
		m.tellTaskHosts(r, abandon(r.ID))
		if !reason.HostFailed() {
			m.backOff(r, h, reason)
		}
		m.requeue(r, model.RunRevoked{Run: r.ID})
	}
}

// hasOutlived reports whether the failure of one of its other hosts has no bearing on how the run has ended.
// A host that shuts down ends its tasks first, and the command may fail of that before the host has said so.
func hasOutlived(r *jobs.Run, failure model.EndReason) bool {
	return r.Ending != nil &&
		(failure != model.HostRebooted || r.Ending.Succeeded() || r.Ending.Reason != model.EndedByItself)
}

// neverBegan reports whether it is certain, of a run that ends for that reason, that its command has not run.
func neverBegan(r *jobs.Run, reason model.EndReason) bool {
	inDoubt := reason.HostFailed() || reason.Abandons() || r.Unknown
	return reason == model.LaunchFailed || r.Launch.At == 0 && (!inDoubt || !isAssembled(r))
}

func (m *Manager) backOff(r *jobs.Run, h *hosts.Host, reason model.EndReason) {
	if user := r.Job.Template.User; m.hosts.BackOff(h, user, reason) {
		m.jobs.Rematch(user)
	}
}

// blameLeavingHost puts a run's failure down to a host of its that is leaving its pool: it may well have come of the
// warning, or of the machine's shutdown. Stranded says that no host or pool that is left could run the job.
func (m *Manager) blameLeavingHost(r *jobs.Run, exit model.Exit) (_ model.Exit, stranded bool) {
	mayBeTheHost := exit.Reason == model.EndedByItself || exit.Reason == model.LaunchFailed || exit.Reason.HostFailed()
	if exit.Succeeded() || r.Killed != 0 || !mayBeTheHost {
		return exit, false
	}
	for h := range r.InCache.Hosts {
		if machine := m.hosts.Get(h.Name).Machine(); machine.Leaving {
			exit.Reason = model.HostTakenAway
			if machine.Reclaimed {
				exit.Reason = model.HostReclaimed
			}
			return exit, !m.couldRun(r.Job, "")
		}
	}
	return exit, false
}

// avoiding adds a run's host to those that its element avoids. Once that would leave no
// others, it begins the list anew.
func (m *Manager) avoiding(r *jobs.Run) model.HostList {
	for _, avoid := range [...]model.HostList{r.Avoid + " " + model.HostList(r.Host), model.HostList(r.Host)} {
		if m.couldRun(r.Job, avoid) {
			return avoid
		}
	}
	return ""
}

func (m *Manager) couldRun(j *jobs.Job, avoid model.HostList) bool {
	key := m.jobs.MatchKey(j)
	key.Avoid = avoid
	matcher := m.cache.Matcher(key)
	defer matcher.Close()
	return !matcher.Unschedulable()
}
