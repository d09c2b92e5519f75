package model

import (
	"cmp"
	"io/fs"
	"slices"
	"time"
)

// Job is the summary of what was submitted. An array is one Job.
type Job struct {
	ID    JobID
	User  UserName
	Group GroupName // asked for with bsub -G
	Queue QueueName
	// Name is empty if none was given, and lacks an array's brackets.
	Name    string
	Project string
	// Command is the shell line to run or, with a Script, a line that sums it up.
	Command string
	Script  Digest
	// Env names the submitter's variables, each KEY=value followed by a NUL. EnvPatch may change some.
	Env      Digest
	EnvPatch EnvPatch

	SubmitHost  HostName
	SubmittedAt Time
	SubmitDir   string
	// WorkDir is where to run, if not in SubmitDir. It may have LSF's patterns, such as %U.
	WorkDir        string
	Stdout, Stderr OutputFile
	Umask          fs.FileMode
	// UnixGroup is empty if it was submitted under its user's usual one.
	UnixGroup UnixGroup

	// Priority is the user's own, from bsub -sp. Zero is the cluster's default.
	Priority           int32
	MinSlots, MaxSlots int32
	Request            *Request // nil for none
	Limits             Limits
	// Inherited are those of them that its queue or application gave it.
	Inherited LimitSet
	// MemoryPerProcess holds each process to Limits.Memory, not their sum.
	MemoryPerProcess bool
	// Rerunnable says that it may start again if its host fails.
	Rerunnable bool
	// Imported says that another scheduler ran it. Only history has such a job.
	Imported bool
	// ChangedApart says of a variant that a change was asked of its elements, and not of the whole array.
	ChangedApart bool
	// Variant says which of an array's elements it is the summary of.
	Variant Variant
	Array   *Array // nil for a job that is no array

	// BeginAt is its earliest start, and EndBy when what is left of it is killed.
	BeginAt, EndBy Time
	// Dependency is nil for none. Hosts are not told of it, and history has only what Kept returns.
	Dependency *Dependency

	Extras *Extras // nil for none; see More
	// ModifiedAt is zero for a job that is as it was submitted.
	ModifiedAt Time
}

// Title is the job's name, which defaults to its command.
func (j *Job) Title() string {
	if j.Name != "" {
		return j.Name
	}
	return j.Command
}

// OwnLimits returns those that the job has asked for itself.
func (j *Job) OwnLimits() Limits {
	l := j.Limits
	for i, forget := range [...]func(){
		func() { l.Run = 0 }, func() { l.CPU = 0 }, func() { l.Memory = 0 }, func() { l.Processes = 0 },
		func() { l.Core = 0 }, func() { l.Stack = 0 }, func() { l.Data = 0 }, func() { l.File = 0 },
	} {
		if j.Inherited&(1<<i) != 0 {
			forget()
		}
	}
	return l
}

// AsAsked returns the job without the limits and the service class that it was given.
func (j *Job) AsAsked() Job {
	asked := *j
	asked.Limits = j.OwnLimits()
	asked.Inherited = 0
	if j.OwnServiceClass() == "" {
		asked.Request = j.Request.WithoutClass()
	}
	return asked
}

// OutputFile says where a stream goes. In Path, %J stands for the job's id and
// %I for the element's index.
type OutputFile struct {
	Path      string
	Overwrite bool
}

// Array describes a job's elements as a whole.
type Array struct {
	// Spec is what followed the name, such as "[1-10:2]%3".
	Spec string
	// Limit caps the elements that run at once. Zero is no cap.
	Limit int32
	// End and Step are the highest index and the step of the last range.
	End, Step Index
}

// Launch is how a run's process began, by its host's clock.
type Launch struct {
	At  Time  `json:"At"`
	PID int32 `json:"PID"`
	// These say that the job's Stdout and Stderr have named folders, so that its files are ID.out and ID.err in them.
	StdoutIsFolder bool `json:"StdoutIsFolder,omitempty"`
	StderrIsFolder bool `json:"StderrIsFolder,omitempty"`
	// Home is the user's home on the host, and Dir is where the job runs.
	Home string `json:"Home"`
	Dir  string `json:"Dir"`
	// Output is the file that takes the output of a job that names none, while it runs.
	Output string `json:"Output"`
}

// NoExitCode is the exit code of an element whose process never told one.
const NoExitCode = -1

// Exit is how an element ended.
type Exit struct {
	At Time `json:"At"`
	// Code is the exit status, 128 plus the signal, or NoExitCode.
	Code   int32     `json:"Code"`
	Reason EndReason `json:"Reason"`
	// Detail adds to the Reason in words.
	Detail string `json:"Detail"`
	// PostFailed says that a command which ran after the job's has failed.
	PostFailed bool `json:"PostFailed"`
	// Output is the file that has the output of a job that names none, unless there was none or it was mailed.
	Output string `json:"Output"`
	// SuccessCode says that the Code is one of the job's SuccessCodes. The host decides that, since it writes the
	// job report before the master hears of the end.
	SuccessCode bool `json:"SuccessCode,omitempty"`
}

// PreExecAbortCode is the exit code with which a pre-execution command ends its job, in place of having it wait.
const PreExecAbortCode = 99

// Succeeded tells DONE from EXIT.
func (e Exit) Succeeded() bool {
	return (e.Code == 0 || e.SuccessCode) && e.Reason == EndedByItself || e.Reason == DeclaredDone
}

// Run is an element on a host, or on several.
type Run struct {
	ID RunID
	// Host runs the command.
	Host       HostName
	Allocation *Allocation // nil for nothing more
	// Requirement is the one under which it was placed. It is empty if that is just the job's one -R.
	Requirement string
	AssignedAt  Time
	// Origin is nil unless its job has since been given another.
	Origin *Origin
	// Launch is zero until the host has reported the start.
	Launch Launch
	// Usage is that on Host. In history it is that on all.
	Usage Usage
	// Others has the other hosts that have started their part, by name. It is replaced rather than changed.
	Others []PartState
	// Ending is how the command ended, while other hosts have yet to clear up.
	Ending *Exit

	// Slots counts those of all hosts. The small fields follow it to share its word: a master has a Run for each slot.
	Slots int32
	// Killed is the reason of a kill that the host has yet to complete.
	Killed EndReason
	// ToBeHeld says that its element is held if it waits again.
	ToBeHeld bool
	// Unknown says that the host has been silent past its grace.
	Unknown bool
	// Staged says that its host, which was full, has yet to tell that a slot came free for it.
	Staged bool
	// Suspended is a user's doing, and Paused the cluster's. StoppedFor is the
	// time that it has spent under either, up to StoppedAt if it is now.
	Suspended  bool
	Paused     Pause
	StoppedAt  Time
	StoppedFor time.Duration

	// Signals has the last of each kind that it has been sent, the oldest first. It is replaced rather than changed.
	Signals []SentSignal
	// Meter is nil until something happens that bears on its charge, and in history.
	Meter *Meter
	Earlier
}

// Origin is what a run was dispatched under. It is charged there, and counts towards the limits there, to its end.
type Origin struct {
	Queue   QueueName
	Group   GroupName
	Project string
}

// Origin returns what a run of the job would be dispatched under now.
func (j *Job) Origin() Origin { return Origin{j.Queue, j.Group, j.Project} }

// Stopped reports whether the run's processes are to stand still.
func (r *Run) Stopped() bool { return r.Suspended || r.Paused != NotPaused }

// RanUntil returns how long it has run by a time, without the time for which it stood still.
func (r *Run) RanUntil(now Time) time.Duration {
	return max(0, cmp.Or(r.StoppedAt, now).Sub(cmp.Or(r.Launch.At, r.AssignedAt))-r.StoppedFor)
}

// StoppedUntil returns how long it has stood still by a time.
func (r *Run) StoppedUntil(now Time) time.Duration {
	return r.StoppedFor + max(0, now.Sub(cmp.Or(r.StoppedAt, now)))
}

// IsDying reports whether it has been preempted, and is being killed for that.
func (r *Run) IsDying() bool { return r.Paused == PausedByPreemption && r.Killed != 0 }

// Keeps reports whether it has a holding just now, rather than having given it back while it is stopped.
func (r *Run) Keeps(h Holding) bool { return !h.Release || !r.Stopped() || r.IsDying() }

// StateOn returns what is known of it on a host other than its first.
func (r *Run) StateOn(name HostName) (state PartState, reported bool) {
	if i, found := SearchParts(r.Others, name); found {
		return r.Others[i], true
	}
	return PartState{Host: name}, false
}

// SearchParts returns the position that a host has, or would have, in a Run's Others.
func SearchParts(states []PartState, name HostName) (int, bool) {
	return slices.BinarySearchFunc(states, name, func(s PartState, name HostName) int {
		return cmp.Compare(s.Host, name)
	})
}

// TotalUsage adds up that of all its hosts.
func (r *Run) TotalUsage() Usage {
	total := r.Usage
	for _, part := range r.Others {
		total = total.Add(part.Usage)
	}
	return total
}

// Earlier is what an element's earlier attempts mean for the next.
type Earlier struct {
	// Requeued says why the last one ended, if one began.
	Requeued EndReason
	// WereStaged says that all of them, this one too, were only staged. The element's first wait goes on.
	WereStaged bool
	// Failures counts those that were requeued for their exit code.
	Failures int32
	// Avoid has the hosts that it is not to run on again.
	Avoid HostList
	// Notes are of all its attempts, this one too.
	Notes Notes
	// RerunAt is when it last waited again after it had finished. FirstAssignedAt is of its first run since then, or
	// since its submission, once that has been requeued.
	RerunAt, FirstAssignedAt Time
}

// FirstAssignment returns FirstAssignedAt, which in format 1 only the notes tell.
func (e Earlier) FirstAssignment() Time {
	for i := 0; e.FirstAssignedAt == 0 && i < len(e.Notes); i++ {
		if e.Notes[i].Kind == NoteDispatched {
			return e.Notes[i].At
		}
	}
	return e.FirstAssignedAt
}

// Retry is an element that waits again after a run.
type Retry struct {
	Index Index
	// Attempt is the last one made.
	Attempt Attempt
	Earlier
}

// Outcome is history's record of one run, or of elements that ended while they waited. A run has several only if its
// charge was split.
type Outcome struct {
	Job *Job
	// Run is zero if Unstarted is not empty.
	Run       Run
	Unstarted IndexSet
	Exit      Exit
	// Notes are of the time that its elements waited.
	Notes Notes
	// LastAttempt is at least the last that any of Unstarted had made.
	LastAttempt Attempt
	// Superseded says that its elements have been rerun since. It is found as history is read.
	Superseded bool
	Sequel     Sequel
	Charge     Charge
}
