package hosts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// elimPlan says which hosts report which dynamic resources. Each host reports those that are its own. One that hosts
// share is reported by one of them, or they would all poll the same licence server.
type elimPlan struct {
	config *model.Config
	master model.HostName
	pools  []*sharedPool
}

// sharedPool is one location of a resource.
type sharedPool struct {
	resource model.ResourceName
	hosts    *resreq.Hosts
	// reporter is nil while none of its hosts is there.
	reporter *session
	// failedAt has when hosts last gave it up, for want of an elim that reports it.
	failedAt map[*session]time.Time
}

// isUnable is true for a while of a host that has given the pool up. Its server may only have been down.
func (pool *sharedPool) isUnable(s *session) bool {
	return time.Since(pool.failedAt[s]) < 5*time.Minute
}

func newElimPlan(config *model.Config, master model.HostName) *elimPlan {
	plan := &elimPlan{config: config, master: master}
	for _, r := range config.Resources {
		for _, pool := range r.Pools {
			if r.Dynamic {
				hosts, _ := resreq.ParseHosts(pool.Hosts, config.ShortName) // the configuration has been checked
				plan.pools = append(plan.pools, &sharedPool{
					resource: r.Name, hosts: hosts, failedAt: map[*session]time.Time{},
				})
			}
		}
	}
	return plan
}

// poolOf returns the first of a resource's pools that takes the host in, or nil.
func (p *elimPlan) poolOf(s *session, resource model.ResourceName) *sharedPool {
	for _, pool := range p.pools {
		if pool.resource == resource &&
			pool.hosts.Preference(p.config.ShortName(s.info.Name), p.config.GroupsOf(s.info.Name)) >= 0 {
			return pool
		}
	}
	return nil
}

func (p *elimPlan) isMaster(s *session) bool {
	return strings.HasPrefix(string(s.info.Name)+".", string(p.master)+".")
}

// rank is lower for a better reporter. As in LSF, that is the first that the location names, or else the master's
// host. A user's own host comes last, since the core does not believe it while there are others.
func (p *elimPlan) rank(s *session, pool *sharedPool) int {
	named := len(pool.hosts.Words)
	switch at := slices.Index(pool.hosts.Words, p.config.ShortName(s.info.Name)); {
	case s.info.OnlyUser != "" && !slices.Contains(p.config.Admins, s.info.OnlyUser):
		return named + 2
	case at >= 0:
		return at
	case p.isMaster(s):
		return named
	}
	return named + 1
}

// offer makes a host the reporter of each pool for which it is better than the one that there is. It returns those.
func (p *elimPlan) offer(s *session) (relieved []*session) {
	for _, pool := range p.pools {
		if pool.isUnable(s) || p.poolOf(s, pool.resource) != pool {
			continue
		}
		if pool.reporter == nil {
			pool.reporter = s
		} else if p.rank(s, pool) < p.rank(pool.reporter, pool) {
			relieved = append(relieved, pool.reporter)
			pool.reporter = s
		}
	}
	return relieved
}

// fill gives each pool without a reporter the best of the hosts, and returns those that it has chosen.
func (p *elimPlan) fill(hosts []*session) (chosen []*session) {
	for _, pool := range p.pools {
		if pool.reporter != nil {
			continue
		}
		pool.reporter = p.best(pool, hosts)
		if pool.reporter != nil {
			chosen = append(chosen, pool.reporter)
		}
	}
	return chosen
}

// best prefers the hosts that are able. It returns nil if none is in the pool.
func (p *elimPlan) best(pool *sharedPool, hosts []*session) *session {
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(s *session) bool { return p.poolOf(s, pool.resource) != pool })
	if able := slices.DeleteFunc(slices.Clone(hosts), pool.isUnable); len(able) > 0 {
		hosts = able
	}
	if len(hosts) == 0 {
		return nil
	}
	return slices.MinFunc(hosts, func(a, b *session) int {
		return cmp.Or(cmp.Compare(p.rank(a, pool), p.rank(b, pool)), cmp.Compare(a.info.Name, b.info.Name))
	})
}

// handOver is for a host that gets no report of some resources. It keeps those for which no other is able.
// It returns the hosts whose part has changed.
func (p *elimPlan) handOver(s *session, resources []model.ResourceName, hosts func() []*session) (changed []*session) {
	for _, pool := range p.pools {
		if pool.reporter != s || !slices.Contains(resources, pool.resource) {
			continue
		}
		pool.failedAt[s] = time.Now()
		if next := p.best(pool, hosts()); next != nil && !pool.isUnable(next) {
			pool.reporter = next
			changed = append(changed, s, next)
		}
	}
	return changed
}

// leave reports whether the host was to report for any pool.
func (p *elimPlan) leave(s *session) (was bool) {
	for _, pool := range p.pools {
		delete(pool.failedAt, s)
		if pool.reporter == s {
			pool.reporter = nil
			was = true
		}
	}
	return was
}

// tell fills in a host's part.
func (p *elimPlan) tell(s *session, settings *model.Settings) {
	settings.Master = p.master
	for _, r := range p.config.Resources {
		switch pool := p.poolOf(s, r.Name); {
		case !r.Dynamic:
		case pool == nil && (len(r.Pools) == 0 || r.Default != ""):
			settings.Dynamic = append(settings.Dynamic, r.Name)
		case pool != nil && pool.reporter == s:
			settings.Dynamic = append(settings.Dynamic, r.Name)
			// Sites' programs leave what all hosts share to the one with LSF_MASTER=Y.
			if pool.hosts.IsAll() {
				settings.Master = s.info.Name
			}
		}
	}
}
