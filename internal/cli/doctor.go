package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/cli/doctor"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/text"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check this host, and say what to do about each finding; exit 1 on a failure",
		Flags: []cli.Flag{dirFlag(), jsonFlag()}, Before: noOperands, Action: examine,
	}
}

func examine(c *cli.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := daemonDir(c)
	if err != nil {
		return err
	}
	findings := doctor.Examine(c.Context, dir, filepath.Dir(self)).Diagnose()
	if c.Bool("json") {
		err = json.NewEncoder(os.Stdout).Encode(findings)
	} else {
		printFindings(findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Failure }) {
		return errReported
	}
	return err
}

func printFindings(findings []doctor.Finding) {
	const row = "%-8s %-9s %s\n"
	for _, f := range findings {
		fmt.Printf(row, f.Level, f.Check, text.PrintableLines(f.Found))
		if f.Remedy != "" {
			fmt.Printf(row, "", "", text.PrintableLines(f.Remedy))
		}
	}
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "check a configuration folder; exit 1 if it has errors", ArgsUsage: "FOLDER",
		Action: withOperands(func(_ *cli.Context, args []string) error {
			source, err := conf.Open(args[0])
			if err != nil {
				return err
			}
			result := source.Parse(time.Now(), new(hook.Directory))
			for _, problem := range result.Problems {
				fmt.Fprintln(os.Stderr, text.PrintableLines(problem.String()))
			}
			if result.Config == nil {
				return errReported
			}
			_, err = fmt.Printf("No errors found: %d queue(s), %d user group(s), %d warning(s).\n",
				len(result.Config.Queues), len(result.Config.Groups), len(result.Problems))
			return err
		}),
	}
}
