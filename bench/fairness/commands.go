package fairness

import (
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// command is something that a job's owner asks of the core.
type command func(core *scheduler.Cluster, owner model.Actor, job model.Target) error

func brequeue(core *scheduler.Cluster, owner model.Actor, job model.Target) error {
	return core.Control(owner, job, model.Requeue)
}

func bswitch(to model.QueueName) command {
	return func(core *scheduler.Cluster, owner model.Actor, job model.Target) error {
		return core.Modify(owner, scheduler.Modification{Target: job, Queues: []model.QueueName{to}, Amend: amend})
	}
}

func bmodG(group model.GroupName) command { return bmod(func(j *model.Job) { j.Group = group }) }
func bmodP(project string) command        { return bmod(func(j *model.Job) { j.Project = project }) }
func bmodW(limit time.Duration) command   { return bmod(func(j *model.Job) { j.Limits.Run = limit }) }

func bmodWeWn(estimate time.Duration) command {
	return bmod(func(j *model.Job) {
		j.Extras = &model.Extras{Estimate: estimate}
		j.Limits.Run = 0
	})
}

func bmod(change func(*model.Job)) command {
	return func(core *scheduler.Cluster, owner model.Actor, job model.Target) error {
		return core.Modify(owner, scheduler.Modification{Target: job, Amend: amend, Edit: func(j *model.Job) error {
			change(j)
			return nil
		}})
	}
}

// amend lets the options above change in a job that has started, as the master does.
func amend(j, from *model.Job) {
	j.Group = from.Group
	j.Project = from.Project
	j.Limits.Run = from.Limits.Run
	j.Extras = from.Extras
}
