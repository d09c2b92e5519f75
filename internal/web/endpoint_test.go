package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// echoing keeps what was last submitted.
type echoing struct {
	jobs string
}

func (e *echoing) Submit(_ context.Context, _ service.Caller, in api.Submission) (api.Receipt, error) {
	jobs, err := json.Marshal(in.Jobs)
	e.jobs = string(jobs)
	return api.Receipt{}, err
}

func TestASubmissionInheritsNothingFromTheLast(t *testing.T) {
	b := new(echoing)
	e := submit(b.Submit)
	send := func(body string) string {
		_ = e.serve(httptest.NewRecorder(),
			httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body)),
			service.Caller{})
		return b.jobs
	}
	const plain, secret = `{"jobs":[{"command":"a"},{"command":"b"}]}`, `{"command":"x","name":"secret"}`
	want := send(plain)
	if !strings.Contains(want, `"b"`) {
		t.Fatalf("submitted %q", want)
	}
	for _, before := range []string{
		`{"jobs":[` + secret + `,` + secret + `]}`,
		`{"jobs":[` + secret + `,` + secret + `],"jobs":[{}]}`,
		`{"jobs":[` + secret + `,{"name":"secret","command":1}]}`,
	} {
		send(before)
		if send(plain) != want {
			t.Errorf("after %s the jobs are %s", before, b.jobs)
		}
	}
}
