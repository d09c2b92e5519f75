package storage

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Append encodes a round and gives it the next place in the log. The round is
// durable when commit has returned nil. Commits must be called once each, in the
// order of their rounds, and may run beside the next Append. After an error the
// store must be closed.
func (s *Store) Append(round model.Round) (commit func() error) {
	if !s.replayed {
		return func() error { return errors.New("storage: Append before Replay") }
	}
	previous := s.last
	s.last = position{previous.sequence + 1, s.epoch}
	sequence := s.last.sequence

	batch := s.newBatchFor(round)
	s.scratch = wire.AppendBatch(s.scratch[:0], wire.Batch{
		Epoch: s.epoch, Previous: previous.sequence, PreviousEpoch: previous.epoch, Records: round.Records,
	})
	err := batch.Set(key(logPrefix, uint64(sequence)), s.scratch, nil)
	s.growth.log.Add(uint64(len(s.scratch)))
	hasMail, mailErr := writeMails(batch, sequence, round.Outcomes)
	err = errors.Join(err, mailErr, s.writeHistory(batch, sequence, round))
	posted, postErr := writeMessages(batch, sequence, round.Records)
	ended, countErr := s.usage.countHistory(batch, sequence, round, posted)
	s.growth.ended.Add(ended)
	err = errors.Join(err, postErr, countErr, s.usage.writeBlobs(batch, round, &s.spares))
	if cap(s.scratch) > 4<<20 {
		s.scratch = nil
	}

	return func() error {
		if err := s.write(heading{kind: roundEntry, round: sequence}, batch, err, pebble.Sync); err != nil {
			return fmt.Errorf("writing round %d: %w", sequence, err)
		}
		if hasMail {
			s.announceMail()
		}
		return nil
	}
}

// newBatchFor makes room for large blobs at once, where a batch would double again and again.
func (s *Store) newBatchFor(round model.Round) *pebble.Batch {
	const large = 1 << 20
	size := 0
	for _, blob := range round.Blobs {
		size += len(blob.Data)
	}
	if size < large {
		return s.db.NewBatch()
	}
	return s.db.NewBatchWithSize(size + large/4)
}

// write is the way of every change. It closes the batch, and commits it only if there was no error in filling it.
func (s *Store) write(h heading, batch *pebble.Batch, filling error, sync *pebble.WriteOptions) error {
	s.routing.RLock()
	defer s.routing.RUnlock()
	err := filling
	switch {
	case err != nil:
	case s.propose != nil:
		h.epoch = s.epoch
		err = s.propose(h.before(batch.Repr()))
	default:
		err = s.reclaimer.commit(batch, sync)
		if err == nil && h.kind == roundEntry {
			s.durable.Store(uint64(h.round))
			s.mark.set(h.round)
		} else if err == nil && h.kind == epochEntry {
			s.replica.epoch.Store(uint64(s.epoch))
		}
	}
	return errors.Join(err, batch.Close())
}

// Checkpoint is a checkpoint being written. One that is never committed does no
// harm, and the next to be committed removes it.
type Checkpoint struct {
	store        *Store
	after        position
	parts, bytes uint64
	scratch      []byte
}

// BeginCheckpoint begins a checkpoint of the state after the last round
// appended, which must be newer than the last checkpoint. Call it as Append is
// called; the result may then be used on another goroutine.
func (s *Store) BeginCheckpoint() *Checkpoint {
	s.growth.log.Store(0)
	s.growth.ended.Store(0)
	return &Checkpoint{store: s, after: s.last}
}

// Add writes more of the checkpoint's records.
func (c *Checkpoint) Add(records []model.Record) error {
	c.scratch = wire.AppendBatch(c.scratch[:0], wire.Batch{Epoch: c.after.epoch, Records: records})
	partKey := key(checkpointPrefix, uint64(c.after.sequence), c.parts)
	c.parts++
	c.bytes += uint64(len(c.scratch))
	batch := c.store.db.NewBatch()
	return c.store.write(heading{}, batch, batch.Set(partKey, c.scratch, nil), pebble.NoSync)
}

// Commit makes the checkpoint the one to replay from, and deletes the rounds
// and checkpoints that it replaces. Its round must be durable by now.
func (c *Checkpoint) Commit() error {
	sequence := uint64(c.after.sequence)
	if c.store.durable.Load() < sequence {
		return fmt.Errorf("storage: checkpoint of round %d, which is not yet durable", sequence)
	}
	c.store.growth.checkpoint.Store(c.bytes)
	batch := c.store.db.NewBatch()
	err := errors.Join(
		batch.Set(checkpointKey, numbers(sequence, uint64(c.after.epoch), c.parts), nil),
		batch.DeleteRange(key(checkpointPrefix), key(checkpointPrefix, sequence), nil),
		batch.DeleteRange(key(logPrefix), key(logPrefix, sequence+1), nil),
	)
	return c.store.write(heading{kind: checkpointEntry}, batch, err, pebble.Sync)
}
