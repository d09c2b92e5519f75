package listing

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/forecasts"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// forecaster adds to one listing the run times and forecasts that its query asks for.
type forecaster struct {
	service *forecasts.Service
	viewer  *viewer
	// withForecast implies withRunTimes.
	withRunTimes, withForecast bool
	// latest may wait, and may return nil. It is called only for a job that is listed as pending.
	latest func() *forecast.Forecast
}

// newForecaster makes no forecast yet, so that it knows of the jobs that were there when the listing began.
func (s *Service) newForecaster(ctx context.Context, v *viewer, q api.JobQuery) *forecaster {
	return &forecaster{
		service: s.forecasts, viewer: v,
		withRunTimes: q.RunTimes || q.Forecast, withForecast: q.Forecast,
		latest: sync.OnceValue(func() *forecast.Forecast { return s.forecasts.Latest(ctx) }),
	}
}

// prospect is what lies ahead of one live job. The zero value adds nothing to it.
type prospect struct {
	*forecaster
	id          model.JobID
	now         model.Time
	expectation forecast.Expectation
	// arrayEnd has no Start.
	arrayEnd api.Forecast
}

// listed says what a listing has of a job.
type listed struct{ pending, allRuns bool }

func (f *forecaster) prospectOf(view *query.JobView, variant *model.Job, has listed) prospect {
	if !f.withRunTimes {
		return prospect{}
	}
	whole, hidden := f.service.Expect(variant), f.viewer.hiddenBases(variant)
	p := prospect{forecaster: f, id: view.Job.ID, now: model.TimeOf(time.Now()), expectation: whole.Without(hidden)}
	switch {
	case !f.withForecast || view.Job.Array == nil:
	case whole.After(0).Basis&hidden != 0: // the end would tell the run time
	case has.pending:
		at, end := p.ask(func(f *forecast.Forecast) forecast.Moment { return f.End(p.id) })
		p.arrayEnd = api.Forecast{At: at, ArrayEnd: f.describe(end)}
	case has.allRuns && view.Pending.Empty() && view.Held.Empty():
		p.arrayEnd = api.Forecast{At: p.now.Std(), ArrayEnd: f.describe(p.lastEnd(view.Runs))}
	}
	return p
}

// ask also returns when the forecast was made.
func (f *forecaster) ask(question func(*forecast.Forecast) forecast.Moment) (time.Time, forecast.Moment) {
	if latest := f.latest(); latest != nil {
		return latest.At.Std(), question(latest)
	}
	return time.Time{}, forecast.Moment{}
}

func (f *forecaster) describe(m forecast.Moment) api.Moment { return f.viewer.describeMoment(m) }

// lastEnd is that of an array of which nothing waits, and which so needs no forecast.
func (p *prospect) lastEnd(runs []model.Run) forecast.Moment {
	end := forecast.Moment{Outlook: forecast.Expected}
	for i := range runs {
		ran := runs[i].RanUntil(p.now)
		expected := p.expectation.After(ran)
		if expected.Basis == 0 || stateOf(&runs[i]) != api.Running {
			return forecast.Moment{Outlook: forecast.Unknown}
		}
		end.At = max(end.At, p.now.Add(max(0, expected.Length-ran)))
		end.Bases |= expected.Basis
	}
	return end
}

// addToRun gives no time at which a run finishes unless it is going on.
func (p *prospect) addToRun(job api.Job, r *model.Run) api.Job {
	if p.forecaster == nil {
		return job
	}
	ran := r.RanUntil(p.now)
	job.Forecast = p.arrayEnd
	job.RunTime = forecasts.DescribeRunTime(p.expectation.After(ran))
	job.RunTime.Ran = ran
	if job.State == api.Running && job.RunTime.Basis != "" {
		job.RunTime.FinishAt = p.now.Add(max(0, job.RunTime.Length-ran)).Std()
	}
	return job
}

// addToSummary is for an array as a whole.
func (p *prospect) addToSummary(job api.Job, anyPending bool) api.Job {
	if p.forecaster == nil {
		return job
	}
	job.RunTime = forecasts.DescribeRunTime(p.expectation.After(0))
	job.Forecast = p.arrayEnd
	if p.withForecast && anyPending {
		at, start := p.ask(func(f *forecast.Forecast) forecast.Moment { return f.FirstStart(p.id) })
		job.Forecast.At = at
		job.Forecast.Start = p.describe(start)
	}
	return job
}

// partByStart cuts a group, which is not empty, wherever an element has another start than the one before.
func (p *prospect) partByStart(group waitingGroup) iter.Seq[waitingGroup] {
	return func(yield func(waitingGroup) bool) {
		pending := group.job.State == api.Pending
		if p.forecaster != nil && pending {
			group.job.RunTime = forecasts.DescribeRunTime(p.expectation.After(0))
		}
		if p.forecaster == nil || !p.withForecast || !pending {
			yield(group)
			return
		}
		group.job.Forecast = p.arrayEnd
		part := waitingGroup{job: group.job}
		var last forecast.Moment
		for index := range group.elements.All() {
			at, start := p.ask(func(f *forecast.Forecast) forecast.Moment { return f.Start(p.id, index) })
			if start != last && !part.elements.Empty() {
				if !yield(part) {
					return
				}
				part.elements = model.IndexSet{}
			}
			if part.elements.Empty() {
				last = start
				part.job.Forecast.At = at
				part.job.Forecast.Start = p.describe(start)
			}
			part.elements.Add(index)
		}
		yield(part)
	}
}

// hiddenBases are those by which the viewer may not learn a job's run time. Like jobs may be hidden ones, and that
// they are alike says something of their commands.
func (v *viewer) hiddenBases(j *model.Job) forecast.Basis {
	switch {
	case v.privileged(ownershipOf(j)):
		return 0
	case v.policy.PrivateHistory:
		return forecast.ByLikeJobs | forecast.ByArray
	}
	return forecast.ByLikeJobs
}

// describeMoment says nothing of the jobs ahead to a viewer who may not know of them.
func (v *viewer) describeMoment(m forecast.Moment) api.Moment {
	if !v.admin && v.policy.Others == model.Invisible {
		m.Bases = 0
	}
	return forecasts.DescribeMoment(m)
}

// DescribeMoment gives what the caller may know of one.
func (s *Service) DescribeMoment(caller service.Caller, m forecast.Moment) api.Moment {
	return newViewer(s.core.Config(), caller).describeMoment(m)
}
