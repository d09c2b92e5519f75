package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// HostCache is all that jobs compete for.
type HostCache struct {
	now    model.Time
	zone   *time.Location
	config *model.Config

	byName   map[model.HostName]*Host
	hosts    []*Host // by name
	roomy    roomyHosts
	roomiest roomiest
	rooms    roomIndex
	// FreeSlots counts those that new work may take, on all hosts.
	FreeSlots int

	resources   map[model.ResourceName]*resource
	labels      map[model.ResourceName]*model.Label
	advances    map[model.ReservationID]*advance
	limits      limitCounters
	groupLimits groupLimits
	guarantees  guarantees
	runs        runIndex
	matchers    matcherCache
	broad       map[*model.Queue]*Request
	dynamic     map[*model.HostPool][]*Host // see dynamicHosts
	// readers counts the matchers whose choice of hosts goes by a resource's value.
	readers map[model.ResourceName]int
	// shape changes with anything that decides what a host could ever offer.
	shape uint64
	// totals has what all hosts have together, as of a shape.
	totals     map[model.ResourceName]model.Amount
	totalledIn uint64
	// reservations counts the slot reservations that there have been.
	reservations uint64

	reconnectGrace bool
	// awaited are the counters that may have check-ins.
	awaited []*Counter
	claims  claims
	staging staging
	// retryAt is when a run that a job could not preempt loses its protection, or zero.
	retryAt model.Time

	// effort grows with the work of imagining, in looks at a host's name.
	effort int

	changes Changes
	trial   trial
}

// Changes says what has happened that could let a blocked job start.
type Changes struct {
	// Grew says that anything has, and Reshaped that nothing known of a job's chances still holds.
	Grew, Reshaped bool
	// Measured says that hosts have reported their load, which does not count for Grew.
	Measured bool
	// Switched says that a host may have begun or ceased to take jobs.
	Switched bool
	// Stranded says that one with staged runs has ceased to.
	Stranded bool
	// Reservations says that some have become stale.
	Reservations bool
	// Hosts have more room than they had.
	Hosts []*Host
	// Counters are those being watched that have more room or less.
	Counters []*Counter
}

// New returns a cache with no hosts.
func New() *HostCache {
	hc := &HostCache{
		byName: map[model.HostName]*Host{}, resources: map[model.ResourceName]*resource{},
		labels: map[model.ResourceName]*model.Label{}, advances: map[model.ReservationID]*advance{},
		claims: claims{byJob: map[model.VariantID]int{}}, zone: time.UTC, roomiest: newRoomiest(),
		groupLimits: groupLimits{byPath: map[model.JobGroupPath]*groupLimit{}},
	}
	hc.Configure(&model.Config{})
	return hc
}

// Advance tells the time.
func (hc *HostCache) Advance(now model.Time) { hc.now = now }

// InReconnectGrace reports whether hosts are returning to a master that has just started.
// Meanwhile nothing is preempted or lent for want of room that they may have.
func (hc *HostCache) InReconnectGrace() bool { return hc.reconnectGrace }

// SetReconnectGrace begins or ends that.
func (hc *HostCache) SetReconnectGrace(reconnectGrace bool) {
	if reconnectGrace != hc.reconnectGrace {
		hc.reconnectGrace = reconnectGrace
		hc.reshape()
	}
}

// Configure puts a configuration in force. Every Matcher and SlotReservation is void after it.
func (hc *HostCache) Configure(config *model.Config) {
	hc.recount(func() {
		hc.config = config
		hc.matchers = newMatcherCache()
		hc.limits = newLimitCounters(config)
		hc.groupLimits.shape++
		hc.guarantees = newGuarantees(config)
		hc.runs = newRunIndex(config)
		hc.readers = map[model.ResourceName]int{}
		hc.broad = map[*model.Queue]*Request{}
		hc.dynamic = map[*model.HostPool][]*Host{}
		hc.awaited = nil
		hc.declareResources()
		for _, h := range hc.hosts {
			h.own = nil
		}
		hc.describeHosts()
	})
	for _, h := range hc.hosts {
		hc.Observe(h, h.Load)
	}
}

// recount wraps a change of what runs' holdings are counted against.
func (hc *HostCache) recount(change func()) {
	var allocs []*Allocation
	for _, h := range hc.hosts {
		allocs = append(allocs, h.Allocations()...)
	}
	slices.SortFunc(allocs, func(a, b *Allocation) int { return a.Run.ID.Compare(b.Run.ID) })
	allocs = slices.Compact(allocs)
	for _, alloc := range allocs {
		hc.Release(alloc)
	}
	change()
	for _, alloc := range allocs {
		hc.Hold(alloc)
	}
	hc.reshape()
}

func (hc *HostCache) reshape() {
	hc.shape++
	hc.changes.Grew = true
	hc.changes.Reshaped = true
	hc.touchAll()
}

// HasChanged reports whether TakeChanges has anything to pass on.
func (hc *HostCache) HasChanged() bool {
	c := &hc.changes
	return c.Grew || c.Measured || c.Switched || c.Stranded || c.Reservations || len(c.Counters) > 0
}

// TakeChanges passes on what has changed since it was last called, if anything has.
func (hc *HostCache) TakeChanges(use func(*Changes)) {
	hc.survey()
	hc.measureDemand()
	hc.survey()
	if !hc.HasChanged() {
		return
	}
	c := &hc.changes
	use(c)
	for _, h := range c.Hosts {
		h.grown = false
	}
	for _, counter := range c.Counters {
		counter.changed = false
	}
	*c = Changes{Hosts: c.Hosts[:0], Counters: c.Counters[:0]}
}

// Host returns the host of that very name, or nil.
func (hc *HostCache) Host(name model.HostName) *Host { return hc.byName[name] }

// Hosts returns all, by name. The caller must not change the list.
func (hc *HostCache) Hosts() []*Host { return hc.hosts }

func (hc *HostCache) position(name model.HostName) int {
	i, _ := slices.BinarySearchFunc(hc.hosts, name, func(h *Host, name model.HostName) int {
		return cmp.Compare(h.Name, name)
	})
	return i
}

// Register adds or changes a host. A new one is away.
func (hc *HostCache) Register(info model.Host) *Host {
	h := hc.byName[info.Name]
	if h == nil {
		h = &Host{down: pend.HostIsAway}
		hc.byName[info.Name] = h
		hc.hosts = slices.Insert(hc.hosts, hc.position(info.Name), h)
		hc.rooms.nodes = nil
	}
	h.Host = info
	hc.describe(h)
	hc.shape++
	return h
}

// Remove forgets a host that is away and has no runs.
func (hc *HostCache) Remove(h *Host) {
	at := hc.position(h.Name)
	hc.hosts = slices.Delete(hc.hosts, at, at+1)
	hc.rooms.nodes = nil
	h.position = nowhere
	delete(hc.byName, h.Name)
	for _, p := range hc.guarantees.pools {
		delete(p.onHost, h)
	}
	hc.shape++
}

// expects reports whether a host is away, and its return is still counted on.
func (hc *HostCache) expects(h *Host) bool {
	return h.down == pend.HostIsAway && h.expectedUntil > hc.now
}

// FollowCalendar opens and closes the windows of hosts and reservations, and ends waits. It
// returns when it must next be called, or zero.
func (hc *HostCache) FollowCalendar(now time.Time) (next model.Time) {
	for _, h := range hc.hosts {
		open, until := h.windows.At(now)
		if hc.expects(h) {
			next = next.OrSooner(h.expectedUntil)
		}
		next = next.OrSooner(until)
		if open == h.outsideWindow {
			hc.change(h, open, func() { h.outsideWindow = !open })
			hc.noteStranded(h)
			hc.guarantees.stale = true
		}
	}
	next = next.OrSooner(hc.followAdvances())
	if hc.retryAt != 0 && hc.retryAt <= hc.now {
		hc.retryAt = 0
		hc.reshape()
	}
	return next.OrSooner(hc.retryAt).OrSooner(hc.expireCheckIns())
}
