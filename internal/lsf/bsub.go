package lsf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
)

// killedWhilePending is the exit status of bsub -K for a job that never ran.
const killedWhilePending = 126

func bsub(c *invocation) error {
	var job submit.Job
	var testOnly bool
	// It is no option of a job's, so neither a script nor a line of a pack file may have it.
	test := option.Flag("-test-only", "say when and where the job would start, and submit nothing", &testOnly)
	uses, command, err := c.withHelp(append(job.Options(), test)).Scan(c.args)
	if err == nil {
		err = submit.CheckPastedSpaces(uses)
	}
	if err == nil {
		err = option.Apply(uses)
	}
	uses = slices.DeleteFunc(uses, func(use option.Use) bool { return use.Option.Name == test.Name })
	if isSet("BSUB_CHK_RESREQ") && err == nil {
		return c.checkRequirement(job.Placement)
	}
	if err == nil {
		if len(command) == 0 && job.Pack == "" && term.IsTerminal(syscall.Stdin) {
			c.warnf("Type the job's commands, and end with Ctrl-D.")
		}
		err = job.Complete(uses, command, os.Stdin)
	}
	if err != nil {
		return notSubmitted(err)
	}
	if job.Pack != "" {
		return c.submitPack(job.Pack, testOnly)
	}
	pendTimeout, err := c.readPendTimeout(&job)
	if err != nil {
		return notSubmitted(err)
	}
	if testOnly {
		return notSubmitted(job.Blame(c.testSubmission([]*submit.Job{&job})))
	}
	accepted, err := c.submit([]*submit.Job{&job})
	switch {
	case err != nil:
		return notSubmitted(job.Blame(err))
	case job.Interactive != "":
		return c.attach(accepted[0].ID, job.Interactive, pendTimeout)
	case job.Wait:
		return c.await(accepted[0].ID)
	}
	return nil
}

// checkRequirement submits nothing.
func (c *invocation) checkRequirement(p api.Placement) error {
	_, err := c.client.Submit(c, api.Submission{CheckOnly: true, Jobs: []api.JobRequest{{Placement: p}}})
	if err == nil {
		c.printf("Resource requirement string is valid.")
	}
	return notSubmitted(err)
}

// sentence gives an error its full stop.
func sentence(err error) string {
	if text := err.Error(); strings.HasSuffix(text, "?") {
		return text
	}
	return err.Error() + "."
}

// notSubmitted does not claim it of a request that may have reached the master.
func notSubmitted(err error) error {
	switch _, quiet := errors.AsType[status](err); {
	case err == nil || quiet:
		return err
	case api.CodeOf(err) == api.Unavailable:
		return fmt.Errorf("%w. The job may or may not have been submitted; check with bjobs", err)
	default:
		return fmt.Errorf("%s Job not submitted.", sentence(err))
	}
}

func (c *invocation) submitPack(path string, testOnly bool) error {
	packed, err := submit.ReadPack(path)
	if err != nil {
		return notSubmitted(err)
	}
	jobs := make([]*submit.Job, len(packed))
	for i := range packed {
		jobs[i] = &packed[i].Job
	}
	if testOnly {
		err = c.testSubmission(jobs)
	} else {
		_, err = c.submit(jobs)
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Position > 0 && refusal.Position <= len(packed) {
		job := &packed[refusal.Position-1]
		err = fmt.Errorf("Line#%d %w", job.Line, job.Blame(err))
	}
	return notSubmitted(err)
}

// newSubmission gives the jobs their defaults, and runs the esubs.
func (c *invocation) newSubmission(jobs []*submit.Job) (api.Submission, error) {
	dir, err := os.Getwd()
	if err != nil {
		// Getwd needs to search the directory, and su often leaves users in one that they cannot.
		if dir, err = syscall.Getwd(); err != nil {
			return api.Submission{}, fmt.Errorf("Cannot tell the current directory: %w", err)
		}
	}
	umask := syscall.Umask(0)
	syscall.Umask(umask)
	environ := c.jobEnviron()
	s := api.Submission{Dir: api.Text(dir), Umask: new(uint32(umask)), Env: submit.Variables(environ)}
	site := c.esubs()
	defaults := submit.Defaults{
		Environ: environ, User: sync.OnceValues(c.userName), Project: sync.OnceValues(c.defaultProject),
	}
	for i, job := range jobs {
		var request api.JobRequest
		err = defaults.Fill(job)
		if err == nil {
			err = site.RunEsubs(job)
		}
		if err == nil {
			request, err = job.Request(environ)
		}
		if err != nil {
			return s, &api.Error{Code: api.BadRequest, Message: err.Error(), Position: i + 1}
		}
		s.Jobs = append(s.Jobs, request)
	}
	return s, nil
}

// testSubmission is bsub --test-only.
func (c *invocation) testSubmission(jobs []*submit.Job) error {
	s, err := c.newSubmission(jobs)
	if err != nil {
		return err
	}
	result, err := c.client.TestSubmission(c, s)
	if api.CodeOf(err) == api.Unavailable {
		return errors.New(err.Error()) // without its code, which would put in doubt whether a job was submitted
	} else if err != nil {
		return err
	}
	c.notes = append(c.notes, result.Warnings...)
	for i, tested := range result.Jobs {
		if tested.Queue == "" {
			c.printf("Job would be accepted.")
		} else {
			c.printf("Job would be submitted to %s <%s>.", queueKind(jobs[i]), tested.Queue)
		}
		c.printf(" Start: %s;", jobview.DescribeStart(tested.Forecast))
		c.printf(" Run time: %s;", jobview.DescribeRunTime(tested.RunTime))
		c.notes = append(c.notes, jobs[i].Warnings...)
	}
	c.noteOwnUnit()
	c.printNotes()
	return nil
}

func (c *invocation) submit(jobs []*submit.Job) ([]api.AcceptedJob, error) {
	s, err := c.newSubmission(jobs)
	if err != nil {
		return nil, err
	}
	receipt, err := c.sendSubmission(s)
	if err != nil {
		return nil, err
	}
	c.notes = append(c.notes, receipt.Warnings...)
	for i, accepted := range receipt.Jobs {
		c.announce(jobs[i], accepted)
		c.notes = append(c.notes, jobs[i].Warnings...)
	}
	c.noteOwnUnit()
	c.printNotes() // before any wait for the job
	return receipt.Jobs, nil
}

func (c *invocation) defaultProject() (string, error) {
	params, err := c.settings("lsb.params")
	return params["DEFAULT_PROJECT"], err
}

// sendSubmission counts a try of LSB_NTRIES each second, since the client's own come much faster.
func (c *invocation) sendSubmission(s api.Submission) (api.Receipt, error) {
	ctx, giveUp := context.WithCancelCause(c)
	defer giveUp(nil)
	tries := c.count("LSB_NTRIES")
	mayTell := c.flag("LSB_API_VERBOSE", true)
	c.client.Retrying = func(waited time.Duration, cause error) {
		if tries > 0 && waited >= time.Duration(tries-1)*time.Second {
			giveUp(cause)
		}
		// Not sooner: some clients take any line before the job's id for a failure.
		if waited > 5*time.Second && mayTell {
			mayTell = false
			c.warnf("%v. Still trying ...", cause)
		}
	}
	receipt, err := c.client.Submit(ctx, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return receipt, err
}

func queueKind(job *submit.Job) string {
	if job.HasDefaultQueue() {
		return "default queue"
	}
	return "queue"
}

func (c *invocation) announce(job *submit.Job, accepted api.AcceptedJob) {
	say := c.printf
	if isSet("BSUB_STDERR") {
		say = c.warnf
	}
	if !isSet("BSUB_QUIET") {
		say("Job <%d> is submitted to %s <%s>.", accepted.ID, queueKind(job), accepted.Queue)
	}
}

// await is the rest of bsub -K.
func (c *invocation) await(id api.JobID) error {
	c.progressf("<<Waiting for dispatch ...>>")
	job, err := c.client.Await(c, id, api.Dispatched)
	if err == nil && job.Run.Host != "" {
		c.progressf("<<Starting on %s>>", job.Run.Host)
	}
	if err == nil && !job.State.Finished() {
		job, err = c.client.Await(c, id, api.Finished)
	}
	if err != nil {
		return fmt.Errorf("Job <%d>: %w", id, err)
	}
	if !isSet("BSUB_QUIET2") {
		defer c.warnf("<<Job is finished>>")
	}
	return c.statusOf(job)
}

// statusOf returns what bsub ends with for a job that has finished.
func (c *invocation) statusOf(job api.Job) error {
	if end := job.End; end.Detail != "" && end.Reason != "" {
		c.warnf("Job <%d>: %s: %s", job.ID, end.Reason.Describe(), end.Detail)
	} else if end.Detail != "" {
		c.warnf("Job <%d>: %s", job.ID, end.Detail)
	}
	switch code := job.End.ExitCode; {
	case job.State == api.Done:
		return nil
	case code != nil:
		return status(max(1, *code)) // a killed job may have trapped the signal and exited with 0
	case job.Run.Host != "" && job.End.Reason != api.LaunchFailed:
		return status(failure)
	default:
		return status(killedWhilePending)
	}
}
