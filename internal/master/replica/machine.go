package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/sys/heap"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// machine is Raft's state machine: the store and, unless a term has taken it, the state on standby.
type machine struct {
	dir     string
	options storage.Options
	fail    context.CancelCauseFunc
	// reached is the index of the last entry that it has been given.
	reached  atomic.Uint64
	copies   copies
	growth   growth
	applying writeWatch

	// held is locked for reading by whoever uses the store for long, and for writing to close it. It comes before mu.
	held sync.RWMutex

	mu      sync.Mutex
	store   *storage.Store
	standby *State
	pieces  assembly
	// broken is why no more entries may be applied: one is missing before them.
	broken error
}

var errNoStore = errors.New("the store is not open")

func (m *machine) open(mustExist bool) (err error) {
	m.held.Lock()
	defer m.held.Unlock()
	if err := m.finishReplacing(); err != nil {
		return err
	}
	if _, err := os.Stat(m.dir); mustExist && err != nil {
		return lostPart(filepath.Dir(m.dir), err)
	}
	m.store, err = storage.Open(m.dir, m.options)
	return err
}

func (m *machine) close() error {
	m.held.Lock()
	defer m.held.Unlock()
	return m.closeStore()
}

func (m *machine) closeStore() error {
	store := m.store
	m.store = nil
	m.standby = nil
	if store == nil {
		return nil
	}
	return store.Close()
}

// hold keeps the store open, and the same, during use.
func (m *machine) hold(use func(*storage.Store) error) error {
	m.held.RLock()
	defer m.held.RUnlock()
	if m.store == nil {
		return errNoStore
	}
	return use(m.store)
}

func (m *machine) takeStandby() *State {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := m.standby
	m.standby = nil
	return state
}

func (m *machine) rebuild() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.standby, err = replay(m.store)
	return m.check(err)
}

// check ends the member's life if there is an error, and returns the first that there was.
func (m *machine) check(err error) error {
	if err != nil && m.broken == nil {
		m.broken = err
		m.fail(failure{err})
	}
	return m.broken
}

// Apply implements raft.FSM. It returns an error or nil.
func (m *machine) Apply(entry *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken != nil {
		return m.broken
	}
	defer m.reached.Store(entry.Index)
	m.growth.add(entry)
	whole, err := m.pieces.add(entry)
	if err != nil || m.pieces.isUnderWay() {
		return err
	}
	m.applying.begin()
	change, err := m.store.Apply(entry.Index, whole)
	m.applying.end()
	if errors.Is(err, storage.ErrSuperseded) {
		return err
	} else if err == nil && m.standby != nil {
		err = m.standby.follow(m.store, change)
	}
	return m.check(err)
}

// replace reads a copy of another member's store, and goes on from that.
func (m *machine) replace(from io.Reader) error {
	draft := m.dir + ".draft"
	if err := errors.Join(os.RemoveAll(draft), backup.Unpack(from, draft, m.options)); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	m.held.Lock()
	defer m.held.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	err := errors.Join(m.closeStore(), os.Rename(draft, m.dir+".next"), statedir.SyncDir(filepath.Dir(m.dir)))
	if err == nil {
		err = m.finishReplacing()
	}
	if err == nil {
		m.store, err = storage.Open(m.dir, m.options)
	}
	if err == nil {
		m.reached.Store(m.store.Applied())
		m.standby, err = replay(m.store)
	}
	return m.check(err)
}

// finishReplacing may be cut short by a crash at any point, and called again.
func (m *machine) finishReplacing() error {
	if _, err := os.Stat(m.dir + ".next"); errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(m.dir + ".draft")
	}
	if err := errors.Join(os.RemoveAll(m.dir+".mark"), os.RemoveAll(m.dir)); err != nil {
		return err
	}
	return errors.Join(os.Rename(m.dir+".next", m.dir), statedir.SyncDir(filepath.Dir(m.dir)))
}

// lostPart is for a member that has forgotten what it promised, and so must not vote under its old name.
func lostPart(dir string, cause error) error {
	return fmt.Errorf("this master has lost part of its state: %w; remove %s, and start with --join and --token-file",
		cause, dir)
}

// State is what a store's rounds add up to.
type State struct {
	Core *scheduler.Cluster
	// Feed goes as far back as the log does.
	Feed *listing.Feed
	// Replayed counts the records since the last checkpoint.
	Replayed int
}

func replay(store *storage.Store) (*State, error) {
	const long = 250_000 // records
	calm := func() {}
	defer func() { calm() }()
	s := &State{Core: scheduler.New(), Feed: new(listing.Feed)}
	var sizes []int
	total := 0
	replayed, err := store.Replay(func(records []model.Record) error {
		if total < long && total+len(records) >= long {
			calm = heap.Hurry()
		}
		total += len(records)
		sizes = append(sizes, len(records))
		return s.relive(records)
	})
	rounds := 0
	for left := replayed; left > 0; rounds++ {
		left -= sizes[len(sizes)-1-rounds]
	}
	s.Feed.Renumber(store.Sequence(), rounds)
	s.Replayed = replayed
	return s, err
}

func (s *State) relive(records []model.Record) error {
	transitions, err := s.Core.ReplayTransitions(records)
	s.Feed.Add(transitions)
	s.Replayed += len(records)
	return err
}

// follow takes in what an entry has just done to the store.
func (s *State) follow(store *storage.Store, change storage.Change) error {
	if change.Checkpoint {
		s.Replayed = 0
	}
	if change.Round == 0 {
		return nil
	}
	records, err := store.Records(change.Round)
	if err != nil {
		return err
	}
	return s.relive(records)
}
