package pending

import (
	"cmp"
	"iter"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Line is the jobs that one of an AheadCounter's reasons counts, in the order of service as that stands now. It is good
// until the Index changes. The zero value is empty.
type Line struct {
	sections []section
	// sectionsOf has the positions of those that each account is in.
	sectionsOf map[*account][]int
	// end, unless it is nil, is the job before which each section ends.
	end *Entry
}

// section is the jobs of some accounts in one order. If it has queues, only their jobs are in the line.
type section struct {
	accounts []*account
	queues   []*Queue
}

func (s *section) takes(e *Entry) bool {
	return s.queues == nil || slices.Contains(s.queues, e.request.queue)
}

// LineAhead is for a job in a shard. It costs a look at the accounts, and at no job.
func (x *Index) LineAhead(e *Entry, why pend.Code) Line {
	l := Line{sectionsOf: map[*account][]int{}}
	q := e.request.queue
	switch {
	case why == pend.AheadInQueue:
		l.end = e
		accounts := []*account{e.account}
		for _, other := range x.order {
			if other.mergesWith(q) {
				accounts = append(accounts, other.firstCome)
			}
		}
		l.add(nil, accounts...)
	case why == pend.AheadByFairshare && q.Tree() != nil:
		shares := q.Tree().Waiting(x.Now.Std())
		for _, share := range shares[:max(0, slices.Index(shares, e.account.share))] {
			l.add(nil, x.accounts[share])
		}
	case why == pend.AheadByQueue:
		for _, other := range x.order {
			rivals := slices.DeleteFunc(slices.Clone(other.rivals), func(r *Queue) bool { return !r.outranks(q) })
			if len(rivals) > 0 && rivals[0] == other {
				x.addRivals(&l, rivals)
			}
		}
	}
	return l
}

// addRivals adds all jobs of some queues that are served in one order.
func (x *Index) addRivals(l *Line, rivals []*Queue) {
	if tree := rivals[0].Tree(); tree != nil {
		for _, a := range x.accountsOf(tree) {
			l.add(rivals, a)
		}
		return
	}
	var accounts []*account
	for _, q := range rivals {
		accounts = append(accounts, q.firstCome)
	}
	l.add(nil, accounts...)
}

// accountsOf returns those with jobs in shards. The ones whose shards are all blocked have no turn, and come last.
func (x *Index) accountsOf(tree *queues.Tree) (all []*account) {
	for _, share := range tree.Waiting(x.Now.Std()) {
		all = append(all, x.accounts[share])
	}
	var blocked []*Entry
	for _, a := range x.accounts {
		first, hasJobs := a.jobs.Min()
		if hasJobs && first.entry.request.queue.Tree() == tree && a.shards.Classes().Empty() {
			blocked = append(blocked, first.entry)
		}
	}
	slices.SortFunc(blocked, (*Entry).Compare)
	for _, first := range blocked {
		all = append(all, first.account)
	}
	return all
}

func (l *Line) add(only []*Queue, accounts ...*account) {
	accounts = slices.DeleteFunc(accounts, func(a *account) bool { return a.jobs.Len() == 0 })
	for _, a := range accounts {
		l.sectionsOf[a] = append(l.sectionsOf[a], len(l.sections))
	}
	l.sections = append(l.sections, section{accounts, only})
}

// sectionOf is -1 for a job that is not in the line.
func (l *Line) sectionOf(e *Entry) int {
	if e.shard == nil || l.end != nil && e.Compare(l.end) >= 0 {
		return -1
	}
	for _, i := range l.sectionsOf[e.account] {
		if l.sections[i].takes(e) {
			return i
		}
	}
	return -1
}

// Has reports whether a job is in it.
func (l *Line) Has(e *Entry) bool { return l.sectionOf(e) >= 0 }

// Compare orders two that are.
func (l *Line) Compare(a, b *Entry) int {
	return cmp.Or(cmp.Compare(l.sectionOf(a), l.sectionOf(b)), a.Compare(b))
}

// From yields what is at each position from one on, without a look at all before that. It is nil where an account has
// a job of a queue that is served at another time.
func (l *Line) From(position int) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		skip := position
		for i := range l.sections {
			s := &l.sections[i]
			m := l.merge(s)
			skip -= m.skip(skip)
			for e, _ := m.pass(1); e != nil; e, _ = m.pass(1) {
				if !s.takes(e) {
					e = nil
				}
				if !yield(e) {
					return
				}
			}
		}
	}
}

// merge goes through a section. It has what is left of each account.
type merge []remainder

// remainder is an account's jobs from one position up to another.
type remainder struct {
	of       *account
	from, to int
}

func (l *Line) merge(s *section) (m merge) {
	for _, a := range s.accounts {
		left := remainder{of: a, to: a.jobs.Len()}
		if l.end != nil {
			left.to = rank(a.jobs, l.end.sortKey())
		}
		m = append(m, left)
	}
	return m
}

// pass moves on by up to most jobs, in the account where the last of those comes first, and returns that last one.
// They are all among the next most × len(m).
func (m merge) pass(most int) (last *Entry, passed int) {
	var chosen *remainder
	for i := range m {
		count := min(most, m[i].to-m[i].from)
		if count == 0 {
			continue
		}
		if key, _ := m[i].of.jobs.GetAt(m[i].from + count - 1); last == nil || key.entry.Compare(last) < 0 {
			chosen = &m[i]
			last, passed = key.entry, count
		}
	}
	if chosen != nil {
		chosen.from += passed
	}
	return last, passed
}

// skip passes over the next jobs, in a number of steps that grows with the logarithm of theirs.
func (m merge) skip(jobs int) (skipped int) {
	for skipped < jobs && len(m) > 0 {
		_, passed := m.pass(max(1, (jobs-skipped)/len(m)))
		if passed == 0 {
			break
		}
		skipped += passed
	}
	return skipped
}
