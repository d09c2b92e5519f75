package listing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// accounting is one answer to an api.AccountingQuery. Its listing selects jobs, and its chargeFilter their charges.
type accounting struct {
	*listing
	asked   api.AccountingQuery
	filter  *chargeFilter
	summary ledger.Summary
}

// Account emits each entry of the answer, unless it fails.
func (s *Service) Account(
	ctx context.Context, caller service.Caller, q api.AccountingQuery, emit func(api.AccountingEntry) error,
) error {
	byCharge, ofJobs, err := s.splitFilter(ctx, caller, q.JobFilter)
	if err != nil {
		return err
	}
	sel, err := s.newSelection(ctx, caller, ofJobs)
	if err != nil {
		return err
	} else if err := s.core.Confirm(ctx); err != nil {
		return err
	} else if err := emit(api.AccountingEntry{Begin: &api.AccountingBegin{Caller: caller.User}}); err != nil {
		return err
	} else if err := s.core.AwaitLedger(ctx); err != nil {
		return err
	}
	sel.charges = &chargeReader{store: s.core.Store, filter: byCharge}
	l := &listing{selection: sel, core: s.core, query: historyQuery(q)}
	l.listed = make([]model.IndexSet, len(sel.targets))
	l.emit = func(e api.Entry) error {
		e = sel.viewer.showEntry(e)
		return emit(api.AccountingEntry{Job: e.Job, Missing: e.Missing})
	}
	a := &accounting{listing: l, asked: q, filter: byCharge}
	if err := l.eachOutcome(ctx, a.add); err != nil {
		return err
	} else if err := s.checkStrangers(ctx, byCharge); err != nil {
		return err
	} else if err := l.missing(); err != nil {
		return err
	}
	return emit(api.AccountingEntry{Summary: new(a.summary.Accounting())})
}

// historyQuery selects at least the jobs that q does. None has ended before it was submitted or dispatched.
func historyQuery(q api.AccountingQuery) api.JobQuery {
	earliest := []time.Time{time.Unix(0, 0), q.Submitted.From, q.Dispatched.From, q.Ended.From}
	history := api.JobQuery{States: q.States, Since: slices.MaxFunc(earliest, time.Time.Compare), Superseded: true}
	if len(q.States) == 0 {
		history.States = []api.State{api.Done, api.Exited}
	}
	return history
}

func (a *accounting) add(key jobKey, o *model.Outcome, elements model.IndexSet) error {
	if elements.Empty() {
		elements = model.Indices(o.Run.ID.Index)
	}
	past := timelineOf(o)
	dispatched := cmp.Or(o.Run.Launch.At, o.Run.AssignedAt)
	if dispatched == 0 && o.Charge.HasRun {
		dispatched = past.since(elements.Min()).Add(o.Charge.Wait)
	}
	if !a.wants(finalState(o.Exit)) || !a.asked.Ended.Has(o.Exit.At.Std()) ||
		!a.asked.Submitted.Has(o.Job.SubmittedAt.Std()) || !a.asked.Dispatched.Has(dispatched.Std()) {
		return nil
	}
	selected, err := a.count(past, elements)
	if err != nil || !selected {
		return err
	} else if a.asked.List {
		return a.listing.add(key, describeOutcome(a.viewer, o), elements, past)
	}
	a.noteListed(key, elements)
	return nil
}

// since returns when an element that has finished was submitted, or rerun.
func (s timeline) since(index model.Index) model.Time {
	return max(s.outcome.Job.SubmittedAt, s.rerunAt(index))
}

// count adds elements to the summary, and reports whether anything of them is selected.
func (a *accounting) count(past timeline, elements model.IndexSet) (selected bool, _ error) {
	o := past.outcome
	isLastSelected := a.filter.selects(o)
	if !o.Charge.HasRun {
		if isLastSelected {
			a.summary.AddNeverStarted(elements.Len())
		}
		return isLastSelected, nil
	}
	index := elements.Min() // one that has run has an outcome to itself
	runs, err := a.charges.ofElement(o.Job.ID, index, past)
	switch {
	case err != nil:
		return false, err
	case isLastSelected:
		a.summary.Add(o, past.since(index), runs)
	case runs.IsEmpty():
		return false, nil
	default:
		a.summary.AddElsewhere(runs)
	}
	return true, nil
}
