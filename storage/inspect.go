package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// inspect refuses a store that is damaged or not ours, without writing to it.
// Opening for writing deletes the files that Pebble has no record of, and it may
// be the record that is damaged. It returns the store's format, or zero if there is no store yet.
func inspect(disk *disk) (_ uint64, err error) {
	names, err := disk.List(disk.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if !slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".log")
	}) {
		return 0, checkMark(disk, 0)
	}
	options := pebbleOptions(disk)
	options.ReadOnly = true
	db, err := pebble.Open(disk.dir, options)
	if err != nil {
		return 0, fmt.Errorf("it is damaged, or of a newer version: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	format, err := readNumbers(db, formatKey, 1)
	if err == nil && format == nil {
		err = scan(db, nil, nil, func(_, _ []byte) error {
			return errors.New("it holds data but no format version, so it is damaged or not Scoria's")
		})
	} else if err == nil && (format[0] < 1 || format[0] > Format) {
		err = fmt.Errorf("it has format %d, and this version reads formats 1 to %d; run the version that wrote it",
			format[0], Format)
	}
	if err != nil {
		return 0, err
	} else if format == nil {
		return 0, checkMark(disk, 0)
	}
	last, err := lastRound(db)
	if err := cmp.Or(err, readThrough(db)); err != nil {
		return 0, err
	}
	return format[0], checkMark(disk, last.sequence)
}

// readThrough has Pebble verify its checksums of all that Open and Replay will read.
func readThrough(db *pebble.DB) error {
	for _, prefix := range [...]byte{
		formatKey[0], checkpointPrefix, logPrefix, ownerPrefix, sparePrefix, addedPrefix, prunedPrefix,
	} {
		if err := scan(db, key(prefix), key(prefix+1), func(_, _ []byte) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

func lastRound(db *pebble.DB) (last position, err error) {
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: key(logPrefix), UpperBound: key(logPrefix + 1)})
	if err != nil {
		return last, err
	}
	if it.Last() {
		if err = checkKey(it.Key()); err == nil {
			// Replay names a round that is unreadable.
			round, _ := wire.DecodeBatch(it.Value())
			last = position{model.Sequence(lastNumber(it.Key())), round.Epoch}
		}
	}
	checkpoint, readErr := readNumbers(db, checkpointKey, 3)
	if checkpoint != nil && model.Sequence(checkpoint[0]) > last.sequence {
		last = position{model.Sequence(checkpoint[0]), model.Epoch(checkpoint[1])}
	}
	return last, errors.Join(err, readErr, it.Close())
}

// mark is a file beside the store that names its last durable round. Pebble
// takes a log that has lost its end, or a whole file, for one that was never
// longer. The mark is not synced, so it may be behind, but is never ahead.
type mark struct{ file vfs.File }

func (d *disk) markPath() string { return d.dir + ".mark" }

// checkMark fails if the store, which ends at last, has lost rounds. The file
// holds the number and its complement; anything else says nothing.
func checkMark(disk *disk, last model.Sequence) error {
	content := make([]byte, 1+2*8)
	if file, err := disk.Open(disk.markPath()); err == nil {
		defer file.Close()
		_, _ = file.ReadAt(content[1:], 0)
	}
	if marked := numberAt(content, 0); marked == ^numberAt(content, 1) && marked > uint64(last) {
		return fmt.Errorf("it ends at round %d, but round %d was acknowledged: the store is damaged; "+
			"restore a backup, or remove %s to go on without those rounds", last, marked, disk.markPath())
	}
	return nil
}

func openMark(disk *disk) (mark, error) {
	file, err := disk.open(func() (vfs.File, error) {
		return disk.OpenReadWrite(disk.markPath(), vfs.WriteCategoryUnspecified)
	})
	return mark{file}, err
}

func (m mark) set(durable model.Sequence) {
	_, _ = m.file.WriteAt(numbers(uint64(durable), ^uint64(durable)), 0) // it is allowed to be behind
}
