package master

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// quietCluster has one host, which tells only of starts and ends. It needs a synctest bubble.
type quietCluster struct {
	t    *testing.T
	core *pipeline.Pipeline
	mu   sync.Mutex
	// log has what is durable, and rounds counts even those without a record.
	log    []model.Record
	rounds int
}

func (*quietCluster) Append(model.Round) func() error      { return func() error { return nil } }
func (*quietCluster) Confirm() error                       { return nil }
func (*quietCluster) BeginCheckpoint() pipeline.Checkpoint { panic("no test writes enough") }

const quietJobs = 50

var quietHost = model.Host{Name: "h", Slots: quietJobs}

func startQuietCluster(t *testing.T) *quietCluster {
	q := &quietCluster{t: t}
	q.core = pipeline.New(pipeline.Options{Core: scheduler.New(), Log: q, CheckpointAfter: 1 << 30})
	keeper := newTimekeeper(q.core)
	release := func(r *pipeline.Released) {
		keeper.observe(r)
		q.mu.Lock()
		defer q.mu.Unlock()
		q.log = append(q.log, r.Records...)
		q.rounds++
	}
	var running sync.WaitGroup
	running.Go(func() { _ = q.core.Run(t.Context(), release) }) // its log never fails
	running.Go(func() { _ = keeper.run(t.Context()) })
	t.Cleanup(running.Wait)

	q.do(func(c *scheduler.Cluster) error {
		c.Configure(&model.Config{
			MaxArraySize: quietJobs, HostGrace: time.Minute,
			DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{Name: "q"}},
		})
		return c.Join(1, quietHost, nil)
	})
	q.do(func(c *scheduler.Cluster) error {
		array := scheduler.NewJob{Job: &model.Job{Command: "work", Array: &model.Array{}}}
		array.Elements.AddRange(1, quietJobs, 1)
		_, err := c.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{array}})
		return err
	})
	q.report(model.Report{Launch: model.Launch{At: model.TimeOf(time.Now())}})
	return q
}

func (q *quietCluster) do(decide func(*scheduler.Cluster) error) {
	q.t.Helper()
	var refusal error
	err := q.core.Insist(context.Background(), func(c *scheduler.Cluster) { refusal = decide(c) })
	if err != nil || refusal != nil {
		q.t.Fatal(err, refusal)
	}
}

func ofAllRuns(like model.Report) (reports []model.Report) {
	for index := range model.Index(quietJobs) {
		like.Run = model.RunID{Job: 1, Index: index + 1, Attempt: 1}
		reports = append(reports, like)
	}
	return reports
}

func (q *quietCluster) report(like model.Report) {
	q.do(func(c *scheduler.Cluster) error {
		c.Report(quietHost.Name, ofAllRuns(like))
		return nil
	})
}

// after lets time pass.
func (q *quietCluster) after(d time.Duration) (log []model.Record, rounds int) {
	time.Sleep(d)
	synctest.Wait()
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.log), q.rounds
}

func TestAPowerCutLeavesAMinuteUnchargedAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ran, outage = 5*time.Hour + 59*time.Second, 3 * time.Hour
		q := startQuietCluster(t)
		before, _ := q.after(0)
		launch := model.Launch{At: model.TimeOf(time.Now())}
		log, _ := q.after(ran)
		if marks := len(log) - len(before); marks > int(ran/time.Minute) {
			t.Errorf("%d records were written in %v", marks, ran)
		}

		core := scheduler.New()
		if err := core.Replay(log); err != nil {
			t.Fatal(err)
		}
		now := model.TimeOf(time.Now().Add(outage))
		core.Advance(now)
		core.ExpectHosts()
		exit := model.Exit{At: now, Code: model.NoExitCode, Reason: model.HostRebooted}
		if err := core.Join(1, quietHost, ofAllRuns(model.Report{Launch: launch, Exit: exit})); err != nil {
			t.Fatal(err)
		}
		round, _ := core.Take()
		if len(round.Outcomes) != quietJobs {
			t.Fatalf("%d runs have ended", len(round.Outcomes))
		}
		for _, o := range round.Outcomes {
			if charged, _ := o.Charge.Times(); charged > ran || charged < ran-time.Minute {
				t.Fatalf("a run of %v is charged %v", ran, charged)
			}
		}
	})
}

func TestWithNoRunsTheMasterSleeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := startQuietCluster(t)
		q.after(90 * time.Second)
		q.report(model.Report{Exit: model.Exit{At: model.TimeOf(time.Now())}})
		ended, _ := q.after(0)
		_, rounds := q.after(time.Hour)
		if log, later := q.after(24 * time.Hour); len(log) != len(ended) || later != rounds {
			t.Errorf("it has made %d records and %d rounds", len(log)-len(ended), later-rounds)
		}
	})
}
