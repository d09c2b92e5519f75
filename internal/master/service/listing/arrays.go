package listing

import (
	"context"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// liveArrays lists a summary of each that has an element in a wanted state.
func (l *listing) liveArrays(ctx context.Context) error {
	return l.eachLive(ctx, l.core, l.query.Explain, func(key jobKey, view *query.JobView) error {
		l.seen.whole.add(key)
		counts := map[api.State]int{
			api.Pending: view.Pending.Len(), api.Held: view.Held.Len(), api.Done: view.Done, api.Exited: view.Exited,
		}
		for r := range view.Runs {
			counts[stateOf(&view.Runs[r])]++
		}
		return l.addArray(key, view.Job, view, counts)
	})
}

func (l *listing) finishedArrays(ctx context.Context) error {
	return l.eachPast(ctx, func(key jobKey, _ model.Time) error { return l.finishedArray(key) })
}

func (l *listing) finishedArray(key jobKey) error {
	var job *model.Job
	var seen bool
	counts := map[api.State]int{}
	err := l.core.Outcomes(model.Target{Job: l.target(key).Job}, func(o *model.Outcome) error {
		if job == nil || o.Job.Variant == 0 {
			job = o.Job
		}
		seen = seen || l.viewer.seesOutcome(o)
		counts[finalState(o.Exit)] += max(1, o.Unstarted.Len())
		return nil
	})
	if err != nil || !seen || !l.matches(job) {
		return err
	}
	return l.addArray(key, job, nil, counts)
}

// addArray takes no view for one that has finished.
func (l *listing) addArray(key jobKey, job *model.Job, view *query.JobView, counts map[api.State]int) error {
	wanted := false
	for state, count := range counts {
		wanted = wanted || count > 0 && l.wants(state)
	}
	if job.Array == nil || !wanted {
		return nil
	}
	if len(l.targets) > 0 {
		l.listed[key] = model.Indices(0)
		l.listed[key].Merge(l.wanted(key))
	}
	summary := api.ArraySummary{Job: describe(l.viewer, job), Counts: counts}
	if pending := counts[api.Pending] > 0; view != nil && (pending || len(view.Runs) > 0) {
		ahead := l.forecaster.prospectOf(view, job, listed{pending: pending, allRuns: l.wanted(key).Empty()})
		summary.Job = ahead.addToSummary(summary.Job, pending)
	}
	return l.emit(api.Entry{Array: &summary})
}
