package storage

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Export passes write the whole store as it is now, in parts of a few MB. A
// part is keys and their values, each behind its length as a varint.
func (s *Store) Export(write func(part []byte) error) error {
	const partSize = 4 << 20
	var part []byte
	err := scan(s.db, nil, nil, func(key, value []byte) error {
		for _, field := range [...][]byte{key, value} {
			part = append(binary.AppendUvarint(part, uint64(len(field))), field...)
		}
		if len(part) < partSize {
			return nil
		}
		defer func() { part = part[:0] }()
		return write(part)
	})
	if err != nil {
		return err
	}
	return write(part)
}

// Import makes a store in dir, where there must be none, from the parts that
// next returns until io.EOF.
func Import(dir string, opts Options, next func() ([]byte, error)) (err error) {
	db, err := openPebble(newDisk(dir, opts))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for {
		part, err := next()
		if errors.Is(err, io.EOF) {
			return db.Flush()
		} else if err != nil {
			return err
		}
		if err := importPart(db, part); err != nil {
			return err
		}
	}
}

var errDamagedPart = errors.New("a part of the store is damaged")

func importPart(db *pebble.DB, part []byte) (err error) {
	field := func() (value []byte) {
		size, n := binary.Uvarint(part)
		if n <= 0 || size > uint64(len(part)-n) {
			part = nil
			err = errDamagedPart
			return nil
		}
		value, part = part[n:n+int(size)], part[n+int(size):]
		return value
	}
	batch := db.NewBatch()
	for len(part) > 0 && err == nil {
		if key, value := field(), field(); len(key) == 0 {
			err = errDamagedPart
		} else if err == nil {
			err = batch.Set(key, value, nil)
		}
	}
	if err == nil {
		err = batch.Commit(pebble.NoSync)
	}
	return errors.Join(err, batch.Close())
}

// SkipEpochs makes the next Open begin that many epochs later. Agents refuse a
// master that is older than one they have known.
func (s *Store) SkipEpochs(count model.Epoch) error {
	return s.db.Set(epochKey, numbers(uint64(s.epoch+count)), pebble.Sync)
}
