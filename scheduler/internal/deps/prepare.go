package deps

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/scoria-sched/scoria/api"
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
// cannot fail, and comes once for each job, just before that is accepted.
type Binder struct {
	tracker *Tracker
	jobs    history
	lookup  depend.Lookup
	// dependents are the request's own jobs, of which first has the lowest id. The first pass has a binding for each
	// that it has done, and the positions of those which it could not yet check.
	dependents   []Dependent
	first        model.JobID
	bindings     []binding
	unchecked    []int
	earlierNames *index
	// rosters are those that are used. Joins are for the next binding.
	rosters map[*roster]intake
	joins   []model.RosterExtended
	// Joining counts the places of the request's own jobs in rosters.
	tests, joining, load int
	// paired has the elements of other jobs, where they have been needed.
	paired map[model.JobID]model.IndexSet
	// hasRecalled says that the ends of all finished jobs in its bindings are durable.
	hasRecalled bool

	try
}

// try is what a Binder knows only for as long as it has the core.
type try struct {
	// names is nil until a name or a list is met, and hasNames false until a name is.
	names    *directory
	hasNames bool
	budget   int
	unready  *depend.Unready
}

// binding is a dependency, and the earlier jobs of the request that must join its rosters before it takes effect.
type binding struct {
	dependency *model.Dependency
	joins      []model.RosterExtended
}

// intake says how far a roster has searched the request's own jobs, and which it found last.
type intake struct{ searched, last model.JobID }

// Prepare makes the first pass at once. A job may name those before it. It may refuse, or return a *depend.Unready.
func (t *Tracker) Prepare(jobs []Dependent, lookup depend.Lookup) (*Binder, error) {
	b := t.newBinder(jobs, lookup)
	return b, b.Finish()
}

func (t *Tracker) newBinder(jobs []Dependent, lookup depend.Lookup) *Binder {
	b := &Binder{
		tracker: t, lookup: lookup, dependents: jobs, first: cmp.Or(jobs[0].ID, noJob),
		bindings: make([]binding, 0, len(jobs)), earlierNames: newIndex(),
		rosters: map[*roster]intake{}, paired: map[model.JobID]model.IndexSet{},
	}
	b.jobs = history{live: t.jobs.live, ends: b.endsOf}
	return b
}

// advance makes the first pass for about most more jobs and tests. After a *depend.Unready it can go on.
func (b *Binder) advance(most int) error {
	b.try = try{budget: slice + min(most, len(b.dependents))}
	for before := b.work(); b.hasMore() && b.work()-before < most; {
		err := b.prepare(b.dependents[len(b.bindings)])
		if errors.Is(err, errOutOfBudget) {
			return b.unready
		} else if err != nil {
			return refusalOf(len(b.bindings), err)
		}
	}
	return nil
}

func (b *Binder) hasMore() bool { return len(b.bindings) < len(b.dependents) }

func (b *Binder) work() int { return len(b.bindings) + b.tests + b.joining }

// Finish makes the rest of the first pass. It may refuse, or return a *depend.Unready.
func (b *Binder) Finish() error {
	if err := cmp.Or(b.advance(math.MaxInt), b.checkLoad(b.joining)); err != nil {
		return err
	}
	b.unready = nil
	for _, position := range b.unchecked {
		for test := range b.otherJobsTests(position) {
			if err := b.check(*test, b.dependents[position].Elements, position); err != nil {
				return refusalOf(position, err)
			}
		}
	}
	if b.unready != nil {
		return b.unready
	}
	return nil
}

func refusalOf(position int, err error) *api.Error {
	refusal := base.AsRefusal(err, api.BadDependency, "Bad dependency")
	refusal.Position = position + 1
	return refusal
}

// otherJobsTests yields those of one job's tests that are not about a roster or an earlier job of the request.
func (b *Binder) otherJobsTests(position int) iter.Seq[*model.Test] {
	return func(yield func(*model.Test) bool) {
		dependency := b.bindings[position].dependency
		if dependency == nil {
			return
		}
		for test := range dependency.Condition.Tests {
			if test.Roster == 0 && b.earlier(test.Job, position) == nil && !yield(test) {
				return
			}
		}
	}
}

// earlier returns nil unless a job is one of the request's own, before that position.
func (b *Binder) earlier(job model.JobID, position int) *Dependent {
	if job < b.first || job-b.first >= model.JobID(position) || b.dependents[job-b.first].ID != job {
		return nil
	}
	return &b.dependents[job-b.first]
}

// errOutOfBudget ends a try that can get no further.
var errOutOfBudget = errors.New("no more can be done in this try")

func (b *Binder) lacks() *depend.Unready {
	b.unready = cmp.Or(b.unready, new(depend.Unready))
	return b.unready
}

func (b *Binder) putOff() error {
	b.unready = b.lacks()
	return errOutOfBudget
}

func (b *Binder) endsOf(job model.JobID) *model.Ends {
	ends := cmp.Or(b.tracker.endsOf(job), b.lookup.Ends[job])
	if d := b.tracker.names[b.lookup.User]; ends == nil && d != nil && d.recent != nil {
		return d.recent.ended[job].ends
	}
	return ends
}

func (b *Binder) prepare(d Dependent) error {
	dependency, err := b.dependencyOf(d)
	if err != nil {
		return err
	}
	if b.unready != nil {
		b.unchecked = append(b.unchecked, len(b.bindings))
	}
	b.bindings = append(b.bindings, binding{dependency, b.joins})
	b.joins = nil
	if d.Name != "" {
		b.earlierNames.add(d.ID, d.Name)
	}
	return nil
}

func (b *Binder) dependencyOf(d Dependent) (*model.Dependency, error) {
	if d.After == nil {
		return nil, nil
	}
	count := 0
	dependency, err := d.After.Bind(func(ref depend.Ref, test model.Test) ([]model.Test, error) {
		if err := b.openNames(ref); err != nil {
			return nil, err
		}
		tests, err := b.expand(ref, test, d)
		count += len(tests)
		if err == nil && b.tests+count+b.joining > depend.MaxTests {
			err = fmt.Errorf("the request's dependencies name over %d jobs, which is the limit", depend.MaxTests)
		}
		return tests, err
	})
	if err := cmp.Or(err, b.checkLoad(loadOf(count)+b.joining)); err != nil {
		return nil, err
	}
	b.tests += count
	b.load += loadOf(count)
	return dependency, nil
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
