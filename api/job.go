package api

import (
	"fmt"
	"time"
)

// State is the state of a job or an element, by LSF's name.
type State string

// The states.
const (
	Pending   State = "PEND"
	Held      State = "PSUSP"
	Running   State = "RUN"
	Suspended State = "USUSP"
	// Paused is of a job that the cluster, and not a user, has suspended.
	Paused State = "SSUSP"
	// Unknown is of a job whose host has been silent for HOST_GRACE.
	Unknown State = "UNKWN"
	Done    State = "DONE"
	Exited  State = "EXIT"
)

// Finished reports whether the state is final.
func (s State) Finished() bool { return s == Done || s == Exited }

// Hidden stands for the Command, and for any Dependency, of a Job that is Redacted.
const Hidden = "(hidden)"

// Job describes a job, or elements of an array of which all of it is true.
type Job struct {
	ID JobID `json:"id"`
	// Indices is empty for a job that is no array, and in an ArraySummary.
	Indices []Index `json:"indices,omitempty"`
	State   State   `json:"state,omitempty"`
	// Redacted says that the caller may see only the job's summary, which has no command, description, path or
	// mail address, and no End.Detail.
	Redacted bool `json:"redacted,omitempty"`

	User    string `json:"user"`
	Group   string `json:"group,omitempty"`
	Queue   string `json:"queue"`
	Project Text   `json:"project"`
	// Name is empty if none was given.
	Name  Text   `json:"name,omitempty"`
	Array string `json:"array,omitempty"`
	// Command sums up a script, for its owner and administrators only.
	Command Text `json:"command"`

	SubmitHost  string     `json:"submit_host"`
	SubmittedAt time.Time  `json:"submitted_at"`
	SubmitDir   Text       `json:"submit_dir"`
	WorkDir     Text       `json:"work_dir,omitempty"`
	Stdout      OutputFile `json:"stdout,omitzero"`
	Stderr      OutputFile `json:"stderr,omitzero"`

	// OutputMailed says that, with no Stdout, the output is mailed.
	OutputMailed bool `json:"output_mailed,omitempty"`
	// KeptOutput is the file that has the output of a job with no Stdout. It gets its lasting name when the job ends,
	// unless the job has written nothing or all has been mailed.
	KeptOutput Text `json:"kept_output,omitempty"`
	// UnixGroup is the group that it was submitted under, if that is not its user's usual one.
	UnixGroup string `json:"unix_group,omitempty"`
	// Requirement merges its Resources with those of its application and its queue, unless it has just one of its own.
	Requirement Text `json:"requirement,omitempty"`

	Placement
	// Attached says that AUTO_ATTACH has chosen its ServiceClass.
	Attached bool `json:"attached,omitempty"`
	Extras
	Priority int32  `json:"priority,omitempty"`
	MinSlots int32  `json:"min_slots"`
	MaxSlots int32  `json:"max_slots"`
	Limits   Limits `json:"limits,omitzero"`
	// OwnLimits are those that it asked for, without its queue's and its application's.
	OwnLimits Limits `json:"own_limits,omitzero"`
	// Unit is, in bytes, that of a size in its Placement that has none.
	Unit uint64 `json:"unit,omitempty"`
	// TempUnit, unless it is zero, takes the place of Unit for tmp.
	TempUnit uint64 `json:"temp_unit,omitempty"`

	Dependency Text      `json:"dependency,omitempty"`
	BeginAt    time.Time `json:"begin_at,omitzero"`
	EndBy      time.Time `json:"end_by,omitzero"`

	Rerunnable bool `json:"rerunnable,omitempty"`
	// Imported says that it ran elsewhere, and is known from an accounting log.
	Imported bool `json:"imported,omitempty"`
	// Requeued says why an earlier run ended, if there was one.
	Requeued EndReason `json:"requeued,omitempty"`
	// PreemptedBy is set while it is suspended or waits again for having been preempted, and if it has ended of that.
	// It is left out for a caller who may not know of that job.
	PreemptedBy Preemptor `json:"preempted_by,omitzero"`

	// Reasons says why it is Paused, or why it waits if JobQuery.Explain asked.
	Reasons []Reason `json:"reasons,omitempty"`
	// RunTime is there if JobQuery.RunTimes asked, and Forecast if JobQuery.Forecast did. A job that is Held or has
	// finished has neither.
	RunTime  RunTime  `json:"run_time,omitzero"`
	Forecast Forecast `json:"forecast,omitzero"`
	// Run is zero until it has a host, and End until it has finished.
	Run Run `json:"run,omitzero"`
	End End `json:"end,omitzero"`
	// Events are there if JobQuery.Events asked. Of very many, the oldest are missing, and EventsOmitted is set.
	Events        []Event `json:"events,omitempty"`
	EventsOmitted bool    `json:"events_omitted,omitempty"`
	// RerunAt comes with Events or Charges. It is when a job that had finished was last made to wait again.
	RerunAt time.Time `json:"rerun_at,omitzero"`
	// Charges and Charged are there if JobQuery.Charges asked, and the job has started. Charges has the last
	// MaxCharges, the oldest first.
	Charges []Charge     `json:"charges,omitempty"`
	Charged ChargeTotals `json:"charged,omitzero"`
}

// Preemptor is a job that has preempted another, as it was then.
type Preemptor struct {
	ID    JobID  `json:"id"`
	User  string `json:"user"`
	Queue string `json:"queue"`
}

// Reason is one reason for waiting.
type Reason struct {
	Code string `json:"code"`
	Text string `json:"text"`
	// Hosts counts the hosts of which it is true, if it is about hosts.
	Hosts int `json:"hosts,omitempty"`
	// The rest is in the Text too. Subject names the resource, limit, label,
	// test, reservation or job that is in the way.
	Subject string `json:"subject,omitempty"`
	// Count is of jobs ahead, of slots held, or an array's limit.
	Count int `json:"count,omitempty"`
	// Need is what the job asks, and Free and Total what there is: of hosts, on the best. Sizes are in MB.
	Need  float64 `json:"need,omitempty"`
	Free  float64 `json:"free,omitempty"`
	Total float64 `json:"total,omitempty"`
	// At is when it is expected to be gone, if that is known.
	At time.Time `json:"at,omitzero"`
}

// String gives the reason as bjobs does: its text, and for how many hosts.
func (r Reason) String() string {
	switch r.Hosts {
	case 0:
		return r.Text
	case 1:
		return r.Text + ": 1 host"
	}
	return fmt.Sprintf("%s: %d hosts", r.Text, r.Hosts)
}

// Run is a job's time on a host, or on several.
type Run struct {
	// Attempt counts from 1.
	Attempt uint32 `json:"attempt"`
	// Host runs the command, and Slots counts those of all hosts.
	Host  string `json:"host"`
	Slots int32  `json:"slots"`
	// Parts is empty for a job that has only slots on one host.
	Parts []Part `json:"parts,omitempty"`
	// Reserved adds up over its hosts what it holds of each resource. Sizes are in MB.
	Reserved map[string]float64 `json:"reserved,omitempty"`
	// StartedAt is the time of dispatch until the host has reported its own.
	StartedAt time.Time     `json:"started_at"`
	PID       int32         `json:"pid,omitempty"`
	Home      Text          `json:"home,omitempty"`
	Dir       Text          `json:"dir,omitempty"`
	CPU       time.Duration `json:"cpu,omitempty"`
	// These say that the job's Stdout and Stderr have named folders, so that its files are ID.out and ID.err in them.
	StdoutIsFolder bool `json:"stdout_is_folder,omitempty"`
	StderrIsFolder bool `json:"stderr_is_folder,omitempty"`
	// Suspended is how long it has stood still.
	Suspended time.Duration `json:"suspended,omitempty"`
	// These are in bytes, and zero if they were not measured. Memory and Swap are what it has at present.
	Memory        uint64 `json:"memory,omitempty"`
	MaxMemory     uint64 `json:"max_memory,omitempty"`
	AverageMemory uint64 `json:"average_memory,omitempty"`
	// Threads counts those that it had when its usage was last reported, until it ends.
	Threads int32  `json:"threads,omitempty"`
	Swap    uint64 `json:"swap,omitempty"`
	MaxSwap uint64 `json:"max_swap,omitempty"`
}

// Part is a job's slots on one host, and the numbers of its GPUs there.
type Part struct {
	Host  string  `json:"host"`
	Slots int32   `json:"slots"`
	GPUs  []int32 `json:"gpus,omitempty"`
}

// End is how a job ended.
type End struct {
	At time.Time `json:"at"`
	// ExitCode is 128 plus the signal if one ended the job, and nil if no process told one.
	ExitCode *int32 `json:"exit_code,omitempty"`
	// Reason is empty if the job ended by itself.
	Reason EndReason `json:"reason,omitempty"`
	Detail Text      `json:"detail,omitempty"`
	// PostFailed says that a post-execution command has failed.
	PostFailed bool `json:"post_failed,omitempty"`
}

// EndReason says why a job ended other than by itself.
type EndReason string

// The reasons, by LSF's names where it has them.
const (
	KilledByOwner        EndReason = "TERM_OWNER"
	KilledByAdmin        EndReason = "TERM_ADMIN"
	RunLimitReached      EndReason = "TERM_RUNLIMIT"
	MemoryLimitReached   EndReason = "TERM_MEMLIMIT"
	CPULimitReached      EndReason = "TERM_CPULIMIT"
	ProcessLimitReached  EndReason = "TERM_PROCESSLIMIT"
	DeadlineReached      EndReason = "TERM_DEADLINE"
	ForcedByOwner        EndReason = "TERM_FORCE_OWNER"
	ForcedByAdmin        EndReason = "TERM_FORCE_ADMIN"
	RequeuedByOwner      EndReason = "TERM_REQUEUE_OWNER"
	RequeuedByAdmin      EndReason = "TERM_REQUEUE_ADMIN"
	Preempted            EndReason = "TERM_PREEMPT"
	WindowClosed         EndReason = "TERM_WINDOW"
	RequeuedByPreemption EndReason = "TERM_REQUEUE_PREEMPT"
	RequeuedByExitCode   EndReason = "TERM_REQUEUE_EXIT"
	PreExecFailed        EndReason = "TERM_PRE_EXEC_FAIL"
	DeclaredDone         EndReason = "TERM_DONE"
	LaunchFailed         EndReason = "TERM_LAUNCH"
	Lost                 EndReason = "TERM_LOST"
	HostRebooted         EndReason = "TERM_HOST_REBOOT"
	HostSilent           EndReason = "TERM_HOST_SILENT"
	HostReclaimed        EndReason = "TERM_RC_RECLAIM"
	HostTakenAway        EndReason = "TERM_HOST_REMOVED"
	Orphaned             EndReason = "TERM_ORPHAN_SYSTEM"
)

var reasonTexts = map[EndReason]string{
	KilledByOwner:        "job killed by owner",
	KilledByAdmin:        "job killed by root or an administrator",
	RunLimitReached:      "job killed after reaching LSF run time limit",
	MemoryLimitReached:   "job killed after reaching LSF memory usage limit",
	CPULimitReached:      "job killed after reaching LSF CPU usage limit",
	ProcessLimitReached:  "job killed after reaching LSF process limit",
	Orphaned:             "job killed since its dependency can never be met",
	DeadlineReached:      "job killed after deadline expires",
	ForcedByOwner:        "job killed by owner without time for cleanup",
	ForcedByAdmin:        "job killed by root or an administrator without time for cleanup",
	RequeuedByOwner:      "job killed and requeued by owner",
	RequeuedByAdmin:      "job killed and requeued by root or an administrator",
	Preempted:            "job killed after preemption",
	WindowClosed:         "job killed after queue run window is closed",
	RequeuedByPreemption: "job killed and requeued after preemption",
	RequeuedByExitCode:   "job requeued for its exit code",
	PreExecFailed:        "its pre-execution command failed",
	DeclaredDone:         "job killed and recorded as done",
	LaunchFailed:         "the command never ran",
	Lost:                 "how the job ended is not known",
	HostRebooted:         "its host was rebooted",
	HostSilent:           "its host was silent for longer than HOST_GRACE",
	HostReclaimed:        "its host was reclaimed",
	HostTakenAway:        "its host was removed from its pool",
}

// Describe gives the reason as LSF's reports do: "TERM_OWNER: job killed by owner".
func (r EndReason) Describe() string {
	if text := reasonTexts[r]; text != "" {
		return string(r) + ": " + text
	}
	return string(r)
}

// ArraySummary counts an array's elements by state. In a JobPage, any job has one.
type ArraySummary struct {
	Job    Job           `json:"job"`
	Counts map[State]int `json:"counts"`
}
