package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/internal/sys/retry"
)

// finish gives back what the run has had of its host, and records its result.
func (a *attempt) finish() {
	var site Site
	a.locked(func() {
		site = a.site
		a.pins.Drop(a.id)
		a.seat = nil
	})
	if a.run == nil || a.run.HasSpooled() {
		a.clearSpool(site)
	}
	wasBrief := a.leftNothing && time.Since(a.meter.began) < cgroup.Brief
	if wasBrief {
		a.cgroups.ExpectMore(a.entry.User)
	}
	group := a.entry.Family.Cgroup
	if wasBrief && a.cgroups.IsReusable(group) && (a.wasVacant || group.IsVacant()) {
		a.recordAndHandOnCgroup()
	} else {
		a.removeCgroup()
		a.recordResult()
	}
	a.locked(func() {
		delete(a.attempts, a.id)
		a.leaveIfIdle()
	})
}

func (a *attempt) recordResult() (durable bool) {
	a.publish(a.entry)
	err := a.journal.Sync()
	if err != nil {
		a.log.Error("a result is only in memory", "run", a.id, "error", err)
	}
	return err == nil
}

// recordAndHandOnCgroup keeps to that order, or a later supervisor could take the next job's processes for this one's.
func (a *attempt) recordAndHandOnCgroup() {
	if durable := a.recordResult(); durable {
		a.cgroups.Put(a.entry.User, a.entry.Family.Cgroup, a.meter.groupCPU)
	} else {
		a.removeCgroup()
	}
}

func (a *attempt) clearSpool(site Site) {
	for _, file := range site.Spooled(a.id) {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			a.log.Warn("clearing the spool", "error", err)
		}
	}
}

func (a *attempt) removeCgroup() {
	// A process that has just left the list may still be on its way out.
	pauses := retry.Doubling(time.Millisecond, time.Second)
	err := retry.Do(context.Background(), pauses, a.entry.Family.Cgroup.Remove, backoff.WithMaxTries(12))
	if err != nil {
		a.log.Warn("removing a cgroup", "error", err)
	}
}
