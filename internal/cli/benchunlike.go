package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/bench/unlike"
)

func benchUnlikeCommand() *cli.Command {
	return &cli.Command{
		Name: "unlike", Before: noOperands,
		Usage: "set what a regression's single jobs cost the master against what like jobs do",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "jobs", Value: 1_000_000, Usage: "have `N` jobs wait during a restart"},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
		Action: func(c *cli.Context) error {
			program, err := os.Executable()
			if err != nil {
				return err
			} else if c.Int("jobs") < 1 {
				return fmt.Errorf("--jobs is %d; give a positive number", c.Int("jobs"))
			}
			opts := unlike.Options{Program: program, Jobs: c.Int("jobs")}
			return reportBench(c, func() (unlike.Result, error) { return unlike.Run(c.Context, opts) })
		},
	}
}
