package jobs

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestAnArrayWithManyRunsIsControlledInPieces(t *testing.T) {
	const runs = 2*runsPerPiece + 10
	c := scheduler.New()
	c.Advance(1)
	c.Configure(&model.Config{
		Queues: []model.Queue{{Name: "normal"}}, DefaultQueues: []model.QueueName{"normal"},
		MaxArraySize: math.MaxInt32,
	})
	if err := c.Join(1, model.Host{Name: "h1", Slots: runs + 1}, nil); err != nil {
		t.Fatal(err)
	}
	for _, size := range []model.Index{1, 2 * runs, 1} {
		n := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1, Array: new(model.Array)}}
		n.Elements.AddRange(1, size, 1)
		if _, err := c.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}}); err != nil {
			t.Fatal(err)
		}
	}
	c.Schedule(math.MaxInt)
	c.Take()

	// control returns the code of each job's result, and how many runs have been told.
	control := func(what api.JobAction) (codes [3]api.Code, told int) {
		act, _ := actionOf(model.Actor{User: "ana"}, api.JobControl{Action: what})
		act = act.inPieces()
		targets := []model.Target{{Job: 1}, {Job: 2}, {Job: 3}}
		for done := 0; done < len(targets); {
			results, _ := act(c, targets[done:])
			for _, result := range results {
				codes[done] = api.CodeOf(result)
				done++
			}
			_, orders := c.Take()
			if len(orders) > runsPerPiece {
				t.Errorf("%s: a step has made %d orders", what, len(orders))
			}
			told += len(orders)
			if done > 0 && c.Query().RunCount(2) < runs { // its own elements must not take the room that it leaves
				c.Schedule(math.MaxInt)
				c.Take()
			}
		}
		return codes, told
	}
	if codes, told := control(api.Resume); codes[1] != api.NotSuspended || told != 0 {
		t.Errorf("resume: %v, and %d runs told", codes, told)
	}
	if codes, told := control(api.Remove); codes != [3]api.Code{} || c.Query().IsLive(2) || told != runs+2 {
		t.Errorf("remove: %v, and %d runs told", codes, told)
	}
}

func TestAnArrayWithManyRunsIsChangedInPieces(t *testing.T) {
	const runs = 3*runsPerPiece + 5
	c := scheduler.New()
	c.Advance(1)
	c.Configure(&model.Config{
		Queues: []model.Queue{{Name: "normal"}, {Name: "night"}}, DefaultQueues: []model.QueueName{"normal"},
		MaxArraySize: math.MaxInt32,
	})
	n := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1, Array: new(model.Array)}}
	n.Job.Limits.Run = time.Hour
	n.Elements.AddRange(1, 2*runs, 1)
	_, err := c.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}})
	if err := errors.Join(err, c.Join(1, model.Host{Name: "h1", Slots: runs}, nil)); err != nil {
		t.Fatal(err)
	}
	c.Schedule(math.MaxInt)
	c.Take()

	shorten := func(j *model.Job) error {
		j.Limits.Run = time.Minute
		return nil
	}
	m := scheduler.Modification{Edit: shorten, Amend: amend, Queues: []model.QueueName{"night"}}
	act := modifying(model.Actor{User: "ana"}, m, func(*scheduler.Cluster, model.Target) {})
	var results []error
	var last *model.Job
	told := 0
	for len(results) == 0 {
		results, _ = act(c, []model.Target{{Job: 1}})
		round, orders := c.Take()
		if len(orders) > runsPerPiece || len(round.Records) != 1 {
			t.Fatalf("a step has made %d orders and %d records: %v", len(orders), len(round.Records), results)
		}
		told += len(orders)
		last = round.Records[0].Event.(model.JobModified).Job
		if last.ChangedApart {
			t.Errorf("variant %d counts as changed apart", last.Variant)
		}
	}
	if results[0] != nil || told != runs {
		t.Errorf("%d of %d runs were told, with the result %v", told, runs, results[0])
	}
	if last.Variant != 0 || last.Queue != "night" || last.Limits.Run != time.Minute {
		t.Errorf("the array itself is left as %+v", last)
	}
}
