package supervisor

import (
	"os"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// meter works out a run's usage from samples, and from what the kernel says of each shell that is reaped.
type meter struct {
	usage model.Usage
	// reapedCPU is that of the shells that have ended, and of all that they left.
	reapedCPU time.Duration
	// groupCPU is what the cgroup had counted at the last sample.
	groupCPU time.Duration
	// mapped is the most of files that a process has been seen to have mapped.
	mapped model.Bytes
	// The average is of the time from began to sampled.
	began, sampled time.Time
}

// newMeter goes on from what a run that began at that time is known to have used.
func newMeter(usage model.Usage, began, now time.Time) meter {
	return meter{usage: usage, began: began, sampled: now}
}

// sample prefers the cgroup's memory to a sum of processes.
func (m *meter) sample(now time.Time, seen process.Stats, group cgroup.Group) {
	memory := seen.Memory
	if seen.Processes > 0 {
		if resident, counted := group.Resident(); counted {
			memory = resident
		}
		m.average(now, memory)
	}
	m.mapped = max(m.mapped, seen.Mapped)
	m.groupCPU = group.CPU()
	m.usage = m.usage.Update(model.Usage{
		CPU:    max(m.reapedCPU+seen.CPU, m.groupCPU),
		Memory: memory, MaxMemory: memory, AverageMemory: m.usage.AverageMemory,
		Swap: seen.Swap, MaxSwap: seen.Swap, Threads: int32(seen.Threads),
	})
}

// average lets a sample stand for the time since the last.
func (m *meter) average(now time.Time, memory model.Bytes) {
	weight := float64(now.Sub(m.sampled)) / float64(max(1, now.Sub(m.began)))
	earlier := float64(m.usage.AverageMemory)
	m.usage.AverageMemory = model.Bytes(earlier + weight*(float64(memory)-earlier))
	m.sampled = now
}

// reaped takes in what a shell and its children have used, and what it has left behind.
func (m *meter) reaped(used model.Usage, left process.Stats) {
	m.reapedCPU += used.CPU + left.CPU
	m.usage.CPU = max(m.usage.CPU, m.reapedCPU)
	m.reached(used.MaxMemory - min(used.MaxMemory, m.mapped))
}

// reached takes in a peak that no sample may have caught.
func (m *meter) reached(memory model.Bytes) { m.usage.MaxMemory = max(m.usage.MaxMemory, memory) }

// final gives a run that was too brief to be looked at a page at least, and its peak for an average.
func (m *meter) final() model.Usage {
	m.reached(model.Bytes(os.Getpagesize()))
	usage := m.usage.Final()
	if usage.AverageMemory == 0 {
		usage.AverageMemory = usage.MaxMemory
	}
	return usage
}

// overlap is the memory that a sum of processes counts more than once, as after a fork. It is slow to measure.
type overlap struct {
	bytes model.Bytes
	// due is when it is next worth measuring.
	due time.Time
}

// discount returns the memory of a sample without the overlap. It never puts a run over its limit by an old figure.
func (o *overlap) discount(seen process.Stats, limit model.Bytes, measure func() model.Bytes) model.Bytes {
	const restFactor = 50
	net := func() model.Bytes { return max(seen.Largest, seen.Memory-min(seen.Memory, o.bytes)) }
	if began := time.Now(); began.After(o.due) || limit != 0 && net() > limit {
		o.bytes = measure()
		o.due = time.Now().Add(restFactor * time.Since(began))
	}
	return net()
}

// isNews reports whether a usage differs enough from the one last told to matter to fairshare, to the memory that
// other jobs are given, or to somebody looking. Each report is an event in the master's log.
func isNews(usage, told model.Usage) bool {
	differs := func(a, b model.Bytes) bool { return max(a, b)-min(a, b) > max(model.MB, b/16) }
	return usage.CPU >= told.CPU+max(time.Second, min(told.CPU/4, time.Minute)) ||
		told.MaxMemory == 0 && usage.MaxMemory > 0 || usage.Threads > 2*told.Threads+2 ||
		differs(usage.MaxMemory, told.MaxMemory) || differs(usage.Memory, told.Memory) ||
		differs(usage.AverageMemory, told.AverageMemory) || differs(usage.Swap, told.Swap)
}
