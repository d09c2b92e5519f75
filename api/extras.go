package api

import "time"

// Extras is what few jobs ask for.
type Extras struct {
	// JobGroup is a path such as "/regress/nightly", by which jobs can be selected and limited.
	JobGroup    Text `json:"job_group,omitempty"`
	Description Text `json:"description,omitempty"`
	// Application names a section of lsb.applications.
	Application string `json:"application,omitempty"`
	// Esubs is as bsub -a has it. The master runs none: it is kept for bmod to run them again.
	Esubs Text `json:"esubs,omitempty"`
	// Estimate is of the run time. The job may backfill by it, and is not killed for it.
	Estimate time.Duration `json:"estimate,omitempty"`
	// EndIfOrphaned has an element killed as soon as its dependency can never be met.
	EndIfOrphaned bool `json:"end_if_orphaned,omitempty"`

	// Input is a path as in an OutputFile. LoginShell is that of a shell that sets up the environment.
	Input      Text `json:"input,omitempty"`
	LoginShell Text `json:"login_shell,omitempty"`
	// PreExec and PostExec are lines for /bin/sh. While PreExec fails, the job waits.
	PreExec  Text `json:"pre_exec,omitempty"`
	PostExec Text `json:"post_exec,omitempty"`
	// Interactive makes the job wait for a Channel ToCommand.
	Interactive Interaction `json:"interactive,omitempty"`

	// MailTo has addresses with commas between.
	MailTo      Text `json:"mail_to,omitempty"`
	MailAtStart bool `json:"mail_at_start,omitempty"`
	MailAtEnd   bool `json:"mail_at_end,omitempty"`
	// MailOnlyFailure narrows MailAtEnd to a job that ends as Exited.
	MailOnlyFailure bool `json:"mail_only_failure,omitempty"`
	// WarnSignal, one of Signals, comes WarnBefore the run limit.
	WarnSignal string        `json:"warn_signal,omitempty"`
	WarnBefore time.Duration `json:"warn_before,omitempty"`

	// OutputDir is made for the job, which finds it in LSB_OUTDIR. It may have the patterns of a WorkDir.
	OutputDir Text `json:"output_dir,omitempty"`
	// LicenseProject is a label.
	LicenseProject Text `json:"license_project,omitempty"`
	// MemoryPerHost has the limit on memory hold for the job's processes on a host together, whatever the site says.
	MemoryPerHost bool `json:"memory_per_host,omitempty"`
	// RequeueCodes is as bsub -Q has it, and SuccessCodes as LSB_SUCCESS_EXIT_VALUES does.
	RequeueCodes Text `json:"requeue_codes,omitempty"`
	SuccessCodes Text `json:"success_codes,omitempty"`
}

// Interaction says how a job is attached to whoever submitted it.
type Interaction string

// The ways.
const (
	ByPipes    Interaction = "pipes"
	ByTerminal Interaction = "terminal"
)

// Event is a change in a job's life.
type Event struct {
	At   time.Time `json:"at"`
	Kind EventKind `json:"kind"`
	// State is the job's from then on.
	State State `json:"state"`
	// Detail is a host, the old queue and the new, an EndReason or a comment, as the Kind has it.
	Detail string `json:"detail,omitempty"`
	// PreemptedBy is as in a Job, for an EventPaused.
	PreemptedBy Preemptor `json:"preempted_by,omitzero"`
}

// EventKind says what happened.
type EventKind string

// The kinds. EventDoomed is of a kill or a requeue that has been asked for.
const (
	EventSubmitted  EventKind = "submitted"
	EventHeld       EventKind = "held"
	EventReleased   EventKind = "released"
	EventModified   EventKind = "modified"
	EventSwitched   EventKind = "switched"
	EventCommented  EventKind = "commented"
	EventDispatched EventKind = "dispatched"
	EventStarted    EventKind = "started"
	EventSuspended  EventKind = "suspended"
	EventPaused     EventKind = "paused"
	EventResumed    EventKind = "resumed"
	EventUnknown    EventKind = "unknown"
	EventDoomed     EventKind = "doomed"
	EventRequeued   EventKind = "requeued"
	EventEnded      EventKind = "ended"
)
