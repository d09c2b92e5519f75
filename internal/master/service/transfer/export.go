package transfer

import (
	"context"
	"io"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Export writes the records of the ends that the master heard of in a period. Those of a run whose charge was split all
// go with its end, since only then are they sure to be in history. So adjoining periods have each record once.
func (s *Service) Export(ctx context.Context, since, until time.Time, to io.Writer) error {
	period := ledger.Period{Since: model.TimeOf(since), Until: model.TimeOf(until)}
	lines := acct.NewWriter(to)
	return s.core.FiledCharges(ctx, period.Since, period.Until, func(o *model.Outcome) error {
		if o.Sequel == model.Continued || !period.Has(o.HeardAt()) {
			return nil
		}
		earlier, err := s.earlierCharges(o)
		for i := 0; i < len(earlier) && err == nil; i++ {
			err = lines.Write(&earlier[i])
		}
		if err != nil {
			return err
		}
		return lines.Write(o)
	})
}

// earlierCharges takes the last outcome of a run.
func (s *Service) earlierCharges(last *model.Outcome) (earlier []model.Outcome, _ error) {
	run := &last.Run
	isWhole := run.Requeued != model.EndedByItself && last.Charge.Begin == max(run.Launch.At, run.AssignedAt)
	if !last.Unstarted.Empty() || last.Charge.IsFirst || isWhole {
		return nil, nil
	}
	err := s.core.Store.Interim(run.ID.Job, run.ID.Index, run.ID.Index, func(o *model.Outcome) error {
		if o.Sequel == model.Continued && o.Run.ID == run.ID {
			earlier = append(earlier, *o)
		}
		return nil
	})
	return earlier, err
}
