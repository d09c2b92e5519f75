package listing

import (
	"context"
	"time"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// aheadOf finds nothing ahead of a job that the viewer may not know of, as of one that there is not.
func (s *Service) aheadOf(ctx context.Context, v *viewer, a Ahead) (query.Ahead, error) {
	ahead := query.Ahead{Index: model.Index(a.Index), Why: pend.Code(a.Code)}
	if a.Code == "" {
		return ahead, nil
	}
	return service.Ask(ctx, s.core, func(c *scheduler.Cluster) (query.Ahead, error) {
		if job, isLive := c.Query().LiveJob(model.JobID(a.Job)); isLive && v.sees(&job) {
			ahead.Job = job.ID
		}
		return ahead, nil
	})
}

// walkLine is run for the jobs that are ahead of another.
func (p *pager) walkLine(ctx context.Context, from int) (Rows, error) {
	p.deadline = time.Now().Add(searchFor)
	for more := true; more; more = from != 0 && len(p.found) < p.limit && p.hasTime() {
		live, err := service.Ask(ctx, p.service.core, func(c *scheduler.Cluster) (live []query.JobSummary, _ error) {
			live, from = c.Query().InLine(&p.query, from, p.limit-len(p.found), siftBudget)
			return live, nil
		})
		for i := 0; i < len(live) && err == nil; i++ {
			p.found, err = p.addLive(ctx, p.found, &live[i])
		}
		if err != nil {
			return Rows{}, err
		}
	}
	return Rows{Rows: p.found, NextFrom: from}, nil
}
