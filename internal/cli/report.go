package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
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
	command := &cli.Command{
		Name: "report", Usage: "add up jobs, hours, waits and cost", Before: noOperands, Action: report,
		Flags: []cli.Flag{
			dirFlag(), jsonFlag(),
			&cli.StringFlag{
				Name: "since", Usage: "begin at this `TIME`: 2030-01-31, \"2030-01-31 09:00\", or 30d for so long ago",
				DefaultText: "a week before --until",
			},
			&cli.StringFlag{Name: "until", Usage: "end at this `TIME`", DefaultText: "now"},
			&cli.StringSliceFlag{
				Name:        "by",
				Usage:       "group by `WHAT`, or by two: user, group, account, project, queue, application or pool",
				DefaultText: "each of user, group, project and queue",
			},
			&cli.BoolFlag{Name: "waste", Usage: "have the table set what was reserved against what was used"},
			&cli.StringFlag{Name: "html", Usage: "write one page, with charts, to `FILE`, or to - for the output"},
			&cli.StringFlag{Name: "csv", Usage: "write the table to `FILE`, or to - for the output"},
		},
	}
	for _, d := range api.Dimensions() {
		command.Flags = append(command.Flags, &cli.GenericFlag{
			Name: string(d), Value: new(wholeNames), Usage: "count only the " + string(d) + " `NAME`; may be repeated",
		})
	}
	return command
}

// wholeNames is the value of a flag that may be repeated. A flag of several strings would split each at its commas.
type wholeNames []api.Text

func (n *wholeNames) String() string { return "" }

func (n *wholeNames) Set(name string) error {
	*n = append(*n, api.Text(name))
	return nil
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

func usageQuery(c *cli.Context) (q api.UsageQuery, err error) {
	now := time.Now()
	if q.Since, err = parsePast(c.String("since"), now); err != nil {
		return q, fmt.Errorf("--since: %w", err)
	} else if q.Until, err = parsePast(c.String("until"), now); err != nil {
		return q, fmt.Errorf("--until: %w", err)
	}
	for _, word := range c.StringSlice("by") {
		q.By = append(q.By, api.Dimension(strings.ToLower(word)))
	}
	q.Only = map[api.Dimension][]api.Text{}
	for _, d := range api.Dimensions() {
		if names, ok := c.Generic(string(d)).(*wholeNames); ok && len(*names) > 0 {
			q.Only[d] = *names
		}
	}
	return q, q.Check()
}

func report(c *cli.Context) error {
	if c.Bool("json") && (c.IsSet("html") || c.IsSet("csv")) {
		return usageError(c, errors.New("--json cannot be given with --html or --csv"), false)
	}
	q, err := usageQuery(c)
	if err != nil {
		return err
	}
	r, err := dashboard.FetchReport(c.Context, localDaemon(c), q)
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
	rows := r.Table()
	if c.Bool("waste") {
		rows = r.WasteTable()
	}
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
