package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Proposer offers an entry to a log that several stores share. It returns once
// this store has been given the entry, with the error of that Apply.
type Proposer func(entry []byte) error

// ErrSuperseded is why Apply passes over an entry, as it does in every store:
// another master has begun an epoch since, or a round before it was lost.
var ErrSuperseded = errors.New("another master has taken over")

// replica is how far the entries have brought a store.
type replica struct {
	applied, epoch atomic.Uint64
}

type entryKind uint8

const (
	plainEntry entryKind = iota
	roundEntry
	checkpointEntry
	epochEntry
	entryKinds
)

// An entry is a heading and then a batch, as Pebble writes one to its own log.
type heading struct {
	kind  entryKind
	epoch model.Epoch
	round model.Sequence
}

const headingSize = 2 + 2*8

func (h heading) before(batch []byte) []byte {
	entry := append(make([]byte, 0, headingSize+len(batch)), Format, byte(h.kind))
	return append(appendNumbers(entry, uint64(h.epoch), uint64(h.round)), batch...)
}

// parseEntry takes every format up to the newest: followers are upgraded first, and a log outlasts an upgrade.
func parseEntry(entry []byte, newest byte) (h heading, batch []byte, err error) {
	if len(entry) < headingSize || entry[0] < 1 || entry[0] > newest || entryKind(entry[1]) >= entryKinds {
		return h, nil, errors.New("it is damaged, or of a newer version")
	}
	return heading{
		entryKind(entry[1]), model.Epoch(binary.BigEndian.Uint64(entry[2:])),
		model.Sequence(binary.BigEndian.Uint64(entry[10:])),
	}, entry[headingSize:], nil
}

// ForgetEntries parts a store from the log that it has followed. It must be written directly.
func (s *Store) ForgetEntries() error {
	s.replica.applied.Store(0)
	return s.db.Delete(appliedKey, pebble.Sync)
}

// Replicate sends all later writes by propose. It may be called while a store is being
// written directly: the others then begin as an Export of this one, made after the call.
func (s *Store) Replicate(propose Proposer) {
	s.routing.Lock()
	defer s.routing.Unlock()
	s.propose = propose
}

// BeginEpoch makes this replica the one that is written to, unless ErrSuperseded says that another has begun an epoch
// meanwhile. Nothing may be writing. With no proposer, the store is written directly.
func (s *Store) BeginEpoch(propose Proposer) (err error) {
	s.Replicate(propose)
	s.epoch = model.Epoch(s.replica.epoch.Load() + 1)
	batch := s.db.NewBatch()
	if err = s.write(heading{kind: epochEntry}, batch, batch.Set(epochKey, numbers(uint64(s.epoch)), nil),
		pebble.Sync); err == nil {
		s.last, err = lastRound(s.db)
	}
	if err != nil {
		return err
	}
	return s.measure()
}

// Confirm returns nil only if no later epoch had begun when it was called. It costs a store
// that is written directly nothing.
func (s *Store) Confirm() error {
	s.routing.RLock()
	defer s.routing.RUnlock()
	if s.propose == nil {
		return nil
	}
	return s.propose(heading{epoch: s.epoch}.before(nil))
}

// IsAlone reports whether it is written directly, so that Confirm has nothing to do.
func (s *Store) IsAlone() bool {
	s.routing.RLock()
	defer s.routing.RUnlock()
	return s.propose == nil
}

// Change is what an entry did.
type Change struct {
	// Round is set if it was a round, and Checkpoint if it completed a checkpoint.
	Round      model.Sequence
	Checkpoint bool
}

// Applied returns the index of the last entry that the store holds.
func (s *Store) Applied() uint64 { return s.replica.applied.Load() }

// Apply takes the entry at an index of the log, unless the store has it already. Call it after
// Replay, in the log's order and from one goroutine. It does not sync, since the log has; see Sync.
func (s *Store) Apply(index uint64, entry []byte) (Change, error) {
	if index <= s.Applied() {
		return Change{}, nil
	}
	h, writes, err := parseEntry(entry, Format)
	epoch := model.Epoch(s.replica.epoch.Load())
	if h.kind == epochEntry {
		epoch++
	}
	switch {
	case err != nil:
	case h.epoch != epoch || h.kind == roundEntry && h.round != s.Sequence()+1:
		return Change{}, ErrSuperseded
	case len(writes) == 0:
		return Change{}, nil
	default:
		batch := s.db.NewBatch()
		if err = errors.Join(batch.SetRepr(bytes.Clone(writes)),
			batch.Set(appliedKey, numbers(index), nil)); err == nil {
			err = s.reclaimer.commit(batch, pebble.NoSync)
		}
		err = errors.Join(err, batch.Close())
	}
	if err != nil {
		return Change{}, fmt.Errorf("applying entry %d: %w", index, err)
	}
	s.replica.epoch.Store(uint64(epoch))
	if h.kind == roundEntry {
		s.durable.Store(uint64(h.round))
	}
	s.replica.applied.Store(index)
	return Change{Round: h.round, Checkpoint: h.kind == checkpointEntry}, nil
}

// Records returns those of a round that no checkpoint has replaced.
func (s *Store) Records(round model.Sequence) ([]model.Record, error) {
	value, err := get(s.db, key(logPrefix, uint64(round)))
	if err != nil {
		return nil, err
	}
	batch, err := wire.DecodeBatch(value)
	return batch.Records, err
}

// Sync makes all that has been applied durable here.
func (s *Store) Sync() error { return s.db.LogData(nil, pebble.Sync) }
