package service

import (
	"math"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Renumbered returns the ids from which on, and below which, history has only imported jobs that have been renumbered.
// Whoever wants the newest jobs begins below them. Both are math.MaxInt64 if there are none.
func Renumbered(store Store) (from, below model.JobID, err error) {
	from, below = math.MaxInt64, math.MaxInt64
	for more := true; more && err == nil; {
		more = false
		err = store.Finished(model.Lap, from, func(t model.Totals) bool {
			j := t.Last.Job
			more = j.IsRenumbered()
			if more && from == below {
				below = j.ID + 1
			}
			if more {
				from = j.ID - j.OriginalID()
			}
			return false
		})
	}
	return from, below, err
}
