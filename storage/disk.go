package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// maxReserve is enough for Pebble to flush, and for the ends of some 300,000 jobs.
const maxReserve = 64 << 20

// ErrFull says that the disk is too full for more work to be taken on.
var ErrFull = errors.New("the master's disk is full")

// disk keeps Pebble from ever meeting a full disk, which it does not survive.
// A write that finds no room first spends a reserve, a file kept for that, and
// then waits. A failed sync is never tried again: what it should have written may be gone.
type disk struct {
	vfs.FS
	dir     string
	log     *slog.Logger
	abandon <-chan struct{}
	waiting *atomic.Int32
	reserve string

	mu sync.Mutex
}

// Room returns an ErrFull unless there is a reserve, and as much again to spare.
func (s *Store) Room() error { return s.disk.room() }

// Spare returns how much may yet be written before Room refuses. It is not known of every disk.
func (s *Store) Spare() (_ model.Bytes, known bool) {
	usage, err := s.disk.GetDiskUsage(s.disk.dir)
	return model.Bytes(usage.AvailBytes - min(usage.AvailBytes, reserveFor(usage))), err == nil
}

func reserveFor(usage vfs.DiskUsage) uint64 { return min(maxReserve, usage.TotalBytes/8) }

// Stalled reports whether writes, and so all rounds, are waiting for room.
func (s *Store) Stalled() bool { return s.disk.waiting.Load() > 0 }

func (d *disk) room() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	usage, err := d.GetDiskUsage(d.dir)
	if err != nil {
		return nil // such a disk tells by its writes
	}
	size := reserveFor(usage)
	needed := size
	_, unreserved := d.Stat(d.reserve)
	if unreserved != nil {
		needed += size
	}
	if usage.AvailBytes < needed || d.waiting.Load() > 0 {
		return fmt.Errorf("%w: %s has %d MB free, and needs %d MB", ErrFull, d.dir, usage.AvailBytes>>20, needed>>20)
	}
	if unreserved != nil {
		if file, err := d.FS.Create(d.reserve, vfs.WriteCategoryUnspecified); err == nil {
			// Where space cannot be set aside, a full disk just stalls sooner.
			_ = file.Preallocate(0, int64(size))
			_ = file.Close()
		}
	}
	return nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// persist calls write until it finds room.
func (d *disk) persist(write func() error) error {
	err := write()
	if !isFull(err) {
		return err
	}
	d.mu.Lock()
	if d.Remove(d.reserve) == nil {
		d.log.Error("the disk is full; submissions are refused until there is room", "dir", d.dir)
	}
	d.mu.Unlock()
	err = write()
	if !isFull(err) {
		return err
	}
	if d.waiting.Add(1) == 1 {
		d.log.Error("the disk is full and its reserve is spent; nothing is scheduled until there is room", "dir", d.dir)
	}
	defer d.waiting.Add(-1)
	for ; isFull(err); err = write() {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-d.abandon:
			return err
		}
	}
	return err
}

func (d *disk) open(open func() (vfs.File, error)) (vfs.File, error) {
	file := waitingFile{disk: d}
	if err := d.persist(func() (err error) { file.File, err = open(); return err }); err != nil {
		return nil, err
	}
	return file, nil
}

func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open(func() (vfs.File, error) { return d.FS.Create(name, category) })
}

func (d *disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open(func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, category) })
}

func (d *disk) Rename(old, name string) error {
	return d.persist(func() error { return d.FS.Rename(old, name) })
}

type waitingFile struct {
	vfs.File
	disk *disk
}

func (f waitingFile) Write(p []byte) (written int, err error) {
	err = f.disk.persist(func() error {
		n, err := f.File.Write(p[written:])
		written += n
		return err
	})
	return written, err
}

// Preallocate would use up a small disk, or the reserve, for the sake of speed.
func (f waitingFile) Preallocate(offset, length int64) error {
	if usage, err := f.disk.GetDiskUsage(f.disk.dir); err == nil && usage.AvailBytes < 1<<30 {
		return nil
	}
	return f.File.Preallocate(offset, length)
}
