package pending

import (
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

// want counts the elements, pending or held, that ask for one resource.
type want struct {
	waiting int
	// byUser is nil unless hosts may share the resource.
	byUser map[model.UserName]int
	// classes are those of them that are in shards.
	classes fairshare.ClassSet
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
		r.wants = append(r.wants, all.wantOf(name))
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
			w.byUser = map[model.UserName]int{}
		}
		c.wanted[name] = w
	}
	return w
}

// CountWaiting takes in a change of how many elements of a user's wait with the request, pending or held.
func (r *Request) CountWaiting(user model.UserName, elements int) {
	for _, w := range r.wants {
		w.waiting += elements
		if w.byUser == nil {
			continue
		}
		w.byUser[user] += elements
		if w.byUser[user] == 0 {
			delete(w.byUser, user)
		}
	}
}

// WaitingFor counts the elements that ask for a resource and have yet to start.
func (x *Index) WaitingFor(name model.ResourceName) int {
	if w := x.requests.wanted[name]; w != nil {
		return w.waiting
	}
	return 0
}

// EachWaiting is WaitingFor for each user and each resource that hosts may share, in no order.
func (x *Index) EachWaiting(visit func(model.ResourceName, model.UserName, int)) {
	for name, w := range x.requests.wanted {
		for user, elements := range w.byUser {
			visit(name, user, elements)
		}
	}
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
