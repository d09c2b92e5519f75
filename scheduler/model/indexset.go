package model

import (
	"fmt"
	"iter"

	"github.com/RoaringBitmap/roaring/v2"
)

// IndexSet is a set of a job's elements. The zero value is empty. Copies share
// memory: Clone before changing a set that somebody else holds.
type IndexSet struct {
	// Index 0 is kept apart, so that a job that is no array allocates nothing.
	zero bool
	rest *roaring.Bitmap
}

// Indices returns the set of the given indices.
func Indices(indices ...Index) IndexSet {
	var s IndexSet
	for _, i := range indices {
		s.Add(i)
	}
	return s
}

// Add puts i in the set.
func (s *IndexSet) Add(i Index) {
	if i == 0 {
		s.zero = true
		return
	}
	s.bitmap().Add(uint32(i))
}

// AddRange adds first, first+step and so on up to last. First and step must be positive.
func (s *IndexSet) AddRange(first, last, step Index) {
	if step == 1 {
		s.bitmap().AddRange(uint64(first), uint64(last)+1)
		return
	}
	for i := uint64(first); i <= uint64(last); i += uint64(step) {
		s.Add(Index(i))
	}
}

// Remove takes i out of the set.
func (s *IndexSet) Remove(i Index) {
	if i == 0 {
		s.zero = false
	} else if s.rest != nil {
		s.rest.Remove(uint32(i))
	}
}

// Merge adds all of other.
func (s *IndexSet) Merge(other IndexSet) {
	s.zero = s.zero || other.zero
	switch {
	case !other.hasRest():
	case s.rest == nil:
		s.rest = other.rest.Clone()
	case other.rest.GetCardinality() == 1: // a union would copy the whole set
		s.bitmap().Add(other.rest.Minimum())
	default:
		s.bitmap().Or(other.rest)
	}
}

// Subtract removes all of other.
func (s *IndexSet) Subtract(other IndexSet) {
	s.zero = s.zero && !other.zero
	switch {
	case s.rest == nil || other.rest == nil:
	case other.rest.GetCardinality() == 1: // a difference would go by way of 8 KB of bits
		s.rest.Remove(other.rest.Minimum())
	default:
		s.rest.AndNot(other.rest)
	}
}

// Intersection returns a new set of what is in both.
func (s IndexSet) Intersection(other IndexSet) IndexSet {
	both := IndexSet{zero: s.zero && other.zero}
	if s.rest != nil && other.rest != nil {
		both.rest = roaring.And(s.rest, other.rest)
	}
	return both
}

// Clone returns a copy that shares nothing with s.
func (s IndexSet) Clone() IndexSet {
	if s.rest != nil {
		s.rest = s.rest.Clone()
	}
	return s
}

// Has reports whether i is in the set.
func (s IndexSet) Has(i Index) bool {
	if i == 0 {
		return s.zero
	}
	return s.rest != nil && s.rest.Contains(uint32(i))
}

// Empty reports whether the set holds nothing.
func (s IndexSet) Empty() bool { return !s.zero && !s.hasRest() }

// Len returns the number of indices.
func (s IndexSet) Len() int {
	n := 0
	if s.rest != nil {
		n = int(s.rest.GetCardinality())
	}
	if s.zero {
		n++
	}
	return n
}

// Min returns the lowest index, or 0 if there is none.
func (s IndexSet) Min() Index {
	if s.zero || !s.hasRest() {
		return 0
	}
	return Index(s.rest.Minimum())
}

// Max returns the highest index, or 0 if there is none.
func (s IndexSet) Max() Index {
	if !s.hasRest() {
		return 0
	}
	return Index(s.rest.Maximum())
}

// Next returns the lowest index that is at least from, which must be positive, or 0 if there is none.
func (s IndexSet) Next(from Index) Index {
	if s.rest == nil {
		return 0
	}
	return Index(max(0, s.rest.NextValue(uint32(from))))
}

// A set takes memory for each stretch of StretchSize indices in which it has any. Those of an array beyond
// FreeStretches are its scatter, of which one user's live arrays may have MaxScatter.
const StretchSize, FreeStretches, MaxScatter = 1 << 16, 32, 250_000

// Scatter returns that of an array with these elements.
func (s IndexSet) Scatter() int {
	if s.Max()-s.Min() < StretchSize*(FreeStretches-1) {
		return 0
	}
	return max(0, int(s.rest.Stats().Containers)-FreeStretches)
}

// Position returns how many indices come before i.
func (s IndexSet) Position(i Index) int {
	if i == 0 {
		return 0
	}
	position := 0
	if s.zero {
		position++
	}
	if s.rest != nil {
		position += int(s.rest.Rank(uint32(i) - 1))
	}
	return position
}

// At undoes Position, and returns 0 past the end.
func (s IndexSet) At(position int) Index {
	if s.zero {
		position--
	}
	if position < 0 || s.rest == nil {
		return 0
	}
	i, _ := s.rest.Select(uint32(position)) // past the end it is 0
	return Index(i)
}

// All yields the indices in rising order.
func (s IndexSet) All() iter.Seq[Index] {
	return func(yield func(Index) bool) {
		if s.zero && !yield(0) || s.rest == nil {
			return
		}
		s.rest.Iterate(func(i uint32) bool { return yield(Index(i)) })
	}
}

// Equal reports whether both sets hold the same indices.
func (s IndexSet) Equal(other IndexSet) bool {
	if !s.hasRest() || !other.hasRest() {
		return s.zero == other.zero && s.hasRest() == other.hasRest()
	}
	return s.zero == other.zero && s.rest.Equals(other.rest)
}

// MarshalBinary writes nothing for the empty set. Otherwise it writes a byte
// that says whether 0 is in it, then any other indices in Roaring's portable format.
func (s IndexSet) MarshalBinary() ([]byte, error) {
	if s.Empty() {
		return nil, nil
	}
	data := []byte{0}
	if s.zero {
		data[0] = 1
	}
	if !s.hasRest() {
		return data, nil
	}
	rest, err := s.rest.ToBytes()
	return append(data, rest...), err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (s *IndexSet) UnmarshalBinary(data []byte) error {
	*s = IndexSet{zero: len(data) > 0 && data[0] == 1}
	if len(data) <= 1 {
		return nil
	}
	if err := s.bitmap().UnmarshalBinary(data[1:]); err != nil {
		return fmt.Errorf("set of indices: %w", err)
	}
	return nil
}

func (s IndexSet) hasRest() bool { return s.rest != nil && !s.rest.IsEmpty() }

func (s *IndexSet) bitmap() *roaring.Bitmap {
	if s.rest == nil {
		s.rest = roaring.New()
	}
	return s.rest
}

// Span is the indices from First to Last.
type Span struct{ First, Last Index }

// IsAll reports whether it has every index.
func (s Span) IsAll() bool { return s.First == 0 }

// Count returns how many of a span's indices the set has.
func (s IndexSet) Count(span Span) int {
	switch {
	case span.IsAll():
		return s.Len()
	case span.First == span.Last && s.Has(span.First):
		return 1
	case span.First == span.Last || s.rest == nil:
		return 0
	}
	return int(s.rest.Rank(uint32(span.Last)) - s.rest.Rank(uint32(span.First)-1))
}

// Without returns a new set of what other lacks.
func (s IndexSet) Without(other IndexSet) IndexSet {
	rest := s.Clone()
	rest.Subtract(other)
	return rest
}
