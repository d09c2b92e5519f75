package scheduler

import "github.com/scoria-sched/scoria/scheduler/model"

// reattach brings some live jobs into line with AUTO_ATTACH after a reconfiguration, and reports whether any are left.
// It goes in steps, since one new class may take in a million jobs.
func (c *Cluster) reattach() (more bool) {
	const mostSeen, mostChanged = 10_000, 500
	if c.reattachFrom == 0 {
		return false
	}
	checker := c.newChecker()
	var changed []*model.Job
	from := c.reattachFrom
	c.reattachFrom = 0
	seen := 0
	for id, j := range c.jobs.From(from) {
		if seen == mostSeen || len(changed) >= mostChanged {
			c.reattachFrom = id
			break
		}
		seen++
		for v := range j.Variants {
			if after := checker.Reattach(v); after != nil {
				changed = append(changed, after)
			}
		}
	}
	for _, j := range changed {
		j.ModifiedAt = c.ctx.Now
		c.record(model.JobModified{Job: j})
	}
	return c.reattachFrom != 0
}
