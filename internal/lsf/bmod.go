package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
)

func bmod(c *invocation) error {
	var change submit.Change
	operands, err := c.parse(change.Options())
	if _, quiet := errors.AsType[status](err); quiet {
		return err
	} else if err != nil {
		return fmt.Errorf("%s Job not modified.", sentence(err))
	}
	var request api.JobChange
	var all bool
	if request.Jobs, all, err = parseJobRefs(operands); err != nil {
		return err
	} else if all || len(request.Jobs) == 0 {
		return fmt.Errorf("Job ID must be specified.\nUsage: %s", c.usage)
	}
	if change.IsIdle() {
		c.notes = append(c.notes, change.Warnings()...)
		return nil
	}
	results, err := c.change(&change, request)
	if err != nil {
		return fmt.Errorf("%s Job not modified.", sentence(change.Blame(err)))
	}
	for _, result := range results {
		if result.Error != nil {
			c.warnf("%s: %s Job not modified.", result.Job, sentence(result.Error))
			err = status(failure)
		} else {
			c.printf("Parameters of job <%s> are being changed", result.Job)
		}
	}
	c.noteWarnings(results)
	c.noteOwnUnit()
	return err
}

// noteWarnings gives each once, however many jobs it is about.
func (c *invocation) noteWarnings(results []changed) {
	said := map[string]bool{}
	for _, result := range results {
		for _, warning := range result.Warnings {
			if !said[warning] {
				said[warning] = true
				c.notef("%s", warning)
			}
		}
	}
}

func bswitch(c *invocation) error {
	var which api.JobChange
	operands, err := c.parse(targetOptions(&which.JobFilter))
	if err != nil {
		return err
	} else if len(operands) == 0 {
		return fmt.Errorf("The destination queue name must be specified.\nUsage: %s", c.usage)
	}
	if which.Latest, _, err = chooseJobs(&which.JobFilter, operands[1:]); err != nil {
		return err
	}
	which.All = len(which.Jobs) == 0 && !which.Latest
	change, err := submit.SwitchTo(operands[0])
	if err != nil {
		return err
	}
	results, err := c.change(change, which)
	if err != nil {
		return err
	} else if len(results) == 0 {
		return noTargets(which.JobFilter, "No matching job found")
	}
	c.noteWarnings(results)
	for _, result := range results {
		err = cmp.Or(c.reportJobs([]api.JobResult{result.JobResult}, func(job api.JobRef) {
			c.printf("Job <%s> is switched to queue <%s>", job, strings.Join(result.queues, " "))
		}), err)
	}
	return err
}

func btop(c *invocation) error { return c.move(+1, "top") }

func bbot(c *invocation) error { return c.move(-1, "bottom") }

func (c *invocation) move(sign int, end string) error {
	operands, err := c.parse(nil)
	if err != nil {
		return err
	} else if len(operands) == 0 || len(operands) > 2 {
		return fmt.Errorf("Job ID must be specified.\nUsage: %s", c.usage)
	}
	move := api.JobMove{}
	position := uint64(1)
	if err := move.Job.UnmarshalText([]byte(operands[0])); err != nil {
		return err
	} else if len(operands) == 2 {
		position, err = strconv.ParseUint(operands[1], 10, 31)
		if err != nil || position == 0 {
			return fmt.Errorf("%s: The position must be a positive integer", operands[1])
		}
	}
	move.Position = sign * int(position)
	switch result, err := c.client.Move(c, move); {
	case err != nil:
		return err
	case result.Error != nil:
		return fmt.Errorf("%s: %w", move.Job, result.Error)
	}
	c.warnf("Job <%s> has been moved to position %d from %s.", move.Job, position, end)
	return nil
}

// esubs has the user's LSB_ESUB_METHOD add to the site's, which it must not take away.
func (c *invocation) esubs() submit.Site {
	return submit.Site{
		Dir:       c.siteSetting("LSF_SERVERDIR"),
		Mandatory: c.siteSetting("LSB_ESUB_METHOD") + " " + os.Getenv("LSB_ESUB_METHOD"),
		Unit:      c.unitOfLimits(),
		UsageUnit: c.siteSetting("LSF_UNIT_FOR_LIMITS"),
		Command:   c.name,
		EnvDir:    c.siteSetting("LSF_ENVDIR"),
		Messages:  c.stderr,
	}
}

// userName asks the daemon, which knows the users of LDAP too.
func (c *invocation) userName() (string, error) {
	users, err := c.client.Users(c)
	if err != nil || len(users) == 0 {
		return "", err
	}
	return users[0].Name, nil
}

// changed is how a change to one job has gone, and which queues it named after the esubs.
type changed struct {
	api.JobResult
	queues []string
}

// change has the site's esubs look at a change for each job that which selects, and then makes it.
func (c *invocation) change(change *submit.Change, which api.JobChange) ([]changed, error) {
	site := c.esubs()
	if !site.HasEsubs() && change.Request().To.Esubs == "" {
		return c.sendChange(change, which)
	}
	jobs, err := c.jobsToChange(which)
	if err != nil {
		return nil, err
	}
	var all []changed
	for _, job := range jobs {
		vetted := change
		var refusal error
		if job.Job != nil { // of the others, the master says what has become of them
			vetted, refusal = site.RunEsubsOnChange(change, job.Job)
		}
		var results []changed
		if refusal == nil {
			results, refusal = c.sendChangeTo(vetted, job)
		}
		if refusal != nil {
			result := api.JobResult{Job: job.ref, Error: api.Errorf(api.BadRequest, "%v", refusal)}
			results = []changed{{JobResult: result}}
		}
		all = append(all, results...)
	}
	return all, nil
}

func (c *invocation) sendChange(change *submit.Change, which api.JobChange) (all []changed, err error) {
	request := change.Request()
	request.JobFilter = which.JobFilter
	request.All = which.All
	request.Latest = which.Latest
	results, err := c.client.Change(c, request)
	for _, result := range results {
		result.Warnings = append(result.Warnings, change.Warnings()...)
		all = append(all, changed{result, request.To.Queues})
	}
	return all, err
}

// sendChangeTo names the elements that the filter has selected, since the master lets an id override a filter.
func (c *invocation) sendChangeTo(change *submit.Change, job target) ([]changed, error) {
	ref := job.ref
	for _, index := range slices.Sorted(slices.Values(job.selected)) {
		ref.Elements = ref.Elements.Append(index)
	}
	results, err := c.sendChange(change, api.JobChange{JobFilter: api.JobFilter{Jobs: []api.JobRef{ref}}})
	for i := range results {
		results[i].Job = job.ref
	}
	return results, err
}

// target has no Job if that has finished, or never was.
type target struct {
	*api.Job
	ref api.JobRef
	// selected are the elements that match, of an array that was not named by its id.
	selected []api.Index
}

func (c *invocation) jobsToChange(which api.JobChange) ([]target, error) {
	user, err := c.userName()
	if err != nil {
		return nil, err
	}
	jobs := map[api.JobID]*api.Job{}
	selected := map[api.JobID][]api.Index{}
	refs := slices.Clone(which.Jobs)
	err = c.client.Jobs(c, api.JobQuery{JobFilter: which.JobFilter, States: unfinished}, func(e api.Entry) error {
		if e.Job != nil && len(which.Jobs) == 0 {
			selected[e.Job.ID] = append(selected[e.Job.ID], e.Job.Indices...)
		}
		if e.Job == nil || jobs[e.Job.ID] != nil {
			return nil
		}
		job := *e.Job
		if job.User != user {
			job.Esubs = "" // or one user would choose what an administrator runs
		}
		jobs[job.ID] = &job
		if len(which.Jobs) == 0 {
			refs = append(refs, api.JobRef{ID: job.ID})
		}
		return nil
	})
	if which.Latest && len(refs) > 0 {
		refs = []api.JobRef{slices.MaxFunc(refs, func(a, b api.JobRef) int { return cmp.Compare(a.ID, b.ID) })}
	}
	targets := make([]target, len(refs))
	for i, ref := range refs {
		targets[i] = target{jobs[ref.ID], ref, selected[ref.ID]}
	}
	return targets, err
}
