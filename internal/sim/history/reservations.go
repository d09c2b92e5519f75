package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// addReservations takes those that there are now. The cluster keeps none that has ended.
func (r *reader) addReservations(ctx context.Context) error {
	all, err := r.master.Reservations(ctx)
	if err != nil {
		return err
	}
	for _, live := range all {
		reservation := model.Reservation{
			Name: model.ReservationName(live.Name), System: live.System, For: live.For,
			Begin: timeOf(live.Begin), End: timeOf(live.End), MadeAt: timeOf(live.MadeAt),
		}
		if live.Window != "" {
			window, err := model.ParseRecurrence(live.Window)
			if err != nil {
				return fmt.Errorf("reservation %s: %w", live.Name, err)
			}
			reservation.Window = &window
		}
		for _, part := range live.Parts {
			if live.System {
				part.Slots = model.MaxHostSlots // whatever the configuration gives the host
			}
			reservation.Parts = append(reservation.Parts,
				model.Part{Host: model.HostName(part.Host), Slots: part.Slots})
		}
		r.Reservations = append(r.Reservations, reservation)
	}
	return nil
}

// addToReservation passes over one that began after the job did, and so only has the same name as the job's.
func (r *reader) addToReservation(job *sim.Job, rec *record) {
	if rec.reservation == "" || len(job.Tasks) == 0 {
		return
	}
	isIts := func(live model.Reservation) bool { return live.Name == rec.reservation && live.Begin <= rec.started }
	if !slices.ContainsFunc(r.Reservations, isIts) {
		r.Adjusted.Add("It runs outside its advance reservation, which is no longer there", job.Label, len(job.Tasks))
		return
	}
	if job.Request == nil {
		job.Request = new(model.Request)
	}
	job.Request.Reservation = rec.reservation
}
