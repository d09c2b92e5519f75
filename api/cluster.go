package api

import "time"

// Cluster names a cluster whose master is ready.
type Cluster struct {
	Name    string `json:"name"`
	Master  string `json:"master"`
	Version string `json:"version"`
	// Address is where the master listens for agents.
	Address string   `json:"address"`
	Admins  []string `json:"admins,omitempty"`
	// Dashboard is the URL of its --http address.
	Dashboard string `json:"dashboard"`
	// CleanPeriod is how long a finished job is listed, and found by its name in a dependency.
	CleanPeriod time.Duration `json:"clean_period"`
	// JobsHidden says that the site keeps some users' jobs from the caller, so listings, events and usage lack those.
	JobsHidden bool `json:"jobs_hidden,omitempty"`
	// Time is by the master's clock.
	Time time.Time `json:"time"`
}

// Overview is a cluster in a few numbers.
type Overview struct {
	// Slots and SlotsUsed are of the hosts that are connected. None counts as using more than it has.
	Slots     int `json:"slots"`
	SlotsUsed int `json:"slots_used"`
	// Of the hosts that have slots, each is in one of these.
	HostsOpen        int `json:"hosts_open"`
	HostsClosed      int `json:"hosts_closed"`
	HostsUnavailable int `json:"hosts_unavailable"`
	HostsLaunching   int `json:"hosts_launching"`
	HostsNotLaunched int `json:"hosts_not_launched"`
	// Waiting has, as a Count, how many jobs and elements have each thing first in their way, the commonest first.
	Waiting []Reason `json:"waiting"`
}

// Slots counts slots by the state of their jobs. Held jobs count as Pending,
// and Unknown ones as what they last were.
type Slots struct {
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	Suspended int `json:"suspended"`
	Paused    int `json:"paused"`
	// Reserved stand idle for jobs that are counted as Pending.
	Reserved int `json:"reserved"`
}

// Total adds up those of all jobs.
func (s Slots) Total() int { return s.Pending + s.Running + s.Suspended + s.Paused }

// Queue describes a queue.
type Queue struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Priority    int32  `json:"priority"`
	Default     bool   `json:"default,omitempty"`
	// Open says that it takes jobs, and Active that it starts them.
	Open   bool `json:"open"`
	Active bool `json:"active"`
	// Comment came with the last change of either.
	Comment Text `json:"comment,omitempty"`
	// OutsideWindow says that it starts none at this time of day.
	OutsideWindow bool  `json:"outside_window,omitempty"`
	Slots         Slots `json:"slots"`
	// Waiting counts the jobs and elements that are pending or held, and Started those on hosts.
	Waiting int `json:"waiting"`
	Started int `json:"started"`
	// These divide Started. Suspended takes in those that are Paused.
	Running   int `json:"running"`
	Suspended int `json:"suspended"`
	Unknown   int `json:"unknown"`

	Admins        []string `json:"admins,omitempty"`
	Rerunnable    bool     `json:"rerunnable,omitempty"`
	DefaultLimits Limits   `json:"default_limits,omitzero"`
	MaxLimits     Limits   `json:"max_limits,omitzero"`

	// SlotLimits has those of QJOB_LIMIT, UJOB_LIMIT, HJOB_LIMIT and PJOB_LIMIT that are set.
	SlotLimits map[string]float64 `json:"slot_limits,omitempty"`
	QueuePolicy

	// Fairshare is nil in a first-come queue.
	Fairshare *Fairshare `json:"fairshare,omitempty"`
	SlotPool  string     `json:"slot_pool,omitempty"`
	SlotShare int32      `json:"slot_share,omitempty"`
}

// QueuePolicy says which jobs a queue takes, and where and when they run. Its
// texts are as lsb.queues would have them.
type QueuePolicy struct {
	Users string `json:"users,omitempty"`
	// These are its PROCLIMIT. Zero is no bound.
	MinSlots       int32 `json:"min_slots,omitempty"`
	DefaultSlots   int32 `json:"default_slots,omitempty"`
	MaxSlots       int32 `json:"max_slots,omitempty"`
	AllowExclusive bool  `json:"allow_exclusive,omitempty"`

	Hosts          string     `json:"hosts,omitempty"`
	Requirement    Text       `json:"requirement,omitempty"`
	Thresholds     Thresholds `json:"thresholds,omitempty"`
	DispatchWindow string     `json:"dispatch_window,omitempty"`
	RunWindow      string     `json:"run_window,omitempty"`

	// Reserves says that its first blocked job keeps what it needs, for up to ReserveFor if that is set.
	Reserves   bool          `json:"reserves,omitempty"`
	ReserveFor time.Duration `json:"reserve_for,omitempty"`
	Backfill   bool          `json:"backfill,omitempty"`
	// NoReserve and NoBackfill are SLOT_RESERVE = N and BACKFILL = N, which turn off what a queue does by default.
	NoReserve  bool `json:"no_reserve,omitempty"`
	NoBackfill bool `json:"no_backfill,omitempty"`
	// IgnoresGuarantees is SLA_GUARANTEES_IGNORE.
	IgnoresGuarantees bool `json:"ignores_guarantees,omitempty"`
	// Preempts and PreemptedBy name queues.
	Preempts    []string `json:"preempts,omitempty"`
	PreemptedBy []string `json:"preempted_by,omitempty"`
	// Interactive is "NO" or "ONLY", or empty if it takes both kinds of job.
	Interactive string `json:"interactive,omitempty"`
	Nice        int32  `json:"nice,omitempty"`
	PreExec     string `json:"pre_exec,omitempty"`
	PostExec    string `json:"post_exec,omitempty"`
	Starter     string `json:"starter,omitempty"`
	Controls    string `json:"controls,omitempty"`
	// A job that ends with one of RequeueCodes waits again, up to MaxRequeues times.
	RequeueCodes string `json:"requeue_codes,omitempty"`
	MaxRequeues  int32  `json:"max_requeues,omitempty"`
	// SuccessCodes are the exit codes, beside 0, with which a job is Done.
	SuccessCodes []int32 `json:"success_codes,omitempty"`
}

// Thresholds keep new jobs off a host that is busier, by load index. Sizes are in MB.
type Thresholds map[string]float64

// Fairshare describes a share tree.
type Fairshare struct {
	// Queues use the tree. The first defines it.
	Queues     []string `json:"queues"`
	QueueOrder bool     `json:"queue_order,omitempty"`
	Shares     []Share  `json:"shares"`
	// Formula is set if the tree goes by LSF's formula.
	Formula *Formula `json:"formula,omitempty"`
	// Accounts is filled in when asked for.
	Accounts []Account `json:"accounts,omitempty"`
}

// Formula has CPU_TIME_FACTOR, RUN_TIME_FACTOR and RUN_JOB_FACTOR.
type Formula struct {
	CPUTime float64 `json:"cpu_time"`
	RunTime float64 `json:"run_time"`
	RunJob  float64 `json:"run_job"`
}

// Share is an entry of USER_SHARES, named as it is there.
type Share struct {
	Name   string `json:"name"`
	Shares uint32 `json:"shares"`
}

// Account is a user's or group's standing in a share tree.
type Account struct {
	Name       string  `json:"name"`
	Shares     uint32  `json:"shares"`
	Priority   float64 `json:"priority"`
	Slots      int     `json:"slots"`
	Reserved   int     `json:"reserved"`
	CPUSeconds float64 `json:"cpu_seconds"`
	RunSeconds float64 `json:"run_seconds"`
	// Entitled is its part of the slots that the tree holds, by the shares of the accounts that hold or want any.
	Entitled float64 `json:"entitled"`
	// Portions has one for each resource that it is due or has had, slots first.
	Portions []Portion `json:"portions,omitempty"`
	Below    []Account `json:"below,omitempty"`
}

// Portion is an account's part, from 0 to 1, of what its whole tree gets of a resource.
type Portion struct {
	// Resource is "slots", or a name in rusage such as "mem", "ngpus_physical" or a licence's.
	Resource string `json:"resource"`
	// Due goes by the shares of the accounts that hold the resource or wait for it now.
	Due float64 `json:"due"`
	// Had goes by what has been held and for how long, which fades with HIST_HOURS.
	Had float64 `json:"had"`
}

// GPU is one of a host's.
type GPU struct {
	Number int32 `json:"number"`
	// Name is its maker's, and Model LSF's form of that. Memory is in bytes. All are zero if they are not known.
	Name   Text   `json:"name,omitempty"`
	Model  Text   `json:"model,omitempty"`
	Memory uint64 `json:"memory,omitempty"`
	// Holder is the state of the job that has it, if one does.
	Holder State `json:"holder,omitempty"`
}

// Host describes a host that has joined the cluster at some time.
type Host struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	// Condition is empty for one that has neither slots nor jobs.
	Condition HostCondition `json:"condition,omitempty"`
	// Absence is set while it is HostAway.
	Absence  *Absence `json:"absence,omitempty"`
	Closure  *Closure `json:"closure,omitempty"`
	MaxSlots int      `json:"max_slots"`
	Slots    Slots    `json:"slots"`
	// SlotsUsed is its part of an Overview's.
	SlotsUsed int `json:"slots_used"`
	// CPUs is LSF's ncpus: cores, unless EGO_DEFINE_NCPUS says otherwise.
	CPUs int32 `json:"cpus"`
	// These count the whole host's. All but Threads are zero if they are not known.
	NUMANodes int32 `json:"numa_nodes,omitempty"`
	Sockets   int32 `json:"sockets,omitempty"`
	Cores     int32 `json:"cores,omitempty"`
	Threads   int32 `json:"threads,omitempty"`
	// OfferedSlots is its agent's own setting, which the configuration may override.
	OfferedSlots int32 `json:"offered_slots"`
	// Memory and Swap are in bytes.
	Memory   uint64 `json:"memory"`
	Swap     uint64 `json:"swap"`
	Arch     string `json:"arch"`
	OnlyUser string `json:"only_user,omitempty"`
	GPUs     int32  `json:"gpus,omitempty"`
	// Devices has each of those.
	Devices []GPU `json:"devices,omitempty"`
	// Type and Model are the configuration's, or else the architecture.
	Type  string `json:"type"`
	Model string `json:"model"`
	// Resources has its labels and values, as lsf.cluster would write them.
	Resources []string `json:"resources,omitempty"`
	// Reserved is what jobs hold of its own resources. Sizes are in MB.
	Reserved map[string]float64 `json:"reserved,omitempty"`

	// UserSlots is its JL/U, or nil.
	UserSlots      *float64   `json:"user_slots,omitempty"`
	Thresholds     Thresholds `json:"thresholds,omitempty"`
	DispatchWindow string     `json:"dispatch_window,omitempty"`
	// Hindrance says why it takes no jobs, though it is open and may have free slots.
	Hindrance *Reason `json:"hindrance,omitempty"`
	// Pool is set for a pool's host, launched or not.
	Pool *PoolHost `json:"pool,omitempty"`
	// Fault is set while the host has closed itself, and Load while it is connected.
	Fault *Fault `json:"fault,omitempty"`
	Load  *Load  `json:"load,omitempty"`
	// SchedulingLoad is what thresholds and requirements go by: the Load with its run queues for each of the CPUs,
	// and as free only what a new job could reserve.
	SchedulingLoad *Load `json:"scheduling_load,omitempty"`
}

// HostCondition says under which of an Overview's numbers a host is counted.
type HostCondition string

// The conditions. A pool's host that is on its way out is HostClosed, connected or not.
const (
	HostOpen        HostCondition = "open"
	HostClosed      HostCondition = "closed"
	HostAway        HostCondition = "unavailable"
	HostLaunching   HostCondition = "launching"
	HostNotLaunched HostCondition = "not_launched"
)

// Absence says when a host left, and why. If it has not joined the master that leads now, Since is when that began to
// wait for it, and Reason is empty.
type Absence struct {
	Since  time.Time `json:"since,omitzero"`
	Reason Text      `json:"reason,omitempty"`
}

// Fault says why a host cannot start jobs.
type Fault struct {
	Reason Text      `json:"reason"`
	Since  time.Time `json:"since"`
}

// Load is how busy a host is.
type Load struct {
	// The run queue's length, averaged over 15 seconds, 1 and 15 minutes.
	Queue15s float64 `json:"r15s"`
	Queue1m  float64 `json:"r1m"`
	Queue15m float64 `json:"r15m"`
	// Utilisation is of the CPUs, from 0 to 1.
	Utilisation float64 `json:"ut"`
	// Paging is in pages, and IO in KB, a second.
	Paging float64 `json:"pg"`
	IO     float64 `json:"io"`
	// These are in bytes.
	FreeTemp   uint64 `json:"tmp"`
	FreeSwap   uint64 `json:"swp"`
	FreeMemory uint64 `json:"mem"`
	// External is what its elim programs last said, and Failure why one has stopped, if so.
	External map[string]Text `json:"external,omitempty"`
	Failure  Text            `json:"failure,omitempty"`
}

// Closure says who closed a host.
type Closure struct {
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Comment Text      `json:"comment,omitempty"`
}

// User gives the slots of a user, or of all in a group.
type User struct {
	Name    string `json:"name"`
	IsGroup bool   `json:"is_group,omitempty"`
	Slots   Slots  `json:"slots"`
	// SlotLimits has those of MAX_JOBS and JL/P that are set.
	SlotLimits map[string]float64 `json:"slot_limits,omitempty"`
}

// Group describes a group of users.
type Group struct {
	Name string `json:"name"`
	// Members are as configured, with a slash after each group.
	Members []string `json:"members"`
	// Users takes in the groups within this one. With AllBut, they are the only
	// ones who are not members.
	Users  []string `json:"users"`
	AllBut bool     `json:"all_but,omitempty"`
	Shares []Share  `json:"shares,omitempty"`
}
