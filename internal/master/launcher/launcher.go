// Package launcher has providers launch and terminate what the core has decided, and tells the core what they say.
//
// It keeps no state but its backoffs. All that it does follows from instances
// that are durable already, and is safe to do again, so a master may die at any point of it.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Core is the way to the scheduler: Insist returns once all that decide saw or did is durable.
type Core interface {
	Insist(ctx context.Context, decide func(*scheduler.Cluster)) error
}

// Fleet serves one cluster. All its fields must be set.
type Fleet struct {
	Core Core
	// Changed is told when instances or the configuration have.
	Changed *mailbox.Box[struct{}]
	// Find returns the provider for a model.Provider's Program.
	Find func(program string) provider.Provider
	// Token returns the text of a credential's token.
	Token func(model.Credential) string
	// Cluster tells the cluster from all others, and Masters returns where its agents connect.
	Cluster string
	Masters func() []string
	Log     *slog.Logger
}

// Run has a goroutine for each provider in use, so that one that hangs holds up no other, until ctx ends.
func (f *Fleet) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	workers := map[model.ProviderKey]*worker{}
	for {
		var wanted map[model.ProviderKey]model.Provider
		if err := f.Core.Insist(ctx, func(c *scheduler.Cluster) { wanted = c.Pools().Providers() }); err != nil {
			return err
		}
		for key, w := range workers {
			w.wake.Put()
			if w.left.Load() {
				delete(workers, key)
			}
		}
		for key, spec := range wanted {
			if workers[key] == nil {
				w := &worker{
					Fleet: f, key: key, spec: spec, provider: f.Find(spec.Program), wake: mailbox.New[struct{}](),
					lists: newPacer(spec.PollEvery), launches: newPacer(spec.PollEvery),
					terminations: newPacer(spec.PollEvery),
				}
				workers[key] = w
				running.Go(func() {
					w.run(ctx)
					w.left.Store(true)
					f.Changed.Put() // its provider may be wanted again by now
				})
			}
		}
		select {
		case <-f.Changed.Ready():
		case <-ctx.Done():
			return nil
		}
	}
}

// These are in polls of the provider, so that one setting scales them all.
const (
	// callTimeout is for one call, within shortestTimeout and longestTimeout.
	callTimeout = 4
	// longestPause is between calls that fail.
	longestPause = 10

	shortestTimeout, longestTimeout = 30 * time.Second, 10 * time.Minute
)

// worker makes one provider's calls, one at a time: so a list is never older than a launch.
type worker struct {
	*Fleet
	key      model.ProviderKey
	spec     model.Provider
	provider provider.Provider
	wake     *mailbox.Box[struct{}]
	left     atomic.Bool

	// Each action is backed off apart: a launch that fails must not keep machines from being terminated.
	lists, launches, terminations pacer
	lastBatch                     model.InstanceID
}

// pacer says when one kind of operation may next be tried.
type pacer struct {
	pauses backoff.BackOff
	until  time.Time
}

func newPacer(pollEvery time.Duration) pacer {
	return pacer{pauses: retry.Doubling(min(time.Second, pollEvery), longestPause*pollEvery)}
}

// run returns when ctx ends or, after a last look for strays, when nothing uses the provider any more.
func (w *worker) run(ctx context.Context) {
	for {
		var due []model.Instance
		var used bool
		if w.Core.Insist(ctx, func(c *scheduler.Cluster) {
			_, used = c.Pools().Providers()[w.key]
			due = c.Pools().Operations(w.key)
		}) != nil {
			return
		} else if !used {
			w.lists = newPacer(w.spec.PollEvery)
		}
		terminating := slices.DeleteFunc(slices.Clone(due), func(i model.Instance) bool {
			return i.State != model.Terminating
		})
		ordered := slices.DeleteFunc(due, func(i model.Instance) bool { return i.Batch == 0 })
		next := []time.Time{w.attempt(ctx, &w.lists, w.spec.PollEvery, w.reconcile)}
		if len(terminating) > 0 {
			terminate := func(ctx context.Context) error { return w.terminate(ctx, terminating) }
			next = append(next, w.attempt(ctx, &w.terminations, 0, terminate))
		}
		if len(ordered) > 0 {
			launch := func(ctx context.Context) error { return w.launch(ctx, ordered) }
			next = append(next, w.attempt(ctx, &w.launches, 0, launch))
		}
		if !used {
			return
		}
		select {
		case <-w.wake.Ready():
		case <-time.After(time.Until(slices.MinFunc(next, time.Time.Compare))):
		case <-ctx.Done():
			return
		}
	}
}

// attempt does something unless it is being backed off, and returns when it may next be done.
func (w *worker) attempt(
	ctx context.Context, p *pacer, rest time.Duration, do func(context.Context) error,
) time.Time {
	if time.Now().Before(p.until) {
		return p.until
	}
	if err := do(ctx); err == nil {
		p.pauses.Reset()
	} else if ctx.Err() == nil {
		pause := p.pauses.NextBackOff()
		rest = max(rest, pause)
		w.Log.Warn("a provider has failed", "provider", w.spec.Program, "cause", err, "pause", pause)
		// It fails only on the way out.
		_ = w.Core.Insist(ctx, func(c *scheduler.Cluster) { c.Pools().ProviderFailed(w.key, plain(err.Error())) })
	}
	p.until = time.Now().Add(rest)
	return p.until
}

func (w *worker) call(ctx context.Context, request provider.Request) ([]provider.Host, error) {
	limit := min(max(callTimeout*w.spec.PollEvery, shortestTimeout), longestTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request.Version = provider.Version
	request.Cluster = w.Cluster
	request.Settings = w.spec.Settings
	if request.Settings == nil {
		request.Settings = map[string]string{}
	}
	reply, err := w.provider.Do(ctx, request)
	for i := range reply.Hosts {
		reply.Hosts[i].Error = withoutTokens(reply.Hosts[i].Error)
		reply.Hosts[i].Instance = withoutTokens(reply.Hosts[i].Instance)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", request.Action, withoutTokens(err.Error()))
	}
	return reply.Hosts, nil
}

// callFor returns an answer for each of the request's hosts, in their order.
func (w *worker) callFor(ctx context.Context, request provider.Request) ([]provider.Host, error) {
	hosts, err := w.call(ctx, request)
	if err != nil {
		return nil, err
	}
	byID := map[string]provider.Host{}
	for _, h := range hosts {
		byID[h.ID] = h
	}
	answers := make([]provider.Host, len(request.Hosts))
	for i, asked := range request.Hosts {
		var answered bool
		answers[i], answered = byID[asked.ID]
		if !answered {
			return nil, fmt.Errorf("%s: the reply says nothing of host %q", request.Action, asked.ID)
		}
	}
	return answers, nil
}

// secret matches a token, and what may be left of one in a text that has been cut.
var secret = regexp.MustCompile(`scoria1\.[\w.-]*|[\w-]{40,}`)

// withoutTokens is for what a provider says, which may quote its request and which anybody can read.
func withoutTokens(text string) string { return secret.ReplaceAllString(text, "(hidden)") }

// plain makes a provider's words fit for the log and for a row of a table.
func plain(words string) string {
	const most = 500
	return fmt.Sprintf("%.*s", most, text.Printable(strings.ToValidUTF8(words, "\ufffd")))
}
