package e2e_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/auth"
)

// makeCertificate writes cert.pem and key.pem, for 127.0.0.1.
func (s *site) makeCertificate() {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	own := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour),
		NotAfter: time.Now().Add(time.Hour),
	}
	for name, block := range map[string]*pem.Block{
		"cert.pem": {
			Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, own, own, key.Public(), key)),
		},
		"key.pem": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		must(0, os.WriteFile(filepath.Join(s.dir, name), pem.EncodeToMemory(block), 0o600))
	}
}

// exchange is a request, as "METHOD PATH [BODY]", with headers as "Name: value", and what it must get.
type exchange struct {
	request, header string
	status          int
	has             string
}

func (e exchange) check(t *testing.T, config *tls.Config, url string) {
	t.Helper()
	words := strings.SplitN(e.request+" ", " ", 3)
	request := must(http.NewRequest(words[0], url+words[1], strings.NewReader(strings.TrimSpace(words[2]))))
	for line := range strings.Lines(e.header) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body := string(must(io.ReadAll(response.Body))); response.StatusCode != e.status ||
		!strings.Contains(body, e.has) || strings.Contains(body, "secret-") {
		t.Errorf("%s with %q got %s, and not %d with %q:\n%.1500s", e.request, e.header, response.Status, e.status,
			e.has, body)
	}
}

func (s *site) bearer(arguments string) string {
	return "Authorization: Bearer " + s.output("scoria token user "+arguments)
}

const stopJob3 = `POST /api/v1/jobs/control {"action": "stop", "jobs": ["3"]}`

func TestWhatLoopbackAnswers(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "")
	mine, brief, revoked := s.bearer(""), s.bearer("--for 1ms"), s.bearer("bo")
	s.output("scoria token revoke --user bo")
	// Tokens outlive the master, and so does their end.
	s.crash("up")
	s.start("up", "", "up --name h1 --slots 8 --conf conf")
	for _, e := range []exchange{
		{"GET /healthz", "", 200, "ok"}, {"GET /readyz", "", 200, "ok"}, {
			"GET /metrics", "", 200, `scoria_resource_used{resource="vcs"} 2`,
		},
		{"GET /jobs/3", "", 200, "(hidden)"}, {
			"GET /api/v1/jobs?job=3&events=true", "", 200, "(hidden)",
		}, {"GET /api/v1/jobs/page", "", 200, "(hidden)"},

		{"GET /", "Host: rebound.invalid", 403, "loopback name"}, {
			"GET /metrics", "Origin: http://127.0.0.1:1", 403, "other sites",
		},
		{stopJob3, mine + "Origin: null", 403, "other sites"}, {stopJob3, "", 401, "scoria token user"},
		{stopJob3, brief, 401, "expired"}, {stopJob3, revoked, 401, "revoked"}, {
			stopJob3, "Authorization: Basic eDp5", 401, "not known",
		},
		{stopJob3, s.bearer("ana"), 200, "forbidden"}, {
			"POST /api/v1/tokens/users {}", mine, 403, "cannot be had with a token",
		},
		{"GET /api/v1/backup", mine, 403, "master's host"}, {
			`POST /api/v1/tokens/agent {"host": "h2"}`, mine, 403, "master's host",
		},

		{"GET /?range=soon", "", 400, "not a length of time"}, {"GET /jobs?state=odd", "", 400, "not a state"},
		{"GET /jobs?before=x", "", 400, "whole number"},
		{"GET /jobs?queue=none", "", 404, "none"}, {"GET /jobs/99", "", 404, "not found"},
		{"GET /jobs/2[999]", "", 404, "not found"}, {"GET /jobs/x", "", 400, "not a job"},
		{"GET /hosts?by=colour", "", 400, "told apart"}, {
			"GET /hosts?from=9223372036854775807", "", 200, "No host",
		}, {"GET /jobs/2?from=500", "", 200, "Earlier"},
		{"GET /nowhere", "Accept: text/html", 404, "no page at this address"},
		{"GET /nowhere", "", 404, "no route"}, {"GET /api/v1/jobs/page?usr=me", "", 400, "usr"}, {
			"GET /api/v1/jobs/page?limit=1001", "", 400, "up to 1000",
		},
		{"GET /api/v1/jobs?%zz", "", 400, "cannot be read"}, {"GET /jobs?%zz", "", 400, "cannot be read"},
		{"GET /api/v1/jobs/control", "", 405, "POST"},
		{"GET /api/v1/series", "", 400, "name"}, {"GET /api/v1/series?name=odd", "", 400, "not a series"}, {
			"GET /api/v1/usage?since=yesterday", "", 400, "not a time",
		},
		{"GET /api/v1/events?after=x", "", 400, "not a cursor"}, {
			"GET /api/v1/events?after=99999.0", "", 410, "cursor_gone",
		},
		{`POST /api/v1/jobs/control {"verb": "kill"}`, mine, 400, "verb"},
		{`POST /api/v1/jobs/control {"action": "kill"}`, mine, 400, "empty or missing"},
		{`POST /api/v1/jobs/control {"action": "kill", "jobs": [], "queue": "normal"}`, mine, 400, "empty or missing"},
		{`POST /api/v1/jobs/change {"jobs": [], "fields": ["name"], "to": {}}`, mine, 400, "empty or missing"},
		{`POST /api/v1/jobs/control {"action": "kill", "jobs": ["3"], "all": true}`, mine, 400, "cannot be given with"},
	} {
		e.check(t, nil, url)
	}
	s.output("is RUN 3")
	exchange{stopJob3, mine + "Origin: " + url, 200, `[{"job":"3"}]`}.check(t, nil, url)
	s.await("", "is USUSP 3")
	exchange{`POST /api/v1/jobs/control {"action": "kill", "all": true}`, mine, 200, `{"job":"3"}`}.check(t, nil, url)
}

func TestWhatTLSAnswers(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "--tls-cert cert.pem --tls-key key.pem")
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(s.output("cat cert.pem")))
	token := strings.TrimSpace(s.output("scoria token user"))
	mine := "Authorization: Bearer " + token + "\n"
	pass := "Cookie: __Host-scoria-pass=" + string(auth.PassOf(token))
	for _, e := range []exchange{
		{"GET /healthz", "", 200, "ok"}, {"GET /login", "", 200, "Token"}, {"GET /", "", 303, "/login"},
		{"GET /", pass + "0", 303, "/login"},
		{"GET /metrics", "", 401, "token"}, {"GET /api/v1/jobs", "", 401, "token"},
		{"GET /metrics", mine, 200, "scoria_slots 8"},
		{"GET /jobs", pass, 200, "failing"}, {stopJob3, pass, 401, "token"}, {
			stopJob3, "Authorization: Bearer " + string(auth.PassOf(token)), 401, "not known",
		},
		{"GET /", mine + "Host: rebound.invalid", 403, "its certificate"},
	} {
		e.check(t, config, url)
	}
	client := must(api.Remote(url, token, config))
	defer client.Close()
	if results, err := client.Control(context.Background(), api.JobControl{
		Action: api.Kill, JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: 4}}},
	}); err != nil || results[0].Error != nil {
		t.Errorf("got %v, %v", results, err)
	}
	s.output("is EXIT 4")
}

func TestPagesOfJobsHaveEachOnce(t *testing.T) {
	t.Parallel()
	s, _ := newBusySite(t, "")
	s.output("for i in $(seq 6 25); do bsub -H true; [ $((i % 3)) != 0 ] || bkill $i; done")
	for state, want := range map[api.State]string{
		"": "25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 ", api.Exited: "24 21 18 15 12 9 6 5 1 ",
		api.Running: "3 2 ", api.Paused: "",
	} {
		for _, limit := range []int{1, 4, 1000} {
			query := api.PageQuery{Limit: limit}
			got := ""
			if state != "" {
				query.States = []api.State{state}
			}
			for more := true; more; {
				page := must(s.client().JobPage(context.Background(), query))
				for _, summary := range page.Jobs[:min(limit, len(page.Jobs))] {
					got += fmt.Sprint(summary.Job.ID, " ")
				}
				query.Before = page.Next
				more = page.Next != 0
			}
			if got != want {
				t.Errorf("%q, %d a page: %s", state, limit, got)
			}
		}
	}
}

func TestAFollowerMissesNothingWhenTheMasterIsKilled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start("up", "", "up --name h1 --slots 1")
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var start api.Cursor
	enough := errors.New("enough")
	follow := func(until func(api.Transition) bool) (story []string) {
		err := s.client().Follow(ctx, start, func(t api.Transition) error {
			if t.Job != nil {
				story = append(story,
					strings.TrimSpace(fmt.Sprint(t.Job, " ", t.From, ">", t.To, " ", t.Host, " ", t.Reason)))
			}
			if until(t) {
				return enough
			}
			return nil
		})
		if !errors.Is(err, enough) {
			t.Errorf("after %q: %v", story, err)
		}
		return story
	}
	follow(func(t api.Transition) bool { start = t.Cursor; return true })
	isLast := func(t api.Transition) bool { return t.To == api.Done }
	throughout := make(chan []string)
	go func() { throughout <- follow(isLast) }()

	s.output("bsub -J 'a[1-3]' gate a && bwait -w 'started(1[1])' && bstop '1[2-3]'")
	s.crash("up")
	s.start("up", "", "up --name h1 --slots 1")
	s.output("bkill '1[2-3]' && touch a")
	want := []string{
		"1[1-3] >PEND", "1[1] PEND>RUN h1", "1[2-3] PEND>PSUSP", "1[2-3] PSUSP>EXIT  TERM_OWNER", "1[1] RUN>DONE h1",
	}
	if diff := cmp.Diff(want, <-throughout) + cmp.Diff(want, follow(isLast)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheCurlExamplesRunAsPasted(t *testing.T) {
	t.Parallel()
	s, _ := newBusySite(t, "")
	if s.run("", "curl --version").status != 0 {
		t.Skip("there is no curl")
	}
	_, section, _ := strings.Cut(string(must(os.ReadFile("../../../docs/api.md"))), "## With curl\n\n")
	lines, _, _ := strings.Cut(section, "\n\n")
	got := s.output("set -e\n" + strings.NewReplacer("curl -N", "! curl --max-time 1 -N", "/tmp", s.dir).Replace(lines))
	for _, want := range []string{`{"jobs":[{"id":6,`, `"name":"failing"`, `[{"job":"4"}]`, `{"cursor":`} {
		if !strings.Contains(got, want) {
			t.Errorf("they did not print %s:\n%s", want, got)
		}
	}
}

func TestARequeuedRunKeepsItsHours(t *testing.T) {
	t.Parallel()
	s, _ := newBusySite(t, "")
	s.output("bkill 0")
	s.output(`bsub -P again -n 2 -R "rusage[vcs=1]" sleep 600`)
	s.await("", "is RUN 6")
	s.output("badmin qinact all; brequeue 6")
	s.await("", "is PEND 6")
	check := func(when string) {
		for _, project := range must(s.client().Usage(context.Background(), time.Time{}, time.Time{})).Projects {
			if hours := project.ResourceHours["vcs"]; project.Name == "again" && hours > 0 &&
				project.SlotHours == 2*hours {
				return
			}
		}
		t.Errorf("%s, its licence is not counted:\n%s", when, s.output("scoria report"))
	}
	check("while it waits")
	s.output("bkill 6")
	s.crash("up")
	s.start("up", "", "up --name h1 --slots 8 --conf conf")
	check("from history")
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "")
	client := must(api.Remote(url, strings.TrimSpace(s.output("scoria token user bo")), nil))
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	revoke := sync.OnceFunc(func() { s.output("scoria token revoke --user bo") })
	err := client.Follow(ctx, "", func(api.Transition) error { revoke(); return nil })
	if refusal, _ := errors.AsType[*api.Error](err); refusal == nil || refusal.Code != api.Unauthenticated {
		t.Errorf("it ended with %v", err)
	}
}
