package storm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/retry"
)

// kills is how often Chaos kills the master.
const kills = 5

// outage is one killing of the master.
type outage struct {
	// killed is when it was dead, and ready when the next answered commands.
	killed, ready time.Time
	// pending is how many jobs were waiting just before.
	pending int64
}

// wreakChaos kills the master that leads whenever a drawn share of
// the jobs has finished. All fall while there are jobs left to dispatch.
func (s *storm) wreakChaos(ctx, running context.Context) error {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	backlog := max(0, s.Jobs-s.totalSlots())
	for i := range kills {
		due := int64(float64(backlog) * (float64(i) + random.Float64()/2) / kills)
		for s.fleet.finished.Load() <= due {
			if !retry.Sleep(running, 10*time.Millisecond) {
				return nil
			}
		}
		if err := s.killLeader(ctx); err != nil {
			return err
		}
	}
	return nil
}

// killLeader starts it again at once if the cluster needs it, and otherwise when another has taken over.
func (s *storm) killLeader(ctx context.Context) (err error) {
	leader, err := s.masters.leader(ctx)
	if err != nil {
		return err
	}
	var o outage
	queues, err := s.masters.admin.Queues(ctx, false)
	for _, q := range queues {
		o.pending += int64(q.Slots.Pending)
	}
	if err := errors.Join(err, leader.Kill()); err != nil {
		return err
	}
	o.killed = time.Now()
	for len(s.masters.all) > 2 && o.ready.IsZero() {
		if _, err := s.masters.admin.Cluster(ctx); err == nil {
			o.ready = time.Now()
		} else if time.Since(o.killed) > joinTimeout || !retry.Sleep(ctx, 10*time.Millisecond) {
			return errors.Join(fmt.Errorf("no master took over: %w", err), leader.Start(ctx))
		}
	}
	err = leader.Start(ctx)
	o.ready = cmp.Or(o.ready, time.Now())
	s.outages = append(s.outages, o)
	return err
}

// recoveries measures each outage by the hosts' own records. Orders of the dead
// master may still be under way, so only a start after the next was ready counts.
func (s *storm) recoveries(spans []span) (all []Recovery) {
	for _, o := range s.outages {
		killed, ready := o.killed.Sub(s.origin), o.ready.Sub(s.origin)
		r := Recovery{KilledAt: killed.Seconds(), Pending: o.pending, Ready: (ready - killed).Seconds()}
		for _, span := range spans {
			if after := (span.start - killed).Seconds(); span.start >= ready &&
				(r.Dispatching == nil || after < *r.Dispatching) {
				r.Dispatching = &after
			}
		}
		all = append(all, r)
	}
	return all
}
