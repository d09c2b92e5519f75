package query

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// JobView is a live job, and why its pending elements wait.
type JobView struct {
	model.JobState
	// NeverMet has those of Unmet whose dependency can never be met.
	NeverMet model.IndexSet
	// Requirement is as in a model.Run, for the elements that wait.
	Requirement string
	// Reasons are of the elements that are Pending and not Unmet.
	Reasons []pend.Reason
	// Awaited has what its paused runs lack to go on.
	Awaited map[model.Index][]pend.Reason
	// Parts is nil unless the job has variants. Then it has a view of each that is wanted, by their places in line, and
	// only those have reasons and a requirement.
	Parts []JobView
}

// Each yields its Parts, or else the view itself.
func (v *JobView) Each(yield func(*JobView) bool) {
	if v.Variants == nil {
		yield(v)
		return
	}
	for i := range v.Parts {
		if !yield(&v.Parts[i]) {
			return
		}
	}
}

// Keep drops the Parts that do not match, and reports whether anything does.
func (v *JobView) Keep(match func(*model.Job) bool) bool {
	if v.Variants == nil {
		return match(v.Job)
	}
	v.Parts = slices.DeleteFunc(v.Parts, func(part JobView) bool { return !match(part.Job) })
	return len(v.Parts) > 0
}

// JobQuery selects live jobs.
type JobQuery struct {
	// User, if set, limits the search to one user's jobs, through an index.
	User model.UserName
	// Match, if set, is asked about each job, which it must not keep.
	Match func(*model.Job) bool
	// Resource, if set, limits it to the jobs that reserve that.
	Resource model.ResourceName
	// Skim, if set, is told of each matching job that has neither runs nor variants. If it returns true, Jobs makes
	// no view of it.
	Skim func(id, place model.JobID) bool
	// Explain asks for Reasons.
	Explain bool
}

// matches reports whether any variant does that has elements.
func (q *JobQuery) matches(j *jobs.Job, scratch *model.Job) bool {
	for v := range j.Variants {
		*scratch = v.Copy()
		if !v.IsEmpty() && q.matchesVariant(v, scratch) {
			return true
		}
	}
	return false
}

func (q *JobQuery) matchesVariant(v *jobs.Job, whole *model.Job) bool {
	return (q.Match == nil || q.Match(whole)) && (q.Resource == "" || v.Request().Reserves(q.Resource))
}

// narrow drops the parts of a job's view that do not match.
func (q *JobQuery) narrow(view JobView, store *jobs.Store) JobView {
	view.Parts = slices.DeleteFunc(view.Parts, func(part JobView) bool {
		return !q.matchesVariant(store.Variant(model.VariantID{Job: part.Job.ID, Variant: part.Job.Variant}), part.Job)
	})
	return view
}

// IsLive reports whether a job has elements that have yet to finish.
func (r *Reader) IsLive(id model.JobID) bool { return r.core.Jobs.Get(id) != nil }

// LiveJob returns a copy of a job, if it is live.
func (r *Reader) LiveJob(id model.JobID) (_ model.Job, isLive bool) {
	j := r.core.Jobs.Get(id)
	if j == nil {
		return model.Job{}, false
	}
	return j.Copy(), true
}

// JobsByID returns a view for each of the first few targets, visiting about budget jobs and runs.
// The view of a job that is not live is zero. That of some elements may lack the runs of the others.
func (r *Reader) JobsByID(targets []model.Target, explain bool, budget int) (page []JobView) {
	e := r.newExplainer(explain)
	for _, target := range targets {
		var view JobView
		if j := r.core.Jobs.Get(target.Job); j != nil {
			view = e.view(j, target.Elements)
		}
		page = append(page, view)
		budget--
		if budget <= e.effort {
			break
		}
	}
	return page
}

// Jobs returns a page of the matching jobs with ids above after, visiting about budget jobs and runs.
// Next is the after of the following page, or zero.
func (r *Reader) Jobs(q JobQuery, after model.JobID, budget int) (page []JobView, next model.JobID) {
	e := r.newExplainer(q.Explain)
	scratch := new(model.Job)
	r.core.Jobs.Of(q.User).Ascend(after+1, func(id model.JobID, j *jobs.Job) bool {
		maySkim := q.Skim != nil && j.RunCount() == 0 && !j.HasVariants()
		if q.matches(j, scratch) && (!maySkim || !q.Skim(id, j.Position().Place)) {
			page = append(page, q.narrow(e.view(j, model.IndexSet{}), r.core.Jobs))
		}
		budget--
		if budget <= e.effort {
			next = id
		}
		return next == 0
	})
	return page, next
}

// RunCount returns that of a job, which may have finished.
func (r *Reader) RunCount(id model.JobID) int {
	if j := r.core.Jobs.Get(id); j != nil {
		return j.RunCount()
	}
	return 0
}

// Pieces divides the live elements of a target so that none has more than most runs. The first has all that wait, or
// those would start in the room that the others leave.
func (r *Reader) Pieces(target model.Target, most int) []model.Target {
	j := r.core.Jobs.Get(target.Job)
	live := j.LiveAmong(target.Elements)
	if live.Empty() {
		return []model.Target{target}
	}
	pieces := []model.Target{{Job: target.Job, Elements: live.Clone()}}
	seen := 0
	for run := range j.RunsAmong(live) {
		if seen/most == len(pieces) {
			pieces = append(pieces, model.Target{Job: target.Job})
		}
		if seen >= most {
			pieces[seen/most].Elements.Add(run.ID.Index)
		}
		seen++
	}
	for _, later := range pieces[1:] {
		pieces[0].Elements.Subtract(later.Elements)
	}
	return pieces
}
