package jobs

import (
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// StoredOf returns the sum of model.Job.StoredBytes over a user's live jobs.
func (s *Store) StoredOf(user model.UserName) model.Bytes {
	if u := s.users[user]; u != nil {
		return model.Bytes(u.stored)
	}
	return 0
}

// countStored adds the job so many times, and so many of its elements.
func (j *Job) countStored(times, elements int) {
	usual := j.Template.PerJobFields()
	once, each := j.Template.StoredBytesWith(j.own.texts.length(&usual.Texts))
	if d := j.own.dependency; d != nil {
		once += model.Bytes(len(d.Text))
	}
	j.owner.stored += times*int(once) + elements*int(each)
	j.owner.text += model.Bytes(times) * (once + each)
}

// NewBlobBytes returns the size of those that no live job has yet.
func (s *Store) NewBlobBytes(blobs []model.Blob) (size model.Bytes) {
	counted := map[model.Digest]bool{}
	for _, blob := range blobs {
		if _, stored := s.blobs.users[blob.Digest]; !stored && !counted[blob.Digest] {
			counted[blob.Digest] = true
			size += model.Bytes(len(blob.Data))
		}
	}
	return size
}

// SetOverdrawn keeps the list, which is sorted.
func (s *Store) SetOverdrawn(users []model.UserName) { s.overdrawn = users }

// CheckRoomForCharges refuses what would add a record to the history of a job that has been accepted, if its user has
// no room left.
func (s *Store) CheckRoomForCharges(user model.UserName) error {
	if _, found := slices.BinarySearch(s.overdrawn, user); found {
		return api.Errorf(api.LimitExceeded, "Storage limit reached: the history of <%s> has no room for more runs "+
			"of this job (MAX_USER_STORAGE)", user)
	}
	return nil
}
