package lsf

import (
	"errors"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// historyQuery is what bhist and bacct ask of history.
type historyQuery struct {
	api.JobQuery
	ended, dispatched, submitted interval
	long, unwrapped, wide        bool
}

func (q *historyQuery) state(name, help string, states ...api.State) option.Option {
	return option.Option{Name: name, Help: help, Set: func(string) error {
		q.States = append(q.States, states...)
		return nil
	}}
}

func (q *historyQuery) options() option.Table {
	return append(filterOptions(&q.JobFilter),
		licenseProjectOption(&q.JobFilter),
		option.Option{
			Name: "C", Value: "FROM,TO",
			Help: "jobs that ended then; a time is [YEAR/]MONTH/DAY[/HOUR:MINUTE], or .-DAYS, or empty",
			Set:  q.ended.set,
		},
		option.Option{Name: "D", Value: "FROM,TO", Help: "jobs that were dispatched then", Set: q.dispatched.set},
		option.Option{Name: "S", Value: "FROM,TO", Help: "jobs that were submitted then", Set: q.submitted.set},
		q.state("e", "jobs that have failed", api.Exited),
		option.Flag("l", "all about each job", &q.long),
		option.Flag("UF", "as -l, without wrapping lines", &q.unwrapped),
		option.Flag("w", "cut nothing short", &q.wide),
	)
}

// each visits the rows.
func (q *historyQuery) each(c *invocation, operands []string, visit func(jobview.Row)) (err error) {
	if q.Jobs, _, err = parseJobRefs(operands); err != nil {
		return err
	}
	q.Since = slices.MaxFunc([]time.Time{
		time.Unix(0, 0), q.ended.from, q.dispatched.from, q.submitted.from,
	}, time.Time.Compare)
	q.Until = q.ended.to
	widenToGroups(&q.JobFilter)
	return c.client.Jobs(c, q.JobQuery, func(e api.Entry) error {
		if j := e.Job; j != nil && q.ended.has(j.End.At) && q.dispatched.has(j.Run.StartedAt) &&
			q.submitted.has(j.SubmittedAt) {
			for _, row := range jobview.Rows(j) {
				visit(row)
			}
		}
		return nil
	})
}

// printJSON gathers the records first, so that the document is whole or not there.
func (q *historyQuery) printJSON(c *invocation, operands []string) error {
	var jobs []*api.Job
	err := q.each(c, operands, func(r jobview.Row) {
		if len(jobs) == 0 || jobs[len(jobs)-1] != r.Job {
			jobs = append(jobs, r.Job)
		}
	})
	return printJSON(c, jobs, err)
}

// lookBack leaves out the jobs that ended over so many hours ago, unless an option says when to look.
func (q *historyQuery) lookBack(hours int, now time.Time) {
	if hours > 0 && !q.ended.given && !q.dispatched.given && !q.submitted.given {
		q.ended.from = now.Add(-time.Duration(hours) * time.Hour)
	}
}

var (
	unfinished = []api.State{api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown}
	finished   = []api.State{api.Done, api.Exited}
)

func bhist(c *invocation) error {
	q := historyQuery{JobQuery: api.JobQuery{Events: true}}
	operands, err := c.parseListing(append(q.options(),
		q.state("a", "finished jobs too", slices.Concat(unfinished, finished)...),
		q.state("d", "finished jobs", finished...),
		q.state("p", "pending jobs", api.Pending, api.Held),
		q.state("r", "running jobs", api.Running, api.Unknown),
		q.state("s", "suspended jobs", api.Held, api.Suspended, api.Paused),
		option.Text("n", "FILES", "search all of history, as is always done", new(string)),
		userGroupOption(&q.JobFilter),
	))
	if q.States == nil && q.ended.given {
		q.States = finished
	}
	if len(operands) == 0 {
		q.lookBack(c.count("LSB_BHIST_HOURS"), time.Now())
	}
	if err != nil {
		return err
	} else if c.asJSON {
		return q.printJSON(c, operands)
	}
	layout := jobview.History{Long: c.longLayout(q.unwrapped), Brief: !q.long && !q.unwrapped, Wide: q.wide}
	q.Explain = !layout.Brief // for what a victim of preemption waits for
	q.Superseded = !layout.Brief
	q.Charges = true
	rows, cut := 0, 0
	err = q.each(c, operands, func(r jobview.Row) {
		layout.Print(c.out, r, rows == 0)
		rows++
		if r.EventsOmitted {
			cut++
		}
	})
	if cut > 0 {
		c.warnf("Warning: the oldest events of %d job(s) are gone. Their times waiting, running and suspended are "+
			"whole; the later events divide those between PEND and PSUSP, and between USUSP and SSUSP.", cut)
	}
	if err == nil && rows == 0 {
		return errors.New("No matching job found")
	}
	return err
}
