package service

import (
	"context"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Readiness tells whether all of history has its charges, as it does but for a while after an upgrade.
type Readiness struct {
	settled chan struct{}
	err     error
}

// NewReadiness returns one that has yet to be settled.
func NewReadiness() *Readiness { return &Readiness{settled: make(chan struct{})} }

// Settle is called once, with the reason if history cannot be given its charges.
func (r *Readiness) Settle(err error) {
	r.err = err
	close(r.settled)
}

// AwaitLedger comes before any reading of charges.
func (c *Core) AwaitLedger(ctx context.Context) (err error) {
	throttle.Yield(ctx, func() {
		select {
		case <-c.Ledger.settled:
			err = c.Ledger.err
		case <-ctx.Done():
			err = notCompleted(ctx.Err())
		}
	})
	return err
}

// FiledCharges visits every outcome in history that counts for anything in a period, and some others. Visit may take
// long, and must not keep the outcome.
func (c *Core) FiledCharges(ctx context.Context, since, until model.Time, visit func(*model.Outcome) error) error {
	if err := c.AwaitLedger(ctx); err != nil {
		return err
	}
	return c.Store.Ledger(since, until, func(outcomes []model.Outcome) error {
		throttle.Yield(ctx, func() {})
		if ctx.Err() != nil {
			return api.Errorf(api.Unavailable, "The reading of history was cut short")
		}
		for i := range outcomes {
			if err := visit(&outcomes[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// AllCharges is FiledCharges, and also visits what live runs have been charged so far. The period must be past.
//
// It reads the live runs first. One that ends meanwhile is then in history too, and is passed over there.
func (c *Core) AllCharges(ctx context.Context, since, until model.Time, visit func(*model.Outcome) error) error {
	if err := c.AwaitLedger(ctx); err != nil {
		return err
	}
	type chargeID struct {
		run   model.RunID
		begin model.Time
	}
	seen := map[chargeID]bool{}
	err := c.accrued(ctx, func(o *model.Outcome) error {
		seen[chargeID{o.Run.ID, o.Charge.Begin}] = true
		return visit(o)
	})
	if err != nil {
		return err
	}
	return c.FiledCharges(ctx, since, until, func(o *model.Outcome) error {
		if seen[chargeID{o.Run.ID, o.Charge.Begin}] {
			return nil
		}
		return visit(o)
	})
}

func (c *Core) accrued(ctx context.Context, visit func(*model.Outcome) error) error {
	hosts, err := Ask(ctx, c, func(core *scheduler.Cluster) ([]model.HostName, error) {
		return core.Query().BusyHosts(), nil
	})
	var page []model.Outcome
	for err == nil && len(hosts) > 0 {
		err = c.Do(ctx, func(core *scheduler.Cluster) {
			page, hosts = core.Query().Accrued(page[:0], hosts, BatchSize)
		})
		for i := 0; i < len(page) && err == nil; i++ {
			err = visit(&page[i])
		}
	}
	return err
}
