package process

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// tag marks the processes of a job that has no cgroup. It is a value of
// RLIMIT_LOCKS, which Linux has not enforced since 2.4, and which a process
// hands on whatever it does to its session and its environment.
type tag uint64

// setTag returns zero if the process cannot be marked.
func setTag(pid int) tag {
	ceiling := min(uint64(tagOf(0)), 1<<62)
	if ceiling < 1<<32 {
		return 0
	}
	value := ceiling/2 + rand.N(ceiling/2)
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: value, Max: value}, nil) != nil {
		return 0
	}
	return tag(value)
}

func tagOf(pid int) tag {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) // one that we may not ask of is none of ours
	return tag(limit.Max)
}

// Table lists all processes at once, for all who ask at about the same time.
type Table struct {
	mu        sync.Mutex
	taken     time.Time
	bySession map[int][]int
	byTag     map[tag][]int
}

// of returns the processes that had a session, and those that had a tag, at notBefore or later.
func (c *Table) of(session int, t tag, notBefore time.Time) (inSession, tagged []int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.taken.Before(notBefore) {
		c.taken = time.Now()
		c.bySession = map[int][]int{}
		c.byTag = map[tag][]int{}
		procs, _ := procfs.AllProcs() // without /proc there are only process groups
		for _, proc := range procs {
			if session, err := unix.Getsid(proc.PID); err == nil && session > 0 {
				c.bySession[session] = append(c.bySession[session], proc.PID)
			}
			if t := tagOf(proc.PID); t != 0 {
				c.byTag[t] = append(c.byTag[t], proc.PID)
			}
		}
	}
	return c.bySession[session], c.byTag[t]
}
