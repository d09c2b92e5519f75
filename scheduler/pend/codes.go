package pend

// texts has the words for each code. They begin with LSF's where it has some.
// A word in braces stands for a field of the Reason.
var texts = map[Code]string{}

func declare(code Code, text string) Code {
	texts[code] = text
	return code
}

// The job and its queue.
var (
	QueueIsInactive     = declare("queue_inactive", "The queue is inactivated by the administrator")
	QueueWindowIsClosed = declare("queue_window",
		"The queue is inactivated by its time windows ({subject})")
	QueueIsGone = declare("queue_gone",
		"The queue {subject} is no longer in lsb.queues; move the job with bswitch")
	ApplicationIsGone = declare("application_gone",
		"The application profile {subject} is no longer in lsb.applications; change it with bmod -app")
	WrapperIsUnsupported = declare("wrapper_unsupported",
		"This version cannot provide the {subject}, and runs no job without it")
	BeforeBeginTime  = declare("begin_time", "The job has a specified start time ({at})")
	PreExecHasFailed = declare("pre_exec_failed",
		"The job's pre-execution command has failed, and will be tried again{until}")
	ArrayAtLimit  = declare("array_limit", "The job array has reached its running element limit ({count})")
	NoHosts       = declare("no_hosts", "No host with job slots has joined the cluster")
	Unschedulable = declare("never_fits", "No host or pool can fit the job, even when idle")
	HoldsSlots    = declare("holds_slots",
		"The job has reserved {count} of its {total} slot(s), and keeps what else it needs as that comes free{until}")
	AwaitsVictims = declare("awaiting_victims", "Waiting for preempted jobs to end and give back what it needs")
	IsStaged      = declare("staged", "The job has been sent to a host, and takes the next slot that comes free there")
	AwaitingTurn  = declare("awaiting_turn", "New job is waiting for scheduling")
	AheadByQueue  = declare("ahead_by_queue",
		"{count} pending job(s) are ahead of it by their queue's priority")
	AheadByFairshare = declare("ahead_by_fairshare", "{count} pending job(s) are ahead of it by fairshare")
	AheadInQueue     = declare("ahead_in_line", "{count} pending job(s) are ahead of it by age or priority")
)

// What a run that has been suspended lacks to go on.
var (
	AwaitsSlots    = declare("resume_slots", "Waiting for {need} job slot(s) on host {subject}, which has {free} free")
	AwaitsResource = declare("resume_resource", "Waiting for {need} of resource ({subject}), with {free} free{detail}")
)

// Pools.
var (
	PoolIsLaunching  = declare("pool_launching", "Waiting for a host of pool {subject} to launch{detail}")
	PoolIsFull       = declare("pool_full", "Pool {subject} has all the hosts that it may have")
	PoolCannotLaunch = declare("pool_cannot_launch",
		"Waiting for a host of pool {subject} to launch, which has failed and will be tried again{until}{detail}")
	PoolTypeIsUnfit = declare("pool_unfit",
		"A host of pool {subject} that should fit the job could not start it, so no more of its type are launched")
	PoolGaveUp = declare("pool_gave_up",
		"Pool {subject} has given up on spot capacity after its PROVISION_TIMEOUT{detail}")
)

// What all hosts share.
var (
	ResourceIsShort = declare("resource",
		"Job requirements for reserving resource ({subject}) not satisfied: it needs {need}, and "+
			"{free} of {total} are free")
	ResourceIsUnknown = declare("resource_unknown",
		"The poll or elim of resource ({subject}) is failing, so none is handed out until it answers")
	LimitIsReached = declare("limit",
		"Resource ({of}) limit {subject} has been reached: the job needs {need}, and {free} of {total} are free")
	JobGroupAtLimit = declare("job_group_limit",
		"The specified job group has reached its job limit ({subject} may have {total})")
	ResourceIsGone = declare("resource_gone",
		"The resource {subject} no longer exists, or cannot be reserved")
	ReservationIsAhead = declare("reservation_ahead",
		"The advance reservation {subject} is not active{until}")
)

// One host.
var (
	HostIsPrivate    = declare("host_private", "The host runs only another user's jobs")
	HostIsNotInQueue = declare("host_not_in_queue", "Not usable to the queue")
	HostIsNotAsked   = declare("host_not_asked", "Not specified in job submission")
	HostIsAvoided    = declare("host_avoided",
		"The job was requeued from the host, and is not to run there again")
	HostIsLabelled    = declare("host_labelled", "The host is only for jobs that ask for {subject}")
	HostIsNotReserved = declare("host_not_reserved", "Not part of the advance reservation {subject}")
	HostIsNotSelected = declare("host_not_selected",
		"Job's resource requirements not satisfied ({subject})")
	HostIsTooSmall     = declare("host_too_small", "The host has fewer job slots than the job needs")
	HostIsClosed       = declare("host_closed", "Closed by LSF administrator")
	HostIsAway         = declare("host_unavailable", "Unable to reach the host's agent")
	HostIsFaulty       = declare("host_faulty", "Closed because it cannot start jobs")
	HostIsNotLaunched  = declare("host_not_launched", "The host is a pool's, and has not been launched")
	HostIsLaunching    = declare("host_launching", "The host is being launched")
	HostIsDraining     = declare("host_draining", "The host is leaving its pool")
	HostWindowIsClosed = declare("host_window", "Dispatch windows closed")
	HostLacksUser      = declare("host_lacks_user", "Unable to determine the user's account on the host")
	HostDeclined       = declare("host_declined", "The host could not start the user's last job")
	HostIsOverloaded   = declare("host_overloaded", "Load threshold reached ({subject})")
	HostIsNotLentYet   = declare("host_not_lent_yet",
		"The host has a label, and is not lent while others are returning to the master")
	HostIsExclusive           = declare("host_exclusive", "Running an exclusive job")
	HostIsNotEmpty            = declare("host_not_empty", "The job is exclusive, and the host has other jobs")
	HostIsFull                = declare("host_full", "Not enough job slot(s)")
	HostOwesSlots             = declare("host_owes_slots", "The free slots are kept for preempted jobs")
	HostHasAdvanceReservation = declare("host_reserved", "Kept for the advance reservation {subject}")
	HostResourceIsReserved    = declare("host_resource_reserved",
		"What is free of resource ({of}) is kept for the advance reservation {subject}")
	ReservationIsFull = declare("reservation_full",
		"The slots of the advance reservation {subject} are in use")
	HostHasSlotReservation = declare("host_claimed",
		"Kept for job <{subject}>, which this one could delay{until}")
	HostIsGuaranteed = declare("guaranteed",
		"What is free of resource ({of}) is guaranteed to others by pool {subject}")
	HostLacksResource = declare("host_resource",
		"Job requirements for reserving resource ({subject}) not satisfied: it needs {need}, and at "+
			"most {free} of {total} are free")
	HostLimitIsReached = declare("host_limit",
		"Resource ({of}) limit {subject} has been reached: the job needs {need}, and at most {free} of "+
			"{total} are free")
	HostHasTooFew = declare("host_too_few",
		"Not enough job slot(s) together: the job needs {need}, and can have {free}")
	WholeHostsAreTooFew = declare("whole_hosts_too_few",
		"Not enough whole hosts: the job needs {need}, and can have {free}")
	HostIsUnlike = declare("host_unlike", "Not enough job slot(s) on hosts with the same {subject}")
)

// These have no text: only counts of waiting jobs have them.
const (
	IsHeld            Code = "held"
	AwaitsDependency  Code = "dependency"
	NoCapacity        Code = "no_room"
	ReservedForOthers Code = "room_kept"
	// NotLookedAt is of the smallest shards, when there are more than one count may look at.
	NotLookedAt Code = "other"
)
