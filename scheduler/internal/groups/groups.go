// Package groups owns the job groups that users have made, and their limits. Package place enforces those.
//
// Anybody may submit to any group, so a limit bears on others' jobs too. A user may therefore claim only a group in
// which nobody else has anything yet, or one below a group of their own.
package groups

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// MaxPerUser bounds the groups that one user has made.
const MaxPerUser = 10_000

// Registry has the groups that have been made. Any other exists only as a name that jobs have.
type Registry struct {
	*base.Context
	cache *place.HostCache
	jobs  *jobs.Store

	byPath *btree.BTreeG[model.JobGroup]
	owned  map[model.UserName]int
	// deleted has those that wait for their last job, in the order in which RemoveDeleted looks at them.
	deleted []model.JobGroupPath
	// regroupings are of the groups whose jobs have yet to follow a limit that has come or gone.
	regroupings []regrouping
}

type regrouping struct {
	path model.JobGroupPath
	next jobs.Member
}

// NewRegistry returns one without groups.
func NewRegistry(ctx *base.Context, cache *place.HostCache, store *jobs.Store) *Registry {
	before := func(a, b model.JobGroup) bool { return a.Path.Compare(b.Path) < 0 }
	return &Registry{
		Context: ctx, cache: cache, jobs: store, owned: map[model.UserName]int{},
		byPath: btree.NewBTreeGOptions(before, btree.Options{NoLocks: true}),
	}
}

func (r *Registry) get(path model.JobGroupPath) (model.JobGroup, bool) {
	return r.byPath.Get(model.JobGroup{Path: path})
}

// within yields a group, if it has been made, and those below it.
func (r *Registry) within(path model.JobGroupPath) iter.Seq[model.JobGroup] {
	return func(yield func(model.JobGroup) bool) {
		r.byPath.Ascend(model.JobGroup{Path: path}, func(g model.JobGroup) bool {
			return path.Holds(g.Path) && yield(g)
		})
	}
}

// Page returns up to most groups in order, of those that come after a path.
func (r *Registry) Page(after model.JobGroupPath, most int) (page []model.JobGroup) {
	r.byPath.Ascend(model.JobGroup{Path: after}, func(g model.JobGroup) bool {
		if g.Path != after {
			page = append(page, g)
		}
		return len(page) < most
	})
	return page
}

// From is Page, beginning with the group at the path if that has been made.
func (r *Registry) From(path model.JobGroupPath, most int) []model.JobGroup {
	if g, made := r.get(path); made {
		return append([]model.JobGroup{g}, r.Page(path, most-1)...)
	}
	return r.Page(path, most)
}

// Add makes a group, with the actor as its owner, or refuses.
func (r *Registry) Add(by model.Actor, g model.JobGroup) error {
	if earlier, made := r.get(g.Path); made && !earlier.IsDeleted {
		return api.Errorf(api.AlreadyExists, "Job group <%s> already exists", g.Path)
	}
	g.Owner = by.User
	return r.set(by, g)
}

// Limit changes whether a group is limited and how far, or refuses.
func (r *Registry) Limit(by model.Actor, g model.JobGroup) error {
	earlier, made := r.get(g.Path)
	if !made && !r.exists(g.Path) {
		return noSuchGroup(g.Path)
	}
	g.Owner = cmp.Or(earlier.Owner, by.User)
	g.IsDeleted = earlier.IsDeleted
	return r.set(by, g)
}

func noSuchGroup(path model.JobGroupPath) error {
	return api.Errorf(api.NoSuchJobGroup, "Job group <%s> does not exist", path)
}

func (r *Registry) exists(path model.JobGroupPath) bool {
	for range r.within(path) {
		return true
	}
	return r.jobs.HasMembers(path)
}

func (r *Registry) set(by model.Actor, g model.JobGroup) error {
	if g.Path == model.RootGroup {
		return api.Errorf(api.BadRequest, "The root job group is always there, and has no limit")
	} else if err := r.checkSay(by, g.Path); err != nil {
		return err
	}
	if earlier, _ := r.get(g.Path); earlier.Owner != g.Owner && r.owned[g.Owner] >= MaxPerUser {
		return api.Errorf(api.LimitExceeded,
			"You have %d job groups, which is the limit; bgdel 0 deletes the empty ones", MaxPerUser)
	}
	r.Record(model.JobGroupSet{Group: g})
	return nil
}

// checkSay refuses an actor who has no say over a group.
func (r *Registry) checkSay(by model.Actor, path model.JobGroupPath) error {
	if by.Admin {
		return nil
	}
	for above := path; above != ""; above = above.Parent() {
		if g, made := r.get(above); made && g.Owner == by.User {
			return nil
		}
	}
	for g := range r.within(path) {
		if g.Owner != by.User {
			return api.Errorf(api.Forbidden, "User permission denied: <%s> belongs to <%s>", g.Path, g.Owner)
		}
	}
	for j := range r.jobs.MembersOf(path) {
		if j.Template.User != by.User {
			return api.Errorf(api.Forbidden, "User permission denied: another user has jobs in <%s>", path)
		}
	}
	return nil
}

// Delete deletes a group and those below it, or refuses. One that has jobs keeps its limit until they have finished.
func (r *Registry) Delete(by model.Actor, path model.JobGroupPath) error {
	if !r.exists(path) {
		return noSuchGroup(path)
	} else if err := r.checkSay(by, path); err != nil {
		return err
	}
	for _, g := range slices.Collect(r.within(path)) {
		r.delete(g)
	}
	return nil
}

func (r *Registry) delete(g model.JobGroup) {
	if !r.jobs.HasMembers(g.Path) {
		r.Record(model.JobGroupRemoved{Path: g.Path})
	} else if !g.IsDeleted {
		g.IsDeleted = true
		r.Record(model.JobGroupSet{Group: g})
	}
}

// DeleteIfEmpty deletes a group, but none below it, if it has no jobs and the actor has a say over it.
func (r *Registry) DeleteIfEmpty(by model.Actor, path model.JobGroupPath) (deleted bool) {
	g, made := r.get(path)
	deleted = made && !r.jobs.HasMembers(path) && r.checkSay(by, path) == nil
	if deleted {
		r.delete(g)
	}
	return deleted
}

// Apply applies an event about a group.
func (r *Registry) Apply(event model.Event) {
	var was, is model.JobGroup
	switch e := event.(type) {
	case model.JobGroupSet:
		is = e.Group
		was, _ = r.byPath.Set(is)
	case model.JobGroupRemoved:
		was, _ = r.byPath.Delete(model.JobGroup{Path: e.Path})
	}
	r.count(was, -1)
	r.count(is, +1)
	path := cmp.Or(is.Path, was.Path)
	if is.IsDeleted && !was.IsDeleted {
		r.deleted = append(r.deleted, path)
	} else if was.IsDeleted && !is.IsDeleted {
		r.deleted = slices.DeleteFunc(r.deleted, func(other model.JobGroupPath) bool { return other == path })
	}
	if is.IsLimited {
		r.cache.LimitGroup(path, is.Limit)
	} else {
		r.cache.UnlimitGroup(path)
	}
	if is.IsLimited != was.IsLimited && r.jobs.HasMembers(path) {
		r.regroupings = slices.DeleteFunc(r.regroupings, func(other regrouping) bool { return other.path == path })
		r.regroupings = append(r.regroupings, regrouping{path: path})
	}
}

func (r *Registry) count(g model.JobGroup, sign int) {
	if g.Path == "" {
		return
	}
	r.owned[g.Owner] += sign
	if r.owned[g.Owner] == 0 {
		delete(r.owned, g.Owner)
	}
}

// Regroup has about budget jobs and runs follow the limits that have come or gone, and reports whether any are left.
// Until they have, they may start as they would have before.
func (r *Registry) Regroup(budget int) (more bool) {
	if len(r.regroupings) == 0 {
		return false
	}
	first := &r.regroupings[0]
	first.next, more = r.jobs.Regroup(first.path, first.next, budget)
	if !more {
		r.regroupings = r.regroupings[1:]
	}
	return len(r.regroupings) > 0
}

// RemoveDeleted looks at a few of the groups that have been deleted, and removes those whose jobs have finished.
func (r *Registry) RemoveDeleted() {
	const looks = 64
	for range min(looks, len(r.deleted)) {
		path := r.deleted[0]
		r.deleted = append(r.deleted[1:], path)
		if !r.jobs.HasMembers(path) {
			r.Record(model.JobGroupRemoved{Path: path})
		}
	}
}

// Checkpoint adds the events that rebuild the groups.
func (r *Registry) Checkpoint(add func(model.Event)) {
	for g := range r.byPath.Scan {
		add(model.JobGroupSet{Group: g})
	}
}
