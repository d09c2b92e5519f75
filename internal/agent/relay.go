package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/peercred"
	"github.com/scoria-sched/scoria/internal/sys/ration"
)

type contextKey int

const (
	connKey contextKey = iota
	userKey
)

// maxStalls bounds the answers whose readers have stalled. The master holds up to a window of each.
const maxStalls = 64

// relayCommands passes local requests on to the master, each with the name that
// the kernel gives its caller.
func (a *agent) relayCommands(ctx context.Context) error {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "master"
			r.Out.URL.RawQuery = r.In.URL.RawQuery // as it came: the master names what it cannot read
			who := r.In.Context().Value(userKey).(nss.Caller)
			r.Out.Header.Set(api.UserHeader, url.QueryEscape(who.User))
			r.Out.Header.Set(api.GroupHeader, url.QueryEscape(who.Group))
		},
		Transport: &http.Transport{
			DialContext: a.dialMaster, DisableCompression: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
		},
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuse(w, http.StatusServiceUnavailable,
				api.Errorf(api.Unavailable, "This host's agent cannot reach the master: %v", err))
		},
	}
	var users nss.Resolver
	stalls := ration.NewStalls(maxStalls)
	server := &http.Server{
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: api.MaxQueryBytes,
		ConnState: peercred.ConnState,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey, peercred.Accepted(conn))
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn := r.Context().Value(connKey).(*peercred.Conn)
			who, err := users.Identify(conn.UID, conn.GID)
			switch only := string(a.Host.OnlyUser); {
			case errors.Is(err, nss.ErrNotFound):
				refuse(w, http.StatusForbidden, api.Errorf(api.Forbidden, "Cannot tell who is calling: %v", err))
			case err != nil:
				refuse(w, http.StatusServiceUnavailable,
					api.Errorf(api.Unavailable, "Cannot tell who is calling: %v", err))
			case only != "" && who.User != only:
				refuse(w, http.StatusForbidden, api.Errorf(api.Forbidden, "This agent serves only user <%s>", only))
			default:
				w, done := conn.Ration(stalls.Watch(who.User, w), r)
				defer done()
				proxy.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey, who)))
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(peercred.Limit(a.Commands)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (a *agent) dialMaster(ctx context.Context, _, _ string) (net.Conn, error) {
	if client := a.client.Load(); client != nil {
		return client.Dial(ctx)
	}
	if cause := a.unconnected.Load(); cause != nil {
		return nil, fmt.Errorf("not connected yet: %w", *cause)
	}
	return nil, errors.New("not connected yet")
}

func refuse(w http.ResponseWriter, status int, refusal *api.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(refusal) // it fails only if the caller has gone
}
