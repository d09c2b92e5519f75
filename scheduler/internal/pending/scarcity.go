package pending

import (
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// contest is for the job whose turn it is by slots. For each scarce resource that this needs, it passes the turn to the
// first job of the account that is most due that.
func (x *Index) contest(e *Entry, among *fairshare.ClassSet) *Entry {
	x.contested = x.contested[:0]
	for {
		q := e.request.queue
		if peers, _ := q.Peers(); peers == nil && (q.Tree() == nil || q.Tree().Owner.Factors.Formula) {
			return e
		}
		uses := e.request.Usage[0]
		i := slices.IndexFunc(uses, func(use resreq.Use) bool {
			return !slices.Contains(x.contested, use.Resource) && x.isScarce(use, e.shard.Class.Slots)
		})
		if i < 0 {
			return e
		}
		x.contested = append(x.contested, uses[i].Resource)
		e = x.rivalOf(e, x.scarcityOf(uses[i].Resource), among)
	}
}

// isScarce reports whether, for jobs of that shape, the resource would run out no later than the slots.
func (x *Index) isScarce(use resreq.Use, slots int32) bool {
	jobs := float64(x.cache.Supply(use.Resource).Free) / float64(amountOf(use, slots))
	return jobs <= float64(x.cache.FreeSlots)/float64(slots)+1
}

func amountOf(use resreq.Use, slots int32) model.Amount {
	if use.Per == resreq.PerSlot {
		return use.Amount * model.Amount(slots)
	}
	return use.Amount
}

// scarcityOf lets slots count towards a dominant share only while they are scarce too. Against memory they always do,
// since a host without any is of no use whatever slots it has free.
func (x *Index) scarcityOf(name model.ResourceName) fairshare.Scarcity {
	s := fairshare.Scarcity{Resource: fairshare.Resource(name), Wanting: x.wanting(name)}
	slots := x.cache.Supply(model.Slots).Total
	if slots > 0 && (name.IsSize() || model.Amount(x.leftFree*budgetDivisor)*model.One < slots) {
		s.SlotWorth = float64(x.cache.Supply(name).Total) / float64(slots)
	}
	return s
}

func (x *Index) rivalOf(e *Entry, scarce fairshare.Scarcity, among *fairshare.ClassSet) *Entry {
	now := x.Now.Std()
	q := e.request.queue
	turn := e.account.share
	if peers, own := q.Peers(); peers != nil {
		if peer := peers.Rival(now, scarce, own, among); peer != own {
			q = q.peerWith(peer)
			turn = nil
		}
	}
	wanting := &x.scratch
	wanting.Set(among)
	wanting.Intersect(scarce.Wanting)
	var rival *Entry
	if tree := q.Tree(); tree != nil {
		if account := tree.Rival(now, scarce, turn, among); account != turn {
			rival = x.first(x.accounts[account], wanting)
		}
	}
	if rival == nil && q != e.request.queue {
		rival = x.firstOf(q, wanting)
	}
	if rival == nil {
		return e
	}
	return rival
}

// holdings returns about what one of its jobs would be charged for, if it kept that many slots from others.
func (c *Class) holdings(slots int) []fairshare.Holding {
	holdings := []fairshare.Holding{
		{Resource: fairshare.Slots, Amount: int64(max(slots, int(c.Slots))) * int64(model.One)},
	}
	for _, use := range c.Request.Usage[0] {
		holdings = fairshare.AddHolding(holdings, fairshare.Resource(use.Resource), int64(amountOf(use, c.Slots)))
	}
	return holdings
}

// knownHoldings is nil for jobs whose charge depends on their hosts: exclusive ones, and those that are pinned to
// other than cores.
func (c *Class) knownHoldings() []fairshare.Holding {
	if c.Request.IsExclusive() || c.Request.Affinity.Unit != model.ByCore {
		return nil
	}
	return c.holdings(0)
}

// wanting returns the classes that reserve a resource.
func (x *Index) wanting(name model.ResourceName) *fairshare.ClassSet {
	return &x.requests.wantOf(name).classes
}

// Demand is for a tree's Standings.
func (x *Index) Demand() fairshare.Demand {
	d := fairshare.Demand{OneSlot: int64(model.One), Wanting: map[fairshare.Resource]*fairshare.ClassSet{}}
	for name, w := range x.requests.wanted {
		d.Wanting[fairshare.Resource(name)] = &w.classes
	}
	return d
}
