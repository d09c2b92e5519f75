package pipeline

import (
	"context"
	"fmt"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// checkpointSlice is how many jobs and runs a checkpoint copies in one call of the core.
const checkpointSlice = 4096

type checkpointJob struct {
	from *scheduler.Checkpoint
	to   Checkpoint
}

// checkpointIfDue begins a checkpoint once the log has outgrown the live state.
// That keeps a restart's cost, and the checkpoints', in proportion to live jobs.
func (p *Pipeline) checkpointIfDue(r *round, sinceLast int) bool {
	// A middling state may be outgrown further, since its replay is short all the same.
	size := p.Core.LiveCount()
	long := sinceLast >= max(p.CheckpointAfter, 3*size, min(10*size, 5*p.CheckpointAfter))
	if len(r.Records) == 0 || !long && (p.Outgrown == nil || !p.Outgrown()) {
		return false
	}
	select {
	case p.checkpointing <- struct{}{}:
		r.checkpoint = p.Core.BeginCheckpoint()
		return true
	default:
		return false
	}
}

func (p *Pipeline) writeCheckpoints(ctx context.Context) error {
	for {
		select {
		case job := <-p.checkpoints:
			if err := p.writeCheckpoint(ctx, job); err != nil && ctx.Err() == nil {
				return fmt.Errorf("writing a checkpoint: %w", err)
			}
			<-p.checkpointing
		case <-ctx.Done():
			return nil
		}
	}
}

// writeCheckpoint fetches each slice as a request, so by the time that it
// commits, the checkpoint's own round is durable.
func (p *Pipeline) writeCheckpoint(ctx context.Context, job checkpointJob) error {
	for {
		var records []model.Record
		var done bool
		if err := p.Insist(ctx, func(*scheduler.Cluster) {
			records, done = job.from.Next(checkpointSlice)
		}); err != nil {
			return err
		}
		if err := job.to.Add(records); err != nil {
			return err
		}
		if done {
			return job.to.Commit()
		}
	}
}
