package depend

import (
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Lookup is what the caller of the core has found out for the dependencies of a request.
type Lookup struct {
	// User is whose jobs the names are of.
	User model.UserName
	// Hidden has the ids that must pass for those of no job.
	Hidden map[model.JobID]bool
	// Ends is of jobs that have finished. It is nil for one of which nothing is known.
	Ends map[model.JobID]*model.Ends
}

// Unready is the error of a request whose dependencies cannot be bound yet. It has accepted nothing, and is to be made
// again with what it lacks. If that is nothing, its names stand for so many jobs that they take several tries.
type Unready struct {
	// LacksNamesOf asks for those of a user's jobs that finished within CLEAN_PERIOD.
	LacksNamesOf model.UserName
	// LacksEnds asks for an entry in Lookup.Ends for each.
	LacksEnds []model.JobID
}

func (*Unready) Error() string { return "the dependencies cannot be bound yet" }

// Named is a job that a name can stand for.
type Named struct {
	Job  model.JobID
	Name string
	// FinishedAt is zero for a live one.
	FinishedAt model.Time
}
