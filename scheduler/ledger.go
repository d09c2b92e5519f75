package scheduler

import (
	"cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// ReserveIDs keeps the ids up to last from new jobs. It returns the first that this has taken, which is past last
// if it has taken none.
func (c *Cluster) ReserveIDs(last model.JobID) (first model.JobID) {
	first = c.jobs.LastID() + 1
	if first <= last {
		c.record(model.JobIDsUsed{Last: last})
	}
	return first
}

// Import has history take in jobs that another scheduler ran, and fairshare what they used. Their ids must be past the
// reach of new jobs.
func (c *Cluster) Import(past model.Import) {
	c.record(c.UsedIDs()) // a round without a record is not written
	c.queues.Import(past.Outcomes)
	c.jobs.Deps().Import(past)
	c.imports = append(c.imports, past)
}

// Attribute gives an outcome that has come from elsewhere the account that it would have now, where it names none.
func (c *Cluster) Attribute(o *model.Outcome) {
	origin := o.Job.Origin()
	if o.Run.Origin != nil {
		origin = *o.Run.Origin
	}
	account := &o.Charge.Account
	if account.Queue != "" {
		return
	}
	given := *c.queues.AccountOf(origin.Queue, o.Job.User, cmp.Or(account.Group, origin.Group))
	given.Project = o.Job.Project
	given.Share = cmp.Or(account.Share, given.Share)
	*account = given
	if h := c.hosts.Get(o.Run.Host); h != nil && h.Pool != nil {
		o.Charge.Pool = h.Pool.Path()
	}
}

// SetOverdrawn names, in order, the users whose history has taken all the room that they may have. Each requeue adds to
// it, so theirs are no longer made at their own wish.
func (c *Cluster) SetOverdrawn(users []model.UserName) { c.jobs.SetOverdrawn(users) }
