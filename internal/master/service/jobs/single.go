package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These act on one job that is named.

// Move changes a waiting job's position, as btop and bbot do.
func (s *Service) Move(ctx context.Context, caller service.Caller, in api.JobMove) (api.JobResult, error) {
	if in.Position == 0 {
		return api.JobResult{}, api.Errorf(api.BadRequest,
			"A position counts from 1 at the top, or from -1 at the bottom")
	}
	move := scheduler.Move{By: caller.Actor(), Rank: in.Position}
	var act action = func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		move.Target = targets[0]
		if done, refusal := c.Move(&move, service.StepSize); done || refusal != nil {
			return []error{refusal}, nil
		}
		return nil, nil
	}
	return s.forOne(ctx, caller, in.Job, act.onceUnstaged(caller.Actor()))
}

// Start starts a waiting job at once, as brun does.
func (s *Service) Start(ctx context.Context, caller service.Caller, in api.JobStart) (api.JobResult, error) {
	isBad := func(p api.Part) bool { return p.Slots < 0 || p.Slots > model.MaxHostSlots || p.GPUs != nil }
	if len(in.Parts) == 0 || slices.ContainsFunc(in.Parts, isBad) {
		return api.JobResult{}, api.Errorf(api.BadRequest, `"parts" must name hosts, and perhaps their slots`)
	}
	parts := convert.Each(in.Parts, func(p api.Part) model.Part {
		return model.Part{Host: model.HostName(p.Host), Slots: p.Slots}
	})
	var act action = func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		return []error{c.Force(caller.Actor(), targets[0], parts)}, nil
	}
	return s.forOne(ctx, caller, in.Job, act.onceUnstaged(caller.Actor()))
}

// Post leaves a message on a job.
func (s *Service) Post(ctx context.Context, caller service.Caller, in api.Message) (api.JobResult, error) {
	if err := cmp.Or(convert.CheckSlot(in.Slot), convert.CheckRemark(in.Text)); err != nil {
		return api.JobResult{}, err
	} else if err := s.core.Store.Room(); err != nil {
		return api.JobResult{}, api.Errorf(api.DiskFull, "No message can be stored: %v", err)
	}
	allowance := s.core.Allowance(caller)
	return s.forOne(ctx, caller, in.Job, func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		return []error{c.Post(caller.Actor(), targets[0], int32(in.Slot), string(in.Text), allowance)}, nil
	})
}

func (s *Service) forOne(
	ctx context.Context, caller service.Caller, job api.JobRef, act action,
) (api.JobResult, error) {
	choice := api.JobControl{JobFilter: api.JobFilter{Jobs: []api.JobRef{job}}}
	results, err := s.forEach(ctx, caller, choice, depend.Lookup{}, act)
	if err != nil {
		return api.JobResult{}, err
	}
	return results[0], nil
}
