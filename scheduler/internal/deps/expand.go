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
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These find and check the jobs that one reference stands for.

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
	if !b.names.recent.isWhole && b.lookup.User != "" { // the anonymous have no jobs
		b.lacks().LacksNamesOf = b.lookup.User
		return errOutOfBudget
	}
	if b.tracker.forgetOld(b.names.recent, slice) == slice || b.names.live.sort(slice) || b.names.recent.sort(slice) {
		return b.putOff()
	}
	return nil
}

// expand checks all that a test is about, and returns those which it has to make one by one.
func (b *Binder) expand(ref depend.Ref, test model.Test, d Dependent) ([]model.Test, error) {
	jobs, isShared := b.jobsOf(d.After, ref, test)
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
	r := b.rosterFor(ref, test)
	if err := b.catchUp(r); err != nil {
		return nil, err
	}
	last, err := b.join(r, d)
	if d.After.Before != 0 {
		last = d.After.Before - 1
	}
	return []model.Test{{Roster: r.id, Job: last}}, err
}

// join plans for the earlier jobs of the request to join a roster, and returns what is then its last.
func (b *Binder) join(r *roster, d Dependent) (last model.JobID, _ error) {
	own := b.rosters[r]
	p := b.earlierNames.pageAfter(r.ref, own.searched, math.MaxInt32)
	if err := b.checkAll(p.jobs, r.test, d.Elements); err != nil {
		return 0, err
	}
	own.searched = p.searched
	if len(p.jobs) > 0 {
		e := r.heading()
		e.Jobs = p.jobs
		b.joins = append(b.joins, e)
		b.joining += len(p.jobs)
		own.last = p.jobs[len(p.jobs)-1]
	}
	b.rosters[r] = own
	return max(r.last, own.last), nil
}

var errWaitsForItself = errors.New("a job cannot wait for itself")

// jobsOf returns those that a reference stands for, here or among the earlier, unless they are to share a roster.
func (b *Binder) jobsOf(e *depend.Expression, ref depend.Ref, test model.Test) (jobs []model.JobID, isShared bool) {
	earlier := b.earlierNames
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

// catchUp takes into a roster all the jobs that there are, or a slice of them.
func (b *Binder) catchUp(r *roster) error {
	for {
		p := b.names.pageAfter(r.ref, r.searched, slice)
		if !p.more && len(p.jobs) == 0 {
			b.extend(r, p)
			return nil
		} else if b.budget <= 0 {
			return b.putOff()
		}
		if err := cmp.Or(b.checkAll(p.jobs, r.test, model.IndexSet{}), b.checkLoad(len(p.jobs))); err != nil {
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

func (b *Binder) rosterFor(ref depend.Ref, test model.Test) *roster {
	t := b.tracker
	key := rosterKey{ref, test}
	r := b.names.recent.rosters[key]
	if r == nil {
		id := t.rosters.nextID()
		t.Record(model.RosterExtended{Roster: id, User: b.lookup.User, Test: test, Name: ref.Name})
		r = t.ensureRoster(id)
		r.ref = ref
		b.names.recent.rosters[key] = r
	}
	r.usedAt = t.Now
	return r
}

// extend passes over the jobs of a name that have finished and passed.
func (b *Binder) extend(r *roster, p page) {
	e := r.heading()
	for _, job := range p.jobs {
		r.last = job
		if _, isLive := b.jobs.progress(job); isLive || r.name == "" || !b.jobs.verdictOn(job, r.test).Holds {
			b.recall(job)
			e.Jobs = append(e.Jobs, job)
		}
	}
	r.searched = p.searched
	if len(e.Jobs) > 0 {
		b.tracker.Record(e)
	}
}

func (b *Binder) checkAll(jobs []model.JobID, test model.Test, own model.IndexSet) error {
	for _, test.Job = range jobs {
		if err := b.check(test, own, len(b.bindings)); err != nil {
			return err
		}
	}
	return nil
}

// check is for the job at a position, with those elements, or with none for a mere wait.
func (b *Binder) check(test model.Test, own model.IndexSet, position int) error {
	var elements model.IndexSet
	var exists bool
	if earlier := b.earlier(test.Job, position); earlier != nil {
		elements = earlier.Elements
		exists = test.Index == 0 || elements.Count(test.Span()) > 0
	} else {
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
