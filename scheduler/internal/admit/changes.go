package admit

import (
	"reflect"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// CheckChange keeps a job's runs to what they were given. In an array, the rest is for the elements that wait.
func CheckChange(
	by model.Actor, p *jobs.Portion, before, after *model.Job, rebinds bool, amend func(j, from *model.Job),
) error {
	if len(p.Runs) == 0 {
		return nil
	}
	if was, is := copyOf(before.Request), copyOf(after.Request); was.Exclusive != is.Exclusive ||
		was.Reservation != is.Reservation {
		return api.Errorf(api.AlreadyStarted, "Job has already started; -x and -U cannot be changed now")
	}
	if before.OwnServiceClass() != after.OwnServiceClass() && !by.Admin {
		return api.Errorf(api.Forbidden, "Job has already started; only an administrator may change its service class")
	}
	if p.Waiting() == 0 && (rebinds || !isAmendment(*before, *after, amend)) {
		return api.Errorf(api.AlreadyStarted,
			"Job has already started; only -q, -J, -Jd, -P, -G, -g, -sp, -r, -t, -W, -We and -c can be changed now")
	}
	return nil
}

// isAmendment reports whether two jobs differ only in their class, and in what amend copies.
func isAmendment(before, after model.Job, amend func(j, from *model.Job)) bool {
	before.Extras, after.Extras = new(*before.More()), new(*after.More())
	before.Request, after.Request = before.Request.WithoutClass(), after.Request.WithoutClass()
	if amend != nil {
		amend(&before, &after)
	}
	return reflect.DeepEqual(before, after)
}

// CarryRuns refuses a change that would let a job's runs past a bound of its new queue, or past a limit.
// If none of them waits, it keeps the limits that its hosts cannot amend. The terms must have been imposed.
func (c *Checker) CarryRuns(by model.Actor, p *jobs.Portion, after *model.Job, to *queues.Queue) error {
	if len(p.Runs) == 0 {
		return nil
	}
	j, held := p.Of, p.Allocations()
	if !by.Administers(&j.Queue.Queue) {
		if err := c.checkGain(p, after); err != nil {
			return err
		}
	}
	enforced := j.Template.Limits
	enforced.Run, enforced.CPU = after.Limits.Run, after.Limits.CPU
	checked := enforced
	_, exceeded := fillLimits(&checked, bounds{&model.Limits{}, &to.MaxLimits})
	if to != j.Queue && (exceeded != "" || checked != enforced) {
		return api.Errorf(api.AlreadyStarted, "Job has already started, with looser limits than queue %s allows",
			to.Name)
	}
	if p.Waiting() == 0 {
		after.Limits = enforced
		after.Inherited = after.Inherited&amendable | j.Template.Inherited&^amendable
	}
	request, _ := c.Pending.RequestOf(to, after.Request) // it has been admitted
	switch why := c.Cache.Transfer(held, after, request.Request); {
	case why.Code == pend.HostIsNotInQueue && to != j.Queue:
		return api.Errorf(api.AlreadyStarted, "Job has already started on %s, which is not usable to queue %s",
			why.Subject, to.Name)
	case why.Code != "" && why.Code != pend.HostIsNotInQueue:
		return api.Errorf(api.LimitExceeded, "Job has already started, and would pass the limit %s", why.Subject)
	}
	return nil
}
