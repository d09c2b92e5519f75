package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/lsf"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/sim/history"
	simreport "github.com/scoria-sched/scoria/internal/sim/report"
	"github.com/scoria-sched/scoria/internal/sim/swf"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func simCommand() *cli.Command {
	return &cli.Command{
		Name: "sim", Usage: "try a configuration on past jobs, in virtual time", Before: moreLogs, Action: simulate,
		UsageText: "scoria sim --conf C [--against C2] (--history [--since T] | --acct FILE... | --swf FILE) " +
			"[--slots N] [--json FILE] [--report FILE.html]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "conf", Usage: "try the configuration in `FOLDER`"},
			&cli.StringFlag{
				Name: "against", Usage: "say who gains and who loses by it, in place of the one in `FOLDER`",
			},
			&cli.BoolFlag{
				Name: "history", Usage: "replay the cluster's own jobs, on its hosts", DisableDefaultText: true,
			},
			&cli.StringFlag{
				Name: "since",
				Usage: "take those submitted since `TIME`: " +
					"2030-01-31, \"2030-01-31 09:00\", or 30d for so long ago",
				DefaultText: "7d",
			},
			&cli.GenericFlag{
				Name: "acct", Value: new(logPaths),
				Usage: "replay the lsb.acct in `FILE`, and compare its waits; several may follow, gzipped or as a folder",
			},
			&cli.StringFlag{
				Name: "swf", Usage: "replay the trace in `FILE`, in Standard Workload Format and perhaps gzipped",
			},
			&cli.IntFlag{
				Name: "slots", Usage: "use one host of `N` slots, or with 0 only pools",
				DefaultText: "the cluster's hosts or the log's, or the trace's MaxProcs",
			},
			&cli.GenericFlag{
				Name: "reserve", Value: new(triedReservations),
				Usage: "with --conf, try the reservation that brsvadd would make of `OPTIONS`; may be repeated",
			},
			&cli.DurationFlag{
				Name: "boot-time", Usage: "let a pool's host take this `TIME` to join", Value: time.Minute,
			},
			&cli.BoolFlag{
				Name: "forecasts", Usage: "forecast each job's start when it is submitted, and say how far off that is",
				DisableDefaultText: true,
			},
			&cli.StringFlag{Name: "json", Usage: "write the figures to `FILE`, or to - for the output"},
			&cli.StringFlag{Name: "report", Usage: "write one page, with charts, to `FILE`, or to - for the output"},
			dirFlag(),
		},
	}
}

func checkSimFlags(c *cli.Context) error {
	sources := slices.DeleteFunc([]bool{c.Bool("history"), c.IsSet("acct"), c.IsSet("swf")}, func(isGiven bool) bool {
		return !isGiven
	})
	switch {
	case c.String("conf") == "":
		return errors.New("--conf is missing")
	case len(sources) != 1:
		return errors.New("give one of --history, --acct and --swf")
	case c.IsSet("since") && !c.Bool("history"):
		return errors.New("--since goes with --history")
	case c.Int("slots") < 0 || c.Int("slots") > model.MaxHostSlots:
		return fmt.Errorf("--slots must be from 0 to %d", model.MaxHostSlots)
	case c.Duration("boot-time") < 0 || c.Duration("boot-time") > 24*time.Hour:
		return errors.New("--boot-time must be from 0s to 24h")
	case c.IsSet("json") && c.String("json") == "" || c.IsSet("report") && c.String("report") == "":
		return errors.New("--json and --report need a file's name, or -")
	case c.IsSet("json") && c.IsSet("report") && isSameFile(c.String("json"), c.String("report")):
		return errors.New("--json and --report name the same file")
	case c.IsSet("swf") && (isSameFile(c.String("swf"), c.String("json")) ||
		isSameFile(c.String("swf"), c.String("report"))):
		return errors.New("the output would overwrite the trace")
	}
	return nil
}

// isSameFile may be given files that are yet to be made.
func isSameFile(a, b string) bool {
	same := func(a, b string) bool {
		first, errA := os.Stat(a)
		second, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

func simulate(c *cli.Context) error {
	if err := checkSimFlags(c); err != nil {
		return usageError(c, err, false)
	}
	workload, err := loadWorkload(c)
	if err != nil {
		return err
	} else if c.IsSet("slots") {
		workload.UseOneHost(int32(c.Int("slots")))
	}
	tried, err := replayWith(c, "conf", workload)
	if err != nil {
		return err
	}
	against, err := replayWith(c, "against", workload)
	if err != nil {
		return err
	}
	r := simreport.New(workload, tried, against)
	// The files come first: a reader of the output may hang up early.
	err = errors.Join(writeTo(c, "json", r.WriteJSON), writeTo(c, "report", r.WriteHTML))
	if c.String("json") == "-" || c.String("report") == "-" {
		return err
	}
	return errors.Join(err, r.WriteText(os.Stdout))
}

func loadWorkload(c *cli.Context) (*sim.Workload, error) {
	if c.Bool("history") {
		since, err := parsePast(cmp.Or(c.String("since"), "7d"), time.Now())
		if err != nil {
			return nil, fmt.Errorf("--since: %w", err)
		}
		return history.Fetch(c.Context, localDaemon(c), since)
	} else if c.IsSet("acct") {
		return loadLog(c)
	}
	file, err := os.Open(c.String("swf"))
	if err != nil {
		return nil, fmt.Errorf("--swf: %w", err)
	}
	defer file.Close()
	trace, err := swf.Read(file.Name(), file)
	if err != nil {
		return nil, err
	}
	for _, fault := range trace.Unreadable {
		fmt.Fprintf(os.Stderr, "%v; it is left out\n", fault)
	}
	if len(trace.Hosts) == 0 && !c.IsSet("slots") {
		return nil, fmt.Errorf("%s has no MaxProcs in its header; give --slots", file.Name())
	}
	return &trace.Workload, nil
}

// replayWith tries the configuration that a flag names, if it is set.
func replayWith(c *cli.Context, flag string, workload *sim.Workload) (*sim.Result, error) {
	if !c.IsSet(flag) {
		return nil, nil
	}
	source, err := conf.Open(c.String(flag))
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	setup := sim.Setup{
		Name: c.String(flag), Source: source, Directory: new(hook.Directory), BootTime: c.Duration("boot-time"),
		TryForecasts: c.Bool("forecasts"),
	}
	if tried, ok := c.Generic("reserve").(*triedReservations); ok && flag == "conf" {
		setup.Reservations = tried.read
	}
	result, err := sim.Replay(c.Context, workload, setup)
	if err != nil {
		return nil, err
	}
	if len(source.Files()) == 0 {
		result.Warnings = append(result.Warnings,
			"warning: the folder has no configuration file, such as lsb.queues, so the defaults are tried")
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(os.Stderr, "%s: %v\n", setup.Name, warning)
	}
	return result, nil
}

// triedReservations is the value of --reserve. A flag of several strings would split each at its commas.
type triedReservations []api.ReservationRequest

func (t *triedReservations) String() string { return "" }

// Get lets the option follow an operand.
func (t *triedReservations) Get() any { return *t }

func (t *triedReservations) Set(options string) error {
	request, err := lsf.ParseReservation(options)
	*t = append(*t, request)
	return err
}

func (t *triedReservations) read(config *model.Config) (all []model.NewReservation, err error) {
	for _, request := range *t {
		n, err := cluster.ReadReservation(request, config)
		if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}
