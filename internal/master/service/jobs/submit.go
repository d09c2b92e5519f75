package jobs

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Submit accepts all of a submission's jobs, or none.
func (s *Service) Submit(ctx context.Context, caller service.Caller, in api.Submission) (api.Receipt, error) {
	requests := convert.RequestReader{Config: s.core.Config()}
	if err := s.checkSubmitter(caller, requests.Config); err != nil {
		return api.Receipt{}, err
	}
	if in.CheckOnly {
		return s.checkOnly(ctx, in, &requests)
	}
	submission, err := s.readSubmission(ctx, caller, in, &requests)
	if err != nil {
		return api.Receipt{}, err
	}
	receipt, unfit, err := s.accept(ctx, &submission)
	if err != nil {
		return api.Receipt{}, err
	}
	warnOfSignals(&requests, submission.Jobs)
	out := api.Receipt{Jobs: make([]api.AcceptedJob, receipt.Count), Warnings: requests.Warnings}
	for i := range out.Jobs {
		out.Jobs[i] = api.AcceptedJob{ID: api.JobID(receipt.First) + api.JobID(i), Queue: string(receipt.Queue(i))}
	}
	for _, m := range unfit {
		out.Warnings = append(out.Warnings, m.String())
	}
	return out, nil
}

// accept returns once the jobs are live.
func (s *Service) accept(
	ctx context.Context, submission *scheduler.Submission,
) (receipt model.Receipt, unfit []unschedulable, err error) {
	letEnter := func(c *scheduler.Cluster) (done bool) {
		if c.LetEnter(receipt, service.StepSize) {
			return false
		}
		unfit = findUnschedulable(c, submission.Jobs, receipt)
		return true
	}
	if submission.IsKept() {
		release := func(c *scheduler.Cluster) { c.Release(submission) }
		// It fails only if the core has gone, and all that it kept.
		defer func() { _ = s.core.Pipeline.Post(context.WithoutCancel(ctx), release, nil) }()
	}
	var isLive bool
	err = s.untilReady(ctx, submission.Lookup, func(c *scheduler.Cluster) (done bool, err error) {
		if more, err := c.Prepare(submission, service.StepSize); more || err != nil {
			return false, err
		}
		if receipt, err = c.Submit(*submission); err == nil {
			isLive = letEnter(c)
		}
		return true, err
	})
	if err == nil && !isLive {
		// They are accepted whatever comes of this, and an error would have their user submit them again.
		_ = s.core.InSlices(ctx, func(c *scheduler.Cluster) (bool, error) { return letEnter(c), nil })
	}
	return receipt, unfit, err
}

// awaitArrivals comes before a caller's jobs are selected. They may have hung up on a pack that was accepted.
func (s *Service) awaitArrivals(ctx context.Context, caller service.Caller) error {
	return s.core.InSlices(ctx, func(c *scheduler.Cluster) (done bool, _ error) {
		return !c.LetEnterFor(caller.Actor(), service.StepSize), nil
	})
}

// checkSubmitter refuses a caller who can submit nothing just now.
func (s *Service) checkSubmitter(caller service.Caller, config *model.Config) error {
	if caller.User == "root" && caller.Remote && !config.RemoteRoot {
		return api.Errorf(api.Forbidden,
			"Root may submit only on the master's host, unless lsf.conf has LSF_ROOT_USER=Y")
	}
	if err := s.core.Store.Room(); err != nil {
		return api.Errorf(api.DiskFull, "No job can be stored: %v", err)
	}
	return nil
}

// readSubmission checks and converts one, and looks up the jobs that its dependencies name.
func (s *Service) readSubmission(
	ctx context.Context, caller service.Caller, in api.Submission, requests *convert.RequestReader,
) (_ scheduler.Submission, err error) {
	submission, refusal := s.newSubmission(caller, in, requests)
	if refusal != nil {
		return submission, refusal
	}
	submission.Allowance = s.core.Allowance(caller)
	var dependencies []*depend.Expression
	for _, n := range submission.Jobs {
		if n.After != nil {
			dependencies = append(dependencies, n.After)
		}
	}
	submission.Lookup, err = s.lookUp(ctx, caller, dependencies...)
	return submission, err
}

func (s *Service) checkOnly(
	ctx context.Context, in api.Submission, requests *convert.RequestReader,
) (api.Receipt, error) {
	for i := range in.Jobs {
		request, refusal := requests.Read(in.Jobs[i].Placement)
		if refusal != nil {
			return api.Receipt{}, refusal
		} else if request == nil {
			continue
		} else if _, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (struct{}, error) {
			return struct{}{}, c.Resources().CheckRequest(*request)
		}); err != nil {
			return api.Receipt{}, err
		}
	}
	return api.Receipt{Warnings: requests.Warnings}, nil
}

func (s *Service) newSubmission(
	caller service.Caller, in api.Submission, requests *convert.RequestReader,
) (scheduler.Submission, *api.Error) {
	out := scheduler.Submission{
		User: model.UserName(caller.User), Admin: caller.Admin, Request: model.RequestID(in.RequestID),
	}
	env, refusal := s.bases.read(out.User, in.Env)
	refusal = cmp.Or(refusal, checkSubmission(in), checkArrays(in.Jobs, caller.User, requests.Config))
	if refusal != nil {
		return out, refusal
	}
	out.Blobs = append(out.Blobs, env.blob)
	out.Jobs = make([]scheduler.NewJob, len(in.Jobs))
	common := model.Job{
		SubmitHost: model.HostName(caller.Host), SubmitDir: string(in.Dir), Umask: 0o022,
		UnixGroup: model.UnixGroup(caller.UnixGroup),
	}
	if refusal := env.giveTo(&common, nil); refusal != nil {
		return out, refusal
	}
	if in.Umask != nil {
		common.Umask = fs.FileMode(*in.Umask) & fs.ModePerm
	}
	for i := range in.Jobs {
		service.GiveWay(i)
		request := &in.Jobs[i]
		n := &out.Jobs[i]
		n.Job = new(common)
		refusal := readJob(n, request, requests.Config)
		if refusal == nil {
			n.Job.Request, refusal = requests.Read(request.Placement)
		}
		if refusal == nil {
			refusal = s.readOwnEnv(&out, n.Job, request, env)
		}
		warnOfMail(requests, request.Extras)
		refusal = cmp.Or(refusal, checkWarning(n.Job))
		if refusal != nil {
			refusal.Position = i + 1
			return out, refusal
		}
		if request.Script != "" {
			script := model.NewBlob([]byte(request.Script))
			n.Job.Script = script.Digest
			n.Job.Command = summarize(string(request.Script))
			out.Blobs = append(out.Blobs, script)
			request.Script = "" // the blob is a copy
		}
	}
	return out, nil
}

// readOwnEnv is for a job that may not have the usual environment of its submission.
func (s *Service) readOwnEnv(out *scheduler.Submission, j *model.Job, in *api.JobRequest, env environment) *api.Error {
	if in.Env == nil && in.SetEnv == nil {
		return nil
	}
	if in.Env != nil {
		own, refusal := s.bases.read(out.User, *in.Env)
		if refusal != nil {
			return refusal
		}
		env = own
		out.Blobs = append(out.Blobs, env.blob)
	}
	return env.giveTo(j, in.SetEnv)
}

func checkSubmission(in api.Submission) *api.Error {
	const maxRequestID = 128
	switch {
	case len(in.Jobs) == 0:
		return api.Errorf(api.BadRequest, "The submission has no jobs")
	case len(in.Jobs) > api.MaxJobsPerSubmission:
		return api.Errorf(api.LimitExceeded, "%d jobs are over the limit of %d in one submission", len(in.Jobs),
			api.MaxJobsPerSubmission)
	case !filepath.IsAbs(string(in.Dir)):
		return api.Errorf(api.BadRequest, "The submission's directory must be an absolute path")
	}
	return cmp.Or(convert.CheckText("directory", in.Dir, api.MaxNameBytes),
		convert.CheckText("request id", api.Text(in.RequestID), maxRequestID))
}

// summarize joins a script's first commands into one line.
func summarize(script string) string {
	const limit = 512
	var commands []string
	size := 0
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			commands = append(commands, line)
			size += len(line) + 1
			if size > limit+1 {
				return strings.ToValidUTF8(strings.Join(commands, ";")[:limit], "") + "..."
			}
		}
	}
	return cmp.Or(strings.Join(commands, ";"), listing.HiddenScript)
}
