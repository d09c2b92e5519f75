package scheduler

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/admit"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Modification is a change to a live job. An array changes as a whole.
type Modification struct {
	model.Target
	// Edit, if set, is given a copy of the job that has only the limits and the service class which it asked
	// for itself. It must replace, and not change, what that points to.
	Edit func(*model.Job) error
	// Amend copies the fields that may change once a job has started. If it is nil, none may.
	Amend func(j, from *model.Job)
	// Queues, if set, are as in a NewJob.
	Queues []model.QueueName
	// Rebind replaces the job's dependency with After, which may be nil.
	Rebind bool
	After  *depend.Expression
	Lookup depend.Lookup
	// Allowance is that of whoever asks, and bounds their own jobs.
	Allowance model.Allowance
}

// Modify changes a job if it would be accepted so. It may refuse, or return a *depend.Unready or Edit's error.
func (c *Cluster) Modify(by model.Actor, m Modification) error {
	j, err := c.resolveWhole(by, m.Target)
	if err != nil {
		return err
	}
	current := j.Whole()
	asked := *current
	asked.Limits = current.OwnLimits()
	asked.Inherited = 0
	if current.OwnServiceClass() == "" {
		asked.Request = current.Request.WithoutClass()
	}
	after := new(asked)
	if m.Edit != nil {
		if err := m.Edit(after); err != nil {
			return err
		}
	}
	checker := c.newChecker()
	if asked.More().Application != "" {
		checker.GiveDefaultApplication(after)
	}
	if err := admit.CheckChange(by, j, &asked, after, m.Rebind, m.Amend); err != nil {
		return err
	}
	if err := c.checkChangeFits(by, m, current, after, j.Waiting()); err != nil {
		return err
	}
	if len(m.Queues) == 0 {
		m.Queues = []model.QueueName{current.Queue}
	}
	terms, err := checker.Admit(model.Actor{User: current.User, Admin: by.Admin}, after, 0, m.Queues, j)
	if err != nil {
		return err
	}
	if err := c.jobs.CheckKinds(current.User, terms.Kind); err != nil {
		return err
	}
	checker.Impose(terms, after)
	if err := checker.CarryRuns(by, j, after, terms.Queue); err != nil {
		return err
	}
	if m.Rebind {
		dependent := deps.Dependent{ID: j.ID, Elements: c.jobs.Deps().Elements(j.ID), After: m.After}
		binder, err := c.jobs.Deps().Prepare([]deps.Dependent{dependent}, m.Lookup)
		if err != nil {
			return err
		}
		after.Dependency = binder.Bind(m.After)
	}
	after.ModifiedAt = c.ctx.Now
	c.record(model.JobModified{Job: after, Rebound: m.Rebind})
	c.runs.Amend(j, current.Limits)
	return nil
}

// resolveWhole refuses a target that leaves out some live elements.
func (c *Cluster) resolveWhole(by model.Actor, target model.Target) (*jobs.Job, error) {
	j, chosen, err := c.jobs.Resolve(by, target)
	if err == nil && !j.IsWhole(chosen) {
		return nil, api.Errorf(api.BadRequest, "The elements of an array cannot be changed apart; name the whole array")
	}
	return j, err
}
