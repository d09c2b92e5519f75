package storage

import (
	"errors"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// LatelyFinished returns by falling id the jobs that had an outcome since the minute of a time. If that takes more than
// most entries of the index, it returns none, and false.
func (s *Store) LatelyFinished(since model.Time, most int) (ids []model.JobID, isWhole bool, _ error) {
	err := scan(s.db, key(timePrefix, minuteOf(since)), key(timePrefix+1), func(key, _ []byte) error {
		if len(ids) == most {
			return errEnough
		}
		ids = append(ids, model.JobID(lastNumber(key)))
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil, false, nil
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return slices.Compact(ids), err == nil, err
}

// WasRerun reports whether any of a job's outcomes is superseded.
func (s *Store) WasRerun(job model.JobID) (bool, error) { return s.hasBlock(job, rerunBlock) }

// HasVariants reports whether any of a job's outcomes is of an element that was changed apart from its array.
func (s *Store) HasVariants(job model.JobID) (bool, error) { return s.hasBlock(job, variantBlock) }

func (s *Store) hasBlock(job model.JobID, block uint64) (bool, error) {
	from, to := key(historyPrefix, uint64(job), block), key(historyPrefix, uint64(job), block+1)
	err := scan(s.db, from, to, func(_, _ []byte) error { return errEnough })
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}
