package queues_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

func configure(s *queues.Set, configured ...model.Queue) {
	s.Config = &model.Config{Queues: configured}
	s.Configure()
}

func namesOf(s *queues.Set) (names []model.QueueName) {
	for _, q := range s.InOrder() {
		names = append(names, q.Name)
	}
	return names
}

func TestARemovedQueueStaysForItsJobsAndStartsNone(t *testing.T) {
	s := queues.NewSet(&base.Context{})
	configure(s, model.Queue{Name: "low", Priority: 1}, model.Queue{Name: "busy", Priority: 3},
		model.Queue{Name: "idle", Priority: 2})
	if got := namesOf(s); !slices.Equal(got, []model.QueueName{"busy", "idle", "low"}) {
		t.Errorf("the order is %v", got)
	}
	busy := s.Get("busy")
	busy.CountJob(+1)
	configure(s, model.Queue{Name: "low", Priority: 1})
	if s.Get("busy") != busy || s.Get("idle") != nil || !busy.IsClosed() || busy.WhyIdle().Code != pend.QueueIsGone {
		t.Errorf("there are %v, and busy is %+v", namesOf(s), busy)
	}
	busy.CountJob(-1)
	s.DropIfDrained(busy)
	if _, err := s.Find("busy"); api.CodeOf(err) != api.NoSuchQueue {
		t.Errorf("once drained, it gives %v", err)
	}
}

func TestUsageOutlivesTheTreeThatItWasChargedTo(t *testing.T) {
	s := queues.NewSet(&base.Context{Now: 1})
	queue := model.Queue{Name: "q", Factors: model.Factors{History: time.Hour}}
	configure(s, queue)
	s.Payer("q", "ana", "").Charge(time.Minute, 0)

	queue.Factors.Formula = true
	queue.Factors.CPUTime = 1
	queue.Factors.RunJob = 1
	queue.Shares = []model.Share{
		{Kind: model.ShareUser, Name: "ana", Shares: 1}, {Kind: model.ShareUser, Name: "bo", Shares: 1},
	}
	configure(s, queue)
	priorities := map[string]float64{}
	for _, standing := range s.Get("q").Tree().Standings(s.Now.Std(), fairshare.Demand{}) {
		priorities[standing.Name] = standing.Priority
	}
	if priorities["ana"] == 0 || priorities["ana"] >= priorities["bo"] {
		t.Errorf("the priorities are %v", priorities)
	}
}

func TestImportedUsageFadesFromWhenItWasHad(t *testing.T) {
	now := model.Time(100 * time.Hour)
	var s *queues.Set
	apply := func(e model.Event) { s.ApplyImport(e.(model.UsageImported)) }
	s = queues.NewSet(&base.Context{Now: now, Record: apply})
	s.Config = &model.Config{
		Groups: []model.Group{{Name: "a", Users: []model.UserName{"ana"}}, {Name: "b", Users: []model.UserName{"ana"}}},
		Queues: []model.Queue{{Name: "q", Factors: model.Factors{History: time.Hour}, Shares: []model.Share{
			{Kind: model.ShareGroup, Name: "a", Shares: 1}, {Kind: model.ShareGroup, Name: "b", Shares: 1},
		}}},
	}
	s.Configure()
	// The job names no group, and was charged to the one.
	run := func(group model.GroupName, ago time.Duration) model.Outcome {
		return model.Outcome{Job: &model.Job{User: "ana"}, Charge: model.Charge{
			Account: model.Account{Queue: "q", Group: group, Share: string(group)}, CPU: 1000 * time.Second,
			Begin: now.Add(-ago - time.Minute), Stretches: []model.Stretch{{Length: time.Minute, Slots: 2}},
		}}
	}
	s.Import([]model.Outcome{run("a", 0), run("b", time.Hour), run("b", 50*time.Hour)})
	got := map[string]string{}
	for _, standing := range s.Get("q").Tree().Standings(now.Std(), fairshare.Demand{}) {
		got[standing.Name] = fmt.Sprintf("%.0f s, %.3f", standing.CPUSeconds, standing.Portions[0].Had)
	}
	if want := map[string]string{"a": "1000 s, 0.909", "b": "100 s, 0.091"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
