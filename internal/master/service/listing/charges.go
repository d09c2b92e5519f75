package listing

import (
	"math"
	"slices"

	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// chargeBlock is how many elements' interim outcomes are read at once. History keeps as many together.
const chargeBlock = 1024

// chargeReader joins elements to their interim outcomes. It reads those only for an element that has any, and then for
// its whole block.
type chargeReader struct {
	store  service.Store
	filter *chargeFilter
	// accrued is of the runs on the page of live jobs that is being listed, as they were when that was fetched.
	accrued map[model.RunID][]model.Outcome
	// series is of this block of one job, or nil.
	block  model.Index
	series map[model.Index][]series
}

// series is the interim outcomes of an element from one first run up to the next, which only a rerun brings.
type series struct {
	first      model.Attempt
	assignedAt model.Time
	runs       ledger.Runs
}

// accrue comes in the call of the core that has made a page. It does nothing for a nil reader, and neither does forget.
func (c *chargeReader) accrue(core *query.Reader, page []query.JobView) {
	if c == nil {
		return
	}
	c.accrued = map[model.RunID][]model.Outcome{}
	for i := range page {
		for r := range page[i].Runs {
			id := page[i].Runs[r].ID
			c.accrued[id] = core.AccruedTo(id)
		}
	}
}

// forget comes before each look at a job, so that what is read of it is never older than that.
func (c *chargeReader) forget() {
	if c != nil {
		c.series = nil
	}
}

func (c *chargeReader) readBlock(job model.JobID, block model.Index) error {
	c.block = block
	c.series = map[model.Index][]series{}
	first := block * chargeBlock
	return c.store.Interim(job, first, first+chargeBlock-1, func(o *model.Outcome) error {
		all := c.series[o.Run.ID.Index]
		if len(all) == 0 || o.Charge.IsFirst {
			all = append(all, series{first: o.Run.ID.Attempt, assignedAt: o.Run.AssignedAt})
			c.series[o.Run.ID.Index] = all
		}
		c.add(&all[len(all)-1].runs, o)
		return nil
	})
}

func (c *chargeReader) add(runs *ledger.Runs, o *model.Outcome) {
	if c.filter.selects(o) {
		runs.Add(o)
	} else {
		runs.Skip(o)
	}
}

// never is later than any time.
const never = model.Time(math.MaxInt64)

// filed returns the last series that had begun by an attempt, and by a time of the master's. The caller must cut it
// with Before, which also copies it.
func (c *chargeReader) filed(last model.RunID, by model.Time) (ledger.Runs, error) {
	if block := last.Index / chargeBlock; c.series == nil || c.block != block {
		if err := c.readBlock(last.Job, block); err != nil {
			return ledger.Runs{}, err
		}
	}
	for _, s := range slices.Backward(c.series[last.Index]) {
		if s.first <= last.Attempt && s.assignedAt <= by {
			return s.runs, nil
		}
	}
	return ledger.Runs{}, nil
}

// ofRun returns all charges of a run's element, given the last few. It may since have gone on, and filed those.
func (c *chargeReader) ofRun(r *model.Run, last ...model.Outcome) (runs ledger.Runs, err error) {
	var begin model.Time
	isFirst := r.FirstAssignment() == 0
	if len(last) > 0 {
		begin = last[0].Charge.Begin
		isFirst = last[0].Charge.IsFirst
		if last[0].Sequel == model.Finished {
			begin = never
		}
	}
	if !isFirst {
		runs, err = c.filed(r.ID, never)
		runs = runs.Before(r.ID.Attempt, begin)
	}
	for i := range last {
		c.add(&runs, &last[i])
	}
	return runs, err
}

// ofElement returns the charges of one of those that a timeline is about.
func (c *chargeReader) ofElement(job model.JobID, index model.Index, past timeline) (ledger.Runs, error) {
	id, by := model.RunID{Job: job, Index: index}, never
	switch o, retry := past.outcome, past.retryOf(index); {
	case o != nil && o.Charge.Account == model.Account{}:
		return c.ofUncharged(*o), nil
	case o != nil && past.run != nil:
		return c.ofRun(past.run, *o)
	case past.run != nil:
		return c.ofRun(past.run, c.accrued[past.run.ID]...)
	case o != nil && o.Charge.HasRun:
		id.Attempt, by = o.LastAttempt, o.Exit.At
	case retry != nil && retry.FirstAssignment() != 0:
		id.Attempt = retry.Attempt
	default:
		return ledger.Runs{}, nil
	}
	runs, err := c.filed(id, by)
	return runs.Before(id.Attempt, never), err
}

// ofUncharged is for an outcome that an upgrade has yet to reach, for which no listing should have to wait.
func (c *chargeReader) ofUncharged(o model.Outcome) (runs ledger.Runs) {
	all := ledger.ChargeByNotes(&o)
	if o.Unstarted.Empty() {
		all = append(all, o)
	}
	for i := range all {
		all[i].Charge.Account = model.Account{Queue: o.Job.Queue, Project: o.Job.Project, Group: o.Job.Group}
		c.add(&runs, &all[i])
	}
	return runs
}

// withPast returns those of some elements that have had a run, or have been rerun.
func (s timeline) withPast(elements model.IndexSet) (some model.IndexSet) {
	if s.run != nil || s.outcome != nil && s.outcome.Charge.HasRun {
		return elements
	}
	for _, note := range s.waiting {
		if note.Kind == model.NoteRerun && note.Elements.Empty() {
			return elements
		} else if note.Kind == model.NoteRerun {
			some.Merge(note.Elements.Intersection(elements))
		}
	}
	for i := range s.retries {
		if retry := &s.retries[i]; retry.FirstAssignment() != 0 && elements.Has(retry.Index) {
			some.Add(retry.Index)
		}
	}
	return some
}
