package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/internal/master/launcher"
	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// site is a core in virtual time, with a pool of two static hosts on each of some clouds.
type site struct {
	mu      sync.Mutex
	core    *scheduler.Cluster
	changed *mailbox.Box[struct{}]
	clouds  map[string]*cloud
}

func (s *site) Insist(ctx context.Context, decide func(*scheduler.Cluster)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.core.Advance(model.TimeOf(time.Now()))
	decide(s.core)
	s.core.Schedule(1)
	if round, _ := s.core.Take(); len(round.Records) > 0 {
		s.changed.Put()
	}
	return ctx.Err()
}

// fault may answer in a cloud's place, after that has done what was asked.
type fault func(context.Context, provider.Request, *provider.Reply) error

type cloud struct {
	mu       sync.Mutex
	machines map[string]time.Time // and when each is reclaimed
	calls    map[provider.Action]int
	started  int
	fault    fault
}

func (c *cloud) Do(ctx context.Context, request provider.Request) (reply provider.Reply, err error) {
	c.mu.Lock()
	c.calls[request.Action]++
	for _, h := range request.Hosts {
		if _, exists := c.machines[h.ID]; request.Action == provider.Terminate {
			delete(c.machines, h.ID)
		} else if !exists {
			c.machines[h.ID] = time.Time{}
			c.started++
		}
		reply.Hosts = append(reply.Hosts, provider.Host{ID: h.ID})
	}
	for id, at := range c.machines {
		if request.Action == provider.List {
			reply.Hosts = append(reply.Hosts, provider.Host{ID: id, ReclaimAt: at})
		}
	}
	fault := c.fault
	c.mu.Unlock()
	if fault != nil {
		err = fault(ctx, request, &reply)
	}
	return reply, err
}

func (c *cloud) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func start(t *testing.T, faults map[string]fault) *site {
	s := &site{core: scheduler.New(), changed: mailbox.New[struct{}](), clouds: map[string]*cloud{}}
	config := &model.Config{Queues: []model.Queue{{Name: "q"}}}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		s.clouds[name] = &cloud{machines: map[string]time.Time{}, calls: map[provider.Action]int{}, fault: faults[name]}
		config.HostPools = append(config.HostPools, model.HostPool{
			PoolID:   model.PoolID{Queue: "q", Name: name},
			Provider: model.Provider{Program: name, PollEvery: 30 * time.Second},
			Types:    []model.InstanceType{{Name: "t", Slots: 1}}, Static: 2, BootTimeout: 1000 * time.Hour,
		})
	}
	_ = s.Insist(t.Context(), func(c *scheduler.Cluster) { c.Configure(config); c.ExpectHosts() })
	f := launcher.Fleet{
		Core: s, Changed: s.changed, Find: func(name string) provider.Provider { return s.clouds[name] },
		Token: func(model.Credential) string { return "scoria1.c2VjcmV0.c2VjcmV0" }, Log: slog.New(slog.DiscardHandler),
		Masters: func() []string { return []string{"m1:7869", "m2:7869"} },
	}
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return s
}

// after returns the pools and the instances when that much time has passed.
func (s *site) after(d time.Duration) (pools []query.HostPoolView, instances []model.Instance) {
	for range d / time.Second {
		time.Sleep(time.Second)
		synctest.Wait()
		_ = s.Insist(context.Background(), func(c *scheduler.Cluster) {
			pools = c.Query().HostPools()
			instances = c.Pools().Instances()
		})
	}
	synctest.Wait()
	return pools, instances
}

func TestBadProviderIsBackedOffAndLaunchesNothingTwice(t *testing.T) {
	for want, broken := range map[string]fault{
		"down?[2J": func(context.Context, provider.Request, *provider.Reply) error { return errors.New("down\x1b[2J") },
		`refused "(hidden)"`: func(_ context.Context, request provider.Request, _ *provider.Reply) error {
			if request.Action == provider.Launch {
				return fmt.Errorf("refused %q", request.Hosts[0].Token)
			}
			return nil
		},
		"no answer within 2m": func(ctx context.Context, _ provider.Request, _ *provider.Reply) error {
			<-ctx.Done()
			return ctx.Err()
		},
		"says nothing of host": func(_ context.Context, request provider.Request, reply *provider.Reply) error {
			if request.Action == provider.Launch {
				reply.Hosts = reply.Hosts[1:]
			}
			return nil
		},
		"is not an id": func(_ context.Context, _ provider.Request, reply *provider.Reply) error {
			reply.Hosts = append(reply.Hosts, provider.Host{ID: "../i-0123"})
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, map[string]fault{"bad": broken, "good": nil})
			bad := s.clouds["bad"]
			if _, instances := s.after(time.Second); instances[2].Batch != 0 {
				t.Errorf("%s: the other provider is held up", want)
			}
			pools, _ := s.after(time.Hour)
			if !strings.Contains(pools[0].State.Error, want) || pools[1].State.Error != "" ||
				bad.calls[provider.Launch] > 25 {
				t.Errorf("%s: the errors are %q and %q, after %v", want, pools[0].State.Error, pools[1].State.Error,
					bad.calls)
			}
			bad.change(func() { bad.fault = nil })
			if _, instances := s.after(10 * time.Minute); instances[0].Batch != 0 || bad.started != 2 ||
				len(bad.machines) != 2 {
				t.Errorf("%s: %d machines have been started and %d are left, for %+v", want, bad.started,
					len(bad.machines), instances)
			}
		})
	}
}

func TestListIsReconciled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, map[string]fault{"cloud": nil})
		c := s.clouds["cloud"]
		_, first := s.after(time.Minute)
		c.change(func() {
			delete(c.machines, first[0].ID.String())
			c.machines[first[1].ID.String()] = time.Now().Add(2 * time.Minute)
			c.machines["stray"] = time.Time{}
		})
		_, then := s.after(5 * time.Minute)
		want := []string{then[0].ID.String(), then[1].ID.String()}
		if got := slices.Sorted(maps.Keys(c.machines)); !slices.Equal(got, want) || then[0].ID <= first[1].ID {
			t.Errorf("the machines are %v, not two new ones: %v", got, want)
		}

		_ = s.Insist(t.Context(), func(c *scheduler.Cluster) { c.Configure(&model.Config{}) })
		pools, _ := s.after(time.Minute)
		lists := c.calls[provider.List]
		s.after(time.Hour)
		if len(c.machines) > 0 || len(pools) > 0 || c.calls[provider.List] > lists {
			t.Errorf("the pool is removed, and there are %v and %v, and %d more lists", c.machines, pools,
				c.calls[provider.List]-lists)
		}
	})
}

func TestThrottlingSlowsLaunchesAndBlamesNoMarket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := func(_ context.Context, request provider.Request, reply *provider.Reply) error {
			for i := range reply.Hosts {
				if request.Action == provider.Launch {
					reply.Hosts[i].Error = "too fast"
					reply.Hosts[i].Throttled = true
				}
			}
			return nil
		}
		s := start(t, map[string]fault{"cloud": throttle})
		c := s.clouds["cloud"]
		pools, _ := s.after(10 * time.Minute)
		state := pools[0].State
		if state.Error != "launch: too fast" || len(state.Setbacks) > 0 || c.calls[provider.Launch] > 12 {
			t.Errorf("the pool has %+v, after %v", state, c.calls)
		}
		c.change(func() { c.fault = nil })
		_, instances := s.after(6 * time.Minute)
		if len(instances) != 2 || instances[0].Batch != 0 || instances[1].Batch != 0 {
			t.Errorf("afterwards there are %+v", instances)
		}
	})
}
