package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// awaitingRoom starts a daemon again for as long as it fails for a full disk. That passes, unlike a
// mistake in its set-up, and a service manager would soon give the daemon up.
func awaitingRoom(daemon cli.ActionFunc) cli.ActionFunc {
	const tryEvery, sayEvery = time.Second, 10 * time.Minute
	return func(c *cli.Context) error {
		var said time.Time
		for {
			err := daemon(c)
			if !statedir.IsFull(err) {
				return err
			}
			if time.Since(said) > sayEvery {
				said = time.Now()
				newLog().Error("the disk is full; waiting for room", "cause", err)
			}
			if !retry.Sleep(c.Context, tryEvery) {
				return nil
			}
		}
	}
}
