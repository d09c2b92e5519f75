package sim

import (
	"slices"
	"sync"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// triedReservation is one that no job can have named. Since -U keeps a job from all other slots, its users are taken
// to give that only to a job which then starts at once, whether the job is new or has been waiting. It cannot be
// changed once an element runs, so an array that does not fit as a whole goes where more slots are free.
type triedReservation struct {
	model.Reservation
	// candidates are the jobs of its users, the next to be looked at first. Some may have begun.
	candidates []*submission
}

func (r *replay) noteCandidate(s *submission, accepted *model.Job) {
	if accepted.Request != nil && accepted.Request.Reservation != "" {
		return
	}
	for i := range r.tried {
		if t := &r.tried[i]; !t.System && t.IsFor(s.User, r.core.Config()) && s.MinSlots <= slotsOf(&t.Reservation) {
			t.candidates = append(t.candidates, s)
		}
	}
}

// slots are those of all its elements.
func (s *submission) slots() int { return int(s.MinSlots) * len(s.Tasks) }

// useTried moves waiting jobs into the free slots of the tried reservations, and out again if they do not start.
func (r *replay) useTried() {
	var moved []*submission
	for i := range r.tried {
		if t := &r.tried[i]; len(t.candidates) > 0 && t.Occurrence(r.now.Std().In(r.workload.Zone)).Covers(r.now) {
			moved = append(moved, r.fill(t)...)
		}
	}
	if len(moved) == 0 {
		return
	}
	r.settle()
	for _, s := range moved {
		if s.firstStart() == 0 {
			r.move(s, "")
		}
	}
}

// fill returns the jobs that it has moved in. Each that it looks at goes to the back, so that none keeps others out.
func (r *replay) fill(t *triedReservation) (moved []*submission) {
	const mostInVain = 100
	free := r.freeSlots(t.Name)
	reserved := free
	elsewhere := sync.OnceValue(func() int { return r.freeSlotsOfHosts() - reserved })
	inVain := 0
	for left := len(t.candidates); left > 0 && free > 0 && inVain < mostInVain; left-- {
		s := t.candidates[0]
		t.candidates = t.candidates[1:]
		if s.firstStart() != 0 || !r.core.Query().IsLive(s.ID) {
			continue
		}
		t.candidates = append(t.candidates, s)
		pays := s.slots() <= free || int(s.MinSlots) <= free && free > elsewhere()
		if !pays || !r.isReady(s) || !r.move(s, t.Name) {
			inVain++
			continue
		}
		free -= s.slots()
		moved = append(moved, s)
	}
	return moved
}

func (r *replay) freeSlots(name model.ReservationName) int {
	views := r.core.Query().Reservations()
	view := &views[slices.IndexFunc(views, func(v query.ReservationView) bool { return v.Name == name })]
	free := slotsOf(&view.Reservation)
	for _, used := range view.Used {
		free -= used
	}
	return int(free)
}

func (r *replay) freeSlotsOfHosts() (free int) {
	for _, h := range r.core.Query().Hosts() {
		if h.Connected && h.Closure == nil {
			free += max(0, h.Capacity-h.InUse.Running-h.InUse.Suspended)
		}
	}
	return free
}

// isReady reports whether a live job waits only for room, and has no reservation.
func (r *replay) isReady(s *submission) bool {
	view := r.core.Query().JobsByID([]model.Target{{Job: s.ID}}, false, 1)[0]
	request := view.Job.Request
	return view.Unmet.Empty() && s.BeginAt <= r.now && (request == nil || request.Reservation == "")
}

// move is bmod -U, or with "" bmod -Un. It reports whether that was accepted.
func (r *replay) move(s *submission, to model.ReservationName) bool {
	edit := func(job *model.Job) error {
		setReservation(job, to)
		return nil
	}
	m := scheduler.Modification{Target: model.Target{Job: s.ID}, Edit: edit}
	return r.core.Modify(model.Actor{User: s.User}, m) == nil
}
