package forecasts

import (
	"context"
	"time"
)

const (
	// In the long run, the shared forecasts and each user's trials work for one part in ownShare of the time, and all
	// trials for one in trialsShare.
	ownShare, trialsShare = 10, 4
	// mostSaved bounds the rest that counts from before the work.
	mostSaved = 5 * time.Second
)

// budget keeps work to one part of the time.
type budget struct {
	parts int
	// readyAt is taken by whoever works or is the next to.
	readyAt chan time.Time
}

func newBudget(parts int) budget {
	b := budget{parts: parts, readyAt: make(chan time.Time, 1)}
	b.readyAt <- time.Time{}
	return b
}

// work says how long it has taken.
type work func() (time.Duration, error)

// spend does work when there is time for it.
func (b budget) spend(ctx context.Context, do work) (time.Duration, error) {
	var readyAt time.Time
	select {
	case readyAt = <-b.readyAt:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	defer func() { b.readyAt <- readyAt }()
	select {
	case <-time.After(time.Until(readyAt)):
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	saved := min(time.Since(readyAt), mostSaved)
	took, err := do()
	readyAt = time.Now().Add(time.Duration(b.parts-1)*took - saved)
	return took, err
}
