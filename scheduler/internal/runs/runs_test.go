package runs_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestWhatBecomesOfAnElementWhoseRunIsOver(t *testing.T) {
	began := model.Launch{At: 1}
	for name, c := range map[string]struct {
		rerunnable bool
		report     model.Report
		want       string
	}{
		"it succeeds": {report: model.Report{Launch: began}, want: "model.RunEnded"},
		"its code requeues": {
			report: model.Report{Launch: began, Exit: model.Exit{Code: 7}}, want: "model.RunRequeued",
		},
		"its host declines": {
			report: model.Report{Exit: model.Exit{Reason: model.HostUnable}}, want: "model.RunRevoked",
		},
		"pre-execution fails": {
			report: model.Report{Exit: model.Exit{Reason: model.PreExecFailed}}, want: "model.RunRequeued",
		},
		"its host reboots": {
			report: model.Report{Launch: began, Exit: model.Exit{Reason: model.HostRebooted}}, want: "model.RunEnded",
		},
		"the same, with bsub -r": {
			rerunnable: true, report: model.Report{
				Launch: began, Exit: model.Exit{Reason: model.HostRebooted},
			}, want: "model.RunRequeued",
		},
	} {
		core := scheduler.New()
		core.Advance(1)
		queue := model.Queue{Name: "q", Requeue: &model.RequeuePolicy{Codes: []int32{7}, Most: 1}}
		core.Configure(&model.Config{
			MaxArraySize: 1, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{queue},
		})
		job := scheduler.NewJob{Job: &model.Job{Rerunnable: c.rerunnable}, Elements: model.Indices(0)}
		_, err := core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}})
		if err := errors.Join(err, core.Join(1, model.Host{Name: "h", Slots: 1}, nil)); err != nil {
			t.Fatal(err)
		}
		core.Schedule(1)
		_, orders := core.Take()
		c.report.Run = orders[0].Run
		c.report.Exit.At = 1
		core.Report("h", []model.Report{c.report, c.report}) // a repeat changes nothing
		round, _ := core.Take()
		events := slices.DeleteFunc(round.Records, func(r model.Record) bool {
			return r.Event == model.RunStarted{Run: c.report.Run, Launch: began}
		})
		if len(events) != 1 || fmt.Sprintf("%T", events[0].Event) != c.want {
			t.Errorf("when %s: %+v", name, events)
		}
	}
}
