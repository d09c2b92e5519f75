package jobs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func parseDependency(text api.Text) (*depend.Expression, *api.Error) {
	expression, err := depend.Parse(string(text))
	if err != nil {
		return nil, api.Errorf(api.BadDependency, "%.100s: Dependency condition syntax error: %v", text, err)
	}
	return expression, nil
}

// lookUp begins what the core must be told of the jobs that the caller's dependencies name.
func (s *Service) lookUp(
	ctx context.Context, caller service.Caller, expressions ...*depend.Expression,
) (l depend.Lookup, err error) {
	l = depend.Lookup{User: model.UserName(caller.User), Ends: map[model.JobID]*model.Ends{}}
	if len(expressions) == 0 || !s.listing.HidesJobs(caller) {
		return l, nil
	}
	var ids []model.JobID
	for _, e := range expressions {
		for _, ref := range e.Refs() {
			ids = append(ids, ref.ID)
		}
	}
	l.Hidden, err = s.listing.Hidden(ctx, caller, ids)
	return l, err
}

// untilReady is InSlices, for steps with dependencies. It gives the core what that lacks, and takes the step again.
func (s *Service) untilReady(
	ctx context.Context, l depend.Lookup, step func(*scheduler.Cluster) (done bool, _ error),
) error {
	for {
		var unready *depend.Unready
		err := s.core.InSlices(ctx, func(c *scheduler.Cluster) (bool, error) {
			// A name stands for all of a pack, or for none of it.
			if l.User != "" && c.LetEnterFor(model.Actor{User: l.User}, service.StepSize) {
				return false, nil
			}
			done, err := step(c)
			if errors.As(err, &unready) {
				return true, nil
			}
			return done, err
		})
		if err != nil || unready == nil {
			return err
		}
		if unready.LacksNamesOf != "" {
			err = s.recallNames(ctx, unready.LacksNamesOf)
		}
		if err := cmp.Or(err, s.recallEnds(l, unready.LacksEnds)); err != nil {
			return err
		}
	}
}

// recallNames gives the core the user's finished jobs. It keeps those that finish once it has asked, so none is missed.
func (s *Service) recallNames(ctx context.Context, user model.UserName) error {
	// Several of the user's requests may wait for one recall, and none may hold their lane meanwhile.
	return throttle.Together(ctx, func(ctx context.Context) error {
		_, err, _ := s.recalls.Do(string(user), func() (any, error) {
			return struct{}{}, s.sendNames(context.WithoutCancel(ctx), user)
		})
		return err
	})
}

func (s *Service) sendNames(ctx context.Context, user model.UserName) error {
	rest, err := s.finishedNames(user)
	for last := false; err == nil && !last; {
		batch := rest[:min(len(rest), service.BatchSize)]
		rest = rest[len(batch):]
		last = len(rest) == 0
		err = s.core.Do(ctx, func(c *scheduler.Cluster) { c.Dependencies().RecallNames(user, batch, last) })
	}
	return err
}

// finishedNames returns by rising id the user's jobs with a name that had an outcome within CLEAN_PERIOD.
func (s *Service) finishedNames(user model.UserName) ([]depend.Named, error) {
	latest := map[model.JobID]depend.Named{}
	since := model.TimeOf(time.Now().Add(-s.core.Config().CleanPeriod))
	err := s.core.Store.FinishedSince(since, user, func(id model.JobID, name string, at model.Time) {
		latest[id] = depend.Named{Job: id, Name: name, FinishedAt: at}
	})
	maps.DeleteFunc(latest, func(_ model.JobID, n depend.Named) bool { return n.Name == "" })
	return slices.SortedFunc(maps.Values(latest), func(a, b depend.Named) int { return cmp.Compare(a.Job, b.Job) }), err
}

func (s *Service) recallEnds(l depend.Lookup, ids []model.JobID) (err error) {
	for _, id := range ids {
		if _, sought := l.Ends[id]; !sought && err == nil {
			l.Ends[id], err = s.endsOf(id)
		}
	}
	return err
}

// endsOf returns nil for a job that history does not have.
func (s *Service) endsOf(id model.JobID) (ends *model.Ends, err error) {
	err = s.core.Outcomes(model.Target{Job: id}, func(o *model.Outcome) error {
		if ends == nil {
			ends = new(model.Ends)
		}
		ends.Add(service.ElementsOf(o), o.Exit)
		return nil
	})
	return ends, err
}

// AwaitCondition waits until a dependency holds, or never can.
func (s *Service) AwaitCondition(
	ctx context.Context, caller service.Caller, in api.Condition,
) (api.ConditionResult, error) {
	expression, refusal := parseDependency(in.Dependency)
	if refusal != nil {
		return api.ConditionResult{}, refusal
	}
	lookup, err := s.lookUp(ctx, caller, expression)
	if err != nil {
		return api.ConditionResult{}, err
	}
	var result api.ConditionResult
	answered := make(chan struct{}, 1)
	answer := func(met bool) {
		result.Met = met
		answered <- struct{}{}
	}
	stop := func() {} // is set and called only with the core
	defer func() {
		// It fails only if the core has gone, and the wait with it.
		_ = s.core.Pipeline.Post(context.WithoutCancel(ctx), func(*scheduler.Cluster) { stop() }, nil)
	}()
	err = s.untilReady(ctx, lookup, func(c *scheduler.Cluster) (bool, error) {
		giveUp, err := c.Dependencies().Await(expression, lookup, answer)
		if err == nil {
			stop = giveUp
		}
		return true, err
	})
	if err != nil {
		return api.ConditionResult{}, err
	}
	if len(answered) == 0 {
		err = awaitChange(ctx, answered)
	}
	// The answer may have come in a round that is not yet durable.
	if err := cmp.Or(err, s.core.Confirm(ctx)); err != nil {
		return api.ConditionResult{}, err
	}
	return result, nil
}
