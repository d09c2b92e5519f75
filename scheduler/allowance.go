package scheduler

import (
	"cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// size is what a job takes on disk, and its text in memory.
type size struct{ stored, text model.Bytes }

// add takes in a job with so many elements waiting, and with a dependency that is yet to be bound, or nil.
func (s *size) add(j *model.Job, waiting int, after *depend.Expression) {
	once, each := j.StoredBytes()
	once += model.Bytes(after.TextBytes())
	s.stored += once + model.Bytes(waiting)*each
	s.text += once + each
}

// checkChangesFit lets those pass that add next to nothing, so that a user who is at a limit can still bswitch.
func (c *Cluster) checkChangesFit(by model.Actor, m Modification, j *jobs.Job, changes []change) error {
	const slight = 256
	var was, is size
	var kinds []jobs.Kind
	apart := 0
	for _, ch := range changes {
		kinds = append(kinds, ch.kind)
		splitsARun := len(ch.Runs) > 0 && ch.after.Project != ch.Of.Template.Project
		if splitsARun && by.User == j.Template.User {
			if err := c.jobs.CheckRoomForCharges(j.Template.User); err != nil {
				return err
			}
		}
		if ch.apart {
			apart++
			is.add(ch.after, 0, m.After)
			continue
		}
		was.add(ch.Of.Whole(), ch.Waiting(), nil)
		is.add(ch.after, ch.Waiting(), m.After)
	}
	if err := cmp.Or(c.jobs.CheckKinds(j.Template.User, kinds...), c.jobs.CheckVariants(j, apart)); err != nil {
		return err
	}
	if by.User != j.Template.User || is.stored <= was.stored+slight && is.text <= was.text+slight {
		return nil
	}
	return cmp.Or(c.checkAllowance(by.User, m.Allowance, is.stored-min(is.stored, was.stored)),
		c.jobs.CheckText(by.User, is.text-min(is.text, was.text)))
}

func (c *Cluster) checkAllowance(user model.UserName, a model.Allowance, more model.Bytes) error {
	total := a.Used + c.jobs.StoredOf(user) + more
	if a.Limit == 0 || total <= a.Limit {
		return nil
	}
	return api.Errorf(api.LimitExceeded, "Storage limit reached: <%s> would have %.1f MB of jobs, scripts and history "+
		"on the master, and may have %.1f MB (MAX_USER_STORAGE). A script's room comes back when its jobs end, and "+
		"history's after HISTORY_PERIOD", user, float64(total)/(1<<20), float64(a.Limit)/(1<<20))
}
