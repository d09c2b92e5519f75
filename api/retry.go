package api

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

// errBusy marks a request that had no effect, and that the daemon will take once it has room.
var errBusy = errors.New("")

// backoff spaces out the tries of a call. Its pauses vary, so that callers who were refused together come back apart.
type backoff struct{ pause, longest time.Duration }

// sleep reports false if ctx ends first.
func (b *backoff) sleep(ctx context.Context) bool {
	select {
	case <-time.After(b.pause - rand.N(b.pause/2)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (b *backoff) grow() { b.pause = min(2*b.pause, b.longest) }

func isCrowded(err error) bool { return errors.Is(err, errBusy) || CodeOf(err) == TooManyRequests }

// once returns a client for a caller that does its own retrying.
func (c *Client) once() *Client {
	return &Client{http: c.http, base: c.base, user: c.user, token: c.token, impatient: true}
}

// whileBusy tries for retryFor to find room at the daemon.
func whileBusy[T any](ctx context.Context, try func() (T, error)) (T, error) {
	start := time.Now()
	for b := (backoff{pause: 20 * time.Millisecond, longest: 2 * time.Second}); ; b.grow() {
		answer, err := try()
		if !errors.Is(err, errBusy) || time.Since(start) >= retryFor || !b.sleep(ctx) {
			return answer, err
		}
	}
}

// persist tries until ctx ends: often while the master is away, and ever less often while it is crowded.
func persist[T any](ctx context.Context, try func() (T, error)) (T, error) {
	fresh := backoff{pause: 250 * time.Millisecond, longest: 30 * time.Second}
	for b := fresh; ; {
		start := time.Now()
		answer, err := try()
		switch {
		case isCrowded(err):
			b.grow()
		case !slices.Contains([]Code{Unavailable, NoDaemon, DiskFull}, CodeOf(err)):
			return answer, err
		case time.Since(start) > time.Second: // it had been let in
			b = fresh
		}
		if !b.sleep(ctx) {
			return answer, err
		}
	}
}
