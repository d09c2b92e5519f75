package jobs

import (
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// A host tells of a start within a second, unless it is silent or the job is in its pre-execution command.
	stagedPatience = 3 * time.Second
	stagedPoll     = 50 * time.Millisecond
)

// errInDoubt has a step taken again after stagedPoll.
var errInDoubt = api.Errorf(api.NotStarted, "A staged run may or may not have started")

// onceUnstaged is for an action that treats started jobs and waiting ones differently. It first has staged runs become
// one or the other.
func (act action) onceUnstaged(by model.Actor) action {
	var giveUp time.Time
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		if !c.HasStaged() || !giveUp.IsZero() && time.Now().After(giveUp) {
			return act(c, targets)
		}
		if !c.Unstage(by, targets[0]) {
			return act(c, targets[:1])
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(stagedPatience)
		}
		return nil, errInDoubt
	}
}
