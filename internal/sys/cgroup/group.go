package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Group is one job's folders, as in Parent. Its zero value does nothing.
type Group struct {
	Unified string `json:"unified,omitempty"`
	Memory  string `json:"memory,omitempty"`
	CPUSet  string `json:"cpuset,omitempty"`
	Devices string `json:"devices,omitempty"`
	// CPUBefore is what earlier jobs have used in it. See Stock.
	CPUBefore time.Duration `json:"cpu_before,omitempty"`
}

func (g Group) isHandedOn() bool { return g.CPUBefore > 0 }

func (g Group) legacyMemory() bool { return g.Memory != "" && g.Memory != g.Unified }

func (g Group) dirs() (dirs []string) {
	for _, dir := range [...]string{g.Unified, g.Memory, g.CPUSet, g.Devices} {
		if dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// container returns the folder that tells which processes are the job's.
func (g Group) container() string { return cmp.Or(g.Unified, g.Memory, g.CPUSet, g.Devices) }

// Create makes the groups, with a limit on memory unless that is zero. One that is handed on is there already.
func (g Group) Create(limit model.Bytes) error {
	if g.isHandedOn() {
		return nil
	}
	for _, dir := range g.dirs() {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	if limit == 0 {
		return nil
	}
	return g.LimitMemory(limit)
}

// LimitMemory sets or changes the limit, or with zero lifts it.
func (g Group) LimitMemory(limit model.Bytes) error {
	if g.Memory == "" {
		return nil
	}
	limit = cmp.Or(limit, math.MaxInt64)
	// Only some hosts count swap, without which a job could go on past its limit there.
	if !g.legacyMemory() {
		_ = write(g.Memory, "memory.swap.max", 0)
		_ = write(g.Memory, "memory.oom.group", 1)
		return write(g.Memory, "memory.max", limit)
	}
	// The limit with swap is never the lower, so it is raised first and lowered last.
	withSwap := func() { _ = write(g.Memory, "memory.memsw.limit_in_bytes", limit) }
	withSwap()
	defer withSwap()
	return write(g.Memory, "memory.limit_in_bytes", limit)
}

// KeepTo sets or changes the CPUs of a group that has a CPUSet, given as a list such as "0,1".
func (g Group) KeepTo(cpus string) error {
	parent := filepath.Dir(g.CPUSet)
	var err error
	if g.CPUSet == g.Unified {
		// Only now, since it makes every group slower to create.
		err = write(parent, "cgroup.subtree_control", "+cpuset")
	} else {
		// One of version 1 begins with no memory nodes.
		err = write(g.CPUSet, "cpuset.mems", read(parent, "cpuset.mems"))
	}
	return errors.Join(err, write(g.CPUSet, "cpuset.cpus", cpus))
}

// Join moves a process into those of the groups that it was not born in.
func (g Group) Join(pid int, bornInUnified bool) (err error) {
	for _, dir := range g.dirs() {
		if dir != g.Unified || !bornInUnified {
			err = errors.Join(err, write(dir, "cgroup.procs", pid))
		}
	}
	return err
}

// Contains reports whether there is a group to hold the job's processes.
func (g Group) Contains() bool { return g != Group{} }

// Processes returns the live processes in the group.
func (g Group) Processes() []int { return pids(g.container()) }

// Has reports whether a process is in the group.
func (g Group) Has(pid int) bool {
	return strings.Contains(read("/proc", fmt.Sprint(pid, "/cgroup")),
		"/"+filepath.Base(g.container())+"\n")
}

// IsVacant reports whether there is a group of version 2 that has no process at any depth, and is not frozen.
func (g Group) IsVacant() bool {
	if g.Unified == "" {
		return false
	}
	events := read(g.Unified, "cgroup.events")
	return strings.Contains(events, "populated 0") && !strings.Contains(events, "frozen 1")
}

// isLeaf reports whether a group of version 2 has no group within it, each of which would add a link.
func (g Group) isLeaf() bool {
	var info unix.Stat_t
	return unix.Stat(g.Unified, &info) == nil && info.Nlink == 2
}

// Kill kills all in the group at one stroke, if the kernel can.
func (g Group) Kill() {
	if g.Unified != "" {
		_ = write(g.Unified, "cgroup.kill", 1) // the caller signals each process too
	}
}

// CPU returns the time that the job's processes have used, dead or alive, or zero if it is not counted.
func (g Group) CPU() time.Duration {
	if g.Unified == "" {
		return 0
	}
	total := time.Duration(number(g.Unified, "cpu.stat", "usage_usec")) * time.Microsecond
	return max(0, total-g.CPUBefore)
}

// Resident returns the memory that the group has now, without the page cache, which the kernel takes back when it
// needs to. The kernel's own figure for the peak is of no use, since it has that cache in it.
func (g Group) Resident() (memory model.Bytes, counted bool) {
	switch {
	case g.Memory == "":
		return 0, false
	case g.legacyMemory():
		return model.Bytes(number(g.Memory, "memory.stat", "total_rss", "total_shmem")), true
	}
	return model.Bytes(number(g.Memory, "memory.stat", "anon", "shmem")), true
}

// OOMKills counts the processes that the kernel has killed at the group's limit.
func (g Group) OOMKills() uint64 {
	switch {
	case g.Memory == "":
	case g.legacyMemory():
		if kills := number(g.Memory, "memory.oom_control", "oom_kill"); kills > 0 && g.metLimit() {
			return kills
		}
	case number(g.Memory, "memory.events", "oom") > 0:
		return number(g.Memory, "memory.events", "oom_kill")
	}
	return 0
}

// metLimit tells the group's own lack of memory from the whole host's.
func (g Group) metLimit() bool {
	peak := max(number(g.Memory, "memory.max_usage_in_bytes", ""),
		number(g.Memory, "memory.memsw.max_usage_in_bytes", ""))
	return peak >= number(g.Memory, "memory.limit_in_bytes", "")/10*9
}

// WatchMemory calls full when a group of version 1 runs out. There the kernel
// kills one process, and a script would go on to its next line.
func (g Group) WatchMemory(full func()) (stop func()) {
	if !g.legacyMemory() {
		return func() {}
	}
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return func() {} // OOMKills tells, only later
	}
	events := os.NewFile(uintptr(fd), "eventfd")
	if control, err := os.Open(filepath.Join(g.Memory, "memory.oom_control")); err == nil {
		defer control.Close()
		_ = write(g.Memory, "cgroup.event_control", fmt.Sprint(fd, control.Fd())) // likewise
	}
	go func() {
		for count := make([]byte, 8); ; {
			if _, err := events.Read(count); err != nil {
				return
			}
			if g.metLimit() {
				full()
			}
		}
	}()
	return func() { _ = events.Close() }
}

// Remove removes the groups, and any that a job of root's has made in them.
func (g Group) Remove() (err error) {
	for _, dir := range g.dirs() {
		err = errors.Join(err, removeTree(dir))
	}
	return err
}

func removeTree(dir string) error {
	if err := unix.Rmdir(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // the last try tells
	for _, entry := range entries {
		if entry.IsDir() {
			_ = removeTree(filepath.Join(dir, entry.Name()))
		}
	}
	return os.Remove(dir)
}
