package pending

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Deferred classes are opened in each pass, and most of them find all room reserved again. To learn that by a turn for
// each would cost more than the tries do, so they are sifted out before the turns begin.

// deferral is a class that has found room reserved for others, with a copy of the job that stood for it.
type deferral struct {
	class *Class
	job   *model.Job
}

func (x *Index) deferClass(c *Class, job *model.Job) {
	b := &x.blocked
	b.deferred.Add(c.id)
	if c.runLimit > 0 && !b.isTooLong(c) {
		c.group.tooLong = c.runLimit
		c.group.tooLongIn = b.pass
	}
	c.addToDeferrals(job)
}

func (c *Class) addToDeferrals(job *model.Job) {
	if q := c.queue; !c.inDeferrals && len(q.Preempts) == 0 && !q.Reserve.On {
		c.inDeferrals = true
		q.deferrals = append(q.deferrals, deferral{c, new(*job)})
	}
}

// sift follows the tries of the collectors that bind the queue, in each pass.
func (x *Index) sift(q *Queue) {
	b := &x.blocked
	if q.siftedIn == b.pass {
		return
	}
	q.siftedIn = b.pass
	q.deferrals = slices.DeleteFunc(q.deferrals, func(d deferral) bool {
		c := d.class
		c.inDeferrals = !c.IsEmpty() && b.open.Has(c.id) && c.group.IsKeptOut(d.job)
		if c.inDeferrals {
			x.misses.ReservedForOthers++
			b.open.Remove(c.id)
			b.deferred.Add(c.id)
		}
		return !c.inDeferrals
	})
}
