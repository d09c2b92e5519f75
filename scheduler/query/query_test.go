package query_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// newCluster has ten jobs, of ana and bo in turn, and no host.
func newCluster(t *testing.T) *scheduler.Cluster {
	core := scheduler.New()
	core.Configure(&model.Config{
		MaxArraySize: 1, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{Name: "q"}},
	})
	for i := range 10 {
		job := scheduler.NewJob{Job: &model.Job{}, Elements: model.Indices(0)}
		user := []model.UserName{"ana", "bo"}[i%2]
		if _, err := core.Submit(scheduler.Submission{User: user, Jobs: []scheduler.NewJob{job}}); err != nil {
			t.Fatal(err)
		}
	}
	core.Take()
	return core
}

func TestPagesKeepToTheirBudgetAndMissNothing(t *testing.T) {
	core := newCluster(t)
	var pages [][]model.JobID
	for after, more := model.JobID(0), true; more; more = after != 0 {
		var views []query.JobView
		views, after = core.Query().Jobs(query.JobQuery{User: "bo"}, after, 2)
		var ids []model.JobID
		for _, view := range views {
			ids = append(ids, view.Job.ID)
		}
		pages = append(pages, ids)
	}
	if got := fmt.Sprint(pages); got != "[[2 4] [6 8] [10]]" {
		t.Errorf("the pages are %s", got)
	}
}

func TestCountsAgreeWithReasonsAndNeitherChangesAnything(t *testing.T) {
	core := newCluster(t)
	for _, want := range []pend.Code{pend.NoHosts, pend.QueueIsInactive} {
		views := core.Query().JobsByID([]model.Target{{Job: 3}}, true, 10)
		if views[0].Reasons[0].Code != want || core.Untaken() != 0 {
			t.Errorf("the reasons are %+v, not %s", views[0].Reasons, want)
		}
		if err := core.SwitchQueue(model.Actor{Admin: true}, "q", model.InactivateQueue, ""); err != nil {
			t.Fatal(err)
		}
		core.Take()
	}
	want := map[query.ReasonKey]int{{Code: pend.QueueIsInactive, Subject: "q"}: 10}
	if got := core.Query().Stats().Waiting; !maps.Equal(got, want) {
		t.Errorf("the counts are %v", got)
	}
}
