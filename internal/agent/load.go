package agent

import (
	"math"
	"math/bits"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Gauge measures this machine's load. The zero value is ready. What cannot be
// read counts as zero: load is no reason to keep a host out of the cluster.
type Gauge struct {
	last     counters
	at       time.Time
	queue15s float64
}

// counters have risen since the machine started.
type counters struct{ busy, idle, pages, kilobytes float64 }

// Measure gives rates since the last call, or at first since the machine
// started. It rounds, so that an idle host has nothing new to tell.
func (g *Gauge) Measure() (load model.Load) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return load
	}
	stat, _ := proc.Stat()
	cpu := stat.CPUTotal
	now := counters{
		busy: cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal, idle: cpu.Idle + cpu.Iowait,
	}
	now.pages, now.kilobytes = readPaging()
	if average, err := proc.LoadAvg(); err == nil {
		load.Queue1m, load.Queue15m = round(average.Load1, 0.1), round(average.Load15, 0.1)
	}
	if g.at.IsZero() {
		g.at = time.Unix(int64(stat.BootTime), 0)
	}
	seconds := max(time.Since(g.at).Seconds(), 0.001)
	// Linux keeps no average over 15 seconds. One of those running is this process.
	g.queue15s += (float64(max(1, stat.ProcessesRunning)-1) - g.queue15s) * (1 - math.Exp(-seconds/15))
	load.Queue15s = round(g.queue15s, 0.1)
	load.Utilisation = round((now.busy-g.last.busy)/max(now.busy-g.last.busy+now.idle-g.last.idle, 0.001), 0.01)
	load.Paging = round((now.pages-g.last.pages)/seconds, 0.1)
	load.IO = round((now.kilobytes-g.last.kilobytes)/seconds, 10)
	g.last = now
	g.at = time.Now()

	measureMemory(&load)
	var temp unix.Statfs_t
	if unix.Statfs("/tmp", &temp) == nil {
		load.FreeTemp = coarse(temp.Bavail * uint64(temp.Bsize))
	}
	return load
}

func measureMemory(load *model.Load) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return
	}
	if memory, err := proc.Meminfo(); err == nil && memory.MemAvailableBytes != nil && memory.SwapFreeBytes != nil {
		load.FreeMemory = coarse(*memory.MemAvailableBytes)
		load.FreeSwap = coarse(*memory.SwapFreeBytes)
	}
}

func readPaging() (pages, kilobytes float64) {
	text, _ := os.ReadFile("/proc/vmstat")
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch count, _ := strconv.ParseFloat(value, 64); name {
		case "pswpin", "pswpout":
			pages += count
		case "pgpgin", "pgpgout":
			kilobytes += count
		}
	}
	return pages, kilobytes
}

func round(x, step float64) float64 { return math.Round(max(0, x)/step) / (1 / step) }

// coarse keeps the first eight bits of an amount.
func coarse(bytes uint64) model.Bytes {
	dropped := max(0, bits.Len64(bytes)-8)
	return model.Bytes(bytes >> dropped << dropped)
}
