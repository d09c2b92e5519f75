package scheduler_test

import (
	"math"
	"testing"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

func TestANewClassTakesInWaitingJobsInBoundedSteps(t *testing.T) {
	const jobs = 1200
	core := scheduler.New()
	core.Configure(parseFiles(t, "").Config)
	s := scheduler.Submission{User: "ana"}
	for range jobs {
		s.Jobs = append(s.Jobs, scheduler.NewJob{Job: new(model.Job), Elements: model.Indices(0)})
	}
	must(core.Submit(s))
	core.Configure(parseFiles(t, `-- lsb.serviceclasses --
Begin ServiceClass
NAME = chip
GOALS = [GUARANTEE]
AUTO_ATTACH = Y
End ServiceClass`).Config)
	core.Take()

	for more := true; more; {
		more = core.Schedule(math.MaxInt)
		if round, _ := core.Take(); len(round.Records) > jobs/2 {
			t.Errorf("one round has %d records", len(round.Records))
		}
	}
	requests := map[*model.Request]int{}
	views, _ := core.Query().Jobs(query.JobQuery{}, 0, math.MaxInt)
	for _, view := range views {
		requests[view.Job.Request]++
	}
	if first := views[0].Job; first.ServiceClass() != "chip" || requests[first.Request] != jobs {
		t.Errorf("the first job is in %q, and the jobs have %d requests", first.ServiceClass(), len(requests))
	}
}

func TestRemovingTheLastClassLetsItsJobsGo(t *testing.T) {
	w := newWorld(t)
	config := parseConfig(t, "")
	withClass := *config
	withClass.ServiceClasses = []model.ServiceClass{{Name: "chip", AutoAttach: true}}
	w.core.Configure(&withClass)
	id := submitHourLong(w.core, model.Job{})
	w.schedule()
	w.core.Configure(config)
	w.commit()
	restarted := w.replayed()
	restarted.Configure(config)
	for name, core := range map[string]*scheduler.Cluster{
		"the cluster": w.core, "a copy": reopened(w.core), "the next master": restarted,
	} {
		core.Schedule(math.MaxInt)
		if job, _ := core.Query().LiveJob(id); job.ServiceClass() != "" {
			t.Errorf("in %s the job is still in %q", name, job.ServiceClass())
		}
	}
}
