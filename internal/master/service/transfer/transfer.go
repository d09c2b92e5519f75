// Package transfer brings history in from an lsb.acct, and writes it out as one. It owns the note of which ids are
// for imported jobs.
package transfer

import (
	"context"
	"errors"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

// Notes keeps what is the master's own, as storage.Store does.
type Notes interface {
	Note(name string) ([]byte, error)
	SetNote(name string, value []byte) error
}

// Service answers imports and exports.
type Service struct {
	core  *service.Core
	notes Notes
	// importing is held from the reading of history until what follows from that is durable.
	importing chan struct{}
}

// New returns the service for one term.
func New(core *service.Core, notes Notes) *Service {
	return &Service{core: core, notes: notes, importing: make(chan struct{}, 1)}
}

// Ready comes before an Export, so that a refusal can be told before the answer begins.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.core.AwaitLedger(ctx); err != nil {
		return err
	}
	return s.core.Confirm(ctx)
}

// BetweenImports finishes any merge that was cut short, and then calls change, while no import goes on. It is for what
// takes from history, on which an import must be able to rely from its reading to its round.
func (s *Service) BetweenImports(ctx context.Context, change func() error) error {
	return s.alone(ctx, func(ctx context.Context) error {
		return errors.Join(s.finishMerges(ctx), change())
	})
}

// alone lets one import go on at a time. One that has begun is seen through, or the next could miss its round.
func (s *Service) alone(ctx context.Context, do func(context.Context) error) (err error) {
	const patience = 30 * time.Second
	throttle.Yield(ctx, func() {
		select {
		case s.importing <- struct{}{}:
		case <-time.After(patience):
			err = api.Errorf(api.Unavailable, "Request not completed: history is being imported or pruned")
		}
	})
	if err != nil {
		return err
	}
	defer func() { <-s.importing }()
	return do(context.WithoutCancel(ctx))
}
