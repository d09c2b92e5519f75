// Package mailbox hands values from producers that must not wait to one
// consumer, who takes all that have gathered at once.
package mailbox

import (
	"sync"

	"github.com/scoria-sched/scoria/internal/sys/spare"
)

// Box is a queue. It has no bound of its own: Put returns the length, for
// producers whose output is not bounded by something else.
type Box[T any] struct {
	mu    sync.Mutex
	items []T
	ready chan struct{}
	// Spares, if set, is where it finds room. The consumer may put back what it has taken.
	Spares *spare.Slices[T]
}

// New returns an empty box.
func New[T any]() *Box[T] { return &Box[T]{ready: make(chan struct{}, 1)} }

// Put adds any items, wakes the consumer, and returns how many now wait.
func (b *Box[T]) Put(items ...T) int {
	waiting := b.Stow(items...)
	select {
	case b.ready <- struct{}{}:
	default:
	}
	return waiting
}

// Stow is Put, but leaves the consumer to sleep until the next Put.
func (b *Box[T]) Stow(items ...T) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.items == nil && b.Spares != nil && len(items) > 0 {
		b.items = b.Spares.Get(len(items))
	}
	b.items = append(b.items, items...)
	return len(b.items)
}

// Ready can be received from after a Put. Take may find nothing all the same.
func (b *Box[T]) Ready() <-chan struct{} { return b.ready }

// Take empties the box.
func (b *Box[T]) Take() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := b.items
	b.items = nil
	return items
}
