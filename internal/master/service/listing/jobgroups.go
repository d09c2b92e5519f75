package listing

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// groupSet has the job groups that have been made, and those that jobs name. The many that only hold one of them are
// worked out as they are described.
type groupSet map[model.JobGroupPath]*groupNode

// groupNode has the jobs that are in a group itself.
type groupNode struct {
	path model.JobGroupPath
	// made is nil if it has only been named.
	made *model.JobGroup
	// firstUser has firstJob, the lowest id in it.
	firstJob    api.JobID
	firstUser   string
	jobs, slots model.PhaseCounts
}

// JobGroups describes those at and below some paths, or all. It counts the jobs that the caller may know of.
func (s *Service) JobGroups(
	ctx context.Context, caller service.Caller, names []string,
) (iter.Seq[api.JobGroup], error) {
	roots, refusal := convert.JobGroupPaths(names)
	if refusal != nil {
		return nil, refusal
	} else if len(roots) == 0 {
		roots = []model.JobGroupPath{model.RootGroup}
	}
	q := api.JobQuery{JobFilter: api.JobFilter{User: api.AllUsers}, States: convert.States[1:]}
	for _, root := range roots {
		q.JobGroups = append(q.JobGroups, api.Text(root))
	}
	set := groupSet{}
	if err := s.core.EachJobGroup(ctx, func(g model.JobGroup) { set.at(g.Path).made = &g }); err != nil {
		return nil, err
	} else if err := s.Jobs(ctx, caller, q, set.addEntry); err != nil {
		return nil, err
	}

	all := groupList(slices.SortedFunc(maps.Values(set), func(a, b *groupNode) int { return a.path.Compare(b.path) }))
	for _, root := range roots {
		if root != model.RootGroup && len(all.within(root)) == 0 {
			return nil, api.Errorf(api.NoSuchJobGroup, "Job group <%s> does not exist", root)
		}
	}
	slices.SortFunc(roots, model.JobGroupPath.Compare)
	return func(yield func(api.JobGroup) bool) {
		var last model.JobGroupPath
		for _, root := range roots {
			if last != "" && last.Holds(root) {
				continue
			} else if !all.within(root).describe(root, yield) {
				return
			}
			last = root
		}
	}, nil
}

func (set groupSet) at(path model.JobGroupPath) *groupNode {
	if set[path] == nil {
		set[path] = &groupNode{path: path}
	}
	return set[path]
}

func (set groupSet) addEntry(e api.Entry) error {
	j := e.Job
	if j == nil {
		return nil
	}
	n := set.at(model.JobGroupPath(j.JobGroup))
	phase, count := slices.Index(convert.States[:], j.State), max(1, len(j.Indices))
	n.jobs[phase] += count
	n.slots[phase] += count * int(cmp.Or(j.Run.Slots, j.MinSlots))
	if n.firstJob == 0 || j.ID < n.firstJob {
		n.firstJob, n.firstUser = j.ID, j.User
	}
	return nil
}

// groupList is in the order of their paths.
type groupList []*groupNode

// within returns those at and below a path.
func (l groupList) within(path model.JobGroupPath) groupList {
	byPath := func(n *groupNode, p model.JobGroupPath) int { return n.path.Compare(p) }
	first, _ := slices.BinarySearchFunc(l, path, byPath)
	l = l[first:]
	if end := slices.IndexFunc(l, func(n *groupNode) bool { return !path.Holds(n.path) }); end >= 0 {
		return l[:end]
	}
	return l
}

// describe yields the group that holds them all, unless that is the root, and then each below it.
func (l groupList) describe(path model.JobGroupPath, yield func(api.JobGroup) bool) (more bool) {
	if path != model.RootGroup && !yield(l.sumUp(path)) {
		return false
	}
	if len(l) > 0 && l[0].path == path {
		l = l[1:]
	}
	for len(l) > 0 {
		child := path.Toward(l[0].path)
		below := l.within(child)
		if !below.describe(child, yield) {
			return false
		}
		l = l[len(below):]
	}
	return true
}

func (l groupList) sumUp(path model.JobGroupPath) api.JobGroup {
	var sum groupNode
	for _, n := range l {
		sum.made = cmp.Or(sum.made, n.made)
		for phase := range n.jobs {
			sum.jobs[phase] += n.jobs[phase]
			sum.slots[phase] += n.slots[phase]
		}
		if n.firstJob != 0 && (sum.firstJob == 0 || n.firstJob < sum.firstJob) {
			sum.firstJob, sum.firstUser = n.firstJob, n.firstUser
		}
	}
	g := api.JobGroup{Path: api.Text(path), Owner: sum.firstUser}
	if sum.firstJob != 0 {
		g.Jobs, g.Slots = describeCounts(sum.jobs), describeCounts(sum.slots)
	}
	if sum.made != nil {
		g.Owner = string(sum.made.Owner)
	}
	if sum.made != nil && sum.made.Path == path && sum.made.IsLimited {
		g.Limit = new(int(sum.made.Limit))
	}
	return g
}
