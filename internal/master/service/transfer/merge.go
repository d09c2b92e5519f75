package transfer

import (
	"context"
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

// merge is of two jobs that history has. It may take many rounds, so it is noted before the first.
type merge struct {
	Part  model.JobID `json:"part"`
	Whole model.JobID `json:"whole"`
}

// ownersOf returns the candidates that a record is of.
func (b *batch) ownersOf(r *acct.Record, candidates []*pastJob) (owners []*pastJob, _ error) {
	for _, j := range candidates {
		if j.isImportOf(r.Job.User) && !j.goesOnWith(r) {
			if err := j.readWholeLife(b.store); err != nil {
				return nil, err
			}
		}
		if j.goesOnWith(r) {
			owners = append(owners, j)
		}
	}
	return owners, nil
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

func (s *Service) finishMerges(ctx context.Context) error {
	known, err := s.readIDs()
	if err != nil {
		return err
	}
	_, err = s.carryOutMerges(ctx, known)
	return err
}

// carryOutMerges returns those that were planned, by this import or by one that was cut short.
func (s *Service) carryOutMerges(ctx context.Context, known *ids) (done []api.Renumbering, _ error) {
	for _, m := range known.Merges {
		left, err := weigh(s.core.Store, m)
		if err != nil {
			return nil, err
		}
		for some := range left.inRounds {
			if err := s.moveElements(ctx, m, some); err != nil {
				return nil, err
			}
		}
		done = append(done, api.Renumbering{From: api.JobID(m.Part), To: api.JobID(m.Whole)})
	}
	known.forgetMerges()
	return done, s.saveIDs(known)
}

// load is what a merge has yet to move.
type load struct {
	elements model.IndexSet
	// bytes has about what the outcomes of each take in both jobs. What several share counts for the first.
	bytes map[model.Index]model.Bytes
}

func weigh(store service.Store, m merge) (*load, error) {
	const outcomeBytes = 64
	l := &load{bytes: map[model.Index]model.Bytes{}}
	var summary *model.Job
	count := func(o *model.Outcome) {
		first := service.ElementsOf(o).Min()
		l.bytes[first] += outcomeBytes
		if o.Job != summary {
			summary = o.Job
			usual, beyond := summary.StoredBytes()
			l.bytes[first] += usual + beyond
		}
	}
	err := visitOutcomes(store, m.Part, 0, math.MaxInt32, func(o *model.Outcome) {
		l.elements.Merge(service.ElementsOf(o))
		count(o)
	})
	if err != nil || l.elements.Empty() {
		return l, err
	}
	return l, visitOutcomes(store, m.Whole, l.elements.Min(), l.elements.Max(), count)
}

// inRounds yields as many elements at a time as are fit for one.
func (l *load) inRounds(yield func(model.IndexSet) bool) {
	const mostElements = 4096
	var round []model.Index
	var bytes model.Bytes
	for index := range l.elements.All() {
		round = append(round, index)
		bytes += l.bytes[index]
		if len(round) < mostElements && bytes < api.MaxImportBytes && index < l.elements.Max() {
			continue
		} else if !yield(model.Indices(round...)) {
			return
		}
		round = round[:0]
		bytes = 0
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
