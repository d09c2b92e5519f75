package supervisor

import (
	"cmp"
	"math"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// runLimitGrace is the time from SIGUSR2 at the run limit to the kill, as in LSF.
const runLimitGrace = 10 * time.Minute

// controller decides which signals a run gets, and when.
type controller struct {
	// stop sends the signal of a suspension, and signal any other.
	signal, stop func(syscall.Signal)
	interval     func() time.Duration
	// alarm says when to escalate: at the warning, at the run limit, and then through the kill's signals.
	alarm *time.Timer

	// These take the place of the usual signals, if they are set.
	onSuspend, onResume, onKill model.Action
	runCommand                  func(line string)

	// used is how much of the run limit, if there is one, had passed at resumed.
	// Time spent suspended does not count.
	limit, used time.Duration
	warning     model.Warning // zero once it has been given
	resumed     time.Time
	suspended   bool
	// began is the first resumed.
	began time.Time
	// pause is as in the last order to suspend.
	pause model.Pause
	// inherited says that another controller may have left the run stopped.
	inherited bool

	reason model.EndReason
	// killSignals are those yet to be sent, and forced says that the last has been.
	killSignals []syscall.Signal
	killing     bool
	forced      atomic.Bool
	// ordered is the reason of the last order to kill.
	ordered model.EndReason
	// superseded says that the master has given the run up.
	superseded bool
}

func newController(signal func(syscall.Signal), runLimit time.Duration, interval func() time.Duration) *controller {
	c := &controller{
		signal: signal, stop: signal, interval: interval, alarm: time.NewTimer(math.MaxInt64), limit: runLimit,
		resumed:     time.Now(),
		killSignals: []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL},
	}
	c.began = c.resumed
	c.arm()
	return c
}

// arm sets the alarm of a run that has no reason to end yet.
func (c *controller) arm() {
	switch {
	case c.reason != model.EndedByItself:
	case c.suspended || c.limit == 0:
		c.alarm.Stop()
	default:
		c.alarm.Reset(c.left() - c.warning.Before)
	}
}

func (c *controller) left() time.Duration { return c.limit - c.used - time.Since(c.resumed) }

// timeSuspended is all the time that has not counted towards the run limit.
func (c *controller) timeSuspended() time.Duration {
	if c.suspended {
		return time.Since(c.began) - c.used
	}
	return c.resumed.Sub(c.began) - c.used
}

// timeForPostExec is what is left of the run limit or, once that has passed, of its grace. It is at most the timeout.
func (c *controller) timeForPostExec(timeout time.Duration) time.Duration {
	switch left := c.left(); {
	case c.limit == 0:
		return timeout
	case c.suspended:
		return min(timeout, c.limit-c.used)
	case left > 0:
		return min(timeout, left)
	default:
		return min(timeout, left+runLimitGrace)
	}
}

// schedule is for when the command begins. A warning that is due already waits a little: one that
// came before the shell has started the program would reach nobody.
func (c *controller) schedule(warning model.Warning) {
	left := max(0, c.left())
	c.warning = warning
	c.warning.Before = min(warning.Before, left-min(time.Second, left/2))
	c.arm()
}

func sendNamed(send func(syscall.Signal), name model.Signal) {
	if signal := unix.SignalNum("SIG" + string(name)); signal != 0 {
		send(signal)
	}
}

func (c *controller) act(action model.Action, send func(syscall.Signal), usual syscall.Signal) {
	switch {
	case action.Command != "":
		c.runCommand(action.Command)
	case action.Signal != "":
		sendNamed(send, action.Signal)
	default:
		send(usual)
	}
}

func (c *controller) obey(order model.Order) {
	switch order.Kind {
	case model.OrderSuspend:
		c.pause = order.Pause
		c.suspend()
	case model.OrderResume:
		c.resume()
	case model.OrderKill:
		c.noteKill(order.Reason)
		switch {
		case order.Reason.Abandons(), order.Reason == model.HostRebooted:
			c.force(order.Reason)
		case order.Reason == model.DeadlineReached:
			c.resume()
			c.warn(order.Reason, syscall.SIGUSR2, runLimitGrace)
		default:
			c.kill(order.Reason)
		}
	case model.OrderSignal, model.OrderSignalAgain:
		sendNamed(c.signal, order.Signal)
	}
}

// noteKill reports whether an order to kill is a new one. The master repeats its last whenever the host joins.
func (c *controller) noteKill(reason model.EndReason) (isNew bool) {
	isNew = reason != c.ordered
	c.ordered = reason
	c.superseded = c.superseded || reason == model.Lost
	return isNew
}

// kill begins the sequence of signals. The first reason given is the one that stays.
func (c *controller) kill(reason model.EndReason) {
	c.reason = cmp.Or(c.reason, reason)
	if !c.killing {
		c.escalate()
	}
}

// force goes straight to the last signal.
func (c *controller) force(reason model.EndReason) {
	c.reason = cmp.Or(c.reason, reason)
	if !c.forced.Load() {
		c.alarm.Stop()
		c.killSignals = c.killSignals[len(c.killSignals)-1:]
		c.onKill = model.Action{}
		c.escalate()
	}
}

// outOfMemory ends a run of which the kernel has killed a part.
func (c *controller) outOfMemory() { c.force(model.MemoryLimitReached) }

func (c *controller) outOfCPU() { c.warn(model.CPULimitReached, syscall.SIGXCPU, c.interval()) }

// warn sends a signal that can be caught, and begins the kill after a grace.
func (c *controller) warn(reason model.EndReason, signal syscall.Signal, grace time.Duration) {
	if c.reason == model.EndedByItself {
		c.reason = reason
		c.signal(signal)
		c.alarm.Reset(grace)
	}
}

func (c *controller) suspend() {
	if c.suspended || c.killing {
		return
	}
	c.suspended = true
	c.used += time.Since(c.resumed)
	c.act(c.onSuspend, c.stop, syscall.SIGSTOP)
	c.arm()
}

func (c *controller) resume() {
	if c.inherited && !c.suspended {
		c.signal(syscall.SIGCONT)
	}
	c.inherited = false
	if !c.suspended {
		return
	}
	c.suspended = false
	c.resumed = time.Now()
	c.act(c.onResume, c.signal, syscall.SIGCONT)
	c.arm()
}

// escalate takes the next step towards the run's end.
func (c *controller) escalate() {
	if c.reason == model.EndedByItself && c.warning.Signal != "" {
		sendNamed(c.signal, c.warning.Signal)
		c.warning = model.Warning{}
		c.arm()
		return
	} else if c.reason == model.EndedByItself {
		c.warn(model.RunLimitReached, syscall.SIGUSR2, runLimitGrace)
		return
	}
	c.act(c.onKill, c.signal, c.killSignals[0])
	c.killing = true
	c.onKill = model.Action{}
	c.signal(syscall.SIGCONT) // whoever stopped it, it must run to take the signal
	c.killSignals = c.killSignals[1:]
	if len(c.killSignals) > 0 {
		c.alarm.Reset(c.interval())
	} else {
		c.forced.Store(true)
	}
}
