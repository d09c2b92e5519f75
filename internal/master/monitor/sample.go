package monitor

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// sample is all figures at one moment.
type sample struct {
	series.Sample
	// sums are those of histograms.
	sums   map[*family]float64
	events query.HostEvents
}

func newSample() *sample {
	return &sample{
		Sample: series.Sample{Gauges: map[series.Key]float64{}, Counters: map[series.Key]float64{}},
		sums:   map[*family]float64{},
	}
}

func (s *sample) add(f *family, value int, labels ...string) {
	s.addFloat(f, float64(value), labels...)
}

func (s *sample) addFloat(f *family, value float64, labels ...string) {
	if f.kind == gauge {
		s.Gauges[f.key(labels...)] += value
	} else {
		s.Counters[f.key(labels...)] += value
	}
}

// sample takes one. Accounts, which cost most, are only for Prometheus.
func (m *Monitor) sample(ctx context.Context, withAccounts bool) (*sample, error) {
	var stats query.Stats
	var queues []api.Queue
	var users []api.User
	var resources []api.Resource
	var pools []api.Pool
	// Asked together, they are mostly answered in one round.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { stats, err = m.source.Stats(ctx); return err })
	group.Go(func() (err error) { queues, err = m.source.Queues(ctx, nil, withAccounts); return err })
	group.Go(func() (err error) { users, err = m.source.Users(ctx, service.Caller{}, nil); return err })
	group.Go(func() (err error) { resources, err = m.source.Resources(ctx, service.Caller{}, nil); return err })
	group.Go(func() (err error) { pools, err = m.source.Pools(ctx); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s := newSample()
	s.addStats(stats)
	s.addQueues(queues)
	s.addUsers(users)
	s.addPools(pools)
	for _, r := range resources {
		s.addFloat(resourceCapacity, r.Total, r.Name)
		s.addFloat(resourceUsed, r.InUse, r.Name)
		s.Gauges[resourceWaiting.key(r.Name)] = float64(r.WaitingAnywhere) // which each of its pools repeats
	}
	m.counted(s, queues)
	return s, nil
}

func (s *sample) addStats(c query.Stats) {
	h := c.Hosts
	for f, value := range map[*family]float64{
		slots: float64(h.Slots), slotsUsed: float64(h.SlotsTaken), cpus: float64(h.CPUs), cpusUsed: h.CPUsUsed,
		memory: float64(h.Memory), memoryReserved: float64(h.MemoryReserved), memoryUsed: float64(h.MemoryUsed),
	} {
		s.addFloat(f, value)
	}
	for _, condition := range [...]api.HostCondition{
		api.HostOpen, api.HostClosed, api.HostAway, api.HostLaunching, api.HostNotLaunched,
	} {
		s.add(hosts, h.Conditions[condition], string(condition))
	}
	for origin, capacity := range c.Capacity {
		s.add(capacityHosts, capacity.Hosts, labelsOf(origin)...)
		s.add(capacitySlots, capacity.Slots, labelsOf(origin)...)
		s.addFloat(capacityMemory, float64(capacity.Memory), labelsOf(origin)...)
		s.addFloat(capacityCost, capacity.CostPerHour, labelsOf(origin)...)
	}
	for why, count := range c.Waiting {
		s.add(waitingJobs, count, string(why.Code), why.Subject)
	}
	for reason, count := range map[string]uint64{
		"resource_or_limit": c.Misses.Short, "no_room": c.Misses.NoCapacity, "room_kept": c.Misses.ReservedForOthers,
	} {
		s.addFloat(misses, float64(count), reason)
	}
	s.events = c.Events
	for origin, t := range c.Traffic {
		for f, count := range map[*family]uint64{
			joins: t.Events[query.HostJoined], leaves: t.Events[query.HostLeft], placements: t.Placements,
			failedRuns: t.Events[query.RunFailed], failedLaunches: t.Events[query.LaunchFailed],
		} {
			s.addFloat(f, float64(count), labelsOf(origin)...)
		}
	}
}

func labelsOf(origin query.Origin) []string {
	return []string{origin.Pool.Path(), origin.Type, string(origin.Zone)}
}

func (s *sample) addQueues(queues []api.Queue) {
	room := mostNames
	for _, q := range queues {
		s.add(jobs, q.Waiting, q.Name, "waiting")
		s.add(jobs, q.Started, q.Name, "started")
		s.add(startedJobs, q.Running, q.Name, "running")
		s.add(startedJobs, q.Suspended, q.Name, "suspended")
		s.add(startedJobs, q.Unknown, q.Name, "unknown")
		for state, count := range map[string]int{
			"pending": q.Slots.Pending, "running": q.Slots.Running, "suspended": q.Slots.Suspended + q.Slots.Paused,
			"reserved": q.Slots.Reserved,
		} {
			s.add(queueSlots, count, q.Name, state)
		}
		if limit, limited := q.SlotLimits["QJOB_LIMIT"]; limited {
			s.addFloat(queueSlotLimit, limit, q.Name)
		}
		if q.Fairshare != nil && q.Fairshare.Queues[0] == q.Name {
			s.addAccounts(q.Name, "", q.Fairshare.Accounts, &room)
		}
	}
}

// addAccounts takes in those with work, the upper levels first, while there is room.
func (s *sample) addAccounts(queue, path string, accounts []api.Account, room *int) {
	accounts = slices.DeleteFunc(accounts, func(a api.Account) bool { return a.Slots == 0 && a.Entitled == 0 })
	accounts = accounts[:min(len(accounts), *room)]
	*room -= len(accounts)
	for _, a := range accounts {
		s.add(accountSlots, a.Slots, queue, path+a.Name)
		s.addFloat(accountDue, a.Entitled, queue, path+a.Name)
		s.addAccounts(queue, path+a.Name+"/", a.Below, room)
	}
}

// addUsers tells apart half as many as a family may, which leaves the time series room for those who come and go.
func (s *sample) addUsers(users []api.User) {
	held := func(u api.User) int { return u.Slots.Total() - u.Slots.Pending }
	users = slices.DeleteFunc(users, func(u api.User) bool { return u.IsGroup || held(u) == 0 })
	slices.SortStableFunc(users, func(a, b api.User) int { return cmp.Compare(held(b), held(a)) })
	for i, u := range users {
		if i >= mostNames/2 {
			u.Name = others
		}
		s.add(userSlots, held(u), u.Name)
	}
}

func (s *sample) addPools(pools []api.Pool) {
	for _, p := range pools {
		pool := p.Queue + "/" + p.Name
		s.addFloat(poolCost, p.CostPerHour, pool)
		for state, c := range map[string]api.Capacity{
			"desired": p.Desired, "launching": p.Launching, "in_service": p.InService, "draining": p.Draining,
		} {
			s.add(poolSlots, c.Slots, pool, state)
			s.add(poolHosts, c.Hosts, pool, state)
		}
	}
}
