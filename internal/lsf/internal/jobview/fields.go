package jobview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// fields are what bjobs -o can show. Each gives "" where there is nothing to say.
var fields = map[string]func(Row) string{
	"jobid":     func(r Row) string { return strconv.FormatUint(uint64(r.ID), 10) },
	"jobindex":  func(r Row) string { return strconv.Itoa(int(r.Index)) },
	"stat":      func(r Row) string { return string(r.State) },
	"user":      func(r Row) string { return r.User },
	"queue":     func(r Row) string { return r.Queue },
	"job_name":  Row.name,
	"proj_name": func(r Row) string { return string(r.Project) },
	"command":   func(r Row) string { return string(r.Command) },
	"from_host": func(r Row) string { return r.SubmitHost },
	"exec_host": func(r Row) string { return r.hosts(":") },

	"first_host":       func(r Row) string { return r.Run.Host },
	"nexec_host":       func(r Row) string { return unlessZero(int32(len(r.parts()))) },
	"ask_hosts":        func(r Row) string { return string(r.Hosts) },
	"gpu_alloc":        Row.gpus,
	"rsvid":            func(r Row) string { return r.Reservation },
	"effective_resreq": func(r Row) string { return cmp.Or(string(r.Requirement), r.requirement()) },

	"dependency":        func(r Row) string { return string(r.Dependency) },
	"job_group":         func(r Row) string { return string(r.JobGroup) },
	"job_description":   func(r Row) string { return string(r.Description) },
	"application":       func(r Row) string { return r.Application },
	"service_class":     func(r Row) string { return r.ServiceClass },
	"input_file":        func(r Row) string { return string(r.Input) },
	"pre_exec_command":  func(r Row) string { return string(r.PreExec) },
	"post_exec_command": func(r Row) string { return string(r.PostExec) },
	"user_group":        func(r Row) string { return r.Group },
	"job_priority":      func(r Row) string { return unlessZero(r.Priority) },
	"slots":             func(r Row) string { return unlessZero(r.Run.Slots) },
	"nreq_slot":         func(r Row) string { return unlessZero(r.MinSlots) },
	"min_req_proc":      func(r Row) string { return unlessZero(r.MinSlots) },
	"max_req_proc":      func(r Row) string { return unlessZero(r.MaxSlots) },
	"sub_cwd":           func(r Row) string { return string(r.SubmitDir) },
	"exec_cwd":          func(r Row) string { return string(r.Run.Dir) },
	"exec_home":         func(r Row) string { return string(r.Run.Home) },
	"output_file":       func(r Row) string { return string(r.Stdout.Path) },
	"error_file":        func(r Row) string { return string(r.Stderr.Path) },
	"pids":              func(r Row) string { return onlyIf(!r.State.Finished(), unlessZero(r.Run.PID)) },

	"exit_code": func(r Row) string {
		if r.End.ExitCode == nil || r.State == api.Done {
			return ""
		}
		return strconv.Itoa(int(*r.End.ExitCode))
	},
	"exit_reason": Row.exitReason,
	"pend_reason": func(r Row) string { return onlyIf(r.Run.Host == "", strings.Join(r.reasons(), " ")) },

	"submit_time": func(r Row) string { return shortTime(r.SubmittedAt) },
	"start_time":  func(r Row) string { return shortTime(r.Run.StartedAt) },
	"run_time":    func(r Row) string { return fmt.Sprintf("%d second(s)", r.runTime()/time.Second) },
	"pend_time": func(r Row) string {
		return fmt.Sprintf("%d", r.pendTime()/time.Second)
	},
	"runtimelimit": func(r Row) string { return onlyIf(r.Limits.Run > 0, fmt.Sprintf("%.1f", r.Limits.Run.Minutes())) },
	"cpu_used": func(r Row) string {
		return onlyIf(r.Run.Host != "", fmt.Sprintf("%.1f second(s)", r.Run.CPU.Seconds()))
	},
	"memlimit": func(r Row) string { return limitSize(r.Limits.Memory) },
	"mem":      Row.memory,
	"swap":     Row.swap,
	"avg_mem":  func(r Row) string { return megabytes(r.Run.AverageMemory) },
	"max_mem":  func(r Row) string { return megabytes(r.Run.MaxMemory) },

	"finish_time":           Row.finishTime,
	"%complete":             Row.percentComplete,
	"time_left":             func(r Row) string { return r.timeLeft(false) },
	"forecast":              func(r Row) string { return DescribeStart(r.Forecast) },
	"estimated_start_time":  func(r Row) string { return shortMoment(r.Forecast.Start) },
	"estimated_finish_time": Row.estimatedFinish,
	"array_finish_time":     func(r Row) string { return shortMoment(r.Forecast.ArrayEnd) },
	"estimated_run_time": func(r Row) string {
		return onlyIf(r.RunTime.Basis != "",
			fmt.Sprintf("%d second(s)", r.RunTime.Length.Round(time.Second)/time.Second))
	},
}

// emptyFields are about things that no job here has.
const emptyFields = "kill_reason suspend_reason"

var aliases = map[string]string{
	"id": "jobid", "name": "job_name", "proj": "proj_name", "project": "proj_name", "cmd": "command",
	"ugroup": "user_group", "group": "job_group", "description": "job_description", "app": "application",
	"priority": "job_priority", "estart_time": "estimated_start_time", "esstart_time": "estimated_start_time",
	"estimated_sim_start_time": "estimated_start_time", "sla": "service_class",
}

// memory is what a job has now or, once it has finished, the most that it had.
func (r Row) memory() string {
	if r.State.Finished() {
		return megabytes(r.Run.MaxMemory)
	}
	return megabytes(r.Run.Memory)
}

// swap is likewise.
func (r Row) swap() string {
	amount := r.Run.Swap
	if r.State.Finished() {
		amount = r.Run.MaxSwap
	}
	return onlyIf(r.Run.AverageMemory > 0, cmp.Or(megabytes(amount), "0 Mbytes"))
}

func unlessZero(n int32) string { return onlyIf(n != 0, strconv.Itoa(int(n))) }

func onlyIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}
