package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// A full host whose runs end quickly asks for successors: runs that it starts by itself as slots come free. A staged
// run holds all that a started one would, so the host's slots are more than used up and nothing else is placed there.
// Only slots are ever promised twice.

// staging has the hosts that have asked since the last dispatch.
type staging struct {
	asking []*Host
	// runs counts those that are staged, on all hosts.
	runs int
}

// AskFor has a host ask for so many staged runs in all. That holds for one dispatch.
func (hc *HostCache) AskFor(h *Host, successors int32) {
	successors = min(successors, h.Capacity)
	if successors <= 0 {
		return
	}
	if h.successors == 0 {
		hc.staging.asking = append(hc.staging.asking, h)
	}
	h.successors = successors
}

// TakeAsking passes on the hosts that have asked, the earliest first, until serve returns false.
// It reports whether any are left.
func (hc *HostCache) TakeAsking(serve func(*Host) (goOn bool)) (more bool) {
	served := 0
	for goOn := true; goOn && served < len(hc.staging.asking); served++ {
		h := hc.staging.asking[served]
		goOn = serve(h)
		h.successors = 0
	}
	hc.staging.asking = slices.Delete(hc.staging.asking, 0, served)
	return len(hc.staging.asking) > 0
}

// Staged counts the runs that are.
func (hc *HostCache) Staged() int { return hc.staging.runs }

// HasStaged reports whether any run waits on the host for a slot.
func (h *Host) HasStaged() bool { return h.inUse.Pending > 0 }

func (hc *HostCache) noteStranded(h *Host) {
	hc.changes.Stranded = hc.changes.Stranded || h.HasStaged() && !h.TakesJobs()
}

// TakesJobs reports whether it would, if it had room.
func (h *Host) TakesJobs() bool { return h.down == "" && !h.outsideWindow }

// WantsSuccessor reports whether a host that has asked is to have one more. None goes where slots are owed to others,
// or where a job that preempts would have to make up for it with one more victim.
func (h *Host) WantsSuccessor() bool {
	isJustFull := h.used >= h.Capacity && h.used-int32(h.inUse.Pending) <= h.Capacity
	return h.TakesJobs() && isJustFull && h.used < h.Capacity+h.successors &&
		h.sole == 0 && h.preemptable == 0 && len(h.preempted) == 0 && len(h.inAdvance) == 0 && len(h.stocks) == 0
}

// MayStage reports whether a job could wait on a host without keeping anything from a job on another.
func (m *Matcher) MayStage(job *model.Job) bool {
	req := m.Request
	isLasting := func(use resreq.Use) bool { return use.Resource.IsSize() && use.For == 0 }
	return job.MaxSlots == 1 && !req.IsExclusive() && req.spec.ReservationID == 0 && len(m.Cohort.rules) == 0 &&
		len(req.Usage) == 1 && !slices.ContainsFunc(req.Usage[0], func(u resreq.Use) bool { return !isLasting(u) }) &&
		m.cache.runs.byQueue[job.Queue] == nil && (job.Array == nil || job.Array.Limit == 0) &&
		job.More().Interaction == model.Unattached
}

// Shuns reports whether its jobs would not go to a host, whatever room that had.
func (m *Matcher) Shuns(h *Host) bool {
	t := m.begin(nil, forAll, present)
	return t.unfit(h).Code != "" || t.unready(h).Code != ""
}

// TryStaged is TryOn for a job that MayStage, on a host that WantsSuccessor.
// A pool's host may vanish, and with it the knowledge of what it had started. So it gets only jobs that may run twice.
func (m *Matcher) TryStaged(job *model.Job, h *Host) (Plan, bool) {
	if h.Pool != nil && !job.Rerunnable {
		return Plan{}, false
	}
	t := m.begin(job, forOne, present)
	t.beyond = h.successors
	return t.planOn(h)
}

// CountState adds a run's slots to the totals of its state, or with -1 takes them out.
func (hc *HostCache) CountState(alloc *Allocation, sign int) {
	for part := range alloc.hostSlots {
		part.host.inUse.Add(alloc.Run, sign*int(part.slots))
	}
	if alloc.Run.Staged {
		hc.staging.runs += sign
	}
}
