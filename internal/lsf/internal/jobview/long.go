package jobview

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// Long is the layout of bjobs -l.
type Long struct {
	// Year adds that to each date.
	Year bool
	// Unwrapped is -UF.
	Unwrapped bool
	// Home is the reader's, shown as $HOME.
	Home string
}

// Print implements Layout.
func (l Long) Print(w io.Writer, r Row, first bool) {
	l.heading(w, r, first)
	PrintLimits(w, r.Limits)
	if r.Requeued != "" && r.Run.Host != "" {
		fmt.Fprintf(w, "\n REQUEUED:\n %s;\n", r.Requeued.Describe())
	}
	if run := r.Run; run.Host != "" {
		text := fmt.Sprintf("Started %d Task(s) on Host(s) <%s>, Allocated %[1]d Slot(s) on Host(s) <%[2]s>", run.Slots,
			r.hosts("> <"))
		if run.Dir != "" {
			text += fmt.Sprintf(", Execution Home <%s>, Execution CWD <%s>", run.Home, run.Dir)
		}
		var given facts
		given.add("Allocated GPUs", r.gpus())
		given.add("Reserved Resources", Amounts(run.Reserved))
		l.event(w, run.StartedAt, strings.Join(append([]string{text}, given...), ", ")+";")
	}
	l.outcome(w, r)
	if r.PreemptedBy.ID != 0 {
		fmt.Fprintf(w, "\n PREEMPTED BY:\n %s;\n", text.Printable(describePreemptor(r.PreemptedBy)))
	}
	r.printReasons(w)
	r.printEstimation(w)
	if r.Run.MaxMemory > 0 {
		memory := "MAX MEM: " + megabytes(r.Run.MaxMemory) + ";"
		if r.Run.AverageMemory > 0 { // older history has none
			memory += "  AVG MEM: " + megabytes(r.Run.AverageMemory)
		}
		fmt.Fprintf(w, "\n MEMORY USAGE:\n %s\n", memory)
	}
	r.printWaste(w)
	if fate := r.outputFate(); fate != "" {
		fmt.Fprintf(w, "\n OUTPUT:\n %s;\n", text.Printable(fate))
	}
	fmt.Fprint(w, "\n SCHEDULING PARAMETERS:\n"+LoadThresholds(nil)+"\n")
}

// outputFate says what becomes of the output of a job that has named no file for it.
func (r Row) outputFate() string {
	// Until it has its lasting name, the file's ends in ".pid" and a number.
	switch {
	case r.KeptOutput != "" && !strings.Contains(path.Base(string(r.KeptOutput)), ".pid"):
		return fmt.Sprintf("Kept in <%s>", r.KeptOutput)
	case r.KeptOutput != "" && r.State.Finished():
		return fmt.Sprintf("Kept in <%s>, or in <%s> once its host has cleared up", r.KeptOutput, r.outputName())
	case r.Redacted || r.Stdout.Path != "" || r.Interactive != "" || r.State.Finished():
		return ""
	}
	fate := fmt.Sprintf("kept as <%s> when the job ends", r.outputName())
	if r.OutputMailed {
		fate = "sent by mail when the job ends"
	}
	if r.KeptOutput != "" {
		return fmt.Sprintf("Written to <%s>, and %s", r.KeptOutput, fate)
	}
	return "Any is " + fate + ", since no file was named with -o"
}

func (r Row) outputName() string {
	if r.Index == 0 {
		return fmt.Sprintf("%d.out", r.ID)
	}
	return fmt.Sprintf("%d.%d.out", r.ID, r.Index)
}

// PrintArray prints an entry of bjobs -A -l.
func (l Long) PrintArray(w io.Writer, a *api.ArraySummary, first bool) {
	job := a.Job
	job.Name += api.Text(job.Array)
	for _, state := range [...]api.State{
		api.Done, api.Exited, api.Held, api.Suspended, api.Paused, api.Pending, api.Unknown, api.Running,
	} {
		if a.Counts[state] > 0 {
			job.State = state // the liveliest
		}
	}
	l.heading(w, Row{Job: &job}, first)
	fmt.Fprintf(w, "\n COUNTERS:\n NJOBS PEND DONE  RUN EXIT SSUSP USUSP PSUSP\n %s\n", counters(a))
	Row{Job: &job}.printEstimation(w)
	fmt.Fprintln(w)
}

// facts is a list such as "Job <7>, User <ana>".
type facts []string

func (f *facts) add(label string, value any) {
	if text := fmt.Sprint(value); text != "" {
		*f = append(*f, label+" <"+text+">")
	}
}

func (f *facts) flag(label string, holds bool) {
	if holds {
		*f = append(*f, label)
	}
}

var separator = strings.Repeat("-", 78)

const longTime = "Mon Jan _2 15:04:05"

func (l Long) heading(w io.Writer, r Row, first bool) {
	l.title(w, r, first, true)
	l.submission(w, r, "")
}

func (l Long) title(w io.Writer, r Row, first, withStatus bool) {
	if !first {
		fmt.Fprintln(w, separator)
	}
	var job facts
	job.add("Job", r.withIndex(fmt.Sprint(r.ID)))
	if r.Name != "" {
		job.add("Job Name", r.name())
	}
	job.add("User", r.User)
	job.add("Project", r.Project)
	job.add("License Project", r.LicenseProject)
	job.add("User Group", r.Group)
	job.add("Application", r.Application)
	job.add("Job Group", r.JobGroup)
	job.add("Service Class", r.ServiceClass)
	if withStatus {
		job.add("Status", r.State)
		job.add("Queue", r.Queue)
	}
	job.flag("Interactive mode", r.Interactive == api.ByPipes)
	job.flag("Interactive pseudo-terminal mode", r.Interactive == api.ByTerminal)
	if r.Priority != 0 {
		job.add("Job Priority", r.Priority)
	}
	job.add("Command", r.Command)
	job.add("Job Description", r.Description)
	fmt.Fprintln(w)
	l.line(w, strings.Join(job, ", "))
}

func (l Long) submission(w io.Writer, r Row, queue string) {
	var submitted facts
	submitted.add("Submitted from host", r.SubmitHost)
	submitted.add("to Queue", queue)
	submitted.add("CWD", l.belowHome(string(r.SubmitDir)))
	submitted.add("Specified CWD", r.WorkDir)
	submitted.add("Output Directory", r.OutputDir)
	submitted.add("Unix Group", r.UnixGroup)
	submitted.add("Input File", r.Input)
	submitted.add(fileLabel("Output File", r.Stdout), r.Stdout.Path)
	submitted.add(fileLabel("Error File", r.Stderr), r.Stderr.Path)
	switch {
	case r.WholeHosts:
		submitted = append(submitted, fmt.Sprintf("%d Whole Host(s)", r.MinSlots))
	case r.MaxSlots > r.MinSlots:
		submitted = append(submitted, fmt.Sprintf("%d-%d Task(s)", r.MinSlots, r.MaxSlots))
	case r.MinSlots > 1:
		submitted = append(submitted, fmt.Sprintf("%d Task(s)", r.MinSlots))
	}
	submitted.flag("Exclusive Execution", r.Exclusive)
	submitted.add("Requested Resources", r.requirement())
	submitted.add("Requested GPU", r.GPU)
	submitted.add("Specified Hosts", r.Hosts)
	submitted.add("Reservation", r.Reservation)
	submitted.add("Dependency Condition", r.Dependency)
	if !r.BeginAt.IsZero() {
		submitted.add("Specified Start Time", r.BeginAt.Local().Format(time.ANSIC))
	}
	if !r.EndBy.IsZero() {
		submitted.add("Specified Termination Time", r.EndBy.Local().Format(time.ANSIC))
	}
	submitted.flag("Re-runnable", r.Rerunnable)
	submitted.add("Requeue Exit Values", r.RequeueCodes)
	submitted.add("Success Exit Values", r.SuccessCodes)
	submitted.flag("memory/swap limit enforced per-job/per-host", r.MemoryPerHost)
	submitted.add("Login Shell", r.LoginShell)
	submitted.add("Pre-execute Command", r.PreExec)
	submitted.add("Post-execute Command", r.PostExec)
	submitted.add("Mail", r.MailTo)
	submitted.flag("Notify when job begins", r.MailAtStart)
	submitted.flag("Notify when job ends", r.MailAtEnd && !r.MailOnlyFailure)
	submitted.flag("Notify when job exits", r.MailOnlyFailure)
	submitted.add("Warning Action", r.WarnSignal)
	submitted.add("Action Warning Time", minutes(r.WarnBefore))
	submitted.add("Estimated Run Time", minutes(r.Estimate))
	l.event(w, r.SubmittedAt, strings.Join(submitted, ", ")+";")
}

func fileLabel(label string, file api.OutputFile) string {
	if file.Overwrite {
		return label + " (overwrite)"
	}
	return label
}

func (l Long) belowHome(dir string) string {
	if rest, below := strings.CutPrefix(dir, l.Home); below && len(l.Home) > 1 && (rest == "" || rest[0] == '/') {
		return "$HOME" + rest
	}
	return dir
}

func (l Long) outcome(w io.Writer, r Row) {
	cpu := fmt.Sprintf("The CPU time used is %.1f seconds.", r.Run.CPU.Seconds())
	switch {
	case r.State == api.Done:
		l.event(w, r.End.At, "Done successfully. "+cpu)
	case r.End.ExitCode != nil:
		l.event(w, r.End.At, fmt.Sprintf("Exited with exit code %d. %s", *r.End.ExitCode, cpu))
	case r.State == api.Exited:
		l.event(w, r.End.At, "Exited.")
	case r.Run.MaxMemory > 0:
		l.event(w, time.Now(), fmt.Sprintf("Resource usage collected. %s MEM: %s; SWAP: %s;", cpu,
			megabytes(r.memory()), r.swap()))
	}
	if r.State == api.Exited {
		l.event(w, r.End.At, strings.TrimSuffix("Completed <exit>; "+r.exitReason(), "; ")+".")
	}
	if r.End.Detail != "" && (r.End.Reason == "" || r.State == api.Done) {
		l.event(w, r.End.At, string(r.End.Detail)+".")
	}
}

func (l Long) date(at time.Time) string { return at.Local().Format(longTime + onlyIf(l.Year, " 2006")) }

func (l Long) event(w io.Writer, at time.Time, text string) {
	l.line(w, l.date(at)+": "+text)
}

// line wraps at 79 columns, in mid-word, and goes on behind 21 blanks.
func (l Long) line(w io.Writer, rest string) {
	const width, indent = 79, 21
	rest = text.Printable(rest)
	for room := width; !l.Unwrapped && tabular.Head(rest, room) != rest; room = width - indent {
		part := tabular.Head(rest, room)
		fmt.Fprintf(w, "%s\n%*s", part, indent, "")
		rest = rest[len(part):]
	}
	fmt.Fprintln(w, rest)
}

func (r Row) printReasons(w io.Writer) {
	if reasons := r.reasons(); len(reasons) > 0 {
		title := " PENDING REASONS:"
		switch r.State {
		case api.Suspended, api.Paused:
			title = "\n SUSPENDING REASONS:"
		case api.Unknown:
			title = "\n STATUS UNKNOWN:"
		}
		fmt.Fprintf(w, "%s\n %s\n", title, strings.Join(reasons, "\n "))
	}
}

func describePreemptor(p api.Preemptor) string {
	return fmt.Sprintf("Job <%d>, User <%s>, Queue <%s>", p.ID, p.User, p.Queue)
}
