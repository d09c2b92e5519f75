package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// reclaimEvery is how often deleted bytes are weighed, while there are leastReclaimed of them.
	reclaimEvery   = 2 * time.Second
	leastReclaimed = 1 << 20
)

// reclaimer gives the room of what was deleted back to the disk. Pebble does that only in the course of further
// writes, which a full disk refuses and an idle master never makes.
type reclaimer struct {
	db   *pebble.DB
	disk *disk
	wake chan struct{}
	stop func()

	mu sync.Mutex
	// deleted has an entry for each prefix, since it was last compacted. Written counts bytes since the last look.
	deleted []deletion
	written int
}

// deletion says that so many bytes were deleted among the keys from first to last, which have one prefix.
type deletion struct {
	first, last []byte
	bytes       uint64
}

func startReclaimer(db *pebble.DB, disk *disk) *reclaimer {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	r := &reclaimer{db: db, disk: disk, wake: make(chan struct{}, 1)}
	r.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() { r.run(ctx) })
	return r
}

// commit is batch.Commit, and takes note of what that deletes.
func (r *reclaimer) commit(batch *pebble.Batch, sync *pebble.WriteOptions) error {
	var deleted []deletion
	written := batch.Len()
	for writes := batch.Reader(); ; {
		kind, key, value, more, _ := writes.Next() // Commit tells of damage
		if !more || len(key) == 0 {
			break
		}
		switch kind {
		case pebble.InternalKeyKindDeleteSized:
			size, _ := binary.Uvarint(value)
			deleted = merge(deleted, deletion{key, key, size})
		case pebble.InternalKeyKindRangeDelete:
			deleted = merge(deleted, deletion{key, value, r.sizeOf(key, value)})
		}
	}
	err := batch.Commit(sync)
	r.note(written, deleted...)
	return err
}

// merge copies the keys that it keeps.
func merge(all []deletion, d deletion) []deletion {
	i := slices.IndexFunc(all, func(other deletion) bool { return other.first[0] == d.first[0] })
	if i < 0 {
		return append(all, deletion{bytes.Clone(d.first), bytes.Clone(d.last), d.bytes})
	}
	all[i].bytes += d.bytes
	if bytes.Compare(d.first, all[i].first) < 0 {
		all[i].first = bytes.Clone(d.first)
	}
	if bytes.Compare(d.last, all[i].last) > 0 {
		all[i].last = bytes.Clone(d.last)
	}
	return all
}

func (r *reclaimer) note(written int, deleted ...deletion) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written += written
	for _, d := range deleted {
		r.deleted = merge(r.deleted, d)
	}
	if len(deleted) > 0 && total(r.deleted) >= leastReclaimed {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

// suspect is for what may have been deleted before the store was opened: all in a range, but for what is known to live.
func (r *reclaimer) suspect(first, last []byte, live uint64) {
	if size := r.sizeOf(first, last); size > live {
		r.note(0, deletion{first, last, size - live})
	}
}

func total(deleted []deletion) (bytes uint64) {
	for _, d := range deleted {
		bytes += d.bytes
	}
	return bytes
}

func (r *reclaimer) sizeOf(first, last []byte) uint64 {
	size, _ := r.db.EstimateDiskUsage(first, last) // a read will tell of damage
	return size
}

func (r *reclaimer) run(ctx context.Context) {
	var look <-chan time.Time // nil while there is nothing to weigh
	for {
		select {
		case <-r.wake:
			if look == nil {
				look = time.After(reclaimEvery)
			}
		case <-look:
			look = nil
			if !r.reclaim(ctx) {
				look = time.After(reclaimEvery)
			}
		case <-ctx.Done():
			return
		}
	}
}

// reclaim compacts if the disk needs the room, or if the store is quiet and has much to give back. It reports whether
// nothing is left to weigh.
func (r *reclaimer) reclaim(ctx context.Context) (done bool) {
	r.mu.Lock()
	deleted, quiet := r.deleted, r.written < leastReclaimed
	r.deleted, r.written = nil, 0
	r.mu.Unlock()

	var gain uint64
	for _, d := range deleted {
		gain += min(d.bytes, r.sizeOf(d.first, d.last)) // Pebble may have seen to it
	}
	if gain < leastReclaimed && quiet {
		return true
	}
	usage, err := r.disk.GetDiskUsage(r.disk.dir)
	needed := err == nil && gain >= max(leastReclaimed, usage.AvailBytes/8)
	if !needed && (!quiet || gain < r.sizeOf([]byte{0}, []byte{0xff})/4) {
		r.note(0, deleted...)
		return false
	}
	for _, d := range deleted {
		if err := r.compact(ctx, d); err != nil && ctx.Err() == nil {
			r.disk.log.Error("compacting the store", "error", err)
		}
	}
	return true
}

// compact takes blobs in slices: those that live lie among the deleted, and are written again before room is freed.
func (r *reclaimer) compact(ctx context.Context, d deletion) error {
	if d.bytes < leastReclaimed/4 {
		return nil
	}
	first := d.first
	for digest := 16; d.first[0] == blobPrefix && digest < 256; digest += 16 {
		next := []byte{blobPrefix, byte(digest)}
		if bytes.Compare(first, next) >= 0 || bytes.Compare(next, d.last) > 0 {
			continue
		} else if err := r.db.Compact(ctx, first, next, false); err != nil {
			return err
		}
		first = next
	}
	return r.db.Compact(ctx, first, append(d.last, 0), false)
}
