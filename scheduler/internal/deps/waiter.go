package deps

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Waiter is a job with elements whose dependency has yet to be met, or somebody who waits as such a job would.
type Waiter struct {
	// Other packages only read these. NeverMet has those of Unmet for which the dependency can never hold, unless
	// something is rerun.
	Unmet, NeverMet model.IndexSet
	// Met has the elements that have been released, and have yet to finish.
	Met model.IndexSet
	// Orphans has NeverMet in parts, the oldest first.
	Orphans []Orphans

	user model.UserName
	job  model.JobID
	// answer is set in the place of job, and such a waiter is not durable.
	answer func(met bool)

	root   node
	leaves []*node
	pairs  int // leaves that are paired
	// elements has all of a paired job's, once they are needed.
	elements model.IndexSet
	// While it is due, either all its elements are to be checked, or only recheck.
	due, all bool
	recheck  model.IndexSet
}

// Orphans are elements whose dependency was found at one time to be past being met. The time is not durable.
type Orphans struct {
	Since    model.Time
	Elements model.IndexSet
}

// node follows one condition. If it is paired it has a verdict for each element,
// which is worked out from its paired operands and a tally of the others.
type node struct {
	*model.Condition
	waiter  *Waiter
	parent  *node
	paired  bool
	pairs   []*node
	tally   tally
	verdict verdict
	// A leaf is at place in the leaves of its probe.
	probe *probe
	place int
}

// TestCount counts its leaves.
func (w *Waiter) TestCount() int { return len(w.leaves) }

func (w *Waiter) isDurable() bool { return w.answer == nil }

func (w *Waiter) hasEnded() bool { return w.Unmet.Empty() && w.Met.Empty() }

func (w *Waiter) build(n *node) {
	n.waiter = w
	if n.Connective == model.Leaf {
		n.paired = n.Test.Paired
		w.leaves = append(w.leaves, n)
		if n.paired {
			w.pairs++
		}
		return
	}
	operands := make([]node, len(n.Operands))
	for i := range operands {
		operand := &operands[i]
		operand.Condition = &n.Operands[i]
		operand.parent = n
		w.build(operand)
		if operand.paired {
			n.paired = true
			n.pairs = append(n.pairs, operand)
		} else {
			n.tally.add(operand.verdict, +1)
		}
	}
	n.verdict = n.tally.verdict(n.Connective)
}

// set passes a new verdict up as far as it makes a difference, and reports
// whether that is to the waiter.
func (n *node) set(v verdict) (matters bool) {
	for v != n.verdict {
		old := n.verdict
		parent := n.parent
		n.verdict = v
		if parent == nil {
			return true
		}
		parent.tally.add(old, -1)
		parent.tally.add(v, +1)
		if parent.paired {
			return true
		}
		n = parent
		v = parent.tally.verdict(parent.Connective)
	}
	return false
}

// verdictAt judges for the element in that position of the waiter's array.
func (t *Tracker) verdictAt(n *node, position int) verdict {
	if n.Connective == model.Leaf {
		test := n.Test
		test.Paired = false
		test.Index = t.elementsOf(t.subjects[test.Job]).At(position)
		return t.jobs.verdictOn(test.Job, test)
	}
	tally := n.tally
	for _, operand := range n.pairs {
		tally.add(t.verdictAt(operand, position), +1)
	}
	return tally.verdict(n.Connective)
}

// check returns the elements whose dependency holds. Of a paired job's it
// makes about budget tests, and says how many it has.
func (t *Tracker) check(w *Waiter, budget int) (met model.IndexSet, looked int) {
	all := w.all
	w.all = false
	if !w.root.paired {
		switch v := w.root.verdict; {
		case v.Holds:
			met = w.Unmet.Clone()
		case v.CanHold:
			w.adopt(w.NeverMet.Clone())
		default:
			t.orphan(w, w.Unmet.Without(w.NeverMet))
		}
		return met, 1
	}
	if all {
		w.recheck = w.Unmet.Clone()
	}
	var lost, regained model.IndexSet
	for ; looked < budget && !w.recheck.Empty(); looked += w.pairs {
		index := w.recheck.Min()
		w.recheck.Remove(index)
		if !w.Unmet.Has(index) {
			continue
		}
		switch v, wasLost := t.verdictAt(&w.root, t.ownElements(w).Position(index)), w.NeverMet.Has(index); {
		case v.Holds:
			met.Add(index)
		case v.CanHold && wasLost:
			regained.Add(index)
		case !v.CanHold && !wasLost:
			lost.Add(index)
		}
	}
	w.adopt(regained)
	t.orphan(w, lost)
	return met, max(1, looked)
}

// orphan keeps the set.
func (t *Tracker) orphan(w *Waiter, elements model.IndexSet) {
	if elements.Empty() {
		return
	}
	w.NeverMet.Merge(elements)
	// A part for each second, and at most so many, are fine enough for a grace of minutes.
	const mostParts = 256
	if last := len(w.Orphans) - 1; last >= mostParts || last >= 0 && t.Now.Sub(w.Orphans[last].Since) < time.Second {
		w.Orphans[last].Elements.Merge(elements)
		if last >= mostParts {
			w.Orphans[last].Since = t.Now
		}
	} else {
		w.Orphans = append(w.Orphans, Orphans{t.Now, elements})
	}
	if w.isDurable() {
		t.jobs.live.Orphaned(w.job)
	}
}

// adopt undoes orphan, as for elements that wait for one which has been rerun.
func (w *Waiter) adopt(elements model.IndexSet) {
	if elements.Empty() || w.NeverMet.Empty() {
		return
	}
	w.NeverMet.Subtract(elements)
	for i := range w.Orphans {
		w.Orphans[i].Elements.Subtract(elements)
	}
	w.Orphans = slices.DeleteFunc(w.Orphans, func(o Orphans) bool { return o.Elements.Empty() })
}

func (t *Tracker) ownElements(w *Waiter) model.IndexSet {
	if w.elements.Empty() {
		w.elements = t.jobs.elements(w.job)
	}
	return w.elements
}
