package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/internal/web/dashboard"
)

func dashboardCommand() *cli.Command {
	return &cli.Command{Name: "dashboard", Usage: "print the address of the dashboard", Before: noOperands,
		Flags: []cli.Flag{dirFlag()}, Action: func(c *cli.Context) error {
			cluster, err := localDaemon(c).Cluster(c.Context)
			if err == nil {
				_, err = fmt.Println(cluster.Dashboard)
			}
			return err
		}}
}

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "add up hours and waits by user, group, project and queue", Before: noOperands,
		Action: report,
		Flags: []cli.Flag{
			dirFlag(), jsonFlag(),
			&cli.StringFlag{
				Name: "since", Usage: "begin at this `TIME`: 2030-01-31, \"2030-01-31 09:00\", or 30d for so long ago",
				DefaultText: "a week before --until",
			},
			&cli.StringFlag{Name: "until", Usage: "end at this `TIME`", DefaultText: "now"},
			&cli.StringFlag{Name: "html", Usage: "write one page, with charts, to `FILE`, or to - for the output"},
			&cli.StringFlag{Name: "csv", Usage: "write the table to `FILE`, or to - for the output"},
		},
	}
}

// parsePast reads a time by the local clock, or a length of time before now. It gives zero for none.
func parsePast(text string, now time.Time) (time.Time, error) {
	if ago, err := dashboard.ParseSpan(text); err == nil {
		return now.Add(-ago), nil
	} else if text == "now" {
		return now, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2"} {
		if t, err := time.ParseInLocation(layout, strings.NewReplacer(" ", "T", "/", "-").Replace(text),
			now.Location()); err == nil || text == "" {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time such as 2030-01-31, "2030-01-31 09:00" or 30d`, text)
}

func report(c *cli.Context) error {
	if c.Bool("json") && (c.IsSet("html") || c.IsSet("csv")) {
		return usageError(c, errors.New("--json cannot be given with --html or --csv"), false)
	}
	now := time.Now()
	times := map[string]time.Time{}
	for _, name := range []string{"since", "until"} {
		var err error
		if times[name], err = parsePast(c.String(name), now); err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
	}
	r, err := dashboard.FetchReport(c.Context, localDaemon(c), times["since"], times["until"])
	if err != nil {
		return err
	}
	if r.Omission != "" {
		fmt.Fprintln(os.Stderr, r.Omission)
	}
	if c.IsSet("html") || c.IsSet("csv") {
		return errors.Join(writeTo(c, "html", r.WriteHTML), writeTo(c, "csv", r.WriteCSV))
	}
	if c.Bool("json") {
		return writeJSON(os.Stdout, r.Usage)
	}
	rows := r.Table(2)
	return list(c, rows[1:], strings.ToUpper(strings.Join(rows[0], " ")), func(row []string) []string { return row })
}

// writeTo writes to the file that a flag names, if it is set.
func writeTo(c *cli.Context, flag string, write func(io.Writer) error) error {
	if !c.IsSet(flag) {
		return nil
	} else if c.String(flag) == "-" {
		return write(os.Stdout)
	}
	file, err := os.Create(c.String(flag))
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}
