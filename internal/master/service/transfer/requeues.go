package transfer

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// LSF logs each run as if it were its element's only one, and marks few requeues. So what a record means follows from
// the element's others: it waited until the first run, and has ended only once, with the last end.

// settle works that out for an element that has got a further record. From the first that this bears on, it replaces
// them all, so that history has them in order.
func (j *pastJob) settle(index model.Index) {
	all := slices.SortedFunc(j.entriesOf(index), inOrder)
	all = slices.DeleteFunc(all, func(e *entry) bool { return e.Sequel == model.Continued })
	var last *entry
	var submittedAt model.Time
	for _, e := range all {
		submittedAt = submittedAt.OrSooner(e.Job.SubmittedAt)
		if isFinished(e) {
			last = e
		}
	}
	first := slices.IndexFunc(all, func(e *entry) bool { return !e.isStored || isFinished(e) && e != last })
	if first < 0 {
		return
	}
	from := all[first].end()
	var runs []*entry
	for _, old := range all {
		e := old
		if old.end() >= from {
			e = j.takeBack(old, index, from)
			if old != last && !e.Unstarted.Empty() {
				continue // it has no charge, and was not the end
			}
			if e.Job.SubmittedAt != submittedAt {
				e.Job = j.summaryLike(e.Job, submittedAt)
			}
			place(e, runs, old == last)
			j.keep(e)
		}
		if e.Unstarted.Empty() {
			runs = append(runs, e)
		}
	}
	j.standing.HasSeveral = true
}

// inOrder settles ties too, since the log has only seconds. What may have been followed by more comes first.
func inOrder(a, b *entry) int {
	finality := func(e *entry) int {
		switch {
		case e.Exit.Reason.Requeues():
			return 0
		case e.Exit.Succeeded():
			return 2
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(a.end(), b.end()),
		cmp.Compare(cmp.Or(a.Charge.Begin, a.end()+1), cmp.Or(b.Charge.Begin, b.end()+1)),
		cmp.Compare(finality(a), finality(b)), cmp.Compare(a.Exit.Reason, b.Exit.Reason),
		cmp.Compare(a.Exit.Code, b.Exit.Code))
}

// takeBack returns a copy of one element's part of an entry, which then no longer counts.
func (j *pastJob) takeBack(old *entry, index model.Index, from model.Time) *entry {
	e := &entry{Outcome: old.Outcome, isRestated: old.isStored || old.isRestated}
	if !old.Unstarted.Empty() {
		e.Unstarted = model.Indices(index)
	}
	if isFinished(old) && !old.Superseded {
		j.count(old.Exit, -1)
	}
	if old.Unstarted.Len() > 1 {
		old.Unstarted.Remove(index)
	} else {
		old.isTakenBack = true
	}
	if old.isStored {
		j.standing.Withdrawn[index] = from
	}
	return e
}

// place gives a record what follows from the runs before it, and from whether it is the last end.
func place(e *entry, runs []*entry, isLast bool) {
	if len(runs) > 0 {
		follow(e, runs[len(runs)-1])
	}
	e.Run.Notes = slices.DeleteFunc(slices.Clone(e.Run.Notes), func(note model.Note) bool {
		return note.Kind == model.NoteDispatched || note.Kind == model.NoteRequeued
	})
	if isLast {
		noteRequeues(e, runs)
	} else {
		e.Sequel = model.Requeued
	}
}

func follow(e, run *entry) {
	e.Charge.HasRun = true
	e.Charge.IsFirst = false
	e.Charge.Wait = run.Charge.Wait
	if e.Unstarted.Empty() {
		e.Run.ID.Attempt = run.Run.ID.Attempt + 1
		e.Run.Requeued = run.Exit.Reason
	} else {
		e.LastAttempt = run.Run.ID.Attempt
	}
}
