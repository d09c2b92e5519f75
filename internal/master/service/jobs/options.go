package jobs

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// option is one field of an api.JobRequest.
type option struct {
	// field is the name by which bmod changes it. An option without one cannot be changed.
	field  api.Field
	traits trait
	binding
}

// trait says what follows from changing an option.
type trait uint8

const (
	// harmless lets an administrator change it in another's job. It must not be able to make the job run a command.
	harmless trait = 1 << iota
	// amendable lets it change once the job has started. The core's refusal of any other lists these by their flags.
	amendable
	// affectsFit has bmod warn if no host can then fit the job.
	affectsFit
	// affectsWarning has bmod warn if -wa and -wt then make no sense.
	affectsWarning
)

// options are read in this order, and the first refusal is the answer.
var options = []option{
	{"slots", harmless | affectsFit, binding{readSlots, func(j, from *model.Job) {
		j.MinSlots, j.MaxSlots = from.MinSlots, from.MaxSlots
		j.Request.WholeHosts = from.Request.WholeHosts // it says what they count
	}}},
	{"priority", harmless | amendable,
		value(func(d draft) (int32, *int32) { return d.in.Priority, &d.job.Priority }, checkPriority)},
	{"command", 0, binding{readCommand, func(j, from *model.Job) {
		j.Command = from.Command
		j.Script = model.Digest{}
	}}},
	{"name", amendable,
		value(func(d draft) (string, *string) { return string(d.in.Name), &d.job.Name }, checkName("job name"))},
	{"project", harmless | amendable,
		text("project", func(d draft) (api.Text, *string) { return d.in.Project, &d.job.Project })},
	{"group", harmless | amendable, value(func(d draft) (model.GroupName, *model.GroupName) {
		return model.GroupName(d.in.Group), &d.job.Group
	})},
	{"work_dir", 0,
		text("working directory", func(d draft) (api.Text, *string) { return d.in.WorkDir, &d.job.WorkDir })},
	{"stdout", 0, output("output file's name",
		func(d draft) (api.OutputFile, *model.OutputFile) { return d.in.Stdout, &d.job.Stdout })},
	{"stderr", 0, output("error file's name",
		func(d draft) (api.OutputFile, *model.OutputFile) { return d.in.Stderr, &d.job.Stderr })},
	{
		"rerunnable", harmless | amendable, binding{
			readRerunnable, func(j, from *model.Job) { j.Rerunnable = from.Rerunnable },
		},
	},

	{"limits.run", harmless | affectsWarning | amendable,
		value(func(d draft) (time.Duration, *time.Duration) { return d.in.Limits.Run, &d.job.Limits.Run }, checkLimit)},
	{"limits.cpu", harmless | amendable,
		value(func(d draft) (time.Duration, *time.Duration) { return d.in.Limits.CPU, &d.job.Limits.CPU }, checkLimit)},
	{"limits.processes", harmless,
		value(func(d draft) (int32, *int32) { return d.in.Limits.Processes, &d.job.Limits.Processes }, checkLimit)},
	{"limits.memory", harmless | affectsFit | amendable, size("MEMLIMIT", clusterUnit,
		func(d draft) (api.Size, *model.Bytes) { return d.in.Limits.Memory, &d.job.Limits.Memory }, checkMemory)},
	{"limits.core", 0, size("CORELIMIT", clusterUnit,
		func(d draft) (api.Size, *model.Bytes) { return d.in.Limits.Core, &d.job.Limits.Core })},
	{"limits.stack", 0, size("STACKLIMIT", clusterUnit,
		func(d draft) (api.Size, *model.Bytes) { return d.in.Limits.Stack, &d.job.Limits.Stack })},
	{"limits.data", 0, size("DATALIMIT", model.KB,
		func(d draft) (api.Size, *model.Bytes) { return d.in.Limits.Data, &d.job.Limits.Data })},
	{"limits.file", 0, size("FILELIMIT", model.KB,
		func(d draft) (api.Size, *model.Bytes) { return d.in.Limits.File, &d.job.Limits.File })},

	{"array", harmless | amendable, binding{readArray, func(j, from *model.Job) { j.Array = from.Array }}},
	{"begin_at", harmless, instant(func(d draft) (time.Time, *model.Time) { return d.in.BeginAt, &d.job.BeginAt })},
	{
		"end_by", harmless | amendable, instant(func(d draft) (time.Time, *model.Time) {
			return d.in.EndBy, &d.job.EndBy
		}),
	},

	// The core resolves these two, so a scheduler.Modification carries them beside the job. It lets a started
	// job change its queue, but not its dependency.
	{"queues", harmless | affectsFit | affectsWarning, binding{read: readQueues}},
	{"dependency", harmless, binding{read: readDependency}},

	// A convert.RequestReader reads these together, since jobs that ask the same of hosts share one model.Request.
	{"resources", harmless | affectsFit | amendable, binding{copy: func(j, from *model.Job) {
		j.Request.Resources = from.Request.Resources
		j.Request.Unit, j.Request.TempUnit = from.Request.Unit, from.Request.TempUnit
	}}},
	{"gpu", harmless | affectsFit, binding{copy: func(j, from *model.Job) {
		j.Request.GPU = resreq.KeepGPUCount(from.Request.GPU, j.Request.GPU)
	}}},
	{"hosts", harmless | affectsFit, binding{copy: func(j, from *model.Job) { j.Request.Hosts = from.Request.Hosts }}},
	{"exclusive", harmless | affectsFit,
		binding{copy: func(j, from *model.Job) { j.Request.Exclusive = from.Request.Exclusive }}},
	{"reservation", harmless | affectsFit, binding{copy: func(j, from *model.Job) {
		j.Request.Reservation = from.Request.Reservation
		j.Request.ReservationID = 0
	}}},
	// The core lets an administrator change this in a started job.
	{"service_class", harmless | affectsFit,
		binding{copy: func(j, from *model.Job) { j.Request.ServiceClass = from.Request.ServiceClass }}},
}

// extraOptions are those of model.Extras, which few jobs have. They are read only for a job that asks for one.
var extraOptions = []option{
	{"job_group", harmless | amendable,
		binding{readJobGroup, func(j, from *model.Job) { j.Extras.JobGroup = from.Extras.JobGroup }}},
	{"description", harmless | amendable,
		text("description", func(d draft) (api.Text, *string) { return d.in.Description, &d.job.Extras.Description })},
	{"application", affectsFit | affectsWarning, binding{readApplication, func(j, from *model.Job) {
		j.Extras.Application = from.Extras.Application
		j.Request.Application = ""
	}}},
	{"input", 0,
		text("input file's name", func(d draft) (api.Text, *string) { return d.in.Input, &d.job.Extras.Input })},
	{"", 0, text("login shell",
		func(d draft) (api.Text, *string) { return d.in.LoginShell, &d.job.Extras.LoginShell }, checkLoginShell)},
	{"pre_exec", 0, text("pre-execution command",
		func(d draft) (api.Text, *string) { return d.in.PreExec, &d.job.Extras.PreExec })},
	{"post_exec", 0, text("post-execution command",
		func(d draft) (api.Text, *string) { return d.in.PostExec, &d.job.Extras.PostExec })},
	{"mail_to", 0, text("mail address",
		func(d draft) (api.Text, *string) { return d.in.MailTo, &d.job.Extras.Mail.To }, checkAddresses)},
	{"mail_at_start", 0, value(func(d draft) (bool, *bool) { return d.in.MailAtStart, &d.job.Extras.Mail.AtStart })},
	{"mail_at_end", 0, binding{readMailAtEnd, func(j, from *model.Job) {
		j.Extras.Mail.AtEnd, j.Extras.Mail.OnlyFailure = from.Extras.Mail.AtEnd, from.Extras.Mail.OnlyFailure
	}}},
	{"esubs", amendable,
		text("list of esubs", func(d draft) (api.Text, *string) { return d.in.Esubs, &d.job.Extras.Esubs })},
	{"warn_signal", affectsWarning, value(func(d draft) (model.Signal, *model.Signal) {
		return model.Signal(d.in.WarnSignal), &d.job.Extras.Warning.Signal
	}, checkSignal)},
	{"warn_before", affectsWarning, value(func(d draft) (time.Duration, *time.Duration) {
		return d.in.WarnBefore, &d.job.Extras.Warning.Before
	}, checkDuration)},
	{"estimate", harmless | amendable, value(func(d draft) (time.Duration, *time.Duration) {
		return d.in.Estimate, &d.job.Extras.Estimate
	}, checkDuration)},
	{"end_if_orphaned", harmless,
		value(func(d draft) (bool, *bool) { return d.in.EndIfOrphaned, &d.job.Extras.EndIfOrphaned })},
	{"output_dir", 0,
		text("output directory", func(d draft) (api.Text, *string) { return d.in.OutputDir, &d.job.Extras.OutputDir })},
	{"license_project", 0, text("license project",
		func(d draft) (api.Text, *string) { return d.in.LicenseProject, &d.job.Extras.LicenseProject })},
	{"memory_per_host", 0,
		value(func(d draft) (bool, *bool) { return d.in.MemoryPerHost, &d.job.Extras.MemoryPerHost })},
	{"requeue_codes", 0, text("list of exit codes",
		func(d draft) (api.Text, *string) { return d.in.RequeueCodes, &d.job.Extras.RequeueCodes }, checkRequeueCodes)},
	{"success_codes", 0, text("list of exit codes",
		func(d draft) (api.Text, *string) { return d.in.SuccessCodes, &d.job.Extras.SuccessCodes }, checkSuccessCodes)},
	{"", 0, binding{read: readInteraction}},
}

var allOptions = slices.Concat(options, extraOptions)

// readJob fills in a new job from a request, but for its placement, script and environment.
func readJob(n *scheduler.NewJob, in *api.JobRequest, config *model.Config) *api.Error {
	n.Held = in.Held
	rows := options
	if in.Extras != (api.Extras{}) {
		n.Job.Extras = new(model.Extras)
		rows = allOptions
	}
	for i := range rows {
		if read := rows[i].read; read != nil {
			if refusal := read(draft{in: in, job: n.Job, newJob: n, config: config}); refusal != nil {
				refusal.Field = rows[i].field
				return refusal
			}
		}
	}
	return nil
}

// optionsNamed returns the options that a change names.
func optionsNamed(fields []api.Field) ([]option, *api.Error) {
	if len(fields) == 0 {
		return nil, api.Errorf(api.BadRequest, "Nothing to change is specified")
	}
	var named []option
	for _, field := range fields {
		i := slices.IndexFunc(allOptions, func(o option) bool { return o.field == field })
		if i < 0 || field == "" {
			return nil, api.Errorf(api.BadRequest, "%.80q is not a field that can be changed", field)
		}
		if !hasAny(named, field) {
			named = append(named, allOptions[i])
		}
	}
	return named, nil
}

// amend copies the options that may change once a job has started.
func amend(j, from *model.Job) {
	for _, o := range allOptions {
		if o.has(amendable) {
			o.copy(j, from)
		}
	}
}

func hasAny(options []option, fields ...api.Field) bool {
	return slices.ContainsFunc(options, func(o option) bool { return slices.Contains(fields, o.field) })
}

func (o option) has(t trait) bool { return o.traits&t != 0 }
