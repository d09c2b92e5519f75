package jobs

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// timer is a job's BeginAt, EndBy or backoffUntil or, with an attempt, when a run's next holding lapses.
type timer struct {
	at model.Time
	of model.RunID
}

func (t timer) before(other timer) bool {
	return t.at < other.at || t.at == other.at && t.of.Compare(other.of) < 0
}

func (j *Job) timer(at model.Time) timer { return timer{at, model.RunID{Job: j.ID}} }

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
	s.clearTimers(j)
	j.backoffUntil = s.Now.Add(min(time.Second<<min(attempts-1, 20), s.Config.SleepTime))
	s.setTimers(j)
}

// HasDueTimer reports whether FireTimer has anything to do.
func (s *Store) HasDueTimer() bool {
	first, set := s.timers.Min()
	return set && first.at <= s.Now
}

// FireTimer fires the first. If that finds a job past its termination time, it returns the job to be killed.
func (s *Store) FireTimer() (overdue *Job) {
	first, _ := s.timers.Min()
	if first.of.Attempt != 0 {
		s.Record(model.HoldingsLapsed{Run: first.of})
		return nil
	}
	s.timers.Delete(first)
	j := s.Get(first.of.Job)
	s.refile(j)
	if endBy := j.Template.EndBy; endBy != 0 && endBy <= s.Now {
		return j
	}
	return nil
}
