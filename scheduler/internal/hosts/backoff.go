package hosts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// A host that declines a user's run gets no more of that user's for a pause,
// which doubles until one starts. Other hosts and other users are not held up.
const (
	shortestBackoff = time.Second
	longestBackoff  = time.Minute
)

type backoffs struct {
	// byUser has an entry for each user with live jobs of whom a run has been declined.
	byUser  map[model.UserName]map[*Host]backoff
	nextEnd model.Time
}

type backoff struct {
	pause time.Duration
	until model.Time // zero once it has ended
}

// BackOff keeps a user's jobs off a host that has declined one. It reports whether it is the first host to do so,
// which makes the user IsParticular.
func (r *Registry) BackOff(h *Host, user model.UserName, reason model.EndReason) (first bool) {
	all := &r.backoffs
	first = all.byUser[user] == nil
	if first {
		all.byUser[user] = map[*Host]backoff{}
	}
	b := all.byUser[user][h]
	if b.until != 0 {
		return false
	}
	b.pause = min(max(2*b.pause, shortestBackoff), longestBackoff)
	// On whole seconds, many end in one pass.
	b.until = r.Now.Add(b.pause+time.Second) - r.Now%model.Time(time.Second)
	all.byUser[user][h] = b
	all.nextEnd = all.nextEnd.OrSooner(b.until)
	why := pend.HostDeclined
	if reason == model.UserUnknown {
		why = pend.HostLacksUser
	}
	r.cache.Exclude(h.Host, user, why)
	return first
}

// ResetBackoff is for a host that has started one of the user's runs.
func (r *Registry) ResetBackoff(h *Host, user model.UserName) {
	if all := r.backoffs.byUser; len(all) > 0 && all[user][h].until == 0 {
		delete(all[user], h)
	}
}

// ForgetBackoffs is for a user who has no live jobs left.
func (r *Registry) ForgetBackoffs(user model.UserName) {
	if r.backoffs.byUser[user] != nil {
		r.endBackoffsOf(user, r.Now.Add(2*longestBackoff))
		delete(r.backoffs.byUser, user)
	}
}

func (r *Registry) endBackoffs() {
	all := &r.backoffs
	if all.nextEnd == 0 || r.Now < all.nextEnd {
		return
	}
	all.nextEnd = 0
	for _, user := range base.SortedKeys(all.byUser) {
		r.endBackoffsOf(user, r.Now)
	}
}

// endBackoffsOf ends those that are due by the given time.
func (r *Registry) endBackoffsOf(user model.UserName, by model.Time) {
	own := r.backoffs.byUser[user]
	for _, h := range slices.SortedFunc(maps.Keys(own), func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) }) {
		b := own[h]
		if b.until != 0 && b.until <= by {
			b.until = 0
			own[h] = b
			r.cache.Exclude(h.Host, user, "")
		}
		r.backoffs.nextEnd = r.backoffs.nextEnd.OrSooner(b.until)
	}
}
