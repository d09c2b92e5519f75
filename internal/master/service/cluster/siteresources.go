package cluster

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// siteResources are all but the built-in ones, as they were at one time.
type siteResources struct {
	config   *model.Config
	declared map[model.ResourceName]model.Resource
	pools    map[model.ResourceName][]sharedValue
}

// sharedValue is what a resource is on the hosts of one pool.
type sharedValue struct {
	written model.HostList
	hosts   *resreq.Hosts
	// text is, of a counted resource, what is free, and total all of it. Of any other they are the same.
	text, total string
}

// SharedValues returns what each resource is on the hosts that share it.
func (s *Service) SharedValues(ctx context.Context) ([]api.SharedValue, error) {
	site, err := s.readSiteResources(ctx)
	if err != nil {
		return nil, err
	}
	values := []api.SharedValue{}
	for _, name := range slices.Sorted(maps.Keys(site.pools)) {
		for _, pool := range site.pools[name] {
			value := api.SharedValue{Resource: string(name), Hosts: string(pool.written), Value: api.Text(pool.total)}
			if site.declared[name].Dynamic {
				value.Value = api.Text(pool.text)
			}
			values = append(values, value)
		}
	}
	return values, nil
}

func (s *Service) readSiteResources(ctx context.Context) (*siteResources, error) {
	site := &siteResources{
		declared: map[model.ResourceName]model.Resource{}, pools: map[model.ResourceName][]sharedValue{},
	}
	var live []model.Resource
	counted, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]query.SharedResourceView, error) {
		site.config = c.Config()
		live = liveResources(c)
		return c.Query().SharedResources()
	})
	if err != nil {
		return nil, err
	}
	hosts, err := s.Hosts(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, pool := range counted {
		site.pools[pool.Resource] = append(site.pools[pool.Resource], sharedValue{
			written: pool.Hosts, hosts: site.hostsOf(pool.Hosts),
			text: formatAmount(pool.Available), total: formatAmount(pool.Total),
		})
	}
	for _, r := range slices.Concat(site.config.Resources, live) {
		site.declared[r.Name] = r
		if !r.Consumable {
			site.pools[r.Name] = site.uncountedPools(r, hosts)
		}
	}
	return site, nil
}

func formatAmount(a model.Amount) string { return strconv.FormatFloat(a.Units(), 'f', -1, 64) }

// uncountedPools takes a value that is not configured from whichever of a pool's hosts has reported it.
func (site *siteResources) uncountedPools(r model.Resource, hosts []api.Host) (pools []sharedValue) {
	for _, pool := range r.Pools {
		shared := sharedValue{written: pool.Hosts, hosts: site.hostsOf(pool.Hosts), text: pool.Value}
		for i := 0; shared.text == "" && i < len(hosts); i++ {
			if h := &hosts[i]; h.Load != nil && isListed(site.config, h.Name, shared.hosts) {
				shared.text = string(h.Load.External[string(r.Name)])
			}
		}
		shared.total = shared.text
		pools = append(pools, shared)
	}
	return pools
}

func (site *siteResources) hostsOf(list model.HostList) *resreq.Hosts {
	hosts, _ := resreq.ParseHosts(list, site.config.ShortName) // the configuration has been checked
	return hosts
}

func isListed(config *model.Config, host string, list *resreq.Hosts) bool {
	name := model.HostName(host)
	return list.Preference(config.ShortName(name), config.GroupsOf(name)) >= 0
}
