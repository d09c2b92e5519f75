package storm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/scoria-sched/scoria/bench/internal/daemon"
	"github.com/scoria-sched/scoria/internal/sys/retry"
)

// settleTime lets a master finish with its start, or with the joining of hosts.
const settleTime = 5 * time.Second

// IdleOptions describe a cluster that has no jobs.
type IdleOptions struct {
	// Program is the scoria binary to run the master with. The hosts are of this release in any case.
	Program  string
	Hosts    int
	Duration time.Duration
}

// IdleResult is what hosts cost a master that has nothing to give them.
type IdleResult struct {
	Hosts int `json:"hosts"`
	// Alone and Total are the master's microseconds of CPU each second, without the hosts and with them.
	Alone float64 `json:"alone_cpu_us_per_s"`
	Total float64 `json:"total_cpu_us_per_s"`
	// HostCPU and HostMemory are what each host adds, the latter to the master's peak RSS.
	HostCPU    float64 `json:"host_cpu_us_per_s"`
	HostMemory uint64  `json:"host_bytes"`
}

// Summary returns the result as text.
func (r IdleResult) Summary() string {
	return fmt.Sprintf("Master         %.0f µs of CPU a second alone, and %.0f with %d idle hosts\n"+
		"Each host      %.1f µs of its CPU a second, and %d KB of its peak RSS\n",
		r.Alone, r.Total, r.Hosts, r.HostCPU, r.HostMemory>>10)
}

// Idle measures a master by itself, and then with a storm's hosts. Each has a new load to report whenever it looks.
func Idle(ctx context.Context, opts IdleOptions) (result IdleResult, err error) {
	cluster := Options{Program: opts.Program, Hosts: opts.Hosts, Speedup: 1}
	if err := cluster.Check(); err != nil {
		return result, err
	}
	dir, err := os.MkdirTemp("", "scoria-idle-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	masters, err := startMasters(ctx, cluster, dir)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, masters.stop()) }()
	alone, err := masters.usageEachSecond(ctx, min(opts.Duration, 10*time.Second))
	if err != nil {
		return result, err
	}
	fleet, err := startFleet(ctx, &storm{workload: newWorkload(cluster), masters: masters})
	if err != nil {
		return result, err
	}
	defer fleet.stop()
	total, err := masters.usageEachSecond(ctx, opts.Duration)
	if err != nil {
		return result, err
	}
	result = IdleResult{Hosts: len(fleet.hosts), Alone: alone.CPU.Seconds() * 1e6, Total: total.CPU.Seconds() * 1e6}
	result.HostCPU = (result.Total - result.Alone) / float64(result.Hosts)
	result.HostMemory = (total.Memory - alone.Memory) / uint64(result.Hosts)
	return result, nil
}

// usageEachSecond watches the masters for that long, once they have settled.
func (ms *masters) usageEachSecond(ctx context.Context, length time.Duration) (daemon.Usage, error) {
	retry.Sleep(ctx, settleTime)
	before, beforeErr := ms.usage()
	began := time.Now()
	retry.Sleep(ctx, length)
	used, err := ms.usage()
	used.CPU = time.Duration(float64(used.CPU-before.CPU) / time.Since(began).Seconds())
	return used, errors.Join(ctx.Err(), beforeErr, err)
}
