package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// jobListing is one run of bjobs.
type jobListing struct {
	*invocation
	query                                      api.JobQuery
	all, running, pending, suspended, finished bool
	wide, long, unwrapped, withUsage, hms      bool
	format                                     format[jobview.Row]
	// lastField is that of -WL, -WF or -WP.
	lastField string
	// level is nil unless an option has given it.
	level *jobview.ReasonLevel
	sum   bool

	rows, unfinished int
	missing          []api.JobRef
	// needs is nil but with -l.
	needs jobview.ArrayNeeds
}

func bjobs(c *invocation) error {
	l := &jobListing{invocation: c, format: format[jobview.Row]{variable: "LSB_BJOBS_FORMAT"}}
	operands, err := c.parse(slices.Concat(filterOptions(&l.query.JobFilter), l.format.options(), option.Table{
		userGroupOption(&l.query.JobFilter),
		licenseProjectOption(&l.query.JobFilter),
		reservationOption(&l.query.JobFilter),
		option.Flag("a", "also jobs that finished within CLEAN_PERIOD", &l.all),
		option.Flag("r", "running jobs", &l.running),
		option.Flag("p", "pending jobs, why they wait, and when they should start", &l.pending),
		l.levelOption(jobview.AllReasons, "as -p, with all reasons"),
		l.levelOption(jobview.KeyReason, "as -p, with only the main reason"),
		l.levelOption(jobview.CandidateReasons, "as -p, without the hosts that are not there for the job"),
		l.levelOption(jobview.ReasonsByKind, "as -p2, and then those hosts"),
		option.Flag("s", "suspended jobs", &l.suspended),
		option.Flag("d", "jobs that finished within CLEAN_PERIOD", &l.finished),
		option.Flag("A", "a summary of each array", &l.query.Arrays),
		option.Flag("sum", "only the slots of the unfinished jobs, by state", &l.sum),
		alwaysUncondensed(),
		option.Flag("w", "cut nothing short", &l.wide),
		option.Flag("W", "as -w, with what each has used, and when it started and finished", &l.withUsage),
		l.fieldOption("WL", "with the time that each has left", "time_left"),
		l.fieldOption("WF", "with the time at which each finishes", "finish_time"),
		l.fieldOption("WP", "with how much of its time each has run", "%complete"),
		option.Flag("l", "all about each job", &l.long),
		option.Flag("UF", "as -l, without wrapping lines", &l.unwrapped),
		option.Flag("json", "the fields as JSON", &l.asJSON),
		option.Flag("hms", "the fields' lengths of time as HH:MM:SS", &l.hms),
	}))
	if err != nil {
		return err
	}
	if l.query.Jobs, _, err = parseJobRefs(operands); err != nil {
		return err
	}
	l.query.States = l.states()
	widenToGroups(&l.query.JobFilter)
	if l.sum {
		return l.printSum()
	}
	if l.level == nil {
		l.level = new(l.usualLevel())
	}
	layout, err := l.layout()
	if err != nil {
		return err
	}
	if err := c.client.Jobs(c, l.query, func(entry api.Entry) error { return l.print(layout, entry) }); err != nil {
		return err
	}
	if document, ok := layout.(*tabular.JSON[jobview.Row]); ok {
		for _, ref := range l.missing {
			document.Add("JOBID", ref.String(), "ERROR", l.notFound(ref))
		}
		document.Finish(c.out)
		return nil
	}
	l.needs.Print(c.out)
	return l.conclude()
}

func (l *jobListing) fieldOption(name, help, field string) option.Option {
	return option.Option{Name: name, Help: help, Set: func(string) error {
		l.lastField = field
		return nil
	}}
}

func (l *jobListing) levelOption(level jobview.ReasonLevel, help string) option.Option {
	return option.Option{Name: fmt.Sprint("p", level), Help: help, Set: func(string) error {
		l.pending = true
		l.level = &level
		return nil
	}}
}

// usualLevel is that of a plain -p.
func (l *jobListing) usualLevel() jobview.ReasonLevel {
	value := l.variable("LSB_BJOBS_PENDREASON_LEVEL")
	if value == "" || !l.pending {
		return jobview.AllReasons
	}
	level, err := strconv.ParseUint(value, 10, 2)
	if err != nil {
		l.notef("LSB_BJOBS_PENDREASON_LEVEL is %q, and has no effect; give 0, 1, 2 or 3.", value)
		return jobview.AllReasons
	}
	return jobview.ReasonLevel(level)
}

// printSum has FWD_PEND, of jobs sent to other clusters, since scripts count the columns.
func (l *jobListing) printSum() error {
	if l.format.given != "" || l.asJSON || l.long || l.unwrapped || l.query.Arrays {
		return errors.New("-sum cannot be used with -o, -json, -l, -UF or -A")
	}
	slots := map[api.State]int{}
	err := l.client.Jobs(l, l.query, func(entry api.Entry) error {
		if j := entry.Job; j != nil {
			slots[j.State] += max(1, len(j.Indices)) * int(cmp.Or(j.Run.Slots, j.MinSlots))
		}
		return nil
	})
	if err != nil {
		return err
	}
	const format = "%-10v %-11v %-10v %-10v %-10v %-9v %v"
	if !l.format.noHeader {
		l.printf(format, "RUN", "SSUSP", "USUSP", "UNKNOWN", "PEND", "FWD_PEND", "PSUSP")
	}
	l.printf(format, slots[api.Running], slots[api.Paused], slots[api.Suspended], slots[api.Unknown],
		slots[api.Pending], 0, slots[api.Held])
	return nil
}

// states returns nil to leave the choice to the master.
func (l *jobListing) states() (states []api.State) {
	all := l.all || l.query.Arrays && !l.running && !l.pending && !l.suspended && !l.finished
	add := func(wanted bool, more ...api.State) {
		if wanted || all {
			states = append(states, more...)
		}
	}
	add(l.running, api.Running, api.Unknown) // to a poller, a job that it cannot find has ended
	add(l.pending, api.Pending, api.Held)
	add(l.suspended, api.Suspended, api.Paused, api.Held)
	add(l.finished, api.Done, api.Exited)
	return states
}

func (l *jobListing) layout() (jobview.Layout, error) {
	long := l.long || l.unwrapped
	if (l.format.given != "" || l.asJSON) && (long || l.query.Arrays) {
		return nil, errors.New("-o and -json cannot be used with -l, -UF or -A")
	}
	if l.lastField != "" && (l.format.given != "" || l.asJSON || long || l.query.Arrays || l.withUsage) {
		return nil, errors.New("-WL, -WF and -WP cannot be used with -o, -json, -l, -UF, -A or -W")
	}
	if long {
		l.query.Explain = true
		l.query.Forecast = true
		l.query.Charges = !l.query.Arrays
		l.needs = jobview.ArrayNeeds{}
		return l.longLayout(l.unwrapped), nil
	}
	l.format.fields = jobview.JobFields(l.hms || l.flag("LSB_HMS_TIME_FORMAT", false))
	l.format.unit = l.displayUnit()
	columns, err := l.format.columns(l.invocation, l.wide || l.withUsage || l.query.Arrays || l.lastField != "")
	if err != nil {
		return nil, err
	}
	if columns == nil && l.asJSON {
		columns, _ = l.format.fields.Parse(jobview.DefaultFields, "") // it has no faults
	}
	reasons := l.format.given == "" && !l.asJSON && (l.pending || l.suspended)
	l.query.Explain = reasons && l.pending || columns.Has(jobview.ReasonFields...)
	// Programs poll with -p -w, and take the first number of each line for a job's id.
	l.query.Forecast = reasons && l.pending && !l.wide && !l.query.Arrays || columns.Has(jobview.ForecastFields...)
	l.query.Events = l.query.Events || columns.Has("kill_reason")
	l.query.Charges = columns.Has("pend_time")
	l.query.RunTimes = l.lastField != "" || columns.Has(jobview.RunTimeFields...)
	switch {
	case l.asJSON:
		return &tabular.JSON[jobview.Row]{Columns: columns, Command: "bjobs", Counted: "JOBS"}, nil
	case columns == nil:
		last, _ := jobview.JobFields(false).Find(l.lastField)
		return &jobview.Table{
			Wide: l.wide, Usage: l.withUsage, NoHeader: l.format.noHeader, Reasons: reasons, Last: last,
			IDWidth: l.count("LSB_JOBID_DISP_LENGTH"), ShortHosts: l.flag("LSB_SHORT_HOSTLIST", false),
			NoFinishedMemory: !l.flag("BJOBS_W_DISPLAY_MEM_SWAP_PIDS", true),
		}, nil
	case reasons:
		return jobview.WithReasons{Layout: columns}, nil
	}
	return columns, nil
}

func (c *invocation) longLayout(unwrapped bool) jobview.Long {
	return jobview.Long{Unwrapped: unwrapped, Home: os.Getenv("HOME"), Year: c.flag("LSB_DISPLAY_YEAR", false)}
}

func (l *jobListing) print(layout jobview.Layout, entry api.Entry) error {
	switch {
	case entry.Missing != nil:
		l.missing = append(l.missing, *entry.Missing)
	case entry.Array != nil:
		layout.(jobview.ArrayLayout).PrintArray(l.out, entry.Array, l.rows == 0)
		l.rows++
		for state, count := range entry.Array.Counts {
			l.addToCounts(state, count)
		}
	case entry.Job != nil:
		for _, row := range jobview.Rows(entry.Job) {
			row.Level = *l.level
			layout.Print(l.out, row, l.rows == 0)
			l.rows++
			l.addToCounts(row.State, 1)
			if l.needs != nil {
				l.needs.Add(row)
			}
		}
	}
	return nil
}

func (l *jobListing) addToCounts(state api.State, jobs int) {
	if !state.Finished() {
		l.unfinished += jobs
	}
}

// conclude says what was not found. Finding nothing is no failure to LSF, even
// of one id, unless LSB_BJOBS_CONSISTENT_EXIT_CODE asks for that.
func (l *jobListing) conclude() error {
	for _, ref := range l.missing {
		l.warnf("%s", l.notFound(ref))
	}
	if l.rows == 0 && len(l.missing) == 0 {
		l.warnf("%s", l.nothingFound())
	}
	consistent := l.flag("LSB_BJOBS_CONSISTENT_EXIT_CODE", false)
	if len(l.missing) > 0 && l.rows+len(l.missing) > 1 || consistent && l.unfinished == 0 {
		return status(failure)
	}
	return nil
}

func (l *jobListing) notFound(ref api.JobRef) string {
	if l.query.Arrays {
		return fmt.Sprintf("Job array <%s> is not found", ref)
	}
	return fmt.Sprintf("Job <%s> is not found", ref)
}

func (l *jobListing) nothingFound() string {
	var message string
	switch {
	case l.query.Name != "":
		return fmt.Sprintf("Job <%s> is not found", l.query.Name)
	case l.query.Arrays:
		return "Job array is not found"
	case l.all:
		message = "No job found"
	case l.pending:
		message = "No pending job found"
	case l.running:
		message = "No running job found"
	case l.suspended:
		message = "No suspended job found"
	case l.finished:
		message = "No DONE/EXIT job found"
	default:
		message = "No unfinished job found"
	}
	if len(l.query.Queues) > 0 {
		message += " in queue <" + filterNames(l.query.Queues) + ">"
	}
	return message
}
