package jobs

import (
	"cmp"
	"errors"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// runsPerPiece is how many runs of one array a step may act on.
const runsPerPiece = service.BatchSize

// inPieces has an action take an array with very many runs in several steps.
func (act action) inPieces() action {
	var rest []model.Target
	var results []error
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		if len(rest) == 0 {
			targets = targets[:min(len(targets), service.StepSize)]
			isLarge := func(t model.Target) bool { return c.Query().RunCount(t.Job) > runsPerPiece }
			switch large := slices.IndexFunc(targets, isLarge); {
			case large < 0:
				return act(c, targets)
			case large > 0:
				return act(c, targets[:large])
			}
			rest = c.Query().Pieces(targets[0], runsPerPiece)
			results = nil
		}
		done, err := act(c, rest[:1])
		rest = rest[len(done):]
		results = append(results, done...)
		if err != nil || len(rest) > 0 {
			return nil, err
		}
		return []error{resultOfPieces(results)}, nil
	}
}

// resultOfPieces passes over a piece that had nothing to act on, if another had.
func resultOfPieces(results []error) error {
	idle := []api.Code{api.NoSuchJob, api.NotStarted, api.NotSuspended}
	refusals := slices.DeleteFunc(slices.Clone(results), func(err error) bool {
		return slices.Contains(idle, api.CodeOf(err)) || errors.Is(err, errOtherState)
	})
	if len(refusals) == 0 {
		return results[0]
	}
	return cmp.Or(refusals...)
}
