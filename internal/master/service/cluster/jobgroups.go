package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// GroupLoad counts the unfinished jobs and elements in and below a job group.
type GroupLoad struct {
	Path             string
	Waiting, Started int
	// Limit is nil for none.
	Limit *int
}

// GroupLoads returns, in order from a path on, up to most of the upper job groups that have been made or have such
// jobs. It looks at no job. Next is where to go on, or empty.
func (s *Service) GroupLoads(ctx context.Context, from string, most int) (page []GroupLoad, next string, err error) {
	var busy []query.GroupCounts
	var made []model.JobGroup
	first := model.JobGroupPath(from)
	err = s.core.Do(ctx, func(c *scheduler.Cluster) {
		busy = c.Query().JobGroups(first, most+1)
		made = c.JobGroups().From(first, service.BatchSize)
	})
	if err != nil {
		return nil, "", err
	}
	loads := map[model.JobGroupPath]GroupLoad{}
	for _, g := range busy {
		loads[g.Path] = GroupLoad{Waiting: g.Waiting, Started: g.Started}
	}
	for _, g := range made {
		load := loads[g.Path]
		if g.IsLimited {
			load.Limit = new(int(g.Limit))
		}
		if strings.Count(string(g.Path), "/") <= query.CountedGroupDepth {
			loads[g.Path] = load
		}
	}
	for i, path := range slices.SortedFunc(maps.Keys(loads), model.JobGroupPath.Compare) {
		if i == most {
			return page, string(path), nil
		}
		load := loads[path]
		load.Path = string(path)
		page = append(page, load)
	}
	return page, "", nil
}
