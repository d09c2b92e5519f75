package jobs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// To file a job is to put it in the shard where it waits for room, if it waits for nothing else.

// MatchKey returns that of the job's next element.
func (s *Store) MatchKey(j *Job) place.MatchKey {
	t := j.Template
	key := place.MatchKey{
		Request: j.Request().Request, Slots: t.MinSlots, Cohort: s.cache.CohortOf(t), Avoid: j.nextAvoids(),
		Loan: s.cache.LoanOf(t),
	}
	if s.hosts.IsParticular(t.User) {
		key.Owner = t.User
	}
	return key
}

// OwnReason returns what of its own keeps a job's pending elements from being tried, or zero.
func (s *Store) OwnReason(j *Job) pend.Reason {
	t := j.Template
	if name := t.More().Application; name != "" {
		if why := WhyNotRunnable(s.Config, name); why.Code != "" {
			return why
		}
	}
	switch {
	case t.BeginAt > s.Now:
		return pend.Reason{Code: pend.BeforeBeginTime, At: t.BeginAt}
	case j.backoffUntil > s.Now:
		return pend.Reason{Code: pend.PreExecHasFailed, At: j.backoffUntil}
	case t.Array != nil && t.Array.Limit > 0 && j.runs.Len() >= int(t.Array.Limit):
		return pend.Reason{Code: pend.ArrayAtLimit, Count: int(t.Array.Limit)}
	}
	if claims := s.cache.ClaimsOf(j.VariantID()); claims > 0 && claims >= j.Startable() {
		return pend.Reason{Code: pend.AwaitsVictims}
	}
	return pend.Reason{}
}

// WhyNotRunnable is zero if an application's jobs can be run. It may wrap them in a starter, hooks or a container,
// and no job runs without those.
func WhyNotRunnable(config *model.Config, name model.ApplicationName) pend.Reason {
	switch app := config.Application(name); {
	case app == nil:
		return pend.Reason{Code: pend.ApplicationIsGone, Subject: string(name)}
	case app.Hooks.Unsupported != "":
		return pend.Reason{
			Code: pend.WrapperIsUnsupported, Subject: app.Hooks.Unsupported + " of application " + string(name),
		}
	}
	return pend.Reason{}
}

// refile puts a job in its shard if an element of it could start, and takes it out if none could.
func (s *Store) refile(j *Job) {
	var why pend.Code
	if j.HasPending() {
		why = s.OwnReason(j).Code
	}
	eligible := j.HasPending() && why == ""
	if shard := j.Shard(); !eligible || shard != nil && shard.Class.Avoid != j.nextAvoids() {
		s.pending.Remove(&j.Entry)
	}
	if eligible && j.Shard() == nil {
		s.pending.Add(&j.Entry, s.MatchKey(j))
	}
	s.pending.Count(&j.Entry, why, j.pending.Len(), j.held.Len())
}

func (s *Store) refileAll(j *Job) {
	for v := range j.Variants {
		s.refile(v)
	}
}

// rematch is for a variant whose MatchKey may have changed.
func (s *Store) rematch(j *Job) {
	if j.Shard() != nil {
		s.pending.Remove(&j.Entry)
		s.refile(j)
	}
}

// Rematch is for a user whom hosts have begun to treat otherwise than the rest.
func (s *Store) Rematch(user model.UserName) {
	for _, j := range s.Of(user).Scan {
		for v := range j.Variants {
			s.rematch(v)
		}
	}
}
