package storm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/internal/agent"
	"github.com/scoria-sched/scoria/internal/agent/standin"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// host stands in for a supervisor: timers for processes, and a journal in memory.
type host struct {
	name  string
	storm *storm
	fleet *fleet

	// The lock of the journal guards all below it too.
	journal *standin.Journal
	starts  []start
	// lastRun is that of the last start, and lastUser its job's.
	lastRun  model.RunID
	lastUser model.UserName
	// running is by the times at which they end, and alarm rings for the first. With a timer for each
	// job of each host, this process would spend a quarter of its time in sorting timers.
	running []running
	alarm   *time.Timer
	// vacated holds when each slot that has had a job, and is empty now, was due to be free.
	vacated []time.Time
}

// start is a host's own record that it began a job.
type start struct {
	job   model.JobID
	index model.Index
	at    int64 // nanoseconds since 1970
	run   time.Duration
}

type running struct {
	until time.Time
	run   model.RunID
	slots int32
}

func newHost(name string, s *storm, f *fleet) *host {
	h := &host{name: name, storm: s, fleet: f, journal: standin.NewJournal()}
	h.alarm = time.AfterFunc(math.MaxInt64, h.endDue)
	return h
}

func (h *host) attach(context.Context, model.HostName) (agent.Executor, error) {
	return h.journal.Attach(model.JournalID(h.name), h.execute), nil
}

func (h *host) begin(order model.Order) error {
	if _, known := h.journal.Runs[order.Run]; known {
		return nil
	}
	run, err := h.storm.runTime(order.Job.Command, int(order.Run.Index))
	if err != nil {
		return err
	}
	now := time.Now()
	h.starts = append(h.starts, start{job: order.Run.Job, index: order.Run.Index, at: now.UnixNano(), run: run})
	h.lastRun, h.lastUser = order.Run, order.Job.User
	if len(h.vacated) > 0 {
		h.storm.latencies.refill.record(now.Sub(h.vacated[0]))
		h.vacated = h.vacated[min(int(order.Slots), len(h.vacated)):]
	}
	launch := model.Launch{
		At: model.TimeOf(now), PID: int32(len(h.starts)), Home: order.Job.SubmitDir,
		Dir: cmp.Or(order.Job.WorkDir, order.Job.SubmitDir),
	}
	h.journal.Record(model.Report{Run: order.Run, Launch: launch})
	r := running{now.Add(run), order.Run, order.Slots}
	at, _ := slices.BinarySearchFunc(h.running, r.until, func(r running, t time.Time) int { return r.until.Compare(t) })
	h.running = slices.Insert(h.running, at, r)
	if at == 0 {
		h.alarm.Reset(run)
	}
	return nil
}

// latestRun returns no user if there has been none.
func (h *host) latestRun() (model.RunID, model.UserName) {
	h.journal.Lock()
	defer h.journal.Unlock()
	return h.lastRun, h.lastUser
}

func (h *host) endDue() {
	h.journal.Lock()
	defer h.journal.Unlock()
	now := time.Now()
	due := 0
	for ; due < len(h.running) && !h.running[due].until.After(now); due++ {
		r := h.running[due]
		report := h.journal.Runs[r.run]
		report.Exit = model.Exit{At: model.TimeOf(now)}
		h.journal.Record(report)
		for range r.slots {
			h.vacated = append(h.vacated, r.until)
		}
	}
	h.running = slices.Delete(h.running, 0, due)
	if len(h.running) > 0 {
		h.alarm.Reset(h.running[0].until.Sub(now))
	}
	h.fleet.finished.Add(int64(due))
	h.journal.Flush()
}

// execute heeds only starts: nobody stops or kills a job in a storm.
func (h *host) execute(d model.Dispatch) error {
	defer h.journal.Flush()
	if len(d.Orders) > 0 {
		h.fleet.dispatches.Add(1)
	}
	for _, order := range d.Orders {
		if order.Kind == model.OrderStart {
			if err := h.begin(order); err != nil {
				return err
			}
		}
	}
	return nil
}

const joinTimeout = 2 * time.Minute

// fleet is the simulated hosts.
type fleet struct {
	hosts []*host
	// dispatches counts the messages that had orders.
	finished, dispatches atomic.Int64
	stop                 func()
}

// startFleet returns once every host has joined.
func startFleet(ctx context.Context, s *storm) (*fleet, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var agents sync.WaitGroup
	f := &fleet{stop: func() {
		cancel(nil)
		agents.Wait()
	}}
	joined := make(chan struct{}, len(s.slots))
	for i := range s.slots {
		h := newHost(hostName(i), s, f)
		f.hosts = append(f.hosts, h)
		token, err := s.masters.token(ctx, h.name)
		if err != nil {
			f.stop()
			return nil, err
		}
		log := s.log().With("host", h.name)
		opts := agent.Options{
			Attach: h.attach, Log: log,
			Connect: func(ctx context.Context) (*transport.Client, error) {
				return transport.Connect(ctx, s.masters.addresses(), token, log)
			},
			Host: s.machine(i),
		}
		// A busy host has something new to tell each time.
		opts.Measure = func() model.Load {
			return model.Load{FreeMemory: opts.Host.Memory, Utilisation: 0.9 + rand.Float64()/10}
		}
		once := sync.OnceFunc(func() { joined <- struct{}{} })
		opts.Joined = func(model.HostName, model.Settings) { once() }
		agents.Go(func() { cancel(agent.Run(ctx, opts)) })
	}
	timeout := time.AfterFunc(joinTimeout, func() { cancel(errors.New("not all hosts joined")) })
	defer timeout.Stop()
	for range s.slots {
		select {
		case <-joined:
		case <-ctx.Done():
			f.stop()
			return nil, context.Cause(ctx)
		}
	}
	return f, nil
}

func hostName(i int) string { return fmt.Sprintf("sim%04d", i+1) }

// log tells of what goes wrong, unless that is the plan.
func (s *storm) log() *slog.Logger {
	if s.Chaos {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
