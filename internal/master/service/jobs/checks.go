package jobs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func readSlots(d draft) *api.Error {
	j := d.job
	j.MinSlots = cmp.Or(d.in.MinSlots, min(d.in.MaxSlots, 1))
	j.MaxSlots = cmp.Or(d.in.MaxSlots, d.in.MinSlots)
	switch {
	case j.MinSlots < 0 || j.MaxSlots < j.MinSlots:
		return api.Errorf(api.BadRequest,
			"The number of processors must be positive, and the maximum not below the minimum")
	case d.in.WholeHosts && j.MaxSlots != j.MinSlots:
		return api.Errorf(api.BadRequest, "Whole hosts are asked for by one number, and not by a range")
	case j.MaxSlots > api.MaxSlots:
		return api.Errorf(api.LimitExceeded, "Too many processors requested: the limit is %d", api.MaxSlots)
	}
	return nil
}

func readCommand(d draft) *api.Error {
	switch in := d.in; {
	case in.Command != "" && in.Script != "":
		return api.Errorf(api.BadRequest, "A job has a command or a script, not both")
	case strings.TrimSpace(string(in.Command+in.Script)) == "":
		return api.Errorf(api.BadRequest, "No command is specified")
	case len(in.Script) > api.MaxScriptBytes:
		return api.Errorf(api.LimitExceeded, "The script is over the limit of %d bytes", api.MaxScriptBytes)
	}
	d.job.Command = string(d.in.Command)
	return convert.CheckText("command", d.in.Command, api.MaxCommandBytes)
}

func readRerunnable(d draft) *api.Error {
	if wanted := d.in.Rerunnable; wanted != nil {
		d.job.Rerunnable = *wanted
		d.newJob.NeverRerun = !*wanted
	}
	return nil
}

func readArray(d draft) *api.Error {
	if d.in.Array == "" {
		d.newJob.Elements = model.Indices(0)
		return nil
	}
	refusal := convert.CheckText("list of indices", api.Text(d.in.Array), api.MaxCommandBytes)
	if refusal == nil {
		d.job.Array, d.newJob.Elements, refusal = parseArray(d.in.Array, d.config.MaxArraySize)
	}
	return refusal
}

var arraySpec = regexp.MustCompile(`^\[([^\]]*)\](?:%(\d+))?$`)

// checkArrays refuses, before any is expanded, arrays that could not be accepted together. It passes over a bad one.
func checkArrays(jobs []api.JobRequest, user string, config *model.Config) *api.Error {
	var cost convert.IndexCost
	for i := range jobs {
		if spec := jobs[i].Array; spec != "" && len(spec) <= api.MaxCommandBytes {
			indices, _, _ := strings.Cut(strings.TrimPrefix(spec, "["), "]")
			if list, err := api.ParseIndexList(indices); err == nil && list.Count() <= config.MaxArraySize {
				cost.Add(list)
			}
		}
	}
	if limit := config.MaxUserPending; limit > 0 && cost.Indices > limit {
		return api.Errorf(api.LimitExceeded,
			"Pending job threshold reached: <%s> would have at least %d, and MAX_USER_PEND_JOBS is %d", user,
			cost.Indices, limit)
	}
	return cost.CheckScatter()
}

func parseArray(spec string, maxSize int) (*model.Array, model.IndexSet, *api.Error) {
	bad := func(why any) (*model.Array, model.IndexSet, *api.Error) {
		return nil, model.IndexSet{}, api.Errorf(api.BadRequest, "Bad job name: %v", why)
	}
	m := arraySpec.FindStringSubmatch(spec)
	if m == nil {
		return bad("an array is written name[indices] or name[indices]%limit")
	}
	list, err := api.ParseIndexList(m[1])
	if err != nil {
		return bad(err)
	}
	limit, err := strconv.ParseInt(cmp.Or(m[2], "0"), 10, 32)
	if err != nil || m[2] != "" && limit == 0 {
		return bad("the limit after % must be a positive number")
	}
	if list.Count() > maxSize {
		return nil, model.IndexSet{}, api.Errorf(api.LimitExceeded, "Job array too large: MAX_JOB_ARRAY_SIZE is %d",
			maxSize)
	}
	elements := convert.IndexSet(list)
	return &model.Array{
		Spec: spec, Limit: int32(limit), End: elements.Max(), Step: model.Index(list[len(list)-1].Step),
	}, elements, nil
}

func readQueues(d draft) *api.Error {
	d.newJob.Queues = convert.Names[model.QueueName](d.in.Queues)
	return nil
}

func readDependency(d draft) (refusal *api.Error) {
	if d.in.Dependency != "" {
		d.newJob.After, refusal = parseDependency(d.in.Dependency)
	}
	return refusal
}

func readJobGroup(d draft) *api.Error {
	if d.in.JobGroup == "" {
		return nil
	}
	group, refusal := convert.JobGroupPath(d.in.JobGroup)
	d.job.Extras.JobGroup = string(group)
	return refusal
}

func readApplication(d draft) *api.Error {
	d.job.Extras.Application = model.ApplicationName(d.in.Application)
	return nil
}

func readMailAtEnd(d draft) *api.Error {
	d.job.Extras.Mail.AtEnd = d.in.MailAtEnd
	d.job.Extras.Mail.OnlyFailure = d.in.MailAtEnd && d.in.MailOnlyFailure
	return nil
}

func readInteraction(d draft) *api.Error {
	interaction := slices.Index(convert.Interactions, d.in.Interactive)
	switch {
	case d.in.Interactive == "":
		return nil
	case interaction < 0:
		return api.Errorf(api.BadRequest, "%.80q is not a way of being interactive", d.in.Interactive)
	case d.in.Array != "":
		return api.Errorf(api.BadRequest, "Interactive job not supported for job arrays")
	case d.job.Rerunnable:
		return api.Errorf(api.BadRequest, "An interactive job cannot be rerunnable")
	case d.in.RequeueCodes != "":
		return api.Errorf(api.BadRequest, "An interactive job cannot be requeued, so -Q cannot be used with -I")
	}
	d.job.Extras.Interaction = model.Interaction(interaction)
	d.newJob.NeverRerun = true
	return nil
}

func checkName(what string) check[string] {
	return func(name string) *api.Error { return convert.CheckText(what, api.Text(name), api.MaxNameBytes) }
}

func checkPriority(priority int32) *api.Error {
	if priority < 0 {
		return api.Errorf(api.BadPriority, "Bad user priority")
	}
	return nil
}

func checkLimit[T int32 | time.Duration](limit T) *api.Error {
	if limit < 0 {
		return api.Errorf(api.BadRequest, "A limit cannot be negative")
	}
	return nil
}

// checkMemory refuses a limit of zero, which is read as one byte.
func checkMemory(limit model.Bytes) *api.Error {
	if limit == 1 {
		return api.Errorf(api.BadRequest, "Bad MEMLIMIT specification: no job can run in no memory")
	}
	return nil
}

func checkDuration(d time.Duration) *api.Error {
	if d < 0 {
		return api.Errorf(api.BadRequest, "No time may be negative")
	}
	return nil
}

func checkRequeueCodes(text string) *api.Error {
	if text == "" {
		return nil
	}
	if _, err := model.ParseRequeuePolicy(text); err != nil {
		return api.Errorf(api.BadRequest, "Bad requeue exit values: the list %v", err)
	}
	return nil
}

func checkSuccessCodes(text string) *api.Error {
	if _, err := model.ParseExitCodes(text); err != nil {
		return api.Errorf(api.BadRequest, "LSB_SUCCESS_EXIT_VALUES %v", err)
	}
	return nil
}

func checkLoginShell(shell string) *api.Error {
	if shell != "" && !strings.HasPrefix(shell, "/") {
		return api.Errorf(api.BadRequest, "%.80q: A login shell must be given by its absolute path", shell)
	}
	return nil
}

// addresses keeps what a user wrote from being an option of the mail program's, a file, a pipe or another header.
var addresses = regexp.MustCompile(`^(?:\w[\w.%+=@'-]*(?:\s*,\s*\w[\w.%+=@'-]*)*)?$`)

func checkAddresses(to string) *api.Error {
	if !addresses.MatchString(to) || strings.ContainsAny(to, "\r\n") {
		return api.Errorf(api.BadRequest, "%.80q: Bad mail address; give one, or several with commas between", to)
	}
	return nil
}

func checkSignal(signal model.Signal) *api.Error {
	if signal != "" && !slices.Contains(api.Signals(), string(signal)) {
		return api.Errorf(api.BadRequest, "%.80s: Illegal signal value", signal)
	}
	return nil
}

// checkWarning is for a job that has only the limits which it asked for itself.
func checkWarning(j *model.Job) *api.Error {
	switch w, limit := j.More().Warning, j.Limits.Run; {
	case (w.Signal == "") != (w.Before == 0):
		return api.Errorf(api.BadRequest, "A warning needs both a signal (-wa) and a time (-wt)")
	case limit != 0 && w.Before >= limit:
		return api.Errorf(api.BadRequest, "The warning time (-wt) of %v must be shorter than the run limit (-W) of %v",
			w.Before, limit)
	}
	return nil
}
