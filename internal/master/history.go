package master

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
	"github.com/scoria-sched/scoria/storage"
)

// beginCharging enters in the ledger the earlier runs of the live elements of a store of format 1. It must come before
// the core decides anything, after which the core files each run itself.
func beginCharging(store *storage.Store, core *scheduler.Cluster) error {
	if needed, err := store.NeedsBeginCharging(); err != nil || !needed {
		return err
	}
	var interim []model.Outcome
	for after := model.JobID(0); ; {
		var page []query.JobView
		page, after = core.Query().Jobs(query.JobQuery{}, after, math.MaxInt16)
		for i := range page {
			view := &page[i]
			for r := range view.Runs {
				interim = append(interim, ledger.EarlierRuns(view.Job, view.Runs[r].ID.Index, view.Runs[r].Notes)...)
			}
			for _, retry := range view.Retries {
				interim = append(interim, ledger.EarlierRuns(view.Job, retry.Index, retry.Notes)...)
			}
		}
		if after == 0 {
			break
		}
	}
	attribute(core, interim)
	return store.BeginCharging(interim)
}

func attribute(core *scheduler.Cluster, outcomes []model.Outcome) {
	for i := range outcomes {
		core.Attribute(&outcomes[i])
	}
}

// keepHistory gives all of it its charges, and then prunes it until ctx ends.
func (l *leader) keepHistory(ctx context.Context) error {
	err := l.chargeHistory(ctx)
	if err != nil && ctx.Err() == nil {
		l.Log.Error("entering history in the ledger", "error", err)
		err = fmt.Errorf("the ledger lacks some of history: %w", err)
	}
	l.core.Ledger.Settle(err)
	return l.pruneHistory(ctx)
}

func (l *leader) chargeHistory(ctx context.Context) (err error) {
	charge := func(page []storage.UnchargedEntry) error {
		for i := range page {
			for o := range page[i].Outcomes {
				page[i].Interim = append(page[i].Interim, ledger.ChargeByNotes(&page[i].Outcomes[o])...)
			}
		}
		return l.pipeline.Insist(ctx, func(core *scheduler.Cluster) {
			for i := range page {
				attribute(core, page[i].Outcomes)
				attribute(core, page[i].Interim)
			}
		})
	}
	for done := false; !done && err == nil; {
		if err = ctx.Err(); err == nil {
			done, err = l.store.ChargeMore(charge)
		}
	}
	return err
}

// pruneHistory drops what is older than HISTORY_PERIOD, until ctx ends.
func (l *leader) pruneHistory(ctx context.Context) error {
	live := func(jobs []model.JobID) (map[model.JobID]bool, error) {
		isLive := map[model.JobID]bool{}
		return isLive, l.pipeline.Insist(ctx, func(c *scheduler.Cluster) {
			for _, id := range jobs {
				isLive[id] = c.Query().IsLive(id)
			}
		})
	}
	prune := func() error {
		return l.store.Prune(model.TimeOf(time.Now().Add(-l.config.Current().HistoryPeriod)), live)
	}
	for {
		if err := l.services.Transfer.BetweenImports(ctx, prune); err != nil && ctx.Err() == nil {
			l.Log.Error("pruning history", "error", err)
		}
		period := l.config.Current().HistoryPeriod
		select {
		case <-time.After(min(max(period/4, time.Second), time.Hour)):
		case <-l.config.changed.Ready():
		case <-ctx.Done():
			return nil
		}
	}
}

// followOverdrafts tells the core whose history is at their limit, until ctx ends. Jobs that are requeued again and
// again would otherwise fill the disk. It looks after rounds that have added such history, and while anybody is.
func (l *leader) followOverdrafts(ctx context.Context) error {
	var told []model.UserName
	for {
		if len(told) == 0 {
			select {
			case <-l.interimFiled.Ready():
			case <-ctx.Done():
				return nil
			}
		}
		users := slices.DeleteFunc(l.store.Users(), func(user model.UserName) bool {
			a := l.core.Allowance(service.Caller{User: string(user)})
			return a.Limit == 0 || a.Used < a.Limit
		})
		if !slices.Equal(users, told) {
			if err := l.pipeline.Insist(ctx, func(c *scheduler.Cluster) { c.SetOverdrawn(users) }); err != nil {
				return err
			}
			told = users
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
}
