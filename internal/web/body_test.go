package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// keeping is an endpoint's call, which keeps what it is given as JSON.
func keeping[In any](kept *string) func(context.Context, service.Caller, In) (api.Receipt, error) {
	return func(_ context.Context, _ service.Caller, in In) (api.Receipt, error) {
		data, err := json.Marshal(in)
		*kept = string(data)
		return api.Receipt{}, err
	}
}

func postTo(e endpoint, body io.Reader) error {
	return e.serve(httptest.NewRecorder(),
		httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", body), service.Caller{})
}

func TestABodyPastALimitIsRefusedBeforeItsCost(t *testing.T) {
	const mostAllocated = 64 << 20 // with all the garbage of growing lists
	submission, control := submit(keeping[api.Submission](new(string))), post(keeping[api.JobControl](new(string)))
	list := func(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	for name, c := range map[string]struct {
		to   endpoint
		body string
	}{
		"empty jobs":      {submission, `{"jobs":` + list("{}", 1_000_000) + "}"},
		"null jobs":       {submission, `{"J\u004fBS":` + list("null", 1_000_000) + "}"},
		"variables":       {submission, `{"env":` + list(`""`, 2_000_000) + "}"},
		"a job's queues":  {submission, `{"jobs":[{"queues":` + list(`""`, 2_000_000) + "}]}"},
		"a script":        {submission, `{"jobs":[{"script":"` + strings.Repeat("x", 30<<20) + `"}]}`},
		"jobs to control": {control, `{"jobs":` + list(`"1"`, 2_000_000) + "}"},
		"a long control":  {control, strings.Repeat(" ", 30<<20) + "{}"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := postTo(c.to, strings.NewReader(c.body))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > mostAllocated ||
			api.CodeOf(err) != api.LimitExceeded {
			t.Errorf("%s: %d MB were allocated, and the answer is %v", name, allocated>>20, err)
		}
	}
}

func TestASubmissionIsReadAsPackageJSONReadsIt(t *testing.T) {
	largest, _ := json.Marshal(api.Submission{Jobs: []api.JobRequest{
		{Script: api.Text(strings.Repeat("\xff", api.MaxScriptBytes))},
		{Script: api.Text(strings.Repeat("<", api.MaxScriptBytes))},
	}})
	for _, body := range []string{
		`null`, `{}`, `[]`, `{"jobs":null}`, `{"jobs":{}}`, `{"jobs":[1]}`, `{"jobs":[{}`, `{"jobs":[{},]}`,
		`{"job":[]}`, `{"umask":"1"}`, ``,
		`{"jobs":[{"comand":"a"}]}`, `{"jobs":[{"limits":{"rum":1}}]}`, `{"dir" "/"}`, `{"dir":"/",}`,
		`{"Dir":"/é\"\\","env":["A=[[[[[[[[[[[[[[[[[[\u0022"],"umask":7,"request_id":"r","check_only":true,
		  "jobs":[{"command":{"base64":"/w=="}},{"name":"日本"}]}`,
		`{"jobs":[` + strings.Repeat("{},", api.MaxJobsPerSubmission-1) + `{}]}`, string(largest),
	} {
		var want api.Submission
		reference := json.NewDecoder(strings.NewReader(body))
		reference.DisallowUnknownFields()
		wantErr := reference.Decode(&want)
		wantJSON, _ := json.Marshal(want)
		from := io.Reader(strings.NewReader(body))
		if len(body) < 1000 {
			from = iotest.OneByteReader(from)
		}
		var got string
		err := postTo(submit(keeping[api.Submission](&got)), from)
		if (err == nil) != (wantErr == nil) || err == nil && got != string(wantJSON) {
			t.Errorf("%.200s gave %.200s and %v, and not %.200s and %v", body, got, err, wantJSON, wantErr)
		}
	}
}

func TestTextThatIsNotUTF8IsRefusedRatherThanChanged(t *testing.T) {
	for _, text := range []string{"\xe9", "\xe9t\xe9", "\xc0\x80"} {
		err := postTo(submit(keeping[api.Submission](new(string))), strings.NewReader(`{"dir":"`+text+`"}`))
		if api.CodeOf(err) != api.BadRequest {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

// pipes is a listener for virtual time.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p)
	return nil
}

func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

// serveByPipes serves one route, to whoever a request's UserHeader names.
func serveByPipes(t *testing.T, r route) *http.Client {
	t.Helper()
	a := New(Services{Master: rated{perSecond: 1000}}, nil, nil)
	server := NewServer(a.guard(r, func(r *http.Request) (service.Caller, error) {
		return service.Caller{User: r.Header.Get(api.UserHeader)}, nil
	}))
	listener := make(pipes)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		time.Sleep(time.Minute) // for those that linger
	})
	dial := func(context.Context, string, string) (net.Conn, error) {
		own, other := net.Pipe()
		listener <- other
		return own, nil
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial}}
}

func ask(ctx context.Context, client *http.Client, method, user string, body io.Reader) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, "http://master/", body)
	if err != nil {
		return nil, err
	}
	r.Header.Set(api.UserHeader, user)
	return client.Do(r)
}

type stalledReader struct{ ctx context.Context }

func (r stalledReader) Read([]byte) (int, error) {
	<-r.ctx.Done()
	return 0, errors.New("it has stalled")
}

// The time here is virtual.
func TestLargeBodiesTakeTurnsByUserAndOneThatStallsLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := serveByPipes(t, route{audience: anyone, endpoint: submit(keeping[api.Submission](new(string)))})
		large := `{"dir":"` + strings.Repeat("x", 2*smallBytes)
		for range 3 {
			go func() {
				body := io.MultiReader(strings.NewReader(large), stalledReader{t.Context()})
				if answer, err := ask(t.Context(), client, http.MethodPost, "ana", body); err == nil {
					_ = answer.Body.Close()
				}
			}()
		}
		synctest.Wait()
		waited := func(user, body string) time.Duration {
			start := time.Now()
			answer, err := ask(t.Context(), client, http.MethodPost, user, strings.NewReader(body))
			if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
				t.Fatal(answer, err)
			}
			return time.Since(start)
		}
		got := []time.Duration{waited("bo", large+`"}`), waited("ana", "{}"), waited("ana", large+`"}`)}
		if diff := cmp.Diff([]time.Duration{0, 0, 3 * bodyPatience}, got); diff != "" {
			t.Error(diff)
		}
	})
}

// A body is read a job at a time, and measured on the way. Neither may change what it says.
func FuzzBodies(f *testing.F) {
	f.Add(`{"dir":"/","env":["A=\u00e9\"]"],"jobs":[{"command":"true","queues":["q"]},null],"Jobs":[{}]}`)
	f.Add(`{"jobs":[{"script":{"base64":"/w=="},"limits":{}}],"umask":18}`)
	f.Fuzz(func(t *testing.T, body string) {
		var whole, piecemeal string
		wholeErr := postTo(submit(keeping[api.Submission](&whole)), strings.NewReader(body))
		piecemealErr := postTo(submit(keeping[api.Submission](&piecemeal)),
			iotest.OneByteReader(strings.NewReader(body)))
		if api.CodeOf(wholeErr) == "" != (wholeErr == nil) {
			t.Errorf("the refusal has no code: %v", wholeErr)
		}
		if !json.Valid([]byte(body)) {
			return
		}
		if whole != piecemeal || (wholeErr == nil) != (piecemealErr == nil) {
			t.Errorf("it is %s (%v), and a byte at a time %s (%v)", whole, wholeErr, piecemeal, piecemealErr)
		}
		var s shape
		if s.scan([]byte(body)) == nil && (s.depth != 0 || s.inText || !utf8.ValidString(body)) {
			t.Errorf("it ends as %+v", s)
		}
	})
}
