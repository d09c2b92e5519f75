package pending_test

import (
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// site has one idle host of one slot, and jobs that are entries alone.
type site struct {
	*pending.Index
	t      *testing.T
	cache  *place.HostCache
	queues *queues.Set
	host   *place.Host
	lastID model.JobID
}

func newSite(t *testing.T, configured ...model.Queue) *site {
	ctx := &base.Context{Now: 1, Config: &model.Config{Queues: configured, MaxUserPriority: 100}}
	s := &site{t: t, cache: place.New(), queues: queues.NewSet(ctx)}
	s.queues.Configure()
	s.cache.Configure(ctx.Config)
	s.Index = pending.NewIndex(ctx, s.cache, s.queues)
	s.host = s.cache.Register(model.Host{Name: "h", Slots: 1})
	s.cache.SetDown(s.host, "")
	return s
}

func (s *site) add(job model.Job) {
	s.lastID++
	job.MinSlots = max(1, job.MinSlots)
	job.MaxSlots = job.MinSlots
	e := &pending.Entry{Template: &job, ID: s.lastID}
	e.MoveTo(pending.Position{Place: e.ID})
	if err := s.Enrol(e, s.queues.Get(job.Queue)); err != nil {
		s.t.Fatal(err)
	}
	s.Add(e, place.MatchKey{Request: e.Request().Request, Slots: job.MinSlots, Cohort: s.cache.CohortOf(&job)})
	s.Count(e, "", 1, 0)
}

// serve tries jobs until none is worth it. Those that fit take no room. It returns their ids, and how many did not fit.
func (s *site) serve() (served []model.JobID, misses int) {
	for {
		s.cache.TakeChanges(s.Absorb)
		s.Refresh()
		q := s.NextQueue()
		if q == nil {
			return served, misses
		}
		e := s.NextJob(q)
		if v := s.Try(e); v.Outcome != place.Placed {
			s.Block(e, v)
			misses++
			continue
		}
		if account := e.Account(); account != nil {
			account.Start(1, s.Now.Std())
		}
		served = append(served, e.ID)
		s.Withdraw(e)
	}
}

func (s *site) expect(wantMisses int, want ...model.JobID) {
	s.t.Helper()
	if served, misses := s.serve(); !slices.Equal(served, want) || misses != wantMisses {
		s.t.Errorf("served %v after %d misses, not %v after %d", served, misses, want, wantMisses)
	}
}

func TestQueuesGoByPriorityAndEqualsByAge(t *testing.T) {
	s := newSite(t, model.Queue{Name: "a"}, model.Queue{Name: "b"}, model.Queue{Name: "high", Priority: 1})
	for _, queue := range []model.QueueName{"b", "a", "b", "high"} {
		s.add(model.Job{Queue: queue})
	}
	s.add(model.Job{Queue: "high", Priority: 51})
	s.expect(0, 5, 4, 1, 2, 3)
}

func TestFairshareAlternatesBetweenEqualUsers(t *testing.T) {
	s := newSite(t, model.Queue{
		Name: "q", Factors: model.Factors{RunJob: 3, History: time.Hour},
		Shares: []model.Share{{Kind: model.ShareDefault, Name: "default", Shares: 1}},
	})
	for _, user := range []model.UserName{"ana", "ana", "bo", "bo"} {
		s.add(model.Job{Queue: "q", User: user})
	}
	s.expect(0, 1, 3, 2, 4)
}

func TestOneMissBlocksAClassUntilAHostGrows(t *testing.T) {
	s := newSite(t, model.Queue{Name: "q"})
	for range 3 {
		s.add(model.Job{Queue: "q", MinSlots: 2})
	}
	s.add(model.Job{Queue: "q"})
	s.expect(1, 4)
	s.add(model.Job{Queue: "q", MinSlots: 2})
	s.expect(0)
	if s.InShards() != 4 || s.ShardCount() != 1 {
		t.Errorf("%d wait in %d shards", s.InShards(), s.ShardCount())
	}
	s.cache.Register(model.Host{Name: "h", Slots: 2})
	s.expect(0, 1, 2, 3, 5)
}

func TestAQueueThatIsActivatedIsServedAgain(t *testing.T) {
	s := newSite(t, model.Queue{Name: "q"})
	s.add(model.Job{Queue: "q"})
	s.queues.ApplySwitch(model.QueueSwitched{Queue: "q", Inactive: true})
	s.expect(0)
	s.queues.ApplySwitch(model.QueueSwitched{Queue: "q"})
	s.expect(0, 1)
}
