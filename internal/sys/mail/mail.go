// Package mail says how a message about a job is addressed and sent. Hosts and the master both send some.
package mail

import (
	"cmp"
	"fmt"
	"mime"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Message is about one job.
type Message struct {
	Mailer model.Mailer
	Job    *model.Job
	// From is the host that sends it.
	From    model.HostName
	Subject string
}

// Subject is LSF's. Elements is empty or such as "[3]", and what is a word such as "Done".
func Subject(job *model.Job, elements, cluster, what string) string {
	title := strings.NewReplacer("\n", " ", "\r", " ").Replace(job.Title())
	return fmt.Sprintf("Job %d%s: <%s%[2]s> in cluster <%[4]s> %[5]s", job.ID, elements, title, cluster, what)
}

// Verdict is that word for a job that has ended.
func Verdict(exit model.Exit) string {
	if exit.Succeeded() {
		return "Done"
	}
	return "Exited"
}

func (m Message) to() string {
	usual := strings.NewReplacer("!U", string(m.Job.User), "!H", string(m.Job.SubmitHost)).Replace(m.Mailer.To)
	return cmp.Or(m.Job.More().Mail.To, usual)
}

// Header comes before the body.
func (m Message) Header() string {
	return fmt.Sprintf("To: %s\nSubject: %s\n\n", m.to(),
		mime.QEncoding.Encode("utf-8", fmt.Sprintf("%.300s", m.Subject)))
}

// Command reads the header and the body, and calls the site's program as LSF calls sendmail.
func (m Message) Command() []string {
	// The setting is a path, whatever characters it has, or else a command with options.
	const script = `if [ -f "$0" ]; then "$0" "$@"; else eval "$0" '"$@"'; fi`
	words := []string{"/bin/sh", "-c", script, m.Mailer.Program, "-F", "LSF System", "-f", "lsfadmin@" + string(m.From)}
	for address := range strings.SplitSeq(m.to(), ",") {
		words = append(words, strings.TrimSpace(address))
	}
	return words
}
