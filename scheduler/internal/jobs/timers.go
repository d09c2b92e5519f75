package jobs

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// timer is a variant's BeginAt, EndBy or backoffUntil, or when its orphans' grace ends. The variant's number then
// stands in for the index. With an attempt, it is when a run's next holding lapses.
type timer struct {
	at model.Time
	of model.RunID
}

func (t timer) before(other timer) bool {
	return t.at < other.at || t.at == other.at && t.of.Compare(other.of) < 0
}

func (j *Job) timer(at model.Time) timer {
	return timer{at, model.RunID{Job: j.ID, Index: model.Index(j.Template.Variant)}}
}

func (r *Run) nextLapse() timer {
	next := timer{of: r.ID}
	if r.Allocation != nil {
		for _, holding := range r.Allocation.Holdings {
			next.at = next.at.OrSooner(holding.Until)
		}
	}
	return next
}

func (s *Store) setTimers(j *Job) {
	for _, at := range [...]model.Time{j.Template.BeginAt, j.backoffUntil} {
		if at > s.Now {
			s.timers.Set(j.timer(at))
		}
	}
	if at := j.Template.EndBy; at != 0 {
		s.timers.Set(j.timer(at))
	}
	s.setOrphanTimer(j)
}

// orphanGrace returns how long a variant's elements wait on once their dependency can never be met, if not for good.
func (s *Store) orphanGrace(j *Job) (_ time.Duration, ends bool) {
	switch grace := s.Config.OrphanGrace; {
	case j.waiter == nil || len(j.waiter.Orphans) == 0:
		return 0, false
	case j.Template.More().EndIfOrphaned:
		return 0, true
	case grace != nil:
		return *grace, true
	}
	return 0, false
}

// setOrphanTimer sets one that is never cleared. It does no harm if it finds nothing to do.
func (s *Store) setOrphanTimer(j *Job) {
	if grace, ends := s.orphanGrace(j); ends {
		s.timers.Set(j.timer(j.waiter.Orphans[0].Since.Add(grace)))
	}
}

func (s *Store) clearTimers(j *Job) {
	for _, at := range [...]model.Time{j.Template.BeginAt, j.backoffUntil, j.Template.EndBy} {
		if at != 0 {
			s.timers.Delete(j.timer(at))
		}
	}
}

// backOff keeps a job from starting for a time that grows with the attempts made, up to MBD_SLEEP_TIME.
func (s *Store) backOff(j *Job, attempts model.Attempt) {
	for v := range j.Variants {
		s.clearTimers(v)
	}
	j.backoffUntil = s.Now.Add(min(time.Second<<min(attempts-1, 20), s.Config.SleepTime))
	for v := range j.Variants {
		s.setTimers(v)
	}
}

// HasDueTimer reports whether FireTimer has anything to do.
func (s *Store) HasDueTimer() bool {
	first, set := s.timers.Min()
	return set && first.at <= s.Now
}

// Overdue is elements that are to be killed, and why.
type Overdue struct {
	Job      *Job
	Elements model.IndexSet
	Reason   model.EndReason
}

// FireTimer fires the first, and returns the elements that it finds overdue, if any.
func (s *Store) FireTimer() Overdue {
	first, _ := s.timers.Min()
	if first.of.Attempt != 0 {
		s.Record(model.HoldingsLapsed{Run: first.of})
		return Overdue{}
	}
	s.timers.Delete(first)
	j := s.Variant(model.VariantID{Job: first.of.Job, Variant: model.Variant(first.of.Index)})
	if j == nil {
		return Overdue{}
	}
	s.refile(j)
	if endBy := j.Template.EndBy; endBy != 0 && endBy == first.at {
		return Overdue{j.first(), j.Own().Elements, model.DeadlineReached}
	}
	return Overdue{j.first(), s.overdueOrphans(j), model.Orphaned}
}

// overdueOrphans also sets the timer for the next.
func (s *Store) overdueOrphans(j *Job) (overdue model.IndexSet) {
	grace, ends := s.orphanGrace(j)
	if !ends {
		return overdue
	}
	for _, orphans := range j.waiter.Orphans {
		if due := orphans.Since.Add(grace); due > s.Now {
			s.timers.Set(j.timer(due))
			break
		}
		overdue.Merge(orphans.Elements)
	}
	return overdue
}
