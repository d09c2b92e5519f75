package storage

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// Journal is a store apart, for the log by which replicas are kept alike: numbered
// entries and a few named values. Every change is synced. It is safe for concurrent use.
type Journal struct {
	db        *pebble.DB
	reclaimer *reclaimer
}

// entryPrefix is not logPrefix, under which inspect would look for rounds.
const entryPrefix = 'e'

// OpenJournal opens the journal in dir, making it if there is none.
func OpenJournal(dir string, opts Options) (*Journal, error) {
	disk := newDisk(dir, opts)
	db, err := openVersioned(disk)
	if err != nil {
		return nil, fmt.Errorf("opening the journal in %s: %w", dir, err)
	}
	return &Journal{db, startReclaimer(db, disk)}, nil
}

// Close closes the journal. No other call may be under way.
func (j *Journal) Close() error {
	j.reclaimer.stop()
	return j.db.Close()
}

// Bounds returns the lowest and the highest index, or zeros if there is no entry.
func (j *Journal) Bounds() (first, last uint64, err error) {
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: key(entryPrefix, 0), UpperBound: key(entryPrefix + 1)})
	if err != nil {
		return 0, 0, err
	}
	if it.First() {
		first = lastNumber(it.Key())
	}
	if it.Last() {
		last = lastNumber(it.Key())
	}
	return first, last, it.Close()
}

// Entry returns nil if there is none at that index.
func (j *Journal) Entry(index uint64) ([]byte, error) { return get(j.db, key(entryPrefix, index)) }

// Put writes entries from an index on, all or none.
func (j *Journal) Put(first uint64, entries [][]byte) (err error) {
	batch := j.db.NewBatch()
	for i, entry := range entries {
		err = errors.Join(err, batch.Set(key(entryPrefix, first+uint64(i)), entry, nil))
	}
	if err == nil {
		err = j.reclaimer.commit(batch, pebble.Sync)
	}
	return errors.Join(err, batch.Close())
}

// Delete deletes the entries from first to last.
func (j *Journal) Delete(first, last uint64) error {
	batch := j.db.NewBatch()
	err := batch.DeleteRange(key(entryPrefix, first), key(entryPrefix, last+1), nil)
	if err == nil {
		err = j.reclaimer.commit(batch, pebble.Sync)
	}
	return errors.Join(err, batch.Close())
}

// Note returns what SetNote last kept under that name, or nil.
func (j *Journal) Note(name string) ([]byte, error) { return get(j.db, noteKey(name)) }

// SetNote keeps a value.
func (j *Journal) SetNote(name string, value []byte) error {
	return j.db.Set(noteKey(name), value, pebble.Sync)
}
