package cluster

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

const (
	clockLayout                    = "15:04"
	usualPollEvery, leastPollEvery = 10 * time.Second, 100 * time.Millisecond
)

// Resources returns the named shared resources, or all.
func (s *Service) Resources(ctx context.Context, caller service.Caller, names []string) ([]api.Resource, error) {
	if len(names) > service.BatchSize {
		return nil, api.Errorf(api.LimitExceeded, "Over %d resources are named, which is the limit", service.BatchSize)
	}
	views, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]query.SharedResourceView, error) {
		return c.Query().SharedResources(convert.Names[model.ResourceName](names)...)
	})
	resources := make([]api.Resource, len(views))
	for i, view := range views {
		resources[i] = describeResource(caller, view)
	}
	return resources, err
}

// describeResource keeps a poll's command, which may hold a secret, from all but administrators.
func describeResource(caller service.Caller, v query.SharedResourceView) api.Resource {
	r := api.Resource{
		Name: string(v.Resource), Total: v.Total.Units(), InUse: v.InUse.Units(), Available: v.Available.Units(),
		WaitingAnywhere: v.WaitingAnywhere,
		Hosts:           string(v.Hosts), Configured: v.Consumable == nil, Failure: api.Text(v.Failure),
	}
	users := slices.AppendSeq(slices.Collect(maps.Keys(v.Holders)), maps.Keys(v.Waiters))
	slices.Sort(users)
	for _, user := range slices.Compact(users) {
		r.Waiting += v.Waiters[user]
		r.Stakes = append(r.Stakes, api.Stake{
			User: string(user), Held: v.Holders[user].Units(), Waiting: v.Waiters[user],
		})
	}
	if live := v.Consumable; live != nil {
		r.NonReplenishable = live.NonReplenishable
		r.PollEvery = live.Poll.Every
		if caller.Admin {
			r.Poll = api.Text(live.Poll.Command)
		}
		if live.ResetAt != nil {
			r.ResetAt = time.Time{}.Add(*live.ResetAt).Format(clockLayout)
		}
	}
	return r
}

// ChangeResource creates, changes or deletes a resource.
func (s *Service) ChangeResource(
	ctx context.Context, caller service.Caller, in api.ResourceChange,
) (*api.Resource, error) {
	name := model.ResourceName(in.Name)
	amount := model.AmountOf(math.Abs(in.Amount))
	if in.Amount < 0 {
		amount = -amount
	}
	live, refusal := newConsumable(caller, in)
	change := map[api.ChangeAction]func(*scheduler.Cluster) error{
		api.Create: func(c *scheduler.Cluster) error { return c.Resources().CreateConsumable(live) },
		api.Set:    func(c *scheduler.Cluster) error { return c.Resources().SetConsumable(name, amount) },
		api.Add:    func(c *scheduler.Cluster) error { return c.Resources().AddToConsumable(name, amount) },
		api.Delete: func(c *scheduler.Cluster) error { return c.Resources().RemoveConsumable(name) },
	}[in.Action]
	switch {
	case change == nil:
		return nil, api.Errorf(api.BadRequest, "%q is not an action on resources", in.Action)
	case math.Abs(in.Amount) > model.MaxAmount.Units() || in.Amount < 0 && in.Action != api.Add:
		return nil, api.Errorf(api.BadRequest, "A total must be from 0 to %v", model.MaxAmount)
	case in.Action != api.Create && in.ResourceOptions != api.ResourceOptions{}:
		return nil, api.Errorf(api.BadRequest, "A resource gets its options when it is created")
	case refusal != nil:
		return nil, refusal
	}
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (*api.Resource, error) {
		if err := change(c); err != nil || in.Action == api.Delete {
			return nil, err
		}
		views, err := c.Query().SharedResources(name)
		return new(describeResource(caller, views[0])), err
	})
}

func newConsumable(caller service.Caller, in api.ResourceChange) (model.Consumable, *api.Error) {
	live := model.Consumable{
		Name: model.ResourceName(in.Name), Total: model.AmountOf(in.Amount), NonReplenishable: in.NonReplenishable,
	}
	if in.ResetAt != "" {
		clock, err := time.Parse(clockLayout, in.ResetAt)
		if err != nil {
			return live, api.Errorf(api.BadRequest, "%.40q is not a time of day such as 00:00", in.ResetAt)
		}
		live.ResetAt = new(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	}
	switch {
	case in.Poll == "" && in.PollEvery != 0:
		return live, api.Errorf(api.BadRequest, "There is no command to poll with")
	case in.Poll == "":
		return live, nil
	case caller.Remote: // any host can claim to speak for an administrator
		return live, api.Errorf(api.Forbidden,
			"User permission denied: a poll runs on the master's host, and must be set there")
	case in.PollEvery != 0 && in.PollEvery < leastPollEvery:
		return live, api.Errorf(api.BadRequest, "Polls must be at least %v apart", leastPollEvery)
	}
	live.Poll = model.Poll{
		Command: string(in.Poll), User: model.UserName(caller.User), Every: cmp.Or(in.PollEvery, usualPollEvery),
	}
	return live, convert.CheckText("command", in.Poll, api.MaxCommandBytes)
}

// Labels returns the labels and their hosts.
func (s *Service) Labels(ctx context.Context) ([]api.Label, error) {
	labels, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]model.Label, error) {
		return c.Query().Labels(), nil
	})
	return convert.Each(labels, describeLabel), err
}

func describeLabel(l model.Label) api.Label {
	return api.Label{Name: string(l.Name), Exclusive: l.Exclusive, Hosts: convert.Names[string](l.Hosts)}
}

// ChangeLabel creates, sets, unsets or deletes a label.
func (s *Service) ChangeLabel(ctx context.Context, _ service.Caller, in api.LabelChange) (*api.Label, error) {
	name := model.ResourceName(in.Name)
	hosts := convert.Names[model.HostName](in.Hosts)
	change := map[api.ChangeAction]func(*scheduler.Cluster) error{
		api.Create: func(c *scheduler.Cluster) error { return c.Resources().AddLabel(name, in.Exclusive) },
		api.Set:    func(c *scheduler.Cluster) error { return c.Resources().LabelHosts(name, hosts, true) },
		api.Unset:  func(c *scheduler.Cluster) error { return c.Resources().LabelHosts(name, hosts, false) },
		api.Delete: func(c *scheduler.Cluster) error { return c.Resources().RemoveLabel(name) },
	}[in.Action]
	if change == nil {
		return nil, api.Errorf(api.BadRequest, "%q is not an action on labels", in.Action)
	} else if _, err := expandRanges(in.Hosts); err != nil {
		return nil, err
	}
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (*api.Label, error) {
		err := change(c)
		labels := c.Query().Labels()
		if i := slices.IndexFunc(labels, func(l model.Label) bool { return l.Name == name }); i >= 0 {
			return new(describeLabel(labels[i])), err
		}
		return nil, err
	})
}

var builtinTexts = map[model.ResourceName]string{
	"r15s": "Run queue length over 15 seconds", "r1m": "Run queue length over a minute",
	"r15m": "Run queue length over 15 minutes",
	"ut":   "CPU utilisation, from 0 to 1", "pg": "Pages a second", "io": "Disk traffic in KB a second",
	"ls": "Logins; not measured", "it": "Idle minutes; not measured",
	"mem": "Free memory", "swp": "Free swap space", "tmp": "Free space in /tmp", "maxmem": "All memory",
	"maxswp": "All swap space", "maxtmp": "All space in /tmp",
	"ncpus": "CPUs", "ngpus": "GPUs", "cpuf": "CPU factor; always 1", "slots": "Free job slots",
	"maxslots": "All job slots",
	"server":   "A host that runs jobs", "hname": "Host name", "type": "Host type", "model": "Host model",
	"status": "Host status",
}

// liveResources returns those that commands have made, and not the configuration.
func liveResources(c *scheduler.Cluster) (live []model.Resource) {
	for _, r := range c.Query().Consumables() {
		live = append(live, model.Resource{
			Name: r.Name, Kind: model.Numeric, Consumable: true, Description: "Kept by scoria resource",
		})
	}
	for _, label := range c.Query().Labels() {
		live = append(live, model.Resource{Name: label.Name, Kind: model.Boolean, Description: "Kept by scoria label"})
	}
	return live
}

// Declarations returns the resources and load indices that a requirement may name.
func (s *Service) Declarations(ctx context.Context, names []string) ([]api.Declaration, error) {
	live, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]model.Resource, error) {
		return liveResources(c), nil
	})
	if err != nil {
		return nil, err
	}
	var all []model.Resource
	for _, name := range slices.Sorted(resreq.Builtins()) {
		r, _ := resreq.Builtin(name)
		all = append(all, r)
	}
	describe := func(r model.Resource) api.Declaration {
		_, builtin := resreq.Builtin(r.Name)
		return api.Declaration{
			Name: string(r.Name), Kind: string(r.Kind), Increasing: r.Increasing, Consumable: r.Consumable,
			Description: cmp.Or(r.Description, builtinTexts[r.Name]), Builtin: builtin, Dynamic: r.Dynamic,
		}
	}
	unknown := api.Error{Code: api.NoSuchResource, Message: "No such resource"}
	return pick(slices.Concat(all, s.core.Config().Resources, live), names, func(r model.Resource) string {
		return string(r.Name)
	}, describe, unknown)
}
