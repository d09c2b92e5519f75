package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/mail"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

const (
	mailTimeout = time.Minute
	// mailLifetime is how long after a job's end its mail is still tried again.
	mailLifetime = 24 * time.Hour
)

// mailer sends the mails that the store keeps, one at a time and each at least once.
type mailer struct {
	store  *storage.Store
	config func() *model.Config
	host   model.HostName
	users  nss.Resolver
	log    *slog.Logger
}

// run tries each new mail at once, so that none waits for the pauses of one that fails. It works until ctx ends.
func (m *mailer) run(ctx context.Context) error {
	pauses := retry.Doubling(time.Second, 10*time.Minute)
	var tried storage.MailID
	var again <-chan time.Time
	for {
		var err error
		tried, err = m.sendAfter(ctx, tried)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil && again == nil {
			m.log.Warn("mail could not be sent, and will be tried again", "cause", err)
			again = time.After(pauses.NextBackOff())
		} else if again == nil {
			pauses.Reset()
		}
		select {
		case <-m.store.MailAdded():
		case <-again:
			tried = storage.MailID{}
			again = nil
		case <-ctx.Done():
			return nil
		}
	}
}

// sendAfter tries all mails after the given one. It returns the last of them, and an error if any is left.
func (m *mailer) sendAfter(ctx context.Context, id storage.MailID) (_ storage.MailID, failure error) {
	for {
		next, o, err := m.store.NextMail(id)
		if err != nil || o == nil {
			return id, errors.Join(failure, err)
		}
		id = next
		switch err := m.send(ctx, o); {
		case err == nil:
		case ctx.Err() != nil:
			return id, err
		case time.Since(o.Exit.At.Std()) < mailLifetime:
			failure = fmt.Errorf("LSB_MAILPROG failed for job %d: %w", o.Job.ID, err)
			continue
		default:
			m.log.Error("LSB_MAILPROG still fails, so a mail is given up", "job", o.Job.ID, "cause", err)
		}
		if err := m.store.DropMail(id); err != nil {
			return id, err
		}
	}
}

func (m *mailer) send(ctx context.Context, o *model.Outcome) error {
	config := m.config()
	if config.Mailer.Program == "" || !o.Job.More().Mail.Tells(o.Exit) {
		return nil
	}
	subject := mail.Subject(o.Job, elementsOf(o), config.Cluster, mail.Verdict(o.Exit))
	message := mail.Message{Mailer: config.Mailer, Job: o.Job, From: m.host, Subject: subject}
	program := hook.Program{
		Args: message.Command(), Env: []string{fmt.Sprint("LSB_JOBID=", o.Job.ID)},
		Input: strings.NewReader(message.Header() + describeEnd(o, config.Cluster)),
	}
	// As on a host, the program has no more rights than the job's user, who needs no account here.
	if os.Geteuid() == 0 {
		const nobody = 65534
		account, err := m.users.Account(string(o.Job.User))
		if err != nil {
			account = nss.Account{UID: nobody, GID: nobody, Home: "/"}
		}
		program.As = &account
	}
	ctx, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	return program.Run(ctx, io.Discard)
}

// elementsOf gives those of an array in brackets, or "".
func elementsOf(o *model.Outcome) string {
	if o.Job.Array == nil {
		return ""
	} else if o.Unstarted.Empty() {
		return fmt.Sprintf("[%d]", o.Run.ID.Index)
	}
	var list api.IndexList
	for index := range o.Unstarted.All() {
		list = list.Append(api.Index(index))
	}
	return fmt.Sprintf("[%.100s]", list)
}

func describeEnd(o *model.Outcome, cluster string) string {
	job := o.Job
	date := func(t model.Time) string { return t.Std().Format(time.ANSIC) }
	var text strings.Builder
	fmt.Fprintf(&text, "Job <%d%s> was submitted from host <%s> by user <%s> in cluster <%s> at %s\n",
		job.ID, elementsOf(o), job.SubmitHost, job.User, cluster, date(job.SubmittedAt))
	if o.Run.Host == "" {
		fmt.Fprintf(&text, "It was waiting in queue <%s>.\n", job.Queue)
	} else {
		fmt.Fprintf(&text, "It was sent to host <%s> at %s\n", o.Run.Host, date(o.Run.AssignedAt))
	}
	fmt.Fprintf(&text, "Terminated at %s\n\n%s", date(o.Exit.At), api.EndReason(o.Exit.Reason.String()).Describe())
	if o.Exit.Detail != "" {
		fmt.Fprintf(&text, ": %s", o.Exit.Detail)
	}
	fmt.Fprintln(&text, ".")
	if o.Exit.Output != "" {
		fmt.Fprintf(&text, "Its output was going to <%s>.\n", o.Exit.Output)
	}
	return text.String()
}
