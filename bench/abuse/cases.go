package abuse

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
)

// abuse is what a user does, at a size. It returns how that went, and an error if that is not as the manual says.
type abuse struct {
	name  string
	usual int
	about string
	run   func(ctx context.Context, s *site, size int) (outcome string, err error)
}

var cases = []abuse{
	{"chain", 3000, "so many times bsub -J step -w 'ended(step)'", chain},
	{"empty-jobs", 1_000_000, "one POST /jobs of so many {}", emptyJobs},
	{"sparse-pack", 100, "a pack of so many lines of -J a[1-2000000000:2000]", sparsePack},
	{"scattered", 150, "so many arrays a[1-2147483647:65536], and bkill 0", scattered},
	{"history", 3, "so many held arrays of a million: bresume of every other element, bstop and bkill", history},
	{"waits", 200, "so many bwait -w 'ended(sim*)' over 50 times as many jobs, which are killed 20 at a time", waits},
	{"scripts", 100, "so many different scripts of 3.9 MB, and bkill 0", scripts},
	{"stalled", 16, "so many unread listings of 50,000 jobs at the HTTP address, and health checks", stalled},
	{"bsub-k", 2500, "so many bsub -K from each of two users, who then list and kill them", awaited},
	{"amounts", 10_000, "so many jobs with different rusage[mem], and bkill 0", unlike(withOwnAmount)},
	{"labels", 10_000, "so many jobs with a name, project and job group each, and bkill 0", unlike(withOwnLabels)},
	{"linked", 10_000, "so many jobs that each wait for the last by its name, and bkill 0", unlike(afterTheLast)},
	{"ids", 10_000, "a job that depends on so many by their ids, and bkill 0", dependsOnIDs},
	{"fan-in", 10, "a pack of so many jobs that each wait for any of 1,000 others by their ids, and bkill 0", fanIn},
	{"environments", 1000, "so many jobs with different environments of 64 KB, and bkill 0", environments},
	{"reorder", 10_000, "so many jobs: btop of the last, bmod -W of all, and bkill 0", reorder},
	{"rerun", 100_000, "brequeue -e of so many elements, for each of which eight others have waited", rerun},
	{"host-names", 10_000, "bhosts of so many unknown names", hostNames},
	{"long-names", 1000, "so many projects and deep job groups of 4 KB each: bjgroup, bkill 0, a report", longNames},
}

// acceptedUntil sums up a series of submissions that may end at a limit.
func acceptedUntil(count int, submit func() error) (accepted int, outcome string, _ error) {
	for ; accepted < count; accepted++ {
		err := submit()
		if api.CodeOf(err) == api.LimitExceeded {
			return accepted, fmt.Sprintf("refused after %d", accepted), nil
		} else if err != nil {
			return accepted, "", err
		}
	}
	return accepted, "accepted", nil
}

func chain(ctx context.Context, s *site, size int) (string, error) {
	job := api.JobRequest{Name: "step"}
	for range size {
		if _, err := s.abuser.submit(ctx, job); err != nil {
			return "", err
		}
		job.Dependency = "ended(step)"
	}
	return "accepted", nil
}

func sparsePack(ctx context.Context, s *site, size int) (string, error) {
	_, outcome, err := acceptedUntil(1, func() error {
		line := api.JobRequest{Name: "a", Array: "[1-2000000000:2000]"}
		_, err := s.abuser.submit(ctx, slices.Repeat([]api.JobRequest{line}, size)...)
		return err
	})
	return outcome, err
}

func scattered(ctx context.Context, s *site, size int) (string, error) {
	accepted, outcome, err := acceptedUntil(size, func() error {
		_, err := s.abuser.submit(ctx, api.JobRequest{Name: "a", Array: "[1-2147483647:65536]"})
		return err
	})
	return outcome, cmp.Or(err, s.abuser.control(ctx, api.Kill, accepted))
}

func history(ctx context.Context, s *site, size int) (string, error) {
	for range size {
		id, err := s.abuser.submit(ctx, api.JobRequest{Name: "a", Array: "[1-1000000]", Held: true})
		whole := api.JobRef{ID: id}
		odd := api.JobRef{ID: id, Elements: api.IndexList{{First: 1, Last: 1_000_000, Step: 2}}}
		err = cmp.Or(err, s.abuser.control(ctx, api.Resume, 1, odd),
			s.abuser.control(ctx, api.Stop, 1, whole), s.abuser.control(ctx, api.Kill, 1, whole))
		if err != nil {
			return "", err
		}
	}
	stored, err := s.master.DiskUsed()
	return fmt.Sprintf("%d MB on disk", stored>>20), err
}

func waits(ctx context.Context, s *site, size int) (string, error) {
	const jobsPerWait, killedAtOnce = 50, 20
	ids, err := s.abuser.pack(ctx, size*jobsPerWait, func(i int) api.JobRequest {
		return api.JobRequest{Name: api.Text(fmt.Sprint("sim", i))}
	})
	if err != nil {
		return "", err
	}
	group, ctx := errgroup.WithContext(ctx)
	// That is sooner than a shell can start one command after another.
	next := time.Tick(time.Millisecond)
	for range size {
		<-next
		group.Go(func() error {
			result, err := s.abuser.AwaitCondition(ctx, api.Condition{Dependency: "ended(sim*)"})
			if err == nil && !result.Met {
				return errors.New("a wait was told that it can never be met")
			}
			return err
		})
	}
	group.Go(func() error {
		for some := range slices.Chunk(ids, killedAtOnce) {
			refs := make([]api.JobRef, len(some))
			for i, id := range some {
				refs[i].ID = id
			}
			if err := s.abuser.control(ctx, api.Kill, len(refs), refs...); err != nil {
				return err
			}
		}
		return nil
	})
	return "all answered", group.Wait()
}

func scripts(ctx context.Context, s *site, size int) (string, error) {
	const scriptBytes = 3_900_000
	accepted, outcome, err := acceptedUntil(size, func() error {
		_, err := s.abuser.submit(ctx, api.JobRequest{Script: "# " + noise(scriptBytes)})
		return err
	})
	return outcome, cmp.Or(err, s.abuser.control(ctx, api.Kill, accepted))
}

// noise returns text that does not compress.
func noise(length int) api.Text {
	random := make([]byte, length/4*3)
	_, _ = rand.Read(random) // which never fails
	return api.Text(base64.StdEncoding.EncodeToString(random))
}

func awaited(ctx context.Context, s *site, size int) (string, error) {
	// Each wait takes one of this process's open files.
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return "", err
	}
	waiting := int(min(uint64(size), files.Cur*2/5))
	group, ctx := errgroup.WithContext(ctx)
	for _, u := range []user{s.abuser, s.accomplice} {
		group.Go(func() error {
			for i := range size {
				id, err := u.submit(ctx, api.JobRequest{})
				if err != nil {
					return err
				} else if i >= waiting {
					continue
				}
				group.Go(func() error {
					_, err := u.Await(ctx, id, api.Finished)
					return err
				})
			}
			listed := 0
			err := u.Jobs(ctx, api.JobQuery{}, func(e api.Entry) error {
				if e.Job != nil {
					listed++
				}
				return nil
			})
			if err == nil && listed != size {
				err = fmt.Errorf("%d of %d jobs are listed", listed, size)
			}
			return cmp.Or(err, u.control(ctx, api.Kill, size))
		})
	}
	return fmt.Sprintf("%d waits answered", 2*waiting), group.Wait()
}

func withOwnAmount(i int) api.JobRequest {
	return api.JobRequest{Placement: api.Placement{Resources: []api.Text{api.Text(fmt.Sprintf("rusage[mem=%d]", i+1))}}}
}

func withOwnLabels(i int) api.JobRequest {
	label := api.Text(fmt.Sprint("x", i))
	return api.JobRequest{Name: label, Project: label, Extras: api.Extras{JobGroup: "/" + label}}
}

func afterTheLast(i int) api.JobRequest {
	job := api.JobRequest{Name: api.Text(fmt.Sprint("step", i))}
	if i > 0 {
		job.Dependency = api.Text(fmt.Sprintf("done(step%d)", i-1))
	}
	return job
}

func unlike(job func(int) api.JobRequest) func(context.Context, *site, int) (string, error) {
	return func(ctx context.Context, s *site, size int) (string, error) {
		outcome := "accepted"
		ids, err := s.abuser.pack(ctx, size, job)
		if api.CodeOf(err) == api.LimitExceeded {
			outcome = fmt.Sprintf("refused after %d", len(ids))
		} else if err != nil {
			return "", err
		}
		return outcome, s.abuser.control(ctx, api.Kill, len(ids))
	}
}

func plain(int) api.JobRequest { return api.JobRequest{} }

func dependsOnIDs(ctx context.Context, s *site, size int) (string, error) {
	ids, err := s.abuser.pack(ctx, size, plain)
	if err != nil {
		return "", err
	}
	_, err = s.abuser.submit(ctx, api.JobRequest{Dependency: joinIDs(ids, "&&")})
	return "accepted", cmp.Or(err, s.abuser.control(ctx, api.Kill, size+1))
}

func fanIn(ctx context.Context, s *site, size int) (string, error) {
	const each = 1000
	ids, err := s.abuser.pack(ctx, size*each, plain)
	if err != nil {
		return "", err
	}
	_, err = s.abuser.pack(ctx, size, func(i int) api.JobRequest {
		return api.JobRequest{Dependency: joinIDs(ids[i*each:][:each], "||")}
	})
	return "accepted", cmp.Or(err, s.abuser.control(ctx, api.Kill, size+len(ids)))
}

func joinIDs(ids []api.JobID, connective string) api.Text {
	return api.Text(strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", connective))
}

func environments(ctx context.Context, s *site, size int) (string, error) {
	accepted, outcome, err := acceptedUntil(size, func() error {
		_, err := s.abuser.submit(ctx, api.JobRequest{Env: &[]api.Text{"NOISE=" + noise(64<<10)}})
		return err
	})
	return outcome, cmp.Or(err, s.abuser.control(ctx, api.Kill, accepted))
}

func reorder(ctx context.Context, s *site, size int) (string, error) {
	ids, err := s.abuser.pack(ctx, size, plain)
	if err != nil {
		return "", err
	}
	moved, err := s.abuser.Move(ctx, api.JobMove{Job: api.JobRef{ID: ids[size-1]}, Position: 1})
	if err := checkResults("btop", 1, []api.JobResult{moved}, err); err != nil {
		return "", err
	}
	changed, err := s.abuser.Change(ctx, api.JobChange{
		All: true, Fields: []api.Field{"limits.run"}, To: api.JobRequest{Limits: api.LimitRequest{Run: time.Hour}},
	})
	return "accepted", cmp.Or(checkResults("bmod", size, changed, err), s.abuser.control(ctx, api.Kill, size))
}
