package process

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func maskOf(cpus []int) (mask unix.CPUSet) {
	for _, cpu := range cpus {
		mask.Set(cpu)
	}
	return mask
}

// StartOn is for a child that has yet to fork.
func (c *Child) StartOn(cpus []int) error {
	return unix.SchedSetaffinity(c.Leader.PID, new(maskOf(cpus)))
}

// KeepTo moves every thread to some CPUs. It goes on until it finds none that was born meanwhile.
func (f *Family) KeepTo(table *Table, cpus []int) {
	mask := maskOf(cpus)
	moved := map[int]bool{}
	for range maxRounds {
		before := len(moved)
		for _, pid := range f.members(table, time.Now()) {
			threads, _ := procfs.AllThreads(pid) // it may have ended just now
			for _, thread := range threads {
				if !moved[thread.PID] {
					moved[thread.PID] = true
					_ = unix.SchedSetaffinity(thread.PID, &mask) // likewise
				}
			}
		}
		if len(moved) == before {
			return
		}
	}
}
