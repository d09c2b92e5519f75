package fairshare

import "iter"

// PriorityQueue keeps items in order, each with the classes of work that it has waiting.
// It finds the first that has one of some classes without looking at those
// before it, so that work which cannot start costs nothing to pass over.
//
// It is a treap, in which each node also has all the classes below it.
type PriorityQueue[T interface{ Before(T) bool }] struct {
	root *Node[T]
	// draws seeds the weights, which keep the tree shallow.
	draws   uint64
	scratch ClassSet
}

// Node is an item's node in a PriorityQueue. Its Item may change only while it is in none.
type Node[T any] struct {
	Item T

	parent         *Node[T]
	children       [2]*Node[T]
	weight         uint64 // zero outside a queue
	classes, below ClassSet
}

// IsQueued reports whether the node has been inserted and not removed.
func (n *Node[T]) IsQueued() bool { return n.weight != 0 }

var noClasses ClassSet

// Classes returns those of all its items. The caller must not change them.
func (q *PriorityQueue[T]) Classes() *ClassSet {
	if q.root == nil {
		return &noClasses
	}
	return &q.root.below
}

// HasSeveral reports whether it has more than one item.
func (q *PriorityQueue[T]) HasSeveral() bool {
	return q.root != nil && q.root.children != [2]*Node[T]{}
}

// First returns the first node that has one of the classes, or nil.
func (q *PriorityQueue[T]) First(classes *ClassSet) *Node[T] {
	n := q.root
	if n == nil || !n.below.Meets(classes) {
		return nil
	}
	for {
		if left := n.children[0]; left != nil && left.below.Meets(classes) {
			n = left
		} else if n.classes.Meets(classes) {
			return n
		} else {
			n = n.children[1]
		}
	}
}

// All yields the items in order.
func (q *PriorityQueue[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) { q.root.walk(yield) }
}

func (n *Node[T]) walk(yield func(T) bool) bool {
	return n == nil || n.children[0].walk(yield) && yield(n.Item) && n.children[1].walk(yield)
}

// Among yields in order the items that have one of the classes.
func (q *PriorityQueue[T]) Among(classes *ClassSet) iter.Seq[T] {
	return func(yield func(T) bool) { q.root.walkAmong(classes, yield) }
}

func (n *Node[T]) walkAmong(classes *ClassSet, yield func(T) bool) bool {
	if n == nil || !n.below.Meets(classes) {
		return true
	}
	return n.children[0].walkAmong(classes, yield) && (!n.classes.Meets(classes) || yield(n.Item)) &&
		n.children[1].walkAmong(classes, yield)
}

// SetClasses gives a node a copy of the classes, in the queue or out of it.
func (q *PriorityQueue[T]) SetClasses(n *Node[T], classes *ClassSet) {
	if !n.IsQueued() {
		n.classes.Set(classes)
		return
	}
	// It may have thousands, of which one has changed.
	was, is := differing(&n.classes, classes)
	lost := &q.scratch
	lost.Set(&was)
	lost.Subtract(&is)
	n.classes.Set(classes)
	n.spread(&is)
	n.forget(lost)
}

// Insert puts a node after all that are before it or equal.
func (q *PriorityQueue[T]) Insert(n *Node[T]) {
	q.draws += 0x9e3779b97f4a7c15 // SplitMix64
	mixed := (q.draws ^ q.draws>>30) * 0xbf58476d1ce4e5b9
	n.weight = (mixed^mixed>>27)*0x94d049bb133111eb | 1
	n.parent = nil
	n.below.Set(&n.classes)
	link := &q.root
	for *link != nil {
		n.parent = *link
		link = &(*link).children[1]
		if n.Item.Before(n.parent.Item) {
			link = &n.parent.children[0]
		}
	}
	*link = n
	n.parent.spread(&n.classes)
	for n.parent != nil && n.parent.weight < n.weight {
		q.raise(n)
	}
}

// Remove takes a node out, if it is in.
func (q *PriorityQueue[T]) Remove(n *Node[T]) {
	if !n.IsQueued() {
		return
	}
	for n.children[0] != nil && n.children[1] != nil {
		if n.children[0].weight > n.children[1].weight {
			q.raise(n.children[0])
		} else {
			q.raise(n.children[1])
		}
	}
	heir := n.children[0]
	if heir == nil {
		heir = n.children[1]
	}
	q.replace(n, heir)
	q.scratch.Set(&n.classes)
	n.parent.forget(&q.scratch)
	n.weight = 0
	n.parent = nil
	n.children = [2]*Node[T]{}
}

// replace hangs another node, or none, where n hangs.
func (q *PriorityQueue[T]) replace(n, with *Node[T]) {
	if with != nil {
		with.parent = n.parent
	}
	if n.parent == nil {
		q.root = with
	} else {
		n.parent.children[n.side()] = with
	}
}

func (n *Node[T]) side() int {
	if n.parent.children[0] == n {
		return 0
	}
	return 1
}

// raise rotates n above its parent.
func (q *PriorityQueue[T]) raise(n *Node[T]) {
	parent := n.parent
	side := n.side()
	q.replace(parent, n)
	inner := n.children[1-side]
	parent.children[side] = inner
	if inner != nil {
		inner.parent = parent
	}
	n.children[1-side] = parent
	parent.parent = n
	n.below, parent.below = parent.below, n.below
	parent.gather(&parent.below)
}

func (n *Node[T]) gather(into *ClassSet) {
	into.Set(&n.classes)
	for _, child := range n.children {
		if child != nil {
			into.Merge(&child.below)
		}
	}
}

// spread adds classes to what is below n, which may be nil, and its ancestors.
func (n *Node[T]) spread(classes *ClassSet) {
	for n != nil && n.below.Merge(classes) {
		n = n.parent
	}
}

// forget takes from there those of the lost classes that no other node has. It uses up the set.
func (n *Node[T]) forget(lost *ClassSet) {
	for ; n != nil && !lost.Empty(); n = n.parent {
		lost.Subtract(&n.classes)
		for _, child := range n.children {
			if child != nil {
				lost.Subtract(&child.below)
			}
		}
		n.below.Subtract(lost)
	}
}
