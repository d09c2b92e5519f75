package transfer

import (
	"errors"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// pastJob is what history has under an id, as far as a batch needs to know, and what the batch adds to that.
type pastJob struct {
	id model.JobID
	// job is nil if there is none. Its life is as far as it has been seen.
	job  *model.Job
	life acct.Life
	// isStored says that history has it, and isLifeWhole that no record there would lengthen its life.
	isStored, isLifeWhole bool
	// The outcomes of one element are in single, and the others in several. Seen has the elements of both.
	single  map[model.Index][]*entry
	several []*entry
	seen    model.IndexSet
	// read has the elements that have been looked for in history.
	read      model.IndexSet
	summaries map[summarySource]*model.Job

	standing model.ImportedJob
	added    []*entry
	// unsettled has the elements that have got a record of LSF's beside others.
	unsettled model.IndexSet
}

// entry is an outcome that history has, or that is to be added.
type entry struct {
	model.Outcome
	isStored bool
	// One that isTakenBack has been replaced. If history had it, the replacement isRestated.
	isTakenBack, isRestated bool
}

func (e *entry) end() model.Time {
	_, end := e.Extent()
	return end
}

func newPastJob(id model.JobID) *pastJob {
	standing := model.ImportedJob{ID: id, Withdrawn: map[model.Index]model.Time{}}
	return &pastJob{
		id: id, single: map[model.Index][]*entry{}, summaries: map[summarySource]*model.Job{}, standing: standing,
	}
}

var errEnough = errors.New("no more is needed")

// readSummary finds out whether there is a job, unless that is one of the cluster's own which has yet to finish.
func (j *pastJob) readSummary(store service.Store) error {
	err := store.Finished(j.id, j.id+1, func(t model.Totals) bool {
		j.standing.Totals = t
		j.meetStored(&t.Last)
		return false
	})
	if err != nil || !j.isEmpty() {
		return err
	}
	err = store.Interim(j.id, 0, math.MaxInt32, func(o *model.Outcome) error {
		j.meetStored(o)
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// readWholeLife is for an array of which some element may have been requeued after the last that ended.
func (j *pastJob) readWholeLife(store service.Store) error {
	if !j.isStored || j.isLifeWhole || j.job.Array == nil {
		return nil
	}
	j.isLifeWhole = true
	return store.Interim(j.id, 0, math.MaxInt32, func(o *model.Outcome) error {
		j.life = j.life.With(acct.LifeOf(o))
		return nil
	})
}

// readEntries reads no more of a large array than the neighbourhood of the wanted elements.
func (j *pastJob) readEntries(store service.Store, wanted model.IndexSet) error {
	for row := range neighbourhoods(wanted.Without(j.read)) {
		err := visitOutcomes(store, j.id, row.Min(), row.Max(), func(o *model.Outcome) {
			j.meetStored(o)
			if isOfAny(o, row) && !isOfAny(o, j.read) {
				j.index(&entry{Outcome: *o, isStored: true})
			}
		})
		if err != nil {
			return err
		}
		j.read.Merge(row)
	}
	return nil
}

func isOfAny(o *model.Outcome, elements model.IndexSet) bool {
	if o.Unstarted.Empty() {
		return elements.Has(o.Run.ID.Index)
	}
	return !o.Unstarted.Intersection(elements).Empty()
}

// visitOutcomes reads those of a job's elements from first to last, interim or not, and perhaps of their neighbours.
func visitOutcomes(store service.Store, id model.JobID, first, last model.Index, visit func(*model.Outcome)) error {
	interimErr := store.Interim(id, first, last, func(o *model.Outcome) error {
		visit(o)
		return nil
	})
	historyErr := store.History(id, first, last, func(outcomes []*model.Outcome) error {
		for _, o := range outcomes {
			visit(o)
		}
		return nil
	})
	return errors.Join(interimErr, historyErr)
}

// neighbourhoods yields each row of elements that the store reads at once anyway.
func neighbourhoods(elements model.IndexSet) iter.Seq[model.IndexSet] {
	const near = 1024
	return func(yield func(model.IndexSet) bool) {
		var row model.IndexSet
		last := elements.Min()
		for index := range elements.All() {
			if index-last > near {
				if !yield(row) {
					return
				}
				row = model.IndexSet{}
			}
			row.Add(index)
			last = index
		}
		if !row.Empty() {
			yield(row)
		}
	}
}

func (j *pastJob) meet(o *model.Outcome) {
	j.job = o.Job
	j.life = j.life.With(acct.LifeOf(o))
}

func (j *pastJob) meetStored(o *model.Outcome) {
	j.meet(o)
	j.isStored = true
}

func (j *pastJob) index(e *entry) {
	elements := service.ElementsOf(&e.Outcome)
	j.seen.Merge(elements)
	if elements.Len() > 1 {
		j.several = append(j.several, e)
	} else {
		j.single[elements.Min()] = append(j.single[elements.Min()], e)
	}
}

// entries yields each once.
func (j *pastJob) entries(yield func(*entry) bool) {
	for _, e := range j.several {
		if !yield(e) {
			return
		}
	}
	for _, index := range slices.Sorted(maps.Keys(j.single)) {
		for _, e := range j.single[index] {
			if !yield(e) {
				return
			}
		}
	}
}

// entriesOf yields those of one element.
func (j *pastJob) entriesOf(index model.Index) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, e := range j.several {
			if e.Unstarted.Has(index) && !yield(e) {
				return
			}
		}
		for _, e := range j.single[index] {
			if !yield(e) {
				return
			}
		}
	}
}

func (j *pastJob) isEmpty() bool { return j.job == nil }

// isImportOf is false of a job that the cluster has run itself, which is never added to.
func (j *pastJob) isImportOf(user model.UserName) bool {
	return !j.isEmpty() && j.job.Imported && j.job.User == user
}

// goesOnWith reports whether a record is of this job.
func (j *pastJob) goesOnWith(r *acct.Record) bool {
	return j.isImportOf(r.Job.User) && r.Shares(j.life)
}

// dropKnown takes from a record the elements of which the job has it already, and reports whether those are all.
func (j *pastJob) dropKnown(r *acct.Record) bool {
	if j.isEmpty() || j.job.User != r.Job.User {
		return false
	}
	if r.Unstarted.Len() > 1 {
		for _, e := range j.several {
			if isSame(e, r) {
				r.Unstarted.Subtract(e.Unstarted)
			}
		}
		if r.Unstarted.Empty() {
			return true
		}
	}
	elements := service.ElementsOf(&r.Outcome)
	// Of LSF's ends without a run, history keeps none that another has followed.
	givesWay := !r.Unstarted.Empty() && !r.IsOfScoria() && j.goesOnWith(r)
	var known model.IndexSet
	for index := range elements.Intersection(j.seen).All() {
		for e := range j.entriesOf(index) {
			if isSame(e, r) || givesWay && isFinished(e) && e.end() > r.Exit.At {
				known.Add(index)
			}
		}
	}
	if known.Equal(elements) {
		return true
	}
	r.Unstarted.Subtract(known)
	return false
}

// isSame takes an entry and a record of one element.
func isSame(e *entry, r *acct.Record) bool {
	_, end := r.Extent()
	if e.Charge.Begin != r.Charge.Begin || e.end() != end {
		return false
	} else if !r.IsOfScoria() { // its sequel and attempt may have been settled otherwise
		return e.Exit.Code == r.Exit.Code && e.Exit.Reason == r.Exit.Reason
	}
	return e.Sequel == r.Sequel && e.Run.ID.Attempt == r.Run.ID.Attempt && e.Charge.Account == r.Charge.Account
}
