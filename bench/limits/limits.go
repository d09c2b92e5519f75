// Package limits measures what this machine allows a scheduler at best: NATS and
// a synced Pebble log with nothing to decide, and starting a process with nothing around it.
package limits

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/bench/internal/spread"
)

// Options describe a measurement.
type Options struct {
	// Program is run as "Program bench limits serve FOLDER", which must call Serve.
	Program string
	// Hosts is the number of connections, 1,000 by default.
	Hosts int
	// Duration is how long each measure takes on new work, 3 s by default.
	Duration time.Duration
	// Runs is how often Run takes each measure, once by default.
	Runs int
}

func (o Options) withDefaults() Options {
	o.Hosts = cmp.Or(o.Hosts, 1000)
	o.Duration = cmp.Or(o.Duration, 3*time.Second)
	o.Runs = cmp.Or(o.Runs, 1)
	return o
}

// Rate is how fast jobs were done.
type Rate struct {
	// PerMessage is 0 for processes.
	PerMessage int     `json:"per_message,omitempty"`
	Jobs       int64   `json:"jobs"`
	PerSecond  float64 `json:"per_second"`
	// Runs, if there were several, has the rate of each. Jobs is then their sum, and PerSecond their median.
	Runs []float64 `json:"runs,omitempty"`
}

func repeat(runs int, measure func() (Rate, error)) (all Rate, err error) {
	if runs == 1 {
		return measure()
	}
	for range runs {
		rate, err := measure()
		if err != nil {
			return all, err
		}
		all.PerMessage = rate.PerMessage
		all.Jobs += rate.Jobs
		all.Runs = append(all.Runs, rate.PerSecond)
	}
	all.PerSecond = spread.Median(all.Runs)
	return all, nil
}

func (r Rate) text() string {
	if r.Runs == nil {
		return fmt.Sprintf("%.0f", r.PerSecond)
	}
	return spread.Text(r.Runs, 0)
}

func rateSince(began time.Time, jobs int64) Rate {
	return Rate{Jobs: jobs, PerSecond: float64(jobs) / time.Since(began).Seconds()}
}

// Result has all the ceilings.
type Result struct {
	Hosts    int    `json:"hosts"`
	Pipeline []Rate `json:"pipeline"`
	Spawn    Rate   `json:"spawn"`
}

// Run measures the pipeline at each number of jobs a message, and then the start of processes.
func Run(ctx context.Context, opts Options, perMessage []int) (result Result, err error) {
	opts = opts.withDefaults()
	for _, n := range perMessage {
		if err := opts.check(n); err != nil {
			return result, err
		}
	}
	result.Hosts = opts.Hosts
	for _, n := range perMessage {
		rate, err := repeat(opts.Runs, func() (Rate, error) { return Pipeline(ctx, opts, n) })
		if err != nil {
			return result, err
		}
		result.Pipeline = append(result.Pipeline, rate)
	}
	result.Spawn, err = repeat(opts.Runs, func() (Rate, error) { return spawn(ctx, opts.Duration) })
	return result, err
}

// Summary is for people.
func (r Result) Summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Dispatch, end and acknowledgement over NATS with TLS and %d connections, synced in Pebble:\n",
		r.Hosts)
	for _, rate := range r.Pipeline {
		fmt.Fprintf(&text, "  %9s jobs/s at %d a message\n", rate.text(), rate.PerMessage)
	}
	fmt.Fprintf(&text, "Starting and reaping /bin/true, %d at a time:\n  %9s processes/s\n", spawners, r.Spawn.text())
	return text.String()
}

const spawners = 8

func spawn(ctx context.Context, duration time.Duration) (Rate, error) {
	var reaped atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for range spawners {
		group.Go(func() error {
			for more := true; more && ctx.Err() == nil; more = time.Since(began) < duration {
				process, err := os.StartProcess("/bin/true", []string{"true"}, &os.ProcAttr{Env: []string{}})
				if err != nil {
					return err
				}
				if state, err := process.Wait(); err != nil {
					return err
				} else if !state.Success() {
					return fmt.Errorf("/bin/true ended with %v", state)
				}
				reaped.Add(1)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return rateSince(began, reaped.Load()), err
}
