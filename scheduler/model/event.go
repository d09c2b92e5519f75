package model

// Event is a fact about the cluster. Events alone change its durable state, and
// applying one needs no policy.
type Event interface{ isEvent() }

// Record is an event and its time on the master.
type Record struct {
	At    Time
	Event Event
}

// Round is the unit of durability: all of it is stored, or none.
type Round struct {
	Records []Record
	// Outcomes and Totals go to history, and Transitions to whoever is watching.
	Outcomes    []Outcome
	Totals      []Totals
	Transitions []Transition
	// Interim goes there too. It has the outcomes after which an element went on.
	Interim []Outcome
	Imports []Import
	// Reruns are those of the Records, and tell history which outcomes are superseded.
	Reruns []JobRerun
	// Blobs are those that live jobs have begun to need, and Unneeded those
	// that none needs any longer.
	Blobs    []Blob
	Unneeded []Digest
}

// Import is a part of another scheduler's history.
type Import struct {
	// Outcomes may be interim. Those that are Superseded are stored so.
	Outcomes []Outcome
	// Restated take the place of those that are Withdrawn or Merged. Their usage has been taken in before.
	Restated []Outcome
	// Jobs has each of theirs.
	Jobs []ImportedJob
	// Merged has all that history holds of some elements of a renumbered job, which has turned out to be a part of
	// another. They are withdrawn, and the job is no longer listed. Its id is never used again.
	Merged []Outcome
}

// ImportedJob is how a job stands after an Import.
type ImportedJob struct {
	ID JobID
	// Totals has no Last until an element has finished, here or earlier.
	Totals
	// HasSeveral says that it is an array, or that history may have more than one end of it.
	HasSeveral bool
	// Superseded has the elements of which history has an outcome, and the Import a later.
	Superseded IndexSet
	// Withdrawn has the elements whose outcomes in history no longer hold, if they end from that time on.
	Withdrawn map[Index]Time
}

// Configured says that a configuration came into force.
type Configured struct{ Config *Config }

// HostRegistered says that a host joined for the first time, or has changed.
type HostRegistered struct{ Host Host }

// HostSwitched says that a host was closed or, with no Closure, opened.
type HostSwitched struct {
	Host    HostName
	Closure *Closure
}

// HostUnheard says since when nothing is known of a host's runs or, with a Since of zero, that it has told of them
// again. Those that turn out to have died are charged until then.
type HostUnheard struct {
	Host  HostName
	Since Time
}

// HostRemoved says that a host without runs is forgotten, until it joins again.
type HostRemoved struct{ Host HostName }

// QueueSwitched gives a queue's switches. A closed queue takes no jobs, and an
// inactive one starts none.
type QueueSwitched struct {
	Queue            QueueName
	Closed, Inactive bool
	// Comment is that of the last action.
	Comment string
}

// JobSubmitted says that a job was accepted.
type JobSubmitted struct {
	Job      *Job
	Elements IndexSet
	Held     bool
}

// SingleJobAdded is the short form of a JobSubmitted, or if it is not new of a JobState, for a single job to which
// nothing has happened. A deep queue has a million of those.
type SingleJobAdded struct {
	// Like is the job in all but its Own fields.
	Like  *Job
	Own   PerJobFields
	IsNew bool
}

// Whole returns the long form.
func (e SingleJobAdded) Whole() Event {
	job := new(e.Like.With(e.Own))
	if e.IsNew {
		return JobSubmitted{Job: job, Elements: Indices(0)}
	}
	return JobState{Job: job, Pending: Indices(0), Place: job.ID}
}

// JobsAnnounced says that the submissions of the jobs up to an id, which follow, take effect only with a JobsEntered.
type JobsAnnounced struct{ Last JobID }

// JobsEntered makes the announced jobs up to an id live.
type JobsEntered struct{ Last JobID }

// Receipt says which jobs a request made, so that a retry makes no more.
type Receipt struct {
	User    UserName
	Request RequestID
	Expires Time
	// The jobs' ids are consecutive.
	First JobID
	Count int
	// Queues has one entry for each job, or just one if they are all the same.
	Queues []QueueName
}

// Queue returns the queue of the i-th job.
func (r *Receipt) Queue(i int) QueueName { return r.Queues[min(i, len(r.Queues)-1)] }

// Control is something that a user does to elements. The values are stored.
type Control uint8

// The controls.
const (
	// Stop holds pending elements and suspends running ones.
	Stop Control = iota + 1
	// Resume undoes Stop.
	Resume
	// Kill ends waiting elements and kills running ones.
	Kill
	// Remove is Kill, and does not wait for the hosts.
	Remove
	// Requeue kills running elements, to wait again once they have ended.
	Requeue
	// Finish is Kill, and makes a success of each element that has started.
	Finish
	// RequeueHeld is Requeue, after which they are held.
	RequeueHeld
)

// JobControlled says that a control was applied to elements of a job.
type JobControlled struct {
	Job      JobID
	Elements IndexSet
	Control  Control
	Reason   EndReason // of a control that kills
	// ByAdmin is of a Stop by another than the job's user.
	ByAdmin bool
}

// JobsControlled is JobControlled for all the live elements of many jobs.
type JobsControlled struct {
	Jobs    []JobID
	Control Control
	Reason  EndReason
	ByAdmin bool
}

// JobModified gives a job, or one of its variants, as it now stands.
type JobModified struct {
	Job *Job
	// Rebound says that its Dependency is a new one, or gone.
	Rebound bool
	// Elements, if there are any, come to the variant from one other. If it is new, it is next in line after that.
	Elements IndexSet
}

// JobRerun says that finished elements wait again.
type JobRerun struct {
	// Job is their variant. If that is there already, they join it as it stands.
	Job      *Job
	Elements IndexSet
	// Awaits says that they wait for the Dependency of Job, or for their variant's if others do.
	Held, Awaits bool
	// Attempt is as in Reruns.
	Attempt Attempt
	// Place and Split are for a variant that is new.
	Place JobID
	Split Split
	// First and Ends are set if the whole job had finished: its first variant, and how its elements ended.
	First *Job
	Ends  *Ends
}

// JobsReordered gives each of some jobs a new Place, as in a JobState.
type JobsReordered struct {
	Jobs, Places []JobID
	// These have an entry for each, or none if all would be zero.
	Variants []Variant
	Splits   []Split
}

// JobReleased says that the dependency of some of a job's elements has been met.
type JobReleased struct {
	Job      JobID
	Elements IndexSet
}

// JobWithheld undoes JobReleased for those of some elements that wait, since a job that they waited for has been rerun.
type JobWithheld JobReleased

// JobRecalled gives the ends of a finished job, for as long as a dependency names it.
type JobRecalled struct {
	Job  JobID
	Ends *Ends
}

// RosterExtended adds jobs to a roster, which may be a new one.
type RosterExtended struct {
	Roster RosterID
	User   UserName
	// Test has no Job.
	Test Test
	// Name is the pattern that its jobs match. It is empty for a list of ids.
	Name string
	Jobs []JobID
}

// RosterCut takes the first jobs off a roster that no dependency needs any more. The roster ends with its last.
type RosterCut struct {
	Roster RosterID
	Jobs   int
}

// RunAssigned says that an element was given slots, as in a Run.
type RunAssigned struct {
	Run         RunID
	Host        HostName
	Slots       int32
	Allocation  *Allocation
	Requirement string
	Staged      bool
}

// RunSignalled says that the run was sent a signal, by a user or as a warning.
type RunSignalled struct {
	Run    RunID
	Signal Signal
}

// RunRefunded says that the run's command never began, and gives back what the run has spent.
type RunRefunded struct{ Run RunID }

// RunPaused says that the cluster suspended a run or, with NotPaused, let it go on.
type RunPaused struct {
	Run   RunID
	Pause Pause
	// By is nil unless it is preempted, and in what 0.1.0 has stored.
	By *Preemptor
}

// HoldingsLapsed says that a run gave up what it had reserved only until now.
type HoldingsLapsed struct{ Run RunID }

// PartReported gives the state of a run on a host other than its first.
type PartReported struct {
	Run  RunID
	Part PartState
}

// RunEnding says that a run's command is over, and that its other hosts are clearing up.
type RunEnding RunEnded

// RunStarted says that the host started the run's process.
type RunStarted struct {
	Run    RunID
	Launch Launch
}

// RunSampled gives the usage of a run that goes on.
type RunSampled struct {
	Run   RunID
	Usage Usage
}

// RunEnded says that a run is over and its slots are free.
type RunEnded struct {
	Run   RunID
	Usage Usage
	Exit  Exit
	// KnownUntil is zero if the host has seen the end. Otherwise it is the last time at which the run is known to have
	// gone on, by the master's clock.
	KnownUntil Time
}

// RunRequeued is RunEnded for an element that is to run again.
type RunRequeued struct {
	RunEnded
	// Avoid is as in Earlier.
	Avoid HostList
}

// RunRevoked says that the host gave the run back unstarted, and its element waits again.
type RunRevoked struct{ Run RunID }

// RunMarkedUnknown says that the run's host has been silent past its grace, or has returned.
type RunMarkedUnknown struct {
	Run     RunID
	Unknown bool
}

// RunResized says what a run holds from now on. Requirement is as in a Run.
type RunResized struct {
	Run         RunID
	Holdings    []Holding
	Requirement string
}

// JobCommented says why some live elements are about to be controlled.
type JobCommented struct {
	Job      JobID
	Elements IndexSet
	Text     string
}

// MessagePosted is a text that bpost has left on an element or, with the index zero, on a whole job.
// Only history keeps it.
type MessagePosted struct {
	Job   JobID
	Index Index
	// Slot tells an element's messages apart. A later one takes the place of an earlier.
	Slot int32
	From UserName
	Text string
	// These are the job's, and say who may read it.
	User  UserName
	Group GroupName
	Queue QueueName
}

// JobGroupSet gives a job group as it now stands, new or not.
type JobGroupSet struct{ Group JobGroup }

// JobGroupRemoved says that a job group is no more.
type JobGroupRemoved struct{ Path JobGroupPath }

// ConsumableSet gives a consumable as it now stands, new or not.
type ConsumableSet struct{ Consumable Consumable }

// LabelSet gives a label as it now stands, new or not.
type LabelSet struct{ Label Label }

// ResourceRemoved says that a consumable or a label is no more.
type ResourceRemoved struct{ Name ResourceName }

// ReservationAdded says that a reservation was made.
type ReservationAdded struct{ Reservation Reservation }

// ReservationRemoved says that a reservation was deleted, or is over.
type ReservationRemoved struct{ ID ReservationID }

// CredentialIssued says that a token was made.
type CredentialIssued struct{ Credential Credential }

// CredentialsRevoked says that the tokens made so far for a host or range are void.
type CredentialsRevoked struct {
	Host HostName
	At   Time
}

// UserTokenIssued says that a user's token was made.
type UserTokenIssued struct{ Token UserToken }

// UserTokenRevoked says that one is void, or has expired.
type UserTokenRevoked struct{ Digest Digest }

// InstanceSet gives an instance as it now stands, new or not.
type InstanceSet struct{ Instance Instance }

// InstanceEnded says that an instance is gone, or never came to be.
type InstanceEnded struct{ Instance Instance }

// PoolSet gives a pool's state as it now stands.
type PoolSet struct{ State PoolState }

// JobState is a live job as it stands. As an event it occurs only in checkpoints.
type JobState struct {
	Job           *Job
	Pending, Held IndexSet
	// Unmet has those of them whose dependency has not been met.
	Unmet IndexSet
	// Met has those whose dependency has been, and the elements on hosts of which that is true.
	Met IndexSet
	// StoppedByAdmin has the elements that one has held or suspended, and perhaps some that have ended since.
	StoppedByAdmin IndexSet
	// Runs and Retries are in the order of their indices.
	Runs         []Run
	Retries      []Retry
	Done, Exited int
	// Ends is set only in a checkpoint, and only if an element has ended.
	Ends *Ends
	// Place is its own id, or that of the job whose place in line it has taken.
	Place JobID
	Split Split
	// Notes are as in an Outcome.
	Notes Notes
	// Variants has the elements that Job, Place and Split are not true of.
	Variants []VariantState
	Reruns   Reruns
}

// Live returns a new set of the elements that have yet to finish.
func (s *JobState) Live() IndexSet {
	live := s.Pending.Clone()
	live.Merge(s.Held)
	for i := range s.Runs {
		live.Add(s.Runs[i].ID.Index)
	}
	return live
}

// PastUsage is a user's decaying usage of a queue as it stood at one moment. It
// occurs only in checkpoints.
type PastUsage struct {
	Queue                  QueueName
	User                   UserName
	Group                  GroupName
	CPUSeconds, RunSeconds float64
	At                     Time
	// Held is all that has been allocated to the user's runs since a time, faded until that of the record.
	Held  []PastHolding
	Since Time
}

// UsageImported adds to a user's usage what another scheduler's runs have left of theirs.
type UsageImported PastUsage

// PastHolding is an Amount of a resource times the seconds that it was held for.
type PastHolding struct {
	Resource      ResourceName
	AmountSeconds float64
}

// JobIDsUsed says that no id up to Last, no attempt up to Attempt and no
// reservation's id up to Reservation may be given out. It occurs in checkpoints, and when a backup is restored.
type JobIDsUsed struct {
	Last        JobID
	Attempt     Attempt
	Reservation ReservationID
}

func (Configured) isEvent()         {}
func (HostRegistered) isEvent()     {}
func (HostRemoved) isEvent()        {}
func (HostUnheard) isEvent()        {}
func (HostSwitched) isEvent()       {}
func (QueueSwitched) isEvent()      {}
func (JobSubmitted) isEvent()       {}
func (SingleJobAdded) isEvent()     {}
func (JobsAnnounced) isEvent()      {}
func (JobsEntered) isEvent()        {}
func (Receipt) isEvent()            {}
func (JobControlled) isEvent()      {}
func (JobsControlled) isEvent()     {}
func (JobModified) isEvent()        {}
func (JobRerun) isEvent()           {}
func (JobsReordered) isEvent()      {}
func (RunAssigned) isEvent()        {}
func (RunStarted) isEvent()         {}
func (RunSampled) isEvent()         {}
func (RunEnded) isEvent()           {}
func (JobState) isEvent()           {}
func (PastUsage) isEvent()          {}
func (JobIDsUsed) isEvent()         {}
func (RunRequeued) isEvent()        {}
func (RunRevoked) isEvent()         {}
func (RunMarkedUnknown) isEvent()   {}
func (CredentialIssued) isEvent()   {}
func (CredentialsRevoked) isEvent() {}
func (JobReleased) isEvent()        {}
func (JobWithheld) isEvent()        {}
func (UsageImported) isEvent()      {}
func (JobRecalled) isEvent()        {}
func (RosterExtended) isEvent()     {}
func (RosterCut) isEvent()          {}
func (RunSignalled) isEvent()       {}
func (RunRefunded) isEvent()        {}
func (RunPaused) isEvent()          {}
func (HoldingsLapsed) isEvent()     {}
func (PartReported) isEvent()       {}
func (RunEnding) isEvent()          {}
func (RunResized) isEvent()         {}
func (JobCommented) isEvent()       {}
func (MessagePosted) isEvent()      {}
func (JobGroupSet) isEvent()        {}
func (JobGroupRemoved) isEvent()    {}
func (ConsumableSet) isEvent()      {}
func (LabelSet) isEvent()           {}
func (ResourceRemoved) isEvent()    {}
func (ReservationAdded) isEvent()   {}
func (ReservationRemoved) isEvent() {}
func (InstanceSet) isEvent()        {}
func (InstanceEnded) isEvent()      {}
func (UserTokenIssued) isEvent()    {}
func (UserTokenRevoked) isEvent()   {}
func (PoolSet) isEvent()            {}
