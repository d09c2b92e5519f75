// Package submit turns what bsub is given, its options, a command or a script
// with #BSUB lines, or a pack file, into requests for jobs. It does the same for
// bmod's changes, and runs the site's esubs on both.
//
// Each option is declared once, as a row of Job.rows.
package submit

import (
	"sync"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// row is all that the client knows of one option of bsub.
type row struct {
	// value names the option's value in help. A flag has none.
	name, value, help string
	// set puts a value into the job.
	set func(value string) error
	// idle marks an option that is accepted with a warning, and has no effect.
	idle bool
	// byWord marks a value that is read word by word, so that a stray word in it is refused anyway.
	byWord bool
	// variable gives the value if neither the command line nor a script does.
	variable string

	// variantOf names another option that sets the same thing.
	variantOf string
	repeats   mergeRule

	// field is what bmod changes, and resets for the option's name with n after it. Without one, bmod refuses it.
	field api.Field
	// noReset leaves out that second form, and changeHelp replaces help in bmod.
	noReset    bool
	changeHelp string

	// esub is how esubs see the option. They do not see one without it.
	esub parameter
}

// mergeRule says what becomes of an option that is repeated within a script or a command line.
// Between the two, the command line replaces the script's value, or for -R and -gpu the parts that it names.
type mergeRule int

const (
	lastCounts mergeRule = iota
	firstCounts
	onlyOnce
	addUp
	// addUpAlways keeps the script's values under the command line's too.
	addUpAlways
)

// rows returns the options, in the order of help. They set j, and show esubs j as it is now.
func (j *Job) rows() []row {
	const minutes = "[HOURS:]MINUTES"
	limits := &j.Limits
	setBegin, setEnd := Period(&j.BeginAt, &j.EndBy)
	return j.withIdleRows([]row{{
		name: "q", value: `"QUEUE ..."`, help: "the queue, or the first of several that takes the job",
		set: j.setQueues, byWord: true, variable: "LSB_DEFAULTQUEUE", field: "queues", esub: asGiven("_QUEUE"),
	}, {
		name: "J", value: "NAME", help: `the job's name; "NAME[1-10:2,15]%4" makes an array, 4 at a time`,
		set: j.setName, field: "name", esub: asGiven("_JOB_NAME"),
		changeHelp: "the job's name; %4 lets 4 elements of an array run at a time",
	}, {
		name: "n", value: "MIN[,MAX]", help: "slots, on as many hosts as it takes",
		set: j.setSlots, field: "slots", esub: asCount(leastSlots, j.MinSlots),
	}, {
		name: "nnodes", value: "HOSTS", help: "spread the slots over so many hosts, or without -n take them whole",
		set: setPositive(&j.nodes, "The number of hosts must be a positive integer"),
	}, {
		name: "R", value: `"REQUIREMENT"`,
		help: `what it needs, as in "select[mem>4GB] rusage[mem=4GB] span[hosts=1]"; may be repeated`,
		set:  j.addRequirement, byWord: true, repeats: addUp, field: "resources",
		esub: parameter{name: "_RES_REQ", show: j.showRequirement},
	}, {
		name: "m", value: `"HOST ..."`,
		help: "only these hosts, ranges and groups; NAME+2 is preferred, and others is the rest",
		set:  addWords(&j.Hosts), byWord: true, repeats: addUp, field: "hosts", esub: asMerged("_HOSTS", j.Hosts),
	}, {
		name: "gpu", value: `"num=N"`, help: "GPUs on each host, or with num=N/task for each slot",
		set: j.addGPUs, repeats: addUp, field: "gpu", esub: asMerged("4_GPU_REQ", j.GPU),
	}, {
		name: "x", help: "have its hosts to itself",
		set: option.TurnOn(&j.Exclusive), field: "exclusive", esub: asGiven("_EXCLUSIVE"),
	}, {
		name: "U", value: "RESERVATION", help: "run in an advance reservation",
		set: option.Store(&j.Reservation), field: "reservation", esub: asGiven("2_USE_RSV"),
	}, {
		name: "sla", value: "CLASS", help: "use what is guaranteed to this service class",
		set: option.Store(&j.ServiceClass), field: "service_class", esub: asGiven("2_SLA"),
	}, {
		name: "o", value: "FILE", help: "append output and the job report; %J is the id, %I the index",
		set: setOutput(&j.Stdout, false), field: "stdout", esub: asGiven("_OUT_FILE"),
	}, {
		name: "oo", value: "FILE", help: "as -o, but overwrite",
		set: setOutput(&j.Stdout, true), variantOf: "o", field: "stdout", esub: asGiven("_OUT_FILE"),
	}, {
		name: "e", value: "FILE", help: "append error output here, not to the -o file",
		set: setOutput(&j.Stderr, false), field: "stderr", esub: asGiven("_ERR_FILE"),
	}, {
		name: "eo", value: "FILE", help: "as -e, but overwrite",
		set: setOutput(&j.Stderr, true), variantOf: "e", field: "stderr", esub: asGiven("_ERR_FILE"),
	}, {
		name: "i", value: "FILE", help: "read input from here; %J and %I are as for -o",
		set: option.Store(&j.Input), field: "input", esub: asGiven("_IN_FILE"),
	}, {
		name: "cwd", value: "DIR", help: "run in this directory",
		set: option.Store(&j.WorkDir), variable: "LSB_JOB_CWD", field: "work_dir", esub: asGiven("3_CWD"),
	}, {
		name: "outdir", value: "DIR", help: "make this directory, and name it in $LSB_OUTDIR",
		set: option.Store(&j.OutputDir), field: "output_dir",
	}, {
		name: "env", value: `"RULE, ..."`, help: "its environment: all, none, NAME, NAME=VALUE or ~NAME",
		set: j.addEnvRules, repeats: addUpAlways,
	}, {
		name: "L", value: "SHELL", help: "take its environment from this login shell",
		set: option.Store(&j.LoginShell), esub: asGiven("_LOGIN_SHELL"),
	}, {
		name: "E", value: `"COMMAND"`, help: "run this first; while it fails, the job waits",
		set: option.Store(&j.PreExec), repeats: onlyOnce, field: "pre_exec", esub: asGiven("_PRE_EXEC"),
	}, {
		name: "Ep", value: `"COMMAND"`, help: "run this afterwards",
		set: option.Store(&j.PostExec), repeats: onlyOnce, field: "post_exec", esub: asGiven("3_POST_EXEC"),
	}, {
		name: "I", help: "attach its input and output, and exit with its status",
		set: j.setInteractive(api.ByPipes), repeats: addUp, esub: asFlag("_INTERACTIVE", j.Interactive != ""),
	}, {
		name: "Ip", help: "as -I, with a terminal",
		set: j.setInteractive(api.ByTerminal), variantOf: "I", repeats: addUp, esub: asGiven("_PTY"),
	}, {
		name: "Is", help: "the same, for a shell",
		set: j.setInteractive(api.ByTerminal), variantOf: "I", repeats: addUp, esub: asGiven("_PTY_SHELL"),
	}, {
		name: "app", value: "PROFILE", help: "a profile of lsb.applications",
		set: option.Store(&j.Application), field: "application", esub: asGiven("3_APP"),
	}, {
		name: "a", value: `"ESUB ..."`, help: "have the site's esub.NAME check it; NAME(A,B) passes arguments",
		set: addWords(&j.Esubs), repeats: addUpAlways, field: "esubs", esub: asMerged(additional, j.Esubs),
	}, {
		name: "g", value: "JOB_GROUP", help: "a path such as /regress/nightly, to select it by",
		set: option.Store(&j.JobGroup), variable: "LSB_DEFAULT_JOBGROUP", field: "job_group",
		esub: asGiven("2_JOB_GROUP"),
	}, {
		name: "Jd", value: "TEXT", help: "a description",
		set: option.Store(&j.Description), field: "description", esub: asGiven("3_JOB_DESCRIPTION"),
	}, {
		name: "B", help: "send mail when it begins",
		set: option.TurnOn(&j.MailAtStart), field: "mail_at_start", esub: asGiven("_NOTIFY_BEGIN"),
	}, {
		name: "N", help: "send the job report by mail, and not to the -o file",
		set: j.setMailAtEnd(false), field: "mail_at_end", esub: asGiven("_NOTIFY_END"),
	}, {
		name: "Ne", help: "as -N, but only if the job fails",
		set: j.setMailAtEnd(true), variantOf: "N", field: "mail_at_end", noReset: true,
	}, {
		name: "u", value: "ADDRESS", help: "where mail goes",
		set: j.setMailTo, field: "mail_to", esub: asGiven("_MAIL_USER"),
	}, {
		name: "P", value: "PROJECT", help: "the project to name",
		set: option.Store(&j.Project), variable: "LSB_DEFAULTPROJECT", field: "project", esub: asGiven("_PROJECT_NAME"),
	}, {
		name: "Lp", value: "PROJECT", help: "the licence project to name",
		set: option.Store(&j.LicenseProject), field: "license_project", esub: asGiven("2_LICENSE_PROJECT"),
	}, {
		name: "G", value: "GROUP", help: "the group whose share to use",
		set: option.Store(&j.Group), variable: "LSB_DEFAULT_USERGROUP", field: "group", esub: asGiven("_USER_GROUP"),
	}, {
		name: "H", help: "hold the job until bresume", set: option.TurnOn(&j.Held), esub: asGiven("_HOLD"),
	}, {
		name: "K", help: "wait for the job, and exit with its status", set: option.TurnOn(&j.Wait),
	}, {
		name: "w", value: `"CONDITION"`, help: `wait for other jobs, as in "done(7) && ended(name*)"`,
		set: j.addCondition, byWord: true, repeats: addUp, field: "dependency",
		esub: asMerged("_DEPEND_COND", j.Dependency),
	}, {
		name: "ti", help: "kill it as soon as its -w can never be met",
		set: option.TurnOn(&j.EndIfOrphaned), field: "end_if_orphaned",
	}, {
		name: "b", value: "TIME", help: "start no earlier than [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE, or 10m from now",
		set: setBegin, field: "begin_at", esub: asUnixTime("_BEGIN_TIME", j.BeginAt),
	}, {
		name: "t", value: "TIME", help: "kill what is left of the job then",
		set: setEnd, field: "end_by", esub: asUnixTime("_TERM_TIME", j.EndBy),
	}, {
		name: "r", help: "run the job again if its host fails",
		set: j.setRerunnable(true), field: "rerunnable", noReset: true,
		esub: asFlag("_RERUNNABLE", j.Rerunnable != nil && *j.Rerunnable),
	}, {
		name: "rn", help: "do not, whatever the queue says",
		set: j.setRerunnable(false), variantOf: "r", field: "rerunnable", noReset: true,
	}, {
		name: "Q", value: `"CODE ..."`, help: `run the job again after these exit codes, as in "all ~0 EXCLUDE(9)"`,
		set: option.Store(&j.RequeueCodes), byWord: true, field: "requeue_codes", esub: asGiven("3_JOB_REQUEUE"),
	}, {
		name: "W", value: minutes, help: "the run limit; also 90s, 10m or 2h",
		set: setTime("RUNLIMIT", &limits.Run), repeats: firstCounts, field: "limits.run",
		esub: asSeconds("_RLIMIT_RUN", limits.Run),
	}, {
		name: "We", value: minutes, help: "an estimate of its run time, by which it may backfill",
		set: setTime("RUNTIME", &j.Estimate), field: "estimate", esub: asSeconds("3_RUNTIME_ESTIMATION", j.Estimate),
	}, {
		name: "wa", value: "SIGNAL", help: "warn it with this signal",
		set: j.setWarnSignal, field: "warn_signal", esub: asGiven(warningAction),
	}, {
		name: "wt", value: minutes, help: "so long before its run limit",
		set: setTime("warning time", &j.WarnBefore), field: "warn_before", esub: asSeconds(warningTime, j.WarnBefore),
	}, {
		name: "c", value: minutes, help: "the limit on CPU time",
		set: setTime("CPULIMIT", &limits.CPU), field: "limits.cpu", esub: asSeconds("_RLIMIT_CPU", limits.CPU),
	}, {
		name: "p", value: "NUMBER", help: "the limit on processes",
		set:   setPositive(&limits.Processes, "Bad PROCESSLIMIT specification"),
		field: "limits.processes", esub: asGiven("_RLIMIT_PROCESS"),
	}, {
		name: "M", value: "SIZE", help: "the limit on memory: 4GB, or a number of LSF_UNIT_FOR_LIMITS",
		set: j.setMemoryLimit, repeats: firstCounts, field: "limits.memory",
		esub: asSize("_RLIMIT_RSS", limits.Memory, siteUnit),
	}, {
		name: "hl", help: "hold all of its processes on a host to -M together, whatever LSB_JOB_MEMLIMIT says",
		set: option.TurnOn(&j.MemoryPerHost), field: "memory_per_host",
	}, {
		name: "C", value: "SIZE", help: "the limit on each process's core file",
		set: option.Store(&limits.Core), field: "limits.core", esub: asSize("_RLIMIT_CORE", limits.Core, siteUnit),
	}, {
		name: "S", value: "SIZE", help: "the limit on each process's stack",
		set: option.Store(&limits.Stack), field: "limits.stack", esub: asSize("_RLIMIT_STACK", limits.Stack, siteUnit),
	}, {
		name: "D", value: "SIZE", help: "the limit on each process's data; a bare number is KB",
		set: option.Store(&limits.Data), field: "limits.data", esub: asSize("_RLIMIT_DATA", limits.Data, "KB"),
	}, {
		name: "F", value: "SIZE", help: "the limit on each file; a bare number is KB",
		set: option.Store(&limits.File), field: "limits.file", esub: asSize("_RLIMIT_FSIZE", limits.File, "KB"),
	}, {
		name: "sp", value: "PRIORITY", help: "from 1 to MAX_USER_PRIORITY; higher goes first",
		set:   setPositive(&j.Priority, "Bad user priority: give a positive integer"),
		field: "priority", esub: asGiven("2_JOB_PRIORITY"),
	}, {
		name: "pack", value: "FILE", help: "submit a job for each line, which holds options and a command",
		set: option.Store(&j.Pack), repeats: onlyOnce,
	}})
}

// allRows are the rows of no job, for what they say rather than for their functions.
var allRows = sync.OnceValue(new(Job).rows)

// rowOf returns an empty row for an option that is refused.
func rowOf(name string) row { return findRow(allRows(), name) }

func findRow(rows []row, name string) row {
	for i := range rows {
		if rows[i].name == name {
			return rows[i]
		}
	}
	return row{}
}

// Options returns bsub's table, whose rows fill in j.
func (j *Job) Options() option.Table {
	rows := j.rows()
	table := make(option.Table, 0, len(rows)+len(refused())) // a pack file makes one for each line
	for i := range rows {
		r := &rows[i]
		table = append(table, option.Option{Name: r.name, Value: r.value, Help: r.help, Set: r.take, Idle: r.idle})
	}
	return append(table, refused()...)
}
