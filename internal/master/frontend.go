package master

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/monitor"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/peercred"
	"github.com/scoria-sched/scoria/internal/web"
)

// electionTime is how long a request waits for one of several masters to lead. For a single one
// it waits until that has started.
const electionTime = 5 * time.Second

// frontend takes the API's requests for as long as the master runs, and passes each to the leader.
type frontend struct {
	master    *master
	dashboard string
	users     nss.Resolver

	mu sync.Mutex
	// own is this master's term, and remote that of the master at leader. Either may be nil.
	own, remote     *upstream
	leader          string
	grouped, closed bool
	changed         chan struct{}
}

func (f *frontend) change(how func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	how()
	close(f.changed)
	f.changed = make(chan struct{})
}

// open lets this host's requests in, and returns true once they have somewhere to go.
func (f *frontend) open(ctx context.Context) bool {
	f.change(func() { f.closed = false })
	return f.awaitLeader(ctx)
}

// awaitLeader returns true once a master leads.
func (f *frontend) awaitLeader(ctx context.Context) bool {
	for {
		f.mu.Lock()
		ready := f.own != nil || f.remote != nil
		changed := f.changed
		f.mu.Unlock()
		if ready {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// lead sends requests to routes until ctx ends. It returns when none is there any more, since they read the store.
func (f *frontend) lead(ctx context.Context, routes http.Handler) {
	own := &upstream{ctx: ctx, take: func(w http.ResponseWriter, r *http.Request) error {
		routes.ServeHTTP(w, r)
		return nil
	}}
	f.change(func() { f.own = own })
	<-ctx.Done()
	f.change(func() { f.own = nil })
	own.taken.Wait()
}

// follow is told the peer address of the master that leads, or "" if that is no other.
func (f *frontend) follow(leader string) {
	f.change(func() {
		f.grouped = true
		if leader == f.leader {
			return
		} else if f.remote != nil {
			f.remote.end()
		}
		f.leader = leader
		f.remote = nil
		if leader != "" {
			f.remote = f.master.upstreamAt(leader)
		}
	})
}

// serve serves local commands, the --http address and other masters, until ctx ends.
func (f *frontend) serve(ctx context.Context, commands, public net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	for listener, identify := range map[net.Listener]func(*http.Request) (callerInfo, error){
		peercred.Limit(commands): f.bySocket, public: f.byTCP, f.master.member.Forwarded(): byPeer,
	} {
		handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if conn, limited := web.ConnOf(r).(*peercred.Conn); limited {
				var done func()
				w, done = conn.Ration(w, r)
				defer done()
			}
			info, err := identify(r)
			if err == nil {
				err = f.pass(w, r.WithContext(context.WithValue(r.Context(), callerInfoKey{}, info)), info)
			}
			if err != nil {
				w.Header().Set("X-Content-Type-Options", "nosniff")
				web.WriteError(w, err)
			}
		})
		group.Go(func() error { return f.master.serveHTTP(ctx, handler, listener) })
	}
	return group.Wait()
}

// pass returns an error only if nothing has been written.
func (f *frontend) pass(w http.ResponseWriter, r *http.Request, info callerInfo) error {
	for deadline := time.Now().Add(electionTime); ; {
		late := time.Now().After(deadline)
		target, own, grouped, changed := f.choose(info, late)
		if !own && f.answerHere(w, r, info, grouped) {
			return nil
		}
		var failure error
		if target != nil {
			failure = target.serve(w, r)
			if !errors.As(failure, new(retryable)) {
				return failure
			}
		}
		switch {
		case grouped && late && failure != nil:
			return failure
		case grouped && late:
			return f.explain(r.Context(), info)
		case target == nil && f.master.Storage.Stalls.Load() > 0:
			return service.ErrStalled
		}
		select {
		case <-changed:
		case <-time.After(100 * time.Millisecond):
		case <-r.Context().Done():
			return api.Errorf(api.Unavailable, "Request not completed: the master is stopping")
		}
	}
}

// choose never sends a request on that has been forwarded once. An upstream that it calls own must be served.
func (f *frontend) choose(info callerInfo, late bool) (chosen *upstream, own, grouped bool, changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch forwarded := info.Through != ""; {
	case f.closed && !forwarded && (!f.grouped || !late):
	case f.own != nil && f.own.ctx.Err() == nil:
		chosen = f.own
		own = true
		chosen.taken.Add(1)
	case !forwarded:
		chosen = f.remote
	}
	return chosen, own, f.grouped, f.changed
}

// answerHere is for what concerns this master, and so needs no leader.
func (f *frontend) answerHere(w http.ResponseWriter, r *http.Request, info callerInfo, grouped bool) bool {
	switch path := r.URL.Path; {
	case r.Method != http.MethodGet || info.Through != "":
		return false
	case path == "/healthz":
		fmt.Fprintln(w, "ok")
	case path == "/metrics" && grouped:
		monitor.ServeFollower(w, r)
	case path == "/api/v1/members" && grouped && !info.Secure: // only the leader can check a token
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(f.master.member.Members(r.Context())) // it fails only if the caller has gone
	default:
		return false
	}
	return true
}

func (f *frontend) explain(ctx context.Context, info callerInfo) error {
	const trouble = "No master leads, which takes a majority of them"
	if info.Secure {
		return api.Errorf(api.Unavailable, trouble)
	}
	var away []string
	for _, member := range f.master.member.Members(ctx) {
		if member.Role == api.Unreachable {
			away = append(away, member.Address)
		} else if member.Role == api.Joining && member.Peer == f.master.member.Peer() {
			return api.Errorf(api.Unavailable, "This master is still catching up with the others")
		}
	}
	if len(away) == 0 {
		return api.Errorf(api.Unavailable, `No master leads yet; see "scoria members"`)
	}
	return api.Errorf(api.Unavailable, trouble+", and this one cannot reach %s. Running jobs go on",
		strings.Join(away, " or "))
}
