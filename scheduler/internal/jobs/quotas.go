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

// Kind is what a user has asked that bears on where and when a job fits.
type Kind struct {
	// Request is the copy that jobs share.
	Request            *model.Request
	Slots              int32
	RunLimit, Estimate time.Duration
}

// isPlain is true of most jobs, which ask for nothing.
func (k Kind) isPlain() bool { return k == Kind{Slots: 1} }

func (j *Job) countKind(sign int32) {
	t := j.Template
	k := Kind{Request: j.Request().Spec, Slots: t.MinSlots, Estimate: t.More().Estimate}
	if t.Inherited&model.RunLimit == 0 {
		k.RunLimit = t.Limits.Run
	}
	if k.isPlain() {
		return
	}
	u := j.owner
	if u.kinds == nil {
		u.kinds = map[Kind]int32{}
	}
	u.kinds[k] += sign
	if u.kinds[k] == 0 {
		delete(u.kinds, k)
	}
}

// CheckKinds refuses jobs that would give a user more than MaxKinds.
func (s *Store) CheckKinds(user model.UserName, kinds ...Kind) error {
	u := s.users[user]
	if u == nil || len(u.kinds)+len(kinds) <= MaxKinds {
		return nil
	}
	added := make(map[Kind]bool, len(kinds))
	for _, k := range kinds {
		if u.kinds[k] == 0 && !k.isPlain() {
			added[k] = true
		}
	}
	if len(added) > 0 && len(u.kinds)+len(added) > MaxKinds {
		return api.Errorf(api.LimitExceeded, "Your jobs would be of more than %d kinds, which is the limit; "+
			"round their amounts in -R, -n, -W and -We, so that more are alike", MaxKinds)
	}
	return nil
}

// MaxText bounds that of one user's live jobs, such as their commands. The most jobs take about as much memory.
const MaxText = 4096 * model.MB

// CheckText refuses so many more bytes if that would give a user more than MaxText.
func (s *Store) CheckText(user model.UserName, more model.Bytes) error {
	if more > 0 && cmp.Or(s.users[user], new(User)).text+more > MaxText {
		return api.Errorf(api.LimitExceeded, "The commands, paths and other text of your unfinished jobs would be "+
			"over %d GB, which is the limit; put long commands in scripts", MaxText>>30)
	}
	return nil
}

// Scatter returns what an array had when it was submitted. A look at it costs as much as at so many jobs.
func (j *Job) Scatter() int { return j.owner.scattered[j.ID] }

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
