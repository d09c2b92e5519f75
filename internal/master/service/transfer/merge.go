package transfer

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// LSF may give a job a new time of submission at each requeue. Its first and last records then look like two jobs
// with one id, until the record between them comes.

// merge is of two jobs that history has. It may take many rounds, so it is noted before the first.
type merge struct {
	Part  model.JobID `json:"part"`
	Whole model.JobID `json:"whole"`
}

// ownersOf returns the candidates that a record is of.
func (b *batch) ownersOf(r *acct.Record, candidates []*pastJob) ([]*pastJob, error) {
	isOwner := func(j *pastJob) bool { return j.goesOnWith(r) }
	if !slices.ContainsFunc(candidates, isOwner) {
		for _, j := range candidates {
			if err := j.readWholeLife(b.store); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(j *pastJob) bool { return !isOwner(j) }), nil
}

// unite returns the one of a record's owners that is to stay. The others that are new to history go into it at once.
func (b *batch) unite(owners []*pastJob) *pastJob {
	whole := owners[max(0, slices.IndexFunc(owners, func(j *pastJob) bool { return j.isStored }))]
	for _, part := range owners {
		switch {
		case part == whole:
		case part.isStored:
			b.ids.planMerge(merge{Part: part.id, Whole: whole.id})
		default:
			for e := range part.entries {
				whole.add(entry{Outcome: e.Outcome}, false)
			}
			b.result.Renumbered = slices.DeleteFunc(b.result.Renumbered, func(r api.Renumbering) bool {
				return r.To == api.JobID(part.id)
			})
			*part = *newPastJob(part.id)
		}
	}
	return whole
}

// carryOutMerges returns those that were planned, by this import or by one that was cut short.
func (s *Service) carryOutMerges(ctx context.Context, known *ids) (done []api.Renumbering, _ error) {
	for _, m := range known.Merges {
		var elements model.IndexSet
		err := visitOutcomes(s.core.Store, m.Part, 0, math.MaxInt32, func(o *model.Outcome) {
			elements.Merge(service.ElementsOf(o))
		})
		if err != nil {
			return nil, err
		}
		for some := range inSlices(elements) {
			if err := s.moveElements(ctx, m, some); err != nil {
				return nil, err
			}
		}
		done = append(done, api.Renumbering{From: api.JobID(m.Part), To: api.JobID(m.Whole)})
	}
	known.forgetMerges()
	return done, s.saveIDs(known)
}

// inSlices yields as many at a time as are fit for a round.
func inSlices(elements model.IndexSet) iter.Seq[model.IndexSet] {
	const size = 4096
	return func(yield func(model.IndexSet) bool) {
		for indices := range slices.Chunk(slices.Collect(elements.All()), size) {
			if !yield(model.Indices(indices...)) {
				return
			}
		}
	}
}

func (s *Service) moveElements(ctx context.Context, m merge, elements model.IndexSet) error {
	store := s.core.Store
	part, whole := newPastJob(m.Part), newPastJob(m.Whole)
	err := errors.Join(part.readEntries(store, elements), whole.readSummary(store), whole.readEntries(store, elements))
	if err != nil {
		return err
	}
	var past model.Import
	for e := range part.entries {
		e.Unstarted = e.Unstarted.Intersection(elements)
		past.Merged = append(past.Merged, e.Outcome)
		whole.add(entry{Outcome: e.Outcome, isRestated: true}, false)
	}
	whole.addTo(&past)
	return s.commit(ctx, past)
}
