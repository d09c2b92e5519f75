package storage

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Messages are a part of their job's history: they are never rewritten, count for its user, and are pruned with it.

// writeMessages returns the users of the jobs that have any.
func writeMessages(
	batch *pebble.Batch, sequence model.Sequence, records []model.Record,
) (owners map[model.JobID]model.UserName, err error) {
	for i := range records {
		m, is := records[i].Event.(model.MessagePosted)
		if !is {
			continue
		} else if owners == nil {
			owners = map[model.JobID]model.UserName{}
		}
		owners[m.Job] = m.User
		at := key(postPrefix, uint64(m.Job), uint64(m.Index), uint64(m.Slot), uint64(sequence))
		err = errors.Join(err, batch.Set(at, wire.AppendBatch(nil, wire.Batch{Records: records[i : i+1]}), nil))
	}
	return owners, err
}

// Message returns the last that was posted to an element's slot, and when. That is zero if there is none.
func (s *Store) Message(
	job model.JobID, index model.Index, slot int32,
) (m model.MessagePosted, at model.Time, _ error) {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(postPrefix, uint64(job), uint64(index), uint64(slot)),
		UpperBound: key(postPrefix, uint64(job), uint64(index), uint64(slot), s.durable.Load()+1),
	})
	if err != nil {
		return m, 0, err
	}
	var value []byte
	if it.Last() {
		value = bytes.Clone(it.Value())
	}
	if err := it.Close(); err != nil || value == nil {
		return m, 0, err
	}
	stored, err := wire.DecodeBatch(value)
	if err == nil && len(stored.Records) == 1 {
		if m, is := stored.Records[0].Event.(model.MessagePosted); is {
			return m, stored.Records[0].At, nil
		}
	}
	return m, 0, fmt.Errorf("a message of job %d is damaged", job)
}

// pruneMessages returns how many bytes it has deleted.
func (s *Store) pruneMessages(batch *pebble.Batch, job model.JobID) (size uint64, _ error) {
	from, to := key(postPrefix, uint64(job)), key(postPrefix, uint64(job)+1)
	err := scan(s.db, from, to, func(key, value []byte) error {
		size += uint64(len(key) + len(value))
		return nil
	})
	if size == 0 {
		return 0, err
	}
	return size, errors.Join(err, batch.DeleteRange(from, to, nil))
}
