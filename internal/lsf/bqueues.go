package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func bqueues(c *invocation) error {
	var query api.QueueQuery
	var wide, long, recursive bool
	f := format[api.Queue]{variable: "LSB_BQUEUES_FORMAT", counted: "QUEUES", fields: queueFields(true)}
	names, err := c.parseListing(append(f.options(),
		listOption("u", `"USER ..."`, "queues that take the jobs of these users or groups, or of all", splitList,
			&query.Users),
		listOption("m", `"HOST ..."`, "queues that may use these hosts or host groups, or all", splitList, &query.Hosts),
		option.Flag("w", "say why a queue is inactive", &wide),
		option.Flag("l", "all about each queue, with the top level of its share tree", &long),
		option.Flag("r", "as -l, with every level", &recursive),
	))
	if err != nil {
		return err
	}
	long = long || recursive
	chosen, err := f.columns(c, wide || long)
	if err != nil {
		return err
	}
	query.Names = names
	query.Accounts = long
	queues, err := c.client.SelectQueues(c, query)
	switch {
	case err != nil:
		return err
	case len(queues) == 0 && !c.asJSON:
		return errors.New("No matching queue found")
	case long:
		return f.printLong(c, queues, func(q api.Queue, first bool) {
			c.printRule(first)
			c.printQueue(q, recursive)
		})
	}
	const layout = "QUEUE_NAME:15 PRIO:-4 " + queueColumns + " SUSP:-5 RSV:-4 PJOBS:-5"
	return f.print(c, queues, chosen, queueFields(wide).Layout(layout))
}

const queueColumns = "STATUS:15 MAX:-3 JL/U:-4 JL/P:-4 JL/H:-4 NJOBS:-5 PEND:-5 RUN:-5"

// printRule comes between the records of a long format.
func (c *invocation) printRule(first bool) {
	if !first {
		c.printf("%s", strings.Repeat("-", 79))
	}
}

func (c *invocation) printLimits(defaults, maxima api.Limits) {
	for i, limits := range [...]api.Limits{defaults, maxima} {
		if limits != (api.Limits{}) {
			fmt.Fprintf(c.out, "\n%s LIMITS:", [...]string{"DEFAULT", "MAXIMUM"}[i])
			jobview.PrintLimits(c.out, limits)
		}
	}
}

func queueStatus(q api.Queue, wide bool) string {
	taking, starting := "Closed", "Inactive"
	if q.Open {
		taking = "Open"
	}
	switch {
	case q.Active && !q.OutsideWindow:
		starting = "Active"
	case q.Active && wide:
		starting = "Inact_Win"
	}
	return taking + ":" + starting
}

func (c *invocation) printQueue(q api.Queue, recursive bool) {
	description := cmp.Or(text.Printable(q.Description), "No description provided.")
	if q.Default {
		description += "  This is the default queue."
	}
	c.printf("\nQUEUE: %s\n  -- %s\n\nPARAMETERS/STATISTICS", q.Name, description)
	queueFields(true).Layout("PRIO:-4 NICE:-4 "+queueColumns+" SSUSP:-5 USUSP:-5 RSV:-4").Print(c.out, q, true)
	c.printf("\nInterval for a host to accept two jobs is 0 seconds")
	c.printLimits(q.DefaultLimits, q.MaxLimits)
	if q.MaxSlots != 0 {
		c.printf("\n TASKLIMIT\n %d %d %d", max(1, q.MinSlots), max(1, q.DefaultSlots), q.MaxSlots)
	}
	c.printf("\nSCHEDULING PARAMETERS\n%s", jobview.LoadThresholds(q.Thresholds))
	c.printSetting("SCHEDULING POLICIES", policies(q)...)
	if q.Fairshare != nil {
		c.printFairshare(q.Name, q.Fairshare, recursive)
	}
	c.printSetting("USERS", cmp.Or(q.Users, "all"))
	c.printSetting("HOSTS", cmp.Or(q.Hosts, "all"))
	c.printSetting("ADMINISTRATORS", q.Admins...)
	if q.Comment != "" {
		c.printf("ADMIN ACTION COMMENT: \"%s\"", text.Printable(q.Comment))
	}
	c.printSetting("RES_REQ", string(q.Requirement))
	c.printSetting("PRE_EXEC", q.PreExec)
	c.printSetting("POST_EXEC", q.PostExec)
	c.printSetting("JOB_STARTER", q.Starter)
	c.printSetting("JOB_CONTROLS", q.Controls)
	c.printSetting("RUN_WINDOW", q.RunWindow)
	c.printSetting("DISPATCH_WINDOW", q.DispatchWindow)
	c.printSetting("PREEMPTS", q.Preempts...)
	c.printSetting("PREEMPTED_BY", q.PreemptedBy...)
	if q.ReserveFor != 0 {
		c.printf("Maximum slot reservation time: %.0f seconds", q.ReserveFor.Seconds())
	}
	if q.RequeueCodes != "" {
		c.printf("REQUEUE_EXIT_VALUES:  %s\nMAX_JOB_REQUEUE:  %d", q.RequeueCodes, q.MaxRequeues)
	}
	if q.SuccessCodes != nil {
		c.printf("SUCCESS_EXIT_VALUES:  %s", strings.Trim(fmt.Sprint(q.SuccessCodes), "[]"))
	}
	if q.Rerunnable {
		c.printf("RERUNNABLE:  yes")
	}
	if q.SlotPool != "" {
		c.printf("SLOT_SHARE: %d%%\nSLOT_POOL: %s", q.SlotShare, q.SlotPool)
	}
	c.printf("")
}

// printSetting prints nothing for one that is not set.
func (c *invocation) printSetting(name string, words ...string) {
	if value := strings.Join(words, " "); value != "" {
		c.printf("%s:  %s", name, text.Printable(value))
	}
}

func policies(q api.Queue) (names []string) {
	for _, policy := range [...]struct {
		name string
		on   bool
	}{
		{"FAIRSHARE", q.Fairshare != nil}, {"SLOT_RESERVE", q.Reserves}, {"BACKFILL", q.Backfill},
		{"NO_SLOT_RESERVE", q.NoReserve}, {"NO_BACKFILL", q.NoBackfill},
		{"PREEMPTIVE", len(q.Preempts) > 0}, {"PREEMPTABLE", len(q.PreemptedBy) > 0}, {"EXCLUSIVE", q.AllowExclusive},
		{"NO_INTERACTIVE", q.Interactive == "NO"}, {"ONLY_INTERACTIVE", q.Interactive == "ONLY"},
		{"SLA_GUARANTEES_IGNORE", q.IgnoresGuarantees},
	} {
		if policy.on {
			names = append(names, policy.name)
		}
	}
	return names
}
