package pipeline

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// copyKept is how long after it was last read a Copy goes on being renewed.
const copyKept = 2 * time.Second

// Copy has the answer to one question as of the last durable round. Whoever reads it waits for no round, and yet sees
// all that has left the pipeline. Each round pays for the question, so it must be cheap.
type Copy[T any] struct {
	pipeline *Pipeline
	question func(*scheduler.Cluster) T
	readAt   atomic.Int64 // a model.Time
	latest   atomic.Pointer[T]
}

// NewCopy returns one that has no answer until it is kept.
func NewCopy[T any](p *Pipeline, question func(*scheduler.Cluster) T) *Copy[T] {
	return &Copy[T]{pipeline: p, question: question}
}

// Latest returns the answer, which must not be changed, or nil. It does not show that the master still leads.
func (c *Copy[T]) Latest() *T {
	c.readAt.Store(int64(model.TimeOf(time.Now())))
	select {
	case <-c.pipeline.stopped:
		return nil
	default:
		return c.latest.Load()
	}
}

// Keep has each round renew it, for as long as it is read. It is called with the core, as from within Do.
func (c *Copy[T]) Keep() {
	if p := c.pipeline; !slices.Contains(p.copies, renewer(c)) {
		p.copies = append(p.copies, c)
	}
}

type renewer interface {
	// renew returns what is to be done once the round is durable.
	renew(core *scheduler.Cluster, now time.Time) (publish func(), isKept bool)
}

func (c *Copy[T]) renew(core *scheduler.Cluster, now time.Time) (publish func(), isKept bool) {
	var answer *T
	if now.Sub(model.Time(c.readAt.Load()).Std()) < copyKept {
		answer = new(c.question(core))
	}
	return func() { c.latest.Store(answer) }, answer != nil
}

func (p *Pipeline) renewCopies(r *round, now time.Time) {
	p.copies = slices.DeleteFunc(p.copies, func(c renewer) bool {
		publish, isKept := c.renew(p.Core, now)
		r.publish = append(r.publish, publish)
		return !isKept
	})
}
