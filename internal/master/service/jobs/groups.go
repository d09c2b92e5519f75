package jobs

import (
	"context"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ChangeGroup makes, limits or deletes a job group. When it returns, the limit bears on every job in the group.
func (s *Service) ChangeGroup(ctx context.Context, caller service.Caller, in api.JobGroupChange) ([]api.Text, error) {
	g, refusal := readGroup(in)
	if refusal != nil {
		return nil, refusal
	} else if in.OnlyEmpty {
		return s.deleteEmptyGroups(ctx, caller, g.Path, in.Owner)
	}
	changed := false
	err := s.core.InSlices(ctx, func(c *scheduler.Cluster) (done bool, err error) {
		if changed {
			return !c.JobGroups().Regroup(service.StepSize), nil
		}
		changed = true
		switch in.Action {
		case api.Create:
			return false, c.JobGroups().Add(caller.Actor(), g)
		case api.Set:
			return false, c.JobGroups().Limit(caller.Actor(), g)
		}
		return false, c.JobGroups().Delete(caller.Actor(), g.Path)
	})
	return []api.Text{api.Text(g.Path)}, err
}

func readGroup(in api.JobGroupChange) (g model.JobGroup, refusal *api.Error) {
	switch {
	case !slices.Contains([]api.ChangeAction{api.Create, api.Set, api.Delete}, in.Action):
		return g, api.Errorf(api.BadRequest, "%.40q is not an action on a job group", in.Action)
	case in.Action != api.Delete && in.OnlyEmpty, in.Action == api.Delete && in.Limit != nil,
		in.Owner != "" && !in.OnlyEmpty:
		return g, api.Errorf(api.BadRequest, `"limit" goes with create and set, and "only_empty" and "owner" with delete`)
	case in.Limit != nil && (*in.Limit < 0 || *in.Limit > math.MaxInt32):
		return g, api.Errorf(api.BadRequest, "A job group's limit must be from 0 to %d", math.MaxInt32)
	case in.Limit != nil:
		g.Limit = int32(*in.Limit)
		g.IsLimited = true
	}
	g.Path, refusal = convert.JobGroupPath(in.Path)
	return g, refusal
}

func (s *Service) deleteEmptyGroups(
	ctx context.Context, caller service.Caller, root model.JobGroupPath, owner string,
) ([]api.Text, error) {
	if owner == "" {
		owner = caller.User
	} else if owner != caller.User && !caller.Admin {
		return nil, api.Errorf(api.Forbidden, "User permission denied")
	}
	var paths []model.JobGroupPath
	err := s.core.EachJobGroup(ctx, func(g model.JobGroup) {
		if root.Holds(g.Path) && (owner == api.AllUsers || owner == string(g.Owner)) {
			paths = append(paths, g.Path)
		}
	})
	deleted := []api.Text{}
	if err != nil || len(paths) == 0 {
		return deleted, err
	}
	err = s.core.InSlices(ctx, func(c *scheduler.Cluster) (done bool, _ error) {
		if c.JobGroups().DeleteIfEmpty(caller.Actor(), paths[0]) {
			deleted = append(deleted, api.Text(paths[0]))
		}
		paths = paths[1:]
		return len(paths) == 0, nil
	})
	return deleted, err
}
