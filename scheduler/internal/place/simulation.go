package place

import (
	"iter"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Simulation imagines jobs started, one after another, on the hosts that there are
// and on template hosts of those that there could be. Until it is undone, nothing else may use the HostCache.
type Simulation struct {
	cache     *HostCache
	templates []*Host
	began     int // the cache's effort

	hostSlots []hostSlots
	charges   []charge
	lifted    []*Allocation
}

// Placer finds places in a Simulation for the jobs of one MatchKey and user.
type Placer struct {
	*Simulation
	matcher     *Matcher
	job         *model.Job
	reservation *SlotReservation
	// hosts may have room for them, and have been chosen among the real ones and the first few template hosts.
	hosts         []*Host
	templatesSeen int
}

// NewSimulation begins an empty one.
func (hc *HostCache) NewSimulation() *Simulation { return &Simulation{cache: hc, began: hc.effort} }

// Effort returns about how many tries on a host it has cost.
func (sim *Simulation) Effort() int { return (sim.cache.effort - sim.began) / tryEffort }

// Placer returns one for jobs like the given one, which may hold a slot reservation. All must be
// made before anything is imagined.
func (sim *Simulation) Placer(m *Matcher, job *model.Job, reservation *SlotReservation) *Placer {
	m.sync()
	return &Placer{Simulation: sim, matcher: m, job: job, reservation: reservation, hosts: slices.Collect(m.candidates)}
}

// Expect adds a template host for a machine that is on its way.
func (sim *Simulation) Expect(h *Host, kind *model.InstanceType) {
	sim.templates = append(sim.templates, sim.cache.templateHost(h, kind))
}

// Vacate imagines a run gone.
func (sim *Simulation) Vacate(alloc *Allocation) {
	if !alloc.lifted {
		alloc.lift(+1)
		sim.lifted = append(sim.lifted, alloc)
	}
}

// Undo leaves the HostCache as it was.
func (sim *Simulation) Undo() {
	sim.cache.trial.reset()
	for i := range sim.hostSlots {
		sim.hostSlots[i].occupy(-1)
	}
	for _, c := range sim.charges {
		c.counter.lifted += c.amount
	}
	for _, alloc := range sim.lifted {
		alloc.lift(-1)
	}
	sim.cache.limits.sweep()
}

func (p *Placer) begin() *trial {
	t := p.matcher.begin(p.job, forOne, present)
	t.most = t.Slots
	t.own = p.reservation // nothing is launched for the slots that a job can do without
	return t
}

// LacksShared reports whether a job lacks something that no host would bring, such as a licence.
func (m *Matcher) LacksShared(job *model.Job) bool { return m.shortages(job).Outcome == Short }

// LacksShared is LacksShared for one more job.
func (p *Placer) LacksShared() bool { return p.matcher.LacksShared(p.job) }

// Fits reports whether one more job could start on the hosts in the simulation and some extra ones.
func (p *Placer) Fits(extra []*Host) bool {
	t := p.begin()
	for ; p.templatesSeen < len(p.templates); p.templatesSeen++ {
		if g := p.templates[p.templatesSeen]; g.Free() > 0 && t.Request.mayUse(g) {
			t.effort += tryEffort
			p.hosts = append(p.hosts, g)
		}
	}
	for len(p.hosts) > 0 && t.bestOffer(p.hosts[0]) == 0 {
		p.hosts = p.hosts[1:]
	}
	t.effort += tryEffort * (1 + len(extra))
	return t.spread(chain(slices.Values(p.hosts), extra))
}

// FitsWithout is Fits, once that has been asked, but for one host.
func (p *Placer) FitsWithout(h *Host, extra []*Host) bool {
	others := slices.DeleteFunc(slices.Clone(p.hosts), func(other *Host) bool { return other == h })
	return p.begin().spread(chain(slices.Values(others), extra))
}

// Take imagines the job started, after Fits. It returns its hosts, which are good until the next call.
func (p *Placer) Take(extra []*Host) []*Host {
	t := &p.cache.trial
	alloc := &Allocation{Job: p.job}
	for _, h := range t.parts {
		part := hostSlots{alloc: alloc, host: h, slots: h.planned}
		if t.advance != nil {
			part.inAdvance = t.advance.slots[h.Name]
		}
		part.occupy(+1)
		p.hostSlots = append(p.hostSlots, part)
		if slices.Contains(extra, h) {
			p.templates = append(p.templates, h)
		}
	}
	for _, c := range t.counters {
		c.lifted -= c.planned
		p.charges = append(p.charges, charge{counter: c, amount: c.planned})
	}
	return t.parts
}

// Templates returns template hosts of a type for some of a pool's hosts, on which one more job might start.
func (p *Placer) Templates(among iter.Seq[*Host], kind *model.InstanceType, mostSlots int) []*Host {
	return p.begin().templatesFor(among, kind, mostSlots)
}

// IsUnfitType reports whether an idle host fails the jobs in a way that another of its type would too.
// A machine may have less than its type promises, or lack their user.
func (p *Placer) IsUnfitType(h *Host) bool {
	if h.used > 0 || h.HasRuns() {
		return false
	}
	t := p.begin()
	why := t.firstReason(h)
	if why.Code != pend.HostIsNotSelected {
		return t.isOfType(why) || why.Code == pend.HostLacksUser
	}
	// Its load will pass, and its name and labels are its own.
	for name := range t.Request.Reads() {
		if _, isLoad := t.loadIndex(name); isLoad || name == "hname" || t.labels[name] != nil {
			return false
		}
	}
	return true
}

// IsTemplate reports whether a host is only a simulation's.
func (sim *Simulation) IsTemplate(h *Host) bool { return sim.cache.byName[h.Name] != h }
