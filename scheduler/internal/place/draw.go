package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// draw is what a job would take of a counter by putting slots on a host.
type draw struct {
	counter        *Counter
	fixed, perSlot model.Amount
	use            *resreq.Use // nil for a limit or a guarantee
}

// fits returns for how many slots that much room would do.
func (d draw) fits(room model.Amount) int32 {
	if d.fixed > 0 && room < d.fixed {
		return 0
	} else if d.perSlot == 0 {
		return model.MaxHostSlots
	}
	return int32(max(0, min((room-d.fixed)/d.perSlot, model.MaxHostSlots)))
}

func (d draw) amountFor(slots int32) model.Amount { return d.fixed + times(d.perSlot, slots) }

// drawOn lists in draws what slots on a host would take, or with no host what
// they would of the wide counters. It names a resource that is no longer there.
func (t *trial) drawOn(h *Host) (missing model.ResourceName) {
	t.draws = t.draws[:0]
	for i := range t.uses {
		use := &t.uses[i]
		r := t.resources[use.Resource]
		if r == nil || !r.Consumable {
			return use.Resource
		}
		d := draw{use: use}
		if h != nil {
			d.counter = t.counter(r, h)
		} else if len(r.pools) > 0 && r.pools[0].wide {
			d.counter = &r.pools[0].Counter
		}
		switch {
		case use.Resource == model.Pinned && h != nil:
			d.perSlot = h.inCores(use.Amount, t.Request.Affinity.Unit)
		case use.Per == resreq.PerSlot:
			d.perSlot = use.Amount
		case h == nil || h.planned == 0 && (use.Per == resreq.PerHost || d.counter.planned == 0):
			d.fixed = use.Amount
		}
		t.draws = append(t.draws, d)
	}
	for _, r := range t.Cohort.rules {
		if h == nil && !r.wide() || h != nil && !h.In(r.hosts) || t.depth == forAll && r.wide() {
			continue
		}
		if d, bears := t.drawOf(r, h); bears {
			t.draws = append(t.draws, d)
		}
	}
	if h != nil && len(h.stocks) > 0 && t.heedsGuarantees() {
		t.drawOnStocks(h)
	}
	return ""
}

func (t *trial) drawOf(r *rule, h *Host) (d draw, bears bool) {
	switch i := slices.IndexFunc(t.uses, func(u resreq.Use) bool { return u.Resource == r.Resource }); {
	case i >= 0:
		d = draw{fixed: t.draws[i].fixed, perSlot: t.draws[i].perSlot}
	case r.Resource == model.Slots:
		d.perSlot = model.One
	case r.Resource != model.Jobs:
		return d, false
	}
	who := t.who
	if who.user == "" {
		who.user = anybody
	}
	d.counter = t.limitCounter(r, who, h)
	if r.Resource == model.Jobs && d.counter.planned == 0 {
		d.fixed = model.One
	}
	return d, true
}

// anybody stands for a user who holds nothing. No user can be called that.
const anybody model.UserName = "\x00"

// put takes slots on a host, no more than offerOn has just allowed.
func (t *trial) put(h *Host, slots int32) {
	t.slots += slots
	if t.spec.WholeHosts {
		slots = t.wholeOf(h)
	}
	t.drawOn(h)
	for _, d := range t.draws {
		amount := d.amountFor(slots)
		if amount == 0 {
			continue
		}
		if d.counter.planned == 0 {
			t.counters = append(t.counters, d.counter)
		}
		d.counter.planned += amount
		if d.use != nil {
			t.hold(h, d, amount)
		}
	}
	if h.planned == 0 {
		t.parts = append(t.parts, h)
	}
	h.planned += slots
}

// hold lets no GPU lapse: the run goes on using the device.
func (t *trial) hold(h *Host, d draw, amount model.Amount) {
	for i := 0; h.planned > 0 && i < len(t.holdings); i++ {
		if earlier := &t.holdings[i]; earlier.Host == h.Name && earlier.Resource == d.use.Resource {
			earlier.Amount += amount
			return
		}
	}
	holding := model.Holding{
		Resource: d.use.Resource, Host: h.Name, Amount: amount, Release: d.counter.resource.Release,
	}
	if d.use.For > 0 && d.use.Resource != model.GPUs {
		holding.Until = t.now.Add(d.use.For)
	}
	t.holdings = append(t.holdings, holding)
}
