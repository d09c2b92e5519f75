package jobview

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// JobFields returns those of bjobs -o: LSF's, and then our own. With hms, lengths of time are as in 01:02:03.
func JobFields(hms bool) tabular.Fields[Row] {
	field, absent := tabular.Text[Row], tabular.Absent[Row]
	// length is for a field that is in seconds, unless with hms.
	length := func(d time.Duration, unit string) string {
		if hms {
			return clock(d)
		}
		return fmt.Sprintf("%d%s", d/time.Second, unit)
	}
	limit := func(names string, bytes func(Row) uint64) tabular.Field[Row] {
		return field(names, 10, func(r Row) string { return limitSize(bytes(r)) }).Sized(bytes)
	}
	usage := func(names string, bytes func(Row) uint64) tabular.Field[Row] {
		return field(names, 10, func(r Row) string { return megabytes(bytes(r)) }).Sized(bytes)
	}
	estimatedStart := func(r Row) string { return shortMoment(r.Forecast.Start) }
	return tabular.Fields[Row]{
		field("jobid id", 7, func(r Row) string { return strconv.FormatUint(uint64(r.ID), 10) }),
		field("jobindex", 8, func(r Row) string { return strconv.Itoa(int(r.Index)) }),
		field("stat", 5, func(r Row) string { return string(r.State) }),
		field("user", 7, func(r Row) string { return r.User }),
		field("user_group ugroup", 15, func(r Row) string { return r.Group }),
		field("queue", 10, func(r Row) string { return r.Queue }),
		field("job_name name", 10, Row.name).KeepingEnd(),
		field("job_description description", 17, func(r Row) string { return string(r.Description) }),
		field("proj_name proj project", 11, func(r Row) string { return string(r.Project) }),
		field("application app", 13, func(r Row) string { return r.Application }),
		field("service_class sla", 13, func(r Row) string { return r.ServiceClass }),
		field("job_group group", 10, func(r Row) string { return string(r.JobGroup) }),
		field("job_priority priority", 12, func(r Row) string { return unlessZero(r.Priority) }),
		field("rsvid", 40, func(r Row) string { return r.Reservation }),
		field("esub", 20, func(r Row) string { return string(r.Esubs) }),
		// These three are what a user has said with -C, and not why a job has ended or is suspended.
		field("kill_reason", 50, Row.lastComment),
		absent("suspend_reason", 50),
		absent("resume_reason", 50),
		absent("kill_issue_host", 50),
		absent("suspend_issue_host", 50),
		absent("resume_issue_host", 50),
		field("dependency", 15, func(r Row) string { return string(r.Dependency) }),
		field("pend_reason", 11, Row.pendReason),
		absent("charged_saap saap", 50),

		field("command cmd", 15, func(r Row) string { return string(r.Command) }),
		field("pre_exec_command pre_cmd", 16, func(r Row) string { return string(r.PreExec) }),
		field("post_exec_command post_cmd", 17, func(r Row) string { return string(r.PostExec) }),
		absent("resize_notification_command resize_cmd", 27),
		field("pids", 20, Row.pids),
		field("exit_code", 10, Row.exitCode),
		field("exit_reason", 50, Row.exitReason),
		field("interactive", 11, func(r Row) string { return yesOrNo(r.Interactive != "") }),

		field("from_host", 11, func(r Row) string { return r.SubmitHost }),
		field("first_host", 11, func(r Row) string { return r.Run.Host }),
		field("exec_host", 11, func(r Row) string { return r.hosts(":") }),
		field("nexec_host", 10, func(r Row) string { return unlessZero(int32(len(r.parts()))) }),
		field("ask_hosts", 30, func(r Row) string { return string(r.Hosts) }),
		field("alloc_slot", 20, func(r Row) string { return r.hosts(":") }),
		field("nalloc_slot", 10, func(r Row) string { return unlessZero(r.Run.Slots) }),
		absent("host_file", 10),
		field("exclusive", 13, func(r Row) string { return yesOrNo(r.Exclusive) }),
		field("nreq_slot", 10, func(r Row) string { return unlessZero(r.MinSlots) }),

		field("submit_time", 15, func(r Row) string { return shortTime(r.SubmittedAt) }),
		field("start_time", 15, func(r Row) string { return shortTime(r.Run.StartedAt) }),
		field("estimated_start_time estart_time", 20, estimatedStart),
		field("specified_start_time sstart_time", 20, func(r Row) string { return foreseen(r.BeginAt, toTheMinute) }),
		field("specified_terminate_time sterminate_time", 24, func(r Row) string {
			return foreseen(r.EndBy, toTheMinute)
		}),
		field("time_left", 11, func(r Row) string { return r.timeLeft(hms) }),
		field("finish_time", 16, Row.finishTime),
		field("estimated_run_time ertime", 20, func(r Row) string {
			return onlyIf(r.RunTime.Basis != "", length(r.RunTime.Length.Round(time.Second), " second(s)"))
		}),
		absent("ru_utime", 12),
		absent("ru_stime", 12),
		field("%complete", 11, Row.percentComplete),
		field("warning_action warn_act", 15, func(r Row) string { return r.WarnSignal }),
		field("action_warning_time warn_time", 19, func(r Row) string { return inMinutes(r.WarnBefore, hms) }),
		field("pendstate", 9, Row.pendState),
		field("pend_time", 12, func(r Row) string { return length(r.pendTime(), "") }),
		absent("ependtime", 12),
		absent("ipendtime", 12),
		field("estimated_sim_start_time esstart_time", 24, estimatedStart),
		absent("effective_plimit", 18),
		absent("plimit_remain", 15),
		absent("effective_eplimit", 19),
		absent("eplimit_remain", 16),

		field("cpu_used", 10, func(r Row) string { return r.cpuUsed(hms) }),
		field("run_time", 15, func(r Row) string { return length(r.runTime(), " second(s)") }),
		field("idle_factor", 11, func(r Row) string {
			return ratio("%.2f", r.Run.CPU.Seconds(), r.runTime().Seconds())
		}),
		absent("exception_status except_stat", 16),
		field("slots", 5, func(r Row) string { return unlessZero(r.Run.Slots) }),
		usage("mem", Row.memory),
		usage("max_mem", func(r Row) uint64 { return r.Run.MaxMemory }),
		usage("avg_mem", func(r Row) uint64 { return r.Run.AverageMemory }),
		limit("memlimit", func(r Row) uint64 { return r.Limits.Memory }),
		field("swap", 10, Row.swap).Sized(Row.swapBytes),
		absent("swaplimit", 10),
		field("gpu_num gnum", 10, Row.gpuCount),
		field("gpu_mode gmode", 20, func(r Row) string { return firstGroup(gpuMode(), string(r.GPU)) }),
		field("j_exclusive j_excl", 15, func(r Row) string { return onlyIf(r.gpuCount() != "", "Y") }),
		field("gpu_alloc galloc", 30, Row.gpus),
		field("nthreads", 10, func(r Row) string { return unlessZero(r.Run.Threads) }),
		absent("hrusage", 50),

		field("min_req_proc", 12, func(r Row) string { return unlessZero(r.MinSlots) }),
		field("max_req_proc", 12, func(r Row) string { return unlessZero(r.MaxSlots) }),
		field("effective_resreq eresreq", 17, Row.mergedRequirement),
		field("combined_resreq cresreq", 20, Row.mergedRequirement),
		absent("network_req", 15),
		limit("filelimit", func(r Row) uint64 { return r.Limits.File }),
		limit("corelimit", func(r Row) uint64 { return r.Limits.Core }),
		limit("stacklimit", func(r Row) uint64 { return r.Limits.Stack }),
		field("processlimit", 12, func(r Row) string { return unlessZero(r.Limits.Processes) }),
		field("runtimelimit", 12, func(r Row) string { return inMinutes(r.Limits.Run, hms) }),
		absent("plimit", 10),
		absent("eplimit", 10),

		field("input_file", 10, func(r Row) string { return string(r.Input) }),
		field("output_file", 11, func(r Row) string { return string(r.Stdout.Path) }),
		field("error_file", 10, func(r Row) string { return string(r.Stderr.Path) }),
		field("output_dir", 15, func(r Row) string { return string(r.OutputDir) }),
		field("sub_cwd", 10, func(r Row) string { return string(r.SubmitDir) }),
		field("exec_home", 10, func(r Row) string { return string(r.Run.Home) }),
		field("exec_cwd", 10, func(r Row) string { return string(r.Run.Dir) }),

		field("licproject", 20, func(r Row) string { return string(r.LicenseProject) }),
		absent("forward_cluster fwd_cluster", 15),
		absent("forward_time fwd_time", 15),
		absent("srcjobid", 8),
		absent("dstjobid", 8),
		absent("source_cluster srcluster", 15),
		absent("energy", 10),
		absent("gpfsio", 10),
		absent("cpu_peak", 10),
		absent("cpu_efficiency", 10),
		absent("cpu_peak_efficiency", 10),
		field("mem_efficiency", 10, func(r Row) string {
			return onlyIf(r.Run.MaxMemory > 0, ratio("%.2f%%", 100*float64(r.Run.MaxMemory>>20), r.Run.Reserved["mem"]))
		}),
		field("average_cpu_efficiency", 10, func(r Row) string {
			return ratio("%.2f%%", 100*r.Run.CPU.Seconds(), r.runTime().Seconds()*float64(r.Run.Slots))
		}),
		absent("cpu_peak_reached_duration", 10),
		field("longjobid", 10, func(r Row) string { return r.withIndex(strconv.FormatUint(uint64(r.ID), 10)) }),
		field("plan_start_time", 15, estimatedStart),
		absent("aps", 10),
		field("immediate_orphan_term", 10, func(r Row) string { return onlyIf(r.EndIfOrphaned, "Y") }),
		absent("image", 10),
		absent("ctxuser", 10),
		absent("container_name", 10),
		absent("k8s", 10),
		absent("block", 10),

		field("estimated_finish_time", 21, Row.estimatedFinish),
		field("array_finish_time", 17, func(r Row) string { return shortMoment(r.Forecast.ArrayEnd) }),
		field("forecast", 8, func(r Row) string { return DescribeStart(r.Forecast) }),
	}
}

func (r Row) pids() string { return onlyIf(!r.State.Finished(), unlessZero(r.Run.PID)) }

func (r Row) exitCode() string {
	if r.End.ExitCode == nil || r.State == api.Done {
		return ""
	}
	return strconv.Itoa(int(*r.End.ExitCode))
}

func (r Row) cpuUsed(hms bool) string {
	if hms {
		return onlyIf(r.Run.Host != "", clock(r.Run.CPU+time.Second-1)) // rounded up
	}
	return onlyIf(r.Run.Host != "", fmt.Sprintf("%.1f second(s)", r.Run.CPU.Seconds()))
}

// memory is what a job has now or, once it has finished, the most that it had.
func (r Row) memory() uint64 {
	if r.State.Finished() {
		return r.Run.MaxMemory
	}
	return r.Run.Memory
}

// swapBytes is likewise.
func (r Row) swapBytes() uint64 {
	if r.State.Finished() {
		return r.Run.MaxSwap
	}
	return r.Run.Swap
}

func (r Row) swap() string {
	return onlyIf(r.Run.AverageMemory > 0, cmp.Or(megabytes(r.swapBytes()), "0 Mbytes"))
}

func (r Row) mergedRequirement() string { return cmp.Or(string(r.Requirement), r.requirement()) }

var (
	gpuMode   = lazy.Regexp(`\bmode=(\w+)`)
	gpuNumber = lazy.Regexp(`\bnum=(\d+)`)
	gpusToUse = lazy.Regexp(`rusage\[[^\]]*?\bngpus\w*\s*=\s*(\d+)`)
)

// gpuCount is the number that the job asks for, as -gpu num= counts them.
func (r Row) gpuCount() string {
	return cmp.Or(firstGroup(gpusToUse(), r.mergedRequirement()), firstGroup(gpuNumber(), string(r.GPU)),
		onlyIf(r.GPU != "", "1"))
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// inMinutes is "" for zero.
func inMinutes(d time.Duration, hms bool) string {
	if hms {
		return onlyIf(d > 0, clock(d))
	}
	return onlyIf(d > 0, fmt.Sprintf("%.1f", d.Minutes()))
}

// ratio is "" if there is no whole.
func ratio(format string, part, whole float64) string {
	return onlyIf(whole > 0, fmt.Sprintf(format, part/whole))
}

func yesOrNo(is bool) string { return cmp.Or(onlyIf(is, "Y"), "N") }

func unlessZero(n int32) string { return onlyIf(n != 0, strconv.Itoa(int(n))) }

func onlyIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// lastComment needs the job's events.
func (r Row) lastComment() (comment string) {
	for _, e := range r.Events {
		if e.Kind == api.EventCommented {
			comment = e.Detail
		}
	}
	return comment
}
