package listing

import (
	"context"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Usage adds up what jobs have had in a period, for a query that has been checked and has its times.
func (s *Service) Usage(ctx context.Context, caller service.Caller, q api.UsageQuery) (api.Usage, error) {
	// A report may have many rows, so each user has one made at a time.
	const usualBytes = 4 << 20
	if err := throttle.Enlarge(ctx, usualBytes); err != nil {
		return api.Usage{}, err
	}
	config := s.core.Config()
	v := newViewer(config, caller)
	if now := time.Now(); q.Until.After(now) {
		q.Until = now
	}
	report := ledger.NewReport(q, config.Prices)
	period := report.Period()
	err := s.core.AllCharges(ctx, period.Since, period.Until, func(o *model.Outcome) error {
		if v.seesCharge(o) {
			report.Add(o)
		}
		return nil
	})
	return report.Usage(), err
}
