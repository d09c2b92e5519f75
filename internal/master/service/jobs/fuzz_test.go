package jobs

import (
	"encoding/json"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Whatever passes the checks, the core can take and dispatch within the limits.
func FuzzSubmission(f *testing.F) {
	f.Add(
		`{"dir":"/","env":["A=1"],"jobs":[{"command":"x","name":"a*[1-2]","array":"[1-9:2,20]%3","max_slots":2,"limits":{"memory":"1G","run":5}},{"set_env":["A=2"],"script":"#!x\ny"}]}`)
	f.Add(
		`{"dir":"/","jobs":[{"command":"x","resources":["mem>1 rusage[mem=1 || tmp=2] span[ptile=2]"],"gpu":"-","hosts":"h+1 others","min_slots":3,"dependency":"1"}]}`)
	config := &model.Config{
		MaxArraySize: 1000, Unit: model.MB, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{Name: "q"}},
	}
	f.Fuzz(func(t *testing.T, body string) {
		var in api.Submission
		if json.Unmarshal([]byte(body), &in) != nil {
			return
		}
		s := &Service{bases: newRecentBases()}
		submission, refusal := s.newSubmission(service.Caller{User: "ana"}, in, &convert.RequestReader{Config: config})
		if refusal != nil {
			return
		}
		core := scheduler.New()
		core.Configure(config)
		if err := core.Join(1, model.Host{Name: "h", Slots: 4}, nil); err != nil {
			t.Fatal(err)
		}
		_, _ = core.Submit(submission) // it may name a queue that there is not
		core.Schedule(100)
		if core.Query().Host("h").InUse.Running > 4 {
			t.Error("the host is overfull")
		}
		for _, n := range submission.Jobs {
			if n.Elements.Empty() || n.Elements.Len() > config.MaxArraySize {
				t.Errorf("accepted %+v", n.Job)
			}
		}
	})
}
