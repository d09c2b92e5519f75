package jobs

import (
	"fmt"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A submission is all or nothing, so its jobs are in one round of the log. To make ten thousand live takes far longer
// than a round should. So those that have been announced only arrive in that round, and enter in later ones.

// arrivals are the jobs of one submission that have yet to enter.
type arrivals struct {
	// last is the highest id that has been announced.
	last      model.JobID
	waiting   []arrival
	elements  int
	templates templates
}

type arrival struct {
	event    model.Event
	id       model.JobID
	elements int
	// tests counts those of its dependency, and the jobs of its joins.
	tests int
	// like has its user, its blobs and its dependency.
	like *model.Job
	// joins follow it in the log, and put it or earlier ones on the rosters that the next job needs.
	joins []model.RosterExtended
}

// holdBack reports whether an event is a part of the submission that has been announced, and if so keeps it.
func (s *Store) holdBack(event model.Event) bool {
	var a arrival
	switch e := event.(type) {
	case model.SingleJobAdded:
		if !e.IsNew {
			return false
		}
		a = arrival{event: event, id: e.Own.ID, elements: 1, like: e.Like}
	case model.JobSubmitted:
		a = arrival{event: event, id: e.Job.ID, elements: e.Elements.Len(), like: e.Job}
	case model.RosterExtended:
		return s.holdBackJoin(e)
	}
	if a.like == nil || a.id > s.arrivals.last {
		return false
	}
	s.lastID = max(s.lastID, a.id)
	s.blobs.acquire(a.like.Script, a.like.Env)
	a.tests = s.deps.Hold(a.like.Dependency)
	s.arrivals.waiting = append(s.arrivals.waiting, a)
	s.arrivals.elements += a.elements
	return true
}

// holdBackJoin is true of one between two of the submission's jobs.
func (s *Store) holdBackJoin(e model.RosterExtended) bool {
	waiting := s.arrivals.waiting
	if len(waiting) == 0 || waiting[len(waiting)-1].id == s.arrivals.last {
		return false
	}
	latest := &waiting[len(waiting)-1]
	latest.joins = append(latest.joins, e)
	latest.tests += len(e.Jobs)
	s.deps.HoldExtension(e)
	return true
}

func (s *Store) applyAnnouncement(e model.JobsAnnounced) error {
	if len(s.arrivals.waiting) > 0 {
		return fmt.Errorf("job %d has yet to enter", s.arrivals.waiting[0].id)
	}
	// In a checkpoint, how many there are cannot be told.
	count := min(e.Last-min(e.Last, s.lastID), api.MaxJobsPerSubmission)
	s.arrivals = arrivals{last: e.Last, waiting: make([]arrival, 0, count)}
	return nil
}

func (s *Store) applyEntry(e model.JobsEntered) error {
	for _, a := range s.arrivals.waiting {
		if a.id > e.Last {
			return nil
		}
		s.arrivals.waiting = s.arrivals.waiting[1:]
		s.arrivals.elements -= a.elements
		if err := s.applyNow(a.event); err != nil {
			return err
		}
		s.blobs.release(a.like.Script, a.like.Env)
		s.deps.LetGo(a.like.Dependency)
		for _, join := range a.joins {
			s.deps.ApplyHeld(join)
		}
		s.snapshot.passOver(s.Get(a.id))
		s.excerpt.passOver(s.Get(a.id))
	}
	s.arrivals = arrivals{}
	return nil
}

// Arriving returns the user whose jobs have yet to enter, if there is one.
func (s *Store) Arriving() model.UserName {
	if len(s.arrivals.waiting) == 0 {
		return ""
	}
	return s.arrivals.waiting[0].like.User
}

// ArrivingElements counts theirs.
func (s *Store) ArrivingElements() int { return s.arrivals.elements }

// IsArriving reports whether the last job of a submission has yet to enter.
func (s *Store) IsArriving(last model.JobID) bool { return s.arrivals.last == last }

// LetEnter makes some of those live, until it has spent a budget of jobs and tests. It reports whether any are left.
func (s *Store) LetEnter(budget int) (more bool) {
	for i, a := range s.arrivals.waiting {
		budget -= 1 + a.tests
		if budget <= 0 || i == len(s.arrivals.waiting)-1 {
			s.Record(model.JobsEntered{Last: a.id})
			break
		}
	}
	return len(s.arrivals.waiting) > 0
}
