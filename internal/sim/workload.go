// Package sim replays a workload through the scheduler's core, in virtual time.
//
// It stands in for all that is around the core: users, agents and providers.
// What starts, where and when is the core's decision alone. It reads no clock
// and draws no random numbers, so equal inputs give equal results.
package sim

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Workload is jobs, and what they find beside the configuration. A replay does not change it.
type Workload struct {
	// Source says where it comes from.
	Source string
	// Zone is the clock of windows and time switches.
	Zone *time.Location
	// Jobs come by rising id, and so by time.
	Jobs []Job
	// Earlier has the ends of the jobs that dependencies name, and that are not among Jobs.
	Earlier map[model.JobID]*model.Ends

	Hosts []Host
	// Readings are what the elim programs of any host report.
	Readings    []model.Reading
	Consumables []model.Consumable
	Labels      []model.Label
	// Reservations come the oldest first.
	Reservations []model.Reservation

	// LeftOut counts what the source has and no replay can use, and Adjusted what is not replayed just as it was.
	LeftOut, Adjusted Causes
	// Assumed says, in sentences, what stands in for that which the source does not tell.
	Assumed []string
	// HasRealWaits says that each Task has its RealWait.
	HasRealWaits bool
}

// Job is a submission, and what its elements do once they have started.
type Job struct {
	// Job has the id, user and time too. Without a Queue it goes to the default one.
	model.Job
	// Label is how its source knows it, such as "job 7" or "line 12".
	Label string
	After *depend.Expression
	// Named has the jobs that each name in After stands for.
	Named map[depend.Ref][]model.JobID
	// Tasks come by rising index.
	Tasks []Task
	// Blanks are elements of which no run is known. They are held, for the sake of dependencies on them.
	Blanks []Blank
}

// Task is the work of one element.
type Task struct {
	Index model.Index
	// Run does not count the time for which it is suspended.
	Run, CPU time.Duration
	// Exit is how it ends if it is left to. Its time does not count.
	Exit model.Exit
	// RealWait is how long it really took from the submission to the first start.
	RealWait time.Duration
}

// Blank is elements that never start.
type Blank struct {
	Elements model.IndexSet
	// KilledAt is zero if they wait for ever.
	KilledAt model.Time
}

// Host is a machine that is in no pool.
type Host struct {
	model.Host
	Closed bool
	// Temp is its scratch space, and Readings are what its own elim programs report.
	Temp     model.Bytes
	Readings []model.Reading
}

// Arch is that of a host of which it is not known.
const Arch = "x86_64"

// AmpleHost returns one that lacks nothing but slots.
func AmpleHost(name model.HostName, slots int32) Host {
	const plenty = model.MB << 30
	return Host{
		Host: model.Host{Name: name, Slots: slots, CPUs: slots, Memory: plenty, Swap: plenty, Arch: Arch}, Temp: plenty,
	}
}

// UseOneHost replaces the hosts with one that has so many slots, and lacks no memory. With zero there is none.
func (w *Workload) UseOneHost(slots int32) {
	one := AmpleHost("sim", slots)
	for _, h := range w.Hosts {
		one.Arch = h.Arch
		if one.GPUModels == nil {
			one.GPUModels = h.GPUModels
		}
		one.GPUs = min(one.GPUs+h.GPUs, model.MaxHostGPUs)
	}
	w.Hosts = nil
	if slots > 0 {
		w.Hosts = []Host{one}
	}
}
