package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// Request is a job's request as it stands in its queue.
type Request struct {
	resreq.Requirement
	// Merged is that as text. It is empty if it says no more than the job's one -R.
	Merged string
	spec   *model.Request
	queue  *model.Queue
	// asked is the job's list of hosts, and allowed the queue's.
	asked, allowed *resreq.Hosts
	// broad marks one that stands for all of its queue's, and so has every label's leave.
	broad bool
	// draws has the answers of MayDrawOn, as of a shape of the cache.
	draws   map[Location]bool
	drawsIn uint64
}

// noRequest is never written.
var noRequest model.Request

// NewRequest fails only on a request that cannot be read. The result lasts as long as the configuration, and
// keeps the request, which is nil for one that asks nothing.
func (hc *HostCache) NewRequest(request *model.Request, queue *model.Queue) (*Request, error) {
	request = cmp.Or(request, &noRequest)
	req := &Request{spec: request, queue: queue}
	own, ownErr := resreq.ParseRequest(*request)
	usual, usualErr := resreq.ParseRequest(hc.config.RequestFor(queue.Requirement))
	var askedErr, allowedErr error
	req.asked, askedErr = resreq.ParseHosts(request.Hosts, hc.config.ShortName)
	req.allowed, allowedErr = resreq.ParseHosts(queue.Hosts, hc.config.ShortName)
	if app := hc.config.Application(request.Application); app != nil {
		profile, _ := resreq.ParseRequest(hc.config.RequestFor(app.Requirement)) // the configuration has been checked
		own = own.Under(profile)
	}
	req.Requirement = own.Under(usual)
	if request.WholeHosts {
		req.Span = resreq.Span{} // it is not to be shown
	}
	hasSeveral := request.GPU != "" || strings.Contains(request.Resources, "\n")
	if queue.Requirement != "" || request.Application != "" || hasSeveral {
		req.Merged = req.String()
	}
	if request.WholeHosts {
		req.Span = resreq.Span{Kind: resreq.SpanTile, Slots: 1}
	}
	if req.Usage == nil {
		req.Usage = [][]resreq.Use{nil}
	}
	for i, uses := range req.Usage {
		req.Usage[i] = slices.DeleteFunc(slices.Clone(uses), func(u resreq.Use) bool { return u.Amount == 0 })
		for j := range req.Usage[i] {
			if use := &req.Usage[i][j]; use.Per == resreq.Unscoped && hc.config.ReservePerSlot {
				use.Per = resreq.PerSlot
			}
		}
		if count := req.Affinity.Count; count > 0 {
			use := resreq.Use{Resource: model.Pinned, Amount: times(model.One, count), Per: resreq.PerSlot}
			req.Usage[i] = append(req.Usage[i], use)
		}
	}
	return req, cmp.Or(ownErr, usualErr, askedErr, allowedErr)
}

// Broaden returns a key that any host would do for that would for the given
// one, unless that Preempts. It has only what follows from the queue and the user.
func (hc *HostCache) Broaden(n MatchKey) MatchKey {
	queue := n.Request.queue
	if hc.broad[queue] == nil {
		hc.broad[queue] = &Request{
			Requirement: resreq.Requirement{Usage: [][]resreq.Use{nil}}, queue: queue, allowed: n.Request.allowed,
			spec: &noRequest, broad: true,
		}
	}
	return MatchKey{Request: hc.broad[queue], Slots: 1, Cohort: n.Cohort, Owner: n.Owner}
}

// Preempts reports whether its jobs may take slots from others.
func (req *Request) Preempts() bool {
	return len(req.queue.Preempts) > 0 || req.spec.ReservationID != 0
}

// IsExclusive reports whether its jobs need hosts that have no others.
func (req *Request) IsExclusive() bool { return req.spec.Exclusive || req.spec.WholeHosts }

// mayUse reports whether the host serves its queue.
func (req *Request) mayUse(h *Host) bool {
	if h.Pool != nil {
		return h.Pool.Queue == req.queue.Name
	}
	return h.In(req.allowed)
}

// Asked returns the hosts that the request names, or nil.
func (req *Request) Asked() *resreq.Hosts { return req.asked }

// Names reports whether the request has the resource anywhere.
func (req *Request) Names(name model.ResourceName) bool {
	return req.Reserves(name) || slices.Contains(slices.Collect(req.Reads()), name)
}

// Selected returns the hosts with slots that a request names and selects, the
// most preferred first, whatever they are doing now.
func (hc *HostCache) Selected(req *Request) (hosts []*Host) {
	for _, h := range hc.hosts {
		if h.Capacity > 0 && h.In(req.asked) && req.Selects(&view{HostCache: hc, host: h, outlook: ideal}, "") {
			hosts = append(hosts, h)
		}
	}
	slices.SortStableFunc(hosts, func(a, b *Host) int {
		return cmp.Compare(req.asked.Preference(b.short, b.groups), req.asked.Preference(a.short, a.groups))
	})
	return hosts
}
