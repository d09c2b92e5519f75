package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// reservations are the advance reservations of one replay, as they were made.
type reservations struct {
	// kept are the workload's, and tried the Setup's.
	kept  []model.Reservation
	tried []triedReservation
}

// reserve is for a cluster that has its hosts.
func (r *replay) reserve() error {
	for _, reservation := range r.workload.Reservations {
		if err := r.keep(reservation); err != nil {
			r.noteProblem(fmt.Sprintf("warning: the reservation %s is left out: %v", reservation.Name, err))
		}
	}
	r.kept = r.madeReservations()
	if err := r.try(); err != nil {
		return fmt.Errorf("the reservation cannot be tried: %w", err)
	}
	for _, reservation := range r.madeReservations()[len(r.kept):] {
		r.tried = append(r.tried, triedReservation{Reservation: reservation})
	}
	return r.postpone()
}

func (r *replay) try() error {
	if r.Reservations == nil {
		return nil
	}
	requests, err := r.Reservations(r.core.Config())
	for i := 0; err == nil && i < len(requests); i++ {
		_, err = r.core.Resources().Reserve(requests[i])
	}
	return err
}

// postpone takes away each kept reservation until the time when it was made, since it binds jobs from then on.
// It has been there so that none that is tried overbooks its slots.
func (r *replay) postpone() error {
	for _, original := range r.workload.Reservations {
		i := slices.IndexFunc(r.kept, func(kept model.Reservation) bool { return kept.Name == original.Name })
		if i < 0 || original.MadeAt <= r.now {
			continue
		}
		if err := r.core.Resources().Unreserve(original.Name); err != nil {
			return err
		}
		r.eventQueue.add(original.MadeAt, func() {
			_ = r.add(r.kept[i]) // it has been applied before
		})
	}
	return nil
}

func (r *replay) add(reservation model.Reservation) error {
	return r.core.Replay([]model.Record{{At: r.now, Event: model.ReservationAdded{Reservation: reservation}}})
}

func (r *replay) madeReservations() (all []model.Reservation) {
	for _, view := range r.core.Query().Reservations() {
		all = append(all, view.Reservation)
	}
	return all
}

// keep gives a reservation its very slots, or as many elsewhere if this cluster has none of its hosts.
func (r *replay) keep(reservation model.Reservation) error {
	isReserved := func(h query.HostView) bool {
		return slices.ContainsFunc(reservation.Parts, func(part model.Part) bool { return part.Host == h.Name })
	}
	if slices.ContainsFunc(r.core.Query().Hosts(), isReserved) {
		reservation.ID = model.ReservationID(len(r.core.Query().Reservations()) + 1)
		return r.add(reservation)
	}
	if reservation.System {
		return errors.New("none of its hosts is simulated")
	}
	n := model.NewReservation{Reservation: reservation, Slots: slotsOf(&reservation)}
	n.Parts = nil
	if n.Window != nil {
		n.Begin = 0
	}
	_, err := r.core.Resources().Reserve(n)
	return err
}

func slotsOf(r *model.Reservation) (slots int32) {
	for _, part := range r.Parts {
		slots += part.Slots
	}
	return slots
}

// keepReservation leaves a job the one that it had only if that has been kept.
func (r *replay) keepReservation(job *model.Job) {
	if job.Request == nil || job.Request.Reservation == "" {
		return
	}
	if !slices.ContainsFunc(r.kept, func(kept model.Reservation) bool { return kept.Name == job.Request.Reservation }) {
		setReservation(job, "")
	}
}

// setReservation gives a job -U, or with "" takes that away.
func setReservation(job *model.Job, reservation model.ReservationName) {
	var request model.Request
	if job.Request != nil {
		request = *job.Request
	}
	request.Reservation = reservation
	job.Request = &request
}
