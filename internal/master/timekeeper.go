package master

import (
	"context"
	"time"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/scheduler"
)

// markTimeEvery bounds what runs are not charged for, if their hosts and the master lose power together.
const markTimeEvery = time.Minute

// timekeeper keeps the log's last record recent while jobs run. Each mark is a record, and so brings on the next.
// With no runs the core makes none, and it sleeps until something happens.
type timekeeper struct {
	core     *pipeline.Pipeline
	recorded chan struct{}
}

func newTimekeeper(core *pipeline.Pipeline) *timekeeper {
	return &timekeeper{core: core, recorded: make(chan struct{}, 1)}
}

func (k *timekeeper) observe(r *pipeline.Released) {
	if len(r.Records) == 0 {
		return
	}
	select {
	case k.recorded <- struct{}{}:
	default:
	}
}

// run goes on until ctx ends.
func (k *timekeeper) run(ctx context.Context) error {
	for {
		select {
		case <-k.recorded:
		case <-ctx.Done():
			return nil
		}
		select {
		case <-time.After(markTimeEvery):
		case <-ctx.Done():
			return nil
		}
		if err := k.core.Insist(ctx, (*scheduler.Cluster).MarkTime); err != nil {
			return err
		}
	}
}
