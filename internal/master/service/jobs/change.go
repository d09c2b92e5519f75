package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// Change gives new options to the jobs that it selects, as bmod does.
func (s *Service) Change(ctx context.Context, caller service.Caller, in api.JobChange) ([]api.JobResult, error) {
	requests := convert.RequestReader{Config: s.core.Config()}
	changes, refusal := optionsNamed(in.Fields)
	if refusal != nil {
		return nil, refusal
	}
	m, err := s.readChange(ctx, caller, changes, in.To, &requests)
	if err != nil {
		return nil, err
	}
	m.Allowance = s.core.Allowance(caller)
	warnings := changeWarnings{options: changes, byJob: map[model.JobID][]string{}}
	choice := api.JobControl{JobFilter: in.JobFilter, All: in.All, Latest: in.Latest}
	act := modifying(caller.Actor(), m, warnings.consider).onceUnstaged(caller.Actor())
	changed, err := s.forEach(ctx, caller, choice, m.Lookup, act)
	for i, result := range changed {
		if result.Error == nil {
			changed[i].Warnings = slices.Concat(requests.Warnings, warnings.byJob[model.JobID(result.Job.ID)])
		} else if result.Error.Code == api.AlreadyFinished {
			changed[i].Error = api.Errorf(api.AlreadyFinished,
				"Job has already finished; brequeue -e -H has it wait again, to be changed and resumed")
		}
	}
	return changed, err
}

// modifying calls changed once for each job, when the first of it has been.
func modifying(by model.Actor, m scheduler.Modification, changed func(*scheduler.Cluster, model.Target)) action {
	var last model.JobID
	var act action = func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		m.Target = targets[0]
		err := c.Modify(by, m)
		if errors.As(err, new(*depend.Unready)) {
			return nil, err
		} else if err == nil && m.Job != last {
			last = m.Job
			changed(c, m.Target)
		}
		return []error{err}, nil
	}
	if m.OfArray {
		return act // which leaves the runs as they are
	}
	inPieces := act.inPiecesAndThenWhole()
	return func(c *scheduler.Cluster, targets []model.Target) ([]error, error) {
		m.IsPiece = targets[0].Elements.Empty()
		return inPieces(c, targets)
	}
}

func (s *Service) readChange(
	ctx context.Context, caller service.Caller, changes []option, to api.JobRequest, requests *convert.RequestReader,
) (m scheduler.Modification, err error) {
	limit, refusal := arrayLimit(to.Array)
	config := requests.Config
	warnOfMail(requests, to.Extras)
	if !hasAny(changes, "command") {
		to.Command = ":"
	}
	to.Script = ""
	to.Array = ""
	n := scheduler.NewJob{Job: new(model.Job)}
	badJob := readJob(&n, &to, config)
	request, badRequest := requests.Read(to.Placement)
	refusal = cmp.Or(refusal, badJob, badRequest)
	if refusal != nil {
		return m, refusal
	}
	n.Job.Request = cmp.Or(request, new(config.RequestFor("")))
	n.Job.Extras = n.Job.More()
	m = scheduler.Modification{Rebind: hasAny(changes, "dependency"), After: n.After, Amend: amend,
		OfArray: hasAny(changes, "name", "array"),
		Edit: func(j *model.Job) error {
			return edit(j, n.Job, changes, limit, model.UserName(caller.User))
		}}
	if hasAny(changes, "queues") {
		m.Queues = n.Queues
		if len(m.Queues) == 0 {
			m.Queues = config.DefaultQueues
		} else if _, err := s.cluster.Queues(ctx, to.Queues, false); err != nil {
			return m, err
		}
	}
	if m.Rebind && m.After != nil {
		m.Lookup, err = s.lookUp(ctx, caller, m.After)
	}
	return m, err
}

func arrayLimit(spec string) (int32, *api.Error) {
	text, has := strings.CutPrefix(spec, "%")
	limit, err := strconv.ParseUint(text, 10, 31)
	if spec != "" && (!has || err != nil) {
		return 0, api.Errorf(api.BadRequest,
			"Bad job name: of an array only the limit can be changed, as in %%4, or with %%0 lifted")
	}
	return int32(limit), nil
}

// edit gives a job some options of another, and checks those that must agree with each other.
func edit(j, from *model.Job, changes []option, limit int32, by model.UserName) error {
	none := model.Request{Unit: from.Request.Unit, TempUnit: from.Request.TempUnit}
	earlier := *cmp.Or(j.Request, &none)
	j.Request = new(earlier)
	j.Extras = new(*j.More())
	for _, o := range changes {
		switch {
		case by != j.User && !o.has(harmless):
			return api.Errorf(api.Forbidden, "User permission denied: only the job's own user may change its %s",
				o.field)
		case o.field == "array" && j.Array == nil:
			return api.Errorf(api.BadRequest, "The job is not an array")
		case o.field == "array":
			j.Array = new(*j.Array)
			j.Array.Spec, _, _ = strings.Cut(j.Array.Spec, "%")
			j.Array.Limit = limit
			if limit > 0 {
				j.Array.Spec += fmt.Sprint("%", limit)
			}
		case o.copy != nil:
			o.copy(j, from)
		}
	}
	if hasAny(changes, "resources") {
		j.Request.Resources = resreq.KeepShape(*j.Request, earlier)
	}
	if hasAny(changes, "warn_signal", "warn_before") {
		if from.Extras.Warning == (model.Warning{}) {
			j.Extras.Warning = model.Warning{} // removing either half removes both
		} else if refusal := checkWarning(j); refusal != nil {
			return refusal
		}
	}
	if hasAny(changes, "resources", "gpu") && j.Request.Resources != "" && j.Request.GPU != "" {
		requirement, _ := resreq.ParseRequest(*j.Request) // each half has been read before
		if refusal := convert.CheckAgreement(requirement); refusal != nil {
			return refusal
		}
	}
	if *j.Request == none {
		j.Request = nil
	}
	if *j.Extras == (model.Extras{}) {
		j.Extras = nil
	}
	return nil
}
