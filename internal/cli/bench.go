package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/scoria-sched/scoria/bench/abuse"
	"github.com/scoria-sched/scoria/bench/fairness"
	"github.com/scoria-sched/scoria/bench/limits"
	"github.com/scoria-sched/scoria/bench/peer"
	benchreport "github.com/scoria-sched/scoria/bench/report"
	"github.com/scoria-sched/scoria/bench/storm"
	"github.com/scoria-sched/scoria/bench/unlike"
)

func benchCommand() *cli.Command {
	return &cli.Command{Name: "bench", Usage: "measure Scoria on this machine",
		Subcommands: []*cli.Command{abuseCommand(), fairnessCommand(), idleCommand(), limitsCommand(), peerCommand(),
			benchReportCommand(), benchUnlikeCommand(), {
				Name: "storm-probes", Hidden: true, Before: noOperands,
				Action: func(c *cli.Context) error { return storm.Probe(c.Context, os.Stdin, os.Stdout) },
			}, {
				Name: "storm", Usage: "run a million jobs through a real master and 997 simulated hosts",
				Before: noOperands,
				Action: runStorm,
				Flags: []cli.Flag{
					&cli.Float64Flag{
						Name: "speedup", Value: 1, Usage: "divide every time by `K`; at 1 the storm takes 43 minutes",
					},
					&cli.IntFlag{
						Name: "jobs", Usage: "submit `N` jobs", DefaultText: "1000000, or in proportion to --hosts",
					},
					&cli.IntFlag{
						Name: "hosts", Usage: "simulate `N` hosts of 100 slots",
						DefaultText: "997, or in proportion to --jobs",
					},
					&cli.IntFlag{Name: "masters", Value: 1, Usage: "run `N` masters, each in a process of its own"},
					&cli.BoolFlag{
						Name:  "shares",
						Usage: "submit all to one fairshare queue before it starts, and measure the share error",
					},
					&cli.BoolFlag{Name: "jitter", Usage: "draw a run time for each job, not for each array"},
					&cli.BoolFlag{Name: "single", Usage: "submit every job by itself, in packed requests"},
					&cli.BoolFlag{
						Name: "regress",
						Usage: "as --single and --jitter, and give each job its own name, directory, output file, " +
							"memory and variables",
					},
					&cli.BoolFlag{
						Name: "mixed",
						Usage: "have 1,000 users submit 200 kinds of job, with memory, licences and dependencies: a " +
							"quarter as many, four times as wide",
					},
					&cli.BoolFlag{
						Name: "peak", Usage: "let jobs take no time, and set their rate against the bare pipeline's",
					},
					&cli.DurationFlag{Name: "sync-delay", Usage: "imitate a slow disk, by adding `TIME` to each sync"},
					&cli.BoolFlag{
						Name:  "chaos",
						Usage: "kill the master that leads five times, and measure how soon it dispatches again",
					},
					&cli.BoolFlag{Name: "flood", Usage: "have one more user keep 64 listings of all jobs under way"},
					&cli.BoolFlag{
						Name:  "watch",
						Usage: "keep every page of the dashboard open, scrape the metrics, and time them",
					},
					&cli.BoolFlag{Name: "forecast", Usage: "ask once a second when a waiting job will start"},
					&cli.StringFlag{
						Name: "http", Usage: "serve the dashboard at the loopback address `ADDR`",
						DefaultText: "a free port",
					},
					&cli.IntFlag{
						Name: "runs", Value: 1, Usage: "run it `N` times, and print medians; any files are of the last",
					},
					&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "draw run times from seed `N`"},
					&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
					&cli.StringFlag{Name: "trace", Usage: "write every start that the hosts recorded to `FILE`, as CSV"},
					&cli.StringFlag{
						Name:  "profile",
						Usage: "write profiles of the master and the hosts, for \"go tool pprof\", into `FOLDER`",
					},
					&cli.StringFlag{Name: "report", Usage: "write the run's charts and usage to `FILE`, as one page"},
				},
			}}}
}

func runStorm(c *cli.Context) (err error) {
	opts := storm.Options{
		Speedup: c.Float64("speedup"), Jobs: c.Int("jobs"), Hosts: c.Int("hosts"), Masters: c.Int("masters"),
		Seed:   c.Uint64("seed"),
		Shares: c.Bool("shares"), Jitter: c.Bool("jitter"), Single: c.Bool("single"), Mixed: c.Bool("mixed"),
		Regress: c.Bool("regress"), Peak: c.Bool("peak"), SyncDelay: c.Duration("sync-delay"),
		Chaos: c.Bool("chaos"), Flood: c.Bool("flood"), Watch: c.Bool("watch"), HTTP: c.String("http"),
		Forecast: c.Bool("forecast"), Profile: c.String("profile"),
		Ready: func(dashboard string) { fmt.Fprintln(os.Stderr, "Watch it at", dashboard) },
	}
	for _, name := range []string{"jobs", "hosts", "masters", "runs"} {
		if c.IsSet(name) && c.Int(name) < 1 {
			return fmt.Errorf("--%s is %d; give a positive number", name, c.Int(name))
		}
	}
	if err := opts.Check(); err != nil {
		return err
	}
	if opts.Program, err = os.Executable(); err != nil {
		return err
	}
	// A path that cannot be written is better found now than after the run.
	if opts.Profile != "" {
		if err := os.MkdirAll(opts.Profile, 0o755); err != nil {
			return fmt.Errorf("--profile: %w", err)
		}
	}
	files := map[string]*os.File{}
	for _, name := range []string{"json", "trace", "report"} {
		if path := c.String(name); path != "" {
			if files[name], err = os.Create(path); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
			defer func() { err = errors.Join(err, files[name].Close()) }()
		}
	}
	var runs []*storm.Result
	run := func() error {
		opts.Progress = newProgress()
		result, err := storm.Run(c.Context, opts)
		if err != nil {
			return err
		}
		runs = append(runs, result)
		fmt.Print(result.Summary())
		if result.Lost+result.Repeated+result.Breaches > 0 {
			return fmt.Errorf("%d jobs were lost, %d repeated and %d started in breach of a limit", result.Lost,
				result.Repeated, result.Breaches)
		}
		return nil
	}
	for range c.Int("runs") - 1 {
		if err := run(); err != nil {
			return err
		}
	}
	if files["trace"] != nil {
		opts.Trace = files["trace"]
	}
	if files["report"] != nil {
		opts.Report = files["report"]
	}
	err = run()
	if len(runs) < c.Int("runs") {
		return err
	} else if len(runs) > 1 {
		fmt.Print(storm.Medians(runs))
	}
	if files["json"] != nil {
		err = errors.Join(err, writeJSON(files["json"], runs[len(runs)-1]))
	}
	return err
}

// newProgress draws a bar on a terminal, and elsewhere prints a line at each tenth.
func newProgress() func(finished, total int) {
	var bar *progressbar.ProgressBar
	tenths := 0
	return func(finished, total int) {
		if !term.IsTerminal(int(os.Stderr.Fd())) {
			if reached := 10 * finished / total; reached > tenths {
				tenths = reached
				fmt.Fprintf(os.Stderr, "%3d%% (%d of %d jobs finished)\n", 10*tenths, finished, total)
			}
			return
		}
		if bar == nil {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSetDescription("jobs finished"),
				progressbar.OptionShowCount(), progressbar.OptionFullWidth(), progressbar.OptionClearOnFinish(),
				progressbar.OptionSetPredictTime(false))
		}
		_ = bar.Set(finished) // a bar that cannot be drawn harms nothing
	}
}

func abuseCommand() *cli.Command {
	return &cli.Command{
		Name: "abuse", Usage: "measure what one user can cost the master, and another's bsub meanwhile; needs root",
		Before: noOperands, Action: runAbuse,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "only", Usage: "run only the cases `NAME,...`, such as chain"},
			&cli.Float64Flag{Name: "scale", Value: 1, Usage: "multiply the sizes by `FRACTION`, for a quick trial"},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
	}
}

func runAbuse(c *cli.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	opts := abuse.Options{
		Program: program, Bsub: filepath.Join(filepath.Dir(program), "bsub"),
		Only: c.StringSlice("only"), Scale: c.Float64("scale"),
		Progress: func(name string, run abuse.Measure) {
			fmt.Fprintf(os.Stderr, "%s at %d: %s\n", name, run.Size, run.Outcome)
		},
	}
	return reportBench(c, func() (abuse.Result, error) { return abuse.Run(c.Context, opts) })
}

func benchReportCommand() *cli.Command {
	return benchOfJobs("report", "measure a report over a history of runs, and over one ten times as long",
		"give the shorter history `N` jobs of one run each",
		func(ctx context.Context, program string, jobs int) (benchreport.Result, error) {
			return benchreport.Run(ctx, benchreport.Options{Program: program, Runs: jobs})
		})
}

func benchUnlikeCommand() *cli.Command {
	return benchOfJobs("unlike", "set what a regression's single jobs cost the master against what like jobs do",
		"have `N` jobs wait during a restart",
		func(ctx context.Context, program string, jobs int) (unlike.Result, error) {
			return unlike.Run(ctx, unlike.Options{Program: program, Jobs: jobs})
		})
}

// benchOfJobs makes the command of a benchmark that needs only this program and a number of jobs.
func benchOfJobs[R interface{ Summary() string }](
	name, usage, jobsUsage string, run func(ctx context.Context, program string, jobs int) (R, error),
) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, Before: noOperands,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "jobs", Value: 1_000_000, Usage: jobsUsage},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
		Action: func(c *cli.Context) error {
			program, err := os.Executable()
			if err != nil {
				return err
			} else if c.Int("jobs") < 1 {
				return fmt.Errorf("--jobs is %d; give a positive number", c.Int("jobs"))
			}
			return reportBench(c, func() (R, error) { return run(c.Context, program, c.Int("jobs")) })
		},
	}
}

func fairnessCommand() *cli.Command {
	return &cli.Command{
		Name:   "fairness",
		Usage:  "check in virtual time that shares hold and nobody starves; exits 1 if a case is missed",
		Before: noOperands, Action: runFairness,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{
				Name:  "only",
				Usage: "run only the cases `NAME,...`, such as share/gpus, or starve for all of that family",
			},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "draw run times from seed `N`"},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
	}
}

func runFairness(c *cli.Context) error {
	var result fairness.Result
	err := reportBench(c, func() (_ fairness.Result, err error) {
		result, err = fairness.Run(c.Context, fairness.Options{Only: c.StringSlice("only"), Seed: c.Uint64("seed")})
		return result, err
	})
	if err == nil && result.Missed() > 0 {
		return fmt.Errorf("%d of %d cases were missed", result.Missed(), len(result))
	}
	return err
}

func limitsCommand() *cli.Command {
	return &cli.Command{
		Name: "limits", Usage: "measure the ceilings: NATS and Pebble with no scheduler, and a bare start of processes",
		Action: runLimits,
		Flags: []cli.Flag{
			&cli.IntSliceFlag{
				Name: "per-message", Value: cli.NewIntSlice(1, 10, 100),
				Usage: "measure with each of `N,...` jobs in a message",
			},
			&cli.IntFlag{Name: "hosts", Value: 1000, Usage: "make `N` connections"},
			&cli.DurationFlag{Name: "duration", Value: 3 * time.Second, Usage: "keep each measure going for `TIME`"},
			&cli.IntFlag{Name: "runs", Value: 1, Usage: "take each measure `N` times, and print medians"},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
		},
		Subcommands: []*cli.Command{{
			Name: "serve", Hidden: true, ArgsUsage: "FOLDER",
			Action: withOperands(func(c *cli.Context, args []string) error {
				return limits.Serve(c.Context, args[0], os.Stdin, os.Stdout)
			}),
		}},
	}
}

func runLimits(c *cli.Context) (err error) {
	if err := noOperands(c); err != nil {
		return err
	}
	opts := limits.Options{Hosts: c.Int("hosts"), Duration: c.Duration("duration"), Runs: c.Int("runs")}
	if opts.Hosts <= 0 || opts.Duration <= 0 || opts.Runs <= 0 {
		return errors.New("--runs, --hosts and --duration must be positive")
	}
	if opts.Program, err = os.Executable(); err != nil {
		return err
	}
	return reportBench(c, func() (limits.Result, error) {
		return limits.Run(c.Context, opts, c.IntSlice("per-message"))
	})
}

func peerCommand() *cli.Command {
	return &cli.Command{Name: "peer", Usage: "do the same work on Scoria and on another scheduler",
		Subcommands: []*cli.Command{{
			Name: "slurm", Usage: "compare with the Slurm that is installed, in namespaces of their own; needs root",
			Before: noOperands, Action: runPeer,
			Flags: []cli.Flag{
				&cli.IntFlag{Name: "runs", Value: 3, Usage: "give each `N` turns at every measure"},
				&cli.StringSliceFlag{
					Name: "only", Usage: "take only the measures `NAME,...` of " + strings.Join(peer.Measures(), ", "),
				},
				&cli.BoolFlag{Name: "without-slurm", Usage: "run only Scoria and xargs"},
				&cli.Float64Flag{Name: "scale", Value: 1, Usage: "multiply every size by `F`, which is at most 1"},
				&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`"},
			},
		}, {
			Name: "inside", Hidden: true, Before: noOperands,
			Action: func(c *cli.Context) error { return peer.Inside(c.Context, os.Stdin, os.Stdout, os.Stderr) },
		}}}
}

func runPeer(c *cli.Context) (err error) {
	opts := peer.Options{
		Runs: c.Int("runs"), Only: c.StringSlice("only"), Scale: c.Float64("scale"), Progress: os.Stderr,
		WithoutSlurm: c.Bool("without-slurm"),
	}
	if opts.Program, err = os.Executable(); err != nil {
		return err
	}
	if err := opts.Check(); err != nil {
		return err
	}
	// A terminal that closes must leave no more behind than an interrupt does.
	ctx, stop := signal.NotifyContext(c.Context, syscall.SIGHUP)
	defer stop()
	return reportBench(c, func() (peer.Result, error) { return peer.Run(ctx, opts) })
}

// reportBench prints a benchmark's result, and saves it if --json is given.
func reportBench[R interface{ Summary() string }](c *cli.Context, run func() (R, error)) (err error) {
	// A path that cannot be written is better found now than after the run.
	var file *os.File
	if path := c.String("json"); path != "" {
		if file, err = os.Create(path); err != nil {
			return fmt.Errorf("--json: %w", err)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
	}
	result, err := run()
	if err != nil {
		return err
	}
	fmt.Print(result.Summary())
	if file == nil {
		return nil
	}
	return writeJSON(file, result)
}
