package scheduler

import (
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Checkpoint yields records that rebuild the cluster as it was at one moment, a slice at a time, while the cluster goes
// on changing.
type Checkpoint struct {
	ready []model.Record
	jobs  *jobs.Snapshot
}

// BeginCheckpoint must be called right after Take, and ends any earlier checkpoint.
// The log's later rounds follow on from the checkpoint's records.
func (c *Cluster) BeginCheckpoint() *Checkpoint {
	k := c.newCheckpoint()
	k.jobs.Preserve()
	return k
}

func (c *Cluster) newCheckpoint() *Checkpoint {
	k := new(Checkpoint)
	at := c.ctx.Now
	add := func(event model.Event) { k.ready = append(k.ready, model.Record{At: at, Event: event}) }
	c.checkpointParts(add)
	k.jobs = c.jobs.NewSnapshot(add)
	return k
}

// checkpointParts adds the events that rebuild all but the jobs.
func (c *Cluster) checkpointParts(add func(model.Event)) {
	add(model.Configured{Config: c.ctx.Config})
	add(c.UsedIDs())
	c.keyring.Checkpoint(add)
	c.queues.Checkpoint(add)
	c.pools.Checkpoint(add)
	c.hosts.Checkpoint(add)
	c.resources.Checkpoint(add)
	c.groups.Checkpoint(add)
}

// Next returns more records, visiting about budget jobs and runs, and reports whether they are the last.
// Only the cluster's owner may call it.
func (k *Checkpoint) Next(budget int) (records []model.Record, done bool) {
	done = k.jobs.Continue(budget)
	records = k.ready
	k.ready = nil
	return records, done
}

// LiveCount returns the number of live jobs and runs, to which the cost of a checkpoint is proportional.
func (c *Cluster) LiveCount() int { return c.jobs.Len() }

// UsedIDs returns what may not be given out again.
func (c *Cluster) UsedIDs() model.JobIDsUsed {
	return model.JobIDsUsed{
		Last: c.jobs.LastID(), Attempt: c.jobs.UsedAttempts(), Reservation: c.resources.LastReservation(),
	}
}
