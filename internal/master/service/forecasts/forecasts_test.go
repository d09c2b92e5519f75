package forecasts_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var withForecast = api.JobQuery{Forecast: true}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func expectedIn(d time.Duration, host string, bases ...api.Basis) api.Moment {
	return api.Moment{Outlook: api.OutlookExpected, At: time.Now().Add(d), Host: host, Bases: bases}
}

func TestAskersShareAForecastUntilSomethingHappens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{})
		m.submit(anHourOn(2), anHourOn(2))
		got := make([]*forecast.Forecast, 20)
		var askers sync.WaitGroup
		for i := range got {
			askers.Go(func() { got[i] = m.forecasts.Latest(t.Context()) })
		}
		askers.Wait()
		if made := len(slices.Compact(got)); made != 1 || got[0] == nil {
			t.Errorf("they got %d forecasts, the first of them %v", made, got[0])
		}
		id := m.submit(anHourOn(2))
		expect(t, m.list(ana, withForecast, id)[0].Forecast.Start, expectedIn(2*time.Hour, "h", api.ByEstimate))
	})
}

func TestOnlyAListingOfAPendingJobThatAsksMakesAForecast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{})
		running, pending := m.submit(anHourOn(2)), m.submit(anHourOn(2))
		held := m.submit(api.JobRequest{Held: true})

		expect(t, m.list(ana, api.JobQuery{Explain: true}, pending)[0].RunTime, api.RunTime{})
		expect(t, m.list(ana, api.JobQuery{RunTimes: true}, pending)[0].RunTime.Length, time.Hour)
		expect(t, m.list(ana, withForecast, held)[0].Forecast, api.Forecast{})
		expect(t, len(m.list(ana, api.JobQuery{Forecast: true, States: []api.State{api.Running}})), 1)
		expect(t, m.list(ana, withForecast, running)[0].RunTime,
			api.RunTime{Length: time.Hour, Basis: api.ByEstimate, FinishAt: time.Now().Add(time.Hour)})

		// One that any of those had caused would still be given out after a second of the bubble's time.
		time.Sleep(time.Second)
		expect(t, m.list(ana, withForecast, pending)[0].Forecast.At, time.Now())
	})
}

func TestElementsThatStartAlikeStayOneEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{})
		array := anHourOn(1)
		array.Array = "[1-7]"
		id := m.submit(array)
		end := expectedIn(4*time.Hour, "", api.ByEstimate)
		var got []string
		for _, job := range m.list(ana, withForecast, id) {
			expect(t, job.Forecast.ArrayEnd, end)
			if job.State == api.Pending {
				got = append(got, fmt.Sprint(job.Indices, time.Until(job.Forecast.Start.At)))
			}
		}
		expect(t, got, []string{"[3 4] 1h0m0s", "[5 6] 2h0m0s", "[7] 3h0m0s"})
		expect(t, m.list(ana, api.JobQuery{Forecast: true, Arrays: true}, id)[0].Forecast,
			api.Forecast{At: time.Now(), Start: expectedIn(time.Hour, "h", api.ByEstimate), ArrayEnd: end})

		// The first two of these start, and never end.
		unknown := m.list(ana, withForecast, m.submit(api.JobRequest{Array: "[1-4000]"}))
		expect(t, unknown[len(unknown)-1].Forecast.Start, api.Moment{Outlook: api.OutlookUnknown})
		expect(t, len(unknown[len(unknown)-1].Indices), 3998)
	})
}

func TestAnArrayOfWhichNothingWaitsEndsWithItsLastRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{})
		array := anHourOn(1)
		array.Array = "[1-2]"
		expect(t, m.list(ana, withForecast, m.submit(array))[0].Forecast.ArrayEnd,
			expectedIn(time.Hour, "", api.ByEstimate))
	})
}

// earlierJob took ana ten minutes under the last master.
func earlierJob() model.Outcome {
	end := time.Now().Add(-time.Hour)
	return model.Outcome{
		Job:  &model.Job{ID: 900, User: "ana", Command: "work", MinSlots: 1},
		Run:  model.Run{Launch: model.Launch{At: model.TimeOf(end.Add(-10 * time.Minute))}},
		Exit: model.Exit{At: model.TimeOf(end)},
	}
}

func TestANewMasterRecallsHowJobsHaveRunAndTellsOnlyTheirUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{}, earlierJob())
		id := m.submit(api.JobRequest{Array: "[1-3]"})
		own := m.list(ana, withForecast, id)[2]
		expect(t, own.RunTime, api.RunTime{Length: 10 * time.Minute, Basis: api.ByLikeJobs})
		expect(t, own.Forecast.Start, expectedIn(10*time.Minute, "h", api.ByLikeJobs))
		expect(t, own.Forecast.ArrayEnd, expectedIn(20*time.Minute, "", api.ByLikeJobs))

		others := m.list(bo, withForecast, id)
		expect(t, others[0].RunTime, api.RunTime{})
		expect(t, others[2].RunTime, api.RunTime{})
		expect(t, others[2].Forecast, api.Forecast{At: time.Now(), Start: own.Forecast.Start})
	})
}

func TestAForecastSaysNothingOfHiddenJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMaster(t, model.Config{JobInfo: model.JobInfoPolicy{Others: model.Invisible}})
		hidden := m.submit(anHourOn(2))
		result := must(m.jobs.TestSubmission(t.Context(), bo, submission(api.JobRequest{})))
		expect(t, result.Jobs[0].Forecast.Start, expectedIn(time.Hour, "h"))
		_, err := m.jobs.TestSubmission(t.Context(), bo, submission(after(hidden)))
		expect(t, api.CodeOf(err), api.NoSuchJob)
	})
}

func after(id api.JobID) api.JobRequest {
	return api.JobRequest{Dependency: api.Text(fmt.Sprintf("done(%d)", id))}
}

func TestATestSubmissionIsJudgedByTheWholeClusterThoughTheCopyIsCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiting = forecast.MostWaiting + 10
		m := startMaster(t, model.Config{MaxUserPending: waiting + 2})
		running := m.submit(anHourOn(2))
		atItsEnd := expectedIn(time.Hour, "h", api.ByEstimate)
		var notCopied api.JobID
		for batch := range slices.Chunk(slices.Repeat([]api.JobRequest{{Held: true}}, waiting), 10_000) {
			notCopied = m.submit(batch...)
		}
		test := func(requests ...api.JobRequest) (api.TestResult, error) {
			return m.jobs.TestSubmission(t.Context(), ana, submission(requests...))
		}

		expect(t, must(test(after(running))).Jobs[0].Forecast.Start, atItsEnd)
		expect(t, must(test(after(notCopied))).Jobs[0].Forecast.Start, api.Moment{Outlook: api.OutlookNone})
		_, err := test(after(notCopied), after(notCopied+100))
		expect(t, api.CodeOf(err), api.NoSuchJob)
		_, err = test(api.JobRequest{Array: "[1-3]"})
		expect(t, api.CodeOf(err), api.LimitExceeded)
		expect(t, m.submit(api.JobRequest{}), notCopied+1)
	})
}
