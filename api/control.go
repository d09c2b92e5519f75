package api

// JobAction is something to do to jobs.
type JobAction string

// The actions.
const (
	Kill   JobAction = "kill"
	Stop   JobAction = "stop"
	Resume JobAction = "resume"
	Signal JobAction = "signal"
	// Remove is Kill, and frees the slots without waiting for the job's host.
	Remove JobAction = "remove"
	// Finish is Kill, and records a job that has started as DONE.
	Finish JobAction = "finish"
	// Requeue kills what has started, to start it again.
	Requeue JobAction = "requeue"
)

// JobControl applies an action to the unfinished jobs that a filter selects.
type JobControl struct {
	JobFilter
	Action JobAction `json:"action"`
	// Signal is one of Signals, for the action Signal.
	Signal string `json:"signal,omitempty"`
	// Comment says why, in the history of the jobs.
	Comment Text `json:"comment,omitempty"`
	// Without Jobs, one of these must be set, so that a list that happens to be empty
	// selects nothing. All is every job that matches, and Latest the newest.
	All    bool `json:"all,omitempty"`
	Latest bool `json:"latest,omitempty"`
	// OnlyStates spares the jobs and elements that are in any other state. It cannot go with Latest.
	OnlyStates []State `json:"only_states,omitempty"`
}

// Signals returns the names of the signals, in the order of their numbers on
// most of Linux's architectures, from 1.
func Signals() []string {
	return []string{
		"HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
		"TERM", "STKFLT",
		"CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR",
		"SYS",
	}
}

// JobResult says how an action went for one job.
type JobResult struct {
	Job   JobRef `json:"job"`
	Error *Error `json:"error,omitempty"`
	// Warnings are of a change that has been made, as a Receipt's are of a submission.
	Warnings []string `json:"warnings,omitempty"`
}

// SwitchAction is something to do to queues or hosts.
type SwitchAction string

// The actions. Only queues are activated and inactivated. Only hosts are
// forgotten, when they are away and have no jobs.
const (
	Open       SwitchAction = "open"
	Close      SwitchAction = "close"
	Activate   SwitchAction = "activate"
	Inactivate SwitchAction = "inactivate"
	Forget     SwitchAction = "forget"
)

// Switch applies an action to queues or hosts.
type Switch struct {
	Action SwitchAction `json:"action"`
	// Names may hold "all", and host ranges and groups.
	// With none, it is the default queue or the caller's host.
	Names []string `json:"names,omitempty"`
	// Comment is kept with a closed host.
	Comment Text `json:"comment,omitempty"`
}

// SwitchResult says how an action went for one queue or host.
type SwitchResult struct {
	Name  string `json:"name"`
	Error *Error `json:"error,omitempty"`
}

// ConfigReport is the result of checking or reloading the configuration.
type ConfigReport struct {
	// Valid says that there are no problems, or only warnings.
	Valid bool `json:"valid"`
	// Problems each read "file:line: what is wrong; what to do".
	Problems []string `json:"problems,omitempty"`
	// Repeated are those of the Problems that are warnings which the configuration in force had too.
	Repeated []string `json:"repeated,omitempty"`
}
