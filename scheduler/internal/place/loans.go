package place

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A loan ends in time because its run has a limit. This file has all that keeps a run from outstaying one.

func (p *guaranteePool) lendsTo(queue model.QueueName, loan time.Duration) bool {
	return p.Loans != nil && p.borrowers.has(string(queue)) &&
		(p.Loans.Duration == 0 || loan != 0 && loan <= p.Loans.Duration)
}

// LoanOf returns the shortest duration of a loan within which a job must end, or zero. An estimate does not count,
// since nothing holds the job to that, and nor does a limit that stands still outside a run window.
func (hc *HostCache) LoanOf(j *model.Job) time.Duration {
	durations := hc.guarantees.durations
	at, _ := slices.BinarySearch(durations, j.Limits.Run)
	if j.Limits.Run == 0 || at == len(durations) {
		return 0
	}
	if q := hc.runs.queues[j.Queue]; q != nil && len(q.RunWindow) > 0 && q.WindowFate != model.FateKill {
		return 0
	}
	return durations[at]
}

// loanOfRun is zero while a run stands still, as its run limit then does.
func (hc *HostCache) loanOfRun(alloc *Allocation) time.Duration {
	if alloc.Run.Stopped() {
		return 0
	}
	return hc.LoanOf(alloc.Job)
}

// loans yields those of a run's charges that are in a stock's balance of all runs, and not in that of the firm ones.
func (hc *HostCache) loans(alloc *Allocation) iter.Seq[*charge] {
	return func(yield func(*charge) bool) {
		for i := range alloc.charges {
			c := &alloc.charges[i]
			b := c.counter.balance
			isLoan := b != nil && c.counter == &b.all.Counter && b.pool.lendsTo(alloc.Job.Queue, hc.loanOfRun(alloc))
			if isLoan && !yield(c) {
				return
			}
		}
	}
}

// firmRoomFor returns how much more of a stock a run could have for good.
func (hc *HostCache) firmRoomFor(alloc *Allocation, s *stock) model.Amount {
	v := view{HostCache: hc}
	return v.roomIn(&s.firm, alloc.Job.ServiceClass(), s.firm.Room())
}

// Overstayed returns a pool that has lent to some runs, and has no room for them to stay if they come to be of that
// queue and that Loan. It returns "" if there is none.
func (hc *HostCache) Overstayed(allocs []*Allocation, queue model.QueueName, loan time.Duration) (pool string) {
	firmed := map[*stock]model.Amount{}
	for _, alloc := range allocs {
		for c := range hc.loans(alloc) {
			s := c.counter.balance.stock
			if s.pool.lendsTo(queue, loan) {
				continue
			}
			firmed[s] += c.amount
			if hc.firmRoomFor(alloc, s) < firmed[s] {
				return s.pool.Name
			}
		}
	}
	return ""
}

// wouldKeepLoan reports whether a run would outstay one if it were preempted, since it would not give that back.
func (hc *HostCache) wouldKeepLoan(alloc *Allocation) bool {
	if q := hc.runs.queues[alloc.Job.Queue]; !hc.HasGuarantees() || q == nil || q.PreemptedFate != model.FateSuspend {
		return false
	}
	for c := range hc.loans(alloc) {
		s := c.counter.balance.stock
		if !alloc.givesBack(c) && s.pool.Loans.Duration != 0 && hc.firmRoomFor(alloc, s) < c.amount {
			return true
		}
	}
	return false
}

// guaranteesLetResume reports whether a run could take again what it has given up of any pool, as a new job could.
func (hc *HostCache) guaranteesLetResume(alloc *Allocation) bool {
	if q := hc.runs.queues[alloc.Job.Queue]; q != nil && q.IgnoresGuarantees {
		return true
	}
	now, ever := view{HostCache: hc}, view{HostCache: hc, outlook: ideal}
	class := alloc.Job.ServiceClass()
	return !slices.ContainsFunc(alloc.charges, func(c charge) bool {
		b := c.counter.balance
		if b == nil || c.counter.isOwned() || alloc.holds(&c) ||
			b == &b.firm && b.pool.lendsTo(alloc.Job.Queue, hc.LoanOf(alloc.Job)) {
			return false
		}
		// A guarantee that has grown under it must still let it finish.
		return now.roomIn(b, class, b.Room()) < c.amount && ever.roomIn(b, class, 0) >= c.amount
	})
}

// OverdueLoans returns the runs that are past their limit by more than TerminateInterval, and have on loan what an
// owner waits for. Again is when to ask next, if nothing else happens. It looks at all runs once a second at most.
func (hc *HostCache) OverdueLoans() (overdue []*Allocation, again model.Time) {
	g := &hc.guarantees
	if !slices.ContainsFunc(g.pools, (*guaranteePool).isAwaited) {
		g.nextOverdue = 0
		return nil, 0
	}
	if due := max(g.nextOverdue, g.checkedAt.Add(time.Second)); hc.now < due {
		return nil, due
	}
	g.checkedAt = hc.now
	g.nextOverdue = 0
	for _, h := range hc.hosts {
		for _, part := range h.hostSlots {
			alloc, r := part.alloc, part.alloc.Run
			if part != &alloc.first || r.Killed != 0 || r.Ending != nil || !hc.hasAwaitedLoan(alloc) {
				continue
			}
			began := cmp.Or(r.Launch.At, hc.now)
			if at := began.Add(r.StoppedFor + alloc.Job.Limits.Run + hc.config.TerminateInterval); at <= hc.now {
				overdue = append(overdue, alloc)
			} else {
				g.nextOverdue = g.nextOverdue.OrSooner(at)
			}
		}
	}
	slices.SortFunc(overdue, func(a, b *Allocation) int { return a.Run.ID.Compare(b.Run.ID) })
	return overdue, g.nextOverdue
}

// isAwaited reports whether it lends for a bounded time, and an owner's jobs wait that may lack some of its guarantee.
func (p *guaranteePool) isAwaited() bool {
	for owner, demand := range p.demand {
		if demand > 0 && (p.whole == nil || p.whole.all.owned[owner].Room() > 0) {
			return p.Loans != nil && p.Loans.Duration != 0
		}
	}
	return false
}

func (hc *HostCache) hasAwaitedLoan(alloc *Allocation) bool {
	for c := range hc.loans(alloc) {
		s := c.counter.balance.stock
		for owner := range s.all.owned {
			if s.pool.isAwaited() && s.wanted(owner, max(0, s.all.owned[owner].Room())) > 0 {
				return true
			}
		}
	}
	return false
}
