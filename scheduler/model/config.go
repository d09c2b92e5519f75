package model

import (
	"slices"
	"time"
)

// Config is a cluster's accepted configuration, with every default filled in
// and every name resolved. It is stored under its JSON names.
type Config struct {
	Cluster string     `json:"cluster"`
	Admins  []UserName `json:"admins,omitempty"`
	// RemoteRoot lets root submit from hosts other than the master's.
	RemoteRoot bool `json:"remote_root,omitempty"`
	// StripDomains are the endings, each with its dot, without which a host is the same host.
	StripDomains []string `json:"strip_domains,omitempty"`
	// Unit is that of a size that is given without one. Where they are not zero,
	// LimitUnit takes its place for a job's limits, and TempUnit for the resource tmp.
	Unit      Bytes `json:"unit"`
	LimitUnit Bytes `json:"limit_unit,omitempty"`
	TempUnit  Bytes `json:"temp_unit,omitempty"`
	// MemoryPerProcess is given to each new Job.
	MemoryPerProcess bool `json:"memory_per_process,omitempty"`

	// Queues are in the order of their file.
	Queues        []Queue     `json:"queues"`
	DefaultQueues []QueueName `json:"default_queues,omitempty"`
	Groups        []Group     `json:"groups,omitempty"`
	HostGroups    []HostGroup `json:"host_groups,omitempty"`
	// HostSlots holds the MXJ of hosts by their short names, and DefaultSlots that of the rest.
	HostSlots    map[HostName]SlotRule `json:"host_slots,omitempty"`
	DefaultSlots *SlotRule             `json:"default_slots,omitempty"`
	// HostRules has the rest of lsb.hosts, by host, model or type, and under "default".
	HostRules  map[HostName]HostRule   `json:"host_rules,omitempty"`
	HostTraits map[HostName]HostTraits `json:"host_traits,omitempty"`
	CPUUnit    CPUUnit                 `json:"cpu_unit,omitempty"`

	// HostPools are in the order of their file.
	HostPools []HostPool `json:"host_pools,omitempty"`

	Resources []Resource `json:"resources,omitempty"`
	Limits    []Limit    `json:"limits,omitempty"`

	ServiceClasses []ServiceClass  `json:"service_classes,omitempty"`
	GuaranteePools []GuaranteePool `json:"guarantee_pools,omitempty"`
	// Prices are in the order of their file. A charge has the first that fits it.
	Prices []Price `json:"prices,omitempty"`

	// ReservePerSlot multiplies by a job's slots the amounts that it reserves without a scope.
	ReservePerSlot bool `json:"reserve_per_slot,omitempty"`
	// CheckoutTime is how long a job may take to check out what it has reserved at a licence server.
	CheckoutTime time.Duration `json:"checkout_time"`
	// ReleaseTime is how long a preempted job may take to check it in again.
	ReleaseTime time.Duration `json:"release_time,omitempty"`
	// Preemptable has all but slots that runs may be preempted for. Empty, it stands for every resource.
	Preemptable []ResourceName `json:"preemptable,omitempty"`
	Protection  Protection     `json:"protection,omitzero"`
	// SleepTime is MBD_SLEEP_TIME, the unit of the times that LSF counts in its scheduler's cycles.
	SleepTime time.Duration `json:"turn"`
	// ServerDir is where hosts have their elim programs.
	ServerDir string `json:"server_dir,omitempty"`

	Applications []Application `json:"applications,omitempty"`
	// DefaultApplication is that of a job which names none.
	DefaultApplication ApplicationName `json:"default_application,omitempty"`

	// These are as in Execution.
	Mailer        Mailer        `json:"mailer,omitzero"`
	HookTimeout   time.Duration `json:"hook_timeout"`
	WorkDir       string        `json:"work_dir,omitempty"`
	FallBackToTmp bool          `json:"fall_back_to_tmp,omitempty"`

	Enforced Enforcement `json:"enforced,omitzero"`

	// OrphanGrace is how long an element waits on whose dependency can never be met. Without it, that is for good.
	OrphanGrace *time.Duration `json:"orphan_grace,omitempty"`

	DefaultProject string `json:"default_project"`
	MaxArraySize   int    `json:"max_array_size"`
	// MaxUserPriority is zero if users may not set priorities.
	MaxUserPriority int32 `json:"max_user_priority,omitempty"`
	// CleanPeriod is how long finished jobs are listed without being named.
	CleanPeriod time.Duration `json:"clean_period"`
	// TerminateInterval separates the signals that kill a job.
	TerminateInterval time.Duration `json:"terminate_interval"`
	// DependOnLast makes a name in a dependency stand for the newest such job alone.
	DependOnLast bool `json:"depend_on_last,omitempty"`
	// UserResume lets a user resume what an administrator has stopped.
	UserResume bool `json:"user_resume,omitempty"`
	// HostGrace is how long a host may be silent before its runs are in doubt.
	HostGrace time.Duration `json:"host_grace"`
	// HistoryPeriod is how long finished jobs are kept at all.
	HistoryPeriod time.Duration `json:"history_period"`
	// MaxPending and MaxUserPending bound the elements that wait. Zero is no bound.
	MaxPending     int `json:"max_pending,omitempty"`
	MaxUserPending int `json:"max_user_pending,omitempty"`
	// MaxUserRate bounds one user's requests a second.
	MaxUserRate int `json:"max_user_rate"`
	// MaxUserStorage bounds what the master stores for one user. With zero, the room on its disk does.
	MaxUserStorage Bytes `json:"max_user_storage,omitempty"`
	// JobInfo says who sees whose jobs.
	JobInfo JobInfoPolicy `json:"job_info,omitzero"`

	// ClientFiles are the effective lsf.conf and lsb.params, by their paths in LSF_ENVDIR.
	ClientFiles map[string][]byte `json:"client_files,omitempty"`
}

// Group returns the group of that name, or nil.
func (c *Config) Group(name GroupName) *Group {
	for i := range c.Groups {
		if c.Groups[i].Name == name {
			return &c.Groups[i]
		}
	}
	return nil
}

// HomeGroup returns the smallest that a user is in, and of several such the first. It is empty if there is none.
func (c *Config) HomeGroup(user UserName) GroupName {
	var home *Group
	for i := range c.Groups {
		g := &c.Groups[i]
		if g.Has(user) && (home == nil || !g.AllBut && (home.AllBut || len(g.Users) < len(home.Users))) {
			home = g
		}
	}
	if home == nil {
		return ""
	}
	return home.Name
}

// Queue is one section of lsb.queues.
type Queue struct {
	Name        QueueName `json:"name"`
	Description string    `json:"description,omitempty"`
	Priority    int32     `json:"priority"`
	// Admins may switch the queue and control its jobs.
	Admins []UserName `json:"admins,omitempty"`

	// These are given to a job when it is submitted.
	Rerunnable    bool   `json:"rerunnable,omitempty"`
	DefaultLimits Limits `json:"default_limits,omitzero"`
	MaxLimits     Limits `json:"max_limits,omitzero"`

	// These say which jobs it takes. Users is nil for everybody, and UsersWritten as the file has it.
	Users           *UserSet  `json:"users,omitempty"`
	UsersWritten    string    `json:"users_written,omitempty"`
	JobSlots        SlotRange `json:"job_slots,omitzero"`
	AllowExclusive  bool      `json:"allow_exclusive,omitempty"`
	NoInteractive   bool      `json:"no_interactive,omitempty"`
	OnlyInteractive bool      `json:"only_interactive,omitempty"`

	Hooks Hooks `json:"hooks,omitzero"`

	// These say where and when they start.
	Hosts          HostList    `json:"hosts,omitempty"`
	Requirement    string      `json:"requirement,omitempty"`
	Thresholds     []Threshold `json:"thresholds,omitempty"`
	DispatchWindow Windows     `json:"dispatch_window,omitempty"`
	// Outside RunWindow none starts, and those that run meet their WindowFate.
	RunWindow  Windows `json:"run_window,omitempty"`
	WindowFate Fate    `json:"window_fate,omitempty"`

	Reserve ReservePolicy `json:"reserve,omitzero"`
	// Backfill lets its jobs into the room of any reservation, and NoBackfill into none. With neither, they may use
	// what is being collected.
	Backfill   bool `json:"backfill,omitempty"`
	NoBackfill bool `json:"no_backfill,omitempty"`
	// Preempts lists queues of lower priority, whose jobs then meet their queue's PreemptedFate.
	Preempts      []QueueName    `json:"preempts,omitempty"`
	PreemptedFate Fate           `json:"preempted_fate,omitempty"`
	Protection    Protection     `json:"protection,omitzero"`
	Requeue       *RequeuePolicy `json:"requeue,omitempty"`
	// IgnoresGuarantees lets its jobs take what is guaranteed to others, and preempt the jobs that have guarantees.
	IgnoresGuarantees bool `json:"ignores_guarantees,omitempty"`

	// Shares is empty in a first-come queue, and in one named in another's SharedWith.
	Shares  []Share `json:"shares,omitempty"`
	Factors Factors `json:"factors"`
	// SharedWith lists other queues that use this queue's tree and usage.
	SharedWith []QueueName `json:"shared_with,omitempty"`
	// QueueOrder puts queue priority before user priority among those.
	QueueOrder bool `json:"queue_order,omitempty"`

	// SlotShare is the percentage that the queue gets of what its SlotPool gets.
	SlotPool  string `json:"slot_pool,omitempty"`
	SlotShare int32  `json:"slot_share,omitempty"`
}

// Factors say how fairshare weighs usage.
type Factors struct {
	// Formula asks for LSF's, whose terms the next three weigh.
	Formula     bool          `json:"formula,omitempty"`
	CPUTime     float64       `json:"cpu_time"`
	RunTime     float64       `json:"run_time"`
	RunJob      float64       `json:"run_job"`
	History     time.Duration `json:"history"`
	KeepRunTime bool          `json:"keep_run_time,omitempty"`
}

// ShareKind says whom a Share is given to.
type ShareKind string

// The kinds: a user, a group as a whole, "group@", "default" and "others".
const (
	ShareUser       ShareKind = "user"
	ShareGroup      ShareKind = "group"
	ShareEachMember ShareKind = "each_member"
	ShareDefault    ShareKind = "default"
	ShareOthers     ShareKind = "others"
)

// Share is one entry of a USER_SHARES list.
type Share struct {
	Kind   ShareKind `json:"kind"`
	Name   string    `json:"name"`
	Shares uint32    `json:"shares"`
}

// Group is a row of lsb.users, or a Unix group that the configuration names.
type Group struct {
	Name GroupName `json:"name"`
	// Written lists the members as the file does, with a slash after each group.
	Written []string `json:"written,omitempty"`
	// Users is sorted, and takes in the groups within this one. With AllBut,
	// they are the only ones who are not members.
	Users  []UserName `json:"users,omitempty"`
	AllBut bool       `json:"all_but,omitempty"`
	Shares []Share    `json:"shares,omitempty"`
	// Admins may control its jobs. It is nil if there are none.
	Admins *UserSet `json:"admins,omitempty"`
}

// Has reports whether the user belongs to the group or to one within it.
func (g *Group) Has(user UserName) bool {
	_, listed := slices.BinarySearch(g.Users, user)
	return listed != g.AllBut
}

// SlotRule is a value of MXJ: a number of slots, or one for each CPU.
type SlotRule struct {
	Slots  int32 `json:"slots"`
	PerCPU bool  `json:"per_cpu,omitempty"`
}
