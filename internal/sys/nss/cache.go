package nss

import (
	"sync"
	"time"
)

// keepFor is how long a change in the directory may go unnoticed.
const keepFor = time.Minute

// cache makes one lookup for all who ask at once. It does not keep failures.
type cache[T any] struct {
	mu      sync.Mutex
	entries map[string]*entry[T]
}

type entry[T any] struct {
	made   time.Time
	result func() (T, error)
}

func (c *cache[T]) get(key string, lookup func() (T, error)) (T, error) {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil || time.Since(e.made) > keepFor {
		if c.entries == nil {
			c.entries = map[string]*entry[T]{}
		}
		e = &entry[T]{made: time.Now(), result: sync.OnceValues(lookup)}
		c.entries[key] = e
	}
	c.mu.Unlock()

	value, err := e.result()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.entries[key] == e {
			delete(c.entries, key)
		}
	}
	return value, err
}
