package place

import (
	"iter"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Plan is where a job goes, as in a model.Run.
type Plan struct {
	Host       *Host
	Slots      int32
	Allocation *model.Allocation
}

// Outcome says how a try went, and so what must change before the next is worth making.
type Outcome uint8

// The outcomes.
const (
	Placed Outcome = iota
	// Short says that each alternative has a Shortage.
	Short
	// NoCapacity is true of all jobs of the MatchKey, until MayFit.
	NoCapacity
	// ReservedForOthers says that hosts have room, which is not for this job.
	ReservedForOthers
)

// Verdict is the answer of Try.
type Verdict struct {
	Outcome Outcome
	Plan    Plan
	// Shortages has one for each alternative that has any.
	Shortages []Shortage
	// Personal says that another user's job might have fared better.
	Personal bool
}

// Try finds room for a job, and takes nothing. A hint, if not nil, is a host to fill before another is begun,
// if it is as good as any. Own is the job's slot reservation, or nil.
func (m *Matcher) Try(job *model.Job, hint *Host, own *SlotReservation) Verdict {
	if own == nil && hint != nil && len(m.Request.Order) == 0 && m.tierOf(hint) == (tier{}) {
		if plan, fits := m.TryOn(job, hint); fits {
			return Verdict{Plan: plan}
		}
	}
	v := m.shortages(job)
	if v.Outcome == Short {
		return v
	}
	if own == nil {
		if plan, fits := m.tryRoomiest(job); fits {
			return Verdict{Plan: plan}
		}
	}
	v.Outcome = NoCapacity
	if !m.hasOffersFor(m.Slots) {
		return v
	}
	hosts, isShort := m.hostsToTry()
	t := m.begin(job, forOne, present)
	t.own = own
	if isShort && t.takesOneHost() && len(m.Request.Same) == 0 {
		hosts = t.bestOfShortlist
	}
	if own != nil {
		hosts = own.hostsBefore(hosts)
	}
	if t.spread(hosts) {
		return Verdict{Plan: t.plan()}
	}
	// Guaranteed slots stand idle on many hosts, and looking at each would not tell anything new.
	if personal := t.personal; isShort || t.isOthersGuarantee() || m.refresh() >= int(m.Slots) {
		v.Outcome = ReservedForOthers
		v.Personal = v.Personal || personal
	}
	return v
}

// hostsToTry returns those that may have room, the best first. It comes before a trial begins.
func (m *Matcher) hostsToTry() (_ iter.Seq[*Host], isShortlist bool) {
	if hosts, isShort := m.shortlist(); isShort {
		return hosts, true
	}
	m.sync()
	return m.candidates, false
}

// IsKeptOut is a cheaper Try for a job that has found room reserved for others. It reports whether the job and all like
// it would fail again, perhaps for lack of room by now.
func (m *Matcher) IsKeptOut(job *model.Job) bool {
	if m.shortages(job).Outcome == Short {
		return false
	}
	if !m.hasOffersFor(m.Slots) {
		return false
	}
	hosts, isShort := m.hostsToTry()
	t := m.begin(job, forOne, present)
	if isShort && t.takesOneHost() {
		hosts = m.cache.rooms.inAnyOrder
	}
	defer t.reset()
	return !t.spread(hosts) && !t.personal
}

// refresh corrects the offers that have shrunk unnoticed, as when a pool has, and returns their sum.
func (m *Matcher) refresh() int {
	t := m.begin(nil, forAll, present)
	for _, h := range slices.Collect(m.candidates) {
		if slots := t.bestOffer(h); slots != m.offers[h].slots {
			m.setOffer(h, slots)
		}
	}
	return m.offered
}

// shortages has the outcome Short, or none.
func (m *Matcher) shortages(job *model.Job) (v Verdict) {
	t := m.begin(job, forOne, present)
	if t.advance != nil && !t.advance.active {
		return Verdict{Outcome: Short} // until the cache is reshaped
	}
	for _, t.uses = range m.Request.Usage {
		if short := t.shortage(); short.Counter != nil {
			v.Shortages = append(v.Shortages, short)
			v.Personal = v.Personal || short.Counter.Personal()
		}
	}
	if len(v.Shortages) == len(m.Request.Usage) {
		v.Outcome = Short
	}
	return v
}

// TryOn is Try for all the slots that a job could use, on one host and with its first alternative.
func (m *Matcher) TryOn(job *model.Job, h *Host) (Plan, bool) {
	if h.Free() < job.MaxSlots {
		return Plan{}, false
	}
	return m.begin(job, forOne, present).planOn(h)
}

func (t *trial) planOn(h *Host) (Plan, bool) {
	t.uses = t.Request.Usage[0]
	if t.advance != nil && !t.advance.active {
		return Plan{}, false
	}
	if offered, _ := t.offerOn(h); t.piece(h, offered) < t.most {
		return Plan{}, false
	}
	t.put(h, t.most)
	return t.plan(), true
}

// plan ends a trial that has succeeded.
func (t *trial) plan() Plan {
	defer t.reset()
	plan := Plan{Host: t.parts[0], Slots: t.plannedSlots()}
	if len(t.parts) == 1 && len(t.holdings) == 0 {
		return plan
	}
	plan.Allocation = &model.Allocation{Parts: make([]model.Part, len(t.parts))}
	if len(t.holdings) > 0 {
		plan.Allocation.Holdings = slices.Clone(t.holdings)
	}
	for i, h := range t.parts {
		plan.Allocation.Parts[i] = model.Part{Host: h.Name, Slots: h.planned}
		for _, c := range h.own {
			if c.resource.Name == model.GPUs && c.planned > 0 {
				plan.Allocation.Parts[i].GPUs = h.freeGPUs(int(c.planned / model.One))
			}
		}
	}
	return plan
}

// Unschedulable reports whether the known hosts and pools would not do for a job even
// if all were idle. It is the same for all jobs of the MatchKey.
func (m *Matcher) Unschedulable() bool {
	if !m.KnowsIfUnschedulable() {
		m.unschedulable = !m.fitsIdeally()
		m.checkedIn = m.cache.shape
		m.checkedAt = m.cache.now
	}
	return m.unschedulable
}

// KnowsIfUnschedulable reports whether Unschedulable would answer without looking at hosts.
func (m *Matcher) KnowsIfUnschedulable() bool {
	// What hosts report of themselves may bear on it too, but changes too often to follow.
	const staleAfter = 10 * time.Second
	return m.checkedIn == m.cache.shape && (!m.unschedulable || m.cache.now.Sub(m.checkedAt) <= staleAfter)
}
