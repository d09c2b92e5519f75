package jobs

import (
	"fmt"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A submission is all or nothing, so its jobs are in one round of the log. To make ten thousand live takes far longer
// than a round should. So those that have been announced only arrive in that round, and enter in later ones.

// arrivals are the jobs of one submission that have yet to enter. None has a dependency.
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
	// like has its user and its blobs.
	like *model.Job
}

// holdBack reports whether an event is the submission of a job that has been announced, and if so keeps it.
func (s *Store) holdBack(event model.Event) bool {
	var a arrival
	switch e := event.(type) {
	case model.SingleJobAdded:
		if !e.IsNew {
			return false
		}
		a = arrival{event, e.Own.ID, 1, e.Like}
	case model.JobSubmitted:
		a = arrival{event, e.Job.ID, e.Elements.Len(), e.Job}
	}
	if a.like == nil || a.id > s.arrivals.last {
		return false
	}
	s.lastID = max(s.lastID, a.id)
	s.blobs.acquire(a.like.Script, a.like.Env)
	s.arrivals.waiting = append(s.arrivals.waiting, a)
	s.arrivals.elements += a.elements
	return true
}

func (s *Store) applyAnnouncement(e model.JobsAnnounced) error {
	if len(s.arrivals.waiting) > 0 {
		return fmt.Errorf("job %d has yet to enter", s.arrivals.waiting[0].id)
	}
	s.arrivals = arrivals{last: e.Last}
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

// LetEnter makes up to most of those live, and reports whether any are left.
func (s *Store) LetEnter(most int) (more bool) {
	if waiting := s.arrivals.waiting; len(waiting) > 0 {
		s.Record(model.JobsEntered{Last: waiting[min(most, len(waiting))-1].id})
	}
	return len(s.arrivals.waiting) > 0
}
