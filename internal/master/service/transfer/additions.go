package transfer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// add takes a record that the job lacks.
func (j *pastJob) add(e entry, isOfScoria bool) {
	e.Job = j.summaryLike(e.Job, e.Job.SubmittedAt)
	j.meet(&e.Outcome)
	if e.Unstarted.Empty() {
		e.Run.ID.Job = j.id
		j.addOne(&e, e.Run.ID.Index, isOfScoria)
		return
	}
	fresh := e.Unstarted.Without(j.seen)
	for index := range e.Unstarted.Intersection(j.seen).All() {
		e.Unstarted = model.Indices(index)
		j.addOne(new(e), index, isOfScoria)
	}
	if !fresh.Empty() {
		e.Unstarted = fresh
		j.keep(&e)
	}
}

// summarySource is a summary from a record or from history, with the time of submission that it is to have.
type summarySource struct {
	job         *model.Job
	submittedAt model.Time
}

// summaryLike returns one under the job's id. Like elements share it, so that it is stored once.
func (j *pastJob) summaryLike(other *model.Job, submittedAt model.Time) *model.Job {
	source := summarySource{other, submittedAt}
	if j.summaries[source] == nil {
		own := new(*other)
		own.ID = j.id
		own.SubmittedAt = submittedAt
		if reflect.DeepEqual(own, j.job) {
			own = j.job
		}
		j.summaries[source] = own
	}
	return j.summaries[source]
}

// addOne is for an element that may have other records, earlier or later.
func (j *pastJob) addOne(e *entry, index model.Index, isOfScoria bool) {
	if !isOfScoria {
		if j.seen.Has(index) {
			j.unsettled.Add(index)
		}
		j.keep(e)
		return
	}
	others := slices.SortedStableFunc(j.entriesOf(index), func(a, b *entry) int {
		return cmp.Compare(a.end(), b.end())
	})
	before := 0
	for before < len(others) && others[before].end() <= e.end() {
		before++
	}
	earlier, later := others[:before], others[before:]
	if e.Sequel == model.Finished {
		noteRequeues(e, earlier)
		j.supersede(e, index, earlier, later)
	}
	j.keep(e)
}

// noteRequeues has bhist tell of the runs that led up to an end.
func noteRequeues(e *entry, earlier []*entry) {
	var notes model.Notes
	for _, run := range earlier {
		switch run.Sequel {
		case model.Finished:
			notes = nil
		case model.Requeued:
			notes = notes.With(
				model.Note{
					At: run.Run.AssignedAt, Kind: model.NoteDispatched, Detail: string(run.Run.Host),
					Slots: run.Run.Slots,
				},
				model.Note{At: run.Exit.At, Kind: model.NoteRequeued, Detail: whyRequeued(run.Exit)})
		}
	}
	if e.Unstarted.Empty() {
		e.Run.Notes = notes.With(e.Run.Notes...)
	} else {
		e.Notes = notes
	}
}

// whyRequeued says how the run ended, if LSF has given no reason.
func whyRequeued(exit model.Exit) string {
	if exit.Reason == model.EndedByItself && exit.Code != model.NoExitCode {
		return cmp.Or(exit.Detail, fmt.Sprint("exit code ", exit.Code))
	}
	return cmp.Or(exit.Reason.String(), exit.Detail, "TERM_UNKNOWN")
}

func isFinished(e *entry) bool { return e.Sequel == model.Finished }

// supersede leaves only the last end standing of an element that Scoria has rerun.
func (j *pastJob) supersede(e *entry, index model.Index, earlier, later []*entry) {
	if slices.ContainsFunc(later, isFinished) {
		e.Superseded = true
		j.standing.HasSeveral = true
		return
	}
	for _, old := range slices.Backward(earlier) {
		if isFinished(old) {
			j.retire(old, index)
			return
		}
	}
}

func (j *pastJob) retire(old *entry, index model.Index) {
	j.standing.HasSeveral = true
	j.count(old.Exit, -1)
	switch {
	case old.isStored:
		j.standing.Superseded.Add(index)
	case old.Unstarted.Len() > 1:
		part := &entry{Outcome: old.Outcome}
		part.Unstarted = model.Indices(index)
		part.Superseded = true
		old.Unstarted.Remove(index)
		j.keep(part)
	default:
		old.Superseded = true
	}
}

func (j *pastJob) keep(e *entry) {
	j.index(e)
	j.added = append(j.added, e)
	if !isFinished(e) || e.Superseded {
		return
	}
	j.count(e.Exit, service.ElementsOf(&e.Outcome).Len())
	if e.Exit.At >= j.standing.Last.Exit.At {
		j.standing.Last = e.Outcome
	}
}

func (j *pastJob) count(exit model.Exit, elements int) {
	if exit.Succeeded() {
		j.standing.Done += elements
	} else {
		j.standing.Exited += elements
	}
}

// addTo gives up all that has been added. Elements that ended together without a run become one outcome again.
func (j *pastJob) addTo(past *model.Import) {
	if len(j.added) == 0 {
		return
	}
	for index := range j.unsettled.All() {
		j.settle(index)
	}
	for _, e := range j.added {
		switch {
		case e.isTakenBack:
		case e.isRestated:
			past.Restated = appendOutcome(past.Restated, e.Outcome)
		default:
			past.Outcomes = appendOutcome(past.Outcomes, e.Outcome)
		}
	}
	if last := j.standing.Last.Job; last != nil && last.Array != nil {
		j.standing.HasSeveral = true
		// The last element may have been submitted anew, but the next import must know when the array's life began.
		j.standing.Last.Job = j.summaryLike(last, j.life.Begin())
	}
	past.Jobs = append(past.Jobs, j.standing)
}

func appendOutcome(all []model.Outcome, o model.Outcome) []model.Outcome {
	if n := len(all); n > 0 && endedAlike(&all[n-1], &o) {
		all[n-1].Unstarted.Merge(o.Unstarted)
		return all
	}
	o.Unstarted = o.Unstarted.Clone()
	return append(all, o)
}

func endedAlike(a, b *model.Outcome) bool {
	neverRan := func(o *model.Outcome) bool { return !o.Charge.HasRun && o.LastAttempt == 0 && !o.Superseded }
	return a.Job == b.Job && neverRan(a) && neverRan(b) && a.Exit == b.Exit && a.Charge.Account == b.Charge.Account
}
