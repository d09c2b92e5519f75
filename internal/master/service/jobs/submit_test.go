package jobs

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// fillingDisk stalls once it has taken a large submission.
type fillingDisk struct {
	service.Store
	pipeline.Log
	isFull atomic.Bool
}

func (d *fillingDisk) Stalled() bool { return d.isFull.Load() }

func (d *fillingDisk) Confirm() error { return nil }

func (d *fillingDisk) Append(round model.Round) func() error {
	for _, r := range round.Records {
		if _, is := r.Event.(model.JobsAnnounced); is {
			d.isFull.Store(true)
		}
	}
	return func() error { return nil }
}

func newCore() *scheduler.Cluster {
	c := scheduler.New()
	c.Advance(1)
	c.Configure(&model.Config{
		Queues: []model.Queue{{Name: "normal"}}, DefaultQueues: []model.QueueName{"normal"}, MaxArraySize: 1,
	})
	return c
}

func plainJobs(count int) *scheduler.Submission {
	s := &scheduler.Submission{User: "ana"}
	for range count {
		s.Jobs = append(s.Jobs, scheduler.NewJob{Job: new(model.Job), Elements: model.Indices(0)})
	}
	return s
}

func TestAnAcceptedPackGetsItsReceiptWhateverFollows(t *testing.T) {
	const jobs = 1000
	disk := new(fillingDisk)
	p := pipeline.New(pipeline.Options{Core: newCore(), Log: disk, CheckpointAfter: 1 << 30})
	ctx, stop := context.WithCancel(t.Context())
	var running errgroup.Group
	running.Go(func() error { return p.Run(ctx, func(*pipeline.Released) {}) })

	s := &Service{core: &service.Core{Pipeline: p, Store: disk}}
	receipt, _, err := s.accept(ctx, plainJobs(jobs))
	if err != nil || receipt.Count != jobs || !disk.Stalled() {
		t.Errorf("it got %+v and %v, and the disk is full: %v", receipt, err, disk.Stalled())
	}
	stop()
	if err := running.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAChangeThatNeedsSeveralTriesIsWarnedOfOnce(t *testing.T) {
	c := newCore()
	if _, err := c.Submit(*plainJobs(2)); err != nil {
		t.Fatal(err)
	} else if err := c.Control(model.Actor{User: "ana"}, model.Target{Job: 1}, model.Kill); err != nil {
		t.Fatal(err)
	}
	after, err := depend.Parse("ended(1)")
	if err != nil {
		t.Fatal(err)
	}
	lookup := depend.Lookup{User: "ana", Ends: map[model.JobID]*model.Ends{}}
	var warned []model.JobID
	act := modifying(model.Actor{User: "ana"}, scheduler.Modification{Rebind: true, After: after, Lookup: lookup},
		func(_ *scheduler.Cluster, target model.Target) { warned = append(warned, target.Job) })
	if _, err := act(c, []model.Target{{Job: 2}}); err == nil || len(warned) > 0 {
		t.Fatalf("without the ends of job 1 it got %v, and warnings of %v", err, warned)
	}
	lookup.Ends[1] = &model.Ends{Done: model.Indices(0)}
	if results, err := act(c, []model.Target{{Job: 2}}); err != nil || !slices.Equal(warned, []model.JobID{2}) {
		t.Errorf("it got %v and %v, and warnings of %v", results, err, warned)
	}
}
