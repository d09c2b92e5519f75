package web

import (
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/auth"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

// Page is a route for browsers, which reads its own query.
type Page struct {
	// Pattern is as in an http.ServeMux, without the method.
	Pattern string
	// Public lets a caller who has no token have it.
	Public bool
	Serve  func(http.ResponseWriter, *http.Request, service.Caller)
}

// Nowhere is the Pattern of the page for a browser that asks for what no route has.
const Nowhere = anyRequest

const passCookie = "__Host-scoria-pass"

// Credentials returns the token that a request has, and the pass. Either may be empty.
func Credentials(r *http.Request) (token string, pass auth.Pass) {
	if cookie, err := r.Cookie(passCookie); err == nil {
		pass = auth.Pass(cookie.Value)
	}
	// What is not a bearer's is taken for a token all the same, and so refused.
	token = r.Header.Get("Authorization")
	if scheme, rest, _ := strings.Cut(token, " "); strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	return token, pass
}

func setPass(w http.ResponseWriter, to service.Caller, pass auth.Pass, life time.Duration) {
	if to.Secure {
		http.SetCookie(w, &http.Cookie{
			Name: passCookie, Value: string(pass), Path: "/", MaxAge: int(life.Seconds()), Secure: true, HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
		})
	}
}

// siteRoutes are those outside the API.
func siteRoutes(s Services, metrics http.Handler, pages []Page) []route {
	site := func(pattern string, who audience, serve handler) route {
		return route{pattern: pattern, audience: who, endpoint: endpoint{serve: serve}}
	}
	all := []route{
		{pattern: "GET /metrics", audience: anyone, endpoint: serveMetrics(metrics)},
		{
			pattern: "GET /profile/{kind}", audience: localAdmins,
			endpoint: endpoint{serve: serveProfile, kind: throttle.Stream},
		},
		{pattern: "GET /healthz", audience: public, endpoint: endpoint{serve: serveHealth, kind: throttle.Probe}},
		{pattern: "GET /readyz", audience: public, endpoint: serveReadiness(s)},
		site("POST /login", users, func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			token, _ := Credentials(r)
			setPass(w, caller, auth.PassOf(token), 400*24*time.Hour) // it is of no use past its token's end
			writeJSON(w, http.StatusOK, map[string]string{"user": caller.User})
			return nil
		}),
		site("POST /logout", public, func(w http.ResponseWriter, _ *http.Request, caller service.Caller) error {
			setPass(w, caller, "", -time.Second)
			return nil
		}),
	}
	for _, page := range pages {
		r := site("GET "+page.Pattern, anyone,
			func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
				page.Serve(w, r, caller)
				return nil
			})
		r.kind = throttle.Page
		if page.Public {
			r.audience = public
		}
		all = append(all, r)
	}
	return all
}

func serveMetrics(metrics http.Handler) endpoint {
	return endpoint{kind: throttle.Metrics,
		serve: func(w http.ResponseWriter, r *http.Request, _ service.Caller) error {
			// Its collector asks the core, and without this request's context.
			throttle.Yield(r.Context(), func() { metrics.ServeHTTP(w.(*yieldingWriter).ResponseWriter, r) })
			return nil
		}}
}

func serveHealth(w http.ResponseWriter, _ *http.Request, _ service.Caller) error {
	fmt.Fprintln(w, "ok")
	return nil
}

func serveReadiness(s Services) endpoint {
	return endpoint{kind: throttle.Probe, serve: func(w http.ResponseWriter, r *http.Request, _ service.Caller) error {
		if err := s.Cluster.Ready(r.Context()); err != nil {
			http.Error(w, string(asAPIError(err).Code), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
		return nil
	}}
}

// recorders watch the master for a time.
var recorders = map[string]struct {
	start func(io.Writer) error
	stop  func()
}{
	"cpu":   {pprof.StartCPUProfile, pprof.StopCPUProfile},
	"trace": {trace.Start, trace.Stop},
}

// serveProfile gives what "go tool pprof" or "go tool trace" reads. A recorder's covers the time that "for" names.
func serveProfile(w http.ResponseWriter, r *http.Request, _ service.Caller) error {
	kind := r.PathValue("kind")
	if profile := pprof.Lookup(kind); profile != nil {
		_ = profile.WriteTo(w, 0) // it fails only if the caller has gone
		return nil
	}
	span, err := time.ParseDuration(r.URL.Query().Get("for"))
	recorder, known := recorders[kind]
	if !known || err != nil {
		return api.Errorf(api.BadRequest, "Ask for cpu?for=30s, trace?for=5s, heap, allocs or goroutine")
	} else if recorder.start(w.(*yieldingWriter).ResponseWriter) != nil { // another goroutine writes it
		return api.Errorf(api.AlreadyExists, "One of that kind is being recorded already")
	}
	defer recorder.stop()
	throttle.Yield(r.Context(), func() {
		select {
		case <-time.After(span):
		case <-r.Context().Done():
		}
	})
	return nil
}
