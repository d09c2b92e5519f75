package listing

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// stage is a site whose clock moves only when it is told to, since it is ahead of the real one.
type stage struct {
	site
	now      model.Time
	launches map[model.RunID]model.Launch
}

func newStage(t *testing.T, slots int32) *stage {
	s := &stage{site: newSite(t, slots), now: model.TimeOf(time.Now()), launches: map[model.RunID]model.Launch{}}
	s.pass(time.Hour)
	return s
}

func (s *stage) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.do(func(c *scheduler.Cluster) error {
		c.Advance(s.now)
		return nil
	})
}

func (s *stage) report(r model.Report) {
	s.do(func(c *scheduler.Cluster) error {
		c.Report("h", []model.Report{r})
		return nil
	})
}

func (s *stage) start(id model.RunID) {
	s.launches[id] = model.Launch{At: s.now, PID: 1}
	s.report(model.Report{Run: id, Launch: s.launches[id]})
}

func (s *stage) end(id model.RunID, cpu time.Duration, code int32) {
	s.report(model.Report{
		Run: id, Launch: s.launches[id], Usage: model.Usage{CPU: cpu}, Exit: model.Exit{At: s.now, Code: code},
	})
}

// run has it take two seconds, and one and a half of CPU time. The controls come just before its end.
func (s *stage) run(id model.RunID, controls ...model.Control) {
	s.start(id)
	s.pass(2 * time.Second)
	for _, control := range controls {
		s.control(control, model.Target{Job: id.Job, Elements: elementOf(id)})
	}
	s.end(id, 1500*time.Millisecond, int32(130*len(controls)))
}

func elementOf(id model.RunID) model.IndexSet {
	if id.Index == 0 {
		return model.IndexSet{}
	}
	return model.Indices(id.Index)
}

func (s *stage) setProject(id model.JobID, project string) {
	s.do(func(c *scheduler.Cluster) error {
		return c.Modify(owner.Actor(), scheduler.Modification{
			Target: model.Target{Job: id}, Amend: func(j, from *model.Job) { j.Project = from.Project },
			Edit: func(j *model.Job) error {
				j.Project = project
				return nil
			},
		})
	})
}

// rerun is for a job that is no array.
func (s *stage) rerun(id model.JobID) {
	r := &scheduler.Rerun{Job: id}
	var exit model.Exit
	succeed(s.t, s.core.Outcomes(model.Target{Job: id}, func(o *model.Outcome) error {
		r.First, exit = o.Job, o.Exit
		r.Attempt = max(o.Run.ID.Attempt, o.LastAttempt)
		return nil
	}))
	r.Ends.AddOne(0, exit)
	r.Groups = []scheduler.RerunGroup{{Job: r.First, Elements: model.Indices(0)}}
	s.do(func(c *scheduler.Cluster) error { return c.Rerun(owner.Actor(), r) })
}

func (s *stage) listCharges(id api.JobID) (jobs []api.Job) {
	q := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: id}}}, Charges: true, Superseded: true}
	succeed(s.t, s.Jobs(s.t.Context(), owner, q, func(e api.Entry) error {
		jobs = append(jobs, *e.Job)
		return nil
	}))
	return jobs
}

// wantCharges takes a line for each entry of job 1: state, indices, each charge's attempt and project, and totals.
func (s *stage) wantCharges(want ...string) {
	s.t.Helper()
	var got []string
	for _, j := range s.listCharges(1) {
		line := fmt.Sprint(j.State, j.Indices)
		for _, c := range j.Charges {
			line += fmt.Sprintf(" %d%s", c.Attempt, c.Project)
		}
		got = append(got, fmt.Sprintf("%s runs=%d ran=%v cpu=%v", line, j.Charged.Runs, j.Charged.Ran, j.Charged.CPU))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("-want +got:\n%s", diff)
	}
}

func attempt(job model.JobID, number model.Attempt) model.RunID {
	return model.RunID{Job: job, Attempt: number}
}

func TestAJobHasTheChargesOfAllItsRunsAndARerunHasItsOwn(t *testing.T) {
	s := newStage(t, 1)
	s.submit(0)
	s.setProject(1, "a")
	s.wantCharges("RUN[] runs=0 ran=0s cpu=0s")
	s.run(attempt(1, 1), model.RequeueHeld)
	s.wantCharges("PSUSP[] 1a runs=1 ran=2s cpu=1.5s")
	s.control(model.Resume, model.Target{Job: 1})
	s.start(attempt(1, 2))
	s.pass(time.Second)
	s.setProject(1, "b")
	s.pass(time.Second)
	s.wantCharges("RUN[] 1a 2a 2b runs=2 ran=4s cpu=1.5s")
	s.end(attempt(1, 2), time.Second, 0)
	first := "DONE[] 1a 2a 2b runs=2 ran=4s cpu=2.5s"
	s.wantCharges(first)

	s.rerun(1)
	s.wantCharges("RUN[] runs=0 ran=0s cpu=0s", first)
	s.run(attempt(1, 3), model.RequeueHeld)
	s.control(model.Kill, model.Target{Job: 1})
	second := "EXIT[] 3b runs=1 ran=2s cpu=1.5s"
	s.wantCharges(first, second)

	s.rerun(1)
	s.run(attempt(1, 4))
	s.wantCharges(first, second, "DONE[] 4b runs=1 ran=2s cpu=1.5s")
}

func TestTheTotalsStayWholeWhenChargesAreOmitted(t *testing.T) {
	const runs = 3*api.MaxCharges + 1
	s := newStage(t, 1)
	s.submit(0)
	for number := range model.Attempt(runs - 1) {
		s.run(attempt(1, number+1), model.Requeue)
	}
	s.run(attempt(1, runs))
	j := s.listCharges(1)[0]
	want := api.ChargeTotals{
		Runs: runs, Omitted: runs - api.MaxCharges, Ran: runs * 2 * time.Second, CPU: runs * 1500 * time.Millisecond,
	}
	if j.Charged != want || len(j.Charges) != api.MaxCharges || j.Charges[api.MaxCharges-1].Attempt != runs {
		t.Errorf("%d charges, with totals %+v", len(j.Charges), j.Charged)
	}
}

type countingStore struct {
	service.Store
	reads int
}

func (c *countingStore) Interim(job model.JobID, first, last model.Index, visit func(*model.Outcome) error) error {
	c.reads++
	return c.Store.Interim(job, first, last, visit)
}

func TestAnArraysChargesAreReadByBlock(t *testing.T) {
	s := newStage(t, 3)
	s.submit(6)
	for index := range model.Index(3) {
		s.run(model.RunID{Job: 1, Index: index + 1, Attempt: 1}, model.RequeueHeld)
	}
	s.control(model.Stop, model.Target{Job: 1})
	store := &countingStore{Store: s.core.Store}
	s.core.Store = store
	const none, one = " runs=0 ran=0s cpu=0s", " 1 runs=1 ran=2s cpu=1.5s"
	s.wantCharges("USUSP[4]"+none, "USUSP[5]"+none, "USUSP[6]"+none, "PSUSP[1]"+one, "PSUSP[2]"+one, "PSUSP[3]"+one)
	if store.reads != 1 {
		t.Errorf("%d reads", store.reads)
	}
}

// unchargedStore has history as format 1 did.
type unchargedStore struct{ service.Store }

func (u unchargedStore) History(job model.JobID, first, last model.Index, visit func([]*model.Outcome) error) error {
	return u.Store.History(job, first, last, func(outcomes []*model.Outcome) error {
		for i := range outcomes {
			outcomes[i].Charge = model.Charge{}
		}
		return visit(outcomes)
	})
}

func TestAListingDoesNotWaitForAnUpgrade(t *testing.T) {
	s := newStage(t, 1)
	s.submit(0)
	s.run(attempt(1, 1), model.Requeue)
	s.run(attempt(1, 2))
	s.core.Store = unchargedStore{s.core.Store}
	s.core.Ledger = service.NewReadiness()
	s.wantCharges("DONE[] 1 2 runs=2 ran=4s cpu=1.5s")
}
