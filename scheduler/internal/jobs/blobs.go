package jobs

import "github.com/scoria-sched/scoria/scheduler/model"

// blobCounts knows which scripts and environments live jobs need. Their bytes
// only pass through, on their way to the store.
type blobCounts struct {
	users map[model.Digest]int
	// What may have changed in this round.
	offered      []model.Blob
	released     []model.Digest
	offeredBytes int
}

// OfferBlobs holds on to those that the store lacks, for the jobs that are about to be submitted.
func (s *Store) OfferBlobs(blobs []model.Blob) { s.blobs.offer(blobs) }

// OfferedBytes returns the size of the new blobs that have been offered in this round.
func (s *Store) OfferedBytes() int { return s.blobs.offeredBytes }

func (b *blobCounts) offer(blobs []model.Blob) {
	for _, blob := range blobs {
		if _, stored := b.users[blob.Digest]; !stored && blob.Digest != (model.Digest{}) {
			b.users[blob.Digest] = 0
			b.offered = append(b.offered, blob)
			b.offeredBytes += len(blob.Data)
			b.released = append(b.released, blob.Digest) // in case no job names it
		}
	}
}

func (b *blobCounts) acquire(digests ...model.Digest) {
	for _, d := range digests {
		if d != (model.Digest{}) {
			b.users[d]++
		}
	}
}

func (b *blobCounts) release(digests ...model.Digest) {
	for _, d := range digests {
		if d == (model.Digest{}) {
			continue
		}
		b.users[d]--
		if b.users[d] == 0 {
			b.released = append(b.released, d)
		}
	}
}

// settle ends a round, and returns what the store must add and may delete.
func (b *blobCounts) settle() (needed []model.Blob, unneeded []model.Digest) {
	for _, blob := range b.offered {
		if b.users[blob.Digest] > 0 {
			needed = append(needed, blob)
		}
	}
	for _, d := range b.released {
		if count, stored := b.users[d]; stored && count == 0 {
			delete(b.users, d)
			unneeded = append(unneeded, d)
		}
	}
	b.offered = nil
	b.offeredBytes = 0
	b.released = nil
	return needed, unneeded
}
