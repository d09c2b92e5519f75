package api

import "time"

// The limits of a Submission.
const (
	MaxRequestBytes      = 64 << 20
	MaxJobsPerSubmission = 10_000
	MaxScriptBytes       = 4 << 20
	MaxEnvBytes          = 1 << 20
	MaxSetEnvBytes       = 16 << 10
	MaxCommandBytes      = 64 << 10
	// MaxNameBytes bounds names, projects and paths.
	MaxNameBytes = 4094
	MaxSlots     = 1_000_000
)

// Submission asks for jobs. All are accepted, or none.
type Submission struct {
	// RequestID makes a repeat within 15 minutes return the first Receipt.
	// Client.Submit draws one if it is empty.
	RequestID string `json:"request_id,omitempty"`
	// Dir, which must be absolute, Env and Umask are the submitter's. Without an
	// Umask it is 022.
	Dir   Text         `json:"dir"`
	Env   []Text       `json:"env,omitempty"`
	Umask *uint32      `json:"umask,omitempty"`
	Jobs  []JobRequest `json:"jobs"`
	// CheckOnly makes no jobs, and only checks their Placement.
	CheckOnly bool `json:"check_only,omitempty"`
}

// JobRequest describes a job. It needs either a Command or a Script.
type JobRequest struct {
	// Command is a line for /bin/sh. Script is run by its #! line, else by /bin/sh.
	Command Text `json:"command,omitempty"`
	Script  Text `json:"script,omitempty"`

	Name Text `json:"name,omitempty"`
	// Array makes the job an array, as in "[1-10:2,15]%4".
	Array string `json:"array,omitempty"`
	// Queues are tried in order. With none, the cluster's default queues are.
	Queues  []string `json:"queues,omitempty"`
	Project Text     `json:"project,omitempty"`
	// Group picks among the user's share accounts.
	Group    string `json:"group,omitempty"`
	Priority int32  `json:"priority,omitempty"`
	Held     bool   `json:"held,omitempty"`
	// Dependency is in the language of bsub -w.
	Dependency Text `json:"dependency,omitempty"`
	// BeginAt is the earliest start, and EndBy when what is left of the job is killed.
	BeginAt time.Time `json:"begin_at,omitzero"`
	EndBy   time.Time `json:"end_by,omitzero"`

	Placement
	// MinSlots defaults to the queue's or else 1, and MaxSlots to MinSlots.
	MinSlots int32        `json:"min_slots,omitempty"`
	MaxSlots int32        `json:"max_slots,omitempty"`
	Limits   LimitRequest `json:"limits,omitzero"`
	// Rerunnable says whether it may start again if its host fails. Unset, the queue does.
	Rerunnable *bool `json:"rerunnable,omitempty"`

	// WorkDir may be relative to the submission's Dir.
	WorkDir Text       `json:"work_dir,omitempty"`
	Stdout  OutputFile `json:"stdout,omitzero"`
	Stderr  OutputFile `json:"stderr,omitzero"`
	// Env, if set, takes the place of the submission's.
	Env *[]Text `json:"env,omitempty"`
	// SetEnv has variables, as NAME=value, to add to either or to change in it.
	SetEnv []Text `json:"set_env,omitempty"`
	Extras
}

// Placement is what a job asks of hosts beyond slots.
type Placement struct {
	// Resources has a string for each bsub -R. GPU and Hosts are as bsub -gpu and -m have them.
	Resources []Text `json:"resources,omitempty"`
	GPU       Text   `json:"gpu,omitempty"`
	Hosts     Text   `json:"hosts,omitempty"`
	// Exclusive gives it its hosts to itself.
	Exclusive   bool   `json:"exclusive,omitempty"`
	Reservation string `json:"reservation,omitempty"`
	// ServiceClass lets it use what is guaranteed to that class.
	ServiceClass string `json:"service_class,omitempty"`
	// WholeHosts has the job's MinSlots and MaxSlots count hosts, of which it takes all slots.
	WholeHosts bool `json:"whole_hosts,omitempty"`
}

// OutputFile says where a stream goes. In Path, %J stands for the job's id and
// %I for the element's index.
type OutputFile struct {
	Path      Text `json:"path"`
	Overwrite bool `json:"overwrite,omitempty"`
}

// Receipt says that a Submission's jobs are durable. They are in its order.
type Receipt struct {
	Jobs     []AcceptedJob `json:"jobs"`
	Warnings []string      `json:"warnings,omitempty"`
}

// AcceptedJob is a job's id and the queue that it went to.
type AcceptedJob struct {
	ID    JobID  `json:"id"`
	Queue string `json:"queue"`
}
