package guest

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/retry"
)

const (
	noticePath = "spot/instance-action"
	// A notice gives two minutes, so a call that hangs must make way for another.
	reclaimTimeout = 10 * time.Second
)

// relayNotice waits for a spot notice, and tells the master through the agent in dir.
func (g guest) relayNotice(ctx context.Context, dir string) {
	var at time.Time
	noticed := g.repeat(ctx, "cannot look for a spot notice", func() (done bool, err error) {
		at, err = g.metadata.interruption(ctx)
		return !at.IsZero(), err
	})
	if !noticed {
		return
	}
	g.log.Warn("EC2 is taking this instance back", "at", at)
	daemon := api.Local(dir)
	defer daemon.Close()
	g.repeat(ctx, "cannot pass on the spot notice yet", func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, reclaimTimeout)
		defer cancel()
		_, err := daemon.Reclaim(ctx, api.Reclaim{In: max(time.Until(at), 0)})
		return err == nil, err
	})
}

// repeat tries until that is done, or ctx ends. It logs the first of each run of failures.
func (g guest) repeat(ctx context.Context, complaint string, try func() (done bool, err error)) bool {
	for failing := false; ctx.Err() == nil; {
		done, err := try()
		if done {
			return true
		}
		if err != nil && !failing && ctx.Err() == nil {
			g.log.Warn(complaint, "error", err)
		}
		failing = err != nil
		retry.Sleep(ctx, g.poll)
	}
	return false
}

// interruption returns when EC2 will stop or terminate the instance, or zero if it has given no notice.
func (m metadata) interruption(ctx context.Context) (time.Time, error) {
	text, err := m.get(ctx, noticePath)
	if text == "" {
		return time.Time{}, err
	}
	var notice struct {
		Time time.Time `json:"time"`
	}
	if json.Unmarshal([]byte(text), &notice) != nil || notice.Time.IsZero() {
		return time.Time{}, fmt.Errorf("%s has no time: %q", noticePath, text)
	}
	return notice.Time, nil
}
