package listing

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// site has the service over a real core and store, with one host whose runs end only when they are removed.
type site struct {
	*Service
	t *testing.T
}

type storeLog struct{ *storage.Store }

func (l storeLog) BeginCheckpoint() pipeline.Checkpoint { return l.Store.BeginCheckpoint() }

var owner = service.Caller{User: "ana"}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T, slots int32) site {
	store, err := storage.Open("store", storage.Options{FS: vfs.NewMem()})
	succeed(t, err)
	_, err = store.Replay(func([]model.Record) error { return nil })
	succeed(t, err)
	config := &model.Config{
		MaxArraySize: 1_000_000, CleanPeriod: time.Hour, DefaultQueues: []model.QueueName{"q"},
		Queues: []model.Queue{{Name: "q"}},
	}
	cluster := scheduler.New()
	cluster.Advance(model.TimeOf(time.Now()))
	cluster.Configure(config)
	succeed(t, cluster.Join(1, model.Host{Name: "h", Slots: slots}, nil))
	p := pipeline.New(pipeline.Options{Core: cluster, Log: storeLog{store}, CheckpointAfter: 1 << 30})
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(t.Context(), func(*pipeline.Released) {}) }) // the calls tell of a failure
	t.Cleanup(func() {
		running.Wait()
		_ = store.Close()
	})
	core := &service.Core{Pipeline: p, Store: store, Config: func() *model.Config { return config }}
	core.Ledger = service.NewReadiness()
	core.Ledger.Settle(nil)
	return site{New(core, nil, nil, nil), t}
}

func (s site) do(use func(*scheduler.Cluster) error) {
	s.t.Helper()
	_, err := service.Ask(s.t.Context(), s.core, func(c *scheduler.Cluster) (none struct{}, _ error) {
		return none, use(c)
	})
	succeed(s.t, err)
}

// submit makes a job of each size, or with zero one that is no array.
func (s site) submit(sizes ...model.Index) {
	submission := scheduler.Submission{User: "ana"}
	for _, size := range sizes {
		job := scheduler.NewJob{Job: &model.Job{Command: "work"}, Elements: model.Indices(0)}
		if size > 0 {
			job.Job.Array = &model.Array{Spec: fmt.Sprintf("[1-%d]", size), End: size, Step: 1}
			job.Elements = model.IndexSet{}
			job.Elements.AddRange(1, size, 1)
		}
		submission.Jobs = append(submission.Jobs, job)
	}
	s.do(func(c *scheduler.Cluster) error {
		_, err := c.Submit(submission)
		c.Schedule(1 << 30)
		return err
	})
}

// control passes over the jobs that it does not apply to.
func (s site) control(control model.Control, targets ...model.Target) {
	s.do(func(c *scheduler.Cluster) error {
		c.ControlMany(owner.Actor(), targets, control, 1<<30)
		return nil
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAListingHoldsAPageOfJobsAndNotAll(t *testing.T) {
	const jobs, most = 60_000, 6 << 20
	s := newSite(t, 10)
	s.submit(make([]model.Index, jobs)...)
	s.do(func(*scheduler.Cluster) error { return nil })
	before, count, held := liveHeap(), 0, 0
	succeed(t, s.Jobs(t.Context(), owner, api.JobQuery{}, func(api.Entry) error {
		if count%20_000 == 0 {
			held = max(held, liveHeap()-before)
		}
		count++
		return nil
	}))
	if count != jobs || held > most {
		t.Errorf("%d jobs were listed, with %d KB held", count, held>>10)
	}
}

func TestWaitingJobsAreListedByTheirPlaces(t *testing.T) {
	const jobs = 3 * service.BatchSize
	s := newSite(t, 1)
	s.submit(make([]model.Index, jobs)...)
	var want []api.JobID
	for id := range api.JobID(jobs) {
		want = append(want, id+1)
	}
	for id, position := range map[model.JobID]int{4000: 1, 5000: -1} {
		s.do(func(c *scheduler.Cluster) error {
			_, err := c.Move(&scheduler.Move{By: owner.Actor(), Target: model.Target{Job: id}, Rank: position}, 1<<30)
			return err
		})
	}
	want = slices.Concat(want[:1], want[3999:4000], want[1:3999], want[4000:4999], want[5000:], want[4999:5000])
	var got []api.JobID
	succeed(t, s.Jobs(t.Context(), owner, api.JobQuery{}, func(e api.Entry) error {
		got = append(got, e.Job.ID)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%d jobs were listed, beginning with %v", len(got), got[:min(len(got), 5)])
	}
}

func TestEachElementIsListedOnceWhileJobsStartAndEnd(t *testing.T) {
	const jobs = 3 * service.BatchSize
	type element struct {
		id    api.JobID
		index api.Index
	}
	for _, named := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 2))
		s := newSite(t, 6000)
		q := api.JobQuery{States: convert.States[1:]}
		sizes := make([]model.Index, jobs)
		unlisted := map[element]int{}
		for i := range sizes {
			sizes[i] = model.Index(random.IntN(2) * 4)
			if i == jobs-1 {
				sizes[i] = 4 * service.BatchSize
			}
			for index := min(1, sizes[i]); index <= sizes[i]; index++ {
				unlisted[element{api.JobID(i + 1), api.Index(index)}] = 1
			}
			if named {
				q.Jobs = append(q.Jobs, api.JobRef{ID: api.JobID(i + 1)})
			}
		}
		s.submit(sizes...)
		// Each of these has an outcome of its own, so that history takes several pages.
		var ends []model.Target
		for index := range model.Index(3 * service.BatchSize) {
			ends = append(ends, model.Target{Job: jobs, Elements: model.Indices(index + 1)})
		}
		s.control(model.Kill, ends...)
		stir := func() {
			for _, control := range []model.Control{model.Remove, model.Stop, model.Resume} {
				var targets []model.Target
				for range 300 {
					i := random.IntN(jobs)
					index := min(sizes[i], model.Index(1+random.IntN(4)))
					targets = append(targets, model.Target{Job: model.JobID(i + 1), Elements: model.Indices(index)})
				}
				s.control(control, targets...)
			}
		}
		stir()
		lines := 0
		succeed(t, s.Jobs(t.Context(), owner, q, func(e api.Entry) error {
			if lines%1000 == 0 {
				stir()
			}
			lines++
			for i := range cmp.Or(len(e.Job.Indices), 1) {
				unlisted[element{e.Job.ID, append(e.Job.Indices, 0)[i]}]--
			}
			return nil
		}))
		for e, count := range unlisted {
			if count != 0 {
				t.Fatalf("with named %v, %v was listed %d times", named, e, 1-count)
			}
		}
	}
}
