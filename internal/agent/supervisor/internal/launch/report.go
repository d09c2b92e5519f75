package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/appender"
	"github.com/scoria-sched/scoria/internal/sys/mail"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// reportTimeout bounds how long a hung file server keeps an ended job's slots.
const reportTimeout = time.Minute

var rule = strings.Repeat("-", 60)

// Deliver sends the output and the job report of a run that has begun and ended where they belong.
// It returns where the output is kept, as in a model.Exit, and with an error a notice for the job's user.
func (r *Run) Deliver(result model.Report) (kept string, err error) {
	hasFile, collectErr := r.EndCollection()
	// The master has told the user of a run that it no longer counts.
	mails := r.mailsReport(result.Exit) && !result.Exit.Reason.Abandons()
	if mails && r.mailsOutput() {
		kept, err = r.mailOutput(result)
		return kept, cmp.Or(collectErr, mailFailure(err, "so any output is kept in a file"))
	}
	if mails {
		err = r.mail(mailContent{what: mail.Verdict(result.Exit), text: r.report(result)})
		err = mailFailure(err, "so the job report is with the output")
	}
	var appendix string
	if (!mails || err != nil) && (hasFile || r.namesOutputFile()) {
		appendix = r.appendix(result)
	}
	var fileErr error
	if hasFile {
		kept, fileErr = r.KeepOutput(result.Launch, appendix)
	} else if appendix != "" {
		fileErr = r.appendToOutput(result.Launch, appendix)
	}
	return kept, cmp.Or(collectErr, fileErr, err)
}

func mailFailure(cause error, consequence string) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("LSB_MAILPROG failed (%w), %s", cause, consequence)
}

func (r *Run) namesOutputFile() bool {
	path := r.named(r.Job.Stdout).Path
	return path != "" && path != os.DevNull
}

func (r *Run) appendToOutput(launch model.Launch, text string) error {
	// An absolute path is good even if the job has removed its directory.
	path := absolute(launch.Dir, r.expandFile(r.Job.Stdout.Path))
	report := appender.Report{Path: path, NameInFolder: fileName(r.ID, "out"), Text: text}
	err := r.Appenders.Append(r.User.Credential, report, reportTimeout)
	if errors.Is(err, appender.ErrDeclined) {
		script := r.setUmask() + "; " + r.locate(path, "out") + `; exec cat >>"$1"`
		err = r.User.run(helper{script: script, env: []string{plainPath}, input: text}, reportTimeout)
	}
	if err != nil {
		return fmt.Errorf("the job report could not be added to the output file (%w)", err)
	}
	return nil
}

// appendix is the job report in the form that LSF gives it when output is written as it comes.
func (r *Run) appendix(result model.Report) string {
	text := fmt.Sprintf("\n%s\nSender: LSF System <lsfadmin@%s>\nSubject: %s\n\n%s\nThe output (if any) is above "+
		"this job summary.\n\n",
		rule, r.Site.Host, r.subject(mail.Verdict(result.Exit)), r.report(result))
	if stderr := r.Job.Stderr.Path; stderr != "" && stderr != r.Job.Stdout.Path {
		text += fmt.Sprintf("\n\nPS:\n\nRead file <%s> for stderr output of this job.\n\n",
			oneLine(r.expandFile(stderr)))
	}
	return text
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ").Replace

func date(t model.Time) string { return t.Std().Format(time.ANSIC) }

func (r *Run) subject(what string) string {
	return mail.Subject(r.Job, r.element(), r.Settings.Cluster, what)
}

// origin says where the job came from, and where it has begun.
func (r *Run) origin(launch model.Launch) string {
	job := r.Job
	cluster := r.Settings.Cluster
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line("Job <%s> was submitted from host <%s> by user <%s> in cluster <%s> at %s", oneLine(r.title()), job.SubmitHost,
		job.User, cluster, date(job.SubmittedAt))
	for i, part := range r.parts() {
		if host := strings.TrimPrefix(fmt.Sprintf("%d*%s", part.Slots, part.Host), "1*"); i == 0 {
			line("Job was executed on host(s) <%s>, in queue <%s>, as user <%s> in cluster <%s> at %s", host, job.Queue,
				job.User, cluster, date(launch.At))
		} else {
			line("%28s<%s>", "", host)
		}
	}
	line("<%s> was used as the home directory.", launch.Home)
	line("<%s> was used as the working directory.", oneLine(launch.Dir))
	line("Started at %s", date(launch.At))
	return b.String()
}

func (r *Run) report(result model.Report) string {
	job := r.Job
	launch := result.Launch
	exit := result.Exit
	input := job.Command
	if r.Script != nil {
		input = string(r.Script)
	}
	verdict := "Successfully completed."
	if !exit.Succeeded() {
		verdict = fmt.Sprintf("Exited with exit code %d.", exit.Code)
	}
	if exit.Reason != model.EndedByItself {
		verdict = api.EndReason(exit.Reason.String()).Describe() + ".\n" + verdict
	}

	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	row := func(name, value string) { line("    %-45s%s", name+" :", value) }
	line("%sTerminated at %s\nResults reported at %s\n", r.origin(launch), date(exit.At),
		date(model.TimeOf(time.Now())))
	line("Your job looked like:\n\n%s\n# LSBATCH: User input\n%s\n%s\n", rule, strings.TrimSuffix(input, "\n"), rule)
	line("%s\n\nResource usage summary:\n", verdict)
	row("CPU time", fmt.Sprintf("%.2f sec.", result.Usage.CPU.Seconds()))
	row("Max Memory", megabytes(result.Usage.MaxMemory))
	row("Average Memory", megabytes(result.Usage.AverageMemory))
	requested, delta := r.requestedMemory(result.Usage.MaxMemory)
	row("Total Requested Memory", requested)
	row("Delta Memory", delta)
	row("Max Swap", megabytes(result.Usage.MaxSwap))
	row("Max Processes", "-")
	row("Max Threads", "-")
	row("Run time", fmt.Sprintf("%.0f sec.", r.ran(result).Seconds()))
	row("Turnaround time", fmt.Sprintf("%.0f sec.", max(0, exit.At.Sub(job.SubmittedAt)).Seconds()))
	for _, more := range r.wasteRows(result) {
		row(more[0], more[1])
	}
	return b.String()
}

func megabytes(amount model.Bytes) string {
	if amount == 0 {
		return "-"
	}
	return fmt.Sprintf("%d MB", max(1, amount/model.MB))
}
