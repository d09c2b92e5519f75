package forecast_test

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func ranFor(j *model.Job, lengths ...time.Duration) (outcomes []model.Outcome) {
	start := model.TimeOf(time.Unix(1e9, 0))
	for _, length := range lengths {
		outcomes = append(outcomes, model.Outcome{
			Job: j, Run: model.Run{Launch: model.Launch{At: start}}, Exit: model.Exit{At: start.Add(length)},
		})
	}
	return outcomes
}

func expect(t *testing.T, got forecast.RunTime, length time.Duration, basis forecast.Basis) {
	t.Helper()
	if want := (forecast.RunTime{Length: length, Basis: basis}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARunGoesByTheFirstBasisThatItHasNotOutlived(t *testing.T) {
	config := &model.Config{Applications: []model.Application{{Name: "app", Estimate: 4 * time.Hour}}}
	job := &model.Job{
		ID: 2, User: "ana", Name: "sim2", Array: &model.Array{}, Limits: model.Limits{Run: 5 * time.Hour},
		Extras: &model.Extras{Estimate: time.Hour, Application: "app"},
	}
	runTimes := forecast.NewRunTimes()
	runTimes.Learn(ranFor(&model.Job{ID: 1, User: "ana", Name: "sim1", Limits: job.Limits}, 3*time.Hour))
	runTimes.Learn(ranFor(job, 2*time.Hour))

	e := runTimes.Expect(config, job)
	for i, basis := range []forecast.Basis{
		forecast.ByEstimate, forecast.ByArray, forecast.ByLikeJobs, forecast.ByApplication, forecast.ByLimit,
	} {
		ran := time.Duration(i) * time.Hour
		expect(t, e.After(ran), ran+time.Hour, basis)
	}
	expect(t, e.Without(forecast.ByArray|forecast.ByLikeJobs).After(time.Hour), 4*time.Hour, forecast.ByApplication)
	expect(t, e.After(time.Hour), 2*time.Hour, forecast.ByArray)
}

func TestAnEstimateIsNoUseBeyondTheLimitOrOnceOutlived(t *testing.T) {
	job := &model.Job{Extras: &model.Extras{Estimate: time.Hour}}
	expect(t, forecast.NewRunTimes().Expect(&model.Config{}, job).After(2*time.Hour), 0, 0)
	job.Limits.Run = time.Minute
	expect(t, forecast.NewRunTimes().Expect(&model.Config{}, job).After(0), time.Minute, forecast.ByLimit)
}

func TestLikeJobsGiveTheMedianOfWhatIsStillPossible(t *testing.T) {
	job := &model.Job{User: "ana", Command: "sim --seed 1"}
	runTimes := forecast.NewRunTimes()
	runTimes.Learn(ranFor(job, 50*time.Minute, time.Minute, 30*time.Minute, 2*time.Minute, 3*time.Minute))
	killed := ranFor(job, time.Second, time.Second)
	for i := range killed {
		killed[i].Exit.Reason = model.KilledByOwner
	}
	runTimes.Learn(killed)

	of := func(user model.UserName, command string) forecast.Expectation {
		return runTimes.Expect(&model.Config{}, &model.Job{User: user, Command: command})
	}
	expect(t, of("ana", "sim --seed 22").After(0), 3*time.Minute, forecast.ByLikeJobs)
	expect(t, of("ana", "sim --seed 22").After(2*time.Minute), 30*time.Minute, forecast.ByLikeJobs)
	expect(t, of("ana", "lint").After(0), 0, 0)
	expect(t, of("bo", "sim --seed 1").After(0), 0, 0)
}

func TestWhatIsRecalledNeverDisplacesWhatIsNewer(t *testing.T) {
	job := &model.Job{User: "ana", Command: "sim"}
	runTimes := forecast.NewRunTimes()
	for range 5 {
		runTimes.Learn(ranFor(job, time.Minute))
	}
	for range 20 {
		runTimes.Recall(ranFor(job, time.Hour))
	}
	expect(t, runTimes.Expect(&model.Config{}, job).After(0), time.Minute, forecast.ByLikeJobs)
	expect(t, runTimes.Expect(&model.Config{}, job).After(time.Minute), time.Hour, forecast.ByLikeJobs)
}

func endedWith(exit model.Exit, outcomes []model.Outcome) []model.Outcome {
	for i := range outcomes {
		exit.At = outcomes[i].Exit.At
		outcomes[i].Exit = exit
	}
	return outcomes
}

func TestRunsThatDiedOfASignalDoNotCount(t *testing.T) {
	job := &model.Job{User: "ana", Command: "sim"}
	runTimes := forecast.NewRunTimes()
	for _, code := range []int32{129, 137, 192, model.NoExitCode} {
		runTimes.Learn(endedWith(model.Exit{Code: code}, ranFor(job, time.Second, time.Second, time.Second)))
	}
	expect(t, runTimes.Expect(&model.Config{}, job).After(0), 0, 0)
	runTimes.Learn(endedWith(model.Exit{Code: 140, Reason: model.RunLimitReached}, ranFor(job, time.Hour)))
	expect(t, runTimes.Expect(&model.Config{}, job).After(0), time.Hour, forecast.ByLikeJobs)
}

func TestFailuresCountOnlyWhereThereAreSeveralAndNothingBetter(t *testing.T) {
	job := &model.Job{User: "ana", Command: "sim"}
	array := &model.Job{ID: 1, User: "ana", Command: "sim", Array: &model.Array{}}
	failures := endedWith(model.Exit{Code: 255}, ranFor(array, time.Second, time.Second, time.Second))
	for _, add := range []func(*forecast.RunTimes, []model.Outcome){
		(*forecast.RunTimes).Learn, (*forecast.RunTimes).Recall,
	} {
		runTimes := forecast.NewRunTimes()
		add(runTimes, failures[:2])
		expect(t, runTimes.Expect(&model.Config{}, array).After(0), 0, 0)
		add(runTimes, failures[2:])
		expect(t, runTimes.Expect(&model.Config{}, array).After(0), time.Second, forecast.ByArray)
		add(runTimes, ranFor(job, time.Hour))
		for range 3 {
			add(runTimes, failures)
		}
		expect(t, runTimes.Expect(&model.Config{}, array).After(0), time.Hour, forecast.ByLikeJobs)
		if runTimes.KnowsArray(array.ID) {
			t.Error("history would not be asked for the elements that succeeded")
		}
	}
}

func TestANewKindOfJobTakesAsMuchOfItsLimitAsItsUsersOthers(t *testing.T) {
	runTimes := forecast.NewRunTimes()
	limited := func(limit time.Duration) *model.Job { return &model.Job{User: "ana", Limits: model.Limits{Run: limit}} }
	for _, limit := range []time.Duration{time.Hour, 2 * time.Hour, 4 * time.Hour} {
		expect(t, runTimes.Expect(&model.Config{}, limited(8*time.Hour)).After(0), 8*time.Hour, forecast.ByLimit)
		runTimes.Learn(ranFor(limited(limit), limit/4))
	}
	expect(t, runTimes.Expect(&model.Config{}, limited(8*time.Hour)).After(0), 2*time.Hour, forecast.ByLikeJobs)
}
