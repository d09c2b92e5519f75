package deps

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// few is how many jobs a name may stand for without a roster, and how many tests a waiter has for free.
	few = 16
	// slice is about how many jobs one try of a request takes into rosters.
	slice = 1024
	// MaxLoad bounds one user's other tests: those of waiters, and the jobs of rosters.
	MaxLoad = 1_000_000
)

func loadOf(tests int) int { return max(0, tests-few) }

// Dependent is a job that is being submitted or changed.
type Dependent struct {
	// ID is the one that it has, or is to get.
	ID       model.JobID
	Name     string
	Elements model.IndexSet
	// After is nil if it has no dependency.
	After *depend.Expression
}

// Binder binds the dependencies of one request, in two passes. The first may refuse, or need several tries. The second
// cannot fail, and binds each job just before it is accepted, when those before it in the request are live.
type Binder struct {
	tracker *Tracker
	jobs    history
	lookup  depend.Lookup
	// names is nil until a name or a list is met, and hasNames false until a name is.
	names    *directory
	hasNames bool
	// first is the lowest id among the request's own jobs.
	first  model.JobID
	budget int

	// The rest is of the first pass. Earlier has the request's jobs so far, and joining counts their places in rosters.
	earlier              map[model.JobID]model.IndexSet
	earlierNames         *index
	earlierSearched      map[rosterKey]model.JobID
	tests, joining, load int
	unready              *depend.Unready
	// paired has the elements of the other jobs, where they have been needed.
	paired map[model.JobID]model.IndexSet
}

// Prepare makes the first pass. A job may name those before it. It may refuse, or return a *depend.Unready.
func (t *Tracker) Prepare(jobs []Dependent, lookup depend.Lookup) (*Binder, error) {
	b := &Binder{
		tracker: t, lookup: lookup, budget: slice + len(jobs), earlierNames: newIndex(),
		earlier: map[model.JobID]model.IndexSet{}, earlierSearched: map[rosterKey]model.JobID{},
		paired: map[model.JobID]model.IndexSet{}, first: cmp.Or(jobs[0].ID, noJob),
	}
	b.jobs = history{live: t.jobs.live, ends: b.endsOf}
	for i, d := range jobs {
		err := b.prepare(d)
		if errors.Is(err, errOutOfBudget) {
			break
		} else if err != nil {
			refusal := base.AsRefusal(err, api.BadDependency, "Bad dependency")
			refusal.Position = i + 1
			return nil, refusal
		}
		b.earlier[d.ID] = d.Elements
		if d.Name != "" {
			b.earlierNames.add(d.ID, d.Name)
		}
	}
	if b.unready != nil {
		return nil, b.unready
	}
	return b, nil
}

// errOutOfBudget ends a try that can get no further.
var errOutOfBudget = errors.New("no more can be done in this try")

func (b *Binder) lacks() *depend.Unready {
	b.unready = cmp.Or(b.unready, new(depend.Unready))
	return b.unready
}

func (b *Binder) putOff() error {
	b.unready = cmp.Or(b.unready, new(depend.Unready))
	return errOutOfBudget
}

func (b *Binder) endsOf(job model.JobID) *model.Ends {
	ends := cmp.Or(b.tracker.endsOf(job), b.lookup.Ends[job])
	if ends == nil && b.names != nil {
		return b.names.recent.ended[job].ends
	}
	return ends
}

func (b *Binder) prepare(d Dependent) error {
	if d.After == nil {
		return nil
	}
	before := b.tests
	_, err := d.After.Bind(func(ref depend.Ref, test model.Test) ([]model.Test, error) {
		if err := b.openNames(ref); err != nil {
			return nil, err
		}
		tests, err := b.expand(ref, test, d)
		b.tests += len(tests)
		if err == nil && b.tests+b.joining > depend.MaxTests {
			err = fmt.Errorf("the request's dependencies name over %d jobs, which is the limit", depend.MaxTests)
		}
		return tests, err
	})
	b.load += loadOf(b.tests - before)
	return cmp.Or(err, b.checkLoad(b.joining))
}

func (b *Binder) checkLoad(more int) error {
	if b.load+more > 0 && b.tracker.load[b.lookup.User]+b.load+more > MaxLoad {
		return overLoad()
	}
	return nil
}

// CheckCopies refuses so many more waiters like one if that would give its user more than MaxLoad.
func (t *Tracker) CheckCopies(w *Waiter, count int) error {
	if more := count * loadOf(len(w.leaves)); more > 0 && t.load[w.user]+more > MaxLoad {
		return overLoad()
	}
	return nil
}

func overLoad() *api.Error {
	return api.Errorf(api.LimitExceeded, "Your dependencies would name over %d jobs in all, which is the limit",
		MaxLoad)
}

// openNames makes the user's directory true as of now.
func (b *Binder) openNames(ref depend.Ref) error {
	if ref.ID != 0 || b.hasNames {
		return nil
	}
	b.names = b.tracker.useDirectory(b.lookup.User)
	if ref.List != nil {
		return nil
	}
	b.hasNames = true
	if !b.names.recent.isWhole {
		b.lacks().LacksNames = true
		return errOutOfBudget
	}
	if b.tracker.forgetOld(b.names.recent, slice) == slice || b.names.live.sort(slice) || b.names.recent.sort(slice) {
		return b.putOff()
	}
	return nil
}

// expand checks all that a test is about, and returns those which it has to make one by one.
func (b *Binder) expand(ref depend.Ref, test model.Test, d Dependent) ([]model.Test, error) {
	jobs, isShared := b.jobsOf(d.After, ref, test, b.earlierNames)
	if len(jobs) == 0 && !isShared && !d.After.MayNameNone {
		known := slices.Concat(b.names.recent.latestNames(), b.names.live.latestNames())
		hint := spelling.Hint(ref.Name, slices.Values(known))
		return nil, api.Errorf(api.NoSuchJob, "%.100s: No matching job found%s", ref.Name, hint)
	}
	if !isShared {
		if _, isLive := b.jobs.progress(d.ID); isLive && slices.Contains(jobs, d.ID) {
			return nil, errWaitsForItself
		}
		return testsOf(jobs, test), b.checkAll(jobs, test, d.Elements)
	}
	if name, _ := b.names.live.byID.Get(d.ID); ref.Matches(name) && d.After.Before == 0 {
		return nil, errWaitsForItself
	}
	if err := b.catchUp(ref, test); err != nil {
		return nil, err
	}
	key := rosterKey{ref, test}
	joining := b.earlierNames.pageAfter(ref, b.earlierSearched[key], math.MaxInt32)
	b.earlierSearched[key] = joining.searched
	b.joining += len(joining.jobs)
	return []model.Test{test}, b.checkAll(joining.jobs, test, d.Elements)
}

var errWaitsForItself = errors.New("a job cannot wait for itself")

// jobsOf returns those that a reference stands for, here or among the earlier, unless they are to share a roster.
func (b *Binder) jobsOf(
	e *depend.Expression, ref depend.Ref, test model.Test, earlier *index,
) (jobs []model.JobID, isShared bool) {
	most := few
	switch {
	case ref.ID != 0:
		return []model.JobID{ref.ID}, false
	case ref.List != nil && ref.List.IDs[len(ref.List.IDs)-1] >= b.first:
		return ref.List.IDs, false // a roster can have only jobs that are there before the request's
	case ref.List != nil:
		return nil, true
	case b.tracker.Config.DependOnLast && e.Before == 0:
		if newest := max(b.names.live.newest(ref), b.names.recent.newest(ref), earlier.newest(ref)); newest != 0 {
			jobs = append(jobs, newest)
		}
		return jobs, false
	case test.Paired:
		most = depend.MaxPairs
	}
	jobs = slices.Concat(b.names.matching(ref, most+1), earlier.matching(ref, most+1))
	if len(jobs) > most && !test.Paired {
		return nil, true
	}
	return slices.DeleteFunc(jobs, func(id model.JobID) bool { return e.Before != 0 && id >= e.Before }), false
}

func testsOf(jobs []model.JobID, test model.Test) []model.Test {
	tests := make([]model.Test, len(jobs))
	for i, job := range jobs {
		tests[i] = test
		tests[i].Job = job
	}
	return tests
}

// catchUp takes into the roster for a test under a name all the jobs that there are, or a slice of them.
func (b *Binder) catchUp(ref depend.Ref, test model.Test) error {
	r := b.rosterFor(ref, test)
	for {
		p := b.names.pageAfter(ref, r.searched, slice)
		if !p.more && len(p.jobs) == 0 {
			b.extend(r, p)
			return nil
		} else if b.budget <= 0 {
			return b.putOff()
		}
		if err := cmp.Or(b.checkAll(p.jobs, test, model.IndexSet{}), b.checkLoad(len(p.jobs))); err != nil {
			return err
		} else if b.unready != nil {
			return errOutOfBudget
		}
		b.extend(r, p)
		b.budget -= len(p.jobs)
		if p.more {
			b.budget -= slice
		}
	}
}

func (b *Binder) checkAll(jobs []model.JobID, test model.Test, own model.IndexSet) error {
	for _, test.Job = range jobs {
		if err := b.check(test, own); err != nil {
			return err
		}
	}
	return nil
}

// check is for a job with those elements, or with none for a mere wait.
func (b *Binder) check(test model.Test, own model.IndexSet) error {
	elements, isEarlier := b.earlier[test.Job]
	exists := test.Index == 0 || elements.Count(test.Span()) > 0
	if !isEarlier {
		p, _ := b.jobs.progress(test.Job)
		switch _, sought := b.lookup.Ends[test.Job]; {
		case p.Ends == nil && sought, b.lookup.Hidden[test.Job]:
			return api.Errorf(api.NoSuchJob, "%d: No matching job found", test.Job)
		case p.Ends == nil:
			b.lacks().LacksEnds = append(b.lacks().LacksEnds, test.Job)
			return nil
		}
		exists = test.Index == 0 || b.jobs.count(test).Size > 0
		if test.Paired && b.paired[test.Job].Empty() {
			b.paired[test.Job] = b.jobs.elements(test.Job)
		}
		elements = b.paired[test.Job]
	}
	if !exists {
		return api.Errorf(api.NoSuchJob, "%d[%d]: No matching job found", test.Job, test.Index)
	}
	if theirs, ours := arraySize(elements), arraySize(own); test.Paired && (theirs != ours || ours == 0) {
		return fmt.Errorf("%d[*] pairs the elements of two arrays of one size, and these have %d and %d", test.Job,
			theirs, ours)
	}
	return nil
}

func arraySize(elements model.IndexSet) int {
	if elements.Has(0) {
		return 0
	}
	return elements.Len()
}
