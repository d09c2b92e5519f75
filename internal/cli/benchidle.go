package cli

import (
	"errors"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/bench/storm"
)

func idleCommand() *cli.Command {
	return &cli.Command{
		Name: "idle", Usage: "measure what a host without jobs costs the master", Before: noOperands, Action: runIdle,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "hosts", Value: 1000, Usage: "simulate `N` hosts"},
			// Go collects garbage at least that often.
			&cli.DurationFlag{Name: "duration", Value: 2 * time.Minute, Usage: "watch the master for `TIME`"},
			&cli.StringFlag{
				Name: "program", Usage: "run the master from `FILE`; the hosts stay this program's",
				DefaultText: "this program",
			},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
	}
}

func runIdle(c *cli.Context) (err error) {
	opts := storm.IdleOptions{Program: c.String("program"), Hosts: c.Int("hosts"), Duration: c.Duration("duration")}
	if opts.Hosts <= 0 || opts.Duration <= 0 {
		return errors.New("--hosts and --duration must be positive")
	}
	if opts.Program == "" {
		if opts.Program, err = os.Executable(); err != nil {
			return err
		}
	}
	return reportBench(c, func() (storm.IdleResult, error) { return storm.Idle(c.Context, opts) })
}
