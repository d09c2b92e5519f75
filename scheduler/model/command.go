package model

import (
	"slices"
	"strings"
)

// Actor is who asks for something. Only an administrator may touch others' jobs.
type Actor struct {
	User UserName
	// Admin is of the whole cluster. The configuration names those of queues.
	Admin bool
}

// Administers reports whether the actor may control the queue and its jobs.
func (a Actor) Administers(q *Queue) bool { return a.Admin || slices.Contains(q.Admins, a.User) }

// Oversees reports whether an actor may control a job of a queue, whoever's it is.
func (c *Config) Oversees(a Actor, j *Job, q *Queue) bool {
	return a.Administers(q) || c.Leads(a.User, j.User, j.Group)
}

// Leads reports whether an administrator of a group has a say over a user's job. One that names a group, as by bsub -G,
// is of that and of those that hold it. Any other is of all that list its user.
func (c *Config) Leads(admin, user UserName, named GroupName) bool {
	for i := range c.Groups {
		g := &c.Groups[i]
		if g.Admins != nil && g.Admins.Has(admin) && (named == "" && !g.AllBut && g.Has(user) || c.Holds(g, named)) {
			return true
		}
	}
	return false
}

// Holds reports whether a group is the one named, or has that among its members at any depth.
func (c *Config) Holds(g *Group, inner GroupName) bool {
	return g != nil && inner != "" && (g.Name == inner || slices.ContainsFunc(g.Written, func(member string) bool {
		name, isGroup := strings.CutSuffix(member, "/")
		return isGroup && c.Holds(c.Group(GroupName(name)), inner)
	}))
}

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
