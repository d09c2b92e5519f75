package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/web"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
	"github.com/scoria-sched/scoria/storage"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noisyMaster has many lines of every series, none of which is ever flat: such charts take the most room.
type noisyMaster struct{ web.Master }

func (noisyMaster) Series(_ context.Context, q api.SeriesQuery) (s api.Series, _ error) {
	states := strings.Fields(`waiting started running suspended pending done exit open closed unavailable launching
		desired in_service draining`)
	random := rand.New(rand.NewPCG(1, 2))
	spans := cmp.Or(q.Spans, 120)
	for i := range spans + 1 {
		s.Edges = append(s.Edges, q.Since.Add(q.Until.Sub(q.Since)/time.Duration(spans)*time.Duration(i)))
	}
	for range spans {
		wait := time.Duration(random.Int64N(1e12))
		s.Waits = append(s.Waits, api.Waits{Count: 1, Median: wait, P90: 2 * wait, P99: 3 * wait})
	}
	for _, name := range q.Names {
		for i := range 100 {
			l := api.Line{Name: name, Last: 1, Labels: map[string]string{
				"state": states[i%len(states)], "le": fmt.Sprint(i + 1),
			}}
			for label := range strings.FieldsSeq("user queue resource pool instance_type zone reason") {
				l.Labels[label] = fmt.Sprint("some_long_", label, i)
			}
			if len(q.Accounts) > 0 {
				l.Labels["account"] = q.Accounts[i%len(q.Accounts)]
			}
			for range spans {
				l.Values = append(l.Values, 1000*random.Float64())
			}
			s.Lines = append(s.Lines, l)
		}
	}
	return s, nil
}

type storeLog struct{ *storage.Store }

func (l storeLog) BeginCheckpoint() pipeline.Checkpoint { return l.Store.BeginCheckpoint() }

func submitArray(t *testing.T, c *scheduler.Cluster, user string, size model.Index) {
	job := scheduler.NewJob{Job: &model.Job{
		Name: strings.Repeat("regression/", 30), Command: "work",
		Array:   &model.Array{Spec: fmt.Sprintf("[1-%d]", size), End: size, Step: 1},
		Request: &model.Request{Resources: "rusage[vcs=1]", Unit: model.MB},
	}}
	job.Elements.AddRange(1, size, 1)
	_, err := c.Submit(scheduler.Submission{User: model.UserName(user), Jobs: []scheduler.NewJob{job}})
	succeed(t, err)
}

// fillCrowded gives a core a thousand hosts, and a thousand users with an array each. Job 1 has a million elements, of
// which some have failed, in a hundred ways.
func fillCrowded(t *testing.T, c *scheduler.Cluster) {
	const hosts, users = 1000, 1000
	host := func(i int) model.HostName { return model.HostName(fmt.Sprintf("compute-rack%02d-node%04d", i/40, i)) }
	for i := range hosts {
		succeed(t, c.Join(model.SessionID(i+1), model.Host{Name: host(i), Slots: 4, CPUs: 4, Memory: 1 << 36}, nil))
	}
	submitArray(t, c, "first", 1_000_000)
	c.Schedule(1 << 30)
	jobs, _ := c.Query().Jobs(query.JobQuery{}, 0, 1<<30)
	for i, run := range jobs[0].Runs {
		if i%2 == 0 {
			exit := model.Exit{At: model.TimeOf(time.Now()), Code: int32(1 + i/2%100)}
			c.Report(run.Host, []model.Report{{Run: run.ID, Exit: exit}})
		}
	}
	for i := range users {
		submitArray(t, c, fmt.Sprint("engineer", i), 20)
	}
	c.Schedule(1 << 30)
}

func licensedConfig() *model.Config {
	return &model.Config{
		MaxArraySize: 1_000_000, CleanPeriod: time.Hour, DefaultQueues: []model.QueueName{"q"},
		Queues: []model.Queue{{
			Name: "q", Factors: model.Factors{RunJob: 3, History: time.Hour},
			Shares: []model.Share{{Kind: model.ShareDefault, Name: "default", Shares: 1}},
		}},
		Resources: []model.Resource{
			{Name: "vcs", Consumable: true, Pools: []model.ResourcePool{{Hosts: "all", Value: "4000"}}},
		},
	}
}

// newSite returns what fetches a page of a cluster, as an administrator, who has every button.
func newSite(
	t *testing.T, config *model.Config, fill func(*testing.T, *scheduler.Cluster),
) func(path string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	for _, page := range Pages(newServices(t, config, fill)) {
		mux.HandleFunc(page.Pattern, func(w http.ResponseWriter, r *http.Request) {
			page.Serve(w, r, service.Caller{User: "root", Admin: true, ByToken: true})
		})
	}
	return func(path string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return answer
	}
}

func newServices(t *testing.T, config *model.Config, fill func(*testing.T, *scheduler.Cluster)) web.Services {
	store, err := storage.Open("store", storage.Options{FS: vfs.NewMem()})
	succeed(t, err)
	_, err = store.Replay(func([]model.Record) error { return nil })
	succeed(t, err)
	c := scheduler.New()
	c.Advance(model.TimeOf(time.Now()))
	c.Configure(config)
	fill(t, c)
	p := pipeline.New(pipeline.Options{Core: c, Log: storeLog{store}, CheckpointAfter: 1 << 30})
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(t.Context(), func(*pipeline.Released) {}) }) // the pages tell of a failure
	t.Cleanup(func() {
		running.Wait()
		succeed(t, store.Close())
	})
	core := &service.Core{Pipeline: p, Store: store, Config: func() *model.Config { return config }}
	core.Ledger = service.NewReadiness()
	core.Ledger.Settle(nil)
	succeed(t, core.Confirm(t.Context()))
	about := cluster.New(core, cluster.Master{Host: "head", Dashboard: func(context.Context) string { return "" }})
	return web.Services{Cluster: about, Listing: listing.New(core, about, nil, nil), Master: noisyMaster{}}
}

func TestNoRefreshIsLargeHoweverLargeTheCluster(t *testing.T) {
	const most = 200_000
	get := newSite(t, licensedConfig(), fillCrowded)
	for path, has := range map[string]string{
		"/":                                     "Why jobs wait",
		"/jobs":                                 "engineer999",
		"/jobs?holds=vcs&state=started":         "Holds vcs",
		"/jobs?host=compute-rack00-node0000":    `data-action="kill"`,
		"/jobs/1":                               "of 1,000,000",
		"/jobs/1?state=exited&range=30d":        "of 2,000",
		"/jobs/1[999999]":                       "Why it waits",
		"/jobs?ahead=1001:ahead_by_fairshare":   "in order of service",
		"/fairshare":                            "of 1,001",
		"/fairshare?resource=vcs&q=engineer":    "of 1,000",
		"/fairshare?account=engineer7":          "<svg",
		"/queues":                               "vcs",
		"/hosts":                                "of 1,000",
		"/hosts?state=connected&range=365d":     "of 1,000",
		"/capacity":                             "4,000",
		"/capacity?by=instance_type&range=365d": "some_long_instance_type",
		"/scheduler":                            "some_long_user",
	} {
		answer := get(path)
		page := answer.Body.String()
		t.Logf("%s has %d bytes", path, len(page))
		if answer.Code != http.StatusOK || !strings.Contains(page, has) {
			t.Errorf("%s gives %d, and should have %q:\n%.2000s", path, answer.Code, has, page)
		} else if len(page) > most {
			t.Errorf("%s has %d bytes", path, len(page))
		}
	}
}
