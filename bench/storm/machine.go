package storm

import (
	"context"
	"fmt"
	"math"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/scoria-sched/scoria/bench/limits"
)

// watchSteal returns a function for the part of the CPUs' time that a hypervisor has given to others since.
// It is 0 if that cannot be told.
func watchSteal() func() float64 {
	read := func() (stolen, all float64) {
		proc, _ := procfs.NewDefaultFS()
		stat, _ := proc.Stat()
		c := stat.CPUTotal
		return c.Steal, c.User + c.Nice + c.System + c.Idle + c.Iowait + c.IRQ + c.SoftIRQ + c.Steal
	}
	stolenBefore, before := read()
	return func() float64 {
		stolen, all := read()
		return (stolen - stolenBefore) / max(all-before, 1)
	}
}

// setAgainstCeiling runs the bare pipeline, once the hosts and masters have stopped, with as many
// jobs a message as the storm had.
func (s *storm) setAgainstCeiling(ctx context.Context, r *Result) error {
	// Like the pipeline's, its time runs until the last end is durable.
	took := s.ended.Sub(s.origin) - s.opened
	r.Peak = &Peak{
		PerSecond:  float64(r.Started) / took.Seconds(),
		PerMessage: float64(r.Started) / float64(s.fleet.dispatches.Load()),
	}
	bare, err := limits.Pipeline(ctx, limits.Options{Program: s.Program, Hosts: s.Hosts},
		int(math.Round(r.Peak.PerMessage)))
	r.Peak.Bare = bare.PerSecond
	return err
}

// checkFileLimit knows that a master, which inherits our limit, gives half of its files to connections.
func checkFileLimit(hosts int) error {
	const others = 2 // the submit host's and the master's own
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return err
	}
	if needed := 2 * uint64(hosts+others); files.Cur < needed {
		return fmt.Errorf("%d hosts need a limit of %d open files, and it is %d", hosts, needed, files.Cur)
	}
	return nil
}
