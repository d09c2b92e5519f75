package deps

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// index finds some of one user's jobs by their names.
type index struct {
	byID btree.Map[model.JobID, string]
	// byName has those up to sortedTo. The rest are sorted when a name is looked for, which most users never do.
	byName   *btree.BTreeG[entry]
	sortedTo model.JobID
}

type entry struct {
	name string
	job  model.JobID
}

func (a entry) before(b entry) bool { return a.name < b.name || a.name == b.name && a.job < b.job }

func newIndex() *index {
	return &index{byName: btree.NewBTreeGOptions(entry.before, btree.Options{NoLocks: true})}
}

func (x *index) add(job model.JobID, name string) {
	x.byID.Load(job, name)
	if job <= x.sortedTo {
		x.byName.Set(entry{name, job})
	}
}

// sort enters up to most more jobs by their names, and reports whether any are left.
func (x *index) sort(most int) (more bool) {
	x.byID.Ascend(x.sortedTo+1, func(job model.JobID, name string) bool {
		more = most == 0
		if !more {
			x.byName.Set(entry{name, job})
			x.sortedTo = job
			most--
		}
		return !more
	})
	return more
}

func (x *index) remove(job model.JobID) (name string) {
	name, _ = x.byID.Delete(job)
	if job <= x.sortedTo {
		x.byName.Delete(entry{name, job})
	}
	return name
}

// matching returns by rising id the jobs that a name stands for, or any most of them.
func (x *index) matching(ref depend.Ref, most int) []model.JobID { return x.matchingFrom(ref, 0, most) }

// matchingFrom begins at a job, if the name is exact.
func (x *index) matchingFrom(ref depend.Ref, from model.JobID, most int) (jobs []model.JobID) {
	x.sort(math.MaxInt)
	prefix, exact := ref.Prefix()
	x.byName.Ascend(entry{prefix, from}, func(e entry) bool {
		if !strings.HasPrefix(e.name, prefix) || exact && e.name != prefix {
			return false
		}
		jobs = append(jobs, e.job)
		return len(jobs) < most
	})
	slices.Sort(jobs)
	return jobs
}

// newest returns zero if there is none.
func (x *index) newest(ref depend.Ref) (job model.JobID) {
	const quick = 128
	x.sort(math.MaxInt)
	if name, exact := ref.Prefix(); exact {
		x.byName.Descend(entry{name, noJob}, func(e entry) bool {
			if e.name == name {
				job = e.job
			}
			return false
		})
		return job
	}
	if jobs := x.matching(ref, quick); len(jobs) < quick {
		return slices.Max(append(jobs, 0))
	}
	for id, name := range x.byID.Reverse {
		if ref.Matches(name) {
			return id
		}
	}
	return 0
}

// page is a part of the jobs that a name stands for.
type page struct {
	// jobs rise, and are all there are from the page's beginning up to searched.
	jobs     []model.JobID
	searched model.JobID
	// more says that there may be others after that.
	more bool
}

// pageAfter does about as much work as it takes to find most jobs.
func (x *index) pageAfter(ref depend.Ref, after model.JobID, most int) page {
	const looksPerFind = 16
	last, _, _ := x.byID.Max()
	_, exact := ref.Prefix()
	if exact || after == 0 {
		jobs := x.matchingFrom(ref, after+1, most)
		if len(jobs) < most {
			return page{jobs: jobs, searched: max(last, after)}
		} else if exact {
			return page{jobs: jobs, searched: jobs[most-1], more: true}
		}
	}
	p := page{searched: after}
	looks := most * looksPerFind
	x.byID.Ascend(after+1, func(id model.JobID, name string) bool {
		if ref.Matches(name) {
			p.jobs = append(p.jobs, id)
		}
		p.searched = id
		looks--
		return looks > 0 && len(p.jobs) < most
	})
	p.more = p.searched < last
	return p
}

// pageOf is pageAfter for rising ids.
func pageOf(ids []model.JobID, after model.JobID, most int) page {
	first, _ := slices.BinarySearch(ids, after+1)
	end := min(len(ids), first+most)
	return page{jobs: ids[first:end], searched: ids[end-1], more: end < len(ids)}
}

// merge is for the pages of two indexes that have no job in common.
func (p page) merge(other page) page {
	both := page{jobs: slices.Concat(p.jobs, other.jobs), searched: max(p.searched, other.searched)}
	for _, side := range [...]page{p, other} {
		if side.more {
			both.searched = min(both.searched, side.searched)
			both.more = true
		}
	}
	both.jobs = slices.DeleteFunc(both.jobs, func(id model.JobID) bool { return id > both.searched })
	slices.Sort(both.jobs)
	return both
}

// latestNames returns those of the newest jobs, for a hint at what a misspelt one meant.
func (x *index) latestNames() (names []string) {
	const most = 1000
	x.byID.Reverse(func(_ model.JobID, name string) bool {
		names = append(names, name)
		return len(names) < most
	})
	return names
}
