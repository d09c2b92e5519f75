package jobview

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// Account is the layout of bacct, which adds up finished jobs.
type Account struct {
	Long
	Brief bool

	done, exited          int
	cpu, wait, turnaround figures
}

// figures sums up some seconds.
type figures struct {
	count            int
	sum, least, most float64
}

func (f *figures) add(d time.Duration) {
	seconds := max(0, d.Seconds())
	f.count++
	if f.count == 1 {
		f.least = seconds
	}
	f.sum, f.least, f.most = f.sum+seconds, min(f.least, seconds), max(f.most, seconds)
}

func (f *figures) mean() float64 { return f.sum / float64(max(1, f.count)) }

// Begin prints the preamble, which clients count on and skip.
func (a *Account) Begin(w io.Writer, projects, hosts, queues string) {
	fmt.Fprintf(w,
		"\nAccounting information about jobs that are:\n  - accounted on projects %s,\n  - executed on hosts %s,\n  "+
			"- submitted to queues %s.\n",
		text.Printable(cmp.Or(projects, "all")), text.Printable(cmp.Or(hosts, "all")),
		text.Printable(cmp.Or(queues, "all")))
}

// Add counts a job, and prints it unless the layout is brief.
func (a *Account) Add(w io.Writer, r Row) {
	wait := max(0, cmp.Or(r.Run.StartedAt, r.End.At).Sub(r.SubmittedAt))
	turnaround := max(0, r.End.At.Sub(r.SubmittedAt))
	a.cpu.add(r.Run.CPU)
	a.wait.add(wait)
	a.turnaround.add(turnaround)
	status := "done"
	if r.State == api.Done {
		a.done++
	} else {
		a.exited++
		status = "exit"
	}
	if a.Brief {
		return
	}
	a.title(w, r, false, true)
	a.submission(w, r, "")
	if hosts := "ispatched to <" + r.hosts("> <") + ">;"; r.Run.Host != "" && r.Index != 0 {
		a.event(w, r.Run.StartedAt, fmt.Sprintf("[%d] d%s", r.Index, hosts))
	} else if r.Run.Host != "" {
		a.event(w, r.Run.StartedAt, "D"+hosts)
	}
	a.event(w, r.End.At, strings.TrimSuffix("Completed <"+status+">; "+r.exitReason(), "; ")+".")
	fmt.Fprintf(w,
		"\nAccounting information about this job:\n     CPU_T     WAIT     TURNAROUND   STATUS     HOG_FACTOR    "+
			"MEM    SWAP\n%10.2f %8.0f %14.0f %8s %14.4f %5dM %6dM\n",
		r.Run.CPU.Seconds(), wait.Seconds(), turnaround.Seconds(), status,
		r.Run.CPU.Seconds()/max(1, turnaround.Seconds()), (r.Run.MaxMemory+1<<20-1)>>20, 0)
}

// Finish prints the summary.
func (a *Account) Finish(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nSUMMARY:      ( time unit: second )\n", separator)
	fmt.Fprintf(w, " Total number of done jobs: %7d      Total number of exited jobs: %5d\n", a.done, a.exited)
	fmt.Fprintf(w, " Total CPU time consumed: %9.1f      Average CPU time consumed: %7.1f\n", a.cpu.sum, a.cpu.mean())
	fmt.Fprintf(w, " Maximum CPU time of a job: %7.1f      Minimum CPU time of a job: %7.1f\n", a.cpu.most, a.cpu.least)
	fmt.Fprintf(w, " Total wait time in queues: %7.1f\n Average wait time in queue: %6.1f\n", a.wait.sum, a.wait.mean())
	fmt.Fprintf(w, " Maximum wait time in queue: %6.1f      Minimum wait time in queue: %6.1f\n", a.wait.most,
		a.wait.least)
	fmt.Fprintf(w, " Average turnaround time: %9.0f (seconds/job)\n", a.turnaround.mean())
	fmt.Fprintf(w, " Maximum turnaround time: %9.0f      Minimum turnaround time: %9.0f\n", a.turnaround.most,
		a.turnaround.least)
}
