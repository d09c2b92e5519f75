package agent

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// occupancy has the runs that the executor has and that have not ended. Its zero value is ready for use.
type occupancy struct {
	runs map[model.RunID]occupant
	// slots is the sum of theirs.
	slots int32
	// starts has the time of each, the oldest first. Times count from origin, which spares the collector a pointer.
	starts []time.Duration
	origin time.Time
}

type occupant struct {
	slots int32
	since time.Duration
}

func (o *occupancy) has(run model.RunID) bool {
	_, isThere := o.runs[run]
	return isThere
}

// count takes in a new run, or another number of slots for one that it has.
func (o *occupancy) count(run model.RunID, slots int32, now time.Time) {
	if o.runs == nil {
		o.runs = map[model.RunID]occupant{}
		o.origin = now
	}
	r, isThere := o.runs[run]
	if !isThere {
		r.since = now.Sub(o.origin)
		o.starts = append(o.starts, r.since)
	}
	o.slots += slots - r.slots
	r.slots = slots
	o.runs[run] = r
}

func (o *occupancy) remove(run model.RunID) {
	r, isThere := o.runs[run]
	if !isThere {
		return
	}
	delete(o.runs, run)
	o.slots -= r.slots
	i, _ := slices.BinarySearch(o.starts, r.since)
	o.starts = slices.Delete(o.starts, i, i+1)
}

// startedBefore counts the runs that did.
func (o *occupancy) startedBefore(t time.Time) int {
	count, _ := slices.BinarySearch(o.starts, t.Sub(o.origin))
	return count
}
