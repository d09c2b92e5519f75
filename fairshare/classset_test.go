package fairshare

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
)

func drawClasses(t *rapid.T) (set ClassSet, plain map[Class]bool) {
	plain = map[Class]bool{}
	for _, c := range rapid.SliceOfN(rapid.Uint32Range(0, 2000), 0, 60).Draw(t, "classes") {
		set.Add(Class(c))
		plain[Class(c)] = true
	}
	return set, plain
}

func checkClasses(t *rapid.T, what string, got *ClassSet, want func(Class) bool) {
	var wanted ClassSet
	for c := range Class(2001) {
		if got.Has(c) != want(c) {
			t.Fatalf("%s is wrong about %d", what, c)
		} else if want(c) {
			wanted.Add(c)
		}
	}
	if !got.Equal(&wanted) {
		t.Fatalf("%s has an empty word", what)
	}
}

func TestClassSetsAreSets(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		a, inA := drawClasses(t)
		b, inB := drawClasses(t)
		var s ClassSet
		s.Set(&a)
		if grew := s.Merge(&b); grew != (s.Len() > len(inA)) {
			t.Fatalf("it has grown: %v", grew)
		}
		checkClasses(t, "the union", &s, func(c Class) bool { return inA[c] || inB[c] })
		s.Set(&a)
		s.Subtract(&b)
		checkClasses(t, "the difference", &s, func(c Class) bool { return inA[c] && !inB[c] })
		s.Set(&a)
		s.Intersect(&b)
		checkClasses(t, "the intersection", &s, func(c Class) bool { return inA[c] && inB[c] })
		if a.Meets(&b) == s.Empty() {
			t.Fatalf("they meet: %v", a.Meets(&b))
		}
	})
}

type number int

func (a number) Before(b number) bool { return a < b }

func TestAPriorityQueueKnowsItsClasses(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var q PriorityQueue[number]
		var nodes [12]Node[number]
		var plain [len(nodes)]map[Class]bool
		for range 40 {
			i := rapid.IntRange(0, len(nodes)-1).Draw(t, "node")
			switch n := &nodes[i]; {
			case rapid.Bool().Draw(t, "change"):
				var set ClassSet
				set, plain[i] = drawClasses(t)
				q.SetClasses(n, &set)
			case n.IsQueued():
				q.Remove(n)
			default:
				n.Item = number(i)
				q.Insert(n)
			}
		}
		all := map[Class]bool{}
		for i := range nodes {
			if nodes[i].IsQueued() {
				maps.Copy(all, plain[i])
			}
		}
		checkClasses(t, "the queue", q.Classes(), func(c Class) bool { return all[c] })
	})
}
