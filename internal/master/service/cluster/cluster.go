// Package cluster shows and changes all of a cluster but its jobs and tokens: queues, hosts, users, limits, pools,
// resources and reservations. The core has that state, and this package keeps only a copy of the queues.
package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Service answers the calls about the cluster.
type Service struct {
	core   *service.Core
	master Master
	queues *pipeline.Copy[[]query.QueueView]
}

// Master is what the leading master says of itself.
type Master struct {
	// Address is where it listens for agents.
	Host, Address string
	// Dashboard returns the URL of the pages of the master that a request first reached.
	Dashboard func(context.Context) string
}

// New returns the service for one term.
func New(core *service.Core, master Master) *Service {
	queues := func(c *scheduler.Cluster) []query.QueueView { return c.Query().Queues(false) }
	return &Service{core: core, master: master, queues: pipeline.NewCopy(core.Pipeline, queues)}
}

// Cluster names the cluster and its master. It asks the core, to show that the core answers.
func (s *Service) Cluster(ctx context.Context) (api.Cluster, error) {
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (api.Cluster, error) {
		return api.Cluster{
			Name: c.Config().Cluster, Master: s.master.Host, Version: api.Version, Address: s.master.Address,
			Dashboard: s.master.Dashboard(ctx),
			Admins:    convert.Names[string](c.Config().Admins), CleanPeriod: c.Config().CleanPeriod, Time: time.Now(),
		}, nil
	})
}

// pick describes the items of those names in that order, or with no names all.
func pick[In, Out any](
	items []In, names []string, nameOf func(In) string, describe func(In) Out, unknown api.Error,
) ([]Out, error) {
	if len(names) == 0 {
		return convert.Each(items, describe), nil
	}
	var out []Out
	places := make(map[string]int, len(items))
	for i, item := range items {
		places[nameOf(item)] = i
	}
	for _, name := range names {
		i, found := places[name]
		if !found {
			return nil, api.Errorf(unknown.Code, "%.80s: %s%s", name, unknown.Message,
				spelling.Hint(name, maps.Keys(places)))
		}
		out = append(out, describe(items[i]))
	}
	return out, nil
}

// Ready returns why the master would take no job now, if it would not.
func (s *Service) Ready(ctx context.Context) error {
	if _, err := s.Cluster(ctx); err != nil {
		return err
	} else if err := s.core.Store.Room(); err != nil {
		return api.Errorf(api.DiskFull, "%v", err)
	}
	return nil
}

// pendingReasonTexts may have one % for the subject.
var pendingReasonTexts = map[pend.Code]string{
	pend.NoCapacity:           "No room on a suitable host",
	pend.ReservedForOthers:    "Room is kept for a reservation or a larger job",
	pend.Unschedulable:        "No host or pool can fit it",
	pend.IsHeld:               "Held by a user",
	pend.AwaitsDependency:     "Waits for other jobs",
	pend.AwaitsVictims:        "Its victims have yet to end",
	pend.ArrayAtLimit:         "Its array is at its limit",
	pend.BeforeBeginTime:      "Its time has not come",
	pend.PreExecHasFailed:     "Rests after its pre-execution command failed",
	pend.QueueIsInactive:      "Queue % is inactive",
	pend.QueueWindowIsClosed:  "Queue % is outside its window",
	pend.PoolIsLaunching:      "A host of pool % is launching",
	pend.PoolCannotLaunch:     "Pool % cannot launch a host",
	pend.PoolGaveUp:           "Pool % has given up on spot capacity",
	pend.PoolTypeIsUnfit:      "The hosts of pool % have failed to fit it",
	pend.NotLookedAt:          "Not looked into: too many kinds of job wait",
	pend.ResourceIsUnknown:    "The poll or elim of % is failing",
	pend.QueueIsGone:          "Queue % is no longer configured",
	pend.ApplicationIsGone:    "Its application is no longer configured",
	pend.WrapperIsUnsupported: "It needs a starter, hook or container that this version lacks",
	pend.AwaitingTurn:         "It has only just been submitted",
	pend.JobGroupAtLimit:      "Job group % is at its limit",
	pend.HostIsGuaranteed:     "What is free is guaranteed to others by pool %",
	"resource":                "Not enough of %",
	"limit":                   "Limit % is reached",
	"reservation_ahead":       "Its reservation is not active",
}

// ReasonText returns the words that an api.Overview has for a reason.
func ReasonText(code, subject string) string {
	return strings.Replace(cmp.Or(pendingReasonTexts[pend.Code(code)], code), "%", subject, 1)
}

// Stats returns the cluster in numbers.
func (s *Service) Stats(ctx context.Context) (query.Stats, error) {
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (query.Stats, error) { return c.Query().Stats(), nil })
}

// Overview counts slots, hosts and pending reasons.
func (s *Service) Overview(ctx context.Context) (api.Overview, error) {
	stats, err := s.Stats(ctx)
	h := stats.Hosts
	o := api.Overview{
		Slots: h.Slots, SlotsUsed: h.SlotsTaken, Waiting: []api.Reason{},
		HostsOpen: h.Conditions[api.HostOpen], HostsClosed: h.Conditions[api.HostClosed],
		HostsUnavailable: h.Conditions[api.HostAway], HostsLaunching: h.Conditions[api.HostLaunching],
		HostsNotLaunched: h.Conditions[api.HostNotLaunched],
	}
	for why, count := range stats.Waiting {
		reason := api.Reason{Code: string(why.Code), Subject: why.Subject, Count: count}
		reason.Text = ReasonText(reason.Code, reason.Subject)
		o.Waiting = append(o.Waiting, reason)
	}
	slices.SortFunc(o.Waiting, func(a, b api.Reason) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text))
	})
	return o, err
}
