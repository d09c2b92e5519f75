package dashboard

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

// column is one figure of a report: under its key in a table for programs, and under its heading on a page.
type column struct {
	key, heading string
	unit         columnUnit
	value        func(*api.Consumption) float64
}

type columnUnit uint8

const (
	asCount columnUnit = iota
	asHours
	asSeconds
	asMoney
	// asShare is NaN where there is nothing to have a share of.
	asShare
)

func (u columnUnit) onPage(x float64) string {
	switch {
	case u == asCount:
		return grouped(x, 0)
	case u == asSeconds:
		return seconds(x)
	case u == asMoney:
		return grouped(x, 2)
	case u == asHours:
		return amount(math.Round(x*1000) / 1000)
	case math.IsNaN(x):
		return "–"
	}
	return percent(x)
}

type consumption = api.Consumption

var (
	jobsColumn = column{
		"jobs", "Jobs that ran", asCount, func(c *consumption) float64 { return float64(c.Jobs) },
	}
	doneColumn   = column{"done", "Done", asCount, func(c *consumption) float64 { return float64(c.Done) }}
	exitedColumn = column{
		"exited", "Of those, failed", asCount, func(c *consumption) float64 { return float64(c.Exited) },
	}
	startedColumn = column{
		"started", "Started", asCount, func(c *consumption) float64 { return float64(c.Started) },
	}
	runsColumn  = column{"runs", "Runs", asCount, func(c *consumption) float64 { return float64(c.Runs) }}
	neverColumn = column{
		"never_started", "Never started", asCount, func(c *consumption) float64 { return float64(c.NeverStarted) },
	}

	meanWaitColumn = column{
		"mean_wait_s", "Mean wait", asSeconds, func(c *consumption) float64 { return c.MeanWait.Seconds() },
	}
	medianWaitColumn = column{
		"median_wait_s", "Median", asSeconds, func(c *consumption) float64 { return c.MedianWait.Seconds() },
	}
	p90WaitColumn = column{
		"p90_wait_s", "90th percentile", asSeconds, func(c *consumption) float64 { return c.P90Wait.Seconds() },
	}
	p99WaitColumn = column{
		"p99_wait_s", "99th percentile", asSeconds, func(c *consumption) float64 { return c.P99Wait.Seconds() },
	}
	maxWaitColumn = column{
		"max_wait_s", "Longest", asSeconds, func(c *consumption) float64 { return c.MaxWait.Seconds() },
	}

	slotColumn = column{
		"slot_hours", "Slot hours", asHours, func(c *consumption) float64 { return c.SlotHours },
	}
	cpuColumn       = column{"cpu_hours", "CPU hours", asHours, func(c *consumption) float64 { return c.CPUHours }}
	gpuColumn       = column{"gpu_hours", "GPU hours", asHours, func(c *consumption) float64 { return c.GPUHours }}
	costColumn      = column{"cost", "Cost", asMoney, func(c *consumption) float64 { return c.Cost }}
	suspendedColumn = column{
		"suspended_slot_hours", "Slot hours suspended", asHours,
		func(c *consumption) float64 { return c.SuspendedSlotHours },
	}

	memoryColumn = column{
		"memory_hours", "GB hours reserved", asHours, func(c *consumption) float64 { return c.MemoryHours },
	}
	memoryUsedColumn = column{
		"memory_used_hours", "GB hours used", asHours, func(c *consumption) float64 { return c.MemoryUsedHours },
	}
	memoryIdleColumn = column{
		"memory_idle_hours", "GB hours above the peak", asHours,
		func(c *consumption) float64 { return c.MemoryIdleHours },
	}

	jobColumns = []column{
		jobsColumn, exitedColumn, neverColumn, meanWaitColumn, medianWaitColumn, p99WaitColumn, maxWaitColumn,
	}
	wasteColumns = []column{
		slotColumn, cpuColumn, shareColumn("CPU used", cpuColumn, slotColumn),
		memoryColumn, memoryUsedColumn, memoryIdleColumn,
		// Not of the memory used, in which jobs that reserve none would hide the waste of the others.
		shareColumn("Share above the peak", memoryIdleColumn, memoryColumn),
	}
)

func shareColumn(heading string, part, whole column) column {
	return column{heading: heading, unit: asShare, value: func(c *consumption) float64 {
		if whole.value(c) == 0 {
			return math.NaN()
		}
		return part.value(c) / whole.value(c)
	}}
}

// resourceColumns has one for each licence or the like that was used. One that is called as what every report has is
// set apart by a colon, which no name has.
func (r *Report) resourceColumns() (columns []column) {
	taken := []string{"slot", "cpu", "gpu", "memory", "memory_used", "memory_idle", "suspended_slot"}
	for _, name := range slices.Sorted(maps.Keys(r.All.ResourceHours)) {
		title := Readable(name)
		if slices.Contains(taken, strings.ToLower(name)) {
			title = "resource:" + title
		}
		columns = append(columns, column{
			title + "_hours", title + " hours", asHours, func(c *consumption) float64 { return c.ResourceHours[name] },
		})
	}
	return columns
}

func (r *Report) costColumns() []column {
	if !r.Priced {
		return nil
	}
	return []column{costColumn}
}

func (r *Report) hourColumns() []column {
	return slices.Concat(r.costColumns(), []column{slotColumn, suspendedColumn, cpuColumn, memoryColumn, gpuColumn},
		r.resourceColumns())
}

// mainColumns are those that fit a terminal. Scripts count on the places of all up to the resources'.
func (r *Report) mainColumns() []column {
	return slices.Concat(
		[]column{jobsColumn, startedColumn, slotColumn, cpuColumn, gpuColumn, meanWaitColumn, maxWaitColumn},
		r.resourceColumns(), []column{neverColumn, memoryColumn, memoryUsedColumn}, r.costColumns())
}

// table returns titles and rows. Without a By, a row begins with its kind and name, and the first is for all. With one
// it begins with its names, and withTotal adds a last for all.
func (r *Report) table(columns []column, places int, withTotal bool) (rows [][]string) {
	add := func(c *consumption, names ...string) {
		for _, column := range columns {
			if column.unit == asCount {
				names = append(names, strconv.FormatFloat(column.value(c), 'f', 0, 64))
			} else {
				names = append(names, strconv.FormatFloat(column.value(c), 'f', places, 64))
			}
		}
		rows = append(rows, names)
	}
	titles := []string{"kind", "name"}
	if len(r.By) == 0 {
		add(&r.All, "all", "all")
	}
	for _, b := range r.breakdowns() {
		kind := b.titles()
		if len(r.By) > 0 {
			titles, kind = kind, nil
		}
		for i := range b.rows {
			names := slices.Clone(kind)
			for _, name := range b.namesOf(&b.rows[i]) {
				names = append(names, Readable(string(name)))
			}
			add(&b.rows[i], names...)
		}
	}
	if withTotal && len(r.By) > 0 {
		add(&r.All, slices.Repeat([]string{"all"}, len(r.By))...)
	}
	for _, c := range columns {
		titles = append(titles, c.key)
	}
	return append([][]string{titles}, rows...)
}

// Table returns the titles and rows for a terminal. Waits are in seconds, and memory in GB.
func (r *Report) Table() [][]string { return r.table(r.mainColumns(), 2, true) }

// WasteTable is a Table of what was reserved against what was used.
func (r *Report) WasteTable() [][]string {
	return r.table([]column{slotColumn, cpuColumn, memoryColumn, memoryUsedColumn, memoryIdleColumn}, 2, true)
}

// WriteCSV writes the Table with all other figures. A name that a spreadsheet would take for a formula gets an
// apostrophe before it.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := r.table(append(r.mainColumns(), doneColumn, exitedColumn, runsColumn, medianWaitColumn, p90WaitColumn,
		p99WaitColumn, suspendedColumn, memoryIdleColumn), 6, false)
	names := cmp.Or(len(r.By), 2)
	for i, row := range rows {
		if i > 0 {
			row = row[:names]
		}
		for cell := range row {
			// One that splits at semicolons sees a cell begin after each of those too.
			row[cell] = formulaStart.ReplaceAllString(row[cell], "$1'$2")
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)
