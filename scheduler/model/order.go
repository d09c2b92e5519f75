package model

import "time"

// OrderKind says what a host is to do. The values are sent.
type OrderKind uint8

// The kinds. All but OrderPeek and OrderTail are safe to repeat.
const (
	OrderStart OrderKind = iota + 1
	OrderSuspend
	OrderResume
	OrderKill
	OrderSignal
	// OrderAmend gives a run new limits on its run time, CPU time and memory.
	OrderAmend
	// OrderPeek starts a process that shows the run's output to its user.
	OrderPeek
	// OrderSignalAgain is an OrderSignal that the host may have had. One that keeps no serials passes over it.
	OrderSignalAgain
	// OrderTail starts a process that shows the end of a run's output to its user. The run may be long over.
	OrderTail
	// OrderRecall names no run. It has the host hand back all that are staged there.
	OrderRecall
)

// StagedPatience is how long a staged run waits for a slot. After that another host may have one sooner.
const StagedPatience = 3 * time.Second

// Order tells a host what to do about a run.
type Order struct {
	// Session is where the order goes. It dies with that session: the next one
	// begins by comparing the host's runs with the master's.
	Session SessionID
	Kind    OrderKind
	Run     RunID

	// These are of OrderStart. Parts is as in an Allocation, or for a task host
	// only the host's own. HasGPUs says that the host has some, which the run
	// must not use unless its part names them. A host that joins is told the Slots that each of its runs has there.
	Job        *Job
	Slots      int32
	Parts      []Part
	IsTaskHost bool
	HasGPUs    bool
	Pinning    Pinning
	// SlotLimit is set if the run is staged. It starts once the host's runs, with it, have no more slots than that.
	SlotLimit int32
	// These are as in the Run, and are only for its environment.
	Requirement string
	Holdings    []Holding
	Failures    int32

	Pause  Pause     // of OrderSuspend, unless it is a user's
	Reason EndReason // of OrderKill
	Signal Signal    // of OrderSignal, as is Serial
	Serial SignalSerial
	Limits *Limits      // of OrderAmend
	Files  *OutputFiles // of OrderTail
}

// OwnSlots returns those that the run has on the host that gets the order.
func (o *Order) OwnSlots() int32 {
	if o.Parts != nil {
		return o.Parts[0].Slots
	}
	return o.Slots
}

// OutputFiles says whose a run's output is and where, to a host that may have forgotten the run.
type OutputFiles struct {
	User      UserName
	UnixGroup UnixGroup
	// Dir is where it ran. Stdout and Stderr are the paths that its job has, and Kept is the file of one that has none.
	Dir, Stdout, Stderr, Kept string
}

// Pinning is how many of a host's processors a run is kept to. The host chooses which. Its zero value allows all.
// Hosts store it under its JSON names.
type Pinning struct {
	Unit  CPUUnit `json:"unit,omitempty"`
	Count int32   `json:"count"`
	// Shared says that others may have the same ones.
	Shared bool `json:"shared,omitempty"`
}

// Enforcement says what hosts keep jobs to by control groups, beside their limits.
type Enforcement struct {
	CPUs bool `json:"cpus,omitempty"`
	GPUs bool `json:"gpus,omitempty"`
}

// Settings are the part of the configuration that hosts need.
type Settings struct {
	Cluster           string
	TerminateInterval time.Duration
	ClientFiles       map[string][]byte
	// ServerDir is where the elim programs are, and Dynamic what they are to report on this host.
	ServerDir string
	Dynamic   []ResourceName
	// Master is the host whose elim programs speak for the whole cluster.
	Master    HostName
	Execution Execution
}

// Dispatch is one message from the master to an agent.
type Dispatch struct {
	Settings *Settings // in a session's first message, and on a change
	Orders   []Order
	// Blobs holds what the jobs to start refer to.
	Blobs map[Digest][]byte
	// Recorded counts the session's updates that are now durable.
	Recorded uint64
}

// Add appends an order to start a run, with those of some blobs that its job refers to.
func (d *Dispatch) Add(start Order, blobs map[Digest][]byte) {
	d.Orders = append(d.Orders, start)
	for _, digest := range [...]Digest{start.Job.Script, start.Job.Env} {
		if data, has := blobs[digest]; has {
			if d.Blobs == nil {
				d.Blobs = map[Digest][]byte{}
			}
			d.Blobs[digest] = data
		}
	}
}

// Report is all that a host knows of a run. It is safe to repeat. Hosts store it under its JSON names.
type Report struct {
	Run    RunID  `json:"Run"`
	Launch Launch `json:"Launch"` // zero if not yet started
	Usage  Usage  `json:"Usage"`
	Exit   Exit   `json:"Exit"` // zero if not yet ended
}

// Ended reports whether the run is over.
func (r *Report) Ended() bool { return r.Exit.At != 0 }

// Update is one message from an agent to the master.
type Update struct {
	// Host is set in a session's first message, whose Reports cover every run
	// in the host's journal.
	Host    *Host
	Reports []Report
	// Load and Health are set when they have changed.
	Load   *Load
	Health *Health
	// Successors is how many staged runs the host could use, with those that it has.
	Successors int32
}
