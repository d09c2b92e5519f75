package listing

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// groupTree has job groups, and each that holds one of them.
type groupTree map[model.JobGroupPath]*groupNode

type groupNode struct {
	api.JobGroup
	// firstJob is the lowest id in it.
	firstJob api.JobID
	isMade   bool
}

// JobGroups describes those at and below some paths, or all. It counts the jobs that the caller may know of.
func (s *Service) JobGroups(ctx context.Context, caller service.Caller, names []string) ([]api.JobGroup, error) {
	roots, refusal := convert.JobGroupPaths(names)
	if refusal != nil {
		return nil, refusal
	} else if len(roots) == 0 {
		roots = []model.JobGroupPath{model.RootGroup}
	}
	isRoot := map[model.JobGroupPath]bool{}
	q := api.JobQuery{JobFilter: api.JobFilter{User: api.AllUsers}, States: convert.States[1:]}
	for _, root := range roots {
		isRoot[root] = true
		q.JobGroups = append(q.JobGroups, api.Text(root))
	}
	tree := groupTree{}
	if err := s.core.EachJobGroup(ctx, tree.addMade); err != nil {
		return nil, err
	}
	if err := s.Jobs(ctx, caller, q, tree.addEntry); err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root != model.RootGroup && tree[root] == nil {
			return nil, api.Errorf(api.NoSuchJobGroup, "Job group <%s> does not exist", root)
		}
	}
	described := []api.JobGroup{}
	for _, path := range slices.SortedFunc(maps.Keys(tree), model.JobGroupPath.Compare) {
		above := path
		for above != "" && !isRoot[above] {
			above = above.Parent()
		}
		if above != "" {
			described = append(described, tree[path].JobGroup)
		}
	}
	return described, nil
}

// upFrom visits a group and those that hold it, but for the root.
func (t groupTree) upFrom(path model.JobGroupPath, visit func(*groupNode)) {
	for ; path != model.RootGroup && path != ""; path = path.Parent() {
		if t[path] == nil {
			t[path] = &groupNode{JobGroup: api.JobGroup{Path: api.Text(path)}}
		}
		visit(t[path])
	}
}

func (t groupTree) addMade(g model.JobGroup) {
	t.upFrom(g.Path, func(n *groupNode) {
		n.Owner = cmp.Or(n.Owner, string(g.Owner))
		n.isMade = true
	})
	t[g.Path].Owner = string(g.Owner)
	if g.IsLimited {
		t[g.Path].Limit = new(int(g.Limit))
	}
}

func (t groupTree) addEntry(e api.Entry) error {
	j := e.Job
	if j == nil {
		return nil
	}
	count := max(1, len(j.Indices))
	t.upFrom(model.JobGroupPath(j.JobGroup), func(n *groupNode) {
		if n.Jobs == nil {
			n.Jobs, n.Slots = map[api.State]int{}, map[api.State]int{}
		}
		n.Jobs[j.State] += count
		n.Slots[j.State] += count * int(cmp.Or(j.Run.Slots, j.MinSlots))
		if !n.isMade && (n.firstJob == 0 || j.ID < n.firstJob) {
			n.firstJob = j.ID
			n.Owner = j.User
		}
	})
	return nil
}
