package place

import (
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// SoftState is what bears on placement, and follows neither from the log nor from hosts' load. It names what it is
// about, so that it means the same to another cache.
type SoftState struct {
	hosts []hostState
	// roomy has the oldest first.
	roomy      []model.HostName
	polled     []polledState
	allotments []allotment
	// unsettled is by guarantee pool.
	unsettled    []bool
	surveyIsDue  bool
	reservations uint64
}

type hostState struct {
	name   model.HostName
	busyAt model.Time
}

// allotment is what each owner is guaranteed of a stock on a host.
type allotment struct {
	stock    CounterName
	amounts  []model.Amount
	retained model.Amount
}

type polledState struct {
	counter CounterName
	room    model.Amount
	lapsed  bool
}

// SoftState returns a copy.
func (hc *HostCache) SoftState() SoftState {
	s := SoftState{reservations: hc.reservations, surveyIsDue: hc.surveyIsDue()}
	for _, p := range hc.guarantees.pools {
		s.unsettled = append(s.unsettled, p.unsettled)
	}
	notePolled := func(c *Counter) {
		if p := c.measure.poll; p != nil {
			s.polled = append(s.polled, polledState{c.Name(), c.measure.room(), p.lapsed})
		}
	}
	for _, h := range hc.hosts {
		s.hosts = append(s.hosts, hostState{h.Name, h.busyAt})
		for _, c := range h.own {
			notePolled(c)
		}
		s.noteAllotments(h)
	}
	for _, name := range slices.Sorted(maps.Keys(hc.resources)) {
		for _, p := range hc.resources[name].pools {
			notePolled(&p.Counter)
		}
	}
	for h := hc.roomy.newest; h != nil; h = h.older {
		s.roomy = append(s.roomy, h.Name)
	}
	slices.Reverse(s.roomy)
	return s
}

func (s *SoftState) noteAllotments(h *Host) {
	for _, stock := range h.stocks {
		if stock.pool.whole != nil {
			continue
		}
		a := allotment{stock: stock.all.Name(), retained: stock.retained}
		for i := range stock.all.owned {
			a.amounts = append(a.amounts, stock.all.owned[i].Total)
		}
		s.allotments = append(s.allotments, a)
	}
}

// IsAtRest reports whether no blocked job is about to be tried again for a cause that a SoftState lacks.
func (hc *HostCache) IsAtRest() bool {
	return !hc.HasChanged() && !hc.reconnectGrace && hc.retryAt == 0 && len(hc.awaited) == 0 &&
		len(hc.claims.oldestFirst) == 0
}

// Restore is for a cache that has been rebuilt from a checkpoint of the same moment, whose hosts have joined, and
// whose changes have been taken.
func (hc *HostCache) Restore(s SoftState) {
	hc.reservations = s.reservations
	for _, h := range s.hosts {
		hc.byName[h.name].busyAt = h.busyAt
	}
	for _, p := range s.polled {
		hc.freezePoll(hc.CounterNamed(p.counter), p)
	}
	for _, a := range s.allotments {
		stock := hc.stockNamed(a.stock, hc.byName[a.stock.host])
		stock.retained = a.retained
		for owner, amount := range a.amounts {
			hc.guarantee(stock, owner, amount)
		}
	}
	for i, p := range hc.guarantees.pools {
		p.unsettled = s.unsettled[i]
	}
	hc.guarantees.stale = s.surveyIsDue
	for _, name := range s.roomy {
		hc.roomy.update(hc.byName[name])
	}
}

// freezePoll does without further polls: use outside the cluster stays as it is, and runs give back at once.
func (hc *HostCache) freezePoll(c *Counter, state polledState) {
	if state.lapsed {
		hc.lapse(c)
		return
	}
	hc.measured(c, 0, 0)
	c.measure.free = state.room + c.measure.unseen
}

// CounterName is a Counter's in any cache with the same configuration.
type CounterName struct {
	// position is that of its pool among its resource's, or of its rule.
	position int
	host     model.HostName
	// resource is empty for a limit.
	resource model.ResourceName
	consumer consumer
	jobGroup model.JobGroupPath
	// guaranteePool is set for a balance, of which firm says which.
	guaranteePool *model.GuaranteePool
	firm          bool
}

// Name returns it.
func (c *Counter) Name() (n CounterName) {
	if c.host != nil {
		n.host = c.host.Name
	}
	if b := c.balance; b != nil {
		n.resource = c.counts()
		n.guaranteePool = b.pool.GuaranteePool
		n.firm = b == &b.firm
		return n
	}
	if c.isLimit() {
		n.position = c.limitKey.rule.position
		n.consumer = c.limitKey.consumer
		n.jobGroup = c.limitKey.rule.jobGroup
		return n
	}
	n.resource = c.resource.Name
	n.position = slices.IndexFunc(c.resource.pools, func(p *pool) bool { return &p.Counter == c })
	return n
}

// CounterNamed returns nil for one of a resource that has been removed.
func (hc *HostCache) CounterNamed(n CounterName) *Counter {
	h := hc.byName[n.host]
	switch r := hc.resources[n.resource]; {
	case n.host != "" && h == nil:
		return nil
	case n.guaranteePool != nil && n.firm:
		return &hc.stockNamed(n, h).firm.Counter
	case n.guaranteePool != nil:
		return &hc.stockNamed(n, h).all.Counter
	case n.jobGroup != "" && hc.groupLimits.byPath[n.jobGroup] == nil:
		return nil
	case n.jobGroup != "":
		return hc.limitCounter(&hc.groupLimits.byPath[n.jobGroup].rule, n.consumer, h)
	case n.resource == "":
		return hc.limitCounter(hc.limits.rules[n.position], n.consumer, h)
	case r == nil || n.position >= len(r.pools):
		return nil
	case h == nil:
		return &r.pools[n.position].Counter
	default:
		return hc.counter(r, h)
	}
}

func (hc *HostCache) stockNamed(n CounterName, h *Host) *stock {
	pools := hc.guarantees.pools
	p := pools[slices.IndexFunc(pools, func(p *guaranteePool) bool { return p.GuaranteePool == n.guaranteePool })]
	if h == nil {
		return p.whole
	}
	stocks := p.stocksOn(h)
	return stocks[slices.IndexFunc(stocks, func(s *stock) bool { return s.resource == n.resource })]
}

// SavedReservation is a SlotReservation that names what it keeps and waits for.
type SavedReservation struct {
	bare     SlotReservation
	hosts    []savedKeep[model.HostName]
	counters []savedKeep[CounterName]
	awaited  []savedRun
}

// savedKeep needs nothing where the reservation has chosen something and spares it.
type savedKeep[Name any] struct {
	of              Name
	need, returning model.Amount
}

type savedRun struct {
	id   model.RunID
	host model.HostName
}

// Save returns a copy.
func (r *SlotReservation) Save() SavedReservation {
	s := SavedReservation{bare: *r}
	s.bare.hosts = nil
	s.bare.counters = nil
	s.bare.awaited = nil
	for _, h := range r.hosts {
		s.hosts = append(s.hosts, saveKeep(h.Name, h.keeps.of(r)))
	}
	for _, c := range r.counters {
		s.counters = append(s.counters, saveKeep(c.Name(), c.keeps.of(r)))
	}
	for _, alloc := range r.awaited {
		if alloc.held {
			s.awaited = append(s.awaited, savedRun{alloc.Run.ID, alloc.Run.Host})
		}
	}
	return s
}

func saveKeep[Name any](of Name, k *keep) savedKeep[Name] {
	if k == nil {
		return savedKeep[Name]{of: of}
	}
	return savedKeep[Name]{of, k.need, k.returning}
}

func (k savedKeep[Name]) restore(r *SlotReservation, in *keeps) {
	if k.need > 0 {
		*in = append(*in, keep{r, k.need, k.returning})
	}
}

// RestoreReservation follows Restore. It passes over what had been removed before the reservation could notice.
func (hc *HostCache) RestoreReservation(s SavedReservation) *SlotReservation {
	r := new(s.bare)
	for _, k := range s.hosts {
		if h := hc.byName[k.of]; h != nil {
			r.hosts = append(r.hosts, h)
			k.restore(r, &h.keeps)
		}
	}
	for _, k := range s.counters {
		if c := hc.CounterNamed(k.of); c != nil {
			r.counters = append(r.counters, c)
			k.restore(r, &c.keeps)
		}
	}
	for _, run := range s.awaited {
		parts := hc.byName[run.host].hostSlots
		at := slices.IndexFunc(parts, func(part *hostSlots) bool { return part.alloc.Run.ID == run.id })
		r.awaited = append(r.awaited, parts[at].alloc)
	}
	hc.changes.Reservations = hc.changes.Reservations || r.stale
	return r
}
