package ledger

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Runs has the charges of one element, from its submission or its rerun on. Of very many it keeps the latest, and the
// sum of the others. Its zero value has none.
type Runs struct {
	latest []api.Charge
	older  api.ChargeTotals
	// lastOlder is the attempt of the last charge in older.
	lastOlder uint32
	wait      time.Duration
}

// Add takes in the next outcome, which has a run.
func (r *Runs) Add(o *model.Outcome) {
	r.wait = o.Charge.Wait
	r.latest = append(r.latest, Describe(o))
	// The spare ones are for Before to take away.
	if len(r.latest) > 2*api.MaxCharges {
		r.omit(1)
	}
}

func (r *Runs) omit(count int) {
	for i := range r.latest[:count] {
		c := &r.latest[i]
		if r.older.Omitted == 0 || c.Attempt != r.lastOlder {
			r.older.Runs++
		}
		r.lastOlder = c.Attempt
		r.older.Omitted++
		r.older.Ran += c.Ran
		r.older.Suspended += c.Suspended
		r.older.CPU += c.CPU
	}
	r.latest = r.latest[count:]
}

// Before returns a copy without the charges of later attempts, and without those of that one from a time on.
func (r Runs) Before(attempt model.Attempt, begin model.Time) Runs {
	r.latest = slices.DeleteFunc(slices.Clone(r.latest), func(c api.Charge) bool {
		return c.Attempt > uint32(attempt) || c.Attempt == uint32(attempt) && model.TimeOf(c.Begin) >= begin
	})
	return r
}

// Describe returns the latest charges, and the totals of all.
func (r Runs) Describe() ([]api.Charge, api.ChargeTotals) {
	listed := r.latest[max(0, len(r.latest)-api.MaxCharges):]
	r.omit(len(r.latest))
	totals := r.older
	totals.Omitted -= len(listed)
	totals.Wait = r.wait
	return listed, totals
}
