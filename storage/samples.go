package storage

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Samples are kept by time in numbered tiers. They are not synced: a power cut may take the last few.

// PutSample stores one.
func (s *Store) PutSample(tier int, at model.Time, data []byte) error {
	batch := s.db.NewBatch()
	return s.write(heading{}, batch, batch.Set(key(samplePrefix, uint64(tier), uint64(at)), data, nil), pebble.NoSync)
}

// Samples passes visit, for each of the times that has one, the latest sample that is not after
// it. Visit must not keep the data.
func (s *Store) Samples(tier int, times []model.Time, visit func(i int, at model.Time, data []byte) error) error {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(samplePrefix, uint64(tier)), UpperBound: key(samplePrefix, uint64(tier)+1),
	})
	if err != nil {
		return err
	}
	for i := 0; i < len(times) && err == nil; i++ {
		if it.SeekLT(key(samplePrefix, uint64(tier), uint64(max(0, times[i]))+1)) {
			err = visit(i, model.Time(lastNumber(it.Key())), it.Value())
		}
	}
	return errors.Join(err, it.Close())
}

// DropSamples deletes all that Samples has no need of for the given time or a later one.
func (s *Store) DropSamples(tier int, before model.Time) error {
	batch := s.db.NewBatch()
	var previous []byte
	err := scan(s.db, key(samplePrefix, uint64(tier)), key(samplePrefix, uint64(tier), uint64(max(0, before))),
		func(key, _ []byte) (err error) {
			if previous != nil {
				err = batch.Delete(previous, nil)
			}
			previous = append(previous[:0], key...)
			return err
		})
	if batch.Empty() {
		return errors.Join(err, batch.Close())
	}
	return s.write(heading{}, batch, err, pebble.NoSync)
}
