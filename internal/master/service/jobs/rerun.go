package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Rerun has the finished elements that it selects wait again, and requeues the started ones if it is asked to.
func (s *Service) Rerun(ctx context.Context, caller service.Caller, in api.JobRerun) ([]api.JobResult, error) {
	control := api.JobControl{JobFilter: in.JobFilter, All: in.All, Latest: in.Latest, Action: api.Requeue}
	if err := cmp.Or(checkChoice(control), checkRerunStates(in.States)); err != nil {
		return nil, err
	}
	// Those that have started come first, or the finished ones might be among them by then.
	var requeued []api.JobResult
	var err error
	if slices.Contains(in.States, api.Running) {
		act := requeueing(caller.Actor(), in.Held).onceUnstaged(caller.Actor())
		requeued, err = s.forEach(ctx, caller, control, depend.Lookup{}, act)
	}
	if err != nil || !slices.ContainsFunc(in.States, api.State.Finished) {
		return requeued, err
	}
	rerun, err := s.rerunFinished(ctx, caller, in)
	return mergeResults(requeued, rerun), err
}

func checkRerunStates(states []api.State) error {
	isOther := func(state api.State) bool { return !state.Finished() && state != api.Running }
	if len(states) == 0 || slices.ContainsFunc(states, isOther) {
		return api.Errorf(api.BadRequest, `"states" must have some of %s, %s and %s`, api.Done, api.Exited, api.Running)
	}
	return nil
}

func requeueing(by model.Actor, held bool) action {
	control := model.Requeue
	if held {
		control = model.RequeueHeld
	}
	return controlling(by, control).inPieces()
}

// mergeResults leaves out that a job had nothing for one of the two to do, if it had something for the other.
func mergeResults(requeued, rerun []api.JobResult) []api.JobResult {
	idle := []api.Code{api.NoSuchJob, api.NotStarted, api.AlreadyFinished}
	isIdle := func(r api.JobResult) bool { return r.Error != nil && slices.Contains(idle, r.Error.Code) }
	told := map[api.JobID]bool{}
	all := slices.Concat(rerun, requeued)
	for _, r := range all {
		told[r.Job.ID] = told[r.Job.ID] || !isIdle(r)
	}
	merged := []api.JobResult{}
	for i, r := range all {
		if !isIdle(r) || i < len(rerun) && !told[r.Job.ID] {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s *Service) rerunFinished(ctx context.Context, caller service.Caller, in api.JobRerun) ([]api.JobResult, error) {
	if err := s.core.Store.Room(); err != nil {
		return nil, api.Errorf(api.DiskFull, "No job can be stored: %v", err)
	}
	past, err := s.listing.Past(ctx, caller, in.JobFilter)
	if err != nil {
		return nil, err
	}
	// By rising id, a job is rerun after those that it waits for, and so waits for them again.
	order := make([]int, len(past.Jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(past.Jobs[a].Job, past.Jobs[b].Job) })
	if in.Latest {
		slices.Reverse(order)
	}
	var results []api.JobResult
	for _, i := range order {
		target := past.Jobs[i]
		r, err := s.rerunJob(ctx, caller, chooser{past, target, in.States}, in.Held)
		result := api.JobResult{Job: api.JobRef{ID: api.JobID(target.Job)}, Error: service.APIError(err)}
		switch {
		case api.CodeOf(err) == api.Unavailable:
			return nil, err
		case err == nil:
			describeRerun(&result, r)
		case len(in.Jobs) > 0:
			result.Job = in.Jobs[i]
		case errors.Is(err, errNothingToRerun):
			continue
		}
		results = append(results, result)
		if in.Latest {
			break
		}
	}
	return results, nil
}

func describeRerun(result *api.JobResult, r *scheduler.Rerun) {
	if elements := r.Elements(); !elements.Has(0) {
		result.Job.Elements = convert.IndexList(elements)
	}
	if !r.Outdated.Empty() {
		outdated := api.JobRef{ID: result.Job.ID, Elements: convert.IndexList(r.Outdated)}
		result.Warnings = []string{fmt.Sprintf(
			"<%s> had been changed apart, and runs as it last did, without the later change to its array.", outdated)}
	}
}

var errNothingToRerun = api.Errorf(api.NoSuchJob, "No matching job found")

// chooser picks the elements of one job.
type chooser struct {
	past   listing.Past
	target model.Target
	states []api.State
}

func (c chooser) among(o *model.Outcome) model.IndexSet {
	state := api.Exited
	if o.Exit.Succeeded() {
		state = api.Done
	}
	if !slices.Contains(c.states, state) {
		return model.IndexSet{}
	}
	return c.past.Among(o, c.target)
}

// rerunJob returns what it has had the core do.
func (s *Service) rerunJob(
	ctx context.Context, caller service.Caller, choice chooser, held bool,
) (*scheduler.Rerun, error) {
	id := choice.target.Job
	// Most jobs that a filter looks at have nothing to rerun, and so are spared the core.
	if r, err := s.readRerun(choice); err != nil || len(r.Groups) == 0 {
		return nil, cmp.Or[error](err, errNothingToRerun)
	} else if !s.mayRerun(caller.Actor(), r.Groups[0].Job) {
		return nil, api.Errorf(api.Forbidden, "User permission denied")
	} else if r.First.Imported {
		return nil, api.Errorf(api.AlreadyFinished,
			"Job was imported from a log, which has neither its script nor its environment; submit it again")
	}
	if !s.rerunning.begin(id) {
		return nil, api.Errorf(api.AlreadyStarted, "Job is being requeued by another request")
	}
	defer s.rerunning.end(id)
	for {
		wasLive, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (bool, error) {
			return c.Query().IsLive(id), nil
		})
		if err != nil {
			return nil, err
		}
		r, err := s.readRerun(choice)
		if err != nil || len(r.Groups) == 0 {
			return nil, cmp.Or[error](err, errNothingToRerun)
		}
		if r.First.User == model.UserName(caller.User) {
			if err := s.checkSubmitter(caller, s.core.Config()); err != nil {
				return nil, err
			}
		}
		r.Lookup.User = r.First.User
		r.WasLive = wasLive
		r.Held = held
		r.Allowance = s.core.Allowance(caller)
		if r.Blobs, err = s.blobsOf(r); err != nil {
			return nil, err
		}
		stale := false
		err = s.untilReady(ctx, r.Lookup, func(c *scheduler.Cluster) (bool, error) {
			err := c.Rerun(caller.Actor(), r)
			stale = errors.Is(err, scheduler.ErrStale)
			return true, err
		})
		if !stale {
			return r, err
		}
	}
}

// mayRerun keeps a stranger from getting in the way of the job's user. The core has the last word.
func (s *Service) mayRerun(by model.Actor, j *model.Job) bool {
	config := s.core.Config()
	administers := func(q model.Queue) bool { return config.Oversees(by, j, &q) }
	return by.User == j.User || by.Admin || slices.ContainsFunc(config.Queues, administers)
}

// readRerun reads all of a job's history.
func (s *Service) readRerun(choice chooser) (*scheduler.Rerun, error) {
	r := &scheduler.Rerun{Job: choice.target.Job, Lookup: depend.Lookup{Ends: map[model.JobID]*model.Ends{}}}
	err := s.core.AllOutcomes(model.Target{Job: r.Job}, func(o *model.Outcome) error {
		r.Attempt = max(r.Attempt, o.Run.ID.Attempt, o.LastAttempt)
		if r.First == nil || o.Job.Variant == 0 && (r.First.Variant != 0 || o.Job.ModifiedAt > r.First.ModifiedAt) {
			r.First = o.Job
		}
		if !o.Superseded {
			r.Ends.Add(service.ElementsOf(o), o.Exit)
			addToGroups(r, o, choice.among(o))
		}
		return nil
	})
	if err != nil || r.First == nil {
		return r, err
	}
	return r, s.core.Store.Finished(r.Job, r.Job+1, func(t model.Totals) bool {
		if last := t.Last.Job; last.Variant == 0 && (r.First.Variant != 0 || last.ModifiedAt > r.First.ModifiedAt) {
			r.First = last
		}
		return false
	})
}

func addToGroups(r *scheduler.Rerun, o *model.Outcome, chosen model.IndexSet) {
	if chosen.Empty() {
		return
	}
	at := slices.IndexFunc(r.Groups, func(g scheduler.RerunGroup) bool {
		return g.Job.Variant == o.Job.Variant &&
			(g.Job.Variant == 0 || g.Job == o.Job || reflect.DeepEqual(g.Job, o.Job))
	})
	if at < 0 {
		at = len(r.Groups)
		r.Groups = append(r.Groups, scheduler.RerunGroup{Job: o.Job})
	}
	g := &r.Groups[at]
	g.Elements.Merge(chosen)
	g.Unstarted = g.Unstarted || !o.Unstarted.Empty()
}

// blobsOf returns the scripts and environments that a rerun needs.
func (s *Service) blobsOf(r *scheduler.Rerun) (blobs []model.Blob, _ error) {
	digests := []model.Digest{r.First.Script, r.First.Env}
	for _, g := range r.Groups {
		digests = append(digests, g.Job.Script, g.Job.Env)
	}
	seen := map[model.Digest]bool{{}: true}
	for _, digest := range digests {
		if seen[digest] {
			continue
		}
		seen[digest] = true
		data, err := s.core.Store.Blob(digest)
		if err != nil {
			return nil, err
		} else if data == nil {
			return nil, api.Errorf(api.AlreadyFinished,
				"Job has already finished, and its script or environment is no longer kept; submit it again")
		}
		blobs = append(blobs, model.Blob{Digest: digest, Data: data})
	}
	return blobs, nil
}

// rerunning has the jobs whose history is being read for a rerun.
type rerunning struct{ jobs sync.Map }

func (r *rerunning) begin(id model.JobID) (ok bool) {
	_, busy := r.jobs.LoadOrStore(id, struct{}{})
	return !busy
}

func (r *rerunning) end(id model.JobID) { r.jobs.Delete(id) }
