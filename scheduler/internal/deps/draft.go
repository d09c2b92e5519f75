package deps

import (
	"math"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Draft is a Binder whose first pass goes in slices, while the cluster changes. It follows what bears on that, until it
// is closed.
type Draft struct {
	*Binder
	// named are the other jobs of its bindings, whose ends are kept for it.
	named []*subject
	// exact and prefixes are the names in its dependencies, and lengths those of the prefixes.
	exact, prefixes map[string]bool
	lengths         []int
	// guessesIDs says that one has an id which a job of the submission would get.
	guessesIDs bool
	// isRenamed says that one of the names has gained or lost a job.
	isRenamed bool
}

// NewDraft is for the jobs of a submission, with the ids that they would get now.
func (t *Tracker) NewDraft(jobs []Dependent, lookup depend.Lookup) *Draft {
	d := &Draft{Binder: t.newBinder(jobs, lookup), exact: map[string]bool{}, prefixes: map[string]bool{}}
	for _, job := range jobs {
		for ref := range job.After.EachRef {
			d.follow(ref)
		}
	}
	t.drafts[lookup.User] = append(t.drafts[lookup.User], d)
	return d
}

func (d *Draft) follow(ref depend.Ref) {
	switch prefix, isExact := ref.Prefix(); {
	case ref.Name == "":
		d.guessesIDs = d.guessesIDs || d.earlier(ref.ID, len(d.dependents)) != nil
	case isExact:
		d.exact[prefix] = true
	default:
		d.prefixes[prefix] = true
		if at, found := slices.BinarySearch(d.lengths, len(prefix)); !found {
			d.lengths = slices.Insert(d.lengths, at, len(prefix))
		}
	}
}

// tellDrafts is for a name that has gained or lost one of a user's jobs.
func (t *Tracker) tellDrafts(user model.UserName, name string) {
	for _, d := range t.drafts[user] {
		d.isRenamed = d.isRenamed || d.standsFor(name)
	}
}

func (d *Draft) standsFor(name string) bool {
	isPrefix := func(length int) bool { return length <= len(name) && d.prefixes[name[:length]] }
	return name != "" && (d.exact[name] || slices.ContainsFunc(d.lengths, isPrefix))
}

// IsOutdated reports whether it must begin again, now that its ids would be from next on.
func (d *Draft) IsOutdated(next model.JobID) bool {
	for r := range d.rosters {
		if r.isUnused {
			return true
		}
	}
	return d.isRenamed || d.guessesIDs && next != d.first
}

// Continue makes the first pass for about most more jobs and tests, and reports whether any are left.
// It may refuse, or return a *depend.Unready, after which it can go on.
func (d *Draft) Continue(most int) (more bool, _ error) {
	from := len(d.bindings)
	err := d.advance(most)
	for position := from; position < len(d.bindings); position++ {
		for test := range d.otherJobsTests(position) {
			d.named = append(d.named, d.keepEnds(test.Job))
		}
	}
	return d.hasMore(), err
}

func (d *Draft) keepEnds(job model.JobID) *subject {
	p, isLive := d.jobs.progress(job)
	s := d.tracker.mention(job, false)
	if !isLive {
		s.ends = p.Ends
	}
	return s
}

// Finish is that of a Binder. If it succeeds, the jobs must be bound at once.
func (d *Draft) Finish() error {
	if _, err := d.Continue(math.MaxInt); err != nil {
		return err
	} else if err := d.Binder.Finish(); err != nil {
		return err
	}
	// Its subjects tell which have finished far sooner than a search for each would.
	for _, s := range d.named {
		if s.ends != nil || d.lookup.Ends[s.id] != nil {
			d.recall(s.id)
		}
	}
	d.hasRecalled = true
	return nil
}

// Close is for one that has been bound or given up. It may be nil, or closed already.
func (d *Draft) Close() {
	if d == nil {
		return
	}
	t, user := d.tracker, d.lookup.User
	for _, s := range d.named {
		t.dropMention(s, false)
	}
	d.named = nil
	t.drafts[user] = slices.DeleteFunc(t.drafts[user], func(other *Draft) bool { return other == d })
	if len(t.drafts[user]) == 0 {
		delete(t.drafts, user)
	}
}
