// Package listing says which jobs there are and were, as a listing, a page, a stream of transitions or a sum of usage.
// It changes no job, and owns the Feed of recent transitions.
//
// It alone decides who may see what of a job: every api.Job leaves it through viewer.show.
package listing

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Service answers the queries about jobs.
type Service struct {
	core      *service.Core
	cluster   *cluster.Service
	forecasts *forecasts.Service
	feed      *Feed
	ends      endsCache
}

// New returns the service for one term. The feed has what the log had when the term began.
func New(core *service.Core, cluster *cluster.Service, forecasts *forecasts.Service, feed *Feed) *Service {
	return &Service{core: core, cluster: cluster, forecasts: forecasts, feed: feed}
}

// Observe adds a durable round to the feed, if it was written to the log.
func (s *Service) Observe(r *pipeline.Released) {
	if len(r.Records) > 0 {
		s.feed.Add(r.Transitions)
		s.ends.follow(&r.Round)
	}
}

// listing is one answer to an api.JobQuery.
//
// It goes through the live jobs a page at a time, and lists their runs. Then it lists those that wait, and then reads
// history. An element that was no longer live is by then in history, and one that has moved on since it was seen is
// skipped, so each is listed exactly once. Between the steps it keeps a few bits for each job.
type listing struct {
	*selection
	core       *service.Core
	query      api.JobQuery
	emit       func(api.Entry) error
	forecaster *forecaster
	seen       seenLive
	order      waitingOrder
	// kept has the first of the jobs that wait. If there are more, those are fetched again when their turn comes.
	kept map[jobKey]*query.JobView
	// listed holds what has been listed of each target.
	listed []model.IndexSet
	// line is what is being emitted, which saves an allocation for each element.
	line api.Job
}

const mostKept = 512

// Jobs emits the jobs that a query selects. Emit must copy an entry's Job to keep it.
func (s *Service) Jobs(ctx context.Context, caller service.Caller, q api.JobQuery, emit func(api.Entry) error) error {
	sel, err := s.newSelection(ctx, caller, q.JobFilter)
	if err != nil {
		return err
	}
	sel.resource = model.ResourceName(q.Resource)
	if q.Resource != "" {
		if len(q.Jobs) > 0 || slices.ContainsFunc(q.States, api.State.Finished) {
			return api.Errorf(api.BadRequest, "Jobs cannot be listed by resource if they are named, or have finished")
		} else if _, err := s.cluster.Resources(ctx, caller, []string{q.Resource}); err != nil {
			return err
		}
	}
	if len(q.States) == 0 {
		q.States = []api.State{api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown}
		if len(q.Jobs) > 0 {
			q.States = append(q.States, api.Done, api.Exited)
		}
	}
	if q.Charges {
		sel.charges = &chargeReader{store: s.core.Store}
	}
	l := &listing{selection: sel, core: s.core, query: q, listed: make([]model.IndexSet, len(sel.targets))}
	l.emit = func(e api.Entry) error { return emit(sel.viewer.showEntry(e)) }
	l.kept = map[jobKey]*query.JobView{}
	l.forecaster = s.newForecaster(ctx, sel.viewer, q)
	steps := []func(context.Context) error{l.running, l.waiting, l.finished}
	if q.Arrays {
		steps = []func(context.Context) error{l.liveArrays, l.finishedArrays}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return l.missing()
}

func (l *listing) wants(state api.State) bool { return slices.Contains(l.query.States, state) }

func (l *listing) noteListed(key jobKey, elements model.IndexSet) {
	if len(l.targets) > 0 {
		l.listed[key].Merge(elements)
	}
}

// add lists elements of which job is true.
func (l *listing) add(key jobKey, job api.Job, elements model.IndexSet, past timeline) error {
	const maxIndices = 4096
	if elements.Empty() || !l.wants(job.State) {
		return nil
	}
	l.noteListed(key, elements)
	job.OutputMailed = l.isMailed(&job)
	if l.query.Events {
		return l.addEach(job, elements, past)
	}
	if l.charges != nil {
		apart := past.withPast(elements)
		elements = elements.Without(apart)
		if err := l.addEach(job, apart, past); err != nil || elements.Empty() {
			return err
		}
	}
	for index := range elements.All() {
		if len(job.Indices) == maxIndices {
			if err := l.emitJob(&job); err != nil {
				return err
			}
			job.Indices = nil
		}
		if index != 0 {
			job.Indices = append(job.Indices, api.Index(index))
		}
	}
	return l.emitJob(&job)
}

// addRun is add for one element, of which an array has many thousands to list.
func (l *listing) addRun(key jobKey, job *api.Job, index model.Index, past timeline) error {
	if l.query.Events || l.charges != nil {
		return l.add(key, *job, model.Indices(index), past)
	} else if !l.wants(job.State) {
		return nil
	}
	if len(l.targets) > 0 {
		l.listed[key].Add(index)
	}
	job.OutputMailed = l.isMailed(job)
	if index != 0 {
		job.Indices = []api.Index{api.Index(index)}
	}
	return l.emitJob(job)
}

func (l *listing) isMailed(job *api.Job) bool {
	return job.Stdout.Path == "" && job.Interactive == "" && l.core.Config().Mailer.Program != ""
}

func (l *listing) emitJob(job *api.Job) error {
	l.line = *job
	return l.emit(api.Entry{Job: &l.line})
}

func (l *listing) addEach(job api.Job, elements model.IndexSet, past timeline) error {
	for index := range elements.All() {
		job.RerunAt = past.rerunAt(index).Std()
		if l.query.Events {
			job.Events = past.events(l.viewer, &job, index)
			job.EventsOmitted = past.waiting.IsFull() || past.earlier(index).Notes.IsFull()
		}
		if l.charges != nil {
			runs, err := l.charges.ofElement(model.JobID(job.ID), index, past)
			if err != nil {
				return err
			}
			job.Charges, job.Charged = runs.Describe()
		}
		if index != 0 {
			job.Indices = []api.Index{api.Index(index)}
		}
		if err := l.emitJob(&job); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) prospectOf(key jobKey, view, part *query.JobView) prospect {
	pending := l.query.Forecast && l.wants(api.Pending) && !l.keepWithoutRun(view.Pending, l.wanted(key)).Empty()
	return l.forecaster.prospectOf(view, part.Job, listed{pending: pending, allRuns: l.wanted(key).Empty()})
}

// running also finds the jobs that wait.
func (l *listing) running(ctx context.Context) error {
	wantsWaiting := l.wants(api.Pending) || l.wants(api.Held)
	viewed := 0
	l.skim = func(id, place model.JobID) bool {
		viewed++
		if !wantsWaiting || viewed <= mostKept {
			return !wantsWaiting && !l.wantsFinished()
		}
		l.order.add(jobKey(id), jobKey(place))
		return true
	}
	return l.eachLive(ctx, l.core, l.query.Explain, func(key jobKey, view *query.JobView) error {
		if err := l.addRuns(key, view, model.IndexSet{}); err != nil {
			return err
		}
		if !wantsWaiting || view.Pending.Empty() && view.Held.Empty() {
			l.settle(key, view)
			return nil
		}
		place := key
		if len(l.targets) == 0 {
			place = firstPlace(view)
		}
		l.order.add(key, place)
		if len(l.kept) < mostKept {
			l.settle(key, view)
			l.kept[key] = new(*view)
			l.kept[key].Runs = nil
		} else if len(view.Runs) > 0 {
			runs := model.JobState{Runs: view.Runs}
			l.seen.add(key, runs.Live())
		}
		return nil
	})
}

// firstPlace returns that of the job's foremost elements. They are all listed together.
func firstPlace(view *query.JobView) jobKey {
	for part := range view.Each {
		if !part.Pending.Empty() || !part.Held.Empty() {
			return jobKey(part.Place)
		}
	}
	return jobKey(view.Place)
}

// settle is for the last look at a live job.
func (l *listing) settle(key jobKey, view *query.JobView) {
	if l.wantsFinished() {
		l.seen.addAll(key, view, l.wanted(key))
	}
}

func (l *listing) addRuns(key jobKey, view *query.JobView, except model.IndexSet) error {
	if len(view.Runs) == 0 {
		return nil
	}
	l.charges.forget()
	for part := range view.Each {
		if err := l.addRunsOf(key, part, l.prospectOf(key, view, part), except); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addRunsOf(key jobKey, view *query.JobView, ahead prospect, except model.IndexSet) error {
	for r := range view.Runs {
		run := &view.Runs[r]
		if !l.keepsRun(run, l.wanted(key)) || except.Has(run.ID.Index) {
			continue
		}
		job := ahead.addToRun(describeLiveRun(l.viewer, view, run), run)
		if err := l.addRun(key, &job, run.ID.Index, timeline{waiting: view.Notes, run: run}); err != nil {
			return err
		}
	}
	return nil
}

// waiting lists jobs that have not been named by their places in line.
func (l *listing) waiting(ctx context.Context) error {
	return inPages(l.order.all, func(keys []jobKey) error {
		// addKept lists those that come before a key, and passes that.
		rest := keys
		addKept := func(before jobKey) error {
			for len(rest) > 0 {
				key := rest[0]
				rest = rest[1:]
				if key == before {
					break
				} else if l.kept[key] == nil {
					continue
				} else if err := l.addWaiting(key, l.kept[key], model.IndexSet{}); err != nil {
					return err
				}
			}
			return nil
		}
		others := slices.DeleteFunc(slices.Clone(keys), func(key jobKey) bool { return l.kept[key] != nil })
		err := l.eachOf(ctx, l.core, others, l.query.Explain, func(key jobKey, view *query.JobView) error {
			if err := addKept(key); err != nil {
				return err
			}
			return l.addFetchedAgain(key, view)
		})
		if err != nil {
			return err
		}
		return addKept(^jobKey(0))
	})
}

// addFetchedAgain lists an element that has started meanwhile as running, though the others that run have gone before.
func (l *listing) addFetchedAgain(key jobKey, view *query.JobView) error {
	ranBefore := l.seen.partly[key]
	l.settle(key, view)
	if err := l.addRuns(key, view, ranBefore); err != nil {
		return err
	}
	return l.addWaiting(key, view, ranBefore)
}

func (l *listing) addWaiting(key jobKey, view *query.JobView, except model.IndexSet) error {
	l.charges.forget()
	for part := range view.Each {
		if err := l.addWaitingOf(key, part, l.prospectOf(key, view, part), except); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addWaitingOf(key jobKey, view *query.JobView, ahead prospect, except model.IndexSet) error {
	past := timeline{waiting: view.Notes, retries: view.Retries}
	for _, group := range groupWaiting(l.viewer, view) {
		group.elements = l.keepWithoutRun(group.elements, l.wanted(key))
		if !except.Empty() {
			group.elements = group.elements.Clone()
			group.elements.Subtract(except)
		}
		if group.elements.Empty() || !l.wants(group.job.State) {
			continue
		}
		for part := range ahead.partByStart(group) {
			if err := l.add(key, part.job, part.elements, past); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *listing) wantsFinished() bool { return l.wants(api.Done) || l.wants(api.Exited) }

// eachPast visits the jobs to seek in history, and says from when on their outcomes count.
func (l *listing) eachPast(ctx context.Context, visit func(key jobKey, since model.Time) error) error {
	if !l.wantsFinished() {
		return nil
	}
	var since model.Time
	if l.query.Since.After(time.Unix(0, 0)) {
		since = model.TimeOf(l.query.Since)
	}
	keys := iter.Seq[jobKey](l.allTargets)
	if len(l.targets) == 0 {
		if l.query.Since.IsZero() {
			since = model.TimeOf(time.Now().Add(-l.core.Config().CleanPeriod))
		}
		ids, err := finishedSince(l.core, since, l.users.Only())
		if err != nil {
			return err
		}
		keys = ids.all
	}
	for key := range keys {
		if l.seen.whole.has(key) {
			continue
		}
		throttle.Yield(ctx, func() {})
		if ctx.Err() != nil {
			return api.Errorf(api.Unavailable, "The listing was cut short")
		} else if err := visit(key, since); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) finished(ctx context.Context) error {
	return l.eachOutcome(ctx, func(key jobKey, o *model.Outcome, unstarted model.IndexSet) error {
		job := describeOutcome(l.viewer, o)
		if unstarted.Empty() {
			return l.addRun(key, &job, o.Run.ID.Index, timelineOf(o))
		}
		return l.add(key, job, unstarted, timelineOf(o))
	})
}

// eachOutcome visits those that are selected, each with its selected elements unless it is of a run.
func (l *listing) eachOutcome(ctx context.Context, visit func(jobKey, *model.Outcome, model.IndexSet) error) error {
	return l.eachPast(ctx, func(key jobKey, since model.Time) error {
		target := l.target(key)
		l.charges.forget()
		return l.core.AllOutcomes(target, func(o *model.Outcome) error {
			if o.Exit.At < since || !l.query.Until.IsZero() && o.Exit.At.Std().After(l.query.Until) ||
				!l.matchesOutcome(o) || o.Superseded && !l.query.Superseded {
				return nil
			}
			var seen model.IndexSet
			if !o.Superseded {
				seen = l.seen.partly[key]
			}
			unstarted := l.keepWithoutRun(o.Unstarted, target.Elements).Without(seen)
			isChosenRun := o.Unstarted.Empty() && l.keepsRun(&o.Run, target.Elements) && !seen.Has(o.Run.ID.Index)
			if unstarted.Empty() && !isChosenRun {
				return nil
			}
			return visit(key, o, unstarted)
		})
	})
}

// missing names the targets, or their elements, of which nothing was listed.
func (l *listing) missing() error {
	for i, target := range l.targets {
		absent := target.Elements.Clone()
		absent.Subtract(l.listed[i])
		if absent.Empty() && !l.listed[i].Empty() {
			continue
		}
		ref := api.JobRef{ID: api.JobID(target.Job), Elements: convert.IndexList(absent)}
		if err := l.emit(api.Entry{Missing: &ref}); err != nil {
			return err
		}
	}
	return nil
}
