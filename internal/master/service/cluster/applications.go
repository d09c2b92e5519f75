package cluster

import (
	"context"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Applications returns the named application profiles, or all.
func (s *Service) Applications(ctx context.Context, names []string) ([]api.Application, error) {
	config := s.core.Config()
	describe := func(a model.Application) api.Application {
		return api.Application{
			Name: string(a.Name), Description: a.Description, Default: a.Name == config.DefaultApplication,
			Requirement: api.Text(a.Requirement), Rerunnable: a.Rerunnable, Estimate: a.Estimate,
			DefaultLimits: convert.Limits(a.DefaultLimits), MaxLimits: convert.Limits(a.MaxLimits),
			PreExec: a.Hooks.PreExec, PostExec: a.Hooks.PostExec, Starter: a.Hooks.Starter,
			Controls: describeControls(a.Hooks),
		}
	}
	nameOf := func(a model.Application) string { return string(a.Name) }
	unknown := api.Error{Code: api.NoSuchApplication, Message: "No such application profile"}
	applications, err := pick(config.Applications, names, nameOf, describe, unknown)
	if err != nil {
		return nil, err
	} else if len(applications) == 0 {
		return applications, s.core.Confirm(ctx)
	}
	slots, err := s.slotsByApplication(ctx)
	for i, a := range applications {
		applications[i].Slots = slots[model.ApplicationName(a.Name)]
	}
	return applications, err
}

// slotsByApplication goes through the live jobs a page at a time, since the core keeps no such count.
func (s *Service) slotsByApplication(ctx context.Context) (map[model.ApplicationName]api.Slots, error) {
	slots := map[model.ApplicationName]api.Slots{}
	wanted := query.JobQuery{Match: func(j *model.Job) bool { return j.More().Application != "" }}
	for after := model.JobID(0); ; {
		page, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (page []query.JobView, _ error) {
			page, after = c.Query().Jobs(wanted, after, service.BatchSize)
			return page, nil
		})
		if err != nil {
			return nil, err
		}
		for i := range page {
			name := page[i].Job.More().Application
			slots[name] = addSlots(slots[name], &page[i])
		}
		if after == 0 {
			return slots, nil
		}
	}
}

func addSlots(sum api.Slots, view *query.JobView) api.Slots {
	sum.Pending += (view.Pending.Len() + view.Held.Len()) * int(view.Job.MinSlots)
	for i := range view.Runs {
		switch run := &view.Runs[i]; run.Phase() {
		case model.PhaseSuspended:
			sum.Suspended += int(run.Slots)
		case model.PhasePaused:
			sum.Paused += int(run.Slots)
		default:
			sum.Running += int(run.Slots)
		}
	}
	return sum
}
