package replica

import (
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/storage"
)

// stuckAfter is how long a write may take before the disk counts as hung.
const stuckAfter = 5 * time.Second

var errStuck = errors.New("a write to its disk has hung")

// writeWatch knows since when a write has been under way, of which there is one at a time.
type writeWatch struct{ since atomic.Pointer[time.Time] }

func (w *writeWatch) begin() { w.since.Store(new(time.Now())) }

func (w *writeWatch) end() { w.since.Store(nil) }

func (w *writeWatch) stuck() bool {
	since := w.since.Load()
	return since != nil && time.Since(*since) > stuckAfter
}

func (g *group) stuck() bool { return g.appending.stuck() || g.member.machine.applying.stuck() }

// trouble returns why this member had better not lead, or nil.
func (g *group) trouble() (err error) {
	if g.stuck() {
		return errStuck
	}
	// A store that is being replaced is not waited for.
	if machine := &g.member.machine; machine.held.TryRLock() {
		defer machine.held.RUnlock()
		if machine.store != nil && machine.store.Room() != nil {
			return storage.ErrFull
		}
	}
	return nil
}

// giveWay hands the lead to a member that has no trouble, if there is one.
func (g *group) giveWay(cause error) {
	heir, found := g.findVoter(g.ctx, func(s *standing) bool { return s.Trouble == "" })
	if found && g.transferLead(g.ctx, heir) == nil {
		g.member.Log.Warn("the lead has been handed over", "to", addressIn(heir.ID), "cause", cause)
	}
}

// mutedConn fails while the disk is stuck. Raft cannot step down then, and sends its heartbeats all the same.
type mutedConn struct {
	net.Conn
	stuck func() bool
}

func (c mutedConn) Write(p []byte) (int, error) {
	if c.stuck() {
		return 0, errStuck
	}
	return c.Conn.Write(p)
}

type watchedJournal struct {
	journal
	watch *writeWatch
}

// StoreLogs implements raft.LogStore.
func (j watchedJournal) StoreLogs(entries []*raft.Log) error {
	j.watch.begin()
	defer j.watch.end()
	return j.journal.StoreLogs(entries)
}
