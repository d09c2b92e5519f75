package place

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// A guarantee holds by two rules, each of which is a counter that jobs draw on:
//
//	firm  Runs that are not on loan leave every other owner all of its guarantee that it does not have firmly.
//	      So whatever an owner lacks is free or lent, and comes back within the loan's duration.
//	all   Any run leaves another owner what it has yet to get of its guarantee, as far as its waiting jobs need that.
//	      So what comes back goes to the owner.
//
// A pool of slots or of a resource is one stock, wherever its units are. A pool of hosts or packages has stocks on each
// host, and its guarantees are allotted to particular hosts (allot.go).

// guarantees has all pools.
type guarantees struct {
	pools []*guaranteePool
	// durations are those of their loans, the shortest first.
	durations []time.Duration
	// surveyedIn is a shape of the cache. remapped says that a host with runs has come to be in other pools.
	surveyedIn      uint64
	stale, remapped bool
	// checkedAt is when OverdueLoans last looked, and nextOverdue when the first that it saw will be.
	checkedAt, nextOverdue model.Time
}

type guaranteePool struct {
	*model.GuaranteePool
	hosts     *resreq.Hosts
	selects   resreq.Requirement
	borrowers nameList
	// whole is nil in a pool of hosts or packages, which has its stocks in onHost.
	whole  *stock
	onHost map[*Host][]*stock
	// These are by owner. Demand is what its waiting jobs would take of what it lacks of whole, and at least 1 if
	// they would take any of the pool.
	waiting [][]*Demand
	demand  []model.Amount
	// unsettled says that a run's end may move an allotment: others hold some firmly, or an owner runs outside its own.
	unsettled bool
}

// stock is one resource of a pool's, on one host or on all.
type stock struct {
	pool     *guaranteePool
	resource model.ResourceName
	// capacity takes in the hosts that are down, and retained is never lent.
	capacity, retained model.Amount
	// everywhere says that no job can do without it.
	everywhere bool
	firm, all  balance
}

// balance counts what some runs have of a stock.
type balance struct {
	*stock
	Counter
	// owned counts each owner's part of that, against its guarantee.
	owned []Counter
}

func newGuarantees(config *model.Config) (g guarantees) {
	for i := range config.GuaranteePools {
		configured := &config.GuaranteePools[i]
		owners := len(configured.Guarantees)
		p := &guaranteePool{
			GuaranteePool: configured, waiting: make([][]*Demand, owners), demand: make([]model.Amount, owners),
		}
		// The configuration has been checked.
		p.hosts, _ = resreq.ParseHosts(p.Hosts, config.ShortName)
		p.selects, _ = resreq.ParseRequest(config.RequestFor(p.Select))
		switch p.Kind {
		case model.OfSlots:
			p.whole = p.newStock(model.Slots, nil)
		case model.OfResource:
			p.whole = p.newStock(p.Resource, nil)
		default:
			p.onHost = map[*Host][]*stock{}
		}
		if p.Loans != nil {
			p.borrowers = parseNames(p.Loans.Queues)
			g.durations = append(g.durations, p.Loans.Duration)
		}
		g.pools = append(g.pools, p)
	}
	slices.Sort(g.durations)
	return g
}

func (p *guaranteePool) newStock(resource model.ResourceName, h *Host) *stock {
	s := &stock{pool: p, resource: resource}
	for _, b := range s.balances() {
		b.stock = s
		b.Counter = Counter{balance: b, host: h, wide: h == nil}
		b.owned = slices.Repeat([]Counter{b.Counter}, len(p.Guarantees))
	}
	return s
}

func (s *stock) balances() [2]*balance { return [...]*balance{&s.firm, &s.all} }

// balancesFor returns those that a run is counted in, if it is of that queue and has that Loan.
func (s *stock) balancesFor(queue model.QueueName, loan time.Duration) []*balance {
	both := s.balances()
	if s.pool.lendsTo(queue, loan) {
		return both[1:]
	}
	return both[:]
}

// HasGuarantees reports whether there is any pool.
func (hc *HostCache) HasGuarantees() bool { return len(hc.guarantees.pools) > 0 }

// mapStocks finds what a run on a host would draw on, and follows each change to its traits.
func (hc *HostCache) mapStocks(h *Host) {
	var stocks []*stock
	for _, p := range hc.guarantees.pools {
		switch {
		case p.Kind == model.OfResource:
			stocks = append(stocks, p.whole)
		case !hc.isInPool(h, p):
		case p.whole != nil:
			stocks = append(stocks, p.whole)
		default:
			stocks = append(stocks, p.stocksOn(h)...)
		}
	}
	hc.guarantees.remapped = hc.guarantees.remapped || h.HasRuns() && !slices.Equal(stocks, h.stocks)
	hc.guarantees.stale = true
	h.stocks = stocks
}

// isInPool is false of a host that comes and goes with the work.
func (hc *HostCache) isInPool(h *Host, p *guaranteePool) bool {
	return h.Capacity > 0 && h.OnlyUser == "" && (h.Pool == nil || h.Static) && h.In(p.hosts) &&
		p.selects.Selects(&view{HostCache: hc, host: h, outlook: ideal}, "")
}

func (p *guaranteePool) stocksOn(h *Host) []*stock {
	if p.onHost[h] != nil {
		return p.onHost[h]
	}
	if p.Kind == model.OfHosts || p.Package.Slots > 0 {
		p.onHost[h] = append(p.onHost[h], p.newStock(model.Slots, h))
	}
	if p.Package.Memory > 0 {
		p.onHost[h] = append(p.onHost[h], p.newStock(model.Memory, h))
	}
	return p.onHost[h]
}

// chargeStocks passes over a run in an advance reservation, whose slots are in no pool.
func (hc *HostCache) chargeStocks(alloc *Allocation, holdings []model.Holding) {
	for part := range alloc.hostSlots {
		for _, s := range part.host.stocks {
			if s.resource == model.Slots && part.inAdvance == nil {
				hc.chargeStock(alloc, s, model.Amount(part.taken())*model.One, false)
			}
		}
	}
	for _, holding := range holdings {
		for _, s := range hc.byName[holding.Host].stocks {
			if s.resource == holding.Resource {
				hc.chargeStock(alloc, s, holding.Amount, holding.Release)
			}
		}
	}
}

// taken counts the slots that it keeps from others.
func (part *hostSlots) taken() int32 {
	if part.alloc.exclusive() {
		return part.host.Capacity
	}
	return part.slots
}

func (hc *HostCache) chargeStock(alloc *Allocation, s *stock, amount model.Amount, releasable bool) {
	owner := s.pool.Owner(alloc.Job.ServiceClass())
	for _, b := range s.balancesFor(alloc.Job.Queue, hc.loanOfRun(alloc)) {
		alloc.charge(&b.Counter, amount, releasable)
		if owner >= 0 {
			alloc.charge(&b.owned[owner], amount, releasable)
		}
	}
}

// isGuaranteedSlots reports whether it counts a pool's slots, which a run gives up only when it is preempted.
func (c *Counter) isGuaranteedSlots() bool {
	return c.balance != nil && c.balance.stock.resource == model.Slots
}

// isOwned reports whether it is one owner's part of a balance. No job draws on that.
func (c *Counter) isOwned() bool { return c.balance != nil && c != &c.balance.Counter }
