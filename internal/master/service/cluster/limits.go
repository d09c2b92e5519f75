package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// ResourceLimits returns the limits that a filter selects, with their use.
func (s *Service) ResourceLimits(
	ctx context.Context, caller service.Caller, f api.LimitFilter,
) ([]api.ResourceLimit, error) {
	var config *model.Config
	var inUse []query.LimitUsage
	err := s.core.Do(ctx, func(c *scheduler.Cluster) {
		config = c.Config()
		inUse = c.Query().LimitUsages()
	})
	if err != nil {
		return nil, err
	}
	sel := limitSelection{
		config: config, names: filter.UnlessAll[string](f.Names), users: filter.UsersOf(config, caller.User, f.Users),
		queues: filter.UnlessAll[string](f.Queues), projects: filter.UnlessAll[string](f.Projects),
	}
	if sel.hosts, err = s.limitHosts(ctx, config, f.Hosts); err != nil {
		return nil, err
	}
	allowances := map[*model.Limit][]api.Allowance{}
	for _, a := range inUse {
		if sel.keepsAllowance(a) {
			allowances[a.Limit] = append(allowances[a.Limit], describeAllowance(a))
		}
	}
	limits := []api.ResourceLimit{}
	for i := range config.Limits {
		if l := &config.Limits[i]; sel.keeps(l) {
			limits = append(limits, describeResourceLimit(l, allowances[l]))
		}
	}
	return limits, nil
}

func describeResourceLimit(l *model.Limit, allowances []api.Allowance) api.ResourceLimit {
	limit := api.ResourceLimit{
		Name: l.Name, Key: l.Key, Allowances: allowances,
		Users: api.Consumers(l.Users), Queues: api.Consumers(l.Queues),
		Projects: api.Consumers(l.Projects), Hosts: api.Consumers(l.Hosts),
	}
	for _, c := range l.Caps {
		bound := api.Cap{Resource: string(c.Resource), Amount: c.Amount.Units(), PerCPU: c.PerCPU, Percent: c.Percent}
		limit.Caps = append(limit.Caps, bound)
	}
	return limit
}

func describeAllowance(a query.LimitUsage) api.Allowance {
	return api.Allowance{
		Resource: string(a.Resource), Used: a.Used.Units(), Total: a.Total.Units(),
		User: string(a.User), Queue: string(a.Queue), Project: api.Text(a.Project), Host: string(a.Host),
	}
}

// limitSelection is an api.LimitFilter, ready to match.
type limitSelection struct {
	config                  *model.Config
	users                   *filter.Users
	names, queues, projects filter.Set[string]
	// hosts has short names.
	hosts filter.Set[model.HostName]
}

// limitHosts takes hosts that have not joined too, since a limit may name those.
func (s *Service) limitHosts(
	ctx context.Context, config *model.Config, words []string,
) (filter.Set[model.HostName], error) {
	names, err := expandRanges(words)
	if err != nil {
		return nil, err
	}
	isHost := func(word string) bool { return config.HostGroup(model.GroupName(word)) == nil }
	if groups := slices.DeleteFunc(slices.Clone(words), isHost); len(groups) > 0 {
		members, err := s.Hosts(ctx, groups)
		if err != nil {
			return nil, err
		}
		for i := range members {
			names = append(names, model.HostName(members[i].Name))
		}
	}
	for i, name := range names {
		names[i] = config.ShortName(name)
	}
	return filter.UnlessAll[model.HostName](names), nil
}

// keeps reports whether a limit binds one of the chosen of each kind.
func (sel *limitSelection) keeps(l *model.Limit) bool {
	return sel.names.Has(cmp.Or(l.Name, l.Key)) && sel.users.Overlaps(l.Members) &&
		bindsAny(l.Queues, sel.queues) && bindsAny(l.Projects, sel.projects) && sel.bindsAnyHost(l)
}

// bindsAny reads a column such as "a b" or "all ~c". Without any name to include, that has all.
func bindsAny(column model.Consumers, chosen filter.Set[string]) bool {
	words := strings.Fields(column.Written)
	included := func(word string) bool { return !strings.HasPrefix(word, "~") }
	all := slices.Contains(words, "all") || !slices.ContainsFunc(words, included)
	for name := range chosen {
		if (all || slices.Contains(words, name)) && !slices.Contains(words, "~"+name) {
			return true
		}
	}
	return chosen == nil
}

func (sel *limitSelection) bindsAnyHost(l *model.Limit) bool {
	hosts, _ := resreq.ParseHosts(model.HostList(l.Hosts.Written), sel.config.ShortName) // it has been checked
	for name := range sel.hosts {
		if hosts.Preference(name, sel.config.GroupsOf(name)) >= 0 {
			return true
		}
	}
	return sel.hosts == nil
}

// keepsAllowance looks at what its limit counts apart.
func (sel *limitSelection) keepsAllowance(a query.LimitUsage) bool {
	return (a.User == "" || sel.users.Has(a.User)) &&
		(a.Queue == "" || sel.queues.Has(string(a.Queue))) &&
		(a.Project == "" || sel.projects.Has(a.Project)) &&
		(a.Host == "" || sel.hosts.Has(sel.config.ShortName(a.Host)))
}
