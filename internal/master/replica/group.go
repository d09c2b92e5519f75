package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/storage"
)

// silence is how long a follower hears nothing before it stands for election, and a leader
// before it steps down. Raft draws each wait from this up to twice this.
const silence = 750 * time.Millisecond

// The log is cut once it has grown by snapshotAfter entries. The last keptEntries stay, for
// a member that is briefly away.
var (
	snapshotAfter, keptEntries uint64 = 4096, 32768
	snapshotEvery                     = 10 * time.Second
)

// group is a member's Raft, and its connections to the others.
type group struct {
	identity
	member    *Member
	peers     *peers
	journal   *storage.Journal
	raft      *raft.Raft
	splitter  splitter
	appending writeWatch
	started   chan struct{} // closed once raft is set
	// changing keeps changes of membership apart, each from its checks to its commit.
	changing sync.Mutex

	ctx     context.Context
	stop    context.CancelFunc
	working sync.WaitGroup
}

// newGroup listens for peers and opens the journal, which must exist unless the identity is new. It
// fills in the address for peers.
func (m *Member) newGroup(who identity) (*group, error) {
	dir := filepath.Join(raftDir(m.Dir), "journal")
	if who.Peer == "" {
		if err := errors.Join(os.RemoveAll(raftDir(m.Dir)), os.Mkdir(raftDir(m.Dir), 0o700)); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(dir); err != nil {
		return nil, lostPart(m.Dir, err)
	}
	security, err := m.Authority.PeerTLS()
	if err != nil {
		return nil, err
	}
	listener, address, err := m.ListenPeers()
	if err != nil {
		return nil, err
	}
	g := &group{identity: who, member: m, started: make(chan struct{})}
	// It outlives the member's life, by the time that handing over takes.
	g.ctx, g.stop = context.WithCancel(context.WithoutCancel(m.life))
	g.Peer = address
	g.peers = newPeers(g.ctx, security, who.Group, m.forwarded)
	g.working.Go(func() { g.peers.accept(listener) })
	if g.journal, err = storage.OpenJournal(dir, m.Storage); err != nil {
		return nil, errors.Join(err, g.close())
	}
	return g, nil
}

// resume takes a member's place again, after a restart.
func (m *Member) resume(who identity) error {
	g, err := m.newGroup(who)
	if err != nil {
		return err
	}
	err = g.start()
	switch {
	case err != nil:
	case !m.Joiner && slices.Equal(g.standing().Members, []raft.ServerID{g.ID}):
		if err := g.close(); err != nil {
			return err
		}
		return m.dissolve()
	case addressIn(who.ID) != m.Address || who.Peer != g.Peer:
		err = fmt.Errorf("the other masters know this one as %s and %s, not %s and %s; start it with the addresses "+
			"that it had, or replace it by a new member",
			addressIn(who.ID), who.Peer, m.Address, g.Peer)
	}
	if err != nil {
		return errors.Join(err, g.close())
	}
	g.serve()
	return nil
}

func (g *group) start() error {
	config := raft.DefaultConfig()
	// Raft repeats each complaint about an absent member several times a second. Watch tells of them once.
	config.LocalID = g.ID
	config.Logger = hclog.NewNullLogger()
	config.NoLegacyTelemetry = true
	config.HeartbeatTimeout = silence
	config.ElectionTimeout = silence
	config.LeaderLeaseTimeout = silence
	config.CommitTimeout = 100 * time.Millisecond
	config.ShutdownOnRemove = false
	config.SnapshotThreshold = snapshotAfter
	config.TrailingLogs = keptEntries
	config.SnapshotInterval = snapshotEvery
	files, err := raft.NewFileSnapshotStoreWithLogger(raftDir(g.member.Dir), 1, config.Logger)
	if err != nil {
		return err
	}
	entries, err := raft.NewLogCache(64, watchedJournal{journal{g.journal}, &g.appending})
	if err != nil {
		return err
	}
	network := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: raftStream{g.peers.raft, g}, MaxPool: 3, Timeout: callTimeout, Logger: config.Logger,
	})
	if g.raft, err = raft.NewRaft(config, &g.member.machine, entries, journal{g.journal}, snapshots{files, g},
		network); err != nil {
		return errors.Join(fmt.Errorf("opening the journal in %s: %w", raftDir(g.member.Dir), err), network.Close())
	}
	close(g.started)
	return nil
}

// serve makes a group that has started the member's own.
func (g *group) serve() {
	g.member.group.Store(g)
	g.working.Go(g.answerPeers)
	g.working.Go(g.watch)
	g.working.Go(g.tend)
	g.working.Go(func() {
		for retry.Sleep(g.ctx, time.Second/4) {
			g.trim()
		}
	})
}

func (g *group) close() (err error) {
	g.stop()
	if g.raft != nil {
		err = g.raft.Shutdown().Error()
	}
	g.working.Wait()
	if g.journal != nil {
		err = errors.Join(err, g.journal.Close())
	}
	return err
}

func (g *group) leads() bool { return g.raft.State() == raft.Leader }

// handOver spares the others the wait for an election. If it fails, they hold one.
func (g *group) handOver() {
	ctx, cancel := context.WithTimeout(g.ctx, 2*silence)
	defer cancel()
	if !g.leads() {
		return
	}
	// Left to choose, Raft may take one that is silent.
	if heir, found := g.findVoter(ctx, func(*standing) bool { return true }); found {
		_ = g.transferLead(ctx, heir)
	}
}

func (g *group) transferLead(ctx context.Context, to raft.Server) error {
	return wait(ctx, func() error { return g.raft.LeadershipTransferToServer(to.ID, to.Address).Error() })
}

// await returns true once the condition holds, which it tests whenever Raft's state has changed.
func (g *group) await(ctx context.Context, holds func() bool) bool {
	changes := make(chan raft.Observation, 1)
	observer := raft.NewObserver(changes, false, nil)
	g.raft.RegisterObserver(observer)
	defer g.raft.DeregisterObserver(observer)
	for !holds() {
		select {
		case <-changes:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// servers returns the members, by the latest that this one has heard.
func (g *group) servers() []raft.Server { return g.raft.GetConfiguration().Configuration().Servers }

// watch tells the master of each new View, and the log of what an administrator should know.
func (g *group) watch() {
	observed := make(chan raft.Observation, 64)
	observer := raft.NewObserver(observed, false, nil)
	g.raft.RegisterObserver(observer)
	defer g.raft.DeregisterObserver(observer)
	// Raft does not tell a follower's observers of changes in membership.
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	absent := map[raft.ServerID]bool{}
	var told *View
	for {
		if view := g.view(); told == nil || view.Leader != told.Leader || !slices.Equal(view.Masters, told.Masters) {
			told = &view
			g.member.Changed(view)
		}
		select {
		case o := <-observed:
			g.report(o, absent)
		case <-ticker.C:
		case <-g.ctx.Done():
			return
		}
	}
}

func (g *group) view() (v View) {
	leader, id := g.raft.LeaderWithID()
	for _, server := range g.servers() {
		v.Masters = append(v.Masters, addressIn(server.ID))
		if server.ID == g.ID && server.Suffrage == raft.Voter && id != g.ID {
			v.Leader = string(leader)
		}
	}
	slices.Sort(v.Masters)
	return v
}

func (g *group) report(o raft.Observation, absent map[raft.ServerID]bool) {
	log := g.member.Log
	switch event := o.Data.(type) {
	case raft.LeaderObservation:
		clear(absent)
		if event.LeaderID == "" {
			log.Warn("no master leads")
		} else if event.LeaderID != g.ID {
			log.Info("following", "leader", addressIn(event.LeaderID))
		}
	case raft.FailedHeartbeatObservation:
		if !absent[event.PeerID] {
			absent[event.PeerID] = true
			log.Warn("a master does not answer", "master", addressIn(event.PeerID))
		}
	case raft.ResumedHeartbeatObservation:
		delete(absent, event.PeerID)
		log.Info("a master answers again", "master", addressIn(event.PeerID))
	}
}
