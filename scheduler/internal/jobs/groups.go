package jobs

import (
	"iter"
	"strings"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// groupIndex finds the variants that are in a job group, and counts their elements.
type groupIndex struct {
	members *btree.BTreeG[Member]
	counts  *btree.BTreeG[*GroupCounts]
}

// GroupCounts is of the live elements in and below a job group.
type GroupCounts struct {
	Path             model.JobGroupPath
	Waiting, Started int
}

// CountedDepth is how many levels of job groups have GroupCounts. Each costs every job in them some time.
const CountedDepth = 6

// Member is a variant's place among those that are in job groups.
type Member struct {
	group model.JobGroupPath
	id    model.VariantID
	job   *Job
}

func (m Member) before(other Member) bool {
	if m.group != other.group {
		return m.group.Compare(other.group) < 0
	}
	return m.id.Compare(other.id) < 0
}

func newGroupIndex() groupIndex {
	byPath := func(a, b *GroupCounts) bool { return a.Path.Compare(b.Path) < 0 }
	return groupIndex{
		members: btree.NewBTreeGOptions(Member.before, btree.Options{NoLocks: true}),
		counts:  btree.NewBTreeGOptions(byPath, btree.Options{NoLocks: true}),
	}
}

// count adds to the counts of a variant's group, and of those that hold that.
func (x groupIndex) count(j *Job, more GroupCounts) {
	if more == (GroupCounts{}) {
		return
	}
	for path := j.Template.JobGroup(); len(path) > len(model.RootGroup); path = path.Parent() {
		if strings.Count(string(path), "/") > CountedDepth {
			continue
		}
		key := &GroupCounts{Path: path}
		c, known := x.counts.Get(key)
		if !known {
			c = key
			x.counts.Set(c)
		}
		c.Waiting += more.Waiting
		c.Started += more.Started
		if c.Waiting == 0 && c.Started == 0 {
			x.counts.Delete(c)
		}
	}
}

// GroupsFrom returns the counts of up to most job groups that have live jobs, in order from a path on.
func (s *Store) GroupsFrom(path model.JobGroupPath, most int) (page []GroupCounts) {
	s.groups.counts.Ascend(&GroupCounts{Path: path}, func(c *GroupCounts) bool {
		page = append(page, *c)
		return len(page) < most
	})
	return page
}

func memberOf(j *Job) Member { return Member{j.Template.JobGroup(), j.VariantID(), j} }

func (x groupIndex) add(j *Job) {
	if m := memberOf(j); m.group != "" {
		x.members.Set(m)
	}
}

func (x groupIndex) remove(j *Job) {
	if m := memberOf(j); m.group != "" {
		x.members.Delete(m)
	}
}

// within yields the members of a group and of those below it, from one of them on.
func (x groupIndex) within(group model.JobGroupPath, from Member) iter.Seq[Member] {
	if from.group == "" {
		from.group = group
	}
	return func(yield func(Member) bool) {
		x.members.Ascend(from, func(m Member) bool { return group.Holds(m.group) && yield(m) })
	}
}

// MembersOf yields the variants that are in a job group, or below it.
func (s *Store) MembersOf(group model.JobGroupPath) iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for m := range s.groups.within(group, Member{}) {
			if !yield(m.job) {
				return
			}
		}
	}
}

// HasMembers reports whether there are any.
func (s *Store) HasMembers(group model.JobGroupPath) bool {
	for range s.groups.within(group, Member{}) {
		return true
	}
	return false
}

// Regroup has about budget jobs and runs in a group, from a member on, follow a limit that has come or gone.
// It returns where to go on, if there are more.
func (s *Store) Regroup(group model.JobGroupPath, from Member, budget int) (next Member, more bool) {
	for m := range s.groups.within(group, from) {
		if budget <= 0 {
			return Member{group: m.group, id: m.id}, true
		}
		budget -= 1 + m.job.runs.Len()
		for r := range m.job.Runs {
			if r.Job == m.job {
				s.cache.Recount(&r.InCache)
			}
		}
		s.rematch(m.job)
	}
	return Member{}, false
}
