package storage

import (
	"cmp"
	"container/list"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A script or an environment that no live job needs is kept for a while, so that its jobs can be rerun. It counts for
// nobody, so all of them have little room.
const (
	// KeptForReruns is how long, if there is room.
	KeptForReruns = 3 * 24 * time.Hour
	// They may have mostSpareBytes, or a share of a small disk.
	mostSpares, mostSpareBytes, spareShare = 100_000, 2 << 30, 32
)

// spares are those blobs. When there are too many, the user who has most loses their oldest: first those of which every
// job succeeded. Only the goroutine that appends uses them.
type spares struct {
	room     uint64
	byDigest map[model.Digest]*list.Element
	byUser   map[model.UserName]*userSpares
	bytes    uint64
	// expiredAt is when the old ones were last looked for.
	expiredAt model.Time
}

type userSpares struct {
	// Each has the oldest first.
	ofSuccesses, ofFailures list.List
	// weight counts each blob as some bytes more, so that many small ones weigh as much as their memory does.
	weight uint64
}

type spare struct {
	digest model.Digest
	owner  model.UserName
	since  model.Time
	size   uint32
	failed bool
}

func spareKey(digest model.Digest) []byte { return append([]byte{sparePrefix}, digest[:]...) }

func (b *spare) weight() uint64 { return uint64(b.size) + mostSpareBytes/mostSpares }

func (u *userSpares) listFor(b *spare) *list.List {
	if b.failed {
		return &u.ofFailures
	}
	return &u.ofSuccesses
}

func (all *spares) load(db *pebble.DB, diskSize uint64) error {
	*all = spares{
		room:     min(mostSpareBytes, cmp.Or(diskSize/spareShare, mostSpareBytes)),
		byDigest: map[model.Digest]*list.Element{}, byUser: map[model.UserName]*userSpares{},
	}
	var found []*spare
	err := scan(db, key(sparePrefix), key(sparePrefix+1), func(key, value []byte) error {
		const fixed = 3 * 8
		if len(key) != 1+len(model.Digest{}) || len(value) < fixed {
			return errors.New("the list of blobs for reruns is damaged")
		}
		found = append(found, &spare{
			digest: model.Digest(key[1:]), since: model.Time(binary.BigEndian.Uint64(value)),
			size: uint32(binary.BigEndian.Uint64(value[8:])), failed: binary.BigEndian.Uint64(value[16:]) != 0,
			owner: model.UserName(value[fixed:]),
		})
		return nil
	})
	slices.SortFunc(found, func(a, b *spare) int { return cmp.Compare(a.since, b.since) })
	for _, b := range found {
		all.add(b)
	}
	return err
}

func (all *spares) add(b *spare) {
	u := all.byUser[b.owner]
	if u == nil {
		u = new(userSpares)
		all.byUser[b.owner] = u
	}
	all.byDigest[b.digest] = u.listFor(b).PushBack(b)
	all.bytes += uint64(b.size)
	u.weight += b.weight()
}

// keep takes in a blob that has just lost its last job.
func (all *spares) keep(batch *pebble.Batch, b *spare) error {
	if uint64(b.size) > all.room {
		return batch.DeleteSized(blobKey(b.digest), b.size, nil)
	}
	all.add(b)
	var failed uint64
	if b.failed {
		failed = 1
	}
	return batch.Set(spareKey(b.digest), append(numbers(uint64(b.since), uint64(b.size), failed), b.owner...), nil)
}

func (all *spares) has(digest model.Digest) bool { return all.byDigest[digest] != nil }

// forget leaves the blob itself, if it is one of them.
func (all *spares) forget(batch *pebble.Batch, digest model.Digest) error {
	element := all.byDigest[digest]
	if element == nil {
		return nil
	}
	b := element.Value.(*spare)
	u := all.byUser[b.owner]
	u.listFor(b).Remove(element)
	delete(all.byDigest, digest)
	all.bytes -= uint64(b.size)
	u.weight -= b.weight()
	if u.weight == 0 {
		delete(all.byUser, b.owner)
	}
	return batch.Delete(spareKey(digest), nil)
}

func (all *spares) drop(batch *pebble.Batch, element *list.Element) error {
	b := element.Value.(*spare)
	return errors.Join(all.forget(batch, b.digest), batch.DeleteSized(blobKey(b.digest), b.size, nil))
}

// trim drops those that are too many or too old.
func (all *spares) trim(batch *pebble.Batch, now model.Time) (err error) {
	for all.bytes > all.room || len(all.byDigest) > mostSpares {
		// Several at a time, since each turn looks at every user.
		u := all.heaviest()
		for goal := u.weight - u.weight/64 - 1; u.weight > goal; {
			err = errors.Join(err, all.drop(batch, cmp.Or(u.ofSuccesses.Front(), u.ofFailures.Front())))
		}
	}
	if now.Sub(all.expiredAt) < time.Minute {
		return err
	}
	all.expiredAt = now
	for _, u := range all.byUser {
		for _, oldest := range [...]*list.List{&u.ofSuccesses, &u.ofFailures} {
			for oldest.Len() > 0 && now.Sub(oldest.Front().Value.(*spare).since) > KeptForReruns {
				err = errors.Join(err, all.drop(batch, oldest.Front()))
			}
		}
	}
	return err
}

func (all *spares) heaviest() (most *userSpares) {
	for _, u := range all.byUser {
		if most == nil || u.weight > most.weight {
			most = u
		}
	}
	return most
}
