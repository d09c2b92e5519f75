package jobs

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// tailPatience is how long each side of a tail waits for the other.
const tailPatience = 10 * time.Second

// Tail returns the end of the output of the caller's own job or element, whether or not that has finished. The host
// of its last run reads it, in a process that is the user's. The master keeps nothing of it.
func (s *Service) Tail(ctx context.Context, caller service.Caller, ref api.JobRef) ([]api.FileTail, error) {
	job, err := s.startedJob(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	run := model.RunID{Job: model.JobID(job.ID), Attempt: model.Attempt(job.Run.Attempt)}
	if len(job.Indices) > 0 {
		run.Index = model.Index(job.Indices[0])
	}
	files := model.OutputFiles{
		User: model.UserName(job.User), UnixGroup: model.UnixGroup(job.UnixGroup), Dir: string(job.Run.Dir),
		Stdout: string(job.Stdout.Path), Stderr: string(job.Stderr.Path), Kept: string(job.KeptOutput),
	}
	if _, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (none struct{}, _ error) {
		return none, c.Tail(model.HostName(job.Run.Host), run, files)
	}); err != nil {
		return nil, err
	}
	conn, err := s.meetForTail(ctx, caller, run, false)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(tailPatience)) // it fails only if the other side has gone

	// JSON may take six bytes for one, and each file has a path too.
	const mostBytes = 32 * api.MaxTailBytes
	var tails []api.FileTail
	if json.NewDecoder(io.LimitReader(conn, mostBytes)).Decode(&tails) != nil || len(tails) > 2 {
		return nil, api.Errorf(api.HostUnavailable, "The connection to its host was lost")
	}
	for i := range tails {
		tails[i].Text = tails[i].Text[max(0, len(tails[i].Text)-api.MaxTailBytes):]
	}
	return tails, nil
}

// startedJob returns one of the caller's that has begun its command, or refuses.
func (s *Service) startedJob(ctx context.Context, caller service.Caller, ref api.JobRef) (job *api.Job, _ error) {
	q := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{ref}}}
	err := s.listing.Jobs(ctx, caller, q, func(e api.Entry) error {
		switch {
		case e.Job == nil:
			return api.Errorf(api.NoSuchJob, "Job %v is not found", ref)
		case caller.User == "" || e.Job.User != caller.User:
			return api.Errorf(api.Forbidden, "Only its user may see a job's output")
		case e.Job.Array != "" && ref.Elements.Count() != 1:
			return api.Errorf(api.BadRequest, "Each element of an array has its own output")
		case e.Job.Run.PID == 0:
			return api.Errorf(api.NotStarted, "Its command has not begun")
		}
		job = new(*e.Job)
		return nil
	})
	return job, err
}

// meetForTail needs no look at the run: it joins only processes of one user, and Tail has checked that one.
func (s *Service) meetForTail(
	ctx context.Context, caller service.Caller, run model.RunID, accept bool,
) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, tailPatience)
	defer cancel()
	conn := s.channels.connect(ctx, channelKey{run: run, to: api.ToTail, user: caller.User}, accept, nil)
	if conn == nil {
		return nil, api.Errorf(api.HostUnavailable, "Its host does not answer")
	}
	return conn, nil
}
