package supervisor

import (
	"fmt"
	"os"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/nvidia"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// CPUs change hands with the supervisor locked, in the order of the master's orders. So a job gets those of the victim
// that was suspended just before. Each attempt then moves its own processes.

// seat is where a pinned run should be. The supervisor's lock guards it.
type seat struct {
	pin   pinning.Pin
	moved *mailbox.Box[struct{}]
}

// pin is for an attempt that has yet to begin.
func (s *supervisor) pin(a *attempt, pin pinning.Pin) {
	if pin.Count > 0 {
		a.seat = &seat{pin: pin, moved: mailbox.New[struct{}]()}
		s.seatAgain(a)
		a.entry.Pin = new(a.seat.pin)
	}
}

// restorePin moves nobody, since the run may be suspended. The master will say so.
func (s *supervisor) restorePin(a *attempt) {
	if pin := a.entry.Pin; pin != nil {
		a.seat = &seat{pin: *pin, moved: mailbox.New[struct{}]()}
		s.pins.Restore(a.id, *pin)
	}
}

func (s *supervisor) seatAgain(a *attempt) {
	for run, pin := range s.pins.Take(a.id, a.seat.pin) {
		seat := s.attempts[run].seat
		seat.pin = pin
		seat.moved.Put()
	}
}

// followOrder has a run give its CPUs back while it is suspended.
func (s *supervisor) followOrder(a *attempt, kind model.OrderKind) {
	switch {
	case a.seat == nil:
	case kind == model.OrderSuspend:
		s.pins.Drop(a.id)
	case kind == model.OrderResume && !s.pins.Has(a.id):
		s.seatAgain(a)
	}
}

// moves returns nil for a run that is not pinned.
func (a *attempt) moves() <-chan struct{} {
	if a.seat == nil {
		return nil
	}
	return a.seat.moved.Ready()
}

// move takes the run's processes to its seat, if it has one.
func (a *attempt) move() {
	if a.seat == nil {
		return
	}
	var pin pinning.Pin
	a.locked(func() { pin = a.seat.pin })
	if pin.CPUs.String() == a.entry.Pin.CPUs.String() {
		return
	}
	a.entry.Pin = &pin
	_ = a.journal.Write(a.entry) // at worst a later supervisor takes it to be where it was
	family := &a.entry.Family
	if family.Cgroup.CPUSet == "" {
		family.KeepTo(&a.processes, pin.CPUs)
	} else if err := family.Cgroup.KeepTo(pin.CPUs.String()); err != nil {
		a.log.Warn("moving a job to other CPUs", "run", a.id, "error", err)
	}
}

// confine keeps a run's new cgroup to its CPUs and GPUs, as far as the host allows.
func (a *attempt) confine(run *launch.Run) error {
	if run.Cgroup.CPUSet != "" {
		if err := run.Cgroup.KeepTo(run.CPUs.String()); err != nil {
			return fmt.Errorf("keeping the job to its CPUs: %w", err)
		}
	}
	if !run.HasGPUs || !run.Settings.Execution.Enforced.GPUs {
		return nil
	}
	err := run.Cgroup.Deny(nvidia.Major, nvidia.OtherMinors(os.DirFS("/"), run.GPUs()))
	run.SeesOnlyOwnGPUs = err == nil
	// One that is not root runs only its own user's jobs.
	if err != nil && os.Geteuid() == 0 {
		return fmt.Errorf("keeping the job to its GPUs, as LSB_RESOURCE_ENFORCE asks: %w", err)
	}
	return nil
}
