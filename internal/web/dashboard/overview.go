package dashboard

import (
	"math"

	"github.com/scoria-sched/scoria/api"
)

var overviewPanels = []panel{
	utilisationPanel, workloadPanel,
	{title: "Starts and ends a second", needs: "jobs_started_total jobs_finished_total", unit: inNumbers, legend: mean,
		lines: func(f figures) []line {
			return []line{
				f.line("started", "jobs_started_total").in(blue),
				f.inState("done").line("done", "jobs_finished_total").in(green),
				f.inState("exit").line("exited", "jobs_finished_total").in(red),
			}
		}},
	waitPanel,
}

type overview struct {
	api.Overview
	Running, Suspended, Unknown, Pending int
	// These are of the range, which begins at Since.
	Since                   string
	Submitted, Done, Exited int
	Waits                   api.Waits
	Reasons                 paged[api.Reason]
	Charts                  []drawing
}

func (o overview) Finished() int { return o.Done + o.Exited }

// HasNoHosts says that none has joined, and that no pool could launch one.
func (o overview) HasNoHosts() bool {
	return o.HostsOpen+o.HostsClosed+o.HostsUnavailable+o.HostsLaunching+o.HostsNotLaunched == 0
}

// Untouched says that there has been no job to show.
func (o overview) Untouched() bool {
	return o.Submitted+o.Finished()+o.Running+o.Suspended+o.Unknown+o.Pending == 0
}

func overviewPage(v *visit) (_ any, err error) {
	const reasonsShown = 50
	var page overview
	var queues []api.Queue
	var f figures
	err = v.ask(into(&page.Overview, v.services.Cluster.Overview), v.queues(&queues), v.series(&f, overviewPanels))
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		page.Running += q.Running
		page.Suspended += q.Suspended
		page.Unknown += q.Unknown
		page.Pending += q.Waiting
	}
	count := func(of figures, name string) int { return int(math.Round(f.total(of.sum(name)))) }
	page.Since = f.since()
	page.Submitted = count(f, "jobs_submitted_total")
	page.Done = count(f.inState("done"), "jobs_finished_total")
	page.Exited = count(f.inState("exit"), "jobs_finished_total")
	page.Waits = f.AllWaits
	page.Reasons = pageOf(v, "from", page.Waiting, reasonsShown)
	page.Charts, err = v.draw(f, overviewPanels)
	return page, err
}
