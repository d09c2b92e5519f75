package query

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// JobSummary is a live job at a cost that is that of its runs, at most. The view of an array has none of those.
type JobSummary struct {
	JobView
	// Counts are of all its elements, and Found is of the live ones that are selected.
	Counts model.PhaseCounts
	Found  Found
}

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
}

// Summaries returns up to limit of the matching jobs with ids below before, the newest first, visiting about budget
// jobs and runs. It has looked at all whose ids are at least reached, which is zero at the end.
func (r *Reader) Summaries(
	q SummaryQuery, before model.JobID, limit, budget int,
) (page []JobSummary, reached model.JobID) {
	e := r.newExplainer(q.Explain)
	s := r.newSifter(&q)
	r.descend(&q, before, func(id model.JobID, j *jobs.Job) bool {
		if found, matches := s.sift(j); matches || q.mayHaveMatched(j) {
			budget -= j.RunCount()
			if !found.IsEmpty() || q.wantsEndsOf(j) {
				view := q.narrow(e.view(j, model.Indices(0)), r.core.Jobs)
				page = append(page, JobSummary{view, j.Counts(), found})
			}
		}
		budget--
		if budget <= e.effort || len(page) == limit {
			reached = id
		}
		return reached == 0
	})
	return page, reached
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
