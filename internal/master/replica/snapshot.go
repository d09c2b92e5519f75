package replica

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/storage"
)

// snapshot says only that the store durably holds the entries up to an index. The store is the
// real snapshot: with a year of history it is too large to write out again and again.
// A member that is sent one, and has not got so far, fetches a copy of the leader's store.
type snapshot uint64

func readSnapshot(r io.Reader) (s snapshot, err error) {
	err = binary.Read(r, binary.BigEndian, &s)
	return s, err
}

// Persist implements raft.FSMSnapshot. Raft closes the sink.
func (s snapshot) Persist(sink raft.SnapshotSink) error {
	return binary.Write(sink, binary.BigEndian, s)
}

// Release implements raft.FSMSnapshot.
func (snapshot) Release() {}

// Snapshot implements raft.FSM.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken != nil {
		return nil, m.broken
	} else if m.copies.recent() || m.pieces.isUnderWay() { // only the log has those pieces durably
		return nil, raft.ErrNothingNewToSnapshot
	}
	return snapshot(m.store.Applied()), nil
}

// Restore implements raft.FSM. The sink has done the work.
func (m *machine) Restore(from io.ReadCloser) error {
	s, err := readSnapshot(from)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pieces = assembly{}
	if err == nil && m.broken == nil && m.store.Applied() < uint64(s) {
		err = lostPart(filepath.Dir(m.dir), fmt.Errorf("its store ends at entry %d, before %d", m.store.Applied(), s))
	}
	m.reached.Store(max(m.reached.Load(), uint64(s)))
	return m.check(err)
}

// snapshots keeps none that the store does not bear out, since Raft then drops the entries before it.
type snapshots struct {
	raft.SnapshotStore
	group *group
}

// Create implements raft.SnapshotStore.
func (s snapshots) Create(
	v raft.SnapshotVersion, index, term uint64, c raft.Configuration, configured uint64, t raft.Transport,
) (raft.SnapshotSink, error) {
	file, err := s.SnapshotStore.Create(v, index, term, c, configured, t)
	return &sink{SnapshotSink: file, group: s.group}, err
}

type sink struct {
	raft.SnapshotSink
	group   *group
	written bytes.Buffer
}

func (s *sink) Write(p []byte) (int, error) {
	s.written.Write(p)
	return s.SnapshotSink.Write(p)
}

func (s *sink) Close() error {
	wanted, err := readSnapshot(&s.written)
	if err == nil {
		err = s.group.reach(wanted)
	}
	if err != nil {
		s.group.member.Log.Warn("taking a snapshot", "error", err)
		_ = s.Cancel() // a draft that is left does no harm
		return err
	}
	return s.SnapshotSink.Close()
}

func (g *group) reach(wanted snapshot) error {
	machine := &g.member.machine
	behind := false
	check := func(store *storage.Store) error {
		behind = store.Applied() < uint64(wanted)
		return store.Sync()
	}
	if err := machine.hold(check); err != nil || !behind {
		return err
	}
	<-g.started
	leader, _ := g.raft.LeaderWithID()
	if err := g.fetchStore(string(leader)); err != nil {
		return err
	}
	if err := machine.hold(check); err != nil || !behind {
		return err
	}
	return fmt.Errorf("the store of %s is behind its own snapshot", leader)
}

// copyTimeout is how long a copy may stand still.
const copyTimeout = time.Minute

func (g *group) fetchStore(peer string) error {
	start := time.Now()
	g.member.Log.Info("fetching a copy of the leader's store", "peer", peer)
	ctx, cancel := context.WithCancel(g.member.life)
	defer cancel()
	stalled := time.AfterFunc(copyTimeout, cancel)
	defer stalled.Stop()
	body, err := g.peers.open(ctx, peer, storePath, nil)
	if err == nil {
		defer body.Close()
		err = g.member.machine.replace(io.TeeReader(body, writerFunc(func(p []byte) (int, error) {
			stalled.Reset(copyTimeout)
			return len(p), nil
		})))
	}
	if err != nil {
		return fmt.Errorf("copying the store of %s: %w", peer, err)
	}
	g.member.Log.Info("the copy is in place", "took", time.Since(start).Round(time.Millisecond))
	return nil
}

func (m *machine) serveStore(w http.ResponseWriter, _ *http.Request) {
	m.copies.add(+1)
	defer m.copies.add(-1)
	err := m.hold(func(store *storage.Store) error {
		return backup.Write(writerFunc(func(p []byte) (int, error) {
			// If it fails, so does the write.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(copyTimeout))
			return w.Write(p)
		}), store, nil)
	})
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// copies keeps the log from being cut while a member fetches the store and replays it. Otherwise
// the entries that follow a large copy could be gone by then, every time.
type copies struct {
	mu    sync.Mutex
	count int
	ended time.Time
}

// holdAfterCopy is the time that a member has for its replay.
var holdAfterCopy = time.Minute

func (c *copies) add(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count += n
	c.ended = time.Now()
}

func (c *copies) recent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count > 0 || time.Since(c.ended) < holdAfterCopy
}
