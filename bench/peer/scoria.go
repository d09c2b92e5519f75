package peer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
)

// scoria is "scoria up" with the configuration that it writes for itself.
type scoria struct {
	*site
	program, bsub, bjobs, bqueues string
	deep                          bool
	client                        *api.Client
	up                            *daemon
}

func newScoria(s *site, program string, deep bool) *scoria {
	s.env = []string{api.DirVariable + "=" + s.path("state")}
	bin := filepath.Dir(program)
	return &scoria{
		site: s, program: program, bsub: filepath.Join(bin, "bsub"), bjobs: filepath.Join(bin, "bjobs"),
		bqueues: filepath.Join(bin, "bqueues"),
		deep:    deep, client: api.Local(s.path("state")),
	}
}

func (s *scoria) start(ctx context.Context) error {
	if err := s.resume(ctx); err != nil || !s.deep {
		return err
	}
	results, err := s.client.SwitchQueues(ctx, api.Switch{Action: api.Inactivate})
	if err == nil && results[0].Error != nil {
		return results[0].Error
	}
	return err
}

func (s *scoria) resume(ctx context.Context) (err error) {
	s.client.Close()
	answers := func(ctx context.Context) bool {
		_, err := s.client.Cluster(ctx)
		return err == nil
	}
	s.up, err = s.launch(ctx, answers, s.program, "up", "--slots", strconv.Itoa(slots))
	return err
}

func (s *scoria) stop() error {
	s.client.Close()
	return s.up.stop()
}

func (s *scoria) controller() *daemon { return s.up }

func (s *scoria) submit(ctx context.Context, command string) (jobID, error) {
	return s.submitWith(ctx, "-o", os.DevNull, command)
}

func (s *scoria) submitArray(ctx context.Context, elements int, to output) (jobID, error) {
	return s.submitWith(ctx, "-o", to.path("%I"), "-J", fmt.Sprintf("array[1-%d]", elements), "/bin/true")
}

func (s *scoria) submitWith(ctx context.Context, args ...string) (jobID, error) {
	reply, err := s.output(ctx, s.bsub, args...)
	if err != nil {
		return "", err
	}
	var id api.JobID
	if _, err := fmt.Sscanf(reply, "Job <%d>", &id); err != nil {
		return "", fmt.Errorf("bsub printed %q", reply)
	}
	return jobID(fmt.Sprint(id)), nil
}

func (s *scoria) submitAndWait(ctx context.Context, outputPath string) error {
	return s.run(ctx, nil, nil, s.bsub, "-K", "-o", outputPath, "true")
}

func (s *scoria) fill(ctx context.Context, jobs int) error {
	return s.submitPacked(ctx, jobs, func(context.Context, api.Receipt) error { return nil })
}

// fillHistory kills single jobs before they start, for to run so many would take hours.
func (s *scoria) fillHistory(ctx context.Context, jobs int) error {
	return s.submitPacked(ctx, jobs, func(ctx context.Context, receipt api.Receipt) error {
		kill := api.JobControl{Action: api.Kill}
		for _, job := range receipt.Jobs {
			kill.Jobs = append(kill.Jobs, api.JobRef{ID: job.ID})
		}
		results, err := s.client.Control(ctx, kill)
		for _, result := range results {
			if result.Error != nil {
				return result.Error
			}
		}
		return expect(len(receipt.Jobs), len(results), "killed", err)
	})
}

func (s *scoria) submitPacked(ctx context.Context, jobs int, then func(context.Context, api.Receipt) error) error {
	const perRequest, inFlight = 1000, 4
	var env []api.Text
	for _, variable := range s.environment() {
		env = append(env, api.Text(variable))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for first := 0; first < jobs && ctx.Err() == nil; first += perRequest {
		group.Go(func() error {
			requests := make([]api.JobRequest, min(perRequest, jobs-first))
			for i := range requests {
				requests[i] = api.JobRequest{
					Command: api.Text(numbered(first + i)), Stdout: api.OutputFile{Path: "/dev/null"},
				}
			}
			receipt, err := s.client.Submit(ctx, api.Submission{Dir: api.Text(s.dir), Env: env, Jobs: requests})
			if err := expect(len(requests), len(receipt.Jobs), "accepted", err); err != nil {
				return err
			}
			return then(ctx, receipt)
		})
	}
	return group.Wait()
}

func (s *scoria) showPending(ctx context.Context, id jobID) error {
	return s.expectRow(ctx, id, "PEND", s.bjobs, "-noheader", string(id))
}

func (s *scoria) list(ctx context.Context) (int, error) { return s.rows(ctx, s.bjobs, "-noheader") }

func (s *scoria) pending(ctx context.Context) (int, error) {
	queues, err := s.client.Queues(ctx, false, "normal")
	if err != nil {
		return 0, err
	}
	return queues[0].Waiting, nil
}

// drained runs a command, as Slurm's must.
func (s *scoria) drained(ctx context.Context) (bool, error) {
	table, err := s.output(ctx, s.bqueues, "normal")
	if err != nil {
		return false, err
	}
	header, row, _ := strings.Cut(table, "\n")
	column := slices.Index(strings.Fields(header), "NJOBS")
	cells := strings.Fields(row)
	if column < 0 || column >= len(cells) {
		return false, fmt.Errorf("bqueues printed %q", table)
	}
	return cells[column] == "0", nil
}

func (s *scoria) completed(ctx context.Context, id jobID) (int, error) {
	states, err := s.output(ctx, s.bjobs, "-noheader", "-o", "stat", string(id))
	return strings.Count(states, "DONE"), err
}
