package dashboard

import (
	"context"
	"math"

	"github.com/scoria-sched/scoria/api"
)

var overviewPanels = []panel{
	utilisationPanel, workloadPanel,
	{title: "Starts and ends a second", needs: "jobs_started_total jobs_finished_total", unit: inNumbers, legend: mean,
		lines: func(f figures) []line {
			return []line{
				{"started", f.sum("jobs_started_total")}, {"done", f.inState("done").sum("jobs_finished_total")},
				{"exited", f.inState("exit").sum("jobs_finished_total")},
			}
		}},
	waitPanel,
}

type overview struct {
	api.Overview
	Running, Pending int
	// These are of the range.
	Submitted, Done, Exited int
	MedianWait, LongWait    float64
	Charts                  []drawing
}

func (o overview) Finished() int { return o.Done + o.Exited }

// Untouched says that there has been no job to show.
func (o overview) Untouched() bool { return o.Submitted+o.Finished()+o.Running+o.Pending == 0 }

func (v *visit) queues(answer *[]api.Queue, withAccounts bool) func(context.Context) error {
	return into(answer, func(ctx context.Context) ([]api.Queue, error) {
		return v.services.Cluster.Queues(ctx, nil, withAccounts)
	})
}

func overviewPage(v *visit) (_ any, err error) {
	var page overview
	var queues []api.Queue
	var f figures
	if err := v.ask(into(&page.Overview, v.services.Cluster.Overview), v.queues(&queues, false),
		v.series(&f, overviewPanels)); err != nil {
		return nil, err
	}
	for _, q := range queues {
		page.Running, page.Pending = page.Running+q.Started, page.Pending+q.Waiting
	}
	count := func(of figures, name string) int { return int(math.Round(f.total(of.sum(name)))) }
	page.Submitted = count(f, "jobs_submitted_total")
	page.Done = count(f.inState("done"), "jobs_finished_total")
	page.Exited = count(f.inState("exit"), "jobs_finished_total")
	waits := f.buckets("job_wait_seconds", f.total)
	page.MedianWait, page.LongWait = quantile(0.5, waits), quantile(0.99, waits)
	page.Waiting = page.Waiting[:min(len(page.Waiting), 8)]
	page.Charts, err = f.draw(overviewPanels)
	return page, err
}
