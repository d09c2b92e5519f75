package abuse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/bench/internal/daemon"
)

// These have accounts on any Linux: daemon, bin and nobody.
const abuserID, accompliceID, bystanderID = 1, 2, 65534

// site is a master and its users.
type site struct {
	master             *daemon.Master
	abuser, accomplice user
	bystander          bystander
	scale              float64
}

func newSite(ctx context.Context, opts Options) (*site, error) {
	dir, err := os.MkdirTemp("", "scoria-abuse-")
	if err != nil {
		return nil, err
	}
	s := &site{
		master: &daemon.Master{
			Program: opts.Program, Dir: dir, Flags: []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"},
			Died: make(chan struct{}, 2),
		},
		abuser: newUser(dir, abuserID), accomplice: newUser(dir, accompliceID),
		bystander: bystander{program: opts.Bsub, stateDir: dir, uid: bystanderID}, scale: opts.Scale,
	}
	if err := errors.Join(os.Chmod(dir, 0o755), s.master.Start(ctx)); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *site) restart(ctx context.Context) error {
	if err := s.master.Kill(); err != nil {
		return err
	}
	return s.master.Start(ctx)
}

func (s *site) close() error {
	s.abuser.Close()
	s.accomplice.Close()
	return errors.Join(s.master.Stop(), os.RemoveAll(s.master.Dir))
}

// user calls the master's socket under an id of its own.
type user struct {
	*api.Client
	dial func(context.Context) (net.Conn, error)
}

func newUser(dir string, uid uintptr) user {
	dial := func(ctx context.Context) (net.Conn, error) {
		// The kernel tells the master the effective user of the thread that connects.
		const unchanged = ^uintptr(0)
		runtime.LockOSThread()
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, uid, unchanged); errno != 0 {
			runtime.UnlockOSThread()
			return nil, fmt.Errorf("becoming user %d: %w", uid, errno)
		}
		conn, err := api.DialSocket(ctx, filepath.Join(dir, api.MasterSocket))
		// A thread that is left locked ends with its goroutine.
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, 0, unchanged); errno == 0 {
			runtime.UnlockOSThread()
		}
		return conn, err
	}
	return user{api.NewClient(dial), dial}
}

func (u user) submit(ctx context.Context, jobs ...api.JobRequest) (api.JobID, error) {
	for i := range jobs {
		if jobs[i].Script == "" {
			jobs[i].Command = "true"
		}
	}
	receipt, err := u.Submit(ctx, api.Submission{Dir: "/", Jobs: jobs})
	if err != nil {
		return 0, err
	}
	return receipt.Jobs[0].ID, nil
}

// pack submits jobs as bsub -pack would, in files of the most that one may have. It returns the ids of those that
// were accepted, even with an error.
func (u user) pack(ctx context.Context, count int, job func(i int) api.JobRequest) (ids []api.JobID, _ error) {
	for len(ids) < count {
		jobs := make([]api.JobRequest, min(count-len(ids), api.MaxJobsPerSubmission))
		for i := range jobs {
			jobs[i] = job(len(ids) + i)
		}
		first, err := u.submit(ctx, jobs...)
		if err != nil {
			return ids, err
		}
		for i := range jobs {
			ids = append(ids, first+api.JobID(i))
		}
	}
	return ids, nil
}

// control acts on some jobs, or with none on all of the user's. It fails unless there are as many as expected.
func (u user) control(ctx context.Context, action api.JobAction, expected int, jobs ...api.JobRef) error {
	results, err := u.Control(ctx, api.JobControl{
		JobFilter: api.JobFilter{Jobs: jobs}, Action: action, All: len(jobs) == 0,
	})
	return checkResults(string(action), expected, results, err)
}

func checkResults(action string, expected int, results []api.JobResult, err error) error {
	for _, result := range results {
		if result.Error != nil {
			return fmt.Errorf("%s of job %d: %w", action, result.Job.ID, result.Error)
		}
	}
	if err == nil && len(results) != expected {
		return fmt.Errorf("%s reached %d jobs, and not %d", action, len(results), expected)
	}
	return err
}

// discard reads the answer of a route that may be too long to keep, and returns its size.
func (u user) discard(ctx context.Context, route string) (int64, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return u.dial(ctx) }
	transport := &http.Transport{DialContext: dial}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/api/v1/"+route, nil)
	if err != nil {
		return 0, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s", route, response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}
