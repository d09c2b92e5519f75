package fairshare

import (
	"iter"
	"math/bits"
	"slices"
)

// Class names a kind of waiting work that can or cannot start as a whole. What
// it stands for is up to the tree's owner, who should keep the numbers small.
type Class uint32

// ClassSet is a set of classes, whose size follows what it holds. The zero value is empty.
type ClassSet struct {
	words []word // by rising position, and none without bits
}

type word struct {
	position Class
	bits     uint64
}

// seek returns where the word of that position is, or would be. It is quickest near the front, where a walk along
// two sets mostly looks.
func seek(words []word, position Class) (i int, found bool) {
	if len(words) > 0 && words[0].position < position {
		i = seekFar(words, position)
	}
	return i, i < len(words) && words[i].position == position
}

func seekFar(words []word, position Class) int {
	// Positions rise by at least one, so it lies no further than that, and just there in a set without gaps.
	low, high := 1, min(len(words), int(position-words[0].position))
	if words[high-1].position < position {
		return high
	}
	for low < high {
		if middle := (low + high) / 2; words[middle].position < position {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Add puts c in the set.
func (s *ClassSet) Add(c Class) { s.Merge(&ClassSet{[]word{{c / 64, 1 << (c % 64)}}}) }

// Remove takes c out of the set.
func (s *ClassSet) Remove(c Class) { s.Subtract(&ClassSet{[]word{{c / 64, 1 << (c % 64)}}}) }

// Has reports whether c is in the set.
func (s *ClassSet) Has(c Class) bool {
	i, found := seek(s.words, c/64)
	return found && s.words[i].bits&(1<<(c%64)) != 0
}

// Empty reports whether the set holds nothing.
func (s *ClassSet) Empty() bool { return len(s.words) == 0 }

// Len counts its classes.
func (s *ClassSet) Len() (n int) {
	for _, w := range s.words {
		n += bits.OnesCount64(w.bits)
	}
	return n
}

// Clear empties the set and keeps its memory.
func (s *ClassSet) Clear() { s.words = s.words[:0] }

// Equal reports whether the sets hold the same.
func (s *ClassSet) Equal(other *ClassSet) bool { return slices.Equal(s.words, other.words) }

// Set makes s a copy of other.
func (s *ClassSet) Set(other *ClassSet) { s.words = append(s.words[:0], other.words...) }

// differing returns the two sets without the classes that both begin and end with. The results must not be changed.
func differing(a, b *ClassSet) (ClassSet, ClassSet) {
	x, y := a.words, b.words
	first := 0
	for first < min(len(x), len(y)) && x[first] == y[first] {
		first++
	}
	x, y = x[first:], y[first:]
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return ClassSet{x}, ClassSet{y}
}

// Merge adds every class of other, and reports whether any was new.
func (s *ClassSet) Merge(other *ClassSet) (grew bool) {
	missing := 0
	rest := s.words
	for _, w := range other.words {
		i, found := seek(rest, w.position)
		rest = rest[i:]
		if !found {
			missing++
			continue
		}
		grew = grew || w.bits&^rest[0].bits != 0
		rest[0].bits |= w.bits
		rest = rest[1:]
	}
	if missing == 0 {
		return grew
	}
	// From the back, so that each word moves once.
	i, j := len(s.words)-1, len(other.words)-1
	s.words = slices.Grow(s.words, missing)[:len(s.words)+missing]
	for to := len(s.words) - 1; to > i; to-- {
		if i >= 0 && s.words[i].position >= other.words[j].position {
			if s.words[i].position == other.words[j].position {
				j--
			}
			s.words[to] = s.words[i]
			i--
		} else {
			s.words[to] = other.words[j]
			j--
		}
	}
	return true
}

// Subtract takes out every class of other.
func (s *ClassSet) Subtract(other *ClassSet) {
	emptied := false
	for own, theirs := range common(s.words, other.words) {
		own.bits &^= theirs
		emptied = emptied || own.bits == 0
	}
	if emptied {
		s.words = slices.DeleteFunc(s.words, func(w word) bool { return w.bits == 0 })
	}
}

// Intersect takes out every class that other lacks.
func (s *ClassSet) Intersect(other *ClassSet) {
	kept := s.words[:0]
	for own, theirs := range common(s.words, other.words) {
		if both := own.bits & theirs; both != 0 {
			kept = append(kept, word{own.position, both})
		}
	}
	s.words = kept
}

// Meets reports whether the sets have a class in common.
func (s *ClassSet) Meets(other *ClassSet) bool {
	for own, theirs := range common(s.words, other.words) {
		if own.bits&theirs != 0 {
			return true
		}
	}
	return false
}

// common yields each of our words with the bits of theirs in the same position. It leaps over what only one side has.
func common(ours, theirs []word) iter.Seq2[*word, uint64] {
	return func(yield func(*word, uint64) bool) {
		for i, j := 0, 0; i < len(ours) && j < len(theirs); {
			switch a, b := ours[i].position, theirs[j].position; {
			case a < b:
				i += seekFar(ours[i:], b)
			case b < a:
				j += seekFar(theirs[j:], a)
			case !yield(&ours[i], theirs[j].bits):
				return
			default:
				i++
				j++
			}
		}
	}
}
