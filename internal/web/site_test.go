package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/master/service"
)

func TestEachKindOfProfileIsServed(t *testing.T) {
	const gzipped = "\x1f\x8b"
	admin := func(*http.Request) (service.Caller, error) { return service.Caller{User: "ana", Admin: true}, nil }
	handler := New(Services{Master: rated{perSecond: 100}}, nil, nil).Handler(admin)
	for path, want := range map[string]string{
		"heap": gzipped, "cpu?for=1ms": gzipped, "trace?for=1ms": " trace\x00", "trace": "Ask for", "disk": "Ask for",
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/profile/"+path, nil))
		if got := w.Body.String(); !strings.Contains(got, want) {
			t.Errorf("%s: got %d %.80q, want %q in it", path, w.Code, got, want)
		}
	}
}
