package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// MatchKey is all that decides which hosts would do for a job, whoever's it is.
type MatchKey struct {
	Request *Request
	Slots   int32
	Cohort  Cohort
	// Owner is set only for a user who has hosts of their own, or is excluded from some.
	Owner model.UserName
	Avoid model.HostList
	// Loan is as LoanOf has it.
	Loan time.Duration
}

// Matcher places the jobs of one MatchKey. Where many hosts have room for them, it keeps those in order of
// preference, and looks again only at the ones that have changed.
type Matcher struct {
	MatchKey
	cache *HostCache
	avoid *resreq.Hosts
	users int
	need  room

	offers map[*Host]*offer
	ranked *btree.BTreeG[*offer]
	// offered is at least what all offers come to: a host that has filled up is noticed only when it is tried.
	offered  int
	syncedAt uint64

	// unschedulable is whether no hosts would ever do, as of a shape of the cache and a time.
	unschedulable bool
	checkedIn     uint64
	checkedAt     model.Time
}

// offer is the slots that a host had for a matcher's jobs when it was looked at.
type offer struct {
	host  *Host
	slots int32
	tier  tier
	// keys are for the order section, and free is all its free slots: the roomiest goes first, but
	// of dynamic hosts the fullest, so that the others fall idle.
	keys []float64
	free int32
}

// tier ranks hosts before anything else does. Zero is the best.
type tier struct {
	// common is one for a host that is not the user's own, and lent for one whose labels the job does not ask for.
	common, lent int8
	// These are how far it is from the most preferred.
	asked, queued int32
	// unguaranteed is one for a host where the job's class has none of its guarantees.
	unguaranteed int8
	// dynamic is one for a host that is retired when it is idle.
	dynamic int8
}

func (a *offer) before(b *offer) bool {
	x, y := a.tier, b.tier
	if x != y {
		return cmp.Or(cmp.Compare(x.common, y.common), cmp.Compare(x.lent, y.lent), cmp.Compare(x.asked, y.asked),
			cmp.Compare(x.unguaranteed, y.unguaranteed), cmp.Compare(x.dynamic, y.dynamic),
			cmp.Compare(x.queued, y.queued)) < 0
	} else if order := slices.Compare(a.keys, b.keys); order != 0 {
		return order < 0
	} else if a.free != b.free {
		return a.free > b.free == (x.dynamic == 0)
	}
	return a.host.Name < b.host.Name
}

func (a *offer) compare(b *offer) int {
	switch {
	case a.host == b.host:
		return 0
	case a.before(b):
		return -1
	}
	return +1
}

// matcherCache keeps a few that nothing uses: making one means looking at every
// host with room, and jobs that come one at a time would each do so.
type matcherCache struct {
	byKey map[MatchKey]*Matcher
	idle  []*Matcher
}

func newMatcherCache() matcherCache { return matcherCache{byKey: map[MatchKey]*Matcher{}} }

// Matcher returns the one for a key. It must be given back with Close.
func (hc *HostCache) Matcher(key MatchKey) *Matcher {
	matchers := &hc.matchers
	m := matchers.byKey[key]
	if m == nil {
		m = &Matcher{MatchKey: key, cache: hc}
		m.avoid, _ = resreq.ParseHosts(key.Avoid, hc.config.ShortName) // it is of names that hosts have had
		m.need = m.leastRoom()
		matchers.byKey[key] = m
		m.countReaders(+1)
	} else if m.users == 0 {
		matchers.idle = slices.DeleteFunc(matchers.idle, func(other *Matcher) bool { return other == m })
	}
	m.users++
	return m
}

// Close undoes HostCache.Matcher.
func (m *Matcher) Close() {
	const mostIdle = 64
	matchers := &m.cache.matchers
	m.users--
	if m.users > 0 {
		return
	}
	matchers.idle = append(matchers.idle, m)
	if len(matchers.idle) > mostIdle {
		matchers.idle[0].countReaders(-1)
		delete(matchers.byKey, matchers.idle[0].MatchKey)
		matchers.idle = slices.Delete(matchers.idle, 0, 1)
	}
}

func (m *Matcher) countReaders(sign int) {
	for name := range m.Request.Reads() {
		m.cache.readers[name] += sign
		if m.cache.readers[name] == 0 {
			delete(m.cache.readers, name)
		}
	}
}

// sync looks again at the hosts that have changed.
func (m *Matcher) sync() {
	roomy := &m.cache.roomy
	if m.syncedAt == roomy.clock {
		return
	}
	t := m.begin(nil, forAll, present)
	for h := roomy.newest; h != nil && h.changedAt > m.syncedAt; h = h.older {
		m.setOffer(h, t.bestOffer(h))
	}
	m.syncedAt = roomy.clock
}

func (m *Matcher) setOffer(h *Host, slots int32) {
	o := m.offers[h]
	if o != nil {
		m.ranked.Delete(o)
		m.offered -= int(o.slots)
	}
	if slots == 0 {
		delete(m.offers, h)
		return
	}
	if m.offers == nil {
		m.offers = map[*Host]*offer{}
		m.ranked = btree.NewBTreeGOptions((*offer).before, btree.Options{NoLocks: true, Degree: 8})
	}
	if o == nil {
		o = new(offer)
		m.offers[h] = o
	}
	*o = m.rank(h, slots)
	m.offered += int(slots)
	m.ranked.Set(o)
}

func (m *Matcher) rank(h *Host, slots int32) offer {
	o := offer{host: h, slots: slots, tier: m.tierOf(h), free: h.Free()}
	for _, key := range m.Request.Order {
		value := (&view{HostCache: m.cache, host: h}).Value(key.Resource).Number
		if m.cache.increasing(key.Resource) == key.Reversed {
			value = -value
		}
		o.keys = append(o.keys, value)
	}
	return o
}

func (m *Matcher) tierOf(h *Host) (t tier) {
	req := m.Request
	if m.Owner != "" && h.OnlyUser == "" {
		t.common = 1
	}
	if len(h.Labels) > 0 && !slices.ContainsFunc(h.Labels, req.AsksFor) &&
		!slices.ContainsFunc(h.exclusive, req.AsksFor) {
		t.lent = 1
	}
	if req.asked != nil {
		t.asked = int32(req.asked.Best - req.asked.Preference(h.short, h.groups))
	}
	if m.isOutsideGuarantees(h) {
		t.unguaranteed = 1
	}
	if h.Pool != nil && !h.Static {
		t.dynamic = 1
	} else if h.Pool == nil && req.allowed != nil {
		t.queued = int32(req.allowed.Best - req.allowed.Preference(h.short, h.groups))
	}
	return t
}

// candidates yields the hosts that may have room, the best first.
func (m *Matcher) candidates(yield func(*Host) bool) {
	if m.ranked == nil {
		return
	}
	var full []*Host
	m.ranked.Scan(func(o *offer) bool {
		if o.host.changedAt == 0 {
			full = append(full, o.host)
			return true
		}
		return yield(o.host)
	})
	for _, h := range full {
		m.setOffer(h, 0)
	}
}

// inOrder returns hosts by preference, whether or not they have room.
func (m *Matcher) inOrder(hosts []*Host) []*Host {
	offers := make([]*offer, len(hosts))
	for i, h := range hosts {
		offers[i] = new(m.rank(h, 0))
	}
	slices.SortFunc(offers, (*offer).compare)
	ordered := make([]*Host, len(hosts))
	for i, o := range offers {
		ordered[i] = o.host
	}
	return ordered
}

// MayFit reports whether a job that found no hosts might, now that some have grown.
// It looks for runs to preempt only on those.
func (m *Matcher) MayFit(grown []*Host) bool {
	if m.hasOffersFor(m.Slots) {
		return true
	}
	return m.Request.Preempts() && slices.ContainsFunc(grown, m.mayPreemptOn) && !m.Unschedulable()
}

// HasOffers reports whether any host may have a slot for its jobs.
func (m *Matcher) HasOffers() bool { return m.hasOffersFor(1) }

func (m *Matcher) hasOffersFor(slots int32) bool {
	if enough, isKnown := m.shortlistOffers(slots); isKnown {
		return enough
	}
	m.sync()
	if m.offered < int(slots) {
		return false
	}
	for h := range m.candidates {
		slots -= m.offers[h].slots
		if slots <= 0 {
			return true
		}
	}
	return false
}
