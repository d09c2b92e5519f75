package launch

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/internal/sys/mail"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (r *Run) canMail() bool { return r.Settings.Execution.Mailer.Program != "" && !r.IsTaskHost }

// mailsOutput is true, as in LSF, of a job that has no other place for it and has not declined.
func (r *Run) mailsOutput() bool {
	return r.canMail() && r.keepsOutput() && !strings.EqualFold(r.Submitted("LSB_JOB_REPORT_MAIL"), "N")
}

func (r *Run) mailsReport(exit model.Exit) bool {
	return r.mailsOutput() || r.canMail() && r.Job.More().Mail.Tells(exit)
}

// MailsStart reports whether MailStart has anything to do.
func (r *Run) MailsStart() bool { return r.canMail() && r.Job.More().Mail.AtStart }

// MailStart says that the job has begun.
func (r *Run) MailStart(launch model.Launch) error {
	return r.mail(mailContent{what: "Began", text: r.origin(launch)})
}

// mailContent is a mail about the run.
type mailContent struct {
	what, text string
	// output, if set, is a file of that size, whose beginning follows the text. After that comes the postscript.
	output     string
	size       model.Bytes
	postscript string
}

func (r *Run) mail(content mailContent) error {
	mailer := r.Settings.Execution.Mailer
	message := mail.Message{Mailer: mailer, Job: r.Job, From: r.Site.Host, Subject: r.subject(content.what)}
	body := "cat"
	if content.output != "" {
		body += fmt.Sprintf("; head -c %d %s; printf %%s %s", mailer.MostOutput, text.ShellQuote(content.output),
			text.ShellQuote(content.postscript))
	}
	env := []string{
		plainPath, fmt.Sprint("LSB_JOBID=", r.ID.Job), fmt.Sprint("LSB_MAILSIZE=", (content.size+model.KB-1)/model.KB),
	}
	script := "{ " + body + "; } | " + text.ShellQuote(message.Command()...)
	return r.User.run(helper{
		script: script, env: env, input: message.Header() + content.text,
	}, reportTimeout)
}

// mailOutput mails the report with the output, and keeps the file unless the mail has all of it.
func (r *Run) mailOutput(result model.Report) (kept string, err error) {
	content := mailContent{
		what: mail.Verdict(result.Exit), text: r.report(result) + "\nThe output (if any) follows:\n\n",
	}
	if content.output, content.size, err = r.measureOutput(result.Launch); err != nil {
		return result.Launch.Output, err
	}
	if content.size > r.Settings.Execution.Mailer.MostOutput {
		content.output, err = r.KeepOutput(result.Launch, r.appendix(result))
		content.postscript = fmt.Sprintf("\n\n[The rest is over LSB_MAILSIZE_LIMIT. All of it is in %s.]\n",
			content.output)
		return content.output, cmp.Or(r.mail(content), err)
	}
	if err := r.mail(content); err != nil {
		kept, _ = r.KeepOutput(result.Launch, r.appendix(result)) // it names the file, whatever went wrong
		return kept, err
	}
	if content.output != "" {
		_, _ = r.User.ask("rm -f -- "+text.ShellQuote(content.output), "", reportTimeout) // the user has the mail
	}
	return "", nil
}

// measureOutput returns the file that the collector has left, if any, and its size.
func (r *Run) measureOutput(launch model.Launch) (file string, size model.Bytes, err error) {
	answer, err := r.User.ask(r.findOutput(launch)+`printf '%d %s' $(wc -c <"$file") "$file"`, "", reportTimeout)
	if answer == "" || err != nil {
		return "", 0, err
	}
	digits, file, _ := strings.Cut(answer, " ")
	bytes, err := strconv.ParseUint(digits, 10, 64)
	return file, model.Bytes(bytes), err
}
