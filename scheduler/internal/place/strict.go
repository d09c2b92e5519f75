package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Reserve places a strict reservation where a job that cannot start would first be able to by the run limits of all
// running jobs, among the hosts that have no strict one yet. It reports false if there are none.
// It holds only until anything grows, and is then made afresh.
func (m *Matcher) Reserve(r *SlotReservation, id model.JobID, job *model.Job) bool {
	m.sync()
	hosts := slices.DeleteFunc(slices.Collect(m.candidates), (*Host).isStrictlyReserved)
	r.KeepFor(id, job)
	r.At = 0
	f := foresight{
		trial: m.begin(job, forOne, emptied), end: (*Allocation).latestEnd, spared: (*Host).isStrictlyReserved,
	}
	f.most = m.Slots
	f.own = r
	defer f.unlift()
	// A daemon's restart must not undo what has been gathered.
	f.hopeful = !f.spread(f.unreserved)
	if !f.hopeful {
		f.reset()
		f.outlook = present
		if f.foresee(slices.Values(hosts), f.runs.byEnd.Scan) {
			r.At = f.at
		}
	}
	if r.At == 0 {
		f.unlift()
		f.outlook = emptied
		if !f.spread(slices.Values(f.nearest(f.unreserved))) {
			return false
		}
	}
	f.keepPlanned(r)
	for _, alloc := range f.lifted {
		r.countOn(alloc)
	}
	return true
}

func (h *Host) isStrictlyReserved() bool {
	return slices.ContainsFunc(h.keeps, func(k keep) bool { return k.reservation.strict })
}

func (hc *HostCache) unreserved(yield func(*Host) bool) {
	for _, h := range hc.hosts {
		if !h.isStrictlyReserved() && !yield(h) {
			return
		}
	}
}
