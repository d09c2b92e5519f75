package lsf

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func bqueues(c *invocation) error {
	var wide, long, recursive bool
	custom := queueFormat()
	names, err := c.parseListing(append(custom.options(),
		option.Flag("w", "cut nothing short", &wide),
		option.Flag("l", "all about each queue, with the top level of its share tree", &long),
		option.Flag("r", "as -l, with every level", &recursive),
	), "m u alloc")
	if err != nil {
		return err
	}
	queues, err := c.client.Queues(c, long || recursive, names...)
	if err != nil {
		return err
	}
	printed, err := custom.print(c, queues, wide, long || recursive)
	if printed {
		return err
	}
	if long || recursive {
		for i, q := range queues {
			if i > 0 {
				c.printf("%s", strings.Repeat("-", 79))
			}
			c.printQueue(q, recursive)
		}
		return nil
	}
	const format = "%-15s %4v %-15s %s %5v %5v %5v %5v %4v %5v"
	if !custom.noHeader {
		c.printf(format, "QUEUE_NAME", "PRIO", "STATUS", limitTitles, "NJOBS", "PEND", "RUN", "SUSP", "RSV", "PJOBS")
	}
	for _, q := range queues {
		s := q.Slots
		c.printf(format, fit(q.Name, 15, wide), q.Priority, queueStatus(q, wide), queueLimits(q), s.Total(), s.Pending,
			s.Running, s.Suspended+s.Paused, s.Reserved, q.Waiting)
	}
	return nil
}

// fit cuts a name to a column, unless the listing is wide.
func fit(name string, width int, wide bool) string {
	if wide {
		return name
	}
	return jobview.Head(name, width)
}

const limitTitles = "MAX JL/U JL/P JL/H"

func queueLimits(q api.Queue) string {
	of := func(key string) string { return slotLimit(q.SlotLimits, key) }
	return fmt.Sprintf("%3s %4s %4s %4s", of("QJOB_LIMIT"), of("UJOB_LIMIT"), of("PJOB_LIMIT"), of("HJOB_LIMIT"))
}

func slotLimit(limits map[string]float64, key string) string {
	if slots, set := limits[key]; set {
		return jobview.Amount("slots", slots)
	}
	return "-"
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
	const format = "%4v %4v %-15s %s %5v %5v %5v %5v %5v %4v"
	s := q.Slots
	c.printf(format, "PRIO", "NICE", "STATUS", limitTitles, "NJOBS", "PEND", "RUN", "SSUSP", "USUSP", "RSV")
	c.printf(format, q.Priority, q.Nice, queueStatus(q, true), queueLimits(q), s.Total(), s.Pending, s.Running,
		s.Paused, s.Suspended, s.Reserved)
	c.printf("\nInterval for a host to accept two jobs is 0 seconds")
	for i, limits := range [...]api.Limits{q.DefaultLimits, q.MaxLimits} {
		if limits != (api.Limits{}) {
			fmt.Fprintf(c.out, "\n%s LIMITS:", [...]string{"DEFAULT", "MAXIMUM"}[i])
			jobview.PrintLimits(c.out, limits)
		}
	}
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
