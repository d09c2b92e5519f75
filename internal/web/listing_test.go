package web

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/test/golden"
)

// lister is a backend of which only a listing is ever asked.
type lister struct {
	entries []api.Entry
}

func (l lister) Jobs(_ context.Context, _ service.Caller, _ api.JobQuery, emit func(api.Entry) error) error {
	for _, entry := range l.entries {
		if err := emit(entry); err != nil {
			return err
		}
	}
	return nil
}

func TestJobsThatDifferInAnyFieldAreNotTheSame(t *testing.T) {
	job := golden.Filled[api.Job]("")
	if twin := golden.Filled[api.Job](""); !isSameJob(&job, &twin) {
		t.Error("equal jobs differ")
	}
	for path, other := range golden.EachChanged[api.Job] {
		if isSameJob(&job, &other) {
			t.Errorf("%s is not compared", path)
		}
	}
}

func TestSiblingsComeBackAsTheJobsThatTheyWere(t *testing.T) {
	const elements = 2*siblingsPerLine + 100
	var backend lister
	for i := range elements {
		at := time.Unix(int64(i), 0).UTC()
		job := api.Job{
			ID: 7, Indices: []api.Index{api.Index(i + 1)}, State: api.Done, End: api.End{At: at, ExitCode: new(int32)},
		}
		job.Run = api.Run{
			Host: string(rune('a' + i%3)), StartedAt: at, PID: int32(i), CPU: time.Duration(i), MaxMemory: uint64(i),
		}
		switch i {
		case 5:
			*job.End.ExitCode = 1
		case 10:
			job.Run.Attempt = 2
		case 15:
			backend.entries = append(backend.entries, api.Entry{Missing: &api.JobRef{ID: 9}})
		case elements - 5:
			job.ID = 8
		}
		backend.entries = append(backend.entries, api.Entry{Job: &job})
	}
	handler := func(w http.ResponseWriter, r *http.Request) {
		if err := listJobs(backend.Jobs).serve(w, r, service.Caller{}); err != nil {
			t.Error(err)
		}
	}
	// The first, and each odd one with the one after it, must be written in full.
	for query, want := range map[string]int{"/": elements, "/?siblings=true": 1 + 3*2} {
		answer := httptest.NewRecorder()
		handler(answer, httptest.NewRequestWithContext(t.Context(), "GET", query, nil))
		if got := bytes.Count(answer.Body.Bytes(), []byte(`{"job":`)); got != want {
			t.Errorf("%s has %d jobs in full, not %d", query, got, want)
		}
	}

	server := httptest.NewServer(http.HandlerFunc(handler))
	defer server.Close()
	var got []api.Entry
	client, err := api.Remote(server.URL, "", nil)
	if err == nil {
		err = client.Jobs(t.Context(), api.JobQuery{}, func(e api.Entry) error {
			got = append(got, e)
			return nil
		})
	}
	if diff := cmp.Diff(backend.entries, got); diff != "" || err != nil {
		t.Errorf("(-listed +read), with error %v:\n%s", err, diff)
	}
}
