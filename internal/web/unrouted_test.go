package web

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAWrongMethodIsToldFromAWrongPath(t *testing.T) {
	server := New(Services{Master: rated{}}, nil, []Page{{Pattern: "/{$}"}}).Handler(nil)
	for request, want := range map[string]string{
		"GET /api/v1/jobs/control": "405 POST", "DELETE /api/v1/jobs": "405 GET, HEAD, POST",
		"POST /api/v1/jobs/7/await": "405 GET, HEAD",
		"POST /":                    "405 GET, HEAD", "GET /api/v1/nowhere": "404 ", "PUT /nowhere": "404 ",
	} {
		method, path, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		server.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, nil))
		if got := fmt.Sprint(w.Code, " ", w.Header().Get("Allow")); got != want {
			t.Errorf("%s got %q, and not %q", request, got, want)
		}
	}
}
