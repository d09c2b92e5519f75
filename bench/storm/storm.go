// Package storm is the million-job benchmark.
//
// The master is the shipped one, in a process of its own. Each host is the real
// agent on its own TLS connection, with a timer in place of each job's process
// and its journal in memory. Jobs are submitted and queried through the API that
// bsub and bjobs use, by a simulated submit host.
package storm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
)

// Options describe a storm.
type Options struct {
	// Program is the scoria binary, to run the master with.
	Program string
	// Speedup divides every time of the workload.
	Speedup float64
	// Jobs and Hosts default to the full scale, or each in proportion to the other.
	Jobs, Hosts int
	// Masters defaults to one.
	Masters int
	// Shares submits all to one queue before it starts, Jitter draws a run time
	// for each job, and Single makes no arrays.
	Shares, Jitter, Single bool
	// Regress is Single and Jitter, with a name, directory, output file, memory and environment for each job.
	Regress bool
	// Mixed has many users, kinds of job and dependencies. Peak has jobs that take no time, and sets their
	// rate against the bare pipeline's.
	Mixed, Peak bool
	// SyncDelay is added to each sync of the masters' disks.
	SyncDelay time.Duration
	// Chaos kills the master that leads several times, and Flood has one user list all jobs without pause.
	Chaos, Flood bool
	// Watch keeps every page of the dashboard open, and scrapes the metrics.
	Watch bool
	// Forecast asks once a second when a waiting job will start.
	Forecast bool
	Seed     uint64
	// HTTP, if set, is the loopback address of the master's dashboard. Ready, if set, is told its URL.
	HTTP  string
	Ready func(dashboard string)

	// Profile, if set, is a folder for profiles of the master and of the hosts.
	Profile string
	// Progress, if set, is called a few times a second.
	Progress func(finished, total int)
	// Trace, if set, gets every start as a row of CSV.
	Trace io.Writer
	// Report, if set, gets the page that "scoria report --html" would write of the run.
	Report io.Writer
}

// Check says what is wrong with options that Run would refuse.
func (o Options) Check() error {
	const maxJobs, maxHosts, maxMasters = 10 * fullJobs, 10_000, 5
	switch {
	case !(o.Speedup >= 0.01 && o.Speedup <= 1e6):
		return fmt.Errorf("the speed-up is %v; give a number from 0.01 to 1000000", o.Speedup)
	case o.Jobs < 0 || o.Jobs > maxJobs:
		return fmt.Errorf("the number of jobs is %d; give at most %d", o.Jobs, maxJobs)
	case o.Hosts < 0 || o.Hosts > maxHosts:
		return fmt.Errorf("the number of hosts is %d; give at most %d", o.Hosts, maxHosts)
	case o.Mixed && (o.Shares || o.Single || o.Regress || o.Peak):
		return errors.New("--mixed goes with none of --shares, --single, --regress and --peak")
	case o.Peak && o.Shares:
		return errors.New("--peak does not go with --shares")
	case o.SyncDelay < 0 || o.SyncDelay > time.Second:
		return fmt.Errorf("the delay of a sync is %v; give at most 1s", o.SyncDelay)
	case o.Masters < 0 || o.Masters > maxMasters:
		return fmt.Errorf("the number of masters is %d; give at most %d", o.Masters, maxMasters)
	}
	return checkFileLimit(newWorkload(o).Hosts)
}

// Run runs a storm in a temporary folder, on loopback, and cleans up. Lost and
// repeated jobs, and breaches, are in the result; an error means that there is none.
func Run(ctx context.Context, opts Options) (result *Result, err error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "scoria-storm-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	masters, err := startMasters(ctx, opts, dir)
	if err != nil {
		return nil, err
	}
	stopMasters := sync.OnceValue(masters.stop)
	defer func() { err = errors.Join(err, stopMasters()) }()
	if opts.Ready != nil {
		opts.Ready(masters.all[0].Dashboard)
	}

	s := &storm{workload: newWorkload(opts), masters: masters, latencies: newLatencies()}
	result, err = s.run(ctx)
	if ctx.Err() != nil {
		return nil, errors.New("the storm was interrupted")
	}
	if err == nil && opts.Peak && stopMasters() == nil {
		err = s.setAgainstCeiling(ctx, result)
	}
	return result, err
}

type storm struct {
	*workload
	masters   *masters
	fleet     *fleet
	submitter *submitter
	probes    *probes
	latencies *latencies
	// forecasts is nil unless they are asked for.
	forecasts *forecastProbe
	// origin is when the first submission was due, and opened how long after that
	// the first job was free to start.
	origin  time.Time
	opened  time.Duration
	ended   time.Time
	outages []outage
	flooded int64
	stolen  float64
}

func (s *storm) run(ctx context.Context) (*Result, error) {
	var err error
	if s.fleet, err = startFleet(ctx, s); err != nil {
		return nil, err
	}
	defer s.fleet.stop()
	if s.submitter, err = newSubmitter(ctx, s); err != nil {
		return nil, err
	}
	defer s.submitter.close()
	if s.probes, err = startProbes(ctx, s); err != nil {
		return nil, err
	}
	stopProbes := sync.OnceValues(s.probes.stop)
	defer func() { _, _ = stopProbes() }() // there is an error already, unless they have been stopped

	for i := range licences {
		if !s.Mixed {
			break
		} else if _, err := s.masters.admin.ChangeResource(ctx, api.ResourceChange{
			Action: api.Create, Name: string(licenceName(i)), Amount: float64(s.licenceCount()),
		}); err != nil {
			return nil, err
		}
	}
	stolen := watchSteal()
	before, err := s.masters.usage()
	if err != nil {
		return nil, err
	}
	driveErr := s.drive(ctx)
	probed, err := stopProbes()
	if err := errors.Join(driveErr, err); err != nil {
		return nil, err
	}
	s.stolen = stolen()
	after, err := s.masters.usage()
	if err != nil {
		return nil, err
	}
	return s.measure(ctx, after.CPU-before.CPU, probed)
}

// drive submits the workload, and returns when every job has finished.
func (s *storm) drive(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	probing, stopProbing := context.WithCancel(ctx)
	defer stopProbing()
	if err := s.switchQueue(ctx, api.Inactivate); err != nil {
		return err
	}
	s.origin = time.Now()
	group.Go(func() error {
		if err := s.submitter.submitAll(ctx); err != nil {
			return err
		}
		if s.gated() {
			s.opened = time.Since(s.origin)
		}
		return s.switchQueue(ctx, api.Activate)
	})
	group.Go(func() error {
		defer stopProbing()
		defer func() { s.ended = time.Now() }() // a profile may go on
		return s.awaitEnd(ctx)
	})
	if s.Flood {
		group.Go(func() error {
			s.flooded = s.submitter.flood(probing)
			return nil
		})
	}
	if s.Profile != "" {
		group.Go(func() error { return s.profile(ctx) })
	}
	if s.Watch {
		group.Go(func() error { return s.watch(probing) })
	}
	if s.Forecast {
		s.forecasts = newForecastProbe(s.submitter)
		group.Go(func() error { return s.forecasts.run(probing) })
	}
	if s.Chaos {
		group.Go(func() error { return s.wreakChaos(ctx, probing) })
	}
	return group.Wait()
}

func (s *storm) switchQueue(ctx context.Context, action api.SwitchAction) error {
	if !s.gated() {
		return nil
	}
	_, err := s.masters.admin.SwitchQueues(ctx, api.Switch{Action: action, Names: []string{sharesQueue}})
	return err
}

// awaitEnd returns when the master has no job left, or when nothing has ended
// for so long that those left must be lost.
func (s *storm) awaitEnd(ctx context.Context) error {
	stepTimeout := time.Minute + s.scale(2*roundGap)
	ticks := time.Tick(200 * time.Millisecond)
	for last, lastAt := 0, time.Now(); time.Since(lastAt) < stepTimeout; {
		select {
		case <-ticks:
		case <-s.masters.died:
			return errors.New("a master exited")
		case <-ctx.Done():
			return ctx.Err()
		}
		finished := int(s.fleet.finished.Load())
		if finished > last {
			last = finished
			lastAt = time.Now()
		}
		if s.Progress != nil {
			s.Progress(min(finished, s.Jobs), s.Jobs)
		}
		if finished >= s.Jobs {
			if idle, err := s.masters.idle(ctx); err != nil && !s.Chaos || err == nil && idle {
				return err
			}
		}
	}
	return nil
}
