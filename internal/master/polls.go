package master

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// pollTimeout bounds one run of a poll's command.
const pollTimeout = 30 * time.Second

type poll struct {
	resource model.ResourceName
	model.Poll
}

// keepPolls has a goroutine for each resource that has a poll, until ctx ends.
func (l *leader) keepPolls(ctx context.Context) error {
	var polling sync.WaitGroup
	defer polling.Wait()
	stops := map[poll]context.CancelFunc{}
	for {
		var all []model.Consumable
		if err := l.pipeline.Insist(ctx, func(c *scheduler.Cluster) { all = c.Query().Consumables() }); err != nil {
			return err
		}
		for p, stop := range stops {
			if !slices.ContainsFunc(all, func(live model.Consumable) bool { return p == poll{live.Name, live.Poll} }) {
				stop()
				delete(stops, p)
			}
		}
		for _, live := range all {
			if p := (poll{live.Name, live.Poll}); p.Command != "" && stops[p] == nil {
				wanted, stop := context.WithCancel(ctx)
				stops[p] = stop
				polling.Go(func() { l.repeatPoll(wanted, p) })
			}
		}
		select {
		case <-l.resourcesChanged.Ready():
		case <-ctx.Done():
			return nil
		}
	}
}

func (l *leader) repeatPoll(ctx context.Context, p poll) {
	var said string
	for {
		result := model.PollResult{Resource: p.resource, Poll: p.Poll, Began: model.TimeOf(time.Now())}
		var err error
		if result.Free, err = p.run(ctx, &l.users); err != nil {
			result.Failure = "its poll failed: " + err.Error()
		}
		if ctx.Err() != nil || l.pipeline.Insist(ctx, func(c *scheduler.Cluster) {
			c.Resources().Polled(result)
		}) != nil {
			return
		}
		if result.Failure != said && err != nil {
			l.Log.Warn("a poll failed", "resource", p.resource, "cause", err)
		}
		said = result.Failure
		select {
		case <-time.After(p.Every):
		case <-ctx.Done():
			return
		}
	}
}

// run gives the command no more rights than the administrator has who set it.
func (p poll) run(ctx context.Context, users *nss.Resolver) (model.Amount, error) {
	program := hook.Program{Args: []string{"/bin/sh", "-c", p.Command}}
	uid := os.Geteuid()
	if own, _ := users.Name(uint32(uid)); own != string(p.User) && p.User != "root" {
		account, err := users.Account(string(p.User))
		if uid != 0 {
			return 0, fmt.Errorf("this master is not root's, and cannot run a command of %s", p.User)
		} else if err != nil {
			return 0, err
		}
		program.As = &account
	}
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	line, err := program.Output(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return 0, fmt.Errorf("it took over %v", pollTimeout)
	} else if err != nil {
		return 0, err
	}
	free, err := strconv.ParseFloat(line, 64)
	if err != nil || math.IsNaN(free) || math.IsInf(free, 0) {
		return 0, fmt.Errorf("it printed %.80q, which is not a number", line)
	}
	return model.AmountOf(free), nil
}
