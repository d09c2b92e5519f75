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
	// wholeRan and wholeCPU are also of the charges that were skipped.
	wholeRan, wholeCPU time.Duration
}

// Skip takes in the next outcome, which has a run, for one that is neither listed nor in the totals.
func (r *Runs) Skip(o *model.Outcome) {
	ran, _ := o.Charge.Times()
	r.wait = o.Charge.Wait
	r.wholeRan += ran
	r.wholeCPU += o.Charge.CPU
}

// IsEmpty reports whether none has been added.
func (r *Runs) IsEmpty() bool { return len(r.latest) == 0 }

// Add takes in the next outcome, which has a run.
func (r *Runs) Add(o *model.Outcome) {
	r.Skip(o)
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
		r.older.MaxMemory = max(r.older.MaxMemory, c.MaxMemory)
	}
	r.latest = r.latest[count:]
}

// Before returns a copy without the charges of later attempts, and without those of that one from a time on.
func (r *Runs) Before(attempt model.Attempt, begin model.Time) Runs {
	earlier := *r
	earlier.latest = slices.DeleteFunc(slices.Clone(r.latest), func(c api.Charge) bool {
		return c.Attempt > uint32(attempt) || c.Attempt == uint32(attempt) && model.TimeOf(c.Begin) >= begin
	})
	return earlier
}

// Describe returns the latest charges, and the totals of all.
func (r *Runs) Describe() ([]api.Charge, api.ChargeTotals) {
	listed := r.latest[max(0, len(r.latest)-api.MaxCharges):]
	all := *r
	all.omit(len(r.latest))
	totals := all.older
	totals.Omitted -= len(listed)
	totals.Wait = r.wait
	return listed, totals
}
