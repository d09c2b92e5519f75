package scheduler_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

func TestAnArraysRunsAreSiftedInStepsAndEachElementCountsOnce(t *testing.T) {
	const runs, elements, budget = 1000, 1500, 100
	core := scheduler.New()
	core.Configure(fairQueue())
	must(0, core.Join(1, model.Host{Name: "h", Slots: runs}, nil))
	submitOne(core, "ana", 1, elements)
	core.Schedule(math.MaxInt)
	remove := func(index model.Index) {
		must(0, core.Control(ana, model.Target{Job: 1, Elements: model.Indices(index)}, model.Remove))
		core.Schedule(math.MaxInt)
	}

	var q query.SummaryQuery
	page, _ := core.Query().Summaries(&q, math.MaxInt64, 1, budget)
	// One of these has been looked at, and one has not. Two that have been counted as pending start in their places.
	remove(1)
	remove(runs)
	s, steps := &page[0], 1
	for ; s.IsPartial() && core.Query().Continue(&q, s, budget); steps++ {
	}
	want := model.PhaseCounts{model.PhasePending: elements - runs, model.PhaseRunning: runs - 1}
	if s.Found.Counts != want || s.Found.Slots != elements-1 || steps != runs/budget+1 {
		t.Errorf("%d steps have found %v, on %d slots", steps, s.Found.Counts, s.Found.Slots)
	}
	want[model.PhaseExited] = 1
	if s.Counts != want {
		t.Errorf("it is summed up as %v", s.Counts)
	}

	page, _ = core.Query().Summaries(&q, math.MaxInt64, 1, budget)
	must(0, core.Control(ana, model.Target{Job: 1}, model.Remove))
	if core.Query().Continue(&q, &page[0], budget) {
		t.Error("an array that has finished is said to be live")
	}
}

func TestAListByReasonLooksAtTheShardsInItsFirstStepAlone(t *testing.T) {
	const shards, budget = 1000, 100
	core := scheduler.New()
	core.Configure(fairQueue())
	for i := range shards {
		submitOne(core, fmt.Sprint("user", i), 1, 1)
	}
	q := query.SummaryQuery{Sieve: query.Sieve{Reason: query.ReasonKey{Code: pend.Unschedulable}}}
	var sizes []int
	for before := model.JobID(math.MaxInt64); before != 0; {
		var page []query.JobSummary
		page, before = core.Query().Summaries(&q, before, shards, budget)
		sizes = append(sizes, len(page))
	}
	if got := fmt.Sprint(sizes); got != "[1 100 100 100 100 100 100 100 100 100 99]" {
		t.Errorf("the steps have found %s", got)
	}
}

func TestAShareTreeIsReadInSteps(t *testing.T) {
	const users, budget = 1000, 100
	core := scheduler.New()
	core.Configure(fairQueue())
	must(0, core.Join(1, model.Host{Name: "h", Slots: 10}, nil))
	for i := range users {
		submitOne(core, fmt.Sprint("user", i), 1, 3)
	}
	core.Schedule(math.MaxInt)
	whole, stepwise := query.TreeSurvey{Queue: "q"}, query.TreeSurvey{Queue: "q"}
	must(core.Query().SurveyTree(&stepwise, budget))
	// It then has to begin anew, since the tree is another.
	reshared := fairQueue()
	reshared.Queues[0].Shares[0].Shares = 7
	core.Configure(reshared)
	core.Schedule(math.MaxInt)
	steps := 1
	for ; !must(core.Query().SurveyTree(&stepwise, budget)); steps++ {
	}
	must(core.Query().SurveyTree(&whole, math.MaxInt))
	got, waiting := stepwise.Standings(), 0
	for _, s := range got {
		waiting += s.Waiting.Jobs
	}
	if diff := cmp.Diff(whole.Standings(), got); diff != "" || steps != users/budget || waiting != 3*users-10 {
		t.Errorf("%d steps have found %d waiting (-at once +in steps):\n%s", steps, waiting, diff)
	}
}

func TestTheJobsAheadAreListedInTheOrderInWhichTheyStart(t *testing.T) {
	config := fairQueue()
	config.Queues[0].Factors.Formula = true
	config.Queues[0].Shares = []model.Share{
		{Kind: model.ShareUser, Name: "ana", Shares: 1}, {Kind: model.ShareUser, Name: "bo", Shares: 1000},
	}
	config.Queues = append([]model.Queue{
		{Name: "top", Priority: 9}, {Name: "left", Priority: 5}, {Name: "right", Priority: 5},
	}, config.Queues...)
	core := scheduler.New()
	core.Configure(config)
	submit := func(user model.UserName, queue model.QueueName) model.JobID {
		job := scheduler.NewJob{Job: &model.Job{Queue: queue}, Elements: model.Indices(0)}
		return must(core.Submit(scheduler.Submission{User: user, Jobs: []scheduler.NewJob{job}})).First
	}
	for i := range 60 {
		queue := []model.QueueName{"q", "left", "right", "right", "top", "q", "left"}[i%7]
		submit([]model.UserName{"ana", "bo"}[i%2], queue)
	}
	last := submit("ana", "q")
	var listed []model.JobID
	for _, why := range []pend.Code{pend.AheadByQueue, pend.AheadByFairshare, pend.AheadInQueue} {
		q := query.SummaryQuery{Sieve: query.Sieve{Ahead: query.Ahead{Job: last, Why: why}}}
		ids, _ := walkLine(core.Query(), &q, 7)
		listed = append(listed, ids...)
	}

	must(0, core.Join(1, model.Host{Name: "h", Slots: 60}, nil))
	core.Schedule(math.MaxInt)
	var started []model.JobID
	round, _ := core.Take()
	for _, r := range round.Records {
		if e, isStart := r.Event.(model.RunAssigned); isStart {
			started = append(started, e.Run.Job)
		}
	}
	if diff := cmp.Diff(started, listed); diff != "" || len(listed) != 60 {
		t.Errorf("%d are listed (-started +listed):\n%s", len(listed), diff)
	}
}
