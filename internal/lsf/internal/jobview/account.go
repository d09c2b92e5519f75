package jobview

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// Account is the layout of bacct -l. Its rows must have their Charges.
type Account struct {
	Long
	// GPUs adds those of each run.
	GPUs bool
}

// Print implements Layout. Clients take a job's last two lines for its figures.
func (a Account) Print(w io.Writer, r Row, _ bool) {
	a.title(w, r, false, true)
	a.submission(w, r, "")
	a.runs(w, r)
	status := strings.ToLower(string(r.State))
	a.event(w, r.End.At, strings.TrimSuffix("Completed <"+status+">; "+r.exitReason(), "; ")+".")
	if len(r.Charges) > 1 {
		r.printCharges(w)
	}
	if a.GPUs {
		r.printGPUs(w)
	}
	fmt.Fprint(w, "\nAccounting information about this job:\n")
	if last := len(r.Charges) - 1; last >= 0 && r.Charges[last].Account != "" {
		fmt.Fprintf(w, "     Share group charged </%s>\n", text.Printable(r.Charges[last].Account))
	}
	cpu, turnaround := r.Charged.CPU.Seconds(), r.turnaround().Seconds()
	fmt.Fprint(w, "     CPU_T     WAIT     TURNAROUND   STATUS     HOG_FACTOR    MEM    SWAP\n")
	fmt.Fprintf(w, "%10.2f %8.0f %14.0f %8s %14.4f %5dM %6dM\n", cpu, r.pendTime().Seconds(), turnaround, status,
		cpu/max(1, turnaround), wholeMB(r.Charged.MaxMemory), wholeMB(r.Run.MaxSwap))
}

func wholeMB(bytes uint64) uint64 { return (bytes + 1<<20 - 1) >> 20 }

// runs tells when each began, and how those ended that were not the job's end.
func (a Account) runs(w io.Writer, r Row) {
	verb := "Dispatched"
	if r.Index != 0 {
		verb = fmt.Sprintf("[%d] dispatched", r.Index)
	}
	for i := range r.Charges {
		c := &r.Charges[i]
		if i == 0 || c.Attempt != r.Charges[i-1].Attempt {
			a.event(w, c.Begin, verb+" to <"+joinHosts(c.Parts, "> <")+">;")
		}
		if c.Requeued {
			a.event(w, c.End.At, strings.TrimSuffix("Requeued: "+c.End.Reason.Describe(), ": ")+";")
		}
	}
}

func (r Row) printCharges(w io.Writer) {
	const format = "%6v %-10s %-12s %5v %9s %9s %10s %7s  %s\n"
	seconds := func(d time.Duration, decimals int) string { return strconv.FormatFloat(d.Seconds(), 'f', decimals, 64) }
	fmt.Fprint(w, "\nRuns of this job:\n")
	fmt.Fprintf(w, format, "RUN", "QUEUE", "PROJECT", "SLOTS", "RUN_T", "SUSP_T", "CPU_T", "PEAK", "HOSTS")
	if r.Charged.Omitted > 0 {
		fmt.Fprintf(w, "     (%d earlier lines are left out here, and counted below)\n", r.Charged.Omitted)
	}
	for i := range r.Charges {
		c := &r.Charges[i]
		fmt.Fprintf(w, format, c.Attempt, text.Printable(c.Queue), text.Printable(string(c.Project)), c.Slots,
			seconds(c.Ran, 0), seconds(c.Suspended, 0), seconds(c.CPU, 2), fmt.Sprint(wholeMB(c.MaxMemory), "M"),
			text.Printable(joinHosts(c.Parts, ":")))
	}
}

// printGPUs goes by what was charged, which for a job that had whole hosts is more than the devices that it was given.
func (r Row) printGPUs(w io.Writer) {
	const format = "%6v %5v %10v  %s\n"
	title := "\nGPU_ALLOCATION:\n" + fmt.Sprintf(format, "RUN", "GPUS", "GPU_T", "HOST:GPU_ID")
	for i := range r.Charges {
		c := &r.Charges[i]
		if count := c.Reserved["ngpus"]; count > 0 {
			fmt.Fprint(w, title)
			title = ""
			fmt.Fprintf(w, format, c.Attempt, count, fmt.Sprintf("%.0f", count*c.Ran.Seconds()),
				text.Printable(joinGPUs(c.Parts)))
		}
	}
}

// BriefAccount is the layout of bacct -b. Its rows must have their Charges.
type BriefAccount struct{ Wide bool }

// Print implements Layout.
func (b BriefAccount) Print(w io.Writer, r Row, first bool) {
	const format = "%-8s %-10s %-12s %9s %7s %10s %-10s %-10s %s\n"
	if first {
		fmt.Fprintf(w, "%s\n\n", separator)
		fmt.Fprintf(w, format, "U/UID", "QUEUE", "SUBMIT_TIME", "CPU_T", "WAIT", "TURNAROUND", "FROM", "EXEC_ON",
			"JOB_NAME")
	}
	cell := func(value string, width int, cut func(string, int) string) string {
		if value == "" {
			return "-"
		} else if b.Wide {
			return text.Printable(value)
		}
		return cut(text.Printable(value), width)
	}
	queue, hosts := r.Queue, ""
	if last := len(r.Charges) - 1; last >= 0 {
		queue, hosts = r.Charges[last].Queue, joinHosts(r.Charges[last].Parts, ":")
	}
	fmt.Fprintf(w, format, cell(r.User, 8, tabular.Head), cell(queue, 10, tabular.Head), shortTime(r.SubmittedAt),
		fmt.Sprintf("%.2f", r.Charged.CPU.Seconds()), fmt.Sprintf("%.0f", r.pendTime().Seconds()),
		fmt.Sprintf("%.0f", r.turnaround().Seconds()), cell(r.SubmitHost, 10, tabular.Head),
		cell(hosts, 10, tabular.Head), cell(r.name(), 16, tabular.Tail))
}
