package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/journal"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// sweepTimeout is how long processes that will not die keep a job from ending.
const sweepTimeout = 30 * time.Second

// attempt is a run from its order to its result, on a goroutine of its own.
type attempt struct {
	*supervisor
	id model.RunID
	// seat is nil unless the run is pinned.
	seat    *seat
	orders  *mailbox.Box[model.Order]
	entry   journal.Entry
	control *controller
	meter   meter
	overlap overlap
	// toldAt is when the usage was last published, and oomKills how many of the kernel's are known.
	toldAt   time.Time
	oomKills uint64
	// earlySignals came before the command had begun.
	earlySignals []model.Order
	// sent has the signals that the controller has sent.
	sent map[syscall.Signal]bool
	// leftNothing says that all of its processes have ended with its shell, so that its cgroup was never killed.
	leftNothing bool
	// wasVacant says that its cgroup was so when the shell had ended. The kernel may be a moment late with that.
	wasVacant bool
	// isPlain says that its cgroup is to limit nothing.
	isPlain bool
	// run is nil for one that has been adopted.
	run *launch.Run
	// background is closed when all the work of inBackground is done.
	background chan struct{}
	// lifetime is ended when the run's processes have.
	lifetime context.Context
	end      context.CancelFunc
}

// newAttempt is called with the supervisor locked.
func (s *supervisor) newAttempt(entry journal.Entry) *attempt {
	a := &attempt{supervisor: s, id: entry.Report.Run, orders: mailbox.New[model.Order](), entry: entry}
	a.lifetime, a.end = context.WithCancel(context.Background())
	now := time.Now()
	a.meter = newMeter(entry.Report.Usage, cmp.Or(entry.Report.Launch.At.Std(), now), now)
	s.attempts[entry.Report.Run] = a
	return a
}

// begin is called with the supervisor locked. The entry names the run's cgroup
// before there is one, so that none can be forgotten.
func (s *supervisor) begin(order model.Order, blobs map[model.Digest][]byte) {
	job := order.Job
	entry := journal.Entry{
		Report: model.Report{Run: order.Run}, Limits: job.Limits, User: job.User,
		MemoryPerProcess: job.MemoryPerProcess && !job.More().MemoryPerHost,
	}
	entry.Family.Leader.Boot = process.Boot()
	enforced := s.settings.Execution.Enforced
	needs := cgroup.Needs{
		Memory: entry.JobMemoryLimit() != 0, CPUs: enforced.CPUs && order.Pinning.Count > 0,
		Devices: enforced.GPUs && order.HasGPUs,
	}
	entry.Family.Cgroup = s.cgroups.New(order.Run.String(), needs)
	_ = s.journal.Write(entry) // start syncs it
	run := launch.NewRun(order, blobs)
	run.Settings = s.settings
	run.Site = s.site
	run.Appenders = &s.appenders
	run.Cgroup = entry.Family.Cgroup
	a := s.newAttempt(entry)
	a.run = run
	a.isPlain = needs == cgroup.Needs{}
	s.pin(a, pinning.Pin{Pinning: order.Pinning})
	if a.seat != nil {
		run.CPUs = a.seat.pin.CPUs
	}
	s.unstarted.Add(1)
	go a.launch()
}

// failure says why a command never ran, and whose fault that is.
type failure struct {
	reason model.EndReason
	cause  error
	// stranded says that the job could enter neither the directory that it was submitted from, nor its user's home.
	stranded bool
	// blameless says that it is no sign of a fault in the host.
	blameless bool
	// aborted says that a pre-execution command wants the job ended.
	aborted bool
}

func (f *failure) exit() model.Exit {
	exit := model.Exit{At: model.TimeOf(time.Now()), Code: model.NoExitCode, Reason: f.reason, Detail: f.cause.Error()}
	if f.aborted {
		exit.Code = model.PreExecAbortCode
	}
	return exit
}

// launch sees a new run through.
func (a *attempt) launch() {
	report := &a.entry.Report
	shell, failed := a.start(a.run)
	a.unstarted.Add(-1)
	if failed == nil {
		failed = a.see(a.run, shell)
	}
	if failed != nil {
		a.health.failed(a.run.Job.User, *failed)
		report.Exit = failed.exit()
		a.log.Info("a job could not start", "run", report.Run, "reason", failed.reason, "cause", failed.cause,
			"output", a.run.HookOutput())
	} else if report.Launch.At != 0 {
		a.wrapUp()
	}
	a.awaitBackground()          // a job control needs its file in the spool
	_, _ = a.run.EndCollection() // that of a command which never began has nothing
	if shell != nil {
		for _, hook := range a.run.SitePostExecs(report.Launch.At != 0) {
			a.postExec(hook)
		}
	}
	a.end()
	a.finish()
}

// wrapUp follows a command that has begun and ended. All is in the job's files before anyone hears that it has ended,
// and before the site's commands, which may copy them away.
func (a *attempt) wrapUp() {
	report := &a.entry.Report
	a.run.Suspended = a.control.timeSuspended()
	if program := a.run.Unexecuted(*report); program != "" {
		report.Exit.Reason = model.LaunchFailed
		report.Exit.Detail = fmt.Sprintf("%q cannot be executed", program)
	}
	a.awaitBackground()
	if own, has := a.run.OwnPostExec(); has {
		a.leftNothing = false
		a.postExec(own)
	}
	a.takeOrdersAfterEnd()
	if a.control.superseded {
		_, err := a.run.EndCollection()
		a.notify(err)
		a.keepOutput(a.run)
	} else {
		var err error
		report.Exit.Output, err = a.run.Deliver(*report)
		a.notify(err)
	}
}

// keepOutput is for a run that gets no job report.
func (a *attempt) keepOutput(run *launch.Run) {
	if report := &a.entry.Report; report.Launch.Output != "" {
		var err error
		report.Exit.Output, err = run.KeepOutput(report.Launch, "")
		a.notify(err)
	}
}

// notify tells the job's user of what has gone wrong after its end, if anything has.
func (a *attempt) notify(problem error) {
	if exit := &a.entry.Report.Exit; problem != nil {
		a.log.Info("after a job's end", "run", a.entry.Report.Run, "problem", problem)
		exit.Detail = strings.TrimPrefix(exit.Detail+"; "+problem.Error(), "; ")
	}
}

// see fills in the result, unless the command never ran and no kill or signal of ours prevented it.
func (a *attempt) see(run *launch.Run, shell *launch.Shell) *failure {
	report := &a.entry.Report
	family := &a.entry.Family
	a.takeControl()
	a.followSite(run)
	full := mailbox.New[struct{}]()
	defer family.Cgroup.WatchMemory(func() { full.Put() })()

	var setup launch.Setup
	pending := shell.Release(a.unheeded())
	began := func(s launch.Setup) {
		setup = s
		pending = nil
		a.entry.Presumed = model.Launch{}
		if s.Dir != "" {
			report.Launch = model.Launch{
				At: model.TimeOf(s.At), PID: int32(family.Leader.PID),
				Home: run.User.Home, Dir: s.Dir, Output: s.Output,
				StdoutIsFolder: s.StdoutIsFolder, StderrIsFolder: s.StderrIsFolder,
			}
			a.health.launched(run.Job.User)
			// Only now: the warning is for the command, and would kill the shell that prepares it.
			a.control.schedule(run.Job.More().Warning)
			a.releaseSignals()
			a.publish(a.entry)
			if run.MailsStart() {
				launch := report.Launch
				a.inBackground("mailing a job's start", func() error { return a.mailStart(run, launch) })
			}
		}
	}
	a.watch(watchEvents{ended: shell.Exited(), full: full.Ready(), setup: pending, began: began})
	left := a.clearUp()
	a.leftNothing = left.Processes == 0
	code, usage := shell.Reap()
	if pending != nil {
		began(pending.Last())
	}
	a.meter.reaped(usage, left)
	report.Usage = a.meter.final()
	report.Exit = model.Exit{At: model.TimeOf(time.Now()), Code: code, Reason: a.control.reason}
	if report.Exit.Reason == model.EndedByItself && a.shutdown.hasEnded(code, time.Since(a.meter.began)) {
		report.Exit.Reason = model.HostRebooted
	}
	if code == 0 && a.control.reason == model.MemoryLimitReached {
		report.Exit.Code = 128 + int32(syscall.SIGKILL) // a script has passed over the death of one of its steps
	}
	if report.Exit.Reason != model.EndedByItself {
		return nil
	}
	signal := syscall.Signal(code - 128)
	if setup.Dir != "" {
		report.Exit.SuccessCode = !a.sent[signal] && run.IsSuccessCode(code)
		return nil
	}
	if a.sent[signal] {
		report.Exit.Detail = unix.SignalName(signal) + " ended it before its command began"
		return nil
	}
	return setupFailure(setup, code)
}

// setupFailure explains a shell that has ended with that code before the command began.
func setupFailure(setup launch.Setup, code int32) *failure {
	cause := errors.New(cmp.Or(setup.Complaint, fmt.Sprintf("its shell ended with status %d", code)))
	if setup.Vetoed {
		return &failure{reason: model.PreExecFailed, cause: cause, aborted: code == model.PreExecAbortCode}
	}
	return &failure{reason: model.LaunchFailed, cause: cause, stranded: setup.Stranded}
}

func (a *attempt) takeControl() {
	a.sent = map[syscall.Signal]bool{}
	signal := func(signal syscall.Signal) {
		a.sent[signal] = true
		a.entry.Family.Signal(&a.processes, signal)
	}
	a.control = newController(signal, a.entry.Limits.Run, func() (interval time.Duration) {
		a.locked(func() { interval = a.settings.TerminateInterval })
		return interval
	})
}

// clearUp ends what the leader has left behind, and returns what that was. If
// the job is being killed, that first gets its time: a shell may die of the
// first signal while its children handle it.
func (a *attempt) clearUp() process.Stats {
	family := &a.entry.Family
	var left process.Stats
	a.wasVacant = family.Cgroup.IsVacant()
	if a.wasVacant {
		a.meter.sample(time.Now(), left, family.Cgroup)
	} else {
		left = a.sample(time.Now())
	}
	if a.ranOutOfMemory() {
		a.control.outOfMemory()
	}
	if left.Processes == 0 {
		return left
	}
	if a.control.reason != model.EndedByItself {
		a.watch(watchEvents{ended: when(func() bool {
			return a.control.forced.Load() || family.Count(&a.processes, time.Now().Add(-pollEvery)).Processes == 0
		})})
	}
	if !family.Sweep(&a.processes, sweepTimeout) {
		a.log.Warn("processes of a job that has ended will not die", "run", a.entry.Report.Run)
	}
	// The kernel may have killed more of them meanwhile, which is not the post-execution command's doing.
	if a.ranOutOfMemory() {
		a.control.outOfMemory()
	}
	return left
}
