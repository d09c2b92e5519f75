package lsf

import (
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func lshosts(c *invocation) error {
	var wide bool
	custom := lshostsFormat()
	hosts, err := c.hosts(append(custom.options(), option.Flag("w", "cut nothing short", &wide)), "l s a R T gpu")
	if err != nil {
		return err
	}
	printed, err := custom.print(c, hosts, wide, false)
	if printed {
		return err
	}
	format := "%-11s %7s %8s %5v %5v %6s %6s %6s %s"
	if wide {
		format = "%-25s %10s %11s %5v %5v %6s %6s %6s %s"
	}
	if !custom.noHeader {
		c.printf(format, "HOST_NAME", "type", "model", "cpuf", "ncpus", "maxmem", "maxswp", "server", "RESOURCES")
	}
	for _, h := range hosts {
		c.printf(format, fit(h.Name, 11, wide), fit(text.Printable(h.Type), 7, wide),
			fit(text.Printable(h.Model), 8, wide),
			"1.0", h.CPUs, size(h.Memory), size(h.Swap), serverStatus(h), "("+strings.Join(h.Resources, " ")+")")
	}
	return nil
}

func serverStatus(h api.Host) string {
	if h.MaxSlots > 0 {
		return "Yes"
	}
	return "No"
}

func size(bytes uint64) string {
	switch amount, unit := text.ScaleSize(float64(bytes)/(1<<20), "M", "G", "T"); {
	case bytes == 0:
		return "-"
	case unit == "M":
		return fmt.Sprintf("%dM", int(amount))
	default:
		return fmt.Sprintf("%.1f%s", amount, unit)
	}
}

func lsload(c *invocation) error {
	var wide, long, perCPU bool
	custom := lsloadFormat()
	hosts, err := c.hosts(append(custom.options(),
		option.Flag("w", "cut nothing short", &wide),
		option.Flag("l", "as -w, with the disk's traffic too", &long),
		option.Flag("E", "run queues for each CPU, as thresholds take them", &perCPU),
		option.Flag("N", "as -E, since every host's CPU factor is 1", &perCPU),
	), "I R n s gpu gpuload")
	if err != nil {
		return err
	}
	for _, h := range hosts {
		if l, e := h.Load, h.SchedulingLoad; perCPU && l != nil && e != nil {
			l.Queue15s, l.Queue1m, l.Queue15m = e.Queue15s, e.Queue1m, e.Queue15m
		}
	}
	printed, err := custom.print(c, hosts, wide, long)
	if printed {
		return err
	}
	width := 14
	wide = wide || long
	if wide {
		width = 22
	}
	if !custom.noHeader {
		c.printf("%-*s %7s %s", width, "HOST_NAME", "status", loadTitles(long))
	}
	for _, h := range hosts {
		if name := fit(h.Name, width, wide); h.Load == nil {
			c.printf("%-*s %7s", width, name, "unavail")
		} else {
			c.printf("%-*s %7s %s", width, name, "ok", loadRow(h.Load, long))
		}
	}
	return nil
}

const loadIndices = "r15s r1m r15m ut pg io ls it tmp swp mem"

func loadTitles(withIO bool) string {
	return loadColumns(withIO, strings.Fields(loadIndices)...)
}

func loadRow(l *api.Load, withIO bool) string { return loadColumns(withIO, loadCells(l)...) }

// loadCells has no figures for ls and it, the logins and the keyboard's idle time.
func loadCells(l *api.Load) []string {
	tenths := func(x float64) string { return fmt.Sprintf("%.1f", x) }
	free := func(bytes uint64) string { return strings.Replace(size(bytes), "-", "0M", 1) }
	return []string{
		tenths(l.Queue15s), tenths(l.Queue1m), tenths(l.Queue15m), fmt.Sprintf("%.0f%%", 100*l.Utilisation),
		tenths(l.Paging), fmt.Sprintf("%.0f", l.IO), "-", "-", free(l.FreeTemp), free(l.FreeSwap), free(l.FreeMemory),
	}
}

func loadColumns(withIO bool, cells ...string) string {
	const ioColumn = 5
	var row []string
	for i, width := range [...]int{5, 5, 5, 4, 5, 5, 3, 5, 6, 6, 6} {
		if i != ioColumn || withIO {
			row = append(row, fmt.Sprintf("%*s", width, cells[i]))
		}
	}
	return strings.Join(row, " ")
}
