package cluster

import (
	"context"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// ServiceClasses returns the named ones, or all, with their guarantees.
func (s *Service) ServiceClasses(ctx context.Context, names []string) ([]api.ServiceClass, error) {
	config, usages, err := s.guaranteeUsages(ctx)
	if err != nil {
		return nil, err
	}
	describe := func(c model.ServiceClass) api.ServiceClass {
		class := api.ServiceClass{
			Name: string(c.Name), Description: c.Description, OtherGoals: c.OtherGoals,
			AccessControl: api.Text(c.Access.Written), AutoAttach: c.AutoAttach,
		}
		for _, u := range usages {
			if owner := u.Pool.Owner(c.Name); owner >= 0 {
				class.Guarantees = append(class.Guarantees, describeGuarantee(u, owner))
			}
		}
		return class
	}
	return pick(config.ServiceClasses, names, func(c model.ServiceClass) string { return string(c.Name) }, describe,
		api.Error{Code: api.NoSuchServiceClass, Message: "No such service class"})
}

// GuaranteePools returns the named ones, or all, with their use.
func (s *Service) GuaranteePools(ctx context.Context, names []string) ([]api.GuaranteePool, error) {
	config, usages, err := s.guaranteeUsages(ctx)
	if err != nil {
		return nil, err
	}
	return pick(usages, names, func(u query.GuaranteeUsage) string { return u.Pool.Name },
		func(u query.GuaranteeUsage) api.GuaranteePool { return describeGuaranteePool(u, config) },
		api.Error{Code: api.NoSuchGuaranteePool, Message: "No such guaranteed resource pool"})
}

// GuaranteeUse divides among the hosts what a service class has Used of a pool of hosts or packages.
func (s *Service) GuaranteeUse(ctx context.Context, pool, class string) (map[string]int, error) {
	_, usages, err := s.guaranteeUsages(ctx)
	if err != nil {
		return nil, err
	}
	for _, u := range usages {
		owner := u.Pool.Owner(model.ServiceClassName(class))
		if u.Pool.Name != pool || owner < 0 || u.Pool.Kind == model.OfSlots || u.Pool.Kind == model.OfResource {
			continue
		}
		used := map[string]int{}
		for host, units := range u.Owners[owner].UsedOn {
			used[string(host)] = units
		}
		return used, nil
	}
	return nil, api.Errorf(api.NoSuchGuaranteePool,
		"%.80s: No pool of hosts or packages of that name has a guarantee for %.80s", pool, class)
}

func (s *Service) guaranteeUsages(ctx context.Context) (*model.Config, []query.GuaranteeUsage, error) {
	var config *model.Config
	var usages []query.GuaranteeUsage
	err := s.core.Do(ctx, func(c *scheduler.Cluster) {
		config = c.Config()
		usages = c.Query().GuaranteeUsages()
	})
	if err != nil {
		return nil, nil, err
	}
	return config, usages, nil
}

func describeGuaranteePool(u query.GuaranteeUsage, config *model.Config) api.GuaranteePool {
	p := u.Pool
	pool := api.GuaranteePool{
		Name: p.Name, Description: p.Description, Type: string(p.Kind),
		PackageSlots: p.Package.Slots, PackageMemory: uint64(p.Package.Memory), Resource: string(p.Resource),
		Hosts: api.Text(markGroups(p.Hosts, config)), Select: api.Text(p.Select),
		Members: convert.Names[string](u.Hosts),
		Status:  guaranteeStatus(u), Total: u.Total, Free: u.Free, Lent: u.Lent,
	}
	if p.Loans != nil {
		pool.LoanPolicies = api.Text(p.Loans.Written)
		for _, q := range config.Queues {
			if p.Loans.LendsTo(q.Name) {
				pool.Borrowers = append(pool.Borrowers, string(q.Name))
			}
		}
	}
	for owner := range u.Owners {
		pool.Guarantees = append(pool.Guarantees, describeGuarantee(u, owner))
	}
	return pool
}

func guaranteeStatus(u query.GuaranteeUsage) string {
	promised := 0
	inDemand := false
	for i, owner := range u.Owners {
		promised += u.Pool.Guarantees[i].Of(u.Total)
		inDemand = inDemand || owner.Waits && owner.Unused > 0
	}
	switch loans := u.Pool.Loans; {
	case promised > u.Total:
		return "overcommitted"
	case inDemand && loans != nil && loans.CloseOnDemand:
		return "close_loans"
	}
	return "ok"
}

func describeGuarantee(u query.GuaranteeUsage, owner int) api.Guarantee {
	configured, use := u.Pool.Guarantees[owner], u.Owners[owner]
	return api.Guarantee{
		Pool: u.Pool.Name, Type: string(u.Pool.Kind), ServiceClass: string(configured.Owner),
		Configured: configured.Count, Percent: configured.Percent, Guaranteed: use.Guaranteed,
		Used: use.Used, Unused: use.Unused, Waiting: use.Waits, Hosts: convert.Names[string](use.Hosts),
	}
}
