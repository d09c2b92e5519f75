package process

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Family is all the processes of a job: those in its cgroup or, without one,
// those in its leader's session or with its tag. It is plain data, which serves
// a later supervisor as well as the one that started the job.
type Family struct {
	Leader Identity     `json:"leader"`
	Cgroup cgroup.Group `json:"cgroup,omitzero"`
	Tag    tag          `json:"tag,omitempty"`
	UID    uint32       `json:"uid,omitempty"`
}

// session returns zero once the leader's id may be another's.
func (f *Family) session() int {
	if exists, _ := f.Leader.state(); exists {
		return f.Leader.PID
	}
	return 0
}

func (f *Family) members(table *Table, notBefore time.Time) []int {
	switch {
	case f.Leader.Boot != Boot():
		return nil
	case f.Cgroup.Contains():
		return f.Cgroup.Processes()
	}
	session := f.session()
	members := slices.Concat(table.of(session, f.Tag, notBefore))
	slices.Sort(members)
	return slices.DeleteFunc(slices.Compact(members), func(pid int) bool {
		stat, err := statOf(pid)
		return err != nil || ended(stat) || !f.has(pid, session)
	})
}

func (f *Family) has(pid, session int) bool {
	if f.Cgroup.Contains() {
		return f.Cgroup.Has(pid)
	}
	if own, err := unix.Getsid(pid); err == nil && session != 0 && own == session {
		return true
	}
	// Another user could copy the tag, to have their usage charged to this job.
	proc, err := procfs.NewProc(pid)
	if err != nil || f.Tag == 0 || tagOf(pid) != f.Tag {
		return false
	}
	status, err := proc.NewStatus()
	return err == nil && status.UIDs[0] == uint64(f.UID)
}

// maxRounds bounds the chase of a job that keeps forking.
const maxRounds = 16

// Signal sends a signal once to each process. For one that stops or kills, it
// goes on until it finds none that was forked meanwhile.
func (f *Family) Signal(table *Table, signal syscall.Signal) {
	// The leader's group gets it at one stroke, as from a terminal.
	session := f.session()
	if session != 0 {
		_ = syscall.Kill(-session, signal) // it fails only if nothing is left to signal
	}
	rounds := 1
	if signal == syscall.SIGSTOP || signal == syscall.SIGKILL {
		rounds = maxRounds
	}
	f.signalEach(table, session, signal, rounds, func(pid int) bool {
		group, err := unix.Getpgid(pid)
		return err == nil && group != session
	})
}

// signalEach sends a signal once to each process that is chosen. It stops after a round that finds no new one.
func (f *Family) signalEach(table *Table, session int, signal syscall.Signal, rounds int, chosen func(pid int) bool) {
	signalled := map[int]bool{}
	for range rounds {
		before := len(signalled)
		for _, pid := range f.members(table, time.Now()) {
			if !signalled[pid] && chosen(pid) {
				signalled[pid] = true
				f.signalMember(pid, session, signal)
			}
		}
		if len(signalled) == before {
			return
		}
	}
}

// signalMember holds the process by a handle before it checks whose it is.
func (f *Family) signalMember(pid, session int, signal syscall.Signal) {
	if handle, err := os.FindProcess(pid); err == nil {
		if f.has(pid, session) {
			_ = handle.Signal(signal) // it may have ended just now
		}
		_ = handle.Release()
	}
}

// Stats is a family at one moment.
type Stats struct {
	Processes, Threads int
	// Memory is resident in all of them, and Largest in one. Both leave out files that they have mapped,
	// which are page cache, and of which Mapped is the most that one has.
	Memory, Largest, Mapped model.Bytes
	Swap                    model.Bytes
	// CPU is that of the live processes and of those that they have waited for.
	CPU time.Duration
}

// Count looks at the processes that there were at notBefore or later.
func (f *Family) Count(table *Table, notBefore time.Time) (p Stats) {
	for _, pid := range f.members(table, notBefore) {
		p.add(pid)
	}
	return p
}

func (p *Stats) add(pid int) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	if statErr != nil || statusErr != nil {
		return // it has just ended
	}
	resident := model.Bytes(status.RssAnon + status.RssShmem)
	p.Processes++
	p.Threads += stat.NumThreads
	p.Memory += resident
	p.Largest = max(p.Largest, resident)
	p.Mapped = max(p.Mapped, model.Bytes(status.RssFile))
	p.Swap += model.Bytes(status.VmSwap)
	p.CPU += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * time.Second / ticksPerSecond
}

// Overlap returns how much of a Stats's Memory is counted more than once, since its processes share those pages.
// For that the kernel walks all their page tables, which is slow.
func (f *Family) Overlap(table *Table, notBefore time.Time) (overlap model.Bytes) {
	for _, pid := range f.members(table, notBefore) {
		proc, err := procfs.NewProc(pid)
		if err != nil {
			continue
		}
		status, statusErr := proc.NewStatus()
		pages, pagesErr := proc.ProcSMapsRollup()
		if resident := status.RssAnon + status.RssShmem; statusErr == nil && pagesErr == nil && pages.Pss < resident {
			overlap += model.Bytes(resident - pages.Pss)
		}
	}
	return overlap
}

// Sweep kills all that is left, and reports whether it was gone in time: a
// process that waits for a hung disk cannot die.
func (f *Family) Sweep(table *Table, timeout time.Duration) bool {
	deadline := time.Now().Add(timeout)
	pauses := retry.Doubling(time.Millisecond, time.Second)
	for len(f.members(table, time.Now())) > 0 {
		if time.Now().After(deadline) {
			return false
		}
		f.Cgroup.Kill()
		f.Signal(table, syscall.SIGKILL)
		time.Sleep(pauses.NextBackOff())
	}
	return true
}

// PIDs returns the ids that its processes have just now.
func (f *Family) PIDs(table *Table) []int { return f.members(table, time.Now()) }
