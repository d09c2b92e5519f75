package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Queues returns the named queues, or all.
func (s *Service) Queues(ctx context.Context, names []string, withAccounts bool) ([]api.Queue, error) {
	views, err := s.queueViews(ctx, withAccounts)
	if err != nil {
		return nil, err
	}
	if slices.Contains(names, "all") {
		names = nil
	}
	return pick(views, names, func(v query.QueueView) string {
		return string(v.Name)
	}, s.describeQueue, api.Error{Code: api.NoSuchQueue, Message: "No such queue"})
}

// queueViews reads the copy if it can. One of several masters cannot, since another may have taken over.
func (s *Service) queueViews(ctx context.Context, withAccounts bool) ([]query.QueueView, error) {
	const mostCopied = 100
	mayCopy := !withAccounts && s.core.Store.IsAlone() && !s.core.Store.Stalled()
	if mayCopy {
		if views := s.queues.Latest(); views != nil {
			return *views, nil
		}
	}
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]query.QueueView, error) {
		views := c.Query().Queues(withAccounts)
		if mayCopy && len(views) <= mostCopied {
			s.queues.Keep()
		}
		return views, nil
	})
}

func (s *Service) describeQueue(v query.QueueView) api.Queue {
	q := api.Queue{
		Name: string(v.Name), Description: v.Description, Priority: v.Priority,
		Default: slices.Contains(s.core.Config().DefaultQueues, v.Name), Open: !v.Closed, Active: !v.Inactive,
		Comment: api.Text(v.Comment),
		Slots:   api.Slots(v.Slots), Waiting: v.Waiting, Started: v.Started,
		Running: v.Phases[model.PhaseRunning], Unknown: v.Phases[model.PhaseUnknown],
		Suspended: v.Phases[model.PhaseSuspended] + v.Phases[model.PhasePaused],
		SlotPool:  v.SlotPool, SlotShare: v.SlotShare,
		Admins: convert.Names[string](v.Admins), Rerunnable: v.Rerunnable,
		DefaultLimits: convert.Limits(v.DefaultLimits), MaxLimits: convert.Limits(v.MaxLimits),
		OutsideWindow: v.OutsideWindow, QueuePolicy: describePolicy(&v.Queue, s.core.Config()),
		SlotLimits: slotLimits(s.core.Config(), func(l *model.Limit) bool {
			return l.Queues.Written == string(v.Name)
		}),
	}
	if owner := v.TreeOwner; owner.Name != "" {
		q.Fairshare = &api.Fairshare{
			Queues:     append([]string{string(owner.Name)}, convert.Names[string](owner.SharedWith)...),
			QueueOrder: owner.QueueOrder,
			Shares:     describeShares(owner.Shares),
			Accounts:   describeAccounts(v.Standings, slotsOf(v.Standings)),
		}
		if f := owner.Factors; f.Formula {
			q.Fairshare.Formula = &api.Formula{CPUTime: f.CPUTime, RunTime: f.RunTime, RunJob: f.RunJob}
		}
	}
	return q
}

func describeShares(shares []model.Share) (described []api.Share) {
	for _, share := range shares {
		if share.Kind == model.ShareEachMember {
			share.Name += "@"
		}
		described = append(described, api.Share{Name: share.Name, Shares: share.Shares})
	}
	return described
}

func slotsOf(standings []fairshare.Standing) (slots int) {
	for _, s := range standings {
		slots += s.Slots
	}
	return slots
}

// describeAccounts is given the slots that the whole tree holds.
func describeAccounts(standings []fairshare.Standing, treeSlots int) (accounts []api.Account) {
	for _, s := range standings {
		a := api.Account{
			Name: s.Name, Shares: s.Shares, Priority: s.Priority, Slots: s.Slots, Reserved: s.Reserved,
			CPUSeconds: s.CPUSeconds, RunSeconds: s.RunSeconds, Below: describeAccounts(s.Below, treeSlots),
		}
		for _, p := range s.Portions {
			if p.Resource == fairshare.Slots {
				a.Entitled = p.Due * float64(treeSlots)
			}
			a.Portions = append(a.Portions, api.Portion{Resource: resourceName(p.Resource), Due: p.Due, Had: p.Had})
		}
		accounts = append(accounts, a)
	}
	return accounts
}

var queueActions = map[api.SwitchAction]model.QueueAction{
	api.Open: model.OpenQueue, api.Close: model.CloseQueue,
	api.Activate: model.ActivateQueue, api.Inactivate: model.InactivateQueue,
}

// SwitchQueues opens, closes, activates or inactivates queues.
func (s *Service) SwitchQueues(ctx context.Context, caller service.Caller, in api.Switch) ([]api.SwitchResult, error) {
	action, known := queueActions[in.Action]
	if !known {
		return nil, api.Errorf(api.BadRequest, "%q is not an action on queues", in.Action)
	}
	if err := convert.CheckRemark(in.Comment); err != nil {
		return nil, err
	}
	if len(in.Names) > service.BatchSize {
		return nil, api.Errorf(api.LimitExceeded, "Over %d queues are named, which is the limit", service.BatchSize)
	}
	names := convert.Names[model.QueueName](in.Names)
	if len(names) == 0 {
		names = s.core.Config().DefaultQueues
	}
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (results []api.SwitchResult, _ error) {
		if slices.Contains(names, "all") {
			names = nil
			for _, q := range c.Query().Queues(false) {
				names = append(names, q.Name)
			}
		}
		for _, name := range names {
			refusal := c.SwitchQueue(caller.Actor(), name, action, string(in.Comment))
			results = append(results, api.SwitchResult{Name: string(name), Error: service.APIError(refusal)})
		}
		return results, nil
	})
}

func describePolicy(q *model.Queue, config *model.Config) api.QueuePolicy {
	p := api.QueuePolicy{
		Users: q.UsersWritten, MinSlots: q.JobSlots.Min, DefaultSlots: q.JobSlots.Default, MaxSlots: q.JobSlots.Max,
		AllowExclusive: q.AllowExclusive,
		Hosts:          markGroups(q.Hosts, config), Requirement: api.Text(q.Requirement),
		Thresholds:     describeThresholds(q.Thresholds),
		DispatchWindow: q.DispatchWindow.String(), RunWindow: q.RunWindow.String(),
		Reserves: q.Reserve.On, ReserveFor: q.Reserve.For, Backfill: q.Backfill,
		NoReserve: q.Reserve.Off, NoBackfill: q.NoBackfill, IgnoresGuarantees: q.IgnoresGuarantees,
		Preempts: convert.Names[string](q.Preempts),
		Nice:     q.Hooks.Nice, PreExec: q.Hooks.PreExec, PostExec: q.Hooks.PostExec, Starter: q.Hooks.Starter,
		Controls: describeControls(q.Hooks),
	}
	if q.NoInteractive {
		p.Interactive = "NO"
	} else if q.OnlyInteractive {
		p.Interactive = "ONLY"
	}
	for i := range config.Queues {
		if other := &config.Queues[i]; slices.Contains(other.Preempts, q.Name) {
			p.PreemptedBy = append(p.PreemptedBy, string(other.Name))
		}
	}
	p.SuccessCodes = q.Hooks.SuccessCodes
	if q.Requeue != nil {
		p.RequeueCodes = q.Requeue.Written
		p.MaxRequeues = q.Requeue.Most
	}
	return p
}

// markGroups puts a slash after each host group, as LSF does.
func markGroups(list model.HostList, config *model.Config) string {
	words := strings.Fields(string(list))
	for i, word := range words {
		if name, _, _ := strings.Cut(strings.TrimPrefix(word, "~"),
			"+"); config.HostGroup(model.GroupName(name)) != nil {
			words[i] = strings.Replace(word, name, name+"/", 1)
		}
	}
	return strings.Join(words, " ")
}

func describeControls(h model.Hooks) string {
	var words []string
	for i, action := range [...]model.Action{h.Suspend, h.Resume, h.Terminate} {
		if action != (model.Action{}) {
			words = append(words, fmt.Sprintf("%s[%s]", [...]string{"SUSPEND", "RESUME", "TERMINATE"}[i],
				cmp.Or(action.Command, "SIG"+string(action.Signal))))
		}
	}
	return strings.Join(words, " ")
}

func describeThresholds(thresholds []model.Threshold) api.Thresholds {
	described := api.Thresholds{}
	for _, t := range thresholds {
		described[string(t.Index)] = t.Value
	}
	return described
}

// slotLimits returns the tightest for each key, among the limits that are keys and that match.
func slotLimits(config *model.Config, matches func(*model.Limit) bool) map[string]float64 {
	byKey := map[string]float64{}
	for i := range config.Limits {
		if l := &config.Limits[i]; l.Key != "" && matches(l) {
			if slots, found := byKey[l.Key]; !found || l.Caps[0].Amount.Units() < slots {
				byKey[l.Key] = l.Caps[0].Amount.Units()
			}
		}
	}
	return byKey
}
