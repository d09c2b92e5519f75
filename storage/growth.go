package storage

import (
	"errors"
	"sync/atomic"
)

// growth follows the bytes of the log and its checkpoint.
type growth struct {
	// least is a size that is not worth a checkpoint.
	least           uint64
	log, checkpoint atomic.Uint64
	// ended is the history that was written with the log, and so about how much of both is of jobs that are gone.
	ended atomic.Uint64
}

// Outgrown reports whether a checkpoint would free much of the disk. A log of few records may be large, if they are.
func (s *Store) Outgrown() bool {
	g := &s.growth
	log, checkpoint := g.log.Load(), g.checkpoint.Load()
	return log+checkpoint > g.least && (log > 3*checkpoint || g.ended.Load() > (log+checkpoint)/2)
}

// measure reads what only a store that is written to keeps count of.
func (s *Store) measure() error {
	blobBytes, err := s.usage.load(s.db)
	disk, _ := s.disk.GetDiskUsage(s.disk.dir) // or its size is zero, for unknown
	if err := errors.Join(err, s.spares.load(s.db, disk.TotalBytes)); err != nil {
		return err
	}
	manifest, err := readNumbers(s.db, checkpointKey, 3)
	var after uint64
	if manifest != nil {
		after = manifest[0]
	}
	r := s.reclaimer
	s.growth.log.Store(r.sizeOf(key(logPrefix, after+1), key(logPrefix+1)))
	s.growth.checkpoint.Store(r.sizeOf(key(checkpointPrefix, after), key(checkpointPrefix+1)))
	r.suspect(key(blobPrefix), key(blobPrefix+1), blobBytes+s.spares.bytes)
	r.suspect(key(checkpointPrefix), key(checkpointPrefix, after), 0)
	r.suspect(key(logPrefix), key(logPrefix, after), 0)
	return err
}
