package scheduler_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// TestRandomHistoriesOfStaging is TestRandomHistories on a cluster that is kept full of small jobs, whose hosts ask
// for successors.
func TestRandomHistoriesOfStaging(t *testing.T) {
	if testing.Short() {
		t.Skip("a fifth of the histories is too few for a staged run to start")
	}
	var staged, started int
	seeded.Check(t, func(t *rapid.T) {
		r := newRandomWorld(t)
		steps := r.steps()
		steps["submit too"] = r.submitSmall
		for _, name := range []string{"stage", "stage too", "stage as well"} {
			steps[name] = r.stage
		}
		steps["lose patience"] = func(t *rapid.T) {
			if h := r.hosts[anyHost.Draw(t, "host")]; h != nil {
				r.handBack(h, func(model.RunID) bool { return rapid.Bool().Draw(t, "handed back") })
			}
		}
		t.Repeat(steps)
		r.drain()
		for _, e := range r.assigned {
			if e.Staged {
				staged++
				started += r.starts[part{e.Run, e.Host}]
			}
		}
	})
	if started == 0 || started == staged {
		t.Errorf("of %d staged runs %d started; some were to, and some not", staged, started)
	}
	t.Logf("of %d staged runs %d started", staged, started)
}

func (r *randomWorld) submitSmall(t *rapid.T) {
	n := scheduler.NewJob{
		Job:    &model.Job{MinSlots: 1, MaxSlots: 1, Array: &model.Array{}, Rerunnable: rapid.Bool().Draw(t, "-r")},
		Queues: []model.QueueName{rapid.SampledFrom(r.core.Config().Queues).Draw(t, "queue").Name},
	}
	n.Elements.AddRange(1, 24, 1)
	r.submitAsAnyone(t, n, model.Blob{})
}

func (r *randomWorld) stage(t *rapid.T) {
	if r.core.Query().Stats().Hosts.Slots == 0 {
		r.joinAny(t)
		r.commit() // the starts that it had missed are no new choices
	}
	if len(r.jobs()) == 0 {
		r.submitSmall(t)
	}
	for _, name := range sortedKeys(r.hosts) {
		r.core.AskForSuccessors(name, rapid.Int32Range(2, 5).Draw(t, "successors"))
	}
	r.scheduleAndCheck(t)
}

// staged counts such runs by host, and has their elements by job.
func (w *world) staged() (on map[model.HostName]int, of map[model.JobID]model.IndexSet) {
	on = map[model.HostName]int{}
	of = map[model.JobID]model.IndexSet{}
	for _, run := range scheduler.Staged(w.core) {
		on[run.Host]++
		elements := of[run.ID.Job]
		elements.Add(run.ID.Index)
		of[run.ID.Job] = elements
	}
	return on, of
}

// handBack reports whether the host had any such staged run.
func (w *world) handBack(h *fakeHost, chosen func(model.RunID) bool) bool {
	before := len(h.staged)
	h.staged = slices.DeleteFunc(h.staged, func(order model.Order) bool {
		isChosen := chosen(order.Run)
		if isChosen {
			exit := model.Exit{At: w.now, Code: model.NoExitCode, Reason: model.HandedBack}
			w.send(h, model.Report{Run: order.Run, Exit: exit})
		}
		return isChosen
	})
	return len(h.staged) < before
}

// startStaged needs no master.
func (w *world) startStaged(h *fakeHost) {
	for len(h.staged) > 0 && h.used() < h.staged[0].SlotLimit {
		next := h.staged[0]
		h.staged = h.staged[1:]
		w.execute(h, next)
	}
}

func (h *fakeHost) used() (slots int32) {
	for run, report := range h.journal {
		if !report.Ended() {
			slots += h.slots[run]
		}
	}
	return slots
}

var stagingVerbs = map[string]func(*story, args){
	"ask": func(s *story, a args) {
		s.core.AskForSuccessors(model.HostName(a[0]), int32(a.number("for", math.MaxInt32)))
	},
	"hand-back": func(s *story, a args) {
		s.handBack(s.hosts[model.HostName(a[0])], func(model.RunID) bool { return true })
	},
	"declare-done": control(model.Finish),
	"unstage": func(s *story, a args) {
		s.printf("in doubt: %t", s.core.Unstage(model.Actor{Admin: true}, target(a[0])))
	},
	"staged": func(s *story, _ args) {
		for _, run := range scheduler.Staged(s.core) {
			s.printf("%s is staged on %s", element(run.ID), run.Host)
		}
	},
}

// newStagingWorld has a fairshare queue, and a host of two slots.
func newStagingWorld(t *testing.T) *world {
	w := newWorld(t)
	w.core.Configure(parseConfig(t, `-- lsb.queues --
Begin Queue
QUEUE_NAME = normal
FAIRSHARE = USER_SHARES[[default,1]]
End Queue
-- lsb.params --
Begin Parameters
DEFAULT_QUEUE = normal
End Parameters
`))
	must(0, w.join(model.Host{Name: "h", Slots: 2}))
	return w
}

// fillAndStage submits single jobs of those lengths, of which the first two start and the next two are staged.
func (w *world) fillAndStage(lengths ...time.Duration) {
	for _, length := range lengths {
		n := scheduler.NewJob{Job: &model.Job{Extras: &model.Extras{Estimate: length}}, Elements: model.Indices(0)}
		must(w.submitAll(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}}))
	}
	w.schedule()
	w.core.AskForSuccessors("h", 2)
	w.schedule()
	if staged := scheduler.Staged(w.core); len(staged) != 2 {
		w.t.Fatalf("%d runs are staged", len(staged))
	}
}

func TestAShareAccountHasItsStagedJobsAsReserved(t *testing.T) {
	admin := model.Actor{Admin: true}
	// Each is done to job 3, and then to job 4.
	for name, resolve := range map[string]func(*world, model.JobID){
		"started": func(w *world, id model.JobID) {
			w.end(model.Run{ID: model.RunID{Job: id - 2, Attempt: 1}, Host: "h"}, 0, 0)
		},
		"handed back": func(w *world, id model.JobID) {
			w.handBack(w.hosts["h"], func(run model.RunID) bool { return run.Job == id })
		},
		"killed": func(w *world, id model.JobID) { must(0, w.core.Control(admin, model.Target{Job: id}, model.Kill)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newStagingWorld(t)
			w.fillAndStage(slices.Repeat([]time.Duration{time.Hour}, 6)...)
			expect := func(reserved int) {
				t.Helper()
				for _, core := range []*scheduler.Cluster{w.core, w.replayed()} {
					got := maps.Collect(accounts("", core.Query().Queues(true)[0].Standings))["/ana"]
					if got.Reserved != reserved || got.Slots != 2 {
						t.Errorf("%d started and %d reserved, want 2 and %d", got.Slots, got.Reserved, reserved)
					}
				}
			}
			expect(2)
			for i, id := range []model.JobID{3, 4} {
				resolve(w, id)
				w.commit()
				expect(1 - i)
			}
		})
	}
}

func TestAForecastStartsStagedRunsAsSlotsComeFree(t *testing.T) {
	const second, hour = time.Second, time.Hour
	for name, c := range map[string]struct {
		lengths []time.Duration
		// starts are those of the jobs from the third on.
		starts []time.Duration
	}{
		"soon": {
			[]time.Duration{second, 2 * second, hour, 2 * hour, 3 * hour, hour},
			[]time.Duration{second, 2 * second, hour + second, 2*hour + 2*second},
		},
		"after they are handed back": {
			[]time.Duration{hour, 2 * hour, 3 * hour, 4 * hour, 5 * hour, hour},
			[]time.Duration{hour, 2 * hour, 4 * hour, 6 * hour},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newStagingWorld(t)
			w.fillAndStage(c.lengths...)
			f := must(forecast.Make(t.Context(), copyOf(w.core, 100), nil))
			for i, want := range c.starts {
				id := model.JobID(i + 3)
				start, end := f.Start(id, 0), f.End(id)
				if start.Outlook != forecast.Expected || start.At.Sub(f.At) != want || start.Host != "h" {
					t.Errorf("job %d is to start after %v, want %v: %+v", id, start.At.Sub(f.At), want, start)
				} else if ran := end.At.Sub(start.At); ran != c.lengths[id-1] {
					t.Errorf("job %d is to run for %v, want %v", id, ran, c.lengths[id-1])
				}
			}
		})
	}
}
