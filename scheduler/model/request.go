package model

// Request is what a job asks of hosts beyond slots. Jobs that ask the same share one.
type Request struct {
	// Resources has a line for each bsub -R, and GPU is as bsub -gpu has it.
	Resources, GPU string
	// Unit is that of a size in them that has none. TempUnit, unless it is zero, takes its place for tmp.
	Unit, TempUnit Bytes
	Hosts          HostList
	// LocalType is what "type==local" means. Empty, it means any.
	LocalType string
	Exclusive bool
	// WholeHosts has the job's MinSlots and MaxSlots count hosts, of which it takes all slots.
	WholeHosts bool
	// Application is set if that has a requirement of its own.
	Application ApplicationName

	ServiceClass ServiceClassName
	// Attached says that AUTO_ATTACH has chosen the class, and not the user.
	Attached bool

	Reservation   ReservationName
	ReservationID ReservationID
}

// Part is some slots on one host.
type Part struct {
	Host  HostName `json:"host"`
	Slots int32    `json:"slots"`
	// GPUs are the numbers of the devices that go with them.
	GPUs []int32 `json:"gpus,omitempty"`
}

// Holding is an amount that a run has reserved, of a host's own or of its pool.
type Holding struct {
	Resource ResourceName
	Host     HostName
	Amount   Amount
	// Until is when it lapses, or zero if it lasts as long as the run.
	Until Time
	// Release says that it is given back while the run is suspended.
	Release bool
}

// Allocation is what a run has, if that is more than slots on one host.
type Allocation struct {
	// Parts begin with the host that runs the command. Each other one runs what blaunch sends it.
	Parts    []Part
	Holdings []Holding
}

// PartState is what is known of a run on a host other than its first.
type PartState struct {
	Host  HostName
	Usage Usage
	// Ended says that nothing of the run is left there.
	Ended bool
}

// Pause says why the cluster, and not a user, keeps a run suspended. The values are stored.
type Pause uint8

// The causes.
const (
	NotPaused Pause = iota
	// PausedByPreemption is the only one under which a run gives up its slots.
	PausedByPreemption
	PausedByWindow
	// PausedForResources is of a run that waits for what it gave back while suspended.
	PausedForResources
)
