package listing

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// chargeFilter selects charges by where they were incurred. A nil one selects all.
type chargeFilter struct {
	config *model.Config
	// payers is nil unless it has a group, whose members may have been others.
	payers   *filter.Users
	queues   filter.Set[model.QueueName]
	projects filter.Set[string]
	hosts    filter.Set[model.HostName]
	// anyHost is as in a selection.
	anyHost bool
	// unmetQueues and unmetHosts have the names that no charge has had so far, and which so may be mistakes. Those of
	// hosts are only the ones that the cluster does not know.
	unmetQueues, unmetHosts map[string]bool
}

// splitFilter returns what a filter asks of charges, and what is left for jobs.
func (s *Service) splitFilter(
	ctx context.Context, caller service.Caller, f api.JobFilter,
) (*chargeFilter, api.JobFilter, error) {
	queues, hosts := listOf(f.Queue, f.Queues), listOf(f.Host, f.Hosts)
	c := &chargeFilter{
		config: s.core.Config(),
		queues: filter.UnlessAll[model.QueueName](queues), projects: chooseAmong[string](f.Project, f.Projects),
		anyHost: slices.Contains(hosts, "all"), unmetQueues: filter.Of[string](queues), unmetHosts: map[string]bool{},
	}
	if users := filter.UsersOf(c.config, caller.User, listOf(f.User, f.Users)); users.HasGroups() {
		c.payers = users
		f.User, f.Users = api.AllUsers, nil
	}
	f.Queue, f.Queues = "", nil
	f.Project, f.Projects = "", nil
	f.Host, f.Hosts = "", nil
	if len(hosts) == 0 {
		return c, f, nil
	}
	c.hosts = filter.Set[model.HostName]{}
	return c, f, s.addHosts(ctx, c, hosts)
}

// addHosts finds the names that the cluster does not know by halving the list.
func (s *Service) addHosts(ctx context.Context, c *chargeFilter, names []string) error {
	hosts, err := s.cluster.Hosts(ctx, names)
	switch half := len(names) / 2; {
	case api.CodeOf(err) != api.NoSuchHost:
		for i := range hosts {
			c.hosts[model.HostName(hosts[i].Name)] = true
		}
		return err
	case half == 0:
		c.hosts[model.HostName(names[0])] = true
		c.unmetHosts[names[0]] = true
		return nil
	default:
		return cmp.Or(s.addHosts(ctx, c, names[:half]), s.addHosts(ctx, c, names[half:]))
	}
}

// checkStrangers refuses a name that neither the cluster nor any charge that was read has.
func (s *Service) checkStrangers(ctx context.Context, c *chargeFilter) (err error) {
	if len(c.unmetQueues) > 0 {
		_, err = s.cluster.Queues(ctx, slices.Sorted(maps.Keys(c.unmetQueues)), false)
	}
	if err == nil && len(c.unmetHosts) > 0 {
		_, err = s.cluster.Hosts(ctx, slices.Sorted(maps.Keys(c.unmetHosts)))
	}
	return err
}

func (c *chargeFilter) selects(o *model.Outcome) bool {
	if c == nil {
		return true
	}
	account, run := &o.Charge.Account, &o.Run
	delete(c.unmetQueues, string(account.Queue))
	delete(c.unmetHosts, string(run.Host))
	onHost := c.hosts.Has(run.Host) || c.anyHost && run.Host != ""
	if run.Allocation != nil {
		for _, part := range run.Allocation.Parts {
			delete(c.unmetHosts, string(part.Host))
			onHost = onHost || c.hosts[part.Host]
		}
	}
	return onHost && c.queues.Has(account.Queue) && c.projects.Has(account.Project) &&
		c.payers.Pay(c.config, o.Job.User, account.Group)
}
