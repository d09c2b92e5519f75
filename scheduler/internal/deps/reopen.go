package deps

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Release moves elements of a waiter from Unmet to Met.
func (t *Tracker) Release(w *Waiter, elements model.IndexSet) {
	w.Met.Merge(w.Unmet.Intersection(elements))
	w.Unmet.Subtract(elements)
	w.adopt(elements)
}

// Reopen is for elements of a job that have been rerun. It withholds those that had been released, have yet to start,
// and no longer have what they waited for. Applying that event must Extend their waiter.
func (t *Tracker) Reopen(job model.JobID, rerun model.IndexSet) {
	s := t.subjects[job]
	if s == nil {
		return
	}
	t.updateVerdicts()
	var waiters []*Waiter
	doubted := map[*Waiter]model.IndexSet{}
	for _, p := range s.probesOf(rerun) {
		for _, leaf := range p.leaves {
			w := leaf.waiter
			if w.Met.Empty() {
				continue
			}
			elements, seen := doubted[w]
			if !seen {
				waiters = append(waiters, w)
			}
			elements.Merge(t.affected(leaf, s, rerun))
			doubted[w] = elements
		}
	}
	// The order of a probe's leaves is not durable.
	slices.SortStableFunc(waiters, func(a, b *Waiter) int { return cmp.Compare(a.job, b.job) })
	for _, w := range waiters {
		if lapsed := t.lapsed(w, doubted[w]); !lapsed.Empty() {
			t.Record(model.JobWithheld{Job: w.job, Elements: lapsed})
		}
	}
}

// probesOf returns those whose verdict may go by some of the subject's elements.
func (s *subject) probesOf(elements model.IndexSet) []*probe {
	probes := slices.Clone(s.whole)
	if len(s.byIndex) > 0 {
		for index := range elements.All() {
			probes = append(probes, s.byIndex[index]...)
		}
	}
	for _, r := range s.rosters {
		r.probes.Ascend(s.id, func(_ model.JobID, p *probe) bool {
			probes = append(probes, p)
			return true
		})
	}
	return probes
}

// affected returns the released elements on which some of a subject's bear through a leaf.
func (t *Tracker) affected(leaf *node, s *subject, changed model.IndexSet) (elements model.IndexSet) {
	w := leaf.waiter
	if !leaf.paired {
		return w.Met
	}
	for index := range changed.All() {
		elements.Add(t.ownElements(w).At(t.elementsOf(s).Position(index)))
	}
	return elements.Intersection(w.Met)
}

// lapsed returns those of some elements whose dependency does not hold.
func (t *Tracker) lapsed(w *Waiter, elements model.IndexSet) (lapsed model.IndexSet) {
	if !w.root.paired && !w.root.verdict.Holds {
		return elements
	} else if !w.root.paired {
		return lapsed
	}
	for index := range elements.All() {
		if !t.verdictAt(&w.root, t.ownElements(w).Position(index)).Holds {
			lapsed.Add(index)
		}
	}
	return lapsed
}
