package jobs

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Some jobs take far more memory than most, and a user may have only so many of those.

// MaxKinds bounds those of one user's live jobs. Each is placed apart, and takes five times a job's memory.
const MaxKinds = 50_000

// kind is what a user has asked that bears on where and when a job fits.
type kind struct {
	request            model.Request
	slots              int32
	runLimit, estimate time.Duration
}

func kindOf(j *model.Job) kind {
	k := kind{slots: max(1, j.MinSlots), runLimit: j.OwnLimits().Run, estimate: j.More().Estimate}
	if j.Request != nil {
		k.request = *j.Request
	}
	return k
}

// countKind passes over a job that asks for nothing, as most do.
func (j *Job) countKind(sign int32) {
	k := kindOf(j.Template)
	if k == (kind{slots: 1}) {
		return
	}
	u := j.owner
	if u.kinds == nil {
		u.kinds = map[kind]int32{}
	}
	u.kinds[k] += sign
	if u.kinds[k] == 0 {
		delete(u.kinds, k)
	}
}

// CheckKinds refuses jobs that would give a user more than MaxKinds.
func (s *Store) CheckKinds(user model.UserName, jobs ...*model.Job) error {
	u := s.users[user]
	if u == nil || len(u.kinds)+len(jobs) <= MaxKinds {
		return nil
	}
	added := map[kind]bool{}
	for _, j := range jobs {
		if k := kindOf(j); u.kinds[k] == 0 && k != (kind{slots: 1}) {
			added[k] = true
		}
	}
	if len(added) > 0 && len(u.kinds)+len(added) > MaxKinds {
		return api.Errorf(api.LimitExceeded, "Your jobs would be of more than %d kinds, which is the limit; "+
			"round their amounts in -R, -n, -W and -We, so that more are alike", MaxKinds)
	}
	return nil
}

func (u *User) setScatter(id model.JobID, scatter int) {
	u.scatter += scatter - u.scattered[id]
	if scatter == 0 {
		delete(u.scattered, id)
		return
	}
	if u.scattered == nil {
		u.scattered = map[model.JobID]int{}
	}
	u.scattered[id] = scatter
}

// CheckScatter refuses arrays with so much of it if that would give a user more than model.MaxScatter.
func (s *Store) CheckScatter(user model.UserName, more int) error {
	if more > 0 && cmp.Or(s.users[user], new(User)).scatter+more > model.MaxScatter {
		return api.Errorf(api.LimitExceeded, "Your arrays' indices would be scattered over more than %d stretches "+
			"of %d, which is the limit; number the elements closer together", model.MaxScatter, model.StretchSize)
	}
	return nil
}
