package scheduler_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

func holdsSlots(view query.JobView) bool {
	return slices.ContainsFunc(view.Reasons, func(r pend.Reason) bool { return r.Code == pend.HoldsSlots })
}

// logState is for reading a failure.
func (s *site) logState(t *rapid.T, jobs []query.JobView) {
	for _, view := range jobs {
		a := s.asks[view.Job.ID-1]
		for _, run := range view.Runs {
			t.Logf("%v: %v runs on %v", s.now.Std().Format("15:04"), a, partsOf(run))
		}
		if scheduler.Collecting(s.core)[a.id] {
			t.Logf("%v: %v collects: %s", s.now.Std().Format("15:04"), a, view.Reasons[len(view.Reasons)-1].Text())
		}
	}
}

// turn is the time for which one element has been first in line.
type turn struct {
	element model.RunID
	// ahead are the jobs that were collecting before it, and have yet to start one more run.
	ahead map[model.JobID]bool
	// mayBeBarred says that it may begin to collect only when those have started.
	mayBeBarred bool
	// awaited are the runs that it has found, and latest is when the last of them must end by its limit.
	awaited map[model.RunID]bool
	latest  model.Time
}

// find has the turn wait for all that runs or collects now.
func (u *turn) find(s *site, jobs []query.JobView) {
	u.ahead = scheduler.Collecting(s.core)
	delete(u.ahead, u.element.Job)
	for _, view := range jobs {
		for _, run := range view.Runs {
			u.await(run, view.Job)
		}
	}
}

func (u *turn) await(run model.Run, job *model.Job) {
	u.awaited[run.ID] = true
	u.latest = max(u.latest, run.AssignedAt.Add(job.Limits.Run))
}

// follow reports whether the element may still be waiting, and counts the runs that have passed it.
func (u *turn) follow(s *site, jobs []query.JobView) (mayWait bool, passed int) {
	for _, view := range jobs {
		for _, run := range view.Runs {
			if u.ahead[run.ID.Job] && !u.awaited[run.ID] {
				delete(u.ahead, run.ID.Job)
				u.await(run, view.Job)
			}
		}
	}
	if u.mayBeBarred && len(u.ahead) == 0 {
		u.mayBeBarred = false
		u.find(s, jobs)
	}
	for _, view := range jobs {
		for _, run := range view.Runs {
			if u.awaited[run.ID] {
				mayWait = true
			} else {
				passed++
			}
		}
	}
	return mayWait || len(u.ahead) > 0 || s.now < u.latest, passed
}

// TestTheFirstInLineWaitsOnlyForWhatItFound needs to know whose turn it is, and so has one first-come queue.
// Where jobs have run limits, others may be backfilled up to those.
func TestTheFirstInLineWaitsOnlyForWhatItFound(t *testing.T) {
	passedBy := 0
	seeded.Check(t, func(t *rapid.T) {
		s := newSite(t, func(_ *rapid.T, s *site) {
			s.queues = []*siteQueue{{Queue: model.Queue{Name: "q", AllowExclusive: true}}}
			s.licences["token"] = 1000
		})
		trace := drawTrace(t, func() *ask {
			a := s.drawAsk(t)
			a.priority = 2
			a.after = 0
			return a
		})
		if rapid.Bool().Draw(t, "no limits") {
			for i := range trace {
				trace[i].limit = 0
			}
		}
		var current turn
		s.play(trace, func() {
			jobs := s.jobs()
			s.logState(t, jobs)
			first := slices.IndexFunc(jobs, func(view query.JobView) bool {
				return !view.Pending.Empty() && view.Reasons[0].Code != pend.Unschedulable
			})
			if first < 0 {
				return
			}
			element := model.RunID{Job: jobs[first].Job.ID, Index: jobs[first].Pending.Min()}
			if element != current.element {
				current = turn{element: element, awaited: map[model.RunID]bool{}}
				current.find(s, jobs)
				current.mayBeBarred = len(current.ahead) > 0
			}
			mayWait, passed := current.follow(s, jobs)
			passedBy += passed
			if !mayWait {
				t.Fatalf("%v still waits, though all that it found has ended: %+v", s.askOf(element),
					jobs[first].Reasons)
			}
		})
	})
	if passedBy == 0 {
		t.Error("no job ever started beside one that was first in line")
	}
}

// TestUnderFairshareACollectorWaitsOnlyForWhatItFound follows each job that is the only one to collect when it begins.
// Its jobs have no run limits, licences or GPUs, for which the turn may be decided again.
func TestUnderFairshareACollectorWaitsOnlyForWhatItFound(t *testing.T) {
	followed := 0
	seeded.Check(t, func(t *rapid.T) {
		s := newSite(t, func(_ *rapid.T, s *site) {
			s.queues = []*siteQueue{{Queue: model.Queue{
				Name: "q", AllowExclusive: true, Factors: model.Factors{History: time.Hour},
				Shares: []model.Share{{Kind: model.ShareDefault, Shares: 1}},
			}}}
		})
		trace := drawTrace(t, func() *ask {
			a := s.drawAsk(t)
			a.priority, a.after, a.gpus, a.either = 2, 0, 0, nil
			return a
		})
		for i := range trace {
			trace[i].limit = 0
		}
		var current *turn
		s.play(trace, func() {
			jobs := s.jobs()
			s.logState(t, jobs)
			if current != nil && !isPending(jobs, current.element) {
				current = nil
			}
			if collecting := sortedKeys(scheduler.Collecting(s.core)); current == nil && len(collecting) == 1 {
				i := slices.IndexFunc(jobs, func(view query.JobView) bool { return view.Job.ID == collecting[0] })
				element := model.RunID{Job: collecting[0], Index: jobs[i].Pending.Min()}
				current = &turn{element: element, awaited: map[model.RunID]bool{}}
				current.find(s, jobs)
				followed++
			}
			if current == nil {
				return
			}
			if mayWait, _ := current.follow(s, jobs); !mayWait {
				t.Fatalf("%v still waits, though all that it found has ended", s.askOf(current.element))
			}
		})
	})
	if followed == 0 {
		t.Error("no job ever collected")
	}
}

func isPending(jobs []query.JobView, element model.RunID) bool {
	return slices.ContainsFunc(jobs, func(view query.JobView) bool {
		return view.Job.ID == element.Job && view.Pending.Has(element.Index)
	})
}

// TestRoomIsWithheldOnlyForAReservation counts what is free as the plain reference does.
func TestRoomIsWithheldOnlyForAReservation(t *testing.T) {
	withheld := 0
	seeded.Check(t, func(t *rapid.T) {
		r := &reference{
			site: newSite(t, func(*rapid.T, *site) {}), started: map[model.JobID]int{}, done: map[model.JobID]int{},
		}
		submit := func(t *rapid.T) {
			a := r.drawAsk(t)
			a.limit = time.Duration(seldom(t, 3, "limit")) * time.Hour
			r.submit(a)
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": submit, "submit too": submit, "submit more": submit, "end": r.endSome, "host": r.toggleHost,
			"wait": func(t *rapid.T) { r.advance(time.Duration(between(t, 1, 90, "minutes")) * time.Minute) },
			"": func(t *rapid.T) {
				r.commit()
				r.assigned = nil
				r.schedule()
				for _, e := range r.assigned {
					r.begin(e)
				}
				withheld += r.checkWithheld(t)
			},
		})
	})
	if withheld == 0 {
		t.Error("no room was ever withheld")
	}
}

// checkWithheld returns how many jobs wait that would fit.
func (r *reference) checkWithheld(t *rapid.T) (withheld int) {
	jobs := r.jobs()
	collects := slices.ContainsFunc(jobs, holdsSlots)
	for _, view := range jobs {
		a := r.asks[view.Job.ID-1]
		if !r.couldStart(a) {
			continue
		}
		withheld++
		isToldWhy := slices.ContainsFunc(view.Reasons, func(why pend.Reason) bool {
			return why.Code == pend.HostHasSlotReservation || why.Code == pend.HostHasTooFew
		})
		if !collects || !isToldWhy {
			t.Fatalf("%v could start, and waits: %+v", a, view.Reasons)
		}
	}
	for _, h := range r.core.Query().Hosts() {
		if h.InUse.Reserved > 0 && !collects {
			t.Fatalf("%s has %d slots reserved, for no job", h.Name, h.InUse.Reserved)
		}
	}
	return withheld
}
