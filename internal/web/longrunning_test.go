package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

func TestWhatLastsEndsWithItsToken(t *testing.T) {
	const life, timeout = time.Minute + time.Millisecond, time.Hour
	for name, c := range map[string]struct {
		before, after service.Caller
		refusal       error
		ends          bool
	}{
		"a token": {
			before: service.Caller{User: "ana", ByToken: true}, refusal: api.Errorf(api.Unauthenticated, "revoked"),
			ends: true,
		},
		"a pass under TLS": {
			before: service.Caller{Viewer: "ana"}, after: service.Caller{Stranger: true}, ends: true,
		},
		"a pass on loopback": {before: service.Caller{Viewer: "ana"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			wait := open("GET", func(_ http.ResponseWriter, r *http.Request, _ service.Caller) error {
				<-r.Context().Done()
				return r.Context().Err()
			})
			wait.kind = throttle.Waiting
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			err := wait.whileAdmitted(func() (service.Caller, error) {
				if time.Since(start) < life {
					return c.before, nil
				}
				return c.after, c.refusal
			}).serve(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "GET", "/", nil), c.before)
			took := time.Since(start)
			if ended := took >= life && took <= life+recheckEvery &&
				StatusOf(err) == http.StatusUnauthorized; ended != c.ends || !ended && took != timeout {
				t.Errorf("%s: it ended after %v with %v", name, took, err)
			}
		})
	}
}
