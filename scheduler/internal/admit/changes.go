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
			"Job has already started; only -q, -J, -Jd, -P, -G, -g, -sp, -r, -t, -W, -We, -c, -M and -R "+
				"can be changed now")
	}
	return nil
}

// isAmendment reports whether two jobs differ only in their class, and in what amend copies.
func isAmendment(before, after model.Job, amend func(j, from *model.Job)) bool {
	before.Extras, after.Extras = new(*before.More()), new(*after.More())
	before.Request, after.Request = copyOf(before.Request), copyOf(after.Request)
	if amend != nil {
		amend(&before, &after)
	}
	before.Request, after.Request = before.Request.WithoutClass(), after.Request.WithoutClass()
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
	amended := amendable
	if p.Waiting() > 0 || after.AsAsked().Limits.Memory != j.Template.AsAsked().Limits.Memory {
		amended |= model.MemoryLimit
		enforced.Memory = after.Limits.Memory
	}
	if err := checkMemory(p, enforced.Memory); err != nil {
		return err
	}
	checked := enforced
	_, exceeded := fillLimits(&checked, bounds{&model.Limits{}, &to.MaxLimits})
	if to != j.Queue && (exceeded != "" || checked != enforced) {
		return api.Errorf(api.AlreadyStarted, "Job has already started, with looser limits than queue %s allows",
			to.Name)
	}
	if p.Waiting() == 0 {
		after.Limits = enforced
		after.Inherited = after.Inherited&amended | j.Template.Inherited&^amended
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

// checkMemory refuses a lower limit that would end a run at once, by what its host has last said.
func checkMemory(p *jobs.Portion, limit model.Bytes) error {
	if was := p.Of.Template.Limits.Memory; limit == 0 || was != 0 && limit >= was {
		return nil
	}
	for _, r := range p.Runs {
		switch {
		case r.Usage.Memory > limit:
			return api.Errorf(api.LimitExceeded, "MEMLIMIT: Job has already started, and uses %d MB",
				r.Usage.Memory/model.MB)
		case r.Usage.MaxMemory == 0 && p.Waiting() == 0: // of a busy array, some element has always just started
			return api.Errorf(api.AlreadyStarted,
				"MEMLIMIT: Job has only just started, and what it uses is not known; try again in a few seconds")
		}
	}
	return nil
}

// ResizeRuns returns the events that have runs reserve what a changed -R asks, or refuses. While some of an array's
// elements wait, the change is only for those.
func (c *Checker) ResizeRuns(p *jobs.Portion, after *model.Job, to *queues.Queue) (events []model.RunResized, _ error) {
	if len(p.Runs) == 0 || p.Waiting() > 0 ||
		copyOf(after.Request).Resources == copyOf(p.Of.Template.Request).Resources {
		return nil, nil
	}
	request, _ := c.Pending.RequestOf(to, after.Request) // it has been admitted
	holdings, why := c.Cache.Resize(p.Allocations(), after, request.Request)
	switch {
	case why.Fixed != "":
		return nil, api.Errorf(api.AlreadyStarted, "Job has already started, and keeps what it has of %s", why.Fixed)
	case why.Lack.Code != "":
		return nil, api.Errorf(api.LimitExceeded, "Job has already started, and there is no room for more: %s",
			why.Lack.Text())
	}
	for i, r := range p.Runs {
		events = append(events, model.RunResized{Run: r.ID, Holdings: holdings[i], Requirement: request.Merged})
	}
	return events, nil
}
