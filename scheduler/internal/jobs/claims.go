package jobs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Stake keeps a claim for an element of its job. A job that has one for each that could start is not tried meanwhile.
func (s *Store) Stake(claim *place.Claim) {
	s.cache.Stake(claim)
	s.refile(s.Variant(claim.Job))
}

// ReviewClaims has start called for each job whose claim has come free, and lets those be tried again whose claims
// have failed. It reports whether there were any of either.
func (s *Store) ReviewClaims(start func(*Job, place.Plan)) (ended bool) {
	next := s.cache.ReviewClaims(s.wants, func(claim *place.Claim, free bool) {
		ended = true
		j := s.Variant(claim.Job)
		if j == nil {
			return
		}
		s.refile(j)
		if free {
			start(j, s.cache.Redeem(claim))
		}
	})
	if next != 0 {
		s.WakeAt(next)
	}
	return ended
}

// wants reports whether a claim's job would start if that were free.
func (s *Store) wants(claim *place.Claim) bool {
	j := s.Variant(claim.Job)
	if j == nil || s.cache.ClaimsOf(claim.Job) > j.Startable() || !j.Queue.Dispatches() {
		return false
	}
	why := s.OwnReason(j).Code
	return (why == "" || why == pend.AwaitsVictims) && s.MatchKey(j) == claim.Key
}

// Preemptor describes the job for the history of its victims.
func (j *Job) Preemptor() *model.Preemptor {
	t := j.Template
	return &model.Preemptor{Job: j.ID, User: t.User, Group: t.Group, Queue: t.Queue}
}
