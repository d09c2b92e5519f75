// Package retry sets up the backoff library as the daemons need it: their pauses double, and no time limit is implied.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Doubling returns pauses that double from the first up to the longest.
func Doubling(first, longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2}
}

// Do calls try, at least once, until it returns nil or a backoff.Permanent error. If ctx
// ends first it returns the cause.
func Do(ctx context.Context, pauses backoff.BackOff, try func() error, limits ...backoff.RetryOption) error {
	// Left to itself, the library gives up after a quarter of an hour.
	options := append([]backoff.RetryOption{backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0)}, limits...)
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() }, options...)
	return err
}

// Sleep is the pause of a loop that does not fit Do. It ends early with ctx, and reports whether to go on.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
