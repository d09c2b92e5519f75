package master_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// patient ends only a test that hangs.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func submitHeld(t *testing.T, client *api.Client, job api.JobRequest) api.JobID {
	t.Helper()
	job.Held = true
	receipt, err := client.Submit(t.Context(), api.Submission{Dir: "/", Jobs: []api.JobRequest{job}})
	if err != nil {
		t.Fatal(err)
	}
	return receipt.Jobs[0].ID
}

func get(ctx context.Context, t *testing.T, url string) io.ReadCloser {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil || answer.StatusCode != http.StatusOK {
		t.Fatalf("%s: %v, %v", url, answer, err)
	}
	return answer.Body
}

func TestStalledListingsHoldUpNothingElse(t *testing.T) {
	client, stop := startMaster(t, statedir.Dir(t.TempDir()), vfs.NewMem())
	defer stop()
	ctx := patient(t)
	submitHeld(t, client, api.JobRequest{Command: "true", Array: "[1-1000000]"})
	cluster, err := client.Cluster(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for range 16 {
		body := get(ctx, t, cluster.Dashboard+"/api/v1/jobs?events=true")
		defer func() { _ = body.Close() }()
	}
	paths := []string{"/healthz", "/readyz", "/metrics", "/", "/api/v1/queues", "/api/v1/jobs?arrays=true"}
	for _, path := range paths {
		body := get(ctx, t, cluster.Dashboard+path)
		if _, err := io.Copy(io.Discard, body); err != nil || body.Close() != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAUserWithMoreWaitsThanFitCanListAndKillAndGetsEveryResult(t *testing.T) {
	// With this limit on open files a user has room for 64 waits, and as many other connections.
	const files, waits = 1024, 200
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: limit.Max})
	dir := t.TempDir()
	client, stop := startMaster(t, statedir.Dir(dir), vfs.NewMem())
	defer stop()
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	ctx := patient(t)
	stays := submitHeld(t, client, api.JobRequest{Command: "true"})
	goes := submitHeld(t, client, api.JobRequest{Command: "true"})
	client.Close()

	await := func(id api.JobID, byCondition bool) {
		own := api.Local(dir)
		defer own.Close()
		if byCondition {
			result, err := own.AwaitCondition(ctx, api.Condition{Dependency: api.Text(fmt.Sprintf("exit(%d)", id))})
			if err != nil || !result.Met {
				t.Errorf("a condition gave %v, %v", result, err)
			}
		} else if job, err := own.Await(ctx, id, api.Finished); err != nil || job.State != api.Exited {
			t.Errorf("a wait gave %v, %v", job.State, err)
		}
	}
	kill := func(id api.JobID) {
		t.Helper()
		own := api.Local(dir)
		defer own.Close()
		err := own.Jobs(ctx, api.JobQuery{}, func(api.Entry) error { return nil })
		if err == nil {
			named := api.JobFilter{Jobs: []api.JobRef{{ID: id}}}
			_, err = own.Control(ctx, api.JobControl{Action: api.Kill, JobFilter: named})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var waiters sync.WaitGroup
	defer waiters.Wait()
	for i := range waits {
		waiters.Go(func() { await(stays, i%2 == 0) })
	}
	awaitRefusal(ctx, t, dir, stays)
	kill(goes)
	await(goes, false) // there is no room to wait, and no need
	kill(stays)
}

// awaitRefusal returns once a wait for the job is refused.
func awaitRefusal(ctx context.Context, t *testing.T, dir string, id api.JobID) {
	t.Helper()
	client := &http.Client{Timeout: time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return api.DialSocket(ctx, filepath.Join(dir, api.MasterSocket))
		},
	}}
	url := fmt.Sprintf("http://localhost/api/v1/jobs/%d/await?until=finished", id)
	for ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		answer, err := client.Do(request)
		if err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusTooManyRequests {
			return
		}
	}
	t.Fatal("no wait was refused")
}
