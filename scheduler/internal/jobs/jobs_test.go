package jobs_test

import (
	"testing"

	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// newStore has a queue q and a host h, and has had the events applied.
func newStore(t *testing.T, events ...model.Event) *jobs.Store {
	ctx := &base.Context{Now: 1, Config: &model.Config{Queues: []model.Queue{{Name: "q"}}}}
	cache := place.New()
	set := queues.NewSet(ctx)
	set.Configure()
	cache.Configure(ctx.Config)
	registry := hosts.NewRegistry(ctx, cache, auth.NewKeyring(ctx))
	registry.Register(model.Host{Name: "h", Slots: 4})
	s := jobs.NewStore(ctx, cache, set, registry, pending.NewIndex(ctx, cache, set))
	apply(t, s, events...)
	return s
}

func apply(t *testing.T, s *jobs.Store, events ...model.Event) {
	t.Helper()
	for _, event := range events {
		if err := s.Apply(event); err != nil {
			t.Fatal(err)
		}
	}
}

// array has the elements 1 and 2, of which one may run at a time.
func array(id model.JobID) model.Event {
	job := &model.Job{ID: id, User: "ana", Queue: "q", MinSlots: 1, MaxSlots: 1, Array: &model.Array{Limit: 1}}
	return model.JobSubmitted{Job: job, Elements: model.Indices(1, 2)}
}

func runOf(id model.JobID, index model.Index) model.RunID {
	return model.RunID{Job: id, Index: index, Attempt: 1}
}

func assigned(id model.JobID, index model.Index) model.Event {
	return model.RunAssigned{Run: runOf(id, index), Host: "h", Slots: 1}
}

func ended(id model.JobID, index model.Index) model.Event {
	return model.RunEnded{Run: runOf(id, index), Exit: model.Exit{At: 1}}
}

func TestAJobIsInAShardExactlyWhileAnElementCouldStart(t *testing.T) {
	s := newStore(t, array(1))
	j := s.Get(1)
	control := func(c model.Control) model.Event {
		return model.JobControlled{Job: 1, Elements: model.Indices(2), Control: c}
	}
	for i, step := range []struct {
		event   model.Event
		inShard bool
		slots   model.SlotCounts
	}{
		{assigned(1, 1), false, model.SlotCounts{Pending: 1, Running: 1}},
		{ended(1, 1), true, model.SlotCounts{Pending: 1}},
		{control(model.Stop), false, model.SlotCounts{Pending: 1}},
		{control(model.Resume), true, model.SlotCounts{Pending: 1}},
		{assigned(1, 2), false, model.SlotCounts{Running: 1}},
		{control(model.Stop), false, model.SlotCounts{Suspended: 1}},
		{ended(1, 2), false, model.SlotCounts{}},
	} {
		apply(t, s, step.event)
		if inShard := j.Shard() != nil; inShard != step.inShard || j.Queue.Counts().Slots != step.slots ||
			s.SlotsByUser()["ana"] != step.slots {
			t.Errorf("after step %d: in a shard %v, with %+v", i, inShard, j.Queue.Counts())
		}
	}
	if round := s.TakeRound(nil); s.Len() != 0 || len(round.Outcomes) != 2 || round.Totals[0].Done != 2 {
		t.Errorf("%d are live, and history gets %+v", s.Len(), round)
	}
}

func TestAnEventThatContradictsTheLogFails(t *testing.T) {
	for _, event := range []model.Event{array(1), assigned(1, 1), assigned(2, 1), ended(1, 2), model.HostRemoved{}} {
		if newStore(t, array(1), assigned(1, 1)).Apply(event) == nil {
			t.Errorf("%+v was applied", event)
		}
	}
}

func TestASnapshotHasJobsAsTheyWereWhenItBegan(t *testing.T) {
	s := newStore(t, array(1), array(2))
	var events []model.Event
	snapshot := s.NewSnapshot(func(e model.Event) { events = append(events, e) })
	snapshot.Preserve()
	snapshot.Continue(1)
	apply(t, s, assigned(1, 1), assigned(2, 1), array(3))
	for !snapshot.Continue(1) {
		continue
	}
	if restored := newStore(t, events...); restored.Len() != 2 || restored.WaitingOf("ana") != 4 {
		t.Errorf("it has %+v", events)
	}
}

func TestAUsersStoredBytesFollowTheirJobs(t *testing.T) {
	long := array(2).(model.JobSubmitted)
	long.Job.Command = string(make([]byte, 3024))
	short := *long.Job
	short.Command = "true"
	s := newStore(t)
	for _, step := range []struct {
		event model.Event
		want  model.Bytes
	}{
		{array(1), 128}, {long, 128 + 128 + 1024 + 2*2000}, {assigned(2, 1), 128 + 128 + 1024 + 2000},
		{model.JobModified{Job: &short}, 128 + 128 + 4}, {ended(2, 1), 128 + 128 + 4},
		{assigned(2, 2), 128 + 128 + 4}, {ended(2, 2), 128},
	} {
		apply(t, s, step.event)
		if got := s.StoredOf("ana"); got != step.want {
			t.Errorf("after %T it is %d, and not %d", step.event, got, step.want)
		}
	}
}
