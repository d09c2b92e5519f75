package master

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web"
)

// upstream takes requests to one leader, until its context ends.
type upstream struct {
	ctx context.Context
	// take returns an error only if it has written nothing.
	take func(http.ResponseWriter, *http.Request) error
	// end is set if that is another master. Otherwise taken counts the requests that this master's own term has.
	end   func()
	taken sync.WaitGroup
}

// serve cancels a request whose upstream has ended, and hangs up on one that does not then finish.
func (u *upstream) serve(w http.ResponseWriter, r *http.Request) error {
	if u.end == nil {
		defer u.taken.Done()
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	served := make(chan struct{})
	defer close(served)
	defer context.AfterFunc(u.ctx, func() {
		cancel()
		select {
		case <-served:
		case <-time.After(time.Second):
			_ = web.ConnOf(r).Close() // its handler is stuck in reading or writing
		}
	})()
	return u.take(w, r.WithContext(ctx))
}

// retryable is the failure of a request that has changed nothing, and can be sent to another upstream.
type retryable struct{ error }

func (r retryable) Unwrap() error { return r.error }

// upstreamAt forwards requests to another master.
func (m *master) upstreamAt(leader string) *upstream {
	ctx, cancel := context.WithCancel(context.Background())
	connections := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return m.member.DialLeader(ctx, leader)
		},
		DisableCompression: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute,
	}
	quiet := slog.NewLogLogger(m.Log.Handler(), slog.LevelDebug)
	end := func() {
		cancel()
		connections.CloseIdleConnections()
	}
	return &upstream{ctx: ctx, end: end, take: func(w http.ResponseWriter, r *http.Request) (failure error) {
		info := callerInfoOf(r.Context())
		info.Through = m.member.Peer()
		var sent atomic.Bool
		proxy := httputil.ReverseProxy{
			Transport: connections, ErrorLog: quiet,
			Rewrite: func(p *httputil.ProxyRequest) {
				p.Out.URL.Scheme, p.Out.URL.Host = "http", "leader"
				p.Out.URL.RawQuery = p.In.URL.RawQuery
				p.Out.Header.Set(callerInfoHeader, info.header())
			},
			ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
				if ctx.Err() != nil {
					err = errors.New("it has lost the lead")
				}
				failure = api.Errorf(api.Unavailable, "The master that leads did not answer: %v", err)
				if r.Method == http.MethodGet || !sent.Load() {
					failure = retryable{failure}
				}
			},
		}
		out := r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { sent.Store(true) },
		}))
		out.Body = io.NopCloser(r.Body) // it may be needed again
		proxy.ServeHTTP(w, out)
		return failure
	}}
}
