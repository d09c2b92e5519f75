package place

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// Shortages returns what is in a job's way whatever the hosts have, if anything is.
func (m *Matcher) Shortages(job *model.Job) (reasons []pend.Reason) {
	v := m.shortages(job)
	t := &m.cache.trial
	if v.Outcome != Short {
		return nil
	} else if len(v.Shortages) == 0 {
		b := t.advance
		return []pend.Reason{{Code: pend.ReservationIsAhead, Subject: string(b.Name), At: b.occurrence.Begin}}
	}
	for _, short := range v.Shortages {
		reasons = append(reasons, short.Counter.reason(short.Need, t.roomOf(short.Counter)))
	}
	return slices.Compact(reasons)
}

// Reasons looks at every host, and returns nil if the job could start. Own is
// the reservation that the job holds, if any.
func (m *Matcher) Reasons(job *model.Job, own *SlotReservation) []pend.Reason {
	reasons := m.explain(job, own, func(int, *Host) {})
	slices.SortFunc(reasons, func(a, b pend.Reason) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject))
	})
	return reasons
}

// HostsWith returns the hosts that those of Reasons count which have a code and a subject.
func (m *Matcher) HostsWith(job *model.Job, own *SlotReservation, code pend.Code, subject string) []model.HostName {
	counted := map[int][]model.HostName{}
	var hosts []model.HostName
	for i, r := range m.explain(job, own, func(i int, h *Host) { counted[i] = append(counted[i], h.Name) }) {
		if r.Code == code && r.Subject == subject {
			hosts = append(hosts, counted[i]...)
		}
	}
	return hosts
}

// explain tells count of each host, with the position of its reason.
func (m *Matcher) explain(job *model.Job, own *SlotReservation, count func(int, *Host)) (reasons []pend.Reason) {
	outlook := present
	if m.Unschedulable() {
		job = nil
		outlook = ideal
	}
	m.sync()
	t := m.begin(job, forOne, outlook)
	defer t.reset()
	t.own = own
	if outlook == present && t.spread(m.candidates) {
		return nil
	}
	t.uses = m.Request.Usage[0]
	for _, uses := range slices.Backward(m.Request.Usage) {
		first := t.uses
		t.uses = uses
		if t.shortage().Counter != nil {
			t.uses = first
		}
	}
	if short := t.shortage(); short.Counter != nil {
		return []pend.Reason{t.lack(short.Counter, short.Need, t.roomOf(short.Counter))}
	}
	for _, h := range m.cache.hosts {
		if h.Capacity > 0 && (h.down != pend.HostIsNotLaunched || m.Request.mayUse(h)) {
			var position int
			reasons, position = tally(reasons, t.reasonOn(h))
			count(position, h)
		}
	}
	for i, r := range reasons {
		if r.Code == pend.HostHasTooFew && r.Free >= r.Need {
			reasons[i] = t.reasonTogether(r)
			reasons[i].Hosts = r.Hosts
		}
		if reasons[i].Code == pend.HostHasTooFew && t.spec.WholeHosts {
			reasons[i].Code = pend.WholeHostsAreTooFew
		}
	}
	return reasons
}

// lack describes a counter that has too little room. Whatever the trial has imagined, it gives as free only what is.
func (t *trial) lack(c *Counter, need, room model.Amount) pend.Reason {
	if t.outlook == ideal {
		room = min(room, c.Room())
	}
	return c.reason(need, room)
}

// reasonOn counts as free, on a host that has too few, the slots that it does have.
func (t *trial) reasonOn(h *Host) pend.Reason {
	slots, why := t.offerOn(h)
	span := t.Request.Span
	enough := slots >= t.Slots || span.Kind == resreq.SpanTile && t.piece(h, slots) > 0
	if slots == 0 || why.Code != pend.HostIsFull && !enough {
		return why
	} else if span.Kind == resreq.SpanTile || span.Kind == resreq.SpanBlock {
		slots = t.piece(h, slots)
	}
	return pend.Reason{
		Code: pend.HostHasTooFew, Need: model.Amount(t.Slots) * model.One, Free: model.Amount(slots) * model.One,
	}
}

// reasonTogether is for hosts whose slots add up to enough: they are unlike, or all draw on something that runs out.
func (t *trial) reasonTogether(otherwise pend.Reason) pend.Reason {
	defer t.reset()
	for _, h := range t.hosts {
		offered, why := t.offerOn(h)
		for _, d := range t.draws {
			if c := d.counter; offered < t.Slots-t.slots && c != nil && c.planned > 0 &&
				why.Subject == c.reason(0, 0).Subject {
				otherwise = t.lack(c, c.planned+d.fixed+times(d.perSlot, t.Slots-t.slots), t.roomOf(c))
			}
		}
		if slots := t.piece(h, offered); slots > 0 {
			t.put(h, slots)
		}
	}
	if t.slots >= t.Slots && len(t.Request.Same) > 0 {
		return pend.Reason{Code: pend.HostIsUnlike, Subject: string(t.Request.Same[0])}
	}
	return otherwise
}

// tally keeps of each kind of reason the most that any host has free, or for too few slots their sum.
func tally(reasons []pend.Reason, o pend.Reason) (_ []pend.Reason, position int) {
	i := slices.IndexFunc(reasons, func(r pend.Reason) bool {
		return r.Code == o.Code && r.Subject == o.Subject && r.Of == o.Of
	})
	if i < 0 {
		o.Hosts = 1
		return append(reasons, o), len(reasons)
	}
	r := &reasons[i]
	r.Hosts++
	if o.Code == pend.HostHasTooFew {
		r.Free += o.Free
	} else {
		r.Free, r.Total = max(r.Free, o.Free), max(r.Total, o.Total)
	}
	return reasons, i
}

// Resources returns what a host has of the site's resources and labels, as lsf.cluster would write them.
func (hc *HostCache) Resources(h *Host) (words []string) {
	mark := func(name model.ResourceName) string {
		if slices.Contains(h.exclusive, name) {
			return "!" + string(name)
		}
		return string(name)
	}
	for _, name := range h.Labels {
		words = append(words, mark(name))
	}
	for name, value := range h.values {
		if r := hc.resources[name]; r != nil && r.Kind == model.Boolean {
			words = append(words, mark(name))
		} else if name != model.GPUs {
			words = append(words, string(name)+"="+value)
		}
	}
	slices.Sort(words)
	return words
}

// Reserved returns what runs have reserved of a host's own resources.
func (h *Host) Reserved() map[model.ResourceName]model.Amount {
	var reserved map[model.ResourceName]model.Amount
	for _, c := range h.own {
		if c.Used > 0 {
			if reserved == nil {
				reserved = map[model.ResourceName]model.Amount{}
			}
			reserved[c.resource.Name] = c.Used
		}
	}
	return reserved
}

// Policy returns a host's own windows and thresholds.
func (h *Host) Policy() model.HostRule {
	return model.HostRule{Windows: h.windows, Thresholds: h.thresholds}
}

// WhyIdle returns why a host with free slots takes no job at all, if that is for the scheduler to say.
func (hc *HostCache) WhyIdle(h *Host) pend.Reason {
	switch index := (&view{HostCache: hc, host: h}).overThreshold(h.thresholds); {
	case h.outsideWindow:
		return pend.Reason{Code: pend.HostWindowIsClosed}
	case h.Maintenance() != "":
		return pend.Reason{Code: pend.HostHasAdvanceReservation, Subject: string(h.Maintenance())}
	case h.sole > 0:
		return pend.Reason{Code: pend.HostIsExclusive}
	case index != "":
		return pend.Reason{Code: pend.HostIsOverloaded, Subject: string(index)}
	}
	return pend.Reason{}
}

// reason describes a counter that has too little.
func (c *Counter) reason(need, free model.Amount) pend.Reason {
	if b := c.balance; b != nil {
		return pend.Reason{Code: pend.HostIsGuaranteed, Subject: b.pool.Name, Of: c.counts()}
	}
	o := pend.Reason{
		Code: pend.HostLacksResource, Need: need, Free: max(0, free), Total: c.size(), Personal: c.Personal(),
	}
	if c.resource != nil {
		o.Subject = string(c.resource.Name)
	} else {
		o.Code = pend.HostLimitIsReached
		o.Subject = cmp.Or(c.limitKey.rule.Name, c.limitKey.rule.Key)
		o.Of = c.limitKey.rule.Resource
	}
	switch {
	case c.measure.poll != nil && c.measure.poll.lapsed && need <= c.Total:
		o.Code = pend.ResourceIsUnknown
	case c.wide && c.resource != nil:
		o.Code = pend.ResourceIsShort
	case c.wide && c.limitKey.rule.jobGroup != "":
		o.Code = pend.JobGroupAtLimit
	case c.wide:
		o.Code = pend.LimitIsReached
	}
	return o
}

// Awaits says what a paused run lacks to go on.
func (alloc *Allocation) Awaits() (reasons []pend.Reason) {
	if !alloc.Waits() {
		return nil
	}
	for part := range alloc.hostSlots {
		if h := part.host; !part.canRetake() {
			reasons = append(reasons, pend.Reason{
				Code: pend.AwaitsSlots, Subject: string(h.Name), Need: model.Amount(part.slots) * model.One,
				Free: model.Amount(max(0, h.Capacity-h.used)) * model.One,
			})
		}
	}
	for i := range alloc.charges {
		held := &alloc.charges[i]
		if c := held.counter; held.releasable && !alloc.canRetake(held) {
			why := pend.Reason{
				Code: pend.AwaitsResource, Subject: string(c.counts()), Need: held.amount, Free: max(0, c.Room()),
			}
			if c.host != nil {
				why.Detail = "on host " + string(c.host.Name)
			}
			reasons = append(reasons, why)
		}
	}
	return reasons
}
