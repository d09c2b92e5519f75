package forecasts

import (
	"time"
)

const (
	// A forecast looks whether the core is behind after each lookEvery of work, and every pollEvery while it waits.
	lookEvery, pollEvery = 2 * time.Millisecond, 10 * time.Millisecond
	// mostPaused bounds its waits in all, so that even a master which is never idle makes forecasts.
	mostPaused = 5 * time.Second
)

// pacer has one forecast give way to the core. With few CPUs, the two would halve each other's speed just when jobs
// wait to be started.
type pacer struct {
	isBehind        func() bool
	began, lookedAt time.Time
	paused          time.Duration
}

func newPacer(isBehind func() bool) *pacer { return &pacer{isBehind: isBehind, began: time.Now()} }

func (p *pacer) pause() {
	from := time.Now()
	if from.Sub(p.lookedAt) < lookEvery {
		return
	}
	for p.isBehind() && p.paused+time.Since(from) < mostPaused {
		time.Sleep(pollEvery)
	}
	p.lookedAt = time.Now()
	p.paused += p.lookedAt.Sub(from)
}

// worked leaves out the pauses.
func (p *pacer) worked() time.Duration { return time.Since(p.began) - p.paused }
