package listing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Targets returns the elements that a control is for, and the reference by which each result names them.
// A filter without ids selects only live ones.
func (s *Service) Targets(
	ctx context.Context, caller service.Caller, in api.JobControl,
) ([]model.Target, []api.JobRef, error) {
	sel, err := s.newSelection(ctx, caller, in.JobFilter)
	if err != nil {
		return nil, nil, err
	} else if len(sel.targets) > 0 {
		return sel.targets, in.Jobs, nil
	}
	var targets []model.Target
	if sel.hosts == nil && sel.elements.Empty() && in.Action != api.Requeue && in.Action != api.Resume {
		sel.skim = func(id, _ model.JobID) bool {
			targets = append(targets, model.Target{Job: id})
			return true
		}
	}
	err = sel.eachLive(ctx, s.core, false, func(_ jobKey, view *query.JobView) error {
		target := model.Target{Job: view.Job.ID}
		for part := range view.Each {
			sel.addControlled(&target.Elements, part, in.Action)
		}
		if target.Elements.Empty() {
			return nil
		}
		if sel.skim != nil && target.Elements.Len() == view.Pending.Len()+view.Held.Len()+len(view.Runs) {
			target.Elements = model.IndexSet{} // the job itself is meant
		}
		targets = append(targets, target)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(targets, func(a, b model.Target) int { return cmp.Compare(a.Job, b.Job) })
	if in.Latest {
		targets = targets[max(0, len(targets)-1):]
	}
	refs := convert.Each(targets, func(t model.Target) api.JobRef { return api.JobRef{ID: api.JobID(t.Job)} })
	return targets, refs, nil
}

// addControlled takes resuming to be about those that are stopped, and requeueing about those that have started.
func (sel *selection) addControlled(to *model.IndexSet, view *query.JobView, action api.JobAction) {
	resuming := action == api.Resume
	if action != api.Requeue {
		to.Merge(sel.keepWithoutRun(view.Held, model.IndexSet{}))
	}
	if action != api.Requeue && !resuming {
		to.Merge(sel.keepWithoutRun(view.Pending, model.IndexSet{}))
	}
	for i := range view.Runs {
		if r := &view.Runs[i]; sel.keepsRun(r, model.IndexSet{}) && (r.Suspended || !resuming) {
			to.Add(r.ID.Index)
		}
	}
}

// Past is the finished elements that a filter selects.
type Past struct {
	// Jobs may have some, and rise unless the filter has named them.
	Jobs []model.Target
	sel  *selection
}

// Past looks among the jobs that the filter names, or else among those that finished within CLEAN_PERIOD.
func (s *Service) Past(ctx context.Context, caller service.Caller, f api.JobFilter) (Past, error) {
	sel, err := s.newSelection(ctx, caller, f)
	if err != nil {
		return Past{}, err
	}
	past := Past{Jobs: sel.targets, sel: sel}
	if len(sel.targets) > 0 {
		return past, nil
	}
	ids, err := finishedSince(s.core, model.TimeOf(time.Now().Add(-s.core.Config().CleanPeriod)), sel.users.Only())
	for id := range ids.all {
		past.Jobs = append(past.Jobs, model.Target{Job: model.JobID(id)})
	}
	return past, err
}

// Among returns those of an outcome's elements that are selected of one of the Jobs.
func (p Past) Among(o *model.Outcome, target model.Target) model.IndexSet {
	switch {
	case !p.sel.matchesOutcome(o):
	case !o.Unstarted.Empty():
		return p.sel.keepWithoutRun(o.Unstarted, target.Elements)
	case p.sel.keepsRun(&o.Run, target.Elements):
		return model.Indices(o.Run.ID.Index)
	}
	return model.IndexSet{}
}
