package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// errNotCopied is of a submission that depends on a live job which the copy lacks, and has no other fault.
var errNotCopied = errors.New("a job that it depends on is not in the copy")

// TestSubmission submits to a copy of the cluster, and says when and where the jobs start there.
func (s *Service) TestSubmission(
	ctx context.Context, caller service.Caller, in api.Submission,
) (api.TestResult, error) {
	requests := convert.RequestReader{Config: s.core.Config()}
	if err := s.checkSubmitter(caller, requests.Config); err != nil {
		return api.TestResult{}, err
	}
	submission, err := s.readSubmission(ctx, caller, in, &requests)
	if err != nil {
		return api.TestResult{}, err
	}
	submission.Request = ""
	submission.Blobs = nil

	var unfit []unschedulable
	var refusal error
	f, err := s.forecasts.Try(ctx, submission.User, func(ctx context.Context, t *forecast.Trial) error {
		var receipt model.Receipt
		receipt, refusal = s.submitTo(ctx, t, submission)
		unfit = findUnschedulable(t.Cluster(), submission.Jobs, receipt)
		return refusal
	})
	switch {
	case errors.Is(err, errNotCopied):
	case refusal != nil:
		return api.TestResult{}, service.APIError(refusal)
	case err != nil:
		return api.TestResult{}, api.Errorf(api.Unavailable, "No forecast could be made: %v", err)
	}
	if err := s.checkQuota(ctx, submission); err != nil {
		return api.TestResult{}, err
	}

	var result api.TestResult
	for _, n := range submission.Jobs {
		result.Jobs = append(result.Jobs, s.describeTested(caller, f, n.Job))
	}
	warnOfSignals(&requests, submission.Jobs)
	result.Warnings = requests.Warnings
	for _, u := range unfit {
		result.Warnings = append(result.Warnings, u.about("such a job"))
	}
	return result, nil
}

// submitTo is untilReady for a copy, to which a live job that it lacks looks like a finished one.
func (s *Service) submitTo(ctx context.Context, t *forecast.Trial, in scheduler.Submission) (model.Receipt, error) {
	for {
		receipt, err := t.Submit(in)
		unready, isUnready := errors.AsType[*depend.Unready](err)
		if !isUnready {
			return receipt, err
		}
		if unready.LacksNamesOf != "" {
			names, err := s.allNames(ctx, in.User)
			if err != nil {
				return receipt, err
			}
			t.Cluster().Dependencies().RecallNames(in.User, names, true)
		}
		finished, err := s.notLive(ctx, slices.Compact(slices.Sorted(slices.Values(unready.LacksEnds))))
		if len(finished) == 0 && len(unready.LacksEnds) > 0 {
			return receipt, cmp.Or(err, errNotCopied)
		} else if err := cmp.Or(err, s.recallEnds(in.Lookup, finished)); err != nil {
			return receipt, err
		}
	}
}

// allNames returns the jobs that a user's names can stand for, the live ones as if they had just finished.
// It reads history last, so one that finishes meanwhile is not missed.
func (s *Service) allNames(ctx context.Context, user model.UserName) (names []depend.Named, _ error) {
	var after model.JobID
	for more := true; more; {
		batch, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]depend.Named, error) {
			return c.Dependencies().LiveNames(user, after, service.BatchSize), nil
		})
		if err != nil {
			return nil, err
		}
		now := model.TimeOf(time.Now())
		for _, n := range batch {
			n.FinishedAt = now
			names = append(names, n)
			after = n.Job
		}
		more = len(batch) == service.BatchSize
	}
	finished, err := s.finishedNames(user)
	return append(names, finished...), err
}

func (s *Service) notLive(ctx context.Context, ids []model.JobID) (found []model.JobID, _ error) {
	for batch := range slices.Chunk(ids, service.BatchSize) {
		err := s.core.Do(ctx, func(c *scheduler.Cluster) {
			found = append(found, slices.DeleteFunc(batch, c.Query().IsLive)...)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// checkQuota asks the core itself, since a copy may lack some of the jobs that count.
func (s *Service) checkQuota(ctx context.Context, in scheduler.Submission) error {
	elements := 0
	for _, n := range in.Jobs {
		elements += n.Elements.Len()
	}
	_, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (struct{}, error) {
		return struct{}{}, c.CheckQuota(in.User, elements)
	})
	return err
}

// describeTested takes nil for no forecast.
func (s *Service) describeTested(caller service.Caller, f *forecast.Forecast, j *model.Job) api.TestedJob {
	if f == nil {
		return api.TestedJob{Forecast: api.Forecast{Start: api.Moment{Outlook: api.OutlookNone}}}
	}
	start := f.FirstStart(j.ID)
	if start.Outlook != forecast.Expected && j.Dependency != nil && namesUncovered(f, &j.Dependency.Condition) {
		start = forecast.Moment{}
	}
	// Its id is only the copy's, and a real array may have it by now.
	unnumbered := *j
	unnumbered.Array = nil
	return api.TestedJob{
		Queue:    string(j.Queue),
		Forecast: api.Forecast{At: f.At.Std(), Start: s.listing.DescribeMoment(caller, start)},
		RunTime:  forecasts.DescribeRunTime(s.forecasts.Expect(&unnumbered).After(0)),
	}
}

// namesUncovered reports whether a condition is about a job that the forecast could not follow.
func namesUncovered(f *forecast.Forecast, c *model.Condition) bool {
	if c.Connective == model.Leaf {
		return f.End(c.Test.Job).Outlook == forecast.NotCovered
	}
	return slices.ContainsFunc(c.Operands, func(operand model.Condition) bool { return namesUncovered(f, &operand) })
}
