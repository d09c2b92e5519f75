package deps

import "github.com/scoria-sched/scoria/scheduler/model"

// Waiter is a job with elements whose dependency has yet to be met, or somebody who waits as such a job would.
type Waiter struct {
	// Other packages only read these. NeverMet has those of Unmet for which the dependency can never hold, and perhaps
	// some that have left it.
	Unmet, NeverMet model.IndexSet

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

func (w *Waiter) isDurable() bool { return w.answer == nil }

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
		if v := w.root.verdict; v.Holds {
			met = w.Unmet.Clone()
		} else if !v.CanHold {
			w.NeverMet = w.Unmet.Clone()
		}
		return met, 1
	}
	if all {
		w.recheck = w.Unmet.Clone()
	}
	for ; looked < budget && !w.recheck.Empty(); looked += w.pairs {
		index := w.recheck.Min()
		w.recheck.Remove(index)
		if !w.Unmet.Has(index) {
			continue
		}
		if v := t.verdictAt(&w.root, t.ownElements(w).Position(index)); v.Holds {
			met.Add(index)
		} else if !v.CanHold {
			w.NeverMet.Add(index)
		}
	}
	return met, max(1, looked)
}

func (t *Tracker) ownElements(w *Waiter) model.IndexSet {
	if w.elements.Empty() {
		w.elements = t.jobs.elements(w.job)
	}
	return w.elements
}
