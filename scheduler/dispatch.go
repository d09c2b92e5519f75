package scheduler

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Schedule does what has come due, releases the jobs whose dependency has been met, and assigns waiting elements to
// hosts until none can start. It makes about budget tries at each, plans the pools' hosts if that is due, and reports
// whether there is more to do.
func (c *Cluster) Schedule(budget int) (more bool) {
	const triesPerEntry = 8
	c.followCalendar()
	// No job may start that is past its termination time, so all timers come first.
	for fired := 0; c.jobs.HasDueTimer(); fired++ {
		if fired >= budget {
			return true
		}
		if overdue := c.jobs.FireTimer(); !overdue.Elements.Empty() {
			c.runs.Kill(overdue.Job, overdue.Elements, overdue.Reason)
		}
	}
	// Nor may one start in a class that it is about to leave, or pass one that has yet to enter.
	entering := c.jobs.LetEnter(budget/triesPerEntry + 1)
	if c.reattach() || entering && c.awaitsArrivals {
		return true
	}
	c.isDispatchOwed = false
	regrouping := c.groups.Regroup(budget)
	c.jobs.Deps().Settle(budget)
	more = c.dispatch(budget) || c.stage(budget) || c.jobs.Deps().Busy()
	c.runs.EndOverdueLoans()
	c.groups.RemoveDeleted()
	return c.pools.Plan() || more || entering || regrouping || c.jobs.HasDueTimer()
}

func (c *Cluster) dispatch(budget int) (more bool) {
	defer c.pending.EndTries()
	c.reviewClaims()
	c.absorbChanges()
	c.runs.Resume(func(r *jobs.Run) bool { return r.Paused == model.PausedForResources })
	for {
		c.absorbChanges()
		q := c.pending.NextQueue()
		if q == nil && c.reviewClaims() {
			continue
		}
		// Preempted runs come last, or they would be resumed only to be preempted again.
		// Nothing else can take their slots meanwhile.
		if q == nil && c.runs.Resume(func(*jobs.Run) bool { return true }) {
			continue
		}
		if q == nil || budget <= 0 {
			return q != nil
		}
		budget -= c.try(c.pending.NextJob(q))
	}
}

// stage follows a dispatch that has started all that could start.
func (c *Cluster) stage(budget int) (more bool) {
	if c.pending.NoticeRunningDry() {
		c.runs.Recall(everyHost)
	}
	return c.cache.TakeAsking(func(h *place.Host) bool {
		budget -= c.pending.Stage(h, c.runs.Stage)
		return budget > 0
	})
}

func everyHost(*hosts.Host) bool { return true }

// absorbChanges lets what waits for room know of any that has come.
func (c *Cluster) absorbChanges() {
	if switches := c.queues.Switches(); switches != c.queueSwitches {
		c.queueSwitches = switches
		c.runs.Recall(everyHost)
	}
	c.cache.TakeChanges(func(changes *place.Changes) {
		if changes.Reshaped || changes.Stranded {
			c.runs.Recall(func(h *hosts.Host) bool { return changes.Reshaped || !h.TakesJobs() })
		}
		c.jobs.Absorb(changes)
		c.pending.Absorb(changes)
	})
	c.pending.Refresh()
}

// try starts a job or blocks it, and returns how many tries that counts for.
func (c *Cluster) try(e *pending.Entry) int {
	verdict := place.Verdict{Outcome: place.ReservedForOthers}
	if c.pending.MayFit(e) {
		verdict = c.pending.Try(e)
		if verdict.Outcome == place.Placed && c.pending.GivesWay(e) {
			return 1
		}
		if verdict.Outcome == place.Placed {
			return c.pending.TakeTurn(e, verdict.Plan, c.runs.Assign)
		}
		if e.Request().Preempts() && c.preemptFor(e, &verdict) {
			return 1
		}
	}
	c.pending.Block(e, verdict)
	return 1
}

// preemptFor starts a job in the place of others, or has it claim that place while they die.
// If it can do neither, it amends the verdict so that the job is tried again when that could succeed.
func (c *Cluster) preemptFor(e *pending.Entry, verdict *place.Verdict) (placed bool) {
	p := e.Shard().Class.Matcher().Preempt(e.ID, e.Template)
	if len(p.Awaited) > 0 {
		c.ctx.WakeAt(c.cache.AwaitCheckIn(p.Victims, p.Awaited))
	}
	if p.RetryAt != 0 {
		c.ctx.WakeAt(p.RetryAt)
	}
	for _, victim := range p.Victims {
		run := c.jobs.Run(victim.Run.ID)
		fate := run.Job.Queue.PreemptedFate
		if slices.Contains(p.Requeued, victim) {
			fate = model.FateRequeue
		}
		c.runs.Preempt(run, c.jobs.Variant(e.VariantID()), fate)
	}
	switch {
	case p.Claim != nil && p.Claim.IsFree():
		c.runs.Assign(e, c.cache.Redeem(p.Claim))
	case p.Claim != nil:
		c.jobs.Stake(p.Claim)
	case p.Personal && !verdict.Personal: // another user's job may fare better
		verdict.Personal = true
		verdict.Outcome = place.ReservedForOthers
	case p.LacksCapacity && verdict.Outcome == place.Short:
		verdict.Outcome = place.NoCapacity
	}
	return p.Claim != nil
}

// reviewClaims starts the jobs whose victims have died, and reports whether any claim has ended.
func (c *Cluster) reviewClaims() bool {
	return c.jobs.ReviewClaims(func(j *jobs.Job, plan place.Plan) { c.runs.Assign(&j.Entry, plan) })
}

// Force starts one waiting element on some hosts at once, as brun does, or refuses.
func (c *Cluster) Force(by model.Actor, target model.Target, parts []model.Part) error {
	return c.runs.Force(by, target, parts)
}
