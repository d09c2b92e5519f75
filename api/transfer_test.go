package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestAnExportThatBreaksOffIsAnError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "a whole line")
		_ = http.NewResponseController(w).Flush() // the client tells of a failure
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	client, err := api.Remote(server.URL, "", nil)
	if err == nil {
		err = client.Export(t.Context(), time.Time{}, time.Time{}, io.Discard)
	}
	if api.CodeOf(err) != api.Unavailable {
		t.Errorf("got %v", err)
	}
}
