package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestAUserHasOnlySoManyKindsOfJob(t *testing.T) {
	core := scheduler.New()
	core.Configure(fairQueue())
	submit := func(user model.UserName, from, to int) error {
		s := scheduler.Submission{User: user}
		for seconds := from; seconds <= to; seconds++ {
			n := namedJob("", "")
			n.Job.Limits.Run = time.Duration(seconds) * time.Second
			n.Held = true
			s.Jobs = append(s.Jobs, n)
		}
		_, err := core.Submit(s)
		return err
	}
	must(0, submit("ana", 1, jobs.MaxKinds))
	must(0, submit("ana", 1, 1))
	must(0, submit("bo", jobs.MaxKinds+1, jobs.MaxKinds+1))
	if err := submit("ana", jobs.MaxKinds+1, jobs.MaxKinds+1); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("one more kind gives %v", err)
	}
	err := core.Modify(ana, scheduler.Modification{Target: model.Target{Job: 1}, Edit: func(j *model.Job) error {
		j.Limits.Run = time.Millisecond
		return nil
	}})
	if api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("a change to one more kind gives %v", err)
	}
	must(0, core.Control(ana, model.Target{Job: 2}, model.Kill))
	must(0, submit("ana", jobs.MaxKinds+1, jobs.MaxKinds+1))
}

func TestAUsersIndicesAreOnlySoScattered(t *testing.T) {
	core := scheduler.New()
	core.Configure(fairQueue())
	submit := func(last, step model.Index) error {
		n := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1, Array: &model.Array{}}}
		n.Elements.AddRange(1, last, step)
		_, err := core.Submit(scheduler.Submission{User: ana.User, Jobs: []scheduler.NewJob{n}})
		return err
	}
	const stretches = 1 << 15
	for range model.MaxScatter / stretches {
		must(0, submit(stretches*model.StretchSize-1, model.StretchSize))
	}
	if err := submit(stretches*model.StretchSize-1, model.StretchSize); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("one more scattered array gives %v", err)
	}
	must(0, submit(1_000_000, 1))
	must(0, core.Control(ana, model.Target{Job: 1}, model.Kill))
	must(0, submit(stretches*model.StretchSize-1, model.StretchSize))
}

func TestAUsersJobsHaveOnlySoMuchText(t *testing.T) {
	core := scheduler.New()
	core.Configure(fairQueue())
	command := strings.Repeat("x", int(jobs.MaxText/100)) // which all share
	submit := func(user model.UserName) error {
		n := namedJob("", "")
		n.Job.Command = command
		_, err := core.Submit(scheduler.Submission{User: user, Jobs: []scheduler.NewJob{n}})
		return err
	}
	for range 99 {
		must(0, submit(ana.User))
	}
	if err := submit(ana.User); api.CodeOf(err) != api.LimitExceeded {
		t.Errorf("one more gives %v", err)
	}
	must(0, submit("bo"))
	must(0, core.Control(ana, model.Target{Job: 1}, model.Kill))
	must(0, submit(ana.User))
}
