package transfer_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/master/service/transfer"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// site has the service over a real core and store, with no host.
type site struct {
	t       *testing.T
	store   *countingStore
	core    *service.Core
	listing *listing.Service
	// rounds are those that have been released.
	mu     sync.Mutex
	rounds []model.Round
}

// countingStore counts the outcomes that are read of history.
type countingStore struct {
	*storage.Store
	read int
	// failsFrom, unless it is zero, is the index from which on no read may begin.
	failsFrom model.Index
}

var errUnreadable = errors.New("the disk has failed")

func (s *countingStore) History(job model.JobID, first, last model.Index, visit func([]*model.Outcome) error) error {
	if s.failsFrom != 0 && first >= s.failsFrom {
		return errUnreadable
	}
	return s.Store.History(job, first, last, func(outcomes []*model.Outcome) error {
		s.read += len(outcomes)
		return visit(outcomes)
	})
}

type storeLog struct{ *storage.Store }

func (l storeLog) BeginCheckpoint() pipeline.Checkpoint { return l.Store.BeginCheckpoint() }

var admin = service.Caller{User: "root", Admin: true}

// origin is what the times of a test's records count from.
var origin = time.Now().Add(-24 * time.Hour).Truncate(time.Minute)

func after(seconds int64) time.Time { return origin.Add(time.Duration(seconds) * time.Second) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t *testing.T) *site { return newSiteThatShows(t, model.JobInfoPolicy{}) }

func newSiteThatShows(t *testing.T, info model.JobInfoPolicy) *site {
	store := must(storage.Open("store", storage.Options{FS: vfs.NewMem(), Log: slog.New(slog.DiscardHandler)}))
	must(store.Replay(func([]model.Record) error { return nil }))
	config := &model.Config{
		MaxArraySize: 1_000_000, HistoryPeriod: 48 * time.Hour, Unit: model.MB, JobInfo: info,
		DefaultQueues: []model.QueueName{"normal"}, Queues: []model.Queue{{Name: "normal"}},
	}
	cluster := scheduler.New()
	cluster.Advance(model.TimeOf(time.Now()))
	cluster.Configure(config)
	p := pipeline.New(pipeline.Options{Core: cluster, Log: storeLog{store}, CheckpointAfter: 1 << 30})
	s := &site{t: t, store: &countingStore{Store: store}}
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(t.Context(), s.release) }) // the calls tell of a failure
	t.Cleanup(func() {
		running.Wait()
		must(0, store.Close())
	})
	s.core = &service.Core{
		Pipeline: p, Store: s.store, Config: func() *model.Config { return config }, Ledger: service.NewReadiness(),
	}
	s.core.Ledger.Settle(nil)
	s.listing = listing.New(s.core, nil, nil, nil)
	return s
}

func (s *site) release(r *pipeline.Released) {
	s.mu.Lock()
	defer s.mu.Unlock()
	round := r.Round
	round.Records = slices.Clone(r.Records)
	round.Outcomes = slices.Clone(r.Outcomes)
	s.rounds = append(s.rounds, round)
}

// released returns all rounds so far. A request is answered before its own round is released, so it makes one more.
func (s *site) released() []model.Round {
	must(0, s.core.Do(s.t.Context(), func(*scheduler.Cluster) {}))
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rounds)
}

func linesOf(jobs ...accttest.Job) (lines []api.Text) {
	for _, j := range jobs {
		j.Submit += origin.Unix()
		j.End += origin.Unix()
		if j.Start != 0 {
			j.Start += origin.Unix()
		}
		lines = append(lines, api.Text(j.Line()))
	}
	return lines
}

// send has a new service each time, so that nothing rests on its memory.
func (s *site) send(lines []api.Text) api.ImportResult {
	return must(transfer.New(s.core, s.store).Import(s.t.Context(), admin, api.Import{Lines: lines}))
}

func (s *site) bring(jobs ...accttest.Job) api.ImportResult { return s.send(linesOf(jobs...)) }

func (s *site) export(since, until time.Time) (lines []api.Text) {
	var out strings.Builder
	must(0, transfer.New(s.core, s.store).Export(s.t.Context(), since, until, &out))
	for line := range strings.Lines(out.String()) {
		lines = append(lines, api.Text(strings.TrimSpace(line)))
	}
	return lines
}

// submit returns the id of a job of ana's, which is killed at once.
func (s *site) submit() model.JobID {
	return must(service.Ask(s.t.Context(), s.core, func(c *scheduler.Cluster) (model.JobID, error) {
		job := scheduler.NewJob{Job: &model.Job{Command: "work"}, Elements: model.Indices(0)}
		receipt := must(c.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}}))
		return receipt.First, c.Control(model.Actor{User: "ana"}, model.Target{Job: receipt.First}, model.Kill)
	}))
}

func (s *site) usage() api.Usage {
	return must(s.listing.Usage(s.t.Context(), admin, api.UsageQuery{Since: after(0), Until: after(80_000)}))
}

// pages lists every job with its counts, by pages of that size.
func (s *site) pages(size int) string {
	var all []string
	for q := (api.PageQuery{JobFilter: api.JobFilter{User: api.AllUsers}, Limit: size}); ; {
		page := must(s.listing.JobPage(s.t.Context(), admin, q))
		for _, j := range page.Jobs {
			all = append(all, fmt.Sprintf("%d:%d/%d", j.Job.ID, j.Counts[api.Done], j.Counts[api.Exited]))
		}
		if page.Next == 0 {
			return strings.Join(all, " ")
		}
		q.Before = page.Next
	}
}

// standing lists a job's outcomes that are not superseded, by element and end.
func (s *site) standing(id model.JobID) string {
	var all []string
	must(0, s.core.Outcomes(model.Target{Job: id}, func(o *model.Outcome) error {
		for index := range service.ElementsOf(o).All() {
			all = append(all, fmt.Sprintf("%d@%.0f", index, o.Exit.At.Std().Sub(origin).Seconds()))
		}
		return nil
	}))
	slices.Sort(all)
	return strings.Join(all, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
