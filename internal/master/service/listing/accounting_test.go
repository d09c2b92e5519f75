package listing

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (s *stage) account(caller service.Caller, q api.AccountingQuery) (summary api.Accounting, listed int) {
	s.t.Helper()
	succeed(s.t, s.Account(s.t.Context(), caller, q, func(e api.AccountingEntry) error {
		if e.Job != nil {
			listed++
		} else if e.Summary != nil {
			summary = *e.Summary
		}
		return nil
	}))
	return summary, listed
}

// fourEnds has a job that is requeued three times, one that is suspended and changes its project, one that is killed
// while it waits again, and three elements that never start.
func fourEnds(t *testing.T) (_ *stage, begin model.Time) {
	s := newStage(t, 1)
	begin = s.now
	s.submit(0, 0, 0, 3)
	for number := range model.Attempt(3) {
		s.run(attempt(1, number+1), model.Requeue)
	}
	s.run(attempt(1, 4)) // ends at 8

	s.setProject(2, "a")
	s.start(attempt(2, 1))
	s.pass(3 * time.Second)
	s.control(model.Stop, model.Target{Job: 2})
	s.pass(10 * time.Second)
	s.control(model.Resume, model.Target{Job: 2})
	s.setProject(2, "b")
	s.pass(time.Second)
	s.end(attempt(2, 1), 2*time.Second, 0) // at 22

	s.control(model.Kill, model.Target{Job: 4})
	s.run(attempt(3, 1), model.RequeueHeld)
	s.pass(6 * time.Second)
	s.control(model.Kill, model.Target{Job: 3}) // at 30
	return s, begin
}

func TestTheSummaryHasAllRunsOfEachJob(t *testing.T) {
	s, begin := fourEnds(t)
	spread := func(a, b, c float64) api.Spread {
		return api.Spread{Total: a + b + c, Mean: (a + b + c) / 3, Min: min(a, b, c), Max: max(a, b, c)}
	}
	want := api.Accounting{
		Done: 2, Exited: 1, NeverStarted: 3,
		CPU: spread(6, 2, 1.5), Ran: spread(8, 4, 2), Wait: spread(0, 8, 22), Turnaround: spread(8, 22, 30),
		Hog: spread(6.0/8, 2.0/22, 1.5/30), Expansion: spread(1, 22.0/4, 15),
		FirstEnd: begin.Add(8 * time.Second).Std(), LastEnd: begin.Add(30 * time.Second).Std(),
	}
	got, listed := s.account(owner, api.AccountingQuery{})
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" || listed != 0 {
		t.Errorf("%d jobs were sent; -want +got:\n%s", listed, diff)
	}
	if run := s.listCharges(2)[0].Run; run.Suspended != 10*time.Second {
		t.Errorf("suspended for %v", run.Suspended)
	}
}

func TestEachProjectHasItsPartOfAJobThatIsCountedOnce(t *testing.T) {
	s, _ := fourEnds(t)
	type part struct {
		done, elsewhere, listed int
		cpu, ran, wait          float64
	}
	for project, want := range map[api.Text]part{
		"a": {elsewhere: 1, listed: 1, cpu: 1.5, ran: 3},
		"b": {done: 1, listed: 1, cpu: 0.5, ran: 1, wait: 8},
		"c": {},
	} {
		a, listed := s.account(owner, api.AccountingQuery{JobFilter: api.JobFilter{Project: project}, List: true})
		if got := (part{a.Done, a.Elsewhere, listed, a.CPU.Total, a.Ran.Total, a.Wait.Total}); got != want {
			t.Errorf("project %s has %+v, want %+v", project, got, want)
		}
	}
}

func TestTheSummaryAgreesWithTheReportOnAnyPeriod(t *testing.T) {
	s, begin := fourEnds(t)
	s.rerun(1)
	s.run(attempt(1, 5))
	type figures struct {
		done, exited, neverStarted int
		meanWait, maxWait          time.Duration
	}
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	bounds := []float64{0, 8, 9, 22, 23, 30, 31, 40}
	for i, from := range bounds {
		for _, to := range bounds[i+1:] {
			period := api.Interval{From: begin.Add(seconds(from)).Std(), To: begin.Add(seconds(to)).Std()}
			report := ledger.NewReport(api.UsageQuery{Since: period.From, Until: period.To}, nil)
			succeed(t, s.core.FiledCharges(t.Context(), begin, s.now, func(o *model.Outcome) error {
				report.Add(o)
				return nil
			}))
			all := report.Usage().All
			want := figures{all.Done, all.Exited, all.NeverStarted, all.MeanWait.Round(time.Millisecond), all.MaxWait}
			a, _ := s.account(owner, api.AccountingQuery{Ended: period})
			got := figures{
				a.Done, a.Exited, a.NeverStarted, seconds(a.Wait.Mean).Round(time.Millisecond), seconds(a.Wait.Max),
			}
			if got != want {
				t.Errorf("from %v to %v: %+v, and the report has %+v", from, to, got, want)
			}
		}
	}
	if a, _ := s.account(owner, api.AccountingQuery{}); a.Done != 3 || a.Turnaround.Min != 2 {
		t.Errorf("the rerun is not a job of its own: %+v", a)
	}
}

func TestALicenceProjectSelectsOnlyForThoseWhoSeeIt(t *testing.T) {
	s := newStage(t, 1)
	s.do(func(c *scheduler.Cluster) error {
		job := &model.Job{Command: "work", Extras: &model.Extras{LicenseProject: "secret"}}
		_, err := c.Submit(scheduler.Submission{
			User: "ana", Jobs: []scheduler.NewJob{{Job: job, Elements: model.Indices(0)}},
		})
		return err
	})
	s.run(attempt(1, 1))
	all := api.AccountingQuery{JobFilter: api.JobFilter{User: api.AllUsers}}
	guess := all
	guess.LicenseProjects = []api.Text{"secret"}
	other := service.Caller{User: "bo"}
	done := func(caller service.Caller, q api.AccountingQuery) int {
		summary, _ := s.account(caller, q)
		return summary.Done
	}
	if got := [...]int{done(owner, guess), done(other, all), done(other, guess)}; got != [...]int{1, 1, 0} {
		t.Errorf("its owner finds it, another finds it among all, and by a guess: %v", got)
	}
}
