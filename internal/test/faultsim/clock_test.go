package faultsim_test

import (
	"math/rand/v2"
	"sync"
	"testing/synctest"
	"time"

	"github.com/tidwall/btree"
)

// clock lets one thing happen at a time, and all its consequences after it.
// Times are drawn to the nanosecond, so that no two things fall together.
type clock struct {
	origin time.Time
	sooner chan struct{}

	mu     sync.Mutex
	agenda btree.Map[time.Duration, []func()]
}

func (c *clock) now() time.Duration { return time.Since(c.origin) }

func (c *clock) after(wait time.Duration, do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.now() + wait
	due, _ := c.agenda.Get(at)
	c.agenda.Set(at, append(due, do))
	select {
	case c.sooner <- struct{}{}:
	default:
	}
}

// catchUp orders a goroutine that a timer of its own has woken after all that the clock has done.
// In virtual time it is so anyway, but the race detector cannot tell.
func (c *clock) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
}

// runUntil goes on to the given time, or until done says so.
func (c *clock) runUntil(end time.Duration, done func() bool) {
	for synctest.Wait(); c.now() < end && !done(); synctest.Wait() {
		c.mu.Lock()
		at, due, some := c.agenda.Min()
		if some && at <= c.now() {
			c.agenda.Delete(at)
		}
		c.mu.Unlock()
		if !some || at > end {
			at = end
		}
		if at > c.now() {
			select {
			case <-time.After(at - c.now()):
			case <-c.sooner:
			}
			continue
		}
		for _, do := range due {
			do()
			synctest.Wait()
		}
	}
}

// dice are one actor's own, so that what it draws does not depend on who else draws meanwhile.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) upTo(most time.Duration) time.Duration { return 1 + time.Duration(d.Int64N(int64(most))) }

// delay is mostly brief, and now and then long.
func (d dice) delay(brief, long time.Duration) time.Duration {
	if d.chance(0.05) {
		return d.upTo(long)
	}
	return d.upTo(brief)
}

func (d dice) split() dice { return dice{rand.New(rand.NewPCG(d.Uint64(), d.Uint64()))} }
