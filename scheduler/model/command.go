package model

import (
	"slices"
)

// Actor is who asks for something. Only an administrator may touch others' jobs.
type Actor struct {
	User UserName
	// Admin is of the whole cluster. The configuration names those of queues.
	Admin bool
}

// Administers reports whether the actor may control the queue and its jobs.
func (a Actor) Administers(q *Queue) bool { return a.Admin || slices.Contains(q.Admins, a.User) }

// Target is a job's live elements or, if Elements is not empty, those among them.
type Target struct {
	Job      JobID
	Elements IndexSet
}

// QueueAction is something that an administrator does to a queue.
type QueueAction uint8

// The actions. A closed queue takes no jobs, and an inactive one starts none.
const (
	OpenQueue QueueAction = iota + 1
	CloseQueue
	ActivateQueue
	InactivateQueue
)

// NewReservation asks for an advance reservation.
type NewReservation struct {
	// Reservation gets its ID and Parts, and a Name and a Begin if it has none.
	Reservation
	// Slots is how many, unless it is a System one.
	Slots int32
	// Request says on which hosts, by their names and by a select section.
	Request Request
}

// PollResult is what came of running a consumable's Poll.
type PollResult struct {
	Resource ResourceName
	Poll     Poll
	// Began is when the command was started. Failure is empty if it printed Free.
	Began   Time
	Free    Amount
	Failure string
}

// LaunchResult is a provider's word on one instance of a batch.
type LaunchResult struct {
	ID      InstanceID
	Machine string
	// Error, if set, says that there is no machine.
	Error      string
	NoCapacity bool
	// Throttled says that the Error is no fault of the market, so the same may be ordered again.
	Throttled bool
}
