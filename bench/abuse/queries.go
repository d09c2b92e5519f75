package abuse

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// These are the cases in which one request does much with what is already there.

func rerun(ctx context.Context, s *site, size int) (string, error) {
	array := api.JobRequest{Name: "a", Array: fmt.Sprintf("[1-%d]", size), Held: true}
	parent, err := s.abuser.submit(ctx, array)
	err = cmp.Or(err, s.abuser.control(ctx, api.Kill, 1))
	array.Dependency = api.Text(fmt.Sprintf("ended(%d[*])", parent))
	array.Held = false
	var last api.JobID
	for i := 0; i < 8 && err == nil; i++ {
		last, err = s.abuser.submit(ctx, array)
	}
	if err != nil {
		return "", err
	}
	if err := s.awaitRelease(ctx, last, api.Index(size)); err != nil {
		return "", err
	}
	results, err := s.abuser.Rerun(ctx, api.JobRerun{
		JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: parent}}}, States: []api.State{api.Exited}, Held: true,
	})
	return "accepted", checkResults("brequeue", 1, results, err)
}

// awaitRelease returns once the last element of an array no longer waits for its dependency.
func (s *site) awaitRelease(ctx context.Context, id api.JobID, last api.Index) error {
	q := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: id, Elements: api.IndexList{}.Append(last)}}}}
	for waits := true; waits; time.Sleep(20 * time.Millisecond) {
		err := s.abuser.Jobs(ctx, q, func(e api.Entry) error {
			waits = e.Job != nil && len(e.Job.Reasons) > 0 && e.Job.Reasons[0].Code == "dependency"
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hostNames(ctx context.Context, s *site, size int) (string, error) {
	_, err := s.abuser.Hosts(ctx, fmt.Sprintf("node[1-%d]", size))
	if api.CodeOf(err) != api.NoSuchHost {
		return "", fmt.Errorf("unknown hosts were answered with %w", err)
	}
	return "refused", nil
}

func longNames(ctx context.Context, s *site, size int) (string, error) {
	const levels, perPack = 32, 500
	for made := 0; made < size; made += perPack {
		_, err := s.abuser.pack(ctx, min(perPack, size-made), func(i int) api.JobRequest {
			path := api.Text(strings.Repeat(fmt.Sprintf("/%0126d", made+i), levels))
			return api.JobRequest{Project: path, Extras: api.Extras{JobGroup: path}}
		})
		if err != nil {
			return "", err
		}
	}
	read, err := s.abuser.discard(ctx, "jobgroups")
	if err := cmp.Or(err, s.abuser.control(ctx, api.Kill, size)); err != nil {
		return "", err
	}
	usage, err := s.abuser.Usage(ctx, time.Time{}, time.Time{})
	if err == nil && usage.All.NeverStarted != size {
		err = fmt.Errorf("the report has %d of %d jobs", usage.All.NeverStarted, size)
	}
	return fmt.Sprintf("%d MB listed", read>>20), err
}
