package process

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Identity tells a process from any other that has had or will have its id.
type Identity struct {
	PID int `json:"pid"`
	// Started is in clock ticks since Boot.
	Started uint64 `json:"started"`
	Boot    string `json:"boot"`
}

// Boot names the time since this machine started.
var Boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without one, the start time alone must do
	return strings.TrimSpace(string(id))
})

func statOf(pid int) (procfs.ProcStat, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return proc.Stat()
}

// ticksPerSecond is fixed by Linux's interface.
const ticksPerSecond = 100

// bootTicks reads the clock that processes' starts are by, or returns zero.
func bootTicks() uint64 {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return 0
	}
	return uint64(time.Duration(now.Nano()) / (time.Second / ticksPerSecond))
}

// clockAgrees says that /proc has borne out bootTicks, as it need not where Linux is emulated.
var clockAgrees atomic.Bool

// startBetween is startOf for a process that was made between two bootTicks. Mostly they are the same.
func startBetween(pid int, before, after uint64) uint64 {
	if before == after && clockAgrees.Load() {
		return before
	}
	started := startOf(pid)
	if before == after && started == before && started != 0 {
		clockAgrees.Store(true)
	}
	return started
}

// startOf is the one field of statOf that a new process needs, at a third of the cost. It is zero,
// which matches no process, if it cannot be read.
func startOf(pid int) uint64 {
	const afterName = 22 - 3 // see proc_pid_stat(5)
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer func() { _ = unix.Close(fd) }()
	var line [1024]byte
	n, _ := unix.Read(fd, line[:])
	text := string(line[:max(0, n)])
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= afterName {
		return 0
	}
	ticks, _ := strconv.ParseUint(fields[afterName], 10, 64)
	return ticks
}

// state returns whether that very process still has its id, and whether it is running too.
func (id Identity) state() (exists, alive bool) {
	if id.PID <= 0 || id.Boot != Boot() {
		return false, false
	}
	stat, err := statOf(id.PID)
	exists = err == nil && stat.Starttime == id.Started
	return exists, exists && !ended(stat)
}

// ended allows for a process whose first thread has exited before the others.
func ended(stat procfs.ProcStat) bool { return stat.State == "Z" && stat.NumThreads <= 1 }

// Alive reports whether that very process is still running.
func (id Identity) Alive() bool {
	_, alive := id.state()
	return alive
}
