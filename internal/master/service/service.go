// Package service answers the API's calls from the core and from history. It knows nothing of HTTP.
//
// Each subject is a package below this one, with a Service that owns its state:
//
//	jobs       submits, changes, controls and waits for jobs; calls listing and cluster
//	listing    says which jobs there are, and who may see what of them; calls cluster
//	forecasts  says when waiting jobs will start
//	cluster    shows and changes queues, hosts, resources and reservations
//	auth       issues and revokes the tokens of hosts and users
//
// This package has what they share: the Caller, and the Core. A call checks and converts its input, and formats its
// answer, on its caller's goroutine. It holds the core only for a bounded batch of work. An error that holds an
// *api.Error is shown to the caller as it is.
package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// BatchSize is how many jobs and runs one call of the core may visit.
const BatchSize = 2048

// Core is how every subject reaches the cluster's state during one term.
type Core struct {
	Pipeline *pipeline.Pipeline
	Store    Store
	// Config returns the configuration in force.
	Config func() *model.Config
	Ledger *Readiness
}

// Confirm comes before an answer that does not pass through the core, since another master may have taken over.
func (c *Core) Confirm(ctx context.Context) error { return c.Do(ctx, func(*scheduler.Cluster) {}) }

// ErrStalled is the answer of a master that cannot write at all.
var ErrStalled = api.Errorf(api.DiskFull, "The master's disk is full, and it answers nothing until there is room")

func notCompleted(cause error) error {
	// Anybody else who cancels a request does not hear the answer.
	if errors.Is(cause, context.Canceled) || errors.Is(cause, pipeline.ErrStopped) {
		return api.Errorf(api.Unavailable, "Request not completed: the master is stopping, or has lost the lead")
	}
	return api.Errorf(api.Unavailable, "Request not completed: %v", cause)
}

// Do calls use with the core, and returns once all that it saw or did is durable. After an error, whatever use has
// found must not be shown.
func (c *Core) Do(ctx context.Context, use func(*scheduler.Cluster)) (err error) {
	if c.Store.Stalled() {
		return ErrStalled
	}
	var took time.Duration
	timed := func(core *scheduler.Cluster) {
		start := time.Now()
		use(core)
		took = time.Since(start)
	}
	throttle.Yield(ctx, func() { err = c.Pipeline.Do(ctx, timed) })
	if err != nil {
		return notCompleted(err)
	}
	throttle.Charge(ctx, took)
	return nil
}

// Ask is Do for a question that may be refused. With an error there is no answer.
func Ask[T any](ctx context.Context, core *Core, question func(*scheduler.Cluster) (T, error)) (none T, _ error) {
	var answer T
	var refusal error
	if err := core.Do(ctx, func(c *scheduler.Cluster) { answer, refusal = question(c) }); err != nil {
		return none, err
	} else if refusal != nil {
		return none, APIError(refusal)
	}
	return answer, nil
}

// StepSize is how many jobs and runs a step of InSlices may visit.
const StepSize = 128

// GiveWay is for the i-th turn of a long loop. Go would let that run for 20 ms at a time, and on a small machine the
// collector may have the other processor.
func GiveWay(i int) {
	if i%StepSize == StepSize-1 {
		runtime.Gosched()
	}
}

// InSlices takes steps with the core until one is the last or refuses, and lets others have the core every few
// milliseconds. What the steps before an error have done stands.
func (c *Core) InSlices(ctx context.Context, step func(*scheduler.Cluster) (done bool, _ error)) error {
	const sliceTime = 3 * time.Millisecond
	for {
		done, err := Ask(ctx, c, func(core *scheduler.Cluster) (done bool, err error) {
			for start := time.Now(); !done && err == nil && time.Since(start) < sliceTime; {
				done, err = step(core)
			}
			return done, err
		})
		if done || err != nil {
			return err
		}
		// On a small machine, the garbage of slices without a rest would have the collector hold up everybody.
		time.Sleep(sliceTime / 2)
	}
}

// AskInOrder is Ask, and calls then once the answer is durable, in the order of the log, and
// even if the caller has hung up.
func AskInOrder[T any](
	ctx context.Context, core *Core, question func(*scheduler.Cluster) (T, error), then func(T, error),
) (none T, err error) {
	var answer T
	var refusal error
	done := make(chan struct{})
	err = core.Pipeline.Post(ctx, func(c *scheduler.Cluster) { answer, refusal = question(c) }, func() {
		defer close(done)
		then(answer, refusal)
	})
	if err == nil {
		select {
		case <-done:
			if refusal != nil {
				return none, APIError(refusal)
			}
			return answer, nil
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return none, notCompleted(err)
}

// APIError converts any error.
func APIError(err error) *api.Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	return api.Errorf(api.Internal, "%v", err)
}

// Caller is who makes a request. The zero Caller is anonymous.
type Caller struct {
	User string
	// UnixGroup is empty for the user's usual one.
	UnixGroup string
	Host      string
	// Remote says that a host other than the master's vouches for the user.
	Remote bool
	// Admin is of the whole cluster, and QueueAdmin of some queue.
	Admin, QueueAdmin bool
	// ByToken says that the user is known by a token, and so counts as Remote.
	ByToken bool
	// Viewer names a user who has only an auth.Pass, and may do and see what the anonymous may.
	Viewer string
	// Stranger is an anonymous caller at an address where those may see nothing.
	Stranger bool
	// Secure says that the caller's own connection has TLS.
	Secure bool
	// Range is set, and nothing else, for an agent that has only a range's token.
	Range *Range
	// Joiner is set, and nothing else, for the holder of a master's token.
	Joiner bool
}

// Range names the token of a range of hosts.
type Range struct{ Hosts, Serial string }

// Actor returns the caller as the core knows users.
func (c Caller) Actor() model.Actor {
	return model.Actor{User: model.UserName(c.User), Admin: c.Admin}
}

// Store holds the outcomes of every durable round, as storage.Store does.
type Store interface {
	History(job model.JobID, first, last model.Index, visit func([]*model.Outcome) error) error
	FinishedSince(since model.Time, user model.UserName, visit func(id model.JobID, name string, at model.Time)) error
	LatelyFinished(since model.Time, most int) (ids []model.JobID, isWhole bool, _ error)
	WasRerun(model.JobID) (bool, error)
	HasVariants(model.JobID) (bool, error)
	Finished(least, before model.JobID, visit func(model.Totals) bool) error
	Interim(job model.JobID, first, last model.Index, visit func(*model.Outcome) error) error
	Ledger(since, until model.Time, visit func([]model.Outcome) error) error
	Message(job model.JobID, index model.Index, slot int32) (model.MessagePosted, model.Time, error)
	Blob(model.Digest) ([]byte, error)
	Room() error
	Stalled() bool
	IsAlone() bool
	Spare() (_ model.Bytes, known bool)
	Stored(model.UserName) model.Bytes
}

// Allowance returns how much a user may store. By default that is half of the room that the others leave, so however
// much they bring, some is left for the next.
func (c *Core) Allowance(caller Caller) model.Allowance {
	a := model.Allowance{Limit: c.Config().MaxUserStorage, Used: c.Store.Stored(model.UserName(caller.User))}
	if a.Limit != 0 {
		return a
	}
	if spare, known := c.Store.Spare(); known {
		a.Limit = max(1, (a.Used+spare)/2)
	}
	return a
}

// Outcomes is AllOutcomes without those that are superseded, so it has each element once at most.
func (c *Core) Outcomes(target model.Target, visit func(*model.Outcome) error) error {
	return c.AllOutcomes(target, func(o *model.Outcome) error {
		if o.Superseded {
			return nil
		}
		return visit(o)
	})
}

// AllOutcomes reads the history of a target's elements and perhaps their neighbours. Visit may take long: no read of
// the store is open meanwhile, which would hold on to memory and to files that have been replaced.
func (c *Core) AllOutcomes(target model.Target, visit func(*model.Outcome) error) error {
	last := cmp.Or(target.Elements.Max(), ^model.Index(0))
	// Those that begin below unseen have been visited.
	for unseen := model.Index(0); ; {
		var page []*model.Outcome
		err := c.Store.History(target.Job, max(unseen, target.Elements.Min()), last, func(more []*model.Outcome) error {
			more = slices.DeleteFunc(more, func(o *model.Outcome) bool { return lowestIndex(o) < unseen })
			page = append(page, more...)
			if len(page) >= BatchSize {
				return errPageFull
			}
			return nil
		})
		if err != nil && !errors.Is(err, errPageFull) {
			return err
		}
		for _, o := range page {
			if err := visit(o); err != nil {
				return err
			}
		}
		if err == nil {
			return nil
		}
		unseen = lowestIndex(page[len(page)-1]) + 1
	}
}

var errPageFull = errors.New("the page is full")

func lowestIndex(o *model.Outcome) model.Index { return max(o.Run.ID.Index, o.Unstarted.Min()) }

// FinishedSince returns the jobs of a user, or with none of all, that had an outcome since a time, by rising id.
func (c *Core) FinishedSince(since model.Time, user model.UserName) ([]model.JobID, error) {
	ids := map[model.JobID]bool{}
	err := c.Store.FinishedSince(since, user, func(id model.JobID, _ string, _ model.Time) { ids[id] = true })
	return slices.Sorted(maps.Keys(ids)), err
}

// ElementsOf returns the elements that an outcome is about.
func ElementsOf(o *model.Outcome) model.IndexSet {
	if o.Unstarted.Empty() {
		return model.Indices(o.Run.ID.Index)
	}
	return o.Unstarted
}

// EachJobGroup visits those that have been made, in order.
func (c *Core) EachJobGroup(ctx context.Context, visit func(model.JobGroup)) error {
	for after := model.JobGroupPath(""); ; {
		var page []model.JobGroup
		err := c.Do(ctx, func(core *scheduler.Cluster) { page = core.JobGroups().Page(after, BatchSize) })
		if err != nil {
			return err
		}
		for _, g := range page {
			visit(g)
			after = g.Path
		}
		if len(page) < BatchSize {
			return nil
		}
	}
}
