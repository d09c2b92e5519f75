package lsf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/task"
)

// peekPatience is how long each side waits for the other.
const peekPatience = 30 * time.Second

func bpeek(c *invocation) error {
	var query api.JobQuery
	var follow bool
	operands, err := c.parse(append(filterOptions(&query.JobFilter),
		option.Flag("f", "go on showing it until the job ends", &follow)))
	if err == nil {
		query.Jobs, _, err = parseJobRefs(operands)
	}
	query.States = unfinished
	if err != nil {
		return err
	} else if len(query.Jobs) > 1 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	job, err := c.jobToPeekAt(query)
	if err != nil && len(query.Jobs) == 1 {
		query.States = nil
		if ended, endedErr := c.jobToPeekAt(query); endedErr == nil {
			return showKeptOutput(query.Jobs[0], ended)
		}
	}
	if err != nil {
		return err
	}
	ref := api.JobRef{ID: job.ID}
	if job.Index != 0 {
		ref.Elements = ref.Elements.Append(job.Index)
	}
	if job.Redacted {
		return fmt.Errorf("Job <%s>: User permission denied", ref)
	}
	if job.Interactive != "" && job.Stdout.Path == "" && job.Stderr.Path == "" {
		return fmt.Errorf("Job <%s>: It is interactive, and its output goes to its bsub", ref)
	}
	query.Jobs = []api.JobRef{ref}
	if job, err = c.awaitLaunch(job, query, follow); err != nil {
		return err
	} else if job.Run.PID == 0 {
		return fmt.Errorf("Job <%s> : Not yet started.", ref)
	}
	conn, err := c.meet(api.Channel{Run: fmt.Sprintf("%d.%d.%d", job.ID, job.Index, job.Run.Attempt), To: api.ToOutput})
	if err == nil {
		defer conn.Close()
		err = task.Peek(conn, follow, os.Stdout)
	}
	if err != nil {
		return fmt.Errorf("Job <%s>: %w", ref, err)
	}
	return nil
}

// showKeptOutput is for a job that has ended, whose host no longer serves its output.
func showKeptOutput(ref api.JobRef, job jobview.Row) error {
	if job.KeptOutput == "" {
		return fmt.Errorf("Job <%s>: Job has already finished", ref)
	}
	file, err := os.Open(string(job.KeptOutput))
	if err != nil {
		return fmt.Errorf("Job <%s>: Its output was kept by host %s: %w", ref, job.Run.Host, err)
	}
	defer file.Close()
	fmt.Println("<< output from stdout >>")
	_, err = io.Copy(os.Stdout, file)
	return err
}

// awaitLaunch gives a job that has a host a moment to begin its command or, if patient, as
// long as its pre-execution takes.
func (c *invocation) awaitLaunch(job jobview.Row, query api.JobQuery, patient bool) (_ jobview.Row, err error) {
	const longestPause = time.Second
	for pause := 10 * time.Millisecond; err == nil && job.Run.Host != "" && job.Run.PID == 0 &&
		(patient || pause < longestPause); {
		time.Sleep(pause)
		pause = min(2*pause, longestPause)
		job, err = c.jobToPeekAt(query)
	}
	return job, err
}

// jobToPeekAt returns the latest that has started, or else the latest.
func (c *invocation) jobToPeekAt(query api.JobQuery) (chosen jobview.Row, err error) {
	err = c.client.Jobs(c, query, func(e api.Entry) error {
		if j := e.Job; j != nil &&
			(chosen.Job == nil || j.ID > chosen.ID && (j.Run.Host != "" || chosen.Run.Host == "")) {
			chosen = jobview.Rows(j)[0]
		}
		return nil
	})
	switch {
	case err != nil || chosen.Job != nil:
		return chosen, err
	case len(query.Jobs) > 0:
		return chosen, fmt.Errorf("Job <%s> is not found", query.Jobs[0])
	}
	return chosen, errors.New("No unfinished job found")
}

func (c *invocation) meet(channel api.Channel) (io.ReadWriteCloser, error) {
	ctx, giveUp := context.WithCancelCause(c)
	defer time.AfterFunc(peekPatience, func() { giveUp(errors.New("Its host does not answer")) }).Stop()
	conn, err := c.client.OpenChannel(ctx, channel)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return conn, err
}

// servePeek runs on the job's host, as its user. Its arguments are the two files, and its input ends when the job does.
func servePeek(c *invocation) error {
	if len(c.args) != 2 {
		return errors.New("peek is for a host to run")
	}
	conn, err := c.meet(api.Channel{Run: os.Getenv(api.RunVariable), To: api.ToOutput, Accept: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	over := make(chan struct{})
	go func() {
		defer close(over)
		_, _ = io.Copy(io.Discard, os.Stdin) // however it ends
	}()
	return task.ShowFiles(conn, c.args[0], c.args[1], over)
}
