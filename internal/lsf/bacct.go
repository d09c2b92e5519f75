package lsf

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

var bacctRefusals = option.Table{
	{Name: "f", Instead: "bring the file's jobs into history with scoria import FILE, and then leave it out"},
	{Name: "E", Instead: "all of a job's wait counts; bhist tells the time that it was held"},
	{Name: "N", Instead: "every host has the CPU factor 1, so CPU times compare as they are"},
	{Name: "x", Instead: "jobs have no exceptions; -e selects those that have failed"},
	{Name: "aff", Instead: "history does not keep a job's CPUs; the job has them in LSB_BIND_CPU_LIST"},
	{Name: "rcacct", Instead: "use scoria report --by pool"},
	{Name: "rcalloc", Instead: "use scoria report --by pool"},
}

func bacct(c *invocation) error {
	var q historyQuery
	var brief, withGPUs bool
	operands, err := c.parseListing(slices.Concat(q.options(), bacctRefusals, option.Table{
		q.state("d", "jobs that have succeeded", api.Done),
		reservationOption(&q.JobFilter),
		hostFileOption(&q.JobFilter),
		option.Flag("b", "a line for each job", &brief),
		option.Flag("gpu", "as -l, with the GPUs of each run", &withGPUs),
	}))
	if err != nil {
		return err
	}
	long := q.long || q.unwrapped || withGPUs
	if brief && long {
		return errors.New("-b cannot be used with -l, -UF or -gpu")
	} else if q.Jobs, _, err = parseJobRefs(operands); err != nil {
		return err
	}
	asked := api.AccountingQuery{
		JobFilter: q.JobFilter, States: q.States, List: brief || long || c.asJSON,
		Submitted: q.submitted.span(), Dispatched: q.dispatched.span(), Ended: q.ended.span(),
	}
	if c.asJSON {
		return printAccountedJobs(c, asked)
	}
	var layout jobview.Layout = jobview.Account{Long: c.longLayout(q.unwrapped), GPUs: withGPUs}
	if brief {
		layout = jobview.BriefAccount{Wide: q.wide}
	}
	return printAccounting(c, asked, layout)
}

func hostFileOption(f *api.JobFilter) option.Option {
	read := func(path string) error {
		content, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("-M: %w", err)
		}
		hosts := splitList(string(content))
		if len(hosts) == 0 {
			return fmt.Errorf("-M: %s names no host", path)
		}
		f.Hosts = append(f.Hosts, hosts...)
		return nil
	}
	return option.Option{Name: "M", Value: "FILE", Help: "as -m, with the hosts that a file names", Set: read}
}

// printAccountedJobs gathers the records first, so that the document is whole or not there.
func printAccountedJobs(c *invocation, q api.AccountingQuery) error {
	var jobs []*api.Job
	_, err := c.client.Account(c, q, func(e api.AccountingEntry) error {
		if e.Job != nil {
			jobs = append(jobs, e.Job)
		}
		return nil
	})
	return printJSON(c, jobs, err)
}

func printAccounting(c *invocation, q api.AccountingQuery, layout jobview.Layout) error {
	var missing []api.JobRef
	rows := 0
	summary, err := c.client.Account(c, q, func(e api.AccountingEntry) error {
		switch {
		case e.Begin != nil:
			scopeOf(q, e.Begin.Caller).Print(c.out)
		case e.Missing != nil:
			missing = append(missing, *e.Missing)
		case e.Job != nil:
			for _, row := range jobview.Rows(e.Job) {
				layout.Print(c.out, row, rows == 0)
				rows++
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	jobview.PrintSummary(c.out, summary)
	for _, ref := range missing {
		c.warnf("Job <%s> is not found among the finished jobs", ref)
	}
	return nil
}

func scopeOf(q api.AccountingQuery, caller string) jobview.Scope {
	if len(q.Users) == 0 && len(q.Jobs) == 0 {
		q.Users = []string{caller}
	}
	return jobview.Scope{
		Users: namesUnlessAll(q.Users), Projects: namesUnlessAll(q.Projects), Hosts: namesUnlessAll(q.Hosts),
		Queues: namesUnlessAll(q.Queues), ServiceClasses: namesUnlessAll(q.ServiceClasses),
		Applications: namesUnlessAll(q.Applications), LicenseProjects: namesUnlessAll(q.LicenseProjects),
		Reservations: filterNames(q.Reservations),
		States:       q.States, Submitted: q.Submitted, Dispatched: q.Dispatched, Ended: q.Ended,
	}
}

func namesUnlessAll[S ~string](names []S) string {
	if slices.Contains(names, "all") {
		return ""
	}
	return filterNames(names)
}
