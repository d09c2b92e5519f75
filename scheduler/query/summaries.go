package query

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// JobSummary is a live job in brief.
type JobSummary struct {
	Job *model.Job
	// View is of an array's foremost elements that wait and match, and zero if there are none. Of any other job it is
	// whole.
	View JobView
	// Counts are of all its elements, and Found is of the live ones that are selected.
	Counts   model.PhaseCounts
	Found    Found
	WasRerun bool
	// rest is nil once all its runs have been looked at.
	rest *unsifted
}

// unsifted is an array's runs from an index on, but for those of the elements that were counted while they waited.
type unsifted struct {
	from   model.Index
	waited model.IndexSet
}

// IsPartial says that it has more runs than the budget allowed for, and is of no use until Continue has got to all.
func (s *JobSummary) IsPartial() bool { return s.rest != nil }

// SummaryQuery selects the live jobs that have a live element which passes its Sieve. If finished elements could, it
// selects those that have any in a wanted phase too: only history can tell more of them.
type SummaryQuery struct {
	JobQuery
	Sieve
	// Among, unless it is nil, has the only jobs to look at, by falling id.
	Among []model.JobID
	// Superseded takes a job that has been rerun to have elements in both finished phases.
	Superseded bool
	// MayHaveMatched, if set, selects a job whose live elements do not match, for those that have finished.
	MayHaveMatched func(*model.Job) bool

	// keys are as of the first call that is given the query.
	keys map[*pending.Shard]ReasonKey
}

// Summaries returns up to limit of the matching jobs with ids below before, the newest first, visiting about budget
// jobs and runs. It has looked at all whose ids are at least reached, which is zero at the end.
func (r *Reader) Summaries(
	q *SummaryQuery, before model.JobID, limit, budget int,
) (page []JobSummary, reached model.JobID) {
	s := r.newSifter(q)
	r.descend(q, before, func(id model.JobID, j *jobs.Job) bool {
		if summary, selected := s.summarise(j, budget); selected {
			page = append(page, summary)
		}
		if s.effort >= budget || len(page) == limit {
			reached = id
		}
		return reached == 0
	})
	return page, reached
}

// InLine is Summaries for a query that has an Ahead, in the order of service and from a position in that on. An array
// is at the place of its foremost elements. Next is the position at which to go on, or zero at the end.
func (r *Reader) InLine(q *SummaryQuery, from, limit, budget int) (page []JobSummary, next int) {
	s := r.newSifter(q)
	next = from
	for e := range s.line.From(from) {
		next++
		s.effort++
		if e != nil && s.isForemost(e) {
			if summary, selected := s.summarise(s.Jobs.Get(e.ID), budget); selected {
				page = append(page, summary)
			}
		}
		if s.effort >= budget || len(page) == limit {
			return page, next
		}
	}
	return page, 0
}

// isForemost reports whether no other variant of its job is before it in the line.
func (s *sifter) isForemost(e *pending.Entry) bool {
	for v := range s.Jobs.Get(e.ID).Variants {
		s.effort++
		if s.line.Has(&v.Entry) && s.line.Compare(&v.Entry, e) < 0 {
			return false
		}
	}
	return true
}

// Continue looks at about budget more runs of a summary that IsPartial, unless the job has finished meanwhile.
// Each element counts as it was when it was looked at.
func (r *Reader) Continue(q *SummaryQuery, summary *JobSummary, budget int) (isLive bool) {
	j := r.core.Jobs.Get(summary.Job.ID)
	if j == nil {
		return false
	}
	s := r.newSifter(q)
	s.takeUp(j)
	s.siftRuns(j, summary, *summary.rest, budget)
	return true
}

func (s *sifter) summarise(j *jobs.Job, budget int) (summary JobSummary, selected bool) {
	if !s.takeUp(j) && !s.mayHaveMatched(j) {
		return summary, false
	}
	var foremost *jobs.Job
	for v := range j.Variants {
		if s.variants[v] && v.Waits() {
			s.siftWaiting(v, &summary.Found)
			foremost = firstOf(foremost, v)
		}
	}
	if summary.Found.IsEmpty() && !s.wantsEndsOf(j) && !s.mayPassRunsOf(j) {
		return summary, false
	}
	s.siftRuns(j, &summary, unsifted{}, budget)
	if summary.Found.IsEmpty() && !s.wantsEndsOf(j) && !summary.IsPartial() {
		return summary, false
	}
	summary.Job = j.Whole()
	summary.WasRerun = j.WasRerun()
	if j.Template.Array == nil {
		summary.View = s.view(j, model.IndexSet{})
	} else if foremost != nil {
		summary.View = s.viewOfWaiting(foremost)
	}
	return summary, true
}

// siftRuns looks at one at least, and completes the Counts if it gets to the last.
func (s *sifter) siftRuns(j *jobs.Job, summary *JobSummary, rest unsifted, budget int) {
	isFirst := !summary.IsPartial()
	if isFirst {
		countWaiting(j, &summary.Counts)
	}
	begun := false
	for r := range j.RunsFrom(rest.from) {
		if begun && s.effort >= budget {
			if isFirst {
				rest.waited = waitingOf(j)
			}
			summary.rest = &unsifted{r.ID.Index, rest.waited}
			return
		}
		begun = true
		s.effort++
		if !rest.waited.Has(r.ID.Index) {
			summary.Counts[r.Phase()]++
			s.siftRun(r, &summary.Found)
		}
	}
	summary.rest = nil
	countFinished(j, &summary.Counts)
}

func countWaiting(j *jobs.Job, counts *model.PhaseCounts) {
	for v := range j.Variants {
		_, _, held := v.WaitingSets()
		counts[model.PhaseHeld] += held.Len()
	}
	counts[model.PhasePending] = j.Waiting() - counts[model.PhaseHeld]
}

func waitingOf(j *jobs.Job) (all model.IndexSet) {
	for v := range j.Variants {
		free, unmet, held := v.WaitingSets()
		all.Merge(free)
		all.Merge(unmet)
		all.Merge(held)
	}
	return all
}

// countFinished leaves out as many as have finished since they were counted as live.
func countFinished(j *jobs.Job, counts *model.PhaseCounts) {
	done, exited := j.Finished()
	uncounted := j.Waiting() + j.RunCount() + done + exited
	for _, live := range counts {
		uncounted -= live
	}
	counts[model.PhaseExited] = min(exited, uncounted)
	counts[model.PhaseDone] = min(done, uncounted-counts[model.PhaseExited])
}

func (q *SummaryQuery) mayHaveMatched(j *jobs.Job) bool {
	return q.MayHaveMatched != nil && q.wantsEndsOf(j) && q.MayHaveMatched(new(j.Copy()))
}

func (q *SummaryQuery) wantsEndsOf(j *jobs.Job) bool {
	done, exited := j.Finished()
	if q.Superseded && j.WasRerun() {
		return q.MayPassFinished()
	}
	return done > 0 && q.MayPass(model.PhaseDone) || exited > 0 && q.MayPass(model.PhaseExited)
}

// descend visits the jobs that could match, through the narrowest index that there is.
func (r *Reader) descend(q *SummaryQuery, before model.JobID, visit func(model.JobID, *jobs.Job) bool) {
	const mostHosts = 64
	among := q.Among
	if among == nil && q.Hosts != nil && len(q.Hosts) <= mostHosts && !q.MayPassFinished() {
		among = r.jobsOn(q.Hosts)
	} else if among == nil {
		r.core.Jobs.Of(q.User).Descend(before-1, visit)
	}
	for _, id := range among {
		if id >= before {
			continue
		} else if j := r.core.Jobs.Get(id); j != nil && !visit(id, j) {
			return
		}
	}
}

// jobsOn returns those with a run on any of some hosts, by falling id.
func (r *Reader) jobsOn(names map[model.HostName]bool) []model.JobID {
	found := map[model.JobID]bool{}
	for name := range names {
		if h := r.core.Hosts.Get(name); h != nil {
			for _, held := range h.Allocations() {
				found[held.Run.ID.Job] = true
			}
		}
	}
	ids := slices.Sorted(maps.Keys(found))
	slices.Reverse(ids)
	return ids
}
