package pending

import (
	"cmp"
	"iter"
	"maps"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Request is one request in one queue, read once for all the live jobs that make it.
type Request struct {
	*place.Request
	// Spec is the one copy that those jobs share, or nil if they ask for nothing.
	Spec *model.Request

	queue       *Queue
	jobs        int
	isForgotten bool
	// wants has those of the resources that it reserves.
	wants []*want
}

// want is the jobs in shards that ask for one resource.
type want struct {
	// waiting counts their pending elements. It is nil unless hosts may share the resource.
	waiting map[Waiter]int
	isSplit bool
	classes fairshare.ClassSet
}

// Waiter is a user's jobs that wait for a resource.
type Waiter struct {
	User model.UserName
	// Request is nil unless it bears on which amount of the resource they would draw on.
	Request *place.Request
}

type requestKey struct {
	queue *Queue
	spec  model.Request
}

// requestCache keeps unused requests for a while, and with them their matchers.
type requestCache struct {
	byKey map[requestKey]*Request
	// inTurn has them in the order in which add looks at them.
	inTurn []*Request
	used   int
	// unusedBytes is the text of those that no job has.
	unusedBytes int
	// kept is the one that Keep last returned.
	kept   *Request
	wanted map[model.ResourceName]*want
}

// RequestOf reads a request, which may be nil, as it stands in a queue.
func (x *Index) RequestOf(configured *queues.Queue, spec *model.Request) (*Request, error) {
	q := x.queueOf(configured)
	all := &x.requests
	if spec == nil && q.plain != nil {
		return q.plain, nil
	}
	if r := all.kept; r != nil && r.Spec == spec && r.queue == q && !r.isForgotten {
		return r, nil
	}
	key := requestKey{queue: q}
	if spec != nil {
		key.spec = *spec
	}
	if r := all.byKey[key]; r != nil {
		return r, nil
	}
	read, err := x.cache.NewRequest(spec, &configured.Queue)
	if err != nil {
		return nil, err
	}
	r := &Request{Request: read, Spec: spec, queue: q}
	for name := range r.Reserved {
		w := all.wantOf(name)
		w.isSplit = x.cache.IsSplit(name)
		r.wants = append(r.wants, w)
	}
	all.add(key, r)
	if spec == nil {
		q.plain = r
	}
	return r, nil
}

// Keep spares RequestOf the reading of a request that it has returned under this configuration, and may have forgotten
// since. It returns the one that RequestOf now has.
func (x *Index) Keep(r *Request) *Request {
	all := &x.requests
	if r.isForgotten {
		key := requestKey{r.queue, *r.Spec}
		if all.byKey[key] == nil {
			r.isForgotten = false
			all.add(key, r)
		}
		r = all.byKey[key]
	}
	all.kept = r
	return r
}

// add looks at two others if too many are unused, and forgets those that are.
func (c *requestCache) add(key requestKey, r *Request) {
	const looks = 2
	for i := 0; i < looks && c.hasTooManyUnused(); i++ {
		oldest := c.inTurn[0]
		c.inTurn[0] = nil
		c.inTurn = c.inTurn[1:]
		if oldest.jobs > 0 || oldest.Spec == nil {
			c.inTurn = append(c.inTurn, oldest)
			continue
		}
		oldest.isForgotten = true
		c.unusedBytes -= oldest.size()
		delete(c.byKey, requestKey{oldest.queue, *oldest.Spec})
	}
	c.byKey[key] = r
	c.inTurn = append(c.inTurn, r)
	c.unusedBytes += r.size()
}

// hasTooManyUnused leaves room for those of a submission, which are unused from its admission until it is accepted.
func (c *requestCache) hasTooManyUnused() bool {
	const mostBytes = 4 << 20
	return len(c.inTurn)-c.used > api.MaxJobsPerSubmission || c.unusedBytes > mostBytes
}

func (r *Request) size() int {
	if r.Spec == nil {
		return 0
	}
	return len(r.Spec.Resources) + len(r.Spec.GPU) + len(r.Spec.Hosts)
}

// countJob takes in one more that has the request, or with -1 one fewer.
func (c *requestCache) countJob(r *Request, sign int) {
	if r.jobs == 0 || r.jobs+sign == 0 {
		c.used += sign
		c.unusedBytes -= sign * r.size()
	}
	r.jobs += sign
}

// HasAttachedJobs reports whether any live job has its service class by AUTO_ATTACH.
func (x *Index) HasAttachedJobs() bool {
	for key, r := range x.requests.byKey {
		if key.spec.Attached && r.jobs > 0 {
			return true
		}
	}
	return false
}

func (c *requestCache) wantOf(name model.ResourceName) *want {
	w := c.wanted[name]
	if w == nil {
		w = new(want)
		if name.IsShared() {
			w.waiting = map[Waiter]int{}
		}
		c.wanted[name] = w
	}
	return w
}

// countWaiting takes in a change of how many elements of a user's are in shards with the request.
func (r *Request) countWaiting(user model.UserName, elements int) {
	for _, w := range r.wants {
		if w.waiting == nil || elements == 0 {
			continue
		}
		key := Waiter{User: user}
		if w.isSplit {
			key.Request = r.Request
		}
		w.waiting[key] += elements
		if w.waiting[key] == 0 {
			delete(w.waiting, key)
		}
	}
}

// WaitingFor yields, in no order, how many elements ask for a shared resource and wait for nothing but room.
func (x *Index) WaitingFor(name model.ResourceName) iter.Seq2[Waiter, int] {
	return maps.All(cmp.Or(x.requests.wanted[name], new(want)).waiting)
}

// JobsNaming counts the live jobs whose request has the resource anywhere.
func (x *Index) JobsNaming(name model.ResourceName) (jobs int) {
	for _, r := range x.requests.byKey {
		if r.Names(name) {
			jobs += r.jobs
		}
	}
	return jobs
}
