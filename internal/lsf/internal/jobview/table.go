package jobview

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// Table is the layout of plain bjobs, and of -w and -A.
type Table struct {
	Wide, NoHeader bool
	// Reasons adds the reasons for waiting, or for being suspended.
	Reasons bool
	// Usage is -W.
	Usage bool
	// Last, if it has a name, is a field for a last column.
	Last tabular.Field[Row]
	// NoFinishedMemory has -W show none for a job that has finished.
	NoFinishedMemory bool
	// ShortHosts has a line for each host, and not for each slot.
	ShortHosts bool
	// IDWidth widens the first column.
	IDWidth int

	// The elements of one entry differ only in their names, so what is around those is made once.
	shown         *api.Job
	before, after string
	line          []byte
}

// Print implements Layout.
func (t *Table) Print(w io.Writer, r Row, first bool) {
	if first && !t.NoHeader {
		fmt.Fprintf(w, "%-*s ", t.idWidth(), "JOBID")
		titles := "USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME"
		titles += onlyIf(t.Usage, "  PROJ_NAME CPU_USED MEM SWAP PIDS START_TIME FINISH_TIME")
		fmt.Fprintln(w, titles+onlyIf(t.Last.Name != "", "   "+t.Last.Title))
	}
	if t.shown != r.Job {
		t.shown = r.Job
		t.before, t.after = t.around(r)
	}
	const width = 10
	name := text.Printable(r.name())
	if !t.Wide && !t.Usage {
		name = tabular.Tail(name, width)
	}
	t.line = append(append(t.line[:0], t.before...), name...)
	for range width - utf8.RuneCountInString(name) {
		t.line = append(t.line, ' ')
	}
	t.line = append(t.line, t.after...)
	_, _ = w.Write(t.line) // the writer keeps its error
}

// around returns what comes before a row's name, and all that comes after.
func (t *Table) around(r Row) (before, after string) {
	const format, noHost = "%-*v %-7s %-5s %-10s %-11s %-11s ", "   -"
	user, submitted := text.Printable(r.User), shortTime(r.SubmittedAt)
	if t.Usage {
		submitted = r.usageColumns(t.NoFinishedMemory && r.State.Finished())
	}
	if t.Last.Name != "" {
		submitted += "  " + cmp.Or(t.Last.Value(r), "   -")
	}
	var rest strings.Builder
	fmt.Fprintf(&rest, " %s\n", submitted)
	if t.Wide || t.Usage {
		before = fmt.Sprintf(format, t.idWidth(), r.ID,
			user, r.State, r.Queue, r.SubmitHost, cmp.Or(r.hosts(":"), noHost))
	} else {
		host := ""
		if r.State.Finished() {
			host = noHost
		}
		for i, line := range t.hostLines(r) {
			if i == 0 {
				host = line
			} else {
				fmt.Fprintf(&rest, "%*s%s\n", t.idWidth()+38, "", line)
			}
		}
		before = fmt.Sprintf(format, t.idWidth(), r.ID,
			tabular.Head(user, 7), r.State, tabular.Head(r.Queue, 10), tabular.Head(r.SubmitHost, 11), host)
	}
	if t.Reasons {
		for _, reason := range r.reasons() {
			fmt.Fprintf(&rest, " %s\n", reason)
		}
		rest.WriteString(r.forecastLine())
	}
	return before, rest.String()
}

func (t *Table) idWidth() int { return min(max(7, t.IDWidth), 20) }

func (t *Table) hostLines(r Row) (lines []string) {
	const width = 11
	for _, part := range r.parts() {
		if t.ShortHosts && part.Slots > 1 {
			lines = append(lines, tabular.Head(fmt.Sprintf("%d*%s", part.Slots, part.Host), width))
			continue
		}
		for range max(1, part.Slots) {
			lines = append(lines, tabular.Head(part.Host, width))
		}
	}
	return lines
}

// usageColumns are each one word, since clients count them from the right.
func (r Row) usageColumns(noMemory bool) string {
	if noMemory {
		job := *r.Job
		job.Run.MaxMemory = 0
		r.Job = &job
	}
	moment := func(t time.Time) string { return cmp.Or(onlyIf(!t.IsZero(), t.Local().Format("01/02-15:04:05")), "-") }
	cpu := r.Run.CPU.Truncate(10 * time.Millisecond)
	return fmt.Sprintf("%s %-10s %03d:%02d:%05.2f %-6d %-6d %s %s %s", moment(r.SubmittedAt),
		cmp.Or(strings.Join(strings.Fields(text.Printable(r.Project)), "_"), "-"),
		cpu/time.Hour, cpu/time.Minute%60, (cpu % time.Minute).Seconds(), r.Run.MaxMemory>>10, 0,
		cmp.Or(r.pids(), "-"), moment(r.Run.StartedAt), moment(r.End.At))
}

// PrintArray prints a row of bjobs -A.
func (t *Table) PrintArray(w io.Writer, a *api.ArraySummary, first bool) {
	if first && !t.NoHeader {
		fmt.Fprintln(w, "JOBID    ARRAY_SPEC  OWNER   NJOBS PEND DONE  RUN EXIT SSUSP USUSP PSUSP")
	}
	spec, owner := text.Printable(string(a.Job.Name)+a.Job.Array), text.Printable(a.Job.User)
	if !t.Wide {
		spec, owner = tabular.Head(spec, 8), tabular.Head(owner, 8)
	}
	fmt.Fprintf(w, "%-8d %-8s %8s   %s\n", a.Job.ID, spec, owner, counters(a))
}

func counters(a *api.ArraySummary) string {
	n := a.Counts
	total := 0
	for _, count := range n {
		total += count
	}
	return fmt.Sprintf("%5d %4d %4d %4d %4d %5d %5d %5d", total, n[api.Pending], n[api.Done],
		n[api.Running]+n[api.Unknown], n[api.Exited], n[api.Paused], n[api.Suspended], n[api.Held])
}
