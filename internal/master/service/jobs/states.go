package jobs

import (
	"context"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var errOtherState = api.Errorf(api.BadRequest, "Job is in another state")

// controlInStates is Control for one that has OnlyStates. A job in another state is an error only if it is named.
func (s *Service) controlInStates(
	ctx context.Context, caller service.Caller, in api.JobControl, act action,
) ([]api.JobResult, error) {
	if in.Latest {
		return nil, api.Errorf(api.BadRequest, `"only_states" cannot be given with "latest"`)
	}
	unfinished := []api.State{api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown}
	for _, state := range in.OnlyStates {
		if !slices.Contains(unfinished, state) {
			return nil, api.Errorf(api.BadRequest, "%.40q is not a state of an unfinished job", state)
		}
	}
	states := slices.Compact(slices.Sorted(slices.Values(in.OnlyStates)))
	results, err := s.forEachInPieces(ctx, caller, in, onlyIn(states, act))
	return slices.DeleteFunc(results, func(r api.JobResult) bool {
		return in.All && r.Error != nil && *r.Error == *errOtherState
	}), err
}

// onlyIn looks at a job's state in the same step as it acts, so that a job which has just started is not taken for one
// that waits.
func onlyIn(states []api.State, act action) action {
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		target := targets[0]
		if view := &c.Query().JobsByID(targets[:1], false, 1)[0]; view.Job != nil {
			target.Elements = filter.Narrow(listing.ElementsIn(view, states), target.Elements)
			if target.Elements.Empty() {
				return []error{errOtherState}, nil
			}
		}
		return act(c, []model.Target{target})
	}
}
