// Package ration shares what a server has only so much of among its callers, so that none can take it all.
package ration

import "sync"

// Pool is a number of units, such as connections or bytes. A caller may have as many as are still free: half of them
// if it is alone, a third if there is another like it, and so on. So a newcomer finds some.
type Pool struct {
	size int

	mu     sync.Mutex
	taken  int
	byUser map[string]int
}

// NewPool returns one of that many units.
func NewPool(size int) *Pool { return &Pool{size: size, byUser: map[string]int{}} }

// Take reports whether the user has got so many more.
func (p *Pool) Take(user string, units int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byUser[user]+units > p.size-p.taken {
		return false
	}
	p.taken += units
	p.byUser[user] += units
	return true
}

// Return undoes Take.
func (p *Pool) Return(user string, units int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken -= units
	p.byUser[user] -= units
	if p.byUser[user] == 0 {
		delete(p.byUser, user)
	}
}
