package peer

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/bench/internal/spread"
)

const (
	// slots is how many jobs the host runs at once.
	slots = 256
	// statusCalls is how many answers a turn's median is of.
	statusCalls = 51
	// historyPerPending is how many finished jobs lie behind each pending one at a restart.
	historyPerPending = 5
)

// jobID is as a cluster's commands print it.
type jobID string

// output is where each job's output goes.
type output int

const (
	toNull output = iota
	// toFiles gives each job a file in its site's folder, named by filePrefix and its index.
	toFiles
)

const filePrefix = "out."

// path is given what stands for a job's index.
func (o output) path(index string) string {
	if o == toNull {
		return os.DevNull
	}
	return filePrefix + index
}

// cluster is a scheduler and its one host, driven by its own commands.
type cluster interface {
	// start returns when it takes jobs.
	start(context.Context) error
	stop() error
	// controller is the daemon that holds the queue.
	controller() *daemon
	// resume starts the controller after it has been stopped, and returns when it listens.
	resume(context.Context) error

	submit(ctx context.Context, command string) (jobID, error)
	submitArray(ctx context.Context, elements int, to output) (jobID, error)
	submitAndWait(ctx context.Context, outputPath string) error
	// fill adds single jobs, each with a command of its own, in the fastest way that there is.
	fill(ctx context.Context, jobs int) error
	// fillHistory adds finished jobs, if it keeps a history.
	fillHistory(ctx context.Context, jobs int) error

	// showPending asks for one job's status, and fails unless it is pending.
	showPending(context.Context, jobID) error
	// list prints a row for each pending job or element, and counts them.
	list(context.Context) (int, error)
	pending(context.Context) (int, error)
	drained(context.Context) (bool, error)
	// completed counts the elements of an array that ran and exited with 0.
	completed(context.Context, jobID) (int, error)
}

// measure is one line of the comparison.
type measure struct {
	name, what, unit string
	// size is in jobs or elements. slurmSize, if set, is what Slurm gets instead: it takes single
	// jobs only one command at a time.
	size, slurmSize int
	// deep keeps jobs from starting, and tunes Slurm for filling a queue.
	deep bool
	// xargs enters the same commands with no scheduler.
	xargs bool
	// output is that of the jobs that run.
	output output
	// prepare, if set, is done once, and all turns then share a cluster.
	prepare func(*trial, context.Context) error
	take    func(*trial, context.Context) (float64, error)
}

var measures = []measure{
	{
		name: "files", what: "An array of /bin/true with an output file each, from submission to the last end",
		unit: "jobs/s", size: 2000, xargs: true, output: toFiles, take: (*trial).jobRate,
	},
	{
		name: "jobs", what: "An array of /bin/true with no output, likewise", unit: "jobs/s", size: 2000,
		xargs: true, take: (*trial).jobRate,
	},
	{
		name: "submit", what: "bsub or sbatch, one after another", unit: "calls/s", size: 500, deep: true,
		take: (*trial).submitRate,
	},
	{
		name: "waitfile", what: "bsub -K true or srun true with an output file, the median call", unit: "ms", size: 21,
		output: toFiles, take: (*trial).waitTime,
	},
	{name: "wait", what: "bsub -K true or srun true with no output", unit: "ms", size: 21, take: (*trial).waitTime},
	{
		name: "memory", what: "Growth of resident memory for each pending single job after the first tenth",
		unit: "bytes", size: 1_000_000, slurmSize: 4000, deep: true, take: (*trial).memoryPerJob,
	},
	{
		name: "status", what: "bjobs ID or squeue -j ID beside a pending array, the median call", unit: "ms",
		size: 1_000_000, deep: true, take: (*trial).statusTime,
	},
	{
		name: "list", what: "bjobs or squeue -r of a pending array", unit: "ms", size: 1_000_000, deep: true,
		take: (*trial).listTime,
	},
	{
		name: "restart",
		what: "From start to first answer, less that with one job, for each pending single job; Scoria has five " +
			"times as many in history", unit: "µs",
		size: 1_000_000, slurmSize: 30_000, deep: true, prepare: (*trial).fillForRestart, take: (*trial).restartTime,
	},
}

// trial is a cluster under a measure.
type trial struct {
	cluster
	site   *site
	size   int
	output output
	// newest is the last job of fillForRestart.
	newest jobID
	// emptyRestart, in milliseconds, would weigh more on the smaller queue.
	emptyRestart float64
}

func (t *trial) jobRate(ctx context.Context) (float64, error) {
	began := time.Now()
	id, err := t.submitArray(ctx, t.size, t.output)
	if err != nil {
		return 0, err
	}
	// Each asking is a process, which takes CPU time from the jobs.
	if err := awaitEvery(ctx, 50*time.Millisecond, "the jobs' end", t.drained); err != nil {
		return 0, err
	}
	rate := perSecond(t.size, began)
	completed, err := t.completed(ctx, id)
	if err := expect(t.size, completed, "completed", err); err != nil {
		return 0, err
	}
	return rate, t.site.expectFiles(t.size, t.output)
}

// xargsRate needs no count: xargs fails if any of its commands does.
func xargsRate(ctx context.Context, s *site, jobs int, to output) (float64, error) {
	var indices strings.Builder
	for i := range jobs {
		fmt.Fprintln(&indices, i+1)
	}
	command := "/bin/true"
	if to == toFiles {
		command += " >>" + to.path("$0") + " 2>&1"
	}
	began := time.Now()
	err := s.run(ctx, strings.NewReader(indices.String()), nil, "xargs", "-P8", "-n1", "sh", "-c", command)
	if err != nil {
		return 0, err
	}
	rate := perSecond(jobs, began)
	return rate, s.expectFiles(jobs, to)
}

func (s *site) expectFiles(jobs int, to output) error {
	if to == toNull {
		return nil
	}
	files, err := fs.Glob(os.DirFS(s.dir), to.path("*"))
	return expect(jobs, len(files), "given a file", err)
}

func (t *trial) submitRate(ctx context.Context) (float64, error) {
	began := time.Now()
	for i := range t.size {
		if _, err := t.submit(ctx, numbered(i)); err != nil {
			return 0, err
		}
	}
	return perSecond(t.size, began), t.expectAllPending(ctx)
}

func (t *trial) waitTime(ctx context.Context) (float64, error) {
	var times []float64
	for i := range t.size {
		began := time.Now()
		if err := t.submitAndWait(ctx, t.output.path(fmt.Sprint(i))); err != nil {
			return 0, err
		}
		times = append(times, milliseconds(began))
		// Each call must find the cluster idle.
		if err := await(ctx, "the job's end", t.drained); err != nil {
			return 0, err
		}
	}
	return spread.Median(times), t.site.expectFiles(t.size, t.output)
}

func (t *trial) memoryPerJob(ctx context.Context) (float64, error) {
	// What the first jobs cost, in threads and buffers, would weigh more on the smaller queue.
	first := t.size / 10
	if err := t.fill(ctx, first); err != nil {
		return 0, err
	}
	before, err := t.controller().resident()
	if err != nil {
		return 0, err
	}
	if err := t.fill(ctx, t.size-first); err != nil {
		return 0, err
	}
	after, err := t.controller().resident()
	if err != nil {
		return 0, err
	}
	return float64(after-before) / float64(t.size-first), t.expectAllPending(ctx)
}

func (t *trial) statusTime(ctx context.Context) (float64, error) {
	if _, err := t.submitArray(ctx, t.size, toNull); err != nil {
		return 0, err
	}
	id, err := t.submit(ctx, numbered(0))
	if err != nil {
		return 0, err
	}
	var times []float64
	for range statusCalls {
		began := time.Now()
		if err := t.showPending(ctx, id); err != nil {
			return 0, err
		}
		times = append(times, milliseconds(began))
	}
	pending, err := t.pending(ctx)
	return spread.Median(times), expect(t.size+1, pending, "pending", err)
}

func (t *trial) listTime(ctx context.Context) (float64, error) {
	if _, err := t.submitArray(ctx, t.size, toNull); err != nil {
		return 0, err
	}
	began := time.Now()
	rows, err := t.list(ctx)
	return milliseconds(began), expect(t.size, rows, "listed", err)
}

func (t *trial) fillForRestart(ctx context.Context) (err error) {
	if t.newest, err = t.submit(ctx, numbered(0)); err != nil {
		return err
	}
	times := make([]float64, 5)
	for i := range times {
		if times[i], err = t.restart(ctx); err != nil {
			return err
		}
	}
	t.emptyRestart = spread.Median(times)
	if err := t.fillHistory(ctx, historyPerPending*t.size); err != nil {
		return err
	}
	if err := t.fill(ctx, t.size-2); err != nil {
		return err
	}
	t.newest, err = t.submit(ctx, numbered(t.size))
	return err
}

func (t *trial) restartTime(ctx context.Context) (float64, error) {
	took, err := t.restart(ctx)
	if err != nil {
		return 0, err
	}
	return 1000 * (took - t.emptyRestart) / float64(t.size), t.expectAllPending(ctx)
}

// restart returns the milliseconds that it takes after a clean stop, since Slurm loses its newest jobs in any other.
func (t *trial) restart(ctx context.Context) (float64, error) {
	if err := t.controller().stop(); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := t.resume(ctx); err != nil {
		return 0, err
	}
	err := t.showPending(ctx, t.newest)
	return milliseconds(began), err
}

func (t *trial) expectAllPending(ctx context.Context) error {
	pending, err := t.pending(ctx)
	return expect(t.size, pending, "pending", err)
}

// expect passes on the error of counting, if there was one.
func expect(want, got int, state string, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%d jobs were %s, and %d should have been", got, state, want)
	}
	return err
}

func numbered(i int) string { return fmt.Sprint("/bin/true ", i) }

func perSecond(n int, began time.Time) float64 { return float64(n) / time.Since(began).Seconds() }

func milliseconds(began time.Time) float64 { return 1000 * time.Since(began).Seconds() }
