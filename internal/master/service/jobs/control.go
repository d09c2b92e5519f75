package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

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
	if err := cmp.Or(err, convert.CheckRemark(in.Comment)); err != nil {
		return nil, err
	}
	if in.Comment != "" {
		act = act.withComment(caller.Actor(), in.Comment)
	}
	if len(in.OnlyStates) > 0 {
		return s.controlInStates(ctx, caller, in, act)
	}
	return s.forEachInPieces(ctx, caller, in, act)
}

func (s *Service) forEachInPieces(
	ctx context.Context, caller service.Caller, in api.JobControl, act action,
) ([]api.JobResult, error) {
	act = act.inPieces()
	// These come to the same whether or not a staged run has started, and a kill should not wait.
	isAlike := slices.Contains([]api.JobAction{api.Kill, api.Finish, api.Stop, api.Resume}, in.Action)
	if !isAlike || len(in.OnlyStates) > 0 {
		act = act.onceUnstaged(caller.Actor())
	}
	return s.forEach(ctx, caller, in, depend.Lookup{}, act)
}

// action takes a step with the first few targets, and returns a result for each that it has done with.
type action func(*scheduler.Cluster, []model.Target) ([]error, error)

// withComment is for an action that is done with a target in one step.
func (act action) withComment(by model.Actor, comment api.Text) action {
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		if refusal := c.Comment(by, targets[0], string(comment)); refusal != nil {
			return []error{refusal}, nil
		}
		return act(c, targets[:1])
	}
}

// forEach applies an action to the jobs that a control selects, in slices.
func (s *Service) forEach(
	ctx context.Context, caller service.Caller, in api.JobControl, lookup depend.Lookup, act action,
) ([]api.JobResult, error) {
	if err := checkChoice(in); err != nil {
		return nil, err
	}
	if len(in.Jobs) == 0 { // nobody has been told the ids of arrivals
		if err := s.awaitArrivals(ctx, caller); err != nil {
			return nil, err
		}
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
	refusals := make([]error, 0, len(targets))
	step := func(c *scheduler.Cluster) (done bool, err error) {
		if len(refusals) < len(targets) {
			var more []error
			more, err = act(c, targets[len(refusals):])
			refusals = append(refusals, more...)
		}
		return len(refusals) == len(targets), err
	}
	for err = s.untilReady(ctx, lookup, step); errors.Is(err, errInDoubt); err = s.untilReady(ctx, lookup, step) {
		time.Sleep(stagedPoll)
	}
	if err != nil {
		return nil, err
	}
	results := make([]api.JobResult, len(targets))
	for i, refusal := range refusals {
		results[i].Job = refs[i]
		if refusal != nil && hidden[targets[i].Job] {
			results[i].Error = api.Errorf(api.NoSuchJob, "No matching job found")
		} else {
			results[i].Error = s.explainRefusal(targets[i], service.APIError(refusal))
		}
	}
	return results, nil
}

func checkChoice(in api.JobControl) error {
	switch named := len(in.Jobs) > 0; {
	case in.All && (named || in.Latest):
		return api.Errorf(api.BadRequest, `"all" cannot be given with "jobs" or "latest"`)
	case !named && !in.All && !in.Latest:
		return api.Errorf(api.BadRequest,
			`"jobs" is empty or missing: name some, or set "all" for every job that matches, or "latest" for the newest`)
	}
	return nil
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
		return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
			return []error{c.Signal(by, targets[0], model.Signal(signal))}, nil
		}, nil
	}
	return controlling(by, control), nil
}

func controlling(by model.Actor, control model.Control) action {
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		return c.ControlMany(by, targets, control, service.StepSize), nil
	}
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
