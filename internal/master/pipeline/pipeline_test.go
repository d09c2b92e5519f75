package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// rig is a pipeline whose log syncs only when told to, with the result to give.
type rig struct {
	*pipeline.Pipeline
	syncs           chan error
	appended        atomic.Int32
	answers, orders atomic.Int32
	ended           chan error
	deposed         error
}

func (r *rig) Append(model.Round) func() error {
	r.appended.Add(1)
	return func() error { return <-r.syncs }
}

func (r *rig) Confirm() error { return r.deposed }

func (r *rig) BeginCheckpoint() pipeline.Checkpoint { panic("no test writes enough") }

func start(t *testing.T) *rig {
	core := scheduler.New()
	core.Configure(&model.Config{
		MaxArraySize: 1, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{Name: "q"}},
	})
	if err := core.Join(1, model.Host{Name: "h", Slots: 1000}, nil); err != nil {
		t.Fatal(err)
	}
	core.Take()
	r := &rig{syncs: make(chan error), ended: make(chan error, 1)}
	r.Pipeline = pipeline.New(pipeline.Options{Core: core, Log: r, CheckpointAfter: 1 << 30})
	go func() {
		r.ended <- r.Run(t.Context(), func(round *pipeline.Released) { r.orders.Add(int32(len(round.Orders))) })
	}()
	t.Cleanup(func() { close(r.syncs) })
	synctest.Wait() // for the empty round with which it begins
	return r
}

// ask makes a request, and waits until the pipeline can do no more by itself.
func (r *rig) ask(ctx context.Context, decide func(*scheduler.Cluster)) {
	go func() {
		if r.Do(ctx, decide) == nil {
			r.answers.Add(1)
		}
	}()
	synctest.Wait()
}

func (r *rig) sync(result error) {
	r.syncs <- result
	synctest.Wait()
}

func (r *rig) expect(t *testing.T, answers, orders int32) {
	t.Helper()
	if r.answers.Load() != answers || r.orders.Load() != orders {
		t.Fatalf("%d answers and %d orders have left, want %d and %d", r.answers.Load(), r.orders.Load(), answers,
			orders)
	}
}

func submit(c *scheduler.Cluster) {
	job := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0)}
	if _, err := c.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}}); err != nil {
		panic(err)
	}
}

func query(c *scheduler.Cluster) { c.Query().Users() }

func TestNothingLeavesBeforeItsRoundIsSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.ask(t.Context(), submit)
		r.ask(t.Context(), query)
		r.expect(t, 0, 0)
		r.sync(nil)
		r.expect(t, 2, 1)

		r.ask(t.Context(), query)
		r.expect(t, 3, 1) // with nothing in flight, a query needs no sync
	})
}

func TestRequestsGatherIntoOneRoundWhileTheDiskIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		for range 100 {
			r.ask(t.Context(), submit)
		}
		if got := r.appended.Load(); got != 2 {
			t.Fatalf("%d rounds were encoded during the first sync, want it and the next", got)
		}
		for range 3 {
			r.sync(nil)
		}
		r.expect(t, 100, 100)
	})
}

func TestARoundTakesNoMoreOnceItHasALargeScript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		const scripts = 8
		for i := range byte(scripts) {
			script := model.NewBlob(bytes.Repeat([]byte{i}, 4<<20))
			job := &model.Job{MinSlots: 1, MaxSlots: 1, Script: script.Digest}
			r.ask(t.Context(), func(c *scheduler.Cluster) {
				if _, err := c.Submit(scheduler.Submission{
					User: "ana", Jobs: []scheduler.NewJob{{Job: job, Elements: model.Indices(0)}},
					Blobs: []model.Blob{script},
				}); err != nil {
					t.Error(err)
				}
			})
		}
		for synced := range int32(scripts) {
			r.sync(nil)
			r.expect(t, synced+1, synced+1)
		}
	})
}

func TestAFailedSyncStopsThePipelineAndAcknowledgesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		failure := errors.New("disk on fire")
		r.ask(t.Context(), submit)
		r.ask(t.Context(), submit)
		r.sync(failure)
		if err := <-r.ended; !errors.Is(err, failure) {
			t.Errorf("Run returned %v", err)
		}
		r.expect(t, 0, 0)
	})
}

func TestOverloadIsARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.ask(t.Context(), submit)
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		for range 100_000 {
			if errors.Is(r.Do(gone, query), pipeline.ErrOverloaded) {
				synctest.Wait()
				if errors.Is(r.Do(gone, query), pipeline.ErrOverloaded) {
					return
				}
			}
		}
		t.Error("requests pile up without bound behind a stuck disk")
	})
}

func TestAQueryIsNotAnsweredOnceAnotherMasterMayHaveWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.deposed = errors.New("deposed")
		r.ask(t.Context(), query)
		r.expect(t, 0, 0)
		if !errors.Is(<-r.ended, r.deposed) {
			t.Error("the pipeline did not end with the log's error")
		}
	})
}

func TestARequestThatWasGivenUpIsNotDecidedAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		busy := make(chan struct{})
		r.ask(t.Context(), func(*scheduler.Cluster) { <-busy })
		ctx, giveUp := context.WithCancel(t.Context())
		var decided atomic.Bool
		r.ask(ctx, func(*scheduler.Cluster) { decided.Store(true) })
		giveUp()
		synctest.Wait()
		close(busy)
		synctest.Wait()
		r.expect(t, 1, 0)
		if decided.Load() {
			t.Error("it was decided when its caller had gone on")
		}
	})
}
