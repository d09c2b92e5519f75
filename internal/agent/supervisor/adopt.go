package supervisor

import (
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// adopt sees through a run that an earlier supervisor began. Its processes, if
// they still live, are not our children: they can be limited and killed, but
// will tell us no status.
func (a *attempt) adopt() {
	leader := a.entry.Family.Leader
	report := &a.entry.Report
	a.takeControl()
	// A shell that had not begun its command has ended with its supervisor.
	if a.entry.Presumed.At != 0 && leader.Alive() {
		report.Launch = a.entry.Presumed
		a.publish(a.entry)
	}
	if report.Launch.At != 0 {
		a.control.used = time.Since(report.Launch.At.Std())
		a.control.arm()
	}
	a.control.inherited = true
	if leader.Alive() {
		a.watch(watchEvents{ended: when(func() bool { return !leader.Alive() })})
	}
	a.clearUp()
	report.Usage = a.meter.usage.Final()
	report.Exit = model.Exit{At: model.TimeOf(time.Now()), Code: model.NoExitCode, Reason: a.control.reason}
	switch exit := &report.Exit; {
	case leader.Boot != process.Boot(), a.shutdown.isUnderWay():
		exit.Reason = model.HostRebooted
	case leader.PID == 0 && !a.journal.Damaged():
		exit.Reason = model.HostUnable
		exit.Detail = "its supervisor was restarted before it began"
	case exit.Reason == model.EndedByItself:
		exit.Reason = model.Lost
		exit.Detail = "its supervisor was restarted under it"
	}
	if report.Launch.Output != "" {
		a.keepAdoptedOutput()
	}
	a.finish()
}

func (a *attempt) keepAdoptedOutput() {
	report := &a.entry.Report
	deadline := time.Now().Add(launch.CollectionTimeout)
	<-when(func() bool { return !a.entry.Collector.Alive() || time.Now().After(deadline) })
	report.Exit.Output = report.Launch.Output
	if user, failed := a.lookUp(a.entry.User, ""); failed == nil {
		run := &launch.Run{ID: report.Run, User: user}
		a.locked(func() { run.Site = a.site })
		a.keepOutput(run)
	}
}
