// Package spare passes slices that have been used on to whoever needs one next. Orders and reports live for a moment
// and come by the million, and each collection of their garbage holds up dispatch.
package spare

import (
	"slices"
	"sync"
)

// Slices is safe for concurrent use, and its zero value is empty.
type Slices[T any] struct{ pool sync.Pool }

// Get returns an empty slice with room for so many.
func (s *Slices[T]) Get(room int) []T {
	if used, _ := s.pool.Get().(*[]T); used != nil {
		return slices.Grow(*used, room)
	}
	return make([]T, 0, room)
}

// Put takes one that nothing refers to any more.
func (s *Slices[T]) Put(used []T) {
	if cap(used) > 0 {
		clear(used)
		s.pool.Put(new(used[:0]))
	}
}
