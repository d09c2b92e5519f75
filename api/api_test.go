package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *api.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return api.NewClient(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	})
}

func TestAListingWithoutItsEndIsAnError(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, `{"job":{"id":1}}`) })
	if err := client.Jobs(t.Context(), api.JobQuery{}, func(api.Entry) error {
		return nil
	}); api.CodeOf(err) != api.Unavailable {
		t.Errorf("got %v", err)
	}
}

func TestSubmitTriesAgainUnderTheSameRequestID(t *testing.T) {
	ids := make(chan string, 3)
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		var s api.Submission
		_ = json.NewDecoder(r.Body).Decode(&s) // an empty id fails the test
		ids <- s.RequestID
		switch len(ids) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			http.Error(w, `{"code":"unavailable"}`, http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, `{"jobs":[{"id":7}]}`)
		}
	})
	receipt, err := client.Submit(t.Context(), api.Submission{})
	if err != nil || receipt.Jobs[0].ID != 7 {
		t.Fatalf("got %v, %v", receipt, err)
	}
	if first, second, third := <-ids, <-ids, <-ids; first == "" || first != second || first != third {
		t.Errorf("the request ids were %q, %q and %q", first, second, third)
	}
}

func TestTextKeepsEveryByte(t *testing.T) {
	for _, want := range []api.Text{"", "plain <&>", "caf\xe9", `{"base64":"eA=="}`} {
		var got api.Text
		if data, err := json.Marshal(want); err != nil || json.Unmarshal(data, &got) != nil || got != want {
			t.Errorf("%q came back as %q", want, got)
		}
	}
}

func TestJobRefs(t *testing.T) {
	for text, want := range map[string]string{
		"7": "7", "7[0]": "7", "7[3]": "7[3]", "7[1-9:2, 15]": "7[1-9:2,15]",
		"": "", "x": "", "-1": "", "7[": "", "7[]": "", "7[0-3]": "", "7[5-1]": "", "7[1-5:0]": "", "7[1]x": "",
		"7[4294967296]": "",
	} {
		var ref api.JobRef
		if err := ref.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && ref.String() != want {
			t.Errorf("%q: got %v, %v", text, ref, err)
		}
	}
}

func TestAQuerySurvivesItsURL(t *testing.T) {
	want := api.JobQuery{
		JobFilter: api.JobFilter{
			Jobs: []api.JobRef{
				{ID: 1}, {ID: 2, Elements: api.IndexList{{First: 1, Last: 5, Step: 2}}},
			}, User: "u", Queue: "q", Host: "h", Project: "p&", Name: "\xe9*",
		},
		States: []api.State{api.Held, api.Done}, Explain: true, Arrays: true, RunTimes: true, Forecast: true,
	}
	if got, err := api.ParseJobQuery(want.Values()); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheListsOfAFilterSurviveAURL(t *testing.T) {
	want := api.JobQuery{JobFilter: api.JobFilter{
		Project: "chip A", Projects: []api.Text{"chip B", "c,d"},
		Users: []string{"ana", "team"}, Queues: []string{"short"},
		Hosts: []string{"n[1,3]", "rack"}, JobGroups: []api.Text{"/a b"}, Applications: []string{"sim"},
	}}
	got, err := api.ParseJobQuery(want.Values())
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}
