package scheduler_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// TestRandomHistoriesOfStaging is TestRandomHistories on a cluster that is kept full of small jobs, whose hosts ask
// for successors.
func TestRandomHistoriesOfStaging(t *testing.T) {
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
