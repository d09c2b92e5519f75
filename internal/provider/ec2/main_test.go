package ec2

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/provider"
)

// TestMain sees to it that no test, however wrong, can reach AWS or find real credentials.
func TestMain(m *testing.M) {
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			must(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": nowhere.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		must(os.Setenv(name, value))
	}
	m.Run()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

var testPace = pace{request: time.Minute, describe: time.Minute, backoff: time.Millisecond}

func newRequest(endpoint string, action provider.Action, hosts ...provider.Host) provider.Request {
	return provider.Request{
		Version: provider.Version, Action: action, Cluster: "c1", Hosts: hosts,
		Settings: map[string]string{regionKey: "us-east-1", endpointKey: endpoint, templateKey: "workers"},
	}
}

func newLaunch(endpoint, batch string, hosts int) provider.Request {
	request := newRequest(endpoint, provider.Launch)
	for i := range hosts {
		id := fmt.Sprint(batch, i)
		request.Hosts = append(request.Hosts, provider.Host{
			ID: id, Name: "q-dy-p-" + id, Token: id + strings.Repeat("secret.", 55) + id,
		})
	}
	request.Batch = &provider.Batch{ID: batch + "0", Queue: "q", Pool: "p", Type: "c5.xlarge", Master: "10.0.0.1:7869"}
	return request
}

func invoke(request provider.Request, pace pace) (status int, stdout, stderr string) {
	var in, out, complaints bytes.Buffer
	must(json.NewEncoder(&in).Encode(request))
	status = run([]string{string(request.Action)}, &in, &out, &complaints, pace)
	return status, out.String(), complaints.String()
}

// ask returns the hosts of a request that must be answered.
func ask(t *testing.T, request provider.Request) []provider.Host {
	t.Helper()
	status, stdout, stderr := invoke(request, testPace)
	var reply provider.Reply
	if err := json.Unmarshal([]byte(stdout), &reply); status != 0 || err != nil || reply.Hosts == nil {
		t.Fatalf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
	sameID := func(a, b provider.Host) bool { return a.ID == b.ID }
	if request.Action != provider.List && !slices.EqualFunc(reply.Hosts, request.Hosts, sameID) ||
		strings.Contains(stdout, "secret") {
		t.Fatalf("the reply should have each host, and no token: %s", stdout)
	}
	return reply.Hosts
}

func wantNoAnswer(t *testing.T, request provider.Request, cause string) {
	t.Helper()
	status, stdout, stderr := invoke(request, testPace)
	if status == 0 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, cause) {
		t.Fatalf("status %d, stdout %q, stderr %q; want a failure with one line about %q", status, stdout, stderr,
			cause)
	}
}

func wantErrors(t *testing.T, hosts []provider.Host, cause string, noCapacity bool) {
	t.Helper()
	for _, host := range hosts {
		if !strings.Contains(host.Error, cause) || host.NoCapacity != noCapacity {
			t.Errorf("got %+v; want an error about %q, with no_capacity %t", host, cause, noCapacity)
		}
	}
}

// failing returns a hook that fails every call of one action.
func failing(action string, how *failure) func(string) *failure {
	return func(called string) *failure {
		if called == action {
			return how
		}
		return nil
	}
}

func (s *standIn) callsOf(action string) []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(form url.Values) bool { return form.Get("Action") != action })
}

// change is for when calls that their caller gave up on may still be arriving.
func (s *standIn) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func TestBadRequestsReachNobody(t *testing.T) {
	s := newStandIn(t)
	for cause, spoil := range map[string]func(*provider.Request){
		"version 2 of the protocol": func(r *provider.Request) { r.Version = 2 },
		"names no cluster":          func(r *provider.Request) { r.Cluster = "" },
		"needs a batch":             func(r *provider.Request) { r.Batch = nil },
		"host 2 of the request":     func(r *provider.Request) { r.Hosts[1].ID = "" },
		"a1 needs a name":           func(r *provider.Request) { r.Hosts[1].Token = "" },
	} {
		request := newLaunch(s.url, "a", 2)
		spoil(&request)
		wantNoAnswer(t, request, cause)
	}
	if len(s.calls) > 0 {
		t.Errorf("made calls: %v", s.calls)
	}
}

func TestBadInvocationsAreExplained(t *testing.T) {
	for _, test := range []struct {
		args, stdin, cause string
		status             int
	}{
		{"", "", "Usage:", 2},
		{"lunch", "", `["lunch"]`, 2},
		{"agent --slots 2", "", "agent [-- FLAG...]", 2},
		{"list", "nonsense", "cannot read the request", 1},
		{"list", `{"version":1,"action":"terminate"}`, `action is "terminate"`, 1},
	} {
		var stdout, stderr strings.Builder
		status := run(strings.Fields(test.args), strings.NewReader(test.stdin), &stdout, &stderr, testPace)
		if status != test.status || stdout.Len() > 0 || !strings.Contains(stderr.String(), test.cause) {
			t.Errorf("%q: status %d, stdout %q, stderr %q", test.args, status, &stdout, &stderr)
		}
	}
}

func TestAnEndpointThatHangsIsGivenUpOn(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	status, stdout, stderr := invoke(newLaunch(server.URL, "a", 1), pace{request: 50 * time.Millisecond})
	if status != 1 || stdout != "" || !strings.Contains(stderr, "deadline exceeded") {
		t.Errorf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
}
