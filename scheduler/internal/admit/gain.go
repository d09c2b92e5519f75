package admit

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// checkGain keeps a user from getting for a started job what it was not started with. It may tighten the limits that
// the job has been given.
func (c *Checker) checkGain(p *jobs.Portion, after *model.Job) error {
	j, held := p.Of, p.Allocations()
	origins := []*queues.Queue{j.Queue}
	for _, r := range p.Runs {
		if r.Origin == nil {
			continue
		}
		if q := c.Queues.Get(r.Origin.Queue); q != nil && !slices.Contains(origins, q) {
			origins = append(origins, q)
		}
	}
	for _, origin := range origins {
		if err := keepTo(origin, j.Template, after); err != nil {
			return err
		}
	}
	for _, q := range c.Queues.InOrder() {
		if slices.Contains(q.Preempts, j.Queue.Name) && !slices.Contains(q.Preempts, after.Queue) {
			return api.Errorf(api.Forbidden,
				"Job has already started, and queue %s could no longer preempt it; ask an administrator", q.Name)
		}
	}
	if pool := c.Cache.Overstayed(held, after.Queue, c.Cache.LoanOf(after)); pool != "" {
		return api.Errorf(api.Forbidden,
			"Job has already started on a loan from guarantee pool %s, and would outstay that; ask an administrator",
			pool)
	}
	return c.checkExtension(held, j.Template.Limits.Run, after, origins)
}

// checkExtension takes no estimate in exchange for a limit, and lets no higher queue excuse the job.
func (c *Checker) checkExtension(held []*place.Allocation, was time.Duration, after *model.Job,
	origins []*queues.Queue,
) error {
	if limit := after.Limits.Run; was == 0 || limit != 0 && limit <= was {
		return nil
	}
	unestimated := *after
	unestimated.Extras = nil
	for _, origin := range origins {
		if r := c.Cache.Delayed(held, &unestimated, origin.Priority); r != nil {
			return api.Errorf(api.Forbidden,
				"Job has already started, and a longer run limit would delay job <%d>; ask an administrator", r.Job)
		}
	}
	return nil
}

// keepTo holds a job to the bounds on time and memory of a queue in which it has run.
func keepTo(origin *queues.Queue, before, after *model.Job) error {
	for _, l := range [...]struct {
		key       string
		bit       model.LimitSet
		limit     *time.Duration
		was, most time.Duration
	}{
		{"RUNLIMIT", model.RunLimit, &after.Limits.Run, before.Limits.Run, origin.MaxLimits.Run},
		{"CPULIMIT", model.CPULimit, &after.Limits.CPU, before.Limits.CPU, origin.MaxLimits.CPU},
	} {
		switch {
		case l.most == 0 || *l.limit == l.was || *l.limit != 0 && *l.limit <= l.most:
		case *l.limit == 0 || after.Inherited&l.bit != 0:
			*l.limit = l.most
			after.Inherited |= l.bit
		default:
			return api.Errorf(api.LimitExceeded, "%s: Cannot exceed the hard limit of queue %s, where the job started",
				l.key, origin.Name)
		}
	}
	most, limit := origin.MaxLimits.Memory, after.Limits.Memory
	asked := after.AsAsked().Limits.Memory != before.AsAsked().Limits.Memory
	if asked && most != 0 && (limit == 0 || limit > most) {
		return api.Errorf(api.LimitExceeded,
			"MEMLIMIT: Cannot exceed the hard limit of queue %s, where the job started", origin.Name)
	}
	return nil
}
