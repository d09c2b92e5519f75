package queues_test

import (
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
