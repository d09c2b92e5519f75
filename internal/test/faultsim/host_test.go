package faultsim_test

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/agent"
	"github.com/scoria-sched/scoria/internal/agent/standin"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// host is a machine: a real agent, and a supervisor that keeps its contract.
type host struct {
	*world
	name     model.HostName
	slots    int32
	dice     dice
	up, down link

	stopAgent func() // nil while there is none
	// unheardSince is when the master stopped being able to hear it, or negative.
	unheardSince       time.Duration
	directoryDownUntil time.Duration

	boots, journals int
	journal         *standin.Journal
}

func newHost(w *world, name model.HostName) *host {
	return &host{
		world: w, name: name, slots: 1 + w.dice.Int32N(4), dice: w.dice.split(),
		up: link{dice: w.dice.split()}, down: link{dice: w.dice.split()}, journal: standin.NewJournal(),
	}
}

func (h *host) startAgent() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	h.stopAgent = func() {
		cancel()
		running.Wait()
	}
	h.noteReach()
	opts := agent.Options{
		Host: model.Host{Slots: h.slots, Boot: model.BootID(fmt.Sprint(h.boots))}, Attach: h.attach, Log: quiet,
		Connect: func(context.Context) (*transport.Client, error) {
			return h.network.Connect(transport.Identity{Host: h.name}), nil
		},
	}
	running.Go(func() { must(0, agent.Run(ctx, opts)) })
}

func (h *host) killAgent() {
	if stop := h.stopAgent; stop != nil {
		h.stopAgent = nil
		stop()
	}
	h.noteReach()
	if h.flaw == forgetfulHost {
		maps.DeleteFunc(h.journal.Runs, func(_ model.RunID, r model.Report) bool { return r.Ended() })
	}
}

func (h *host) partition(up, down bool) {
	h.up.cut = up
	h.down.cut = down
	h.noteReach()
}

func (h *host) noteReach() {
	if h.stopAgent != nil && !h.up.cut {
		h.unheardSince = -1
	} else if h.unheardSince < 0 {
		h.unheardSince = h.now()
	}
}

// reboot ends every process, and may lose the journal too.
func (h *host) reboot(wipe bool) {
	h.note("reboot", h.name)
	h.boots++
	for _, report := range h.journal.Reports() {
		h.end(report.Run, model.NoExitCode, model.HostRebooted)
	}
	if wipe {
		h.note("disk wiped", h.name)
		h.journals++
		h.checker.wiped[h.name] = true
		clear(h.journal.Runs)
	}
}

func (h *host) publish(report model.Report) {
	h.journal.Record(report)
	h.journal.Flush()
}

func (h *host) start(order model.Order, script []byte) {
	report, journalled := h.journal.Runs[order.Run]
	if !journalled || report.Ended() {
		return
	}
	if h.now() < h.directoryDownUntil {
		h.end(order.Run, model.NoExitCode, model.UserUnknown)
		return
	}
	h.checker.started(h, order, script)
	report.Launch = model.Launch{At: model.TimeOf(time.Now()), PID: 1}
	h.publish(report)
	code := h.dice.Int32N(100)
	h.after(h.dice.delay(15*time.Second, 5*time.Minute), func() { h.end(order.Run, code, model.EndedByItself) })
}

func (h *host) end(run model.RunID, code int32, reason model.EndReason) {
	if report, journalled := h.journal.Runs[run]; journalled && !report.Ended() {
		report.Exit = model.Exit{At: model.TimeOf(time.Now()), Code: code, Reason: reason}
		h.checker.ended(h, report)
		h.publish(report)
	}
}

func (h *host) attach(context.Context, model.HostName) (agent.Executor, error) {
	return h.journal.Attach(model.JournalID(fmt.Sprint(h.journals)), h.execute), nil
}

func (h *host) execute(d model.Dispatch) error {
	for _, order := range d.Orders {
		_, journalled := h.journal.Runs[order.Run]
		switch {
		case order.Kind == model.OrderStart && !journalled:
			h.journal.Runs[order.Run] = model.Report{Run: order.Run}
			h.after(h.dice.upTo(50*time.Millisecond), func() { h.start(order, d.Blobs[order.Job.Script]) })
		case order.Kind == model.OrderKill && (h.flaw != deafHost || order.Reason != model.Lost):
			h.after(h.dice.upTo(time.Second), func() { h.end(order.Run, 130, order.Reason) })
		}
	}
	return nil
}
