package supervisor

import (
	"errors"
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// postExec runs one post-execution command, whatever became of the one before: a queue's may be what cleans the host.
func (a *attempt) postExec(p launch.PostExec) {
	// A kill that came before the command began was not meant for it.
	a.takeOrdersAfterEnd()
	// Another attempt may be using the job's files by now. A task host's run, though, always ends by being given up.
	if a.control.superseded && !a.run.IsTaskHost {
		return
	}
	report := &a.entry.Report
	child, err := a.run.StartPostExec(p, *report)
	if err == nil && p.Own {
		err = a.seeOwnPostExec(child)
	} else if err == nil {
		err = a.seeSitePostExec(child)
	}
	if err == nil {
		return
	}
	report.Exit.PostFailed = true
	if p.Own {
		a.notify(fmt.Errorf("its post-execution command failed: %w", err))
	} else {
		a.log.Warn("a post-execution command failed", "run", report.Run, "cause", err, "output", a.run.HookOutput())
	}
}

func (a *attempt) seeSitePostExec(child *process.Child) error {
	if err := a.awaitPostExec(child, a.run.Settings.Execution.HookTimeout, nil); err != nil {
		go child.Reap() // it may hang on a file server
		return err
	}
	code, _ := child.Reap()
	return statusError(code)
}

// seeOwnPostExec holds the command to the job's limits, and counts what it uses.
func (a *attempt) seeOwnPostExec(child *process.Child) error {
	a.entry.Family = child.Family
	defer func() { a.entry.Report.Usage = a.meter.final() }()
	samples := newSampler(a.entry.Limits)
	defer samples.Stop()
	err := a.awaitPostExec(child, a.control.timeForPostExec(a.run.Settings.Execution.HookTimeout), samples)
	left := a.sample(time.Now())
	if !child.Sweep(&a.processes, sweepTimeout) {
		go child.Reap() // it hangs on a file server
		return errors.Join(err, errors.New("it will not die"))
	}
	code, used := child.Reap()
	if err != nil {
		left.CPU -= min(left.CPU, used.CPU) // the shell was among them
	}
	a.meter.reaped(used, left)
	if a.ranOutOfMemory() {
		return limitError(model.MemoryLimitReached)
	} else if err != nil {
		return err
	}
	return statusError(code)
}

// awaitPostExec returns nil once the command has exited, or why it must be killed. With no samples it has no limits.
func (a *attempt) awaitPostExec(child *process.Child, timeout time.Duration, samples *sampler) error {
	var sampleDue <-chan time.Time
	if samples != nil {
		sampleDue = samples.C
	}
	for late := time.After(timeout); ; {
		select {
		case <-child.Exited():
			return nil
		case <-late:
			return fmt.Errorf("it did not end within %v", timeout.Round(time.Second))
		case <-a.orders.Ready():
			if a.takeOrdersAfterEnd() {
				return errors.New("the job was killed")
			}
		case <-sampleDue:
			if limit := a.limitPassed(a.sample(samples.next())); limit != model.EndedByItself {
				return limitError(limit)
			} else if a.ranOutOfMemory() {
				return limitError(model.MemoryLimitReached)
			}
		}
	}
}

func limitError(limit model.EndReason) error {
	return fmt.Errorf("it passed a limit of the job's (%v)", limit)
}

func statusError(code int32) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("it ended with status %d", code)
}

// takeOrdersAfterEnd passes over those for the job's processes, which have gone.
func (a *attempt) takeOrdersAfterEnd() (killed bool) {
	for _, order := range a.orders.Take() {
		if order.Kind == model.OrderPeek {
			a.obey(order)
		} else if order.Kind == model.OrderKill && a.control.noteKill(order.Reason) {
			killed = true
		}
	}
	return killed
}
