package transfer

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// add takes a record that the job lacks.
func (j *pastJob) add(r *acct.Record) {
	o := r.Outcome
	o.Job = j.summaryLike(o.Job)
	j.meet(&o)
	if o.Unstarted.Empty() {
		o.Run.ID.Job = j.id
		j.addOne(&entry{Outcome: o}, o.Run.ID.Index, r.IsExact)
		return
	}
	fresh := o.Unstarted.Without(j.seen)
	for index := range o.Unstarted.Intersection(j.seen).All() {
		o.Unstarted = model.Indices(index)
		j.addOne(&entry{Outcome: o}, index, r.IsExact)
	}
	if !fresh.Empty() {
		o.Unstarted = fresh
		j.keep(&entry{Outcome: o})
	}
}

// summaryLike lets like elements share one, which is then stored once. It keeps the job's first time of submission,
// which LSF may change at a requeue.
func (j *pastJob) summaryLike(own *model.Job) *model.Job {
	own.ID = j.id
	if j.isEmpty() {
		return own
	}
	own.SubmittedAt = min(own.SubmittedAt, j.job.SubmittedAt)
	if reflect.DeepEqual(own, j.job) {
		return j.job
	}
	return own
}

// addOne is for an element that may have other records, earlier or later.
func (j *pastJob) addOne(e *entry, index model.Index, isExact bool) {
	others := slices.SortedStableFunc(j.entriesOf(index), func(a, b *entry) int {
		return cmp.Compare(a.end(), b.end())
	})
	before := 0
	for before < len(others) && others[before].end() <= e.end() {
		before++
	}
	earlier, later := others[:before], others[before:]
	if !isExact {
		carryOver(e, earlier, later)
	}
	if e.Sequel == model.Finished {
		noteRequeues(e, earlier)
		j.supersede(e, index, earlier, later)
	}
	j.keep(e)
}

// carryOver gives a record of LSF's what follows from its element's others.
func carryOver(e *entry, earlier, later []*entry) {
	if len(earlier) > 0 {
		follow(e, earlier[len(earlier)-1])
	}
	if e.Sequel == model.Requeued && len(later) > 0 && later[0].Charge.IsFirst {
		// The files came out of order, and the job has been counted as started.
		e.Charge.IsFirst = false
		e.Run.ID.Attempt = max(1, later[0].Run.ID.Attempt)
	}
}

func follow(e, last *entry) {
	c := &e.Charge
	attempt := max(last.Run.ID.Attempt, last.LastAttempt)
	if e.Unstarted.Empty() {
		e.Run.ID.Attempt = attempt + 1
	} else {
		e.LastAttempt = attempt
	}
	if last.Sequel == model.Finished {
		c.Wait = min(c.Wait, max(0, c.Begin.Sub(last.end()))) // as after a rerun
		return
	}
	c.HasRun = true
	c.IsFirst = false
	c.Wait = last.Charge.Wait
	if e.Unstarted.Empty() {
		e.Run.Requeued = last.Exit.Reason
	}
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
				model.Note{At: run.Exit.At, Kind: model.NoteRequeued, Detail: run.Exit.Reason.String()})
		}
	}
	if e.Unstarted.Empty() {
		e.Run.Notes = notes.With(e.Run.Notes...)
	} else {
		e.Notes = notes
	}
}

func isFinished(e *entry) bool { return e.Sequel == model.Finished }

// supersede leaves only the last of an element's ends standing.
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
	for _, e := range j.added {
		if n := len(past.Outcomes); n > 0 && endedAlike(&past.Outcomes[n-1], &e.Outcome) {
			past.Outcomes[n-1].Unstarted.Merge(e.Unstarted)
			continue
		}
		past.Outcomes = append(past.Outcomes, e.Outcome)
		past.Outcomes[len(past.Outcomes)-1].Unstarted = e.Unstarted.Clone()
	}
	if last := j.standing.Last.Job; last != nil {
		j.standing.HasSeveral = j.standing.HasSeveral || last.Array != nil
		past.Jobs = append(past.Jobs, j.standing)
	}
}

func endedAlike(a, b *model.Outcome) bool {
	neverRan := func(o *model.Outcome) bool { return !o.Charge.HasRun && o.LastAttempt == 0 && !o.Superseded }
	return a.Job == b.Job && neverRan(a) && neverRan(b) && a.Exit == b.Exit && a.Charge.Account == b.Charge.Account
}
