package transfer

import (
	"errors"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// LSF may give a job a new time of submission at each requeue. Its first and last records then look like two jobs
// with one id, until the record between them comes.

// ownerOf returns the job that a record is of, or nil. If it is of several, the first takes in the others.
func (b *batch) ownerOf(r *acct.Record, candidates []*pastJob) (own *pastJob, _ error) {
	for _, j := range candidates {
		if !j.goesOnWith(r) {
			continue
		} else if own == nil {
			own = j
		} else if err := b.merge(own, j); err != nil {
			return nil, err
		}
	}
	return own, nil
}

// merge leaves part empty.
func (b *batch) merge(whole, part *pastJob) error {
	stored, err := storedOutcomes(b.store, part.id)
	if err != nil {
		return err
	}
	elements := part.seen.Clone()
	for i := range stored {
		elements.Merge(service.ElementsOf(&stored[i]))
	}
	if err := errors.Join(whole.readEntries(b.store, elements), part.readEntries(b.store, elements)); err != nil {
		return err
	}
	for e := range part.entries {
		whole.add(entry{Outcome: e.Outcome, isRestated: e.isStored || e.isRestated}, false)
	}
	b.dissolve(part, stored)
	return nil
}

func (b *batch) dissolve(j *pastJob, stored []model.Outcome) {
	if len(stored) > 0 {
		b.dissolved = append(b.dissolved, stored...)
		b.ids.retire(j.id)
	}
	b.result.Renumbered = slices.DeleteFunc(b.result.Renumbered, func(r api.Renumbering) bool {
		return r.To == api.JobID(j.id)
	})
	*j = *newPastJob(j.id)
}

// storedOutcomes returns all that history has of a job.
func storedOutcomes(store service.Store, id model.JobID) ([]model.Outcome, error) {
	var all []model.Outcome
	err := visitOutcomes(store, id, 0, math.MaxInt32, func(o *model.Outcome) { all = append(all, *o) })
	return all, err
}
