// Package pipeline runs the scheduler's core, and lets nothing leave it before
// it is durable.
//
//	requests ─► decide ─► encode ─► sync ─► release ─► answers and orders
//
// Each stage is one goroutine, and the first owns the core. It gathers requests
// into a round for as long as the stages after it are busy, so rounds are small
// and prompt on an idle master and grow with the load. Whoever has work that
// needs no core, such as decoding or formatting, does it on their own goroutine.
package pipeline

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Log is where rounds become durable.
type Log interface {
	// Append gives a round the next place. It is durable when commit returns nil, and must not be kept past that.
	Append(model.Round) (commit func() error)
	// Confirm stands in for the commit of a round with nothing to write. It fails if another
	// master may have written since.
	Confirm() error
	// BeginCheckpoint begins a checkpoint of the state after the last round appended.
	BeginCheckpoint() Checkpoint
}

// Checkpoint is a checkpoint being written.
type Checkpoint interface {
	Add([]model.Record) error
	Commit() error
}

// Released is a round that has become durable.
type Released struct {
	model.Round
	Orders []model.Order
	// Deciding is how long the core worked on it, and Syncing how long the log did.
	Deciding, Syncing time.Duration
}

// The errors of a request that may be tried again.
var (
	ErrOverloaded = errors.New("the master is overloaded")
	ErrStopped    = errors.New("the master is stopping")
)

const (
	queueLength    = 4096
	roundsInFlight = 2

	// DefaultCheckpointAfter keeps the replay of a small cluster's log under a second.
	DefaultCheckpointAfter = 200_000
)

// Options configure New.
type Options struct {
	Core *scheduler.Cluster
	Log  Log
	// Replayed counts the log's records since its last checkpoint, and
	// CheckpointAfter is the least number for which to take another.
	Replayed, CheckpointAfter int
	// Outgrown, if set, asks for one however few the records are.
	Outgrown func() bool
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	Options
	// Users' requests are refused when their queue is full. The cluster's own wait.
	refusable, patient chan request

	inFlight    chan struct{}
	checkpoints chan checkpointJob
	// checkpointing is full from a checkpoint's beginning to its commit.
	checkpointing chan struct{}
	stopped       chan struct{}
	rooms         rooms
	// copies are those that are kept. They belong to the goroutine that owns the core.
	copies []renewer
	// behindAt is the model.Time of the last round that was full.
	behindAt atomic.Int64
}

type request struct {
	decide func(*scheduler.Cluster)
	then   func()
	// isAwaited says that somebody waits for it.
	isAwaited bool
}

// round is a Released on its way.
type round struct {
	Released
	then       []func()
	publish    []func() // of the copies
	awaited    int      // counts such requests
	checkpoint *scheduler.Checkpoint
	commit     func() error // nil if it has nothing to write or to let out
}

// New returns a pipeline, which from now on owns the core.
func New(opts Options) *Pipeline {
	return &Pipeline{
		Options:   opts,
		refusable: make(chan request, queueLength), patient: make(chan request, queueLength),
		inFlight: make(chan struct{}, roundsInFlight), checkpoints: make(chan checkpointJob, 1),
		checkpointing: make(chan struct{}, 1), stopped: make(chan struct{}), rooms: make(rooms, roundsInFlight+1),
	}
}

// Run works until ctx ends or the log fails. It calls release with each round,
// in order, after the round's then functions. Neither may wait for the pipeline.
// Release must not keep the round's Records, Outcomes or Orders.
func (p *Pipeline) Run(ctx context.Context, release func(*Released)) error {
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { close(p.stopped) })
	// With room for every round in flight, no stage waits for the next.
	decided := make(chan *round, roundsInFlight)
	encoded := make(chan *round, roundsInFlight)
	synced := make(chan *round, queueLength)
	group.Go(func() error {
		defer close(decided)
		p.decide(ctx, decided)
		return nil
	})
	group.Go(func() error {
		defer close(encoded)
		for r := range decided {
			p.encode(r)
			encoded <- r
		}
		return nil
	})
	group.Go(func() error {
		defer close(synced)
		return p.sync(encoded, synced)
	})
	group.Go(func() error {
		for r := range synced {
			for _, then := range r.then {
				then()
			}
			release(&r.Released)
			p.rooms.put(&r.Released)
		}
		return nil
	})
	group.Go(func() error { return p.writeCheckpoints(ctx) })
	return group.Wait()
}

func (p *Pipeline) encode(r *round) {
	if len(r.Records) > 0 {
		r.commit = p.Log.Append(r.Round)
	} else if len(r.then)+len(r.Orders) > 0 {
		r.commit = p.Log.Confirm
	}
	if r.checkpoint != nil {
		p.checkpoints <- checkpointJob{r.checkpoint, p.Log.BeginCheckpoint()}
	}
}

// sync also holds back rounds with nothing to write: their queries have seen
// the rounds before them.
func (p *Pipeline) sync(encoded <-chan *round, synced chan<- *round) error {
	for r := range encoded {
		if r.commit != nil {
			start := time.Now()
			if err := r.commit(); err != nil {
				return err
			}
			r.Syncing = time.Since(start)
		}
		for _, publish := range r.publish {
			publish()
		}
		synced <- r
		<-p.inFlight
	}
	return nil
}

// Do calls decide with the core, and returns when all that it saw or did is durable. Decide must be brief.
// After an error it may or may not have been called, but it is not running and never will be.
func (p *Pipeline) Do(ctx context.Context, decide func(*scheduler.Cluster)) error {
	c := &call{decide: decide, done: make(chan struct{})}
	select {
	case p.refusable <- request{c.run, c.finish, true}:
		return p.await(ctx, c)
	default:
		return ErrOverloaded
	}
}

// Insist is Do, but waits for room in place of ErrOverloaded.
func (p *Pipeline) Insist(ctx context.Context, decide func(*scheduler.Cluster)) error {
	c := &call{decide: decide, done: make(chan struct{})}
	if err := p.Post(ctx, c.run, c.finish); err != nil {
		return err
	}
	return p.await(ctx, c)
}

// Post is Insist, but returns once the request is queued. When it is durable,
// then is called, unless it is nil. One goroutine's posts keep their order.
func (p *Pipeline) Post(ctx context.Context, decide func(*scheduler.Cluster), then func()) error {
	select {
	case p.patient <- request{decide: decide, then: then}:
		return nil
	case <-p.stopped:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Pipeline) await(ctx context.Context, c *call) error {
	defer c.abandon()
	select {
	case <-c.done:
		return nil
	case <-p.stopped:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// call is a request whose caller waits, and may give up. Decide shares variables with that caller, and so must not
// run once they have gone on.
type call struct {
	mu     sync.Mutex
	decide func(*scheduler.Cluster) // nil once abandoned
	done   chan struct{}
}

func (c *call) run(core *scheduler.Cluster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decide != nil {
		c.decide(core)
	}
}

func (c *call) finish() { close(c.done) }

func (c *call) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.decide = nil
}
