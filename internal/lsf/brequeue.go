package lsf

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

func brequeue(c *invocation) error {
	var rerun api.JobRerun
	choose := func(name, help string, states ...api.State) option.Option {
		return option.Option{Name: name, Help: help, Set: func(string) error {
			rerun.States = append(rerun.States, states...)
			return nil
		}}
	}
	operands, err := c.parse(append(targetOptions(&rerun.JobFilter),
		choose("r", "those that have started, which is the default", api.Running),
		choose("e", "those that have failed", api.Exited),
		choose("d", "those that have succeeded", api.Done),
		choose("a", "all three", api.Running, api.Exited, api.Done),
		option.Flag("H", "hold them until bresume", &rerun.Held),
	))
	if err != nil {
		return err
	}
	if rerun.Latest, _, err = chooseJobs(&rerun.JobFilter, operands); err != nil {
		return err
	}
	rerun.All = len(rerun.Jobs) == 0 && !rerun.Latest
	if rerun.States == nil {
		rerun.States = []api.State{api.Running}
	}
	results, err := c.client.Rerun(c, rerun)
	if err != nil {
		return err
	} else if len(results) == 0 {
		return noTargets(rerun.JobFilter, "No matching job found")
	}
	for _, result := range results {
		c.notes = append(c.notes, result.Warnings...)
	}
	return c.reportJobs(results, func(job api.JobRef) { c.printf("Job <%s> is being requeued", job) })
}
