package launch

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Submitted returns the value that a variable had when the job was submitted, or "".
func (r *Run) Submitted(name string) string {
	prefix := []byte(name + "=")
	for variable := range bytes.SplitSeq(r.Env, []byte{0}) {
		if value, found := bytes.CutPrefix(variable, prefix); found {
			return string(value)
		}
	}
	return ""
}

// hookVariables are those that only hooks have. A hook may have submitted the job.
var hookVariables = map[string]bool{
	"LSB_JOBPEND": true, "LSB_JOBEXIT_STAT": true, "LSB_JOBEXIT_INFO": true, "LSB_JOB_STATUS": true,
	"LSB_JOBPIDS": true, "LSB_JOBPGIDS": true, "LSB_SUSP_REASONS": true, "LSB_SUSP_SUBREASONS": true,
	"LSB_ACCUMULATED_CPUTIME": true, "LSB_MAX_MEM_RUSAGE": true, "LSB_MAX_SWAP_RUSAGE": true,
	"LSB_JOB_SUBMIT_TIME": true, "LSB_JOB_START_TIME": true, "LSB_JOB_END_TIME": true, "LSB_JOB_PEND_TIME": true,
}

func (r *Run) environment() []string { return r.environmentWith(nil) }

// environmentWith returns the submitter's variables with the job's own, and more.
// A job that was submitted from another keeps none of that one's.
func (r *Run) environmentWith(more map[string]string) []string {
	own, defaults := r.ownVariables(), r.defaultVariables()
	maps.Copy(own, more)
	env := make([]string, 0, bytes.Count(r.Env, []byte{0})+len(own))
	for variable := range strings.SplitSeq(string(r.Env), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		if _, replaced := own[name]; name != "" && !replaced && !hookVariables[name] &&
			!r.isFromAnotherJob(name, value) {
			env = append(env, variable)
			delete(defaults, name)
		}
	}
	submitted := len(env)
	for name, value := range defaults {
		if _, replaced := own[name]; value != "" && !replaced {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range own {
		if value != "" || name == gpuVariable {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env[submitted:])
	return env
}

// defaultVariables are for a job that was submitted without them.
func (r *Run) defaultVariables() map[string]string {
	path := strings.TrimPrefix(r.Site.BinDir+":/usr/local/bin:/usr/bin:/bin", ":")
	defaults := map[string]string{
		"HOME": r.User.Home, "USER": string(r.Job.User), "LOGNAME": string(r.Job.User), "PATH": path,
	}
	if r.Settings.Execution.FallBackToTmp {
		defaults[api.NeedsDirVariable] = "N" // for its tasks
	}
	r.configureOpenMPI(defaults)
	return defaults
}

// ownVariables has an empty value for one that is to be unset.
func (r *Run) ownVariables() map[string]string {
	job := r.Job
	extras := r.Job.More()
	id := strconv.FormatUint(uint64(job.ID), 10)
	own := map[string]string{
		"LSB_JOBID":            id,
		"LSB_BATCH_JID":        id + r.element(),
		"LSB_JOBINDEX":         fmt.Sprint(r.ID.Index),
		"LSB_JOBINDEX_END":     "",
		"LSB_JOBINDEX_STEP":    "",
		"LSB_JOBNAME":          r.title(),
		"LSB_JOBGROUP":         extras.JobGroup,
		"LSB_QUEUE":            string(job.Queue),
		"LSB_PROJECT_NAME":     job.Project,
		"LSB_APPLICATION_NAME": string(extras.Application),
		"LSB_INTERACTIVE":      "",

		"LSB_SUB_HOST":     string(job.SubmitHost),
		"LSB_SUB_USER":     string(job.User),
		"LSB_JOB_EXECUSER": string(job.User),
		"LSFUSER":          string(job.User),
		"LSB_EXEC_CLUSTER": r.Settings.Cluster,
		"LS_SUBCWD":        job.SubmitDir,
		"LS_EXEC_T":        "START",

		"LSB_JOBFILENAME": "",
		"LSB_INPUTFILE":   r.expandFile(extras.Input),
		"LSB_OUTPUTFILE":  r.expandFile(job.Stdout.Path),
		"LSB_ERRORFILE":   r.expandFile(job.Stderr.Path),
		"LSB_OUTDIR":      r.outputDir(),

		"LSB_DJOB_NUMPROC":       fmt.Sprint(r.Slots),
		"LSB_MAX_NUM_PROCESSORS": fmt.Sprint(max(job.MaxSlots, r.Slots)),
		"LSB_SUB_RES_REQ":        r.askedRequirement(),
		"LSB_EFFECTIVE_RSRCREQ":  cmp.Or(r.Requirement, r.askedRequirement()),
		"LSB_EXEC_RUSAGE":        r.reserved(),

		"LSB_EXIT_PRE_ABORT": fmt.Sprint(model.PreExecAbortCode),
		"LSB_EXIT_REQUEUE":   strings.Trim(fmt.Sprint(r.requeuePolicy().Codes), "[]"),

		api.DirVariable: r.Site.StateDir,
		"LSF_ENVDIR":    r.Site.EnvDir,
		"LSF_BINDIR":    r.Site.BinDir,
		"LSF_LIBDIR":    r.Site.BinDir,
		"LSF_SERVERDIR": cmp.Or(r.Settings.ServerDir, r.Site.BinDir),
	}
	r.describeHosts(own)
	for _, variable := range r.application().Env {
		name, value, _ := strings.Cut(variable, "=")
		own[name] = value
	}
	if extras.Interaction != model.Unattached {
		own["LSB_INTERACTIVE"] = "Y"
	}
	if r.Script != nil {
		own["LSB_JOBFILENAME"] = r.Site.scriptPath(r.ID)
	}
	if job.Array != nil {
		own["LSB_JOBINDEX_END"] = fmt.Sprint(job.Array.End)
		own["LSB_JOBINDEX_STEP"] = fmt.Sprint(job.Array.Step)
	}
	return own
}

func (r *Run) askedRequirement() string {
	if r.Job.Request == nil {
		return ""
	}
	return oneLine(r.Job.Request.Resources)
}

// reserved has each resource and its amount over all hosts, which tells which of several alternatives was taken.
func (r *Run) reserved() string {
	sums := map[model.ResourceName]model.Amount{}
	for _, holding := range r.Holdings {
		sums[holding.Resource] += holding.Amount
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		words = append(words, string(name), sums[name].String())
	}
	return strings.Join(words, " ")
}

// resultVariables tell a post-execution command how the job has ended.
func (r *Run) resultVariables(result model.Report) map[string]string {
	exit := result.Exit
	submitted, started := r.Job.SubmittedAt.Std().Unix(), result.Launch.At.Std().Unix()
	variables := map[string]string{
		"LS_EXEC_T":        "END",
		"LS_EXECCWD":       result.Launch.Dir,
		"LS_JOBPID":        "",
		"LSB_JOBEXIT_STAT": fmt.Sprint(max(0, exit.Code) << 8),
		"LSB_JOBEXIT_INFO": exit.Reason.String(),
		"LSB_JOB_STATUS":   "32", // LSF's JOB_STAT_EXIT

		"LSB_ACCUMULATED_CPUTIME": fmt.Sprintf("%.2f", result.Usage.CPU.Seconds()),
		"LSB_MAX_MEM_RUSAGE":      fmt.Sprintf("%d", result.Usage.MaxMemory/model.KB),
		"LSB_MAX_SWAP_RUSAGE":     fmt.Sprintf("%d", result.Usage.MaxSwap/model.KB),

		"LSB_JOB_SUBMIT_TIME": fmt.Sprint(submitted),
		"LSB_JOB_START_TIME":  fmt.Sprint(started),
		"LSB_JOB_END_TIME":    fmt.Sprint(exit.At.Std().Unix()),
		"LSB_JOB_PEND_TIME":   fmt.Sprint(max(0, started-submitted)),
	}
	if result.Launch.PID != 0 { // to kill, 0 would mean the command's own group
		variables["LS_JOBPID"] = fmt.Sprint(result.Launch.PID)
	}
	if exit.Succeeded() {
		variables["LSB_JOB_STATUS"] = "64" // JOB_STAT_DONE
	}
	byCode := exit.Reason.HasOwnCode() && r.requeuePolicy().Requeues(exit.Code, r.Failures)
	vetoed := exit.Reason == model.PreExecFailed && exit.Code != model.PreExecAbortCode
	if byCode || vetoed || exit.Reason.Requeues() || exit.Reason.HostFailed() && r.Job.Rerunnable && !r.IsTaskHost {
		variables["LSB_JOBPEND"] = "Y"
	}
	return variables
}

// element is an array's index in brackets, or "".
func (r *Run) element() string {
	if r.Job.Array == nil {
		return ""
	}
	return fmt.Sprintf("[%d]", r.ID.Index)
}

// title is the job's name, with an element's index.
func (r *Run) title() string { return r.Job.Title() + r.element() }
