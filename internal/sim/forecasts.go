package sim

import (
	"context"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ForecastErrors say how far the first starts of jobs were from those forecast when they were submitted.
// A job that starts at once needs no forecast, and does not count.
type ForecastErrors struct {
	// From says what run times were taken from.
	From string `json:"from"`
	// Jobs counts those that waited and ran, and Untimed those of them for which no time was given.
	Jobs    int `json:"jobs"`
	Untimed int `json:"without_a_time"`

	// These are in seconds, and nil if no time was given at all.
	MedianError *float64 `json:"median_error_s"`
	P90Error    *float64 `json:"p90_error_s"`
}

// forecasts are made as a master would, and also as if nothing were remembered of past jobs. With nil none are made.
type forecasts struct {
	runTimes *forecast.RunTimes
	told     []toldStart
}

type toldStart struct {
	job                *submission
	withPast, declared forecast.Moment
}

func newForecasts() *forecasts { return &forecasts{runTimes: forecast.NewRunTimes()} }

func (f *forecasts) learn(outcomes []model.Outcome) {
	if f != nil {
		f.runTimes.Learn(outcomes)
	}
}

// make is for jobs that have just been submitted, and that the core has had its say on.
func (f *forecasts) make(ctx context.Context, core *scheduler.Cluster, submitted []submission) error {
	var waiting []*submission
	for i := 0; f != nil && i < len(submitted); i++ {
		if s := &submitted[i]; s.firstStart() == 0 && core.Query().IsLive(s.ID) {
			waiting = append(waiting, s)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	copied := core.BeginCopy(forecast.MostWaiting)
	copied.Continue(math.MaxInt)
	withPast, err := forecastFor(ctx, waiting, copied, f.runTimes)
	if err != nil {
		return err
	}
	declared, err := forecastFor(ctx, waiting, copied, nil)
	if err != nil {
		return err
	}
	for _, s := range waiting {
		f.told = append(f.told, toldStart{s, withPast.FirstStart(s.ID), declared.FirstStart(s.ID)})
	}
	return nil
}

func forecastFor(
	ctx context.Context, jobs []*submission, from *scheduler.Copy, runTimes *forecast.RunTimes,
) (*forecast.Forecast, error) {
	trial, err := forecast.NewTrial(from, runTimes, func() {})
	if err != nil {
		return nil, err
	}
	for _, s := range jobs {
		trial.Await(s.ID)
	}
	return trial.Forecast(ctx), nil
}

func (s *submission) firstStart() (first model.Time) {
	for _, f := range s.fates {
		first = first.OrSooner(f.started)
	}
	return first
}

func (f *forecasts) errors() []ForecastErrors {
	if f == nil {
		return nil
	}
	return []ForecastErrors{
		f.errorsOf("like jobs", func(t toldStart) forecast.Moment { return t.withPast }),
		f.errorsOf("limits and estimates", func(t toldStart) forecast.Moment { return t.declared }),
	}
}

func (f *forecasts) errorsOf(from string, pick func(toldStart) forecast.Moment) ForecastErrors {
	sum := ForecastErrors{From: from}
	var seconds []float64
	for _, t := range f.told {
		started := t.job.firstStart()
		if started == 0 {
			continue
		}
		sum.Jobs++
		if told := pick(t); told.Outlook == forecast.Expected {
			seconds = append(seconds, told.At.Sub(started).Abs().Seconds())
		}
	}
	slices.Sort(seconds)
	sum.Untimed = sum.Jobs - len(seconds)
	if len(seconds) > 0 {
		sum.MedianError = new(quantile(seconds, 0.5))
		sum.P90Error = new(quantile(seconds, 0.9))
	}
	return sum
}
