package scheduler

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func storedBytes(j *model.Job, waiting int) model.Bytes {
	once, each := j.StoredBytes()
	return once + model.Bytes(waiting)*each
}

func (c *Cluster) checkSubmissionFits(s Submission) error {
	if s.Allowance.Limit == 0 {
		return nil
	}
	more := c.jobs.NewBlobBytes(s.Blobs)
	for _, n := range s.Jobs {
		more += storedBytes(n.Job, n.Elements.Len()) + model.Bytes(n.After.TextBytes())
	}
	return c.checkAllowance(s.User, s.Allowance, more)
}

// checkChangeFits lets a change pass that adds next to nothing, so that a user who is at the limit can still bswitch.
func (c *Cluster) checkChangeFits(by model.Actor, m Modification, before, after *model.Job, waiting int) error {
	const slight = 256
	was, is := storedBytes(before, waiting), storedBytes(after, waiting)
	if m.Rebind {
		is += model.Bytes(m.After.TextBytes())
	}
	if m.Allowance.Limit == 0 || by.User != before.User || is <= was+slight {
		return nil
	}
	return c.checkAllowance(by.User, m.Allowance, is-was)
}

func (c *Cluster) checkAllowance(user model.UserName, a model.Allowance, more model.Bytes) error {
	total := a.Used + c.jobs.StoredOf(user) + more
	if total <= a.Limit {
		return nil
	}
	return api.Errorf(api.LimitExceeded, "Storage limit reached: <%s> would have %.1f MB of jobs, scripts and history "+
		"on the master, and may have %.1f MB (MAX_USER_STORAGE). A script's room comes back when its jobs end, and "+
		"history's after HISTORY_PERIOD", user, float64(total)/(1<<20), float64(a.Limit)/(1<<20))
}
