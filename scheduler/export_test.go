package scheduler

import (
	"math"

	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Snapshot returns a whole checkpoint at once, and leaves alone any being taken.
func Snapshot(c *Cluster) []model.Record {
	records, _ := c.newCheckpoint().Next(math.MaxInt)
	return records
}

// Staged returns the runs that are.
func Staged(c *Cluster) (runs []model.Run) {
	for h := range c.hosts.All {
		for _, a := range h.Allocations() {
			if a.Run.Staged {
				runs = append(runs, *a.Run)
			}
		}
	}
	return runs
}

// Collecting returns the jobs that have a slot reservation, even one that keeps nothing yet.
func Collecting(c *Cluster) map[model.JobID]bool {
	jobs := map[model.JobID]bool{}
	c.pending.EachReservation(func(_ *queues.Queue, r *place.SlotReservation, _ int) { jobs[r.Job] = true })
	return jobs
}
