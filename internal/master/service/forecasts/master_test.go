package forecasts_test

import (
	"cmp"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/master/service/jobs"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// memory is a log that keeps nothing, and a history that does not change.
type memory struct {
	service.Store
	outcomes []model.Outcome
}

func (memory) Append(model.Round) func() error      { return func() error { return nil } }
func (memory) Confirm() error                       { return nil }
func (memory) BeginCheckpoint() pipeline.Checkpoint { panic("no test writes enough") }
func (memory) Room() error                          { return nil }
func (memory) Spare() (model.Bytes, bool)           { return 0, false }
func (memory) Stored(model.UserName) model.Bytes    { return 0 }
func (memory) Stalled() bool                        { return false }

func (m memory) History(job model.JobID, _, _ model.Index, visit func([]*model.Outcome) error) error {
	var own []*model.Outcome
	for _, o := range m.outcomes {
		if o.Job.ID == job {
			own = append(own, &o)
		}
	}
	return visit(own)
}

func (m memory) Finished(_, _ model.JobID, visit func(model.Totals) bool) error {
	for _, o := range m.outcomes {
		visit(model.Totals{Last: o, Done: 1})
	}
	return nil
}

// master has the services over a real core, with one host of two slots whose runs never
// end. It needs a synctest bubble.
type master struct {
	t         *testing.T
	forecasts *forecasts.Service
	listing   *listing.Service
	jobs      *jobs.Service
}

var ana, bo = service.Caller{User: "ana"}, service.Caller{User: "bo"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startMaster(t *testing.T, config model.Config, history ...model.Outcome) *master {
	config.MaxArraySize = 1_000_000
	config.DefaultQueues = []model.QueueName{"q"}
	config.Queues = []model.Queue{{Name: "q"}}
	cluster := scheduler.New()
	cluster.Advance(model.TimeOf(time.Now()))
	cluster.Configure(&config)
	must(0, cluster.Join(1, model.Host{Name: "h", Slots: 2}, nil))

	store := memory{outcomes: history}
	p := pipeline.New(pipeline.Options{Core: cluster, Log: store, CheckpointAfter: 1 << 30})
	core := &service.Core{Pipeline: p, Store: store, Config: func() *model.Config { return &config }}
	m := &master{t: t, forecasts: forecasts.New(core, slog.New(slog.NewTextHandler(t.Output(), nil)))}
	m.listing = listing.New(core, nil, m.forecasts, nil)
	m.jobs = jobs.New(core, nil, m.listing, m.forecasts)
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(t.Context(), m.forecasts.Observe) }) // its log never fails
	running.Go(func() { m.forecasts.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return m
}

func submission(requests ...api.JobRequest) api.Submission {
	for i := range requests {
		requests[i].Command = cmp.Or(requests[i].Command, "work")
	}
	return api.Submission{Dir: "/", Jobs: requests}
}

// submit is ana's, and returns the last id once the core has started all that it can.
func (m *master) submit(requests ...api.JobRequest) api.JobID {
	receipt := must(m.jobs.Submit(m.t.Context(), ana, submission(requests...)))
	synctest.Wait()
	return receipt.Jobs[len(requests)-1].ID
}

func (m *master) list(caller service.Caller, q api.JobQuery, ids ...api.JobID) (listed []api.Job) {
	for _, id := range ids {
		q.Jobs = append(q.Jobs, api.JobRef{ID: id})
	}
	must(0, m.listing.Jobs(m.t.Context(), caller, q, func(e api.Entry) error {
		if e.Job != nil {
			listed = append(listed, *e.Job)
		} else if e.Array != nil {
			listed = append(listed, e.Array.Job)
		}
		return nil
	}))
	return listed
}

func anHourOn(slots int32) api.JobRequest {
	return api.JobRequest{MinSlots: slots, Extras: api.Extras{Estimate: time.Hour}}
}
