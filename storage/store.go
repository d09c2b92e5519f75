// Package storage keeps a master's durable state in Pebble: the log of rounds,
// a checkpoint from which to replay it, the scripts and environments of live
// jobs, and the history of finished ones.
//
// A round, its blobs and its history are one atomic write, so a job is always
// in exactly one of the replayed state and history. Readers never see a round
// that is not yet durable.
//
// After Open, call Replay, and then Append from one goroutine at a time. The
// other methods are safe for concurrent use.
//
// Several stores can be kept alike, by a log of entries that is agreed elsewhere; see Replicate.
package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Format is the version of the store's layout that this package writes. It reads every earlier one.
const Format = 2

// Options adjust Open. The zero value suits production.
type Options struct {
	// FS stands in for the disk, as in tests of power loss.
	FS  vfs.FS
	Log *slog.Logger
	// Abandon, once closed, makes a write fail that would wait for room on the disk.
	Abandon <-chan struct{}
	// Stalls, if set, counts the writes that wait for room, even during Open.
	Stalls *atomic.Int32
	// Reserve names the file that is spent when the disk is full. By default it is beside the
	// store; a journal can share that.
	Reserve string
	// Replica keeps Open from beginning an epoch: until BeginEpoch, the store changes only by Apply.
	Replica bool
}

// Store is an open store.
type Store struct {
	db    *pebble.DB
	disk  *disk
	mark  mark
	epoch model.Epoch
	// last is the newest round appended, and durable the newest known to be synced.
	last     position
	replayed bool
	durable  atomic.Uint64
	// scratch is where Append encodes.
	scratch   []byte
	mailAdded chan struct{}
	usage     usage
	spares    spares
	growth    growth
	reclaimer *reclaimer

	// routing is held, for reading, throughout a write. With propose set, writes go by that.
	routing sync.RWMutex
	propose Proposer
	replica replica
}

// position names a round.
type position struct {
	sequence model.Sequence
	epoch    model.Epoch
}

// Open opens the store in dir, making it if there is none, and begins a new epoch.
func Open(dir string, opts Options) (*Store, error) {
	disk := newDisk(dir, opts)
	db, err := openVersioned(disk)
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	s := &Store{db: db, disk: disk, mailAdded: make(chan struct{}, 1), reclaimer: startReclaimer(db, disk)}
	s.growth.least = 256 << 20
	if usage, err := disk.GetDiskUsage(dir); err == nil {
		s.growth.least = min(s.growth.least, usage.TotalBytes/16)
	}
	err = s.readStanding()
	if err == nil && !opts.Replica {
		s.epoch++
		err = errors.Join(db.Set(epochKey, numbers(uint64(s.epoch)), pebble.Sync), s.measure())
	}
	s.replica.epoch.Store(uint64(s.epoch))
	if err == nil {
		s.mark, err = openMark(disk)
	}
	if err != nil {
		s.reclaimer.stop()
		return nil, errors.Join(fmt.Errorf("opening the store in %s: %w", dir, err), db.Close())
	}
	if err := s.Room(); err != nil {
		disk.log.Error("submissions are refused until there is room", "cause", err)
	}
	return s, nil
}

func newDisk(dir string, opts Options) *disk {
	d := &disk{FS: cmp.Or(opts.FS, vfs.Default), dir: dir, log: cmp.Or(opts.Log, slog.Default()), abandon: opts.Abandon}
	d.waiting = cmp.Or(opts.Stalls, new(atomic.Int32))
	d.reserve = cmp.Or(opts.Reserve, dir+".reserve")
	return d
}

func openPebble(disk *disk) (*pebble.DB, error) { return pebble.Open(disk.dir, pebbleOptions(disk)) }

func pebbleOptions(disk *disk) *pebble.Options {
	opts := &pebble.Options{
		FS:     disk,
		Logger: pebbleLogger{disk.log},
		// By default Pebble ends the process. The read that met the damage fails, which is enough.
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			disk.log.Error("the store is damaged", "file", info.Path, "cause", info.Details)
		}},
		// Older formats take a damaged write-ahead log for a short one.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		MemTableSize:       memTableSize(disk),
		// Pebble takes the room of its memtables out of the cache, and mostly has two.
		CacheSize: 2*int64(memTableSize(disk)) + 8<<20,
		// History is written at many places at once, so each compaction of new tables writes much of it again.
		L0CompactionThreshold: 16,
		// Writes must not stall while a burst waits for its compaction.
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       1000,
	}
	opts.Experimental.SpanPolicyFunc = keepApart
	return opts
}

// keepApart gives the log and the checkpoint tables of their own. Those only grow at their ends and are deleted whole,
// so Pebble can move and drop them, where it would write them again with each change to the history beside them.
func keepApart(first []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	for _, bound := range [...]byte{checkpointPrefix, checkpointPrefix + 1, logPrefix, logPrefix + 1} {
		if len(first) == 0 || first[0] < bound {
			return pebble.SpanPolicy{}, []byte{bound}, nil
		}
	}
	return pebble.SpanPolicy{}, nil, nil
}

// memTableSize is smaller on a small disk, since Pebble keeps several logs of that size for good, to use them again.
func memTableSize(disk *disk) uint64 {
	const least, usual = 1 << 20, 16 << 20
	usage, err := disk.GetDiskUsage(disk.dir)
	if err != nil {
		return usual
	}
	return min(max(least, usage.TotalBytes/128), usual)
}

func openVersioned(disk *disk) (*pebble.DB, error) {
	format, err := inspect(disk)
	if err != nil {
		return nil, err
	}
	db, err := openPebble(disk)
	if format == Format || err != nil {
		return db, err
	}
	// Format 2 only adds to format 1, so an older store needs just the mark, which keeps out the version that wrote it.
	// A new store is opened again since its first write-ahead log is still in Pebble's oldest format.
	if err := errors.Join(db.Set(formatKey, numbers(Format), pebble.Sync), db.Close()); err != nil {
		return nil, err
	}
	return openPebble(disk)
}

func (s *Store) readStanding() error {
	epoch, epochErr := readNumbers(s.db, epochKey, 1)
	if epoch != nil {
		s.epoch = model.Epoch(epoch[0])
	}
	applied, err := readNumbers(s.db, appliedKey, 1)
	if applied != nil {
		s.replica.applied.Store(applied[0])
	}
	return errors.Join(epochErr, err)
}

// Epoch counts the times that a master has begun to write to the store, this one included.
func (s *Store) Epoch() model.Epoch { return s.epoch }

// Sequence returns the number of the last round that is durable. Each has the one after the last.
func (s *Store) Sequence() model.Sequence { return model.Sequence(s.durable.Load()) }

// Close closes the store. No other call may be under way.
func (s *Store) Close() error {
	s.reclaimer.stop()
	return errors.Join(s.db.Close(), s.mark.file.Close())
}

// Blob returns a script or environment that a live job names or that is kept for reruns, or else nil.
func (s *Store) Blob(digest model.Digest) ([]byte, error) { return get(s.db, blobKey(digest)) }

// Note returns what SetNote last kept under that name, or nil.
func (s *Store) Note(name string) ([]byte, error) { return get(s.db, noteKey(name)) }

// SetNote durably keeps something that is the master's own, and no part of the core's state.
func (s *Store) SetNote(name string, value []byte) error {
	batch := s.db.NewBatch()
	return s.write(heading{}, batch, batch.Set(noteKey(name), value, nil), pebble.Sync)
}

// get returns a copy of a value, or nil if there is none.
func get(db *pebble.DB, key []byte) ([]byte, error) {
	value, closer, err := db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return append([]byte{}, value...), closer.Close()
}

func readNumbers(db *pebble.DB, key []byte, count int) ([]uint64, error) {
	value, err := get(db, key)
	if value == nil || err != nil {
		return nil, err
	}
	if len(value) != 8*count {
		return nil, fmt.Errorf("the value of %q is damaged", key)
	}
	read := make([]uint64, count)
	for i := range read {
		read[i] = binary.BigEndian.Uint64(value[8*i:])
	}
	return read, nil
}

// scan visits the keys in [from, to). Visit must not keep what it is given.
func scan(db *pebble.DB, from, to []byte, visit func(key, value []byte) error) error {
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return err
	}
	return errors.Join(scanWith(it, from, to, visit), it.Close())
}

// scanWith is scan with an iterator that is open already, which is most of the cost of a short one.
func scanWith(it *pebble.Iterator, from, to []byte, visit func(key, value []byte) error) (err error) {
	it.SetBounds(from, to)
	for it.First(); it.Valid() && err == nil; it.Next() {
		var value []byte
		value, err = it.ValueAndErr()
		if err = cmp.Or(err, checkKey(it.Key())); err == nil {
			err = visit(it.Key(), value)
		}
	}
	return cmp.Or(err, it.Error())
}

type pebbleLogger struct{ log *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }

func (l pebbleLogger) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }

// Fatalf must not return, or Pebble would report a failed commit as a success.
// A panic will not do either: an HTTP server would recover from it.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.log.Error("the store failed: " + fmt.Sprintf(format, args...))
	os.Exit(1)
}
