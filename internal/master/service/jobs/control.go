package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Control kills, stops, resumes, requeues or signals the jobs that it selects.
func (s *Service) Control(ctx context.Context, caller service.Caller, in api.JobControl) ([]api.JobResult, error) {
	act, err := actionOf(caller.Actor(), in)
	if err != nil {
		return nil, err
	}
	return s.forEach(ctx, caller, in, depend.Lookup{}, act)
}

// action deals with the first few targets, and returns a result for each of those.
type action func(*scheduler.Cluster, []model.Target) ([]error, error)

// forEach applies an action to the jobs that a control selects, a bounded batch at a time.
func (s *Service) forEach(
	ctx context.Context, caller service.Caller, in api.JobControl, lookup depend.Lookup, act action,
) ([]api.JobResult, error) {
	switch named := len(in.Jobs) > 0; {
	case in.All && (named || in.Latest):
		return nil, api.Errorf(api.BadRequest, `"all" cannot be given with "jobs" or "latest"`)
	case !named && !in.All && !in.Latest:
		return nil, api.Errorf(api.BadRequest,
			`"jobs" is empty or missing: name some, or set "all" for every job that matches, or "latest" for the newest`)
	}
	targets, refs, err := s.listing.Targets(ctx, caller, in)
	if err != nil {
		return nil, err
	}
	named := convert.Each(in.Jobs, func(ref api.JobRef) model.JobID { return model.JobID(ref.ID) })
	hidden, err := s.listing.Hidden(ctx, caller, named)
	if err != nil {
		return nil, err
	}
	results := []api.JobResult{}
	for len(results) < len(targets) {
		refusals, err := askUntilReady(ctx, s, lookup, func(c *scheduler.Cluster) ([]error, error) {
			return act(c, targets[len(results):])
		})
		if err != nil {
			return nil, err
		}
		for _, refusal := range refusals {
			i := len(results)
			result := api.JobResult{Job: refs[i]}
			if refusal != nil && hidden[targets[i].Job] {
				result.Error = api.Errorf(api.NoSuchJob, "No matching job found")
			} else {
				result.Error = s.explainRefusal(targets[i], service.APIError(refusal))
			}
			results = append(results, result)
		}
	}
	return results, nil
}

var controls = map[api.JobAction]model.Control{
	api.Kill: model.Kill, api.Finish: model.Finish, api.Remove: model.Remove, api.Requeue: model.Requeue,
	api.Stop: model.Stop, api.Resume: model.Resume,
}

// actionOf makes controls of the signals that change a job's state, so that the
// state shown stays true.
func actionOf(by model.Actor, in api.JobControl) (action, error) {
	control, isControl := controls[in.Action]
	switch signal := in.Signal; {
	case in.Action != api.Signal && signal != "":
		return nil, api.Errorf(api.BadRequest, "Only the action %q takes a signal", api.Signal)
	case isControl:
	case slices.Contains([]string{"STOP", "TSTP", "TTIN", "TTOU"}, signal): // the kernel would drop the last three
		control = model.Stop
	case signal == "CONT":
		control = model.Resume
	case in.Action != api.Signal:
		return nil, api.Errorf(api.BadRequest, "%q is not an action", in.Action)
	case !slices.Contains(api.Signals(), signal):
		return nil, api.Errorf(api.BadRequest, "%s: Illegal signal value", signal)
	default:
		return func(c *scheduler.Cluster, targets []model.Target) (results []error, _ error) {
			for before := c.Untaken(); len(results) < len(targets) &&
				len(results)+c.Untaken()-before < service.BatchSize; {
				results = append(results, c.Signal(by, targets[len(results)], model.Signal(signal)))
			}
			return results, nil
		}, nil
	}
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		return c.ControlMany(by, targets, control, service.BatchSize), nil
	}, nil
}

// explainRefusal tells a job that has finished from one that never was, which
// the core cannot.
func (s *Service) explainRefusal(target model.Target, refusal *api.Error) *api.Error {
	if refusal == nil || refusal.Code != api.NoSuchJob {
		return refusal
	}
	err := s.core.Outcomes(target, func(o *model.Outcome) error {
		if filter.Narrow(service.ElementsOf(o), target.Elements).Empty() {
			return nil
		}
		return api.Errorf(api.AlreadyFinished, "Job has already finished")
	})
	return cmp.Or(service.APIError(err), refusal)
}
