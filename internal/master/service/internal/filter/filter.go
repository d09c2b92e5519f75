// Package filter matches users, names and array elements against those that a request lists.
package filter

import (
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Users is a list of users and groups. A nil one has everybody.
type Users struct {
	users  map[model.UserName]bool
	groups []*model.Group
}

// UsersOf takes a name for a group's if there is such a group, unless it is the caller's own.
func UsersOf(config *model.Config, caller string, names []string) *Users {
	if len(names) == 0 || slices.Contains(names, api.AllUsers) {
		return nil
	}
	c := &Users{users: map[model.UserName]bool{}}
	for _, name := range names {
		switch group := config.Group(model.GroupName(name)); {
		case group == nil || name == caller:
			c.users[model.UserName(name)] = true
		case !slices.Contains(c.groups, group):
			c.groups = append(c.groups, group)
		}
	}
	return c
}

// Has reports whether a user is listed, or in a listed group.
func (c *Users) Has(user model.UserName) bool {
	return c == nil || c.users[user] || slices.ContainsFunc(c.groups, func(g *model.Group) bool { return g.Has(user) })
}

// HasGroups reports whether any is listed.
func (c *Users) HasGroups() bool { return c != nil && len(c.groups) > 0 }

// Pay reports whether a charge is of a listed user, or was to a listed group or one within it.
func (c *Users) Pay(config *model.Config, user model.UserName, group model.GroupName) bool {
	return c == nil || c.users[user] ||
		slices.ContainsFunc(c.groups, func(g *model.Group) bool { return config.Holds(g, group) })
}

// Only returns the user if just one is chosen, whose jobs can then be found through an index.
func (c *Users) Only() model.UserName {
	if c != nil && len(c.users) == 1 && len(c.groups) == 0 {
		for user := range c.users {
			return user
		}
	}
	return ""
}

// Overlaps reports whether any who is chosen is in the set.
func (c *Users) Overlaps(set *model.UserSet) bool {
	if c == nil || set == nil {
		return true
	}
	if !set.AllBut {
		return slices.ContainsFunc(set.Users, c.Has)
	}
	for user := range c.users {
		if set.Has(user) {
			return true
		}
	}
	return slices.ContainsFunc(c.groups, func(g *model.Group) bool {
		return g.AllBut || slices.ContainsFunc(g.Users, set.Has)
	})
}

// Set is a set of names, one of which must match. A nil one takes any.
type Set[Name ~string] map[Name]bool

// Of returns the set of the names, which is nil if there are none.
func Of[Name, From ~string](names []From) Set[Name] {
	if len(names) == 0 {
		return nil
	}
	c := make(Set[Name], len(names))
	for _, name := range names {
		c[Name(name)] = true
	}
	return c
}

// UnlessAll is Of, but the name "all" matches anything.
func UnlessAll[Name, From ~string](names []From) Set[Name] {
	if slices.Contains(names, "all") {
		return nil
	}
	return Of[Name](names)
}

// Has reports whether a name matches.
func (c Set[Name]) Has(name Name) bool { return c == nil || c[name] }

// Narrow keeps those of the elements that are wanted. No wanted ones means all.
func Narrow(elements model.IndexSet, wanted ...model.IndexSet) model.IndexSet {
	for _, w := range wanted {
		if !w.Empty() {
			elements = elements.Intersection(w)
		}
	}
	return elements
}
