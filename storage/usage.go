package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"
	"unique"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// usage counts what each user has in blobs and in history. A blob counts for the user who brought it. What a store
// had before it counted, as in format 1, counts for nobody.
type usage struct {
	mu     sync.Mutex
	byUser map[model.UserName]*account
	blobs  map[shortDigest]ownedBlob
	// unsaved have had unsavedBytes of history, which a crash would leave uncounted.
	unsaved      map[model.UserName]bool
	unsavedBytes uint64
}

// mostUnsaved spares nearly every round the writing of its users' counts.
const mostUnsaved = 1 << 20

type account struct {
	blobs uint64
	// History has had so much added from the round since on, and so much of that pruned. They are stored apart,
	// as rounds and pruning are written in no order.
	added, since, pruned uint64
}

// shortDigest is enough to tell blobs apart, in half the memory.
type shortDigest [16]byte

type ownedBlob struct {
	owner unique.Handle[model.UserName]
	size  uint32
	// failed says that a job which had it has failed, as far as this master knows.
	failed bool
}

// Stored returns the bytes of a user's scripts, environments and history, before compression.
func (s *Store) Stored(user model.UserName) model.Bytes {
	u := &s.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	a := u.byUser[user]
	if a == nil {
		return 0
	}
	return model.Bytes(a.blobs + a.added - min(a.added, a.pruned))
}

// Users returns, in order, those for whom anything has been stored.
func (s *Store) Users() []model.UserName {
	s.usage.mu.Lock()
	defer s.usage.mu.Unlock()
	return slices.Sorted(maps.Keys(s.usage.byUser))
}

func (u *usage) accountOf(user model.UserName) *account {
	if u.byUser[user] == nil {
		u.byUser[user] = new(account)
	}
	return u.byUser[user]
}

// load returns the size of all blobs that are counted.
func (u *usage) load(db *pebble.DB) (blobBytes uint64, _ error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.byUser = map[model.UserName]*account{}
	u.blobs = map[shortDigest]ownedBlob{}
	u.unsaved = map[model.UserName]bool{}
	damaged := errors.New("the count of users' bytes is damaged")
	blobErr := scan(db, key(ownerPrefix), key(ownerPrefix+1), func(key, value []byte) error {
		if len(key) != 1+len(shortDigest{}) || len(value) < 8 {
			return damaged
		}
		size := binary.BigEndian.Uint64(value)
		u.addBlob(shortDigest(key[1:]), model.UserName(value[8:]), size)
		blobBytes += size
		return nil
	})
	historyErr := scan(db, key(addedPrefix), key(prunedPrefix+1), func(key, value []byte) error {
		switch a := u.accountOf(model.UserName(key[1:])); {
		case key[0] == addedPrefix && len(value) == 2*8:
			a.added = binary.BigEndian.Uint64(value)
			a.since = lastNumber(value)
		case key[0] == prunedPrefix && len(value) == 8:
			a.pruned = lastNumber(value)
		default:
			return damaged
		}
		return nil
	})
	return blobBytes, errors.Join(blobErr, historyErr)
}

func (u *usage) addBlob(digest shortDigest, owner model.UserName, size uint64) {
	u.blobs[digest] = ownedBlob{owner: unique.Make(owner), size: uint32(size)}
	u.accountOf(owner).blobs += size
}

// writeBlobs adds those of a round with their owners, and makes spares of those that no job needs any longer.
func (u *usage) writeBlobs(batch *pebble.Batch, round model.Round, spares *spares) (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	owners := ownersOfBlobs(round)
	for _, blob := range round.Blobs {
		short, owner, size := shortDigest(blob.Digest[:]), owners[blob.Digest], uint64(len(blob.Data))
		u.addBlob(short, owner, size)
		if !spares.has(blob.Digest) {
			err = errors.Join(err, batch.Set(blobKey(blob.Digest), blob.Data, nil))
		}
		err = errors.Join(err, batch.Set(ownerKey(short), append(numbers(size), owner...), nil))
		err = errors.Join(err, spares.forget(batch, blob.Digest))
	}
	u.noteFailures(round)
	var now model.Time
	if len(round.Records) > 0 {
		now = round.Records[len(round.Records)-1].At
	}
	for _, digest := range round.Unneeded {
		short := shortDigest(digest[:])
		blob, counted := u.blobs[short]
		if !counted {
			// The size is a guess, which has the reclaimer look.
			err = errors.Join(err, batch.DeleteSized(blobKey(digest), leastReclaimed, nil))
			continue
		}
		delete(u.blobs, short)
		u.accountOf(blob.owner.Value()).blobs -= uint64(blob.size)
		err = errors.Join(err, batch.Delete(ownerKey(short), nil), spares.keep(batch, &spare{
			digest: digest, owner: blob.owner.Value(), since: now, size: blob.size, failed: blob.failed,
		}))
	}
	return errors.Join(err, spares.trim(batch, now))
}

func (u *usage) noteFailures(round model.Round) {
	note := func(j *model.Job) {
		for _, digest := range [...]model.Digest{j.Script, j.Env} {
			if blob, counted := u.blobs[shortDigest(digest[:])]; counted && !blob.failed {
				blob.failed = true
				u.blobs[shortDigest(digest[:])] = blob
			}
		}
	}
	for i := range round.Outcomes {
		if o := &round.Outcomes[i]; !o.Exit.Succeeded() {
			note(o.Job)
		}
	}
	for i := range round.Totals {
		if t := &round.Totals[i]; t.Exited > 0 {
			note(t.Last.Job)
		}
	}
}

func ownersOfBlobs(round model.Round) map[model.Digest]model.UserName {
	if len(round.Blobs) == 0 {
		return nil
	}
	owners := map[model.Digest]model.UserName{}
	own := func(j *model.Job) {
		owners[j.Script] = j.User
		owners[j.Env] = j.User
	}
	for _, r := range slices.Backward(round.Records) {
		switch e := r.Event.(type) {
		case model.SingleJobAdded:
			own(e.Like)
		case model.JobSubmitted:
			own(e.Job)
		case model.JobRerun:
			own(e.Job)
			own(cmp.Or(e.First, e.Job))
		}
	}
	return owners
}

// countHistory takes a batch that has the history of a round, and returns its size. Posted has the users of the jobs
// with messages.
func (u *usage) countHistory(
	batch *pebble.Batch, sequence model.Sequence, round model.Round, posted map[model.JobID]model.UserName,
) (bytes uint64, err error) {
	if len(round.Outcomes)+len(round.Interim)+len(round.Reruns)+len(posted) == 0 {
		return 0, nil
	}
	owners := map[model.JobID]model.UserName{}
	maps.Copy(owners, posted)
	for _, outcomes := range [...][]model.Outcome{round.Outcomes, round.Interim} {
		for i := range outcomes {
			owners[outcomes[i].Job.ID] = outcomes[i].Job.User
		}
	}
	for _, e := range round.Reruns {
		owners[e.Job.ID] = e.Job.User
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for writes := batch.Reader(); ; {
		_, key, value, more, _ := writes.Next() // it has only just been written
		if !more {
			break
		} else if key[0] != historyPrefix && key[0] != interimPrefix && key[0] != postPrefix {
			continue
		}
		owner, counts := owners[model.JobID(numberAt(key, 0))]
		if !counts { // it is imported
			continue
		}
		a := u.accountOf(owner)
		if a.since == 0 {
			a.since = uint64(sequence)
		}
		a.added += uint64(len(key) + len(value))
		bytes += uint64(len(key) + len(value))
		u.unsaved[owner] = true
	}
	u.unsavedBytes += bytes
	if u.unsavedBytes < mostUnsaved {
		return bytes, nil
	}
	for user := range u.unsaved {
		a := u.byUser[user]
		err = errors.Join(err, batch.Set(userKey(addedPrefix, user), numbers(a.added, a.since), nil))
	}
	clear(u.unsaved)
	u.unsavedBytes = 0
	return bytes, err
}

// countedSince returns the first round of which a user's history counts.
func (u *usage) countedSince(user model.UserName) uint64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	if a := u.byUser[user]; a != nil && a.since != 0 {
		return a.since
	}
	return ^uint64(0)
}

// writePruned counts history that a batch deletes.
func (u *usage) writePruned(batch *pebble.Batch, pruned map[model.UserName]uint64) (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for user, bytes := range pruned {
		a := u.accountOf(user)
		a.pruned = min(a.added, a.pruned+bytes)
		err = errors.Join(err, batch.Set(userKey(prunedPrefix, user), numbers(a.pruned), nil))
	}
	return err
}
