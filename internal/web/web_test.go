package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

// rated is a master of which only the rate is ever asked.
type rated struct {
	Master
	perSecond int
}

func (r rated) MaxUserRate() int { return r.perSecond }

func (rated) CountQuery(string) {}

func open(method string, serve handler) route {
	return route{pattern: method + " /", audience: anyone, endpoint: endpoint{serve: serve}}
}

func request(a *API, r route, caller service.Caller) int {
	method, _, _ := strings.Cut(r.pattern, " ")
	w := httptest.NewRecorder()
	a.guard(r, func(*http.Request) (service.Caller, error) {
		return caller, nil
	})(w, httptest.NewRequestWithContext(context.Background(), method, "/", nil))
	return w.Code
}

func TestWhoMayUseEachRoute(t *testing.T) {
	const users = "user queue remote admin"
	const everyone = "anonymous viewer " + users
	const public = "stranger " + everyone
	want := map[string]string{
		"GET /metrics": everyone, "GET /cluster": everyone, "GET /queues": everyone, "GET /hosts": everyone,
		"GET /users": everyone, "GET /groups": everyone, "GET /hostgroups": everyone, "GET /declarations": everyone,
		"GET /jobs":            everyone,
		"GET /jobs/{id}/await": users, "POST /jobs/await": users, "POST /jobs": users, "POST /jobs/control": users,
		"POST /jobs/change": users, "POST /jobs/move": users, "POST /jobs/test": users,
		"POST /jobs/start": "remote admin", "POST /jobs/message": users, "GET /jobs/message": everyone,
		"POST /jobs/rerun": users, "GET /jobgroups": everyone, "POST /jobgroups/change": users,
		"GET /resources": everyone, "GET /labels": everyone, "GET /reservations": everyone, "GET /limits": everyone,
		"GET /applications": everyone, "GET /resources/values": everyone,
		"GET /serviceclasses": everyone, "GET /guarantees": everyone,
		"GET /pools": everyone, "POST /hosts/reclaim": users, "GET /jobs/channel": users,
		"POST /resources/change": "remote admin", "POST /labels/change": "remote admin",
		"POST /reservations": "remote admin", "POST /reservations/delete": "remote admin",
		"POST /queues/switch": "queue remote admin", "POST /hosts/switch": "remote admin",
		"POST /config/check": "remote admin", "POST /config/reload": "remote admin",
		"GET /backup": "admin", "GET /profile/{kind}": "admin", "GET /tokens": "admin", "POST /tokens/agent": "admin",
		"POST /history/import": "remote admin", "GET /history/export": "remote admin",
		"POST /tokens/revoke": "admin",
		"POST /tokens/enrol":  "range", "GET /tokens/users": users, "POST /tokens/users": users,
		"POST /tokens/users/revoke": users,
		"GET /overview":             everyone, "GET /series": everyone, "GET /usage": everyone,
		"GET /jobs/accounting": everyone,
		"GET /jobs/page":       everyone,
		"GET /events":          everyone,
		"GET /openapi.json":    everyone, "GET /page": everyone, "POST /login": users,
		"GET /members": everyone, "POST /members/remove": "admin", "POST /tokens/master": "admin",
		"POST /members/invite": "joiner",
		"GET /healthz":         public, "GET /readyz": public, "POST /logout": public,
		"GET /public": public,
	}
	callers := map[string]service.Caller{
		"user": {User: "u"}, "queue": {User: "u", QueueAdmin: true}, "remote": {User: "u", Admin: true, Remote: true},
		"admin": {User: "u", Admin: true}, "range": {Range: &service.Range{}}, "viewer": {Viewer: "u"},
		"stranger": {Stranger: true}, "joiner": {Joiner: true},
	}
	a := New(Services{Master: rated{perSecond: 1000}}, nil,
		[]Page{{Pattern: "/page"}, {Pattern: "/public", Public: true}})
	got := map[string]string{}
	for _, r := range a.routes {
		r.serve = func(http.ResponseWriter, *http.Request, service.Caller) error { return nil }
		var admitted []string
		for name := range strings.FieldsSeq(public + " range joiner") {
			if request(a, r, callers[name]) == http.StatusOK {
				admitted = append(admitted, name)
			}
		}
		got[strings.Replace(r.pattern, "/api/v1", "", 1)] = strings.Join(admitted, " ")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARateIsOneUsersAndOfOneKindOfRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(Services{Master: rated{perSecond: 3}}, nil, nil)
		nothing := func(http.ResponseWriter, *http.Request, service.Caller) error { return nil }
		query, change := open("GET", nothing), open("POST", nothing)
		var got []int
		for range 4 {
			got = append(got, request(a, query, service.Caller{User: "ana"}))
		}
		got = append(got, request(a, change, service.Caller{User: "ana"}),
			request(a, query, service.Caller{User: "bo"}))
		time.Sleep(time.Second)
		got = append(got, request(a, query, service.Caller{User: "ana"}))
		if diff := cmp.Diff([]int{200, 200, 200, 429, 200, 200, 200}, got); diff != "" {
			t.Error(diff)
		}
	})
}

// The time here is virtual: what is checked is the policy, not a speed.
func TestAFloodGetsAQuarterOfOneCPUAndHoldsUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const flood, work = 100, 10 * time.Millisecond
		a := New(Services{Master: rated{perSecond: 1000}}, nil, nil)
		var working, most atomic.Int32
		query := open("GET", func(_ http.ResponseWriter, r *http.Request, caller service.Caller) error {
			if caller.User == "ana" {
				most.Store(max(most.Load(), working.Add(1)))
				defer working.Add(-1)
			}
			time.Sleep(work)
			return nil
		})
		start := time.Now()
		var requests sync.WaitGroup
		for range flood {
			requests.Go(func() { request(a, query, service.Caller{User: "ana"}) })
		}
		for range 10 {
			request(a, query, service.Caller{User: "bo"})
		}
		if took := time.Since(start); took != 10*work {
			t.Errorf("another user's ten queries took %v", took)
		}
		requests.Wait()
		if share := float64(flood*work) / float64(time.Since(start)); share > 0.26 || most.Load() > 1 {
			t.Errorf("the flood had %.2f of a CPU, and %d queries at work at once", share, most.Load())
		}
	})
}

func TestAQueryThatWaitsHoldsUpNoneOfItsUsersOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(Services{Master: rated{perSecond: 1000}}, nil, nil)
		resume := make(chan struct{})
		go request(a, open("GET", func(_ http.ResponseWriter, r *http.Request, _ service.Caller) error {
			throttle.Yield(r.Context(), func() { <-resume })
			return nil
		}), service.Caller{})
		synctest.Wait()
		refusing := open("GET", func(http.ResponseWriter, *http.Request, service.Caller) error {
			return api.Errorf(api.NoSuchJob, "none")
		})
		if status := request(a, refusing, service.Caller{}); status != http.StatusNotFound {
			t.Errorf("got %d", status)
		}
		close(resume)
	})
}

// mentions reports whether a value of one type can hold or pass on one of another.
func mentions(t, sought reflect.Type, seen map[reflect.Type]bool) bool {
	if t == sought || seen[t] {
		return t == sought
	}
	seen[t] = true
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		parts = append(parts, t.Elem())
	case reflect.Func:
		parts = slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	}
	return slices.ContainsFunc(parts, func(part reflect.Type) bool { return mentions(part, sought, seen) })
}

func TestJobsLeaveOnlyByCallsThatConsultTheViewer(t *testing.T) {
	var got []string
	for part := range reflect.TypeFor[Services]().Fields() {
		for method := range part.Type.Methods() {
			if mentions(method.Type, reflect.TypeFor[api.Job](), map[reflect.Type]bool{}) {
				got = append(got, method.Name)
			}
		}
	}
	if diff := cmp.Diff([]string{"Await", "Account", "JobPage", "Jobs", "Search"}, got); diff != "" {
		t.Errorf("a call that gives jobs must pass them through viewer.show, and then be listed here:\n%s", diff)
	}
}

func TestAPostThatChangesNothingCountsAgainstTheRateOfQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(Services{Master: rated{perSecond: 1}}, nil, nil)
		nothing := func(http.ResponseWriter, *http.Request, service.Caller) error { return nil }
		test := a.routes[slices.IndexFunc(a.routes, func(r route) bool {
			return r.pattern == "POST /api/v1/jobs/test"
		})]
		test.serve = nothing
		var got []int
		for _, r := range []route{test, open("POST", nothing), open("GET", nothing)} {
			got = append(got, request(a, r, service.Caller{User: "u"}))
		}
		if want := []int{http.StatusOK, http.StatusOK, http.StatusTooManyRequests}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
