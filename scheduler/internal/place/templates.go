package place

import (
	"iter"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// What a try on a host and the making of a template host count for, in looks at a name.
const tryEffort, templateEffort = 8, 64

// templateHost returns a host as it would be with an idle machine of that type. The cache knows nothing of it.
func (hc *HostCache) templateHost(of *Host, kind *model.InstanceType) *Host {
	m := Membership{Pool: of.Pool, HostIndex: of.HostIndex, Kind: kind}
	template := &Host{Host: m.Machine(), Membership: m, outsideWindow: of.outsideWindow, inAdvance: of.inAdvance}
	template.traits, template.Capacity = hc.traitsOf(template)
	hc.effort += templateEffort
	return template
}

// templatesFor returns template hosts of some of a pool's hosts that have room for part of a job:
// as many as it could use, and as have no more than that many slots together.
func (t *trial) templatesFor(among iter.Seq[*Host], kind *model.InstanceType, slots int) (templates []*Host) {
	// Most names are alike, and the template of one that has failed can stand in for the next.
	var failed, standIn *Host
	var byTraits bool
	for h := range among {
		t.effort++
		if len(templates) == int(t.Slots) || slots < int(kind.Slots) {
			break
		}
		if !h.In(t.Request.asked) {
			continue
		}
		if failed != nil && h.isLike(failed) {
			standIn.Name, standIn.short = h.Name, h.short
			if byTraits || t.firstReason(standIn).Code != "" {
				continue
			}
		}
		template := t.templateHost(h, kind)
		switch why := t.firstReason(template); {
		case why.Code == "" && template.holdsAdvanceSlots():
			templates = append(templates, template)
			slots -= int(kind.Slots)
		case t.isOfType(why):
			return templates
		default:
			failed = h
			standIn = template
			byTraits = why.Code == pend.HostIsLabelled ||
				why.Code == pend.HostIsNotSelected && !t.Request.Names("hname")
		}
	}
	return templates
}

func (h *Host) isLike(other *Host) bool {
	return slices.Equal(h.Labels, other.Labels) && slices.Equal(h.groups, other.groups) &&
		slices.Equal(h.inAdvance, other.inAdvance) &&
		h.outsideWindow == other.outsideWindow && !h.hasRow && !other.hasRow
}

// firstReason is zero if any alternative has room on the host.
func (t *trial) firstReason(h *Host) (first pend.Reason) {
	t.effort += tryEffort
	for _, t.uses = range slices.Backward(t.Request.Usage) {
		var slots int32
		slots, first = t.offerOn(h)
		if slots > 0 {
			return pend.Reason{}
		}
	}
	return first
}

func (h *Host) holdsAdvanceSlots() bool {
	return !slices.ContainsFunc(h.inAdvance, func(b *advanceSlots) bool { return !b.System && b.slots > h.Capacity })
}

// isOfType reports whether a reason would stand on any idle host of one type, whatever its name.
func (t *trial) isOfType(o pend.Reason) bool {
	switch o.Code {
	case pend.HostIsTooSmall, pend.ResourceIsGone, pend.ResourceIsShort, pend.ResourceIsUnknown,
		pend.LimitIsReached, pend.JobGroupAtLimit:
		return true
	case pend.HostLacksResource:
		return len(t.resources[model.ResourceName(o.Subject)].pools) == 0
	}
	return false
}

// fitsIdeally reports whether the job could start if all hosts were idle, and the dynamic
// ones of whichever type it likes.
func (m *Matcher) fitsIdeally() bool {
	hc := m.cache
	t := m.begin(nil, forOne, ideal)
	defer t.reset()
	fixed := func(yield func(*Host) bool) {
		for _, h := range hc.hosts {
			if (h.Pool == nil || h.Static && !h.Leaving) && !yield(h) {
				return
			}
		}
	}
	for round, rounds := 0, 1; round < rounds; round++ {
		var templates []*Host
		for i := range hc.config.HostPools {
			if p := &hc.config.HostPools[i]; p.Queue == m.Request.queue.Name {
				templates = append(templates,
					t.templatesFor(slices.Values(hc.dynamicHosts(p)), &p.Types[round%len(p.Types)],
						Room(p, p.MinSlots))...)
				rounds = max(rounds, len(p.Types))
			}
		}
		if t.spread(chain(fixed, templates)) {
			return true
		}
	}
	return false
}

// Room returns how many more slots a pool may have that has some.
func Room(p *model.HostPool, has int) int {
	if p.MaxSlots == 0 {
		return model.MaxPoolHosts * model.MaxHostSlots
	}
	return p.MaxSlots - has
}

func (hc *HostCache) dynamicHosts(p *model.HostPool) []*Host {
	if _, known := hc.dynamic[p]; !known {
		for index := range p.HostIndices() {
			if !index.Static {
				hc.dynamic[p] = append(hc.dynamic[p], hc.byName[p.HostAt(index)])
			}
		}
	}
	return hc.dynamic[p]
}

func chain(first iter.Seq[*Host], then []*Host) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for h := range first {
			if !yield(h) {
				return
			}
		}
		slices.Values(then)(yield)
	}
}
