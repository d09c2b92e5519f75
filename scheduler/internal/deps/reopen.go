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

// Reopen is for elements of a job that have been rerun. It withholds the released elements on which that may bear, and
// Settle then releases again those whose dependency holds. Applying that event must Extend their waiter.
func (t *Tracker) Reopen(job model.JobID, rerun model.IndexSet) {
	s := t.subjects[job]
	if s == nil {
		return
	}
	t.updateVerdicts()
	// It is too costly to find the partners of very many, and then all are doubted.
	const mostPairings = 4096
	leaves := s.leavesOf(rerun)
	isPaired := rerun.Len()*len(leaves) <= mostPairings
	var waiters []*Waiter
	doubted := map[*Waiter]model.IndexSet{}
	for _, leaf := range leaves {
		w := leaf.waiter
		elements, seen := doubted[w]
		switch {
		case !w.root.paired && w.root.verdict.Holds:
			continue
		case leaf.paired && isPaired:
			elements.Merge(t.partners(w, s, rerun).Intersection(w.Met))
		default:
			elements = w.Met.Clone()
		}
		if !seen {
			waiters = append(waiters, w)
		}
		doubted[w] = elements
	}
	// The order of a probe's leaves is not durable.
	slices.SortFunc(waiters, func(a, b *Waiter) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(doubted[a].Min(), doubted[b].Min()))
	})
	for _, w := range waiters {
		if !doubted[w].Empty() {
			t.Record(model.JobWithheld{Job: w.job, Elements: doubted[w]})
		}
	}
}

// Recheck withholds a released element whose dependency no longer holds, if only a rerun can be the cause of that.
func (t *Tracker) Recheck(w *Waiter, index model.Index) {
	if !t.isLasting(w.root.Condition) {
		return
	}
	t.updateVerdicts()
	v := w.root.verdict
	if w.root.paired {
		v = t.verdictAt(&w.root, t.ownElements(w).Position(index))
	}
	if !v.Holds {
		t.Record(model.JobWithheld{Job: w.job, Elements: model.Indices(index)})
	}
}

// isLasting reports whether a condition that holds goes on doing so, unless a job is rerun.
func (t *Tracker) isLasting(c *model.Condition) bool {
	if c.Connective != model.Leaf {
		lapses := func(operand model.Condition) bool { return !t.isLasting(&operand) }
		return c.Connective != model.Not && !slices.ContainsFunc(c.Operands, lapses)
	}
	test := c.Test
	if test.Roster != 0 {
		test = t.ensureRoster(test.Roster).test
	}
	return test.Stage >= model.StageDone && slices.Contains([]model.Relation{"", ">", ">="}, test.Count.Relation)
}

// leavesOf returns those, of waiters with released elements, whose verdict may go by some of the subject's.
func (s *subject) leavesOf(elements model.IndexSet) (leaves []*node) {
	for _, p := range s.probesOf(elements) {
		for _, leaf := range p.leaves {
			if !leaf.waiter.Met.Empty() {
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

func (s *subject) probesOf(elements model.IndexSet) []*probe {
	probes := slices.Clone(s.whole)
	for index, some := range s.byIndex { // in any order
		if elements.Has(index) {
			probes = append(probes, some...)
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

// PartnerOf returns the element of a subject's with which one of a job's is paired, or zero if that is not known.
func (t *Tracker) PartnerOf(job model.JobID, index model.Index, subject model.JobID) model.Index {
	if p, _ := t.jobs.progress(subject); p.Ends == nil {
		return 0
	}
	own, theirs := t.jobs.elements(job), t.jobs.elements(subject)
	if !own.Has(index) || own.Len() != theirs.Len() {
		return 0
	}
	return theirs.At(own.Position(index))
}

// partners returns the elements of a waiter that are paired with some of a subject's.
func (t *Tracker) partners(w *Waiter, s *subject, theirs model.IndexSet) (elements model.IndexSet) {
	for index := range theirs.All() {
		elements.Add(t.ownElements(w).At(t.elementsOf(s).Position(index)))
	}
	return elements
}
