package jobview

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// Scope is what bacct was asked about. A list of names is empty for all.
type Scope struct {
	Users, Projects, Hosts, Queues, ServiceClasses string
	Applications, LicenseProjects, Reservations    string
	States                                         []api.State
	Submitted, Dispatched, Ended                   api.Interval
}

// Print prints the preamble, which clients count on and skip.
func (s Scope) Print(w io.Writer) {
	named := func(verb, things, names string) {
		if names != "" {
			fmt.Fprintf(w, "  - %s %s %s,\n", verb, things, text.Printable(names))
		}
	}
	namedOrAll := func(verb, things, names string) {
		if names == "" {
			fmt.Fprintf(w, "  - %s all %s.\n", verb, things)
		}
		named(verb, things, names)
	}
	fmt.Fprint(w, "\nAccounting information about jobs that are:\n")
	namedOrAll("submitted by", "users", s.Users)
	namedOrAll("accounted on", "projects", s.Projects)
	fmt.Fprintf(w, "  - %s\n", s.ends())
	printInterval(w, "completed", s.Ended)
	printInterval(w, "dispatched", s.Dispatched)
	printInterval(w, "submitted", s.Submitted)
	namedOrAll("executed on", "hosts", s.Hosts)
	namedOrAll("submitted to", "queues", s.Queues)
	namedOrAll("accounted on", "service classes", s.ServiceClasses)
	named("submitted with", "application profiles", s.Applications)
	named("accounted on", "license projects", s.LicenseProjects)
	named("submitted to", "advance reservations", s.Reservations)
}

func (s Scope) ends() string {
	switch done, exited := slices.Contains(s.States, api.Done), slices.Contains(s.States, api.Exited); {
	case done == exited:
		return "completed normally or exited"
	case done:
		return "completed normally"
	}
	return "exited"
}

func printInterval(w io.Writer, verb string, i api.Interval) {
	from, to := i.From.Local().Format(time.ANSIC), i.To.Local().Format(time.ANSIC)
	switch {
	case !i.From.IsZero() && !i.To.IsZero():
		fmt.Fprintf(w, "  - %s between  %s\n%18s,and   %s\n", verb, from, "", to)
	case !i.From.IsZero():
		fmt.Fprintf(w, "  - %s since  %s\n", verb, from)
	case !i.To.IsZero():
		fmt.Fprintf(w, "  - %s before  %s\n", verb, to)
	}
}

// PrintSummary prints LSF's lines, and then our own. Those avoid the words "Total number", which scripts look for.
func PrintSummary(w io.Writer, a api.Accounting) {
	line := func(format string, args ...any) { fmt.Fprintf(w, " "+format+"\n", args...) }
	fmt.Fprintf(w, "%s\n\nSUMMARY:      ( time unit: second )\n", separator)
	line("Total number of done jobs: %7d      Total number of exited jobs: %5d", a.Done, a.Exited)
	line("Total CPU time consumed: %9.1f      Average CPU time consumed: %7.1f", a.CPU.Total, a.CPU.Mean)
	line("Maximum CPU time of a job: %7.1f      Minimum CPU time of a job: %7.1f", a.CPU.Max, a.CPU.Min)
	line("Total wait time in queues: %7.1f", a.Wait.Total)
	line("Average wait time in queue: %6.1f", a.Wait.Mean)
	line("Maximum wait time in queue: %6.1f      Minimum wait time in queue: %6.1f", a.Wait.Max, a.Wait.Min)
	line("Average turnaround time: %9.0f (seconds/job)", a.Turnaround.Mean)
	line("Maximum turnaround time: %9.0f      Minimum turnaround time: %9.0f", a.Turnaround.Max, a.Turnaround.Min)
	line("Average hog factor of a job: %5.2f ( cpu time / turnaround time )", a.Hog.Mean)
	line("Maximum hog factor of a job: %5.2f      Minimum hog factor of a job: %5.2f", a.Hog.Max, a.Hog.Min)
	line("Average expansion factor of a job:  %.2f ( turnaround time / run time )", a.Expansion.Mean)
	line("Maximum expansion factor of a job:  %.2f", a.Expansion.Max)
	line("Minimum expansion factor of a job:  %.2f", a.Expansion.Min)
	line("Total Run time consumed: %9.0f      Average Run time consumed: %7.0f", a.Ran.Total, a.Ran.Mean)
	line("Maximum Run time of a job: %7.0f      Minimum Run time of a job: %7.0f", a.Ran.Max, a.Ran.Min)
	// As in LSF, one job has no throughput.
	if hours := a.LastEnd.Sub(a.FirstEnd).Hours(); hours > 0 {
		line("Total throughput: %16.2f (jobs/hour)  during %7.2f hours", float64(a.Done+a.Exited)/hours, hours)
		line("Beginning time: %18s      Ending time: %21s", shortTime(a.FirstEnd), shortTime(a.LastEnd))
	}
	line("Jobs that never started: %9d", a.NeverStarted)
	if a.Elsewhere > 0 {
		line("Jobs that ended elsewhere: %7d ( their part is in the CPU and run times )", a.Elsewhere)
	}
}
