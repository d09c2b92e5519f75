package guest

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

var testToken = strings.Repeat("0123456789", 39)

// instance is a guest with a stand-in for the metadata service, and a script for scoria.
type instance struct {
	guest
	dir string

	mu     sync.Mutex
	tags   tag.Set
	notice string
	down   bool
	reads  map[string]int
}

// newInstance's scoria writes its arguments to "args" in dir, and then runs script there.
func newInstance(t *testing.T, script string) *instance {
	i := &instance{dir: t.TempDir(), reads: map[string]int{}, tags: tag.ForHost("a1", "q-dy-p-1", testToken)}
	i.tags[tag.Cluster], i.tags[tag.Master] = "c1", "10.0.0.1:7869"
	server := httptest.NewServer(i)
	t.Cleanup(server.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	t.Setenv(api.DirVariable, i.dir)
	i.guest = guest{
		metadata: newMetadata(), log: slog.New(slog.DiscardHandler), program: filepath.Join(t.TempDir(), "scoria"),
		poll: time.Millisecond, hostWait: time.Minute,
	}
	must(t, os.WriteFile(i.program, []byte("#!/bin/sh\ncd \"$SCORIA_DIR\"\necho \"$@\" >args\n"+script+"\n"), 0o755))
	return i
}

func (i *instance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const ttl = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
	i.mu.Lock()
	defer i.mu.Unlock()
	items := map[string]string{
		"spot/instance-action": i.notice, "tags/instance": strings.Join(slices.Sorted(maps.Keys(i.tags)), "\n"),
	}
	for key, value := range i.tags {
		items["tags/instance/"+key] = value
	}
	path := strings.TrimPrefix(r.URL.Path, "/latest/meta-data/")
	i.reads[path]++
	switch {
	case i.down:
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPut && path == "/latest/api/token":
		w.Header().Set(ttl, r.Header.Get(ttl))
		fmt.Fprint(w, "pass")
	case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "pass":
		w.WriteHeader(http.StatusUnauthorized)
	case items[path] == "":
		w.WriteHeader(http.StatusNotFound)
	default:
		fmt.Fprint(w, items[path])
	}
}

// change makes a change, and waits until path has been looked at twice since.
func (i *instance) change(t *testing.T, path string, change func()) {
	t.Helper()
	i.mu.Lock()
	change()
	before := i.reads[path]
	i.mu.Unlock()
	await(t, "looks at "+path, func() bool {
		i.mu.Lock()
		defer i.mu.Unlock()
		return i.reads[path] >= before+2
	})
}

// start runs the guest until stop, which sends it SIGTERM and returns its status.
func (i *instance) start(t *testing.T) (stop func() int) {
	ended := make(chan int, 1)
	go func() {
		status, err := i.run(nil)
		if err != nil {
			t.Error(err)
		}
		ended <- status
	}()
	stop = sync.OnceValue(func() int {
		await(t, "the agent", func() bool { return i.read("ready") != "" })
		must(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		return <-ended
	})
	t.Cleanup(func() { stop() })
	return stop
}

// untilTerm is a script for start.
const untilTerm = "trap 'exit 7' TERM; echo yes >ready; while :; do sleep 0.01; done"

func (i *instance) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(i.dir, name))
	return strings.TrimSpace(string(text))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func TestTheAgentRunsAsTheTaggedHostAtEachBoot(t *testing.T) {
	i := newInstance(t, "exit 3")
	dir := filepath.Join(i.dir, "new", "state")
	tokenPath := filepath.Join(dir, tokenFile)
	for _, flags := range []string{"--slots 2 --dir " + dir, "-dir=" + dir} {
		status, err := i.run(strings.Fields(flags))
		want := fmt.Sprintf("agent --dir %s --master 10.0.0.1:7869 --token-file %s --name q-dy-p-1 %s", dir, tokenPath,
			flags)
		if status != 3 || err != nil || i.read("args") != want {
			t.Fatalf("status %d (%v) from %q; want 3 from %q", status, err, i.read("args"), want)
		}
		info, err := os.Stat(tokenPath)
		if token := i.read("new/state/" + tokenFile); err != nil || info.Mode() != 0o600 || token != testToken {
			t.Errorf("the token's file is %v (%v), with %q", info, err, token)
		}
		must(t, os.Chmod(tokenPath, 0o644))
	}
}

func TestDeathByASignalHasAShellsStatus(t *testing.T) {
	if status, err := newInstance(t, "kill -KILL $$").run(nil); status != 137 || err != nil {
		t.Errorf("status %d (%v)", status, err)
	}
}

func TestTheAgentWaitsForAllItsTagsAndGetsSignals(t *testing.T) {
	i := newInstance(t, untilTerm)
	all := i.tags
	i.tags = tag.Set{tag.Cluster: "c1", tag.Master: all[tag.Master]}
	stop := i.start(t)
	i.change(t, tagsPath, func() {})
	i.change(t, tagsPath, func() {
		i.tags = maps.Clone(all)
		delete(i.tags, "scoria:token-2")
	})
	i.change(t, noticePath, func() { i.tags = all })
	if status := stop(); status != 7 || i.read(tokenFile) != testToken {
		t.Errorf("status %d, token %q", status, i.read(tokenFile))
	}
}

func TestOtherInstancesAreRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*instance){
		"InstanceMetadataTags=enabled": func(i *instance) { i.tags = nil },
		"so Scoria did not launch it":  func(i *instance) { i.tags = tag.Set{tag.Name: "database"} },
		"has not tagged this instance": func(i *instance) {
			i.hostWait = 0
			i.tags[tag.Host] = ""
		},
		"cannot read the instance metadata": func(i *instance) { i.down = true },
	} {
		i := newInstance(t, "")
		spoil(i)
		_, err := i.run(nil)
		if err == nil || !strings.Contains(err.Error(), cause) || i.read("args") != "" || i.reads[noticePath] > 0 {
			t.Errorf("got %v, having read %v; want an error about %q", err, i.reads, cause)
		}
	}
}

func TestANoticeIsRepeatedUntilTheDaemonTakesIt(t *testing.T) {
	i := newInstance(t, untilTerm)
	listener, err := net.Listen("unix", filepath.Join(i.dir, api.AgentSocket))
	must(t, err)
	var calls []string // guarded by i.mu
	var last api.Reclaim
	daemon := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		calls = append(calls, r.URL.Path)
		if len(calls) < 3 || json.Unmarshal(body, &last) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "{}")
	})}
	go func() { _ = daemon.Serve(listener) }()
	defer daemon.Close()

	stop := i.start(t)
	i.change(t, noticePath, func() {})
	i.change(t, noticePath, func() { i.down = true })
	i.change(t, noticePath, func() {
		i.down = false
		i.notice = "<html>"
	})
	i.mu.Lock()
	early := len(calls)
	i.notice = fmt.Sprintf(`{"action": "terminate", "time": %q}`,
		time.Now().Add(100*time.Second).UTC().Format(time.RFC3339))
	i.mu.Unlock()
	await(t, "the notice", func() bool {
		i.mu.Lock()
		defer i.mu.Unlock()
		return len(calls) >= 3
	})
	stop()
	if early > 0 || len(calls) != 3 || calls[2] != "/api/v1/hosts/reclaim" || last.Host != "" ||
		last.In < time.Minute || last.In > 100*time.Second {
		t.Errorf("%d early calls of %v; the last said %+v", early, calls, last)
	}
}

func TestScoriaIsFoundBesideElseOnThePath(t *testing.T) {
	beside, onPath := newInstance(t, "").program, newInstance(t, "").program
	t.Setenv("PATH", filepath.Dir(onPath))
	for _, want := range []string{beside, onPath} {
		if got, err := findScoria(filepath.Dir(beside)); got != want {
			t.Errorf("found %q (%v); want %s", got, err, want)
		}
		must(t, os.Remove(want))
	}
	if _, err := findScoria(filepath.Dir(beside)); err == nil || !strings.Contains(err.Error(), "install it beside") {
		t.Errorf("got %v", err)
	}
}
