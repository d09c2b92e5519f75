// Package agent is a host's daemon. It passes the master's orders to an
// Executor and the Executor's reports back, and relays local commands.
//
// It keeps no state of its own. What it knows of runs is in the Executor's
// journal, which it reads anew for each session, so it can be killed at any time.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// Executor is a connection to whatever runs a host's jobs. Its methods are called on several
// goroutines, but none on two at once. Execute does not keep the orders.
type Executor interface {
	// Journal names the journal in which runs are recorded before they start.
	Journal() model.JournalID
	// News returns at once the first time, with a report of every run in the
	// journal. After that it waits for reports or a change of health. The list is good until the next call.
	News() (model.Update, error)
	Execute(model.Dispatch) error
	// Forget drops ended runs, whose results the master now holds durably.
	Forget([]model.RunID) error
	// Close ends the connection and any waiting call, but no job.
	Close() error
}

// Options configure Run.
type Options struct {
	// Connect is called until it succeeds, or fails with transport.ErrRejected.
	Connect func(context.Context) (*transport.Client, error)
	// Host describes the machine. Its name comes from the token.
	Host model.Host
	// Attach connects to the executor. It is called for each session.
	Attach func(context.Context, model.HostName) (Executor, error)
	Log    *slog.Logger

	// Measure, if set, is asked for the load every few seconds. With it, the site's elim programs are run too.
	Measure func() model.Load
	// GPUs, if set, takes the place of the Host's, and is asked as often as Measure.
	GPUs *GPUSurvey
	// Commands, if set, is where local commands connect.
	Commands net.Listener
	// Joined, if set, is called when the master has taken the host in, and
	// whenever its settings change.
	Joined func(model.HostName, model.Settings)
}

// Run runs an agent until ctx ends or the master rejects its token.
func Run(ctx context.Context, opts Options) error {
	a := &agent{Options: opts, elims: newElims(opts.Log)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.elims.run(ctx) })
	if opts.Commands != nil {
		group.Go(func() error { return a.relayCommands(ctx) })
	}
	group.Go(func() error {
		err := a.keepTrying(ctx, "cannot reach the master", func() error { return a.connect(ctx) })
		client := a.client.Load()
		if client == nil {
			return err
		}
		defer client.Close()
		return a.keepTrying(ctx, "no session with the master", func() error { return a.session(ctx, client) })
	})
	return group.Wait()
}

type agent struct {
	Options
	elims *elims
	// client is nil until the agent has connected, and unconnected is why the last try at that failed.
	client      atomic.Pointer[transport.Client]
	unconnected atomic.Pointer[error]
}

func (a *agent) connect(ctx context.Context) error {
	client, err := a.Connect(ctx)
	if err != nil {
		a.unconnected.Store(&err)
		return err
	}
	a.client.Store(client)
	return nil
}

// keepTrying calls try until it succeeds, is rejected, or ctx ends.
func (a *agent) keepTrying(ctx context.Context, complaint string, try func() error) error {
	// A dead agent's session is over well within this. A live one is not to be
	// waited out: this agent would take its place at its next restart.
	const awaitNameFor = 30 * time.Second
	var said string
	lastFree := time.Now()
	pauses := retry.Doubling(20*time.Millisecond, 500*time.Millisecond)
	err := retry.Do(ctx, pauses, func() error {
		began := time.Now()
		err := try()
		if !errors.Is(err, transport.ErrNameInUse) {
			lastFree = time.Now()
		}
		switch {
		case err == nil, ctx.Err() != nil, errors.Is(err, transport.ErrRejected), time.Since(lastFree) > awaitNameFor:
			return backoff.Permanent(err)
		case time.Since(began) > time.Minute:
			pauses.Reset()
			said = ""
		}
		if err.Error() != said {
			said = err.Error()
			a.Log.Warn(complaint+"; trying again", "cause", err)
		}
		return err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
