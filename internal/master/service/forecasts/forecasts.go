// Package forecasts makes them when somebody asks, one at a time, and shares each between all who ask.
//
// The core only copies itself, a slice at a time. All else happens on another goroutine, within a budget of time.
package forecasts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// mostTime is how long a forecast runs ahead for, once its copy has been opened.
	mostTime = time.Second
	// freshFor is how long one is as good as new if nothing has happened, and keptFor how long it is given out at all.
	freshFor, keptFor = 5 * time.Second, time.Minute
	// patience is how long a caller waits for a new one. Nobody waits out the rest after one that was not quick.
	patience, quick = 3 * time.Second, 50 * time.Millisecond
)

// Service is for one term.
type Service struct {
	core *service.Core
	log  *slog.Logger
	past *past
	// rounds counts those that have changed anything.
	rounds atomic.Uint64

	// turn is held from the beginning of a copy until nothing needs that.
	turn           *semaphore.Weighted
	shared, trials budget
	wanted         chan struct{}

	mu     sync.Mutex
	latest *edition
	// users have a budget each, so that one who tries often keeps only themselves waiting.
	users map[model.UserName]budget
	// published is closed when latest is replaced.
	published chan struct{}
}

// edition is a forecast that is shared.
type edition struct {
	*forecast.Forecast
	rounds uint64
	took   time.Duration
}

// New returns one that gives no forecast until it is Run.
func New(core *service.Core, log *slog.Logger) *Service {
	return &Service{
		core: core, log: log, past: newPast(core.Store), turn: semaphore.NewWeighted(1),
		shared: newBudget(ownShare), trials: newBudget(trialsShare), users: map[model.UserName]budget{},
		wanted: make(chan struct{}, 1), published: make(chan struct{}),
	}
}

// Observe takes in a durable round.
func (s *Service) Observe(r *pipeline.Released) {
	if len(r.Records) > 0 {
		s.rounds.Add(1)
		s.past.Learn(r.Outcomes)
	}
}

// Expect says how long a job's elements run, and needs no forecast.
func (s *Service) Expect(j *model.Job) forecast.Expectation {
	_ = s.past.recallOnce() // without that it still knows what has ended since
	return s.past.Expect(s.core.Config(), j)
}

// Run makes the forecasts that are shared, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var expiry <-chan time.Time
	for {
		select {
		case <-s.wanted:
			s.publish(s.makeEdition(ctx))
			expiry = time.After(keptFor)
		case <-expiry:
			s.publish(nil)
		case <-ctx.Done():
			return
		}
	}
}

// makeEdition returns nil if it fails.
func (s *Service) makeEdition(ctx context.Context) *edition {
	e := new(edition)
	var err error
	e.took, err = s.inTurn(ctx, s.shared, func(p *pacer) (err error) {
		e.rounds = s.rounds.Load()
		e.Forecast, err = s.forecast(ctx, p, func(*forecast.Trial) error { return nil })
		return err
	})
	if err == nil {
		return e
	}
	if ctx.Err() == nil {
		s.log.Error("making a forecast", "error", err)
	}
	return nil
}

func (s *Service) publish(e *edition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = e
	select {
	case <-s.wanted: // those for whom this one will not do ask again
	default:
	}
	close(s.published)
	s.published = make(chan struct{})
}

func (s *Service) current() (_ *edition, replaced <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest, s.published
}

func (s *Service) wantOtherThan(e *edition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == e {
		select {
		case s.wanted <- struct{}{}:
		default:
		}
	}
}

// Latest returns a forecast that knows of all which the caller has seen of the core, if one can be had soon.
// Otherwise it returns the last that was made, or nil.
func (s *Service) Latest(ctx context.Context) (f *forecast.Forecast) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	rounds := s.rounds.Load()
	for {
		e, replaced := s.current()
		if e != nil {
			f = e.Forecast
		}
		if ctx.Err() != nil || e != nil && e.rounds >= rounds && time.Since(e.At.Std()) < freshFor {
			return f
		}
		s.wantOtherThan(e)
		if e != nil && e.took > quick && time.Since(e.At.Std()) < ownShare*e.took {
			return f
		}
		throttle.Yield(ctx, func() {
			select {
			case <-replaced:
			case <-ctx.Done():
			}
		})
	}
}

// Try makes a forecast of its own for a user, who may first submit jobs to it. That waits for its turn.
// Meanwhile the user's other queries go on, so prepare must use the context that it is given.
func (s *Service) Try(
	ctx context.Context, user model.UserName, prepare func(context.Context, *forecast.Trial) error,
) (f *forecast.Forecast, err error) {
	err = throttle.Together(ctx, func(ctx context.Context) error {
		_, err := s.budgetOf(user).spend(ctx, func() (time.Duration, error) {
			return s.inTurn(ctx, s.trials, func(p *pacer) (err error) {
				f, err = s.forecast(ctx, p, func(t *forecast.Trial) error { return prepare(ctx, t) })
				return err
			})
		})
		return err
	})
	return f, err
}

func (s *Service) budgetOf(user model.UserName) budget {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.users[user]; !known {
		s.users[user] = newBudget(ownShare)
	}
	return s.users[user]
}

func (s *Service) inTurn(ctx context.Context, b budget, do func(*pacer) error) (time.Duration, error) {
	return b.spend(ctx, func() (time.Duration, error) {
		if err := s.turn.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		defer s.turn.Release(1)
		p := newPacer(s.core.Pipeline.Behind)
		p.pause()
		err := do(p)
		return p.worked(), err
	})
}

func (s *Service) forecast(
	ctx context.Context, p *pacer, prepare func(*forecast.Trial) error,
) (_ *forecast.Forecast, err error) {
	// A copy that was left unfinished would go on growing.
	copied, err := s.copyCore(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	// The core stops at any contradiction. In a copy, that need cost no more than the forecast.
	defer func() {
		if fault := recover(); fault != nil {
			s.log.Error("a forecast has met a fault", "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("it has met a fault: %v", fault)
		}
	}()
	if err := errors.Join(s.past.recallOnce(), s.past.recallArrays(copied.Jobs)); err != nil {
		s.log.Error("reading run times from history", "error", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	enough := time.Duration(math.MaxInt64)
	trial, err := forecast.NewTrial(copied, s.past.RunTimes, func() {
		p.pause()
		if p.worked() > enough {
			stop()
		}
	})
	if err != nil {
		return nil, err
	}
	if err := prepare(trial); err != nil {
		return nil, err
	}
	enough = p.worked() + mostTime
	return trial.Forecast(ctx), nil
}

func (s *Service) copyCore(ctx context.Context) (copied *scheduler.Copy, err error) {
	for whole := false; !whole && err == nil; {
		err = s.core.Pipeline.Insist(ctx, func(c *scheduler.Cluster) {
			if copied == nil {
				copied = c.BeginCopy(forecast.MostWaiting)
			}
			whole = copied.Continue(2 * service.BatchSize)
		})
	}
	return copied, err
}
