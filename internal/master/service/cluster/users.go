package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Groups returns the named groups of users, or all.
func (s *Service) Groups(ctx context.Context, names []string) ([]api.Group, error) {
	if err := s.core.Confirm(ctx); err != nil {
		return nil, err
	}
	describe := func(g model.Group) api.Group {
		return api.Group{
			Name: string(g.Name), Members: g.Written, Users: convert.Names[string](g.Users), AllBut: g.AllBut,
			Shares: describeShares(g.Shares),
		}
	}
	unknown := api.Error{Code: api.NoSuchGroup, Message: "No such user/host group"}
	return pick(s.core.Config().Groups, names, func(g model.Group) string { return string(g.Name) }, describe, unknown)
}

// Users returns the slots and limits of users and groups.
func (s *Service) Users(ctx context.Context, caller service.Caller, names []string) ([]api.User, error) {
	slots, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (map[model.UserName]model.SlotCounts, error) {
		return c.Query().Users(), nil
	})
	if err != nil {
		return nil, err
	}
	config := s.core.Config()
	describe := func(name string) api.User {
		return api.User{Name: name, Slots: api.Slots(slots[model.UserName(name)]), SlotLimits: userLimits(config, name)}
	}
	if len(names) == 0 && caller.User != "" {
		return []api.User{describe(caller.User)}, nil
	}
	if len(names) == 0 || slices.Contains(names, api.AllUsers) {
		names = convert.Names[string](slices.Collect(maps.Keys(slots)))
		for _, l := range config.Limits {
			if l.Key != "" && l.Members != nil && !l.Members.AllBut {
				names = append(names, convert.Names[string](l.Members.Users)...)
			}
		}
		for _, group := range config.Groups {
			names = append(append(names, string(group.Name)), convert.Names[string](group.Users)...)
		}
	}
	users := []api.User{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		user := describe(name)
		if group := config.Group(model.GroupName(name)); group != nil {
			user.Slots = sumSlots(slots, group)
			user.IsGroup = true
		}
		users = append(users, user)
	}
	return users, nil
}

func sumSlots(slots map[model.UserName]model.SlotCounts, group *model.Group) (sum api.Slots) {
	for user, held := range slots {
		if group.Has(user) {
			sum.Pending += held.Pending
			sum.Running += held.Running
			sum.Suspended += held.Suspended
			sum.Paused += held.Paused
			sum.Reserved += held.Reserved
		}
	}
	return sum
}

// userLimits are those of a user alone, or of a group as a whole.
func userLimits(config *model.Config, name string) map[string]float64 {
	isGroup := config.Group(model.GroupName(name)) != nil
	return slotLimits(config, func(l *model.Limit) bool {
		if isGroup {
			return !l.Users.Each && l.Users.Written == name
		}
		return l.Users.Each && l.Members != nil && l.Members.Has(model.UserName(name))
	})
}
