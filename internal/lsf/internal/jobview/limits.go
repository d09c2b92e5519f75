package jobview

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// PrintLimits prints the blocks that the long formats have for limits, if any are set.
func PrintLimits(w io.Writer, l api.Limits) {
	block := func(titlesAndValues ...string) {
		var titles, values string
		for i := 0; i < len(titlesAndValues); i += 2 {
			if title, value := titlesAndValues[i], titlesAndValues[i+1]; value != "" {
				width := max(len(title), len(value))
				titles += fmt.Sprintf(" %-*s", width, title)
				values += fmt.Sprintf(" %-*s", width, value)
			}
		}
		if titles != "" {
			fmt.Fprintf(w, "\n%s\n%s\n", strings.TrimRight(titles, " "), strings.TrimRight(values, " "))
		}
	}
	block("CPULIMIT", minutes(l.CPU))
	block("RUNLIMIT", minutes(l.Run))
	block("FILELIMIT", limitSize(l.File), "DATALIMIT", limitSize(l.Data), "STACKLIMIT", limitSize(l.Stack),
		"CORELIMIT", limitSize(l.Core), "MEMLIMIT", limitSize(l.Memory), "PROCESSLIMIT", unlessZero(l.Processes))
}

func minutes(d time.Duration) string { return onlyIf(d > 0, fmt.Sprintf("%.1f min", d.Minutes())) }

// limitSize gives "23 G" or "1.5 M", and "" for no limit.
func limitSize(bytes uint64) string {
	amount, unit := text.ScaleSize(float64(bytes)/1024, "K", "M", "G", "T", "P", "E")
	return onlyIf(bytes > 0, strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0")+" "+unit)
}

// LoadThresholds returns the table that ends several long formats. No threshold stops a job that has started.
func LoadThresholds(set api.Thresholds) string {
	indices := strings.Fields("r15s r1m r15m ut pg io ls it tmp swp mem")
	titles := "           r15s   r1m  r15m   ut      pg    io   ls    it    tmp    swp    mem"
	sched := " loadSched"
	stop := " loadStop "
	widths := []int{4, 6, 6, 6, 8, 6, 5, 6, 6, 7, 7}
	for _, index := range slices.Sorted(maps.Keys(set)) {
		if !slices.Contains(indices, index) {
			indices = append(indices, index)
			widths = append(widths, len(index)+2)
			titles += "  " + index
		}
	}
	for i, index := range indices {
		cell := "-"
		if value, found := set[index]; found {
			cell = Amount(index, value)
		}
		sched += fmt.Sprintf(" %*s", widths[i]-1, cell)
		stop += fmt.Sprintf("%*s", widths[i], "-")
	}
	return titles + "\n" + sched + "  \n" + stop + "  \n"
}

// Amount gives so much of a resource, with a unit if it is a size.
func Amount(resource string, amount float64) string {
	if resource == "mem" || resource == "swp" || resource == "tmp" {
		return fmt.Sprintf("%.0fM", amount)
	}
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

// Amounts gives them as in "mem=100M, sim=1".
func Amounts(amounts map[string]float64) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		all = append(all, name+"="+Amount(name, amounts[name]))
	}
	return strings.Join(all, ", ")
}
