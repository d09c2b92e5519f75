package supervisor

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestWhichSignalsComeWhen(t *testing.T) {
	type orders map[time.Duration]model.OrderKind
	for name, c := range map[string]struct {
		limit  time.Duration
		orders orders
		want   string
	}{
		"a kill escalates, and a second does not hurry it": {
			0, orders{
				time.Minute: model.OrderKill, 65 * time.Second: model.OrderKill,
			}, "INT@1m0s TERM@1m10s KILL@1m20s TERM_OWNER"},
		"the run limit warns first": {
			time.Minute, nil, "USR2@1m0s INT@11m0s TERM@11m10s KILL@11m20s TERM_RUNLIMIT"},
		"time suspended does not count": {
			2 * time.Minute, orders{time.Minute: model.OrderSuspend, 30 * time.Minute: model.OrderResume},
			"STOP@1m0s USR2@31m0s INT@41m0s TERM@41m10s KILL@41m20s TERM_RUNLIMIT"},
		"a kill cuts the grace short": {
			time.Minute, orders{2 * time.Minute: model.OrderKill},
			"USR2@1m0s INT@2m0s TERM@2m10s KILL@2m20s TERM_RUNLIMIT"},
		"a job being killed cannot be suspended": {
			0, orders{
				time.Second: model.OrderKill, 2 * time.Second: model.OrderSuspend,
			}, "INT@1s TERM@11s KILL@21s TERM_OWNER"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var got strings.Builder
			control := newController(func(signal syscall.Signal) {
				if signal != syscall.SIGCONT {
					fmt.Fprintf(&got, "%s@%v ", strings.TrimPrefix(unix.SignalName(signal), "SIG"), time.Since(start))
				}
			}, c.limit, func() time.Duration { return 10 * time.Second })
			due := make(chan model.OrderKind)
			end := time.After(time.Hour)
			for at, kind := range c.orders {
				time.AfterFunc(at, func() { due <- kind })
			}
			for {
				select {
				case kind := <-due:
					control.obey(model.Order{Kind: kind, Reason: model.KilledByOwner})
				case <-control.alarm.C:
					control.escalate()
				case <-end:
					got.WriteString(control.reason.String())
					if got.String() != c.want {
						t.Errorf("%s: got %s, want %s", name, &got, c.want)
					}
					return
				}
			}
		})
	}
}

func TestHowEachLimitEndsARun(t *testing.T) {
	for want, exceed := range map[string]func(*controller){
		"XCPU INT TERM KILL TERM_CPULIMIT": func(c *controller) { c.outOfCPU(); c.outOfCPU() },
		"INT TERM KILL TERM_PROCESSLIMIT":  func(c *controller) { c.kill(model.ProcessLimitReached) },
		"KILL TERM_MEMLIMIT":               func(c *controller) { c.outOfMemory(); c.outOfMemory() },
		"KILL TERM_LOST": func(c *controller) {
			c.obey(model.Order{Kind: model.OrderKill, Reason: model.Lost})
		},
		"INT KILL TERM_OWNER": func(c *controller) {
			c.kill(model.KilledByOwner)
			c.obey(model.Order{Kind: model.OrderKill, Reason: model.ForcedByOwner})
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got string
			control := newController(func(signal syscall.Signal) {
				if signal != syscall.SIGCONT {
					got += strings.TrimPrefix(unix.SignalName(signal), "SIG") + " "
				}
			}, 0, func() time.Duration { return time.Second })
			for exceed(control); !control.forced.Load(); control.escalate() {
				<-control.alarm.C
			}
			got += control.reason.String()
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAWarningANewLimitAndTheSitesOwnActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got := ""
		note := func(what string) { got += fmt.Sprintf("%s@%v ", strings.TrimPrefix(what, "SIG"), time.Since(start)) }
		c := newController(func(signal syscall.Signal) {
			note(unix.SignalName(signal))
		}, time.Hour, func() time.Duration { return time.Minute })
		c.onSuspend = model.Action{Signal: "TSTP"}
		c.onKill = model.Action{Command: "tidy"}
		c.runCommand = note
		c.warning = model.Warning{Signal: "URG", Before: 5 * time.Minute}
		time.Sleep(10 * time.Minute)
		c.suspend()
		time.Sleep(10 * time.Minute)
		c.limit = 30 * time.Minute
		for c.resume(); !c.forced.Load(); c.escalate() {
			<-c.alarm.C
		}
		if want := "TSTP@10m0s CONT@20m0s URG@35m0s USR2@40m0s tidy@50m0s CONT@50m0s TERM@51m0s CONT@51m0s " +
			"KILL@52m0s CONT@52m0s "; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
