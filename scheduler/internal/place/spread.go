package place

import (
	"iter"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// spread tries each alternative on the hosts, which come best first. If it
// reports true, the trial has taken what the job would get.
func (t *trial) spread(hosts iter.Seq[*Host]) bool {
	if t.isOthersGuarantee() {
		return false
	}
	for _, t.uses = range t.Request.Usage {
		if t.shortage().Counter == nil && !t.poolIsKept() && t.spreadAlike(hosts) {
			return true
		}
	}
	return false
}

func (t *trial) spreadAlike(hosts iter.Seq[*Host]) bool {
	if len(t.Request.Same) == 0 || t.most == 1 {
		return t.spreadOver(hosts)
	}
	var kinds []string
	byKind := map[string][]*Host{}
	for h := range hosts {
		kind := t.sameness(h)
		if byKind[kind] == nil {
			kinds = append(kinds, kind)
		}
		byKind[kind] = append(byKind[kind], h)
	}
	return slices.ContainsFunc(kinds, func(kind string) bool { return t.spreadOver(slices.Values(byKind[kind])) })
}

// sameness returns what the hosts of one job must have in common.
func (t *trial) sameness(h *Host) (key string) {
	t.host = h
	for _, name := range t.Request.Same {
		value := t.Value(name)
		key += value.Text + "\x00" + strconv.FormatFloat(value.Number, 'g', -1, 64) + "\x00"
	}
	return key
}

func (t *trial) spreadOver(hosts iter.Seq[*Host]) bool {
	span := t.Request.Span
	// scraps have too little for a whole tile or block, but may do for the last.
	var scraps []*Host
	for h := range hosts {
		offered, _ := t.offerOn(h)
		if slots := t.piece(h, offered); slots > 0 {
			t.put(h, slots)
		} else if offered > 0 {
			scraps = append(scraps, h)
		}
		if t.isComplete() {
			return true
		}
	}
	for grew := span.Kind == resreq.SpanStripe; grew; {
		grew = false
		for _, h := range t.parts {
			if offered, _ := t.offerOn(h); offered > 0 && t.slots < t.most {
				t.put(h, 1)
				grew = true
			}
		}
	}
	for _, h := range scraps {
		if offered, _ := t.offerOn(h); t.slots < t.Slots && offered >= t.Slots-t.slots {
			t.put(h, t.Slots-t.slots)
		}
	}
	if t.slots < t.Slots {
		t.reset()
	}
	return t.slots > 0
}

// isComplete reports whether the job would take nothing of any further host.
func (t *trial) isComplete() bool {
	return t.slots == t.most || t.slots > 0 && t.Request.Span.Kind == resreq.SpanOneHost
}

// piece returns how many of the slots on offer the job takes.
func (t *trial) piece(h *Host, offered int32) int32 {
	span := t.Request.Span
	wanted := t.most - t.slots
	switch span.Kind {
	case resreq.SpanTile:
		if span.Slots == 0 {
			span.Slots = h.Capacity
		}
		wanted = min(wanted, span.Slots)
		if offered < wanted {
			return 0
		}
	case resreq.SpanBlock:
		if offered < wanted {
			return offered - offered%span.Slots
		}
	case resreq.SpanStripe:
		wanted = 1
	}
	return min(offered, wanted)
}

// Shortage is a wide counter that has less room than a job needs.
type Shortage struct {
	Counter *Counter
	Need    model.Amount
}

// shortage returns the first for the alternative being tried. One that binds
// many users comes before the user's own.
func (t *trial) shortage() (short Shortage) {
	if t.depth == forAll || t.drawOn(nil) != "" {
		return short
	}
	for _, d := range t.draws {
		c := d.counter
		need := d.fixed + times(d.perSlot, t.Slots)
		if c != nil && t.roomOf(c) < need && (short.Counter == nil || short.Counter.Personal() && !c.Personal()) {
			short = Shortage{c, need}
		}
	}
	return short
}

// poolIsKept spares a look at every host, when a wide counter has enough only with what is reserved.
// It follows a shortage that has found none. Whether a job of a service class is bound by that depends on the host.
func (t *trial) poolIsKept() bool {
	return t.depth == forOne && t.spec.ServiceClass == "" && slices.ContainsFunc(t.draws, func(d draw) bool {
		if d.counter == nil || !d.counter.isPooled() {
			return false
		}
		kept, _ := t.keptFrom(d.counter.keeps)
		return kept > 0 && t.roomOf(d.counter)-kept < d.amountFor(t.Slots)
	})
}
