package jobs

import (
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
func (act action) inPieces() action { return act.inSteps(false) }

// inPiecesAndThenWhole is inPieces for a change, which the array itself is to have too.
func (act action) inPiecesAndThenWhole() action { return act.inSteps(true) }

func (act action) inSteps(thenWhole bool) action {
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
			if thenWhole {
				rest = append(rest, targets[0])
			}
			results = nil
		}
		done, err := act(c, rest[:1])
		rest = rest[len(done):]
		results = append(results, done...)
		if thenWhole && slices.ContainsFunc(done, isRefusal) {
			rest = nil // the others would fare alike
		}
		if err != nil || len(rest) > 0 {
			return nil, err
		}
		return []error{resultOfPieces(results)}, nil
	}
}

// isRefusal is false of a piece that had nothing to act on.
func isRefusal(result error) bool {
	idle := []api.Code{api.NoSuchJob, api.NotStarted, api.NotSuspended}
	return result != nil && !slices.Contains(idle, api.CodeOf(result)) && !errors.Is(result, errOtherState)
}

// resultOfPieces passes over a piece that had nothing to act on, if another had.
func resultOfPieces(results []error) error {
	if i := slices.IndexFunc(results, isRefusal); i >= 0 {
		return results[i]
	} else if slices.Contains(results, nil) {
		return nil
	}
	return results[0]
}
