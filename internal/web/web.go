// Package web serves the HTTP API.
//
// It turns requests into calls of the Services, and decides who may make which.
// Who is calling is for the listener's owner to say, in an Identify.
package web

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/auth"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/jobs"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/internal/master/service/transfer"
	"github.com/scoria-sched/scoria/internal/sys/peercred"
	"github.com/scoria-sched/scoria/internal/sys/ration"
)

// Identify says who makes a request.
type Identify func(*http.Request) (service.Caller, error)

// Services answer the API's calls, each on its own subject.
type Services struct {
	Jobs    *jobs.Service
	Listing *listing.Service
	Cluster *cluster.Service
	Auth    *auth.Service
	Master  Master

	Transfer *transfer.Service
}

// Master answers what concerns the masters themselves: their files, their figures and their group.
type Master interface {
	LoadConfig(ctx context.Context, apply bool) (api.ConfigReport, error)
	Backup(context.Context, io.Writer) error
	Series(context.Context, api.SeriesQuery) (api.Series, error)
	HostEvents(context.Context, cluster.HostEventQuery) (cluster.HostEventPage, error)
	Members(context.Context) ([]api.Member, error)
	RemoveMember(context.Context, service.Caller, api.MemberRef) (api.MemberRef, error)
	Invite(context.Context) (api.Invitation, error)
	// CountQuery is told of each query. The user is empty for the anonymous.
	CountQuery(user string)
	// MaxUserRate returns how many queries, and how many changes, one user may ask for in a second.
	MaxUserRate() int
}

type connKey struct{}

// API is the routes, and what is known of their users on all its servers.
type API struct {
	master   Master
	routes   []route
	throttle *throttle.Throttle
	stalls   *ration.Stalls
}

// maxStalls bounds the answers whose readers have stalled. A listing holds a few MB.
const maxStalls = 32

// New returns the API of the services, with the metrics and the pages.
func New(s Services, metrics http.Handler, pages []Page) *API {
	all := slices.Concat(apiRoutes(s), siteRoutes(s, metrics, pages))
	return &API{master: s.Master, routes: all, throttle: throttle.New(), stalls: ration.NewStalls(maxStalls)}
}

// Handler returns the handler for one kind of listener.
func (a *API) Handler(identify Identify) http.Handler {
	mux := http.NewServeMux()
	var nowhere http.Handler
	for _, route := range a.routes {
		if route.pattern == "GET "+Nowhere {
			nowhere = a.guard(route, identify)
		} else {
			mux.Handle(route.pattern, a.guard(route, identify))
		}
	}
	mux.Handle(anyRequest, unrouted(mux, nowhere))
	return mux
}

// ConnOf returns the connection by which a request came to a NewServer, below any TLS.
func ConnOf(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

// NewServer returns a server with the API's limits.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    api.MaxQueryBytes,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, peercred.Accepted(conn))
		},
	}
}

// anyRequest is the pattern that is left when no route's matches.
const anyRequest = "/"

// unrouted answers as the mux would without it, but with the API's errors, or to a browser with a page if there is one.
func unrouted(mux *http.ServeMux, nowhere http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var methods []string
		for _, method := range [...]string{http.MethodGet, http.MethodHead, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{
				Method: method, Host: r.Host, URL: r.URL,
			}); pattern != anyRequest {
				methods = append(methods, method)
			}
		}
		isBrowsing := r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
		if methods == nil && isBrowsing && nowhere != nil {
			nowhere.ServeHTTP(w, r)
			return
		} else if methods == nil {
			WriteError(w, api.Errorf(api.NoSuchRoute, "There is no route %s %s", r.Method, r.URL.Path))
			return
		}
		allowed := strings.Join(methods, ", ")
		w.Header().Set("Allow", allowed)
		WriteError(w, api.Errorf(api.WrongMethod, "%s takes %s, and not %s", r.URL.Path, allowed, r.Method))
	}
}
