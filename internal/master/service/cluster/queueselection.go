package cluster

import (
	"context"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// SelectQueues returns the queues that a query selects.
func (s *Service) SelectQueues(ctx context.Context, caller service.Caller, q api.QueueQuery) ([]api.Queue, error) {
	queues, err := s.Queues(ctx, q.Names, q.Accounts)
	if err != nil || len(q.Users) == 0 && len(q.Hosts) == 0 {
		return queues, err
	}
	var hosts []api.Host
	if len(q.Hosts) > 0 {
		if hosts, err = s.Hosts(ctx, q.Hosts); err != nil {
			return nil, err
		}
	}
	config := s.core.Config()
	users := filter.UsersOf(config, caller.User, q.Users)
	selected := map[string]bool{}
	for i := range config.Queues {
		queue := &config.Queues[i]
		selected[string(queue.Name)] = (len(q.Users) == 0 || takesJobsOf(config, queue, users)) &&
			(len(q.Hosts) == 0 || mayUse(config, queue, hosts, slices.Contains(q.Hosts, "all")))
	}
	return slices.DeleteFunc(queues, func(queue api.Queue) bool { return !selected[queue.Name] }), nil
}

// takesJobsOf asks, with nil users, whether it takes everybody's.
func takesJobsOf(config *model.Config, q *model.Queue, users *filter.Users) bool {
	admits := func(set *model.UserSet) bool {
		if users == nil {
			return set == nil || set.AllBut && len(set.Users) == 0
		}
		return users.Overlaps(set)
	}
	shares := sharesOf(config, q)
	return admits(q.Users) && (len(shares) == 0 || slices.ContainsFunc(shares, func(share model.Share) bool {
		return admits(holdersOf(config, share))
	}))
}

// sharesOf returns the top of the tree that a queue uses, which may be another queue's.
func sharesOf(config *model.Config, q *model.Queue) []model.Share {
	for i := range config.Queues {
		if owner := &config.Queues[i]; slices.Contains(owner.SharedWith, q.Name) {
			return owner.Shares
		}
	}
	return q.Shares
}

// holdersOf returns nil for a share that is for anybody.
func holdersOf(config *model.Config, share model.Share) *model.UserSet {
	if share.Kind == model.ShareDefault || share.Kind == model.ShareOthers {
		return nil
	}
	if group := config.Group(model.GroupName(share.Name)); group != nil && share.Kind != model.ShareUser {
		return &model.UserSet{Users: group.Users, AllBut: group.AllBut}
	}
	return &model.UserSet{Users: []model.UserName{model.UserName(share.Name)}}
}

// mayUse asks about any one of the hosts, or about every one that runs jobs and is no pool's.
func mayUse(config *model.Config, q *model.Queue, hosts []api.Host, every bool) bool {
	allowed, _ := resreq.ParseHosts(q.Hosts, config.ShortName) // the configuration has been checked
	if every {
		return !slices.ContainsFunc(hosts, func(h api.Host) bool {
			return h.Pool == nil && h.MaxSlots > 0 && !isListed(config, h.Name, allowed)
		})
	}
	return slices.ContainsFunc(hosts, func(h api.Host) bool {
		if h.Pool != nil {
			return h.Pool.Queue == string(q.Name)
		}
		return isListed(config, h.Name, allowed)
	})
}
