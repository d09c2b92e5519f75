package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
)

func bkill(c *invocation) error {
	control := api.JobControl{Action: api.Kill}
	choose := func(action api.JobAction) func(string) error {
		return func(string) error {
			if control.Action != api.Kill && control.Action != action {
				return errors.New("Only one of -s, -r and -d can be used")
			}
			control.Action = action
			return nil
		}
	}
	return c.control(&control, option.Table{
		{Name: "d", Help: "record a job that has started as DONE", Set: choose(api.Finish)},
		{Name: "s", Value: "SIGNAL", Help: "send this signal, by name or number, in place of INT, TERM and KILL",
			Set: func(text string) error {
				earlier := control.Signal
				err := cmp.Or(choose(api.Signal)(""), submit.ParseSignal(text, &control.Signal))
				if err == nil && earlier != "" && earlier != control.Signal {
					return errors.New("Only one signal can be sent at a time")
				}
				return err
			}},
		{Name: "r", Help: "kill at once, and free the slots without waiting for the host", Set: choose(api.Remove)},
		{Name: "l", Help: "list the signals", Set: func(string) error {
			c.printf("%s", strings.Join(api.Signals(), " "))
			return status(0)
		}},
		option.Text("C", "REASON", "say why; bhist -l shows it", &control.Comment),
		option.Flag("b", "kill in bulk, as is always done", new(bool)),
		{Name: "stat", Value: "run|pend|susp", Help: "all that match and are in this state",
			Set: func(text string) error {
				if killStates[text] == nil {
					return fmt.Errorf("-stat: %q is not run, pend or susp", text)
				}
				control.OnlyStates = append(control.OnlyStates, killStates[text]...)
				return nil
			}},
	})
}

var killStates = map[string][]api.State{
	"run": {api.Running, api.Unknown}, "pend": {api.Pending}, "susp": {api.Held, api.Suspended, api.Paused},
}

func bstop(c *invocation) error { return c.control(&api.JobControl{Action: api.Stop}, nil) }

func bresume(c *invocation) error { return c.control(&api.JobControl{Action: api.Resume}, nil) }

var participles = map[api.JobAction]string{
	api.Kill: "terminated", api.Finish: "terminated", api.Remove: "terminated", api.Stop: "stopped",
	api.Resume: "resumed", api.Signal: "signaled",
}

func (c *invocation) control(control *api.JobControl, own option.Table) error {
	operands, err := c.parse(append(targetOptions(&control.JobFilter), own...))
	if err != nil {
		return err
	}
	// -stat needs no 0, but an empty "$ID" must not come to mean all.
	if control.OnlyStates != nil && len(operands) == 0 && !slices.Contains(c.args, "") {
		operands = []string{"0"}
	}
	var all bool
	if control.Latest, all, err = chooseJobs(&control.JobFilter, operands); err != nil {
		return err
	}
	control.All = len(control.Jobs) == 0 && !control.Latest
	results, err := c.client.Control(c, *control)
	switch {
	case err != nil:
		return err
	case len(results) == 0 && all && control.Name == "" && control.Action != api.Resume && control.OnlyStates == nil:
		return noTargets(control.JobFilter, "No unfinished job found")
	case len(results) == 0:
		return noTargets(control.JobFilter, "No matching job found")
	}
	return c.reportJobs(results, func(job api.JobRef) {
		c.printf("Job <%s> is being %s", job, participles[control.Action])
	})
}

func (c *invocation) reportJobs(results []api.JobResult, done func(api.JobRef)) (err error) {
	for _, result := range results {
		if result.Error != nil {
			c.warnf("Job <%s>: %s", result.Job, result.Error.Message)
			err = status(failure)
		} else {
			done(result.Job)
		}
	}
	return err
}
