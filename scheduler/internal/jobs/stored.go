package jobs

import "github.com/scoria-sched/scoria/scheduler/model"

// StoredOf returns the sum of model.Job.StoredBytes over a user's live jobs.
func (s *Store) StoredOf(user model.UserName) model.Bytes {
	if u := s.users[user]; u != nil {
		return model.Bytes(u.stored)
	}
	return 0
}

// countStored adds the job so many times, and so many of its elements.
func (j *Job) countStored(times, elements int) {
	once, each := j.Template.StoredBytesWith(j.perJobFields())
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
