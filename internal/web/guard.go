package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/internal/sys/peercred"
)

// audience says who may use a route. The zero value is nobody.
type audience uint8

const (
	// public is for what tells nothing of the cluster.
	public audience = iota + 1
	anyone
	users
	queueAdmins
	admins
	// localAdmins keeps the cluster's secrets from hosts, each of which can claim to speak for anybody.
	localAdmins
	ranges
	joiners
)

func (a audience) admits(caller service.Caller) bool {
	switch {
	case caller.Range != nil:
		return a == ranges
	case caller.Joiner:
		return a == joiners
	case caller.Stranger:
		return a == public
	}
	return a == public || a == anyone || a == users && caller.User != "" ||
		a == queueAdmins && (caller.Admin || caller.QueueAdmin) ||
		a == admins && caller.Admin || a == localAdmins && caller.Admin && !caller.Remote
}

// guard is the one permission check of every route.
func (a *API) guard(route route, identify Identify) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		who := func() (service.Caller, error) { return identify(r) }
		caller, err := who()
		switch {
		case err != nil:
		case route.audience.admits(caller):
			err = a.serve(route.whileAdmitted(who), w, r, caller)
		case caller.Stranger && route.kind == throttle.Page:
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		case caller.User == "" && caller.Range == nil && !caller.Joiner:
			err = api.Errorf(api.Unauthenticated,
				`This takes a token: send what "scoria token user" prints as "Authorization: Bearer TOKEN"`)
		case route.audience == localAdmins && caller.Admin:
			err = api.Errorf(api.Forbidden, "User permission denied: run this on the master's host")
		default:
			err = api.Errorf(api.Forbidden, "User permission denied")
		}
		if err != nil {
			WriteError(w, err)
		}
	}
}

func (a *API) serve(route route, w http.ResponseWriter, r *http.Request, caller service.Caller) error {
	key := throttle.Key{User: cmp.Or(caller.User, caller.Viewer), Kind: route.kindFor(r), Stranger: caller.Stranger}
	lane, err := a.throttle.Enter(key, a.master.MaxUserRate())
	if err != nil {
		return err
	} else if key.Kind != throttle.Change && key.Kind != throttle.Control && route.audience != public {
		a.master.CountQuery(key.User)
	}
	request := throttle.Request{Bytes: r.ContentLength, NoWait: !peercred.MayWait(r)}
	if request.Bytes < 0 {
		request.Bytes = smallBytes // a guess, for one of unknown length
	}
	return lane.Do(r.Context(), request, func(ctx context.Context) error {
		if err := enlargeForQuery(ctx, r.URL.RawQuery); err != nil {
			return err
		} else if err := route.checkParameters(r); err != nil {
			return err
		}
		writer := &yieldingWriter{ResponseWriter: a.stalls.Watch(key.User, w), ctx: ctx}
		err := route.serve(writer, r.WithContext(ctx), caller)
		if writer.failed {
			abort(r)
		}
		return err
	})
}

func (route route) kindFor(r *http.Request) throttle.Kind {
	if r.Method == http.MethodPost {
		return cmp.Or(route.kind, throttle.Change)
	} else if route.kind == throttle.Listing && len(r.URL.RawQuery) <= smallQuery && r.URL.Query().Has("job") {
		return throttle.Lookup
	}
	return cmp.Or(route.kind, throttle.Query)
}

const smallQuery = 16 << 10

// enlargeForQuery has a long query wait for room. Two bytes of it can name a job, which takes far more.
func enlargeForQuery(ctx context.Context, query string) error {
	const growth = 64
	if len(query) <= smallQuery {
		return nil
	}
	return throttle.Enlarge(ctx, min(growth*int64(len(query)), throttle.LargeRoom/2))
}

// abort drops what a relayed connection has yet to deliver. Closed, it would keep that while its reader stalls.
func abort(r *http.Request) {
	if stream, is := r.Context().Value(connKey{}).(interface{ Abort(reason string) }); is {
		stream.Abort("the reader has stalled")
	}
}

// checkParameters refuses those that the API's document lacks: a filter that is misspelt must not select everything.
func (route route) checkParameters(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	values, err := url.ParseQuery(r.URL.RawQuery) // URL.Query would drop what it cannot read
	if err != nil {
		return api.Errorf(api.BadRequest, "The query cannot be read: %v", err)
	} else if route.summary == "" {
		return nil
	}
	for name, given := range values {
		i := slices.IndexFunc(route.parameters, func(p parameter) bool { return p.name == name })
		if i < 0 {
			return api.Errorf(api.BadRequest, "parameter %.80s: there is none of that name", name)
		} else if err := route.parameters[i].check(given); err != nil {
			return err
		}
	}
	return nil
}

// recheckEvery bounds how long a request outlives its token.
const recheckEvery = time.Second

// whileAdmitted makes a long-running route end once its caller's token has expired or been revoked.
// Who tells who the caller is now.
func (route route) whileAdmitted(who func() (service.Caller, error)) route {
	if !route.isLongRunning() {
		return route
	}
	serve := route.serve
	audience := route.audience
	route.serve = func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
		if !caller.ByToken && caller.Viewer == "" {
			return serve(w, r, caller)
		}
		lapsed := api.Errorf(api.Unauthenticated,
			`The token has expired or was revoked; make one with "scoria token user"`)
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		go func() {
			for ticks := time.Tick(recheckEvery); ctx.Err() == nil; {
				select {
				case <-ticks:
					if now, err := who(); err != nil || !audience.admits(now) {
						cancel(lapsed)
					}
				case <-ctx.Done():
				}
			}
		}()
		err := serve(w, r.WithContext(ctx), caller)
		if err != nil && errors.Is(context.Cause(ctx), lapsed) {
			return lapsed
		}
		return err
	}
	return route
}
