package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// expandRanges leaves any other word for the core to know or refuse.
func expandRanges(words []string) (names []model.HostName, err error) {
	for _, word := range convert.Names[model.HostName](words) {
		more := []model.HostName{word}
		if word.IsRange() {
			if more, err = word.Expand(); err != nil {
				return nil, api.Errorf(api.BadRequest, "%s: Bad host range: %v", word, err)
			}
		}
		names = append(names, more...)
		if len(names) > model.MaxRangeHosts {
			return nil, api.Errorf(api.LimitExceeded, "Over %d hosts are named, which is the limit",
				model.MaxRangeHosts)
		}
	}
	return names, nil
}

// eachHost visits once each host that the words stand for, and each word that stands for none, in slices.
func (s *Service) eachHost(
	ctx context.Context, words []model.HostName, visit func(c *scheduler.Cluster, name model.HostName, isKnown bool),
) error {
	asked, seen := map[model.HostName]bool{}, map[model.HostName]bool{}
	return s.core.InSlices(ctx, func(c *scheduler.Cluster) (done bool, _ error) {
		if len(words) == 0 {
			return true, nil
		}
		word := words[0]
		words = words[1:]
		if asked[word] {
			return false, nil
		}
		asked[word] = true
		names, isKnown := c.Query().HostsNamed(word)
		if !isKnown {
			visit(c, word, false)
		}
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				visit(c, name, true)
			}
		}
		return len(words) == 0, nil
	})
}

// Hosts returns the hosts that names, ranges and groups stand for, or all.
func (s *Service) Hosts(ctx context.Context, names []string) ([]api.Host, error) {
	words, err := expandRanges(names)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		words = []model.HostName{"all"}
	}
	// A rack may have gaps. Only a range with no known host at all is a mistake.
	spelt := map[model.HostName]bool{}
	for _, name := range names {
		spelt[model.HostName(name)] = true
	}
	var views []query.HostView
	var mistake, gap error
	err = s.eachHost(ctx, words, func(c *scheduler.Cluster, name model.HostName, isKnown bool) {
		switch {
		case isKnown:
			views = append(views, c.Query().Host(name))
		case spelt[name] && mistake == nil:
			mistake = c.Query().NoSuchHost(name)
		case gap == nil:
			gap = c.Query().NoSuchHost(name)
		}
	})
	if len(views) > 0 {
		gap = nil
	}
	if err := cmp.Or(err, mistake, gap); err != nil {
		return nil, err
	}
	return convert.Each(views, describeHost), nil
}

func describeGPU(v *query.HostView, number int32) api.GPU {
	gpu := api.GPU{Number: number, Holder: convert.States[v.GPUHolders[number]]}
	if int(number) < len(v.GPUModels) {
		known := v.GPUModels[number]
		gpu.Name, gpu.Model = api.Text(known.Name), api.Text(known.Model())
		gpu.Memory = uint64(known.Memory)
	}
	return gpu
}

func describeHost(v query.HostView) api.Host {
	host := api.Host{
		Name: string(v.Name), Connected: v.Connected, MaxSlots: v.Capacity, Slots: api.Slots(v.InUse),
		CPUs: v.NCPUs, OfferedSlots: v.Slots, Memory: uint64(v.Memory), Swap: uint64(v.Swap), Arch: v.Arch,
		OnlyUser: string(v.OnlyUser), Sockets: v.Sockets, Cores: v.Cores, Threads: v.CPUs, NUMANodes: v.NUMANodes,
		GPUs: v.GPUs, Type: v.Type, Model: v.Model, Resources: v.Resources, Reserved: convert.Amounts(v.Reserved),
		Thresholds: describeThresholds(v.Thresholds), DispatchWindow: v.Windows.String(),
		Condition: v.Condition, SlotsUsed: v.SlotsTaken,
	}
	if v.Condition == api.HostAway {
		host.Absence = &api.Absence{Since: v.AwaySince.Std(), Reason: api.Text(v.WhyAway)}
	}
	for number := range v.GPUs {
		host.Devices = append(host.Devices, describeGPU(&v, number))
	}
	if v.UserSlots != nil {
		host.UserSlots = new(v.UserSlots.Units())
	}
	if v.Member != nil {
		host.Pool = new(describeMember(v.Member))
	}
	if v.WhyIdle.Code != "" {
		host.Hindrance = new(v.WhyIdle.Describe())
	}
	if c := v.Closure; c != nil {
		host.Closure = &api.Closure{By: string(c.By), At: c.At.Std(), Comment: api.Text(c.Comment)}
	}
	if v.Health.Fault != "" {
		host.Fault = &api.Fault{Since: v.Health.Since.Std(), Reason: api.Text(v.Health.Fault)}
	}
	host.Load, host.SchedulingLoad = describeLoad(v.Load), describeLoad(v.SchedulingLoad)
	return host
}

func describeLoad(l *model.Load) *api.Load {
	if l == nil {
		return nil
	}
	load := &api.Load{
		Queue15s: l.Queue15s, Queue1m: l.Queue1m, Queue15m: l.Queue15m, Utilisation: l.Utilisation, Paging: l.Paging,
		IO:       l.IO,
		FreeTemp: uint64(l.FreeTemp), FreeSwap: uint64(l.FreeSwap), FreeMemory: uint64(l.FreeMemory),
		External: map[string]api.Text{}, Failure: api.Text(l.Failure),
	}
	for _, reading := range l.External {
		load.External[string(reading.Resource)] = api.Text(reading.Value)
	}
	return load
}

// SwitchHosts opens, closes or forgets hosts.
func (s *Service) SwitchHosts(ctx context.Context, caller service.Caller, in api.Switch) ([]api.SwitchResult, error) {
	act := map[api.SwitchAction]func(*scheduler.Cluster, model.HostName) error{
		api.Open: (*scheduler.Cluster).OpenHost, api.Forget: (*scheduler.Cluster).RemoveHost,
		api.Close: func(c *scheduler.Cluster, name model.HostName) error {
			return c.CloseHost(name, model.UserName(caller.User), string(in.Comment))
		},
	}[in.Action]
	if act == nil {
		return nil, api.Errorf(api.BadRequest, "%q is not an action on hosts", in.Action)
	}
	if refusal := convert.CheckText("comment", in.Comment, api.MaxNameBytes); refusal != nil {
		return nil, refusal
	}
	if len(in.Names) == 0 {
		in.Names = []string{caller.Host}
	}
	words, err := expandRanges(in.Names)
	if err != nil {
		return nil, err
	}
	results := []api.SwitchResult{}
	err = s.eachHost(ctx, words, func(c *scheduler.Cluster, name model.HostName, isKnown bool) {
		var refusal error
		if isKnown {
			refusal = act(c, name)
		} else {
			refusal = c.Query().NoSuchHost(name)
		}
		results = append(results, api.SwitchResult{Name: string(name), Error: service.APIError(refusal)})
	})
	return results, err
}

// HostGroups returns the named groups of hosts, or all.
func (s *Service) HostGroups(ctx context.Context, names []string) ([]api.HostGroup, error) {
	hosts, err := s.Hosts(ctx, nil)
	if err != nil {
		return nil, err
	}
	config := s.core.Config()
	joined := map[model.GroupName][]string{}
	for i := range hosts {
		for _, group := range config.GroupsOf(model.HostName(hosts[i].Name)) {
			joined[group] = append(joined[group], hosts[i].Name)
		}
	}
	describe := func(g model.HostGroup) api.HostGroup {
		return api.HostGroup{
			Name: string(g.Name), Members: append(describeHostSet("", g.Include), describeHostSet("~", g.Exclude)...),
			Hosts: joined[g.Name],
		}
	}
	unknown := api.Error{Code: api.NoSuchGroup, Message: "No such user/host group"}
	return pick(config.HostGroups, names, func(g model.HostGroup) string { return string(g.Name) }, describe, unknown)
}

func describeHostSet(prefix string, set model.HostSet) (words []string) {
	for _, group := range set.Groups {
		words = append(words, prefix+string(group)+"/")
	}
	for _, word := range slices.Concat(set.Patterns, convert.Names[string](set.Names)) {
		if word == "*" {
			word = "all"
		}
		words = append(words, prefix+word)
	}
	return words
}

// Pools returns the pools of hosts.
func (s *Service) Pools(ctx context.Context) ([]api.Pool, error) {
	views, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]query.HostPoolView, error) {
		return c.Query().HostPools(), nil
	})
	return convert.Each(views, describePool), err
}

func describePool(v query.HostPoolView) api.Pool {
	return api.Pool{
		Name: v.Name, Queue: string(v.Queue), Provider: v.Provider.Program, Removed: v.State.Removed != nil,
		Desired: api.Capacity(v.Desired), Launching: api.Capacity(v.Launching),
		InService: api.Capacity(v.InService), Draining: api.Capacity(v.Draining),
		CostPerHour: math.Round(v.CostPerHour*1e6) / 1e6, LastError: api.Text(v.State.Error),
		LastErrorAt: v.State.ErrorAt.Std(), GaveUp: v.GaveUp,
	}

}

// Reclaim gives notice that a pool's host will be taken away.
func (s *Service) Reclaim(ctx context.Context, caller service.Caller, in api.Reclaim) (api.PoolHost, error) {
	host := cmp.Or(in.Host, caller.Host)
	if ownRoot := caller.User == "root" && host == caller.Host; !caller.Admin && !ownRoot {
		return api.PoolHost{}, api.Errorf(api.Forbidden, "User permission denied")
	} else if in.In > model.LongestNotice {
		return api.PoolHost{}, api.Errorf(api.BadRequest, "The notice may be of at most %v", model.LongestNotice)
	}
	view, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (query.MemberView, error) {
		return c.Pools().Reclaim(model.HostName(host), max(0, in.In))
	})
	return describeMember(&view), err
}

func describeMember(v *query.MemberView) api.PoolHost {
	host := api.PoolHost{Pool: v.Pool.Name, Queue: string(v.Pool.Queue), Static: v.Static, State: api.NotLaunched}
	if i := v.Instance; i != nil {
		host.State = api.InstanceState(i.State)
		host.Since = i.Since.Std()
		host.Cause = string(i.Cause)
		host.ReclaimAt = i.ReclaimAt.Std()
		host.InstanceType = i.Type.Name
		host.Zone = string(i.Zone)
		host.Spot = i.Spot
		host.Instance = api.Text(i.Machine)
	}
	if v.Other != nil {
		host.OtherState = api.InstanceState(v.Other.State)
	}
	return host
}
