package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// inBackground does something slow without holding up the watch, after all that was given to it earlier.
func (a *attempt) inBackground(what string, do func() error) {
	earlier := a.background
	done := make(chan struct{})
	id := a.entry.Report.Run
	a.background = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		if err := do(); err != nil {
			a.log.Warn(what, "run", id, "error", err)
		}
	}()
}

func (a *attempt) awaitBackground() {
	if a.background != nil {
		<-a.background
	}
}

// mailStart tries once. After a failure it goes on trying while the run lasts, but holds up neither orders nor its end.
func (a *attempt) mailStart(run *launch.Run, began model.Launch) error {
	err := run.MailStart(began)
	if err != nil {
		go func() {
			pauses := retry.Doubling(time.Second, 10*time.Minute)
			for retry.Sleep(a.lifetime, pauses.NextBackOff()) {
				if run.MailStart(began) == nil {
					return
				}
			}
		}()
	}
	return err
}

// followSite gives the controller the site's actions in place of signals.
func (a *attempt) followSite(run *launch.Run) {
	c := a.control
	c.onSuspend, c.onResume, c.onKill = run.Actions()
	c.runCommand = func(line string) {
		dir := a.entry.Report.Launch.Dir
		variables := a.controlVariables()
		a.inBackground("running a job control", func() error { return run.RunControl(line, dir, variables) })
	}
	c.stop = func(signal syscall.Signal) {
		a.sent[signal] = true
		a.entry.Family.Suspend(&a.processes, signal)
	}
}

// suspensionReasons are LSF's numbers: SUSP_USER_STOP, SUSP_QUEUE_WINDOW, SUSP_MBD_PREEMPT and SUSP_USER_RESUME.
var suspensionReasons = map[model.Pause]int{
	model.NotPaused: 0x2, model.PausedByWindow: 0x8, model.PausedByPreemption: 0x80, model.PausedForResources: 0x1,
}

func (a *attempt) controlVariables() map[string]string {
	family := &a.entry.Family
	variables := map[string]string{
		"LS_EXEC_T":    "JOB_CONTROLS",
		"LS_JOBPID":    fmt.Sprint(family.Leader.PID),
		"LSB_JOBPGIDS": fmt.Sprint(family.Leader.PID),
		"LSB_JOBPIDS":  strings.Trim(fmt.Sprint(family.PIDs(&a.processes)), "[]"),
	}
	if a.control.suspended {
		variables["LSB_SUSP_REASONS"] = fmt.Sprint(suspensionReasons[a.control.pause])
		variables["LSB_SUSP_SUBREASONS"] = "0"
	}
	return variables
}

func (a *attempt) obey(order model.Order) {
	switch run, began := a.run, a.entry.Report.Launch; {
	case order.Kind == model.OrderAmend && order.Limits != nil:
		a.entry.Limits.Run = order.Limits.Run
		a.entry.Limits.CPU = order.Limits.CPU
		a.limitMemory(order.Limits.Memory)
		a.control.limit = order.Limits.Run
		a.control.arm()
		_ = a.journal.Write(a.entry) // the master says it again at each join
	case order.Kind == model.OrderPeek && run != nil:
		go func() {
			if err := run.Peek(began, a.lifetime.Done()); err != nil {
				a.log.Warn("showing a job's output", "run", run.ID, "error", err)
			}
		}()
	case order.Serial == 0:
		a.control.obey(order)
	case order.Serial > a.entry.Signalled:
		a.signal(order)
		a.entry.Signalled = order.Serial
		_ = a.journal.Write(a.entry) // at worst a later supervisor repeats the signal
	}
}

func (a *attempt) limitMemory(limit model.Bytes) {
	was := a.entry.JobMemoryLimit()
	a.entry.Limits.Memory = limit
	if a.entry.JobMemoryLimit() == was {
		return
	}
	// Version 1 refuses a limit that the group is past.
	if err := a.entry.Family.Cgroup.LimitMemory(limit); errors.Is(err, syscall.EBUSY) {
		a.control.outOfMemory()
	} else if err != nil {
		a.log.Warn("changing a limit on memory", "run", a.id, "error", err)
	}
}

// signal keeps one that is a message for the command until that has begun. It would kill the shell that prepares it.
func (a *attempt) signal(order model.Order) {
	controls := []model.Signal{"HUP", "INT", "QUIT", "KILL", "TERM", "STOP", "TSTP", "CONT"}
	if a.entry.Report.Launch.At != 0 || slices.Contains(controls, order.Signal) {
		a.control.obey(order)
		return
	}
	order.Serial = 0
	a.earlySignals = append(a.earlySignals, order)
}

// releaseSignals gives the command a moment to set its handlers.
func (a *attempt) releaseSignals() {
	if early := a.earlySignals; len(early) > 0 {
		time.AfterFunc(time.Second, func() { a.orders.Put(early...) })
	}
}
