package cluster

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// SelectHosts returns the hosts that a query selects. It tests a copy of them, so that a long requirement on many hosts
// does not hold up the core.
func (s *Service) SelectHosts(ctx context.Context, q api.HostQuery) ([]api.Host, error) {
	hosts, err := s.Hosts(ctx, q.Names)
	if err != nil || q.Requirement == "" && !q.Ranked {
		return hosts, err
	}
	site, err := s.readSiteResources(ctx)
	if err != nil {
		return nil, err
	}
	requirement, err := site.parse(q.Requirement)
	if err != nil {
		return nil, err
	}
	hosts = slices.DeleteFunc(hosts, func(h api.Host) bool { return !requirement.Selects(hostValues{site, &h}, "") })
	if q.Ranked {
		site.rank(hosts, requirement.Order)
	}
	return hosts, nil
}

func (site *siteResources) parse(text api.Text) (resreq.Requirement, error) {
	if refusal := convert.CheckText("requirement", text, api.MaxNameBytes); refusal != nil {
		return resreq.Requirement{}, refusal
	}
	requirement, err := resreq.ParseRequest(site.config.RequestFor(string(text)))
	if err != nil {
		return requirement, api.Errorf(api.BadRequirement, "Bad resource requirement syntax: %v", err)
	}
	declared := func(name model.ResourceName) (model.Resource, bool) {
		r, found := site.declared[name]
		return r, found
	}
	unknown := func(name model.ResourceName) error { return fmt.Errorf("%s: No such resource", name) }
	if err := requirement.Check(declared, unknown); err != nil {
		return requirement, api.Errorf(api.BadRequirement, "%v", err)
	}
	return requirement, nil
}

// rank puts last the hosts that lack a value.
func (site *siteResources) rank(hosts []api.Host, order []resreq.Key) {
	if len(order) == 0 {
		order = []resreq.Key{{Resource: "r15s"}, {Resource: "pg"}}
	}
	busyness := make(map[string][]float64, len(hosts))
	for i := range hosts {
		for _, key := range order {
			resource, builtin := resreq.Builtin(key.Resource)
			if !builtin {
				resource = site.declared[key.Resource]
			}
			value := hostValues{site, &hosts[i]}.Value(key.Resource)
			if value.Kind == "" {
				value.Number = math.Inf(1)
			} else if resource.Increasing == key.Reversed {
				value.Number = -value.Number
			}
			busyness[hosts[i].Name] = append(busyness[hosts[i].Name], value.Number)
		}
	}
	slices.SortStableFunc(hosts, func(a, b api.Host) int { return slices.Compare(busyness[a.Name], busyness[b.Name]) })
}
