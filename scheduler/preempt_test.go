package scheduler_test

import (
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// TestVictimsAreFewest fills a small cluster with lesser jobs, and submits an urgent one. Its victims are as few as any
// set that would do. Whatever the order in which they die, nobody else is preempted, nothing is handed out twice,
// and the job starts.
func TestVictimsAreFewest(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		for range 10 {
			s := &victimSite{policySite{newSite(t, drawFates)}}
			s.fill(t)
			s.preempt(t)
		}
	})
}

type victimSite struct{ policySite }

// drawFates makes a queue for each fate, and last the urgent one.
func drawFates(t *rapid.T, s *site) {
	s.queues = nil
	urgent := &siteQueue{Queue: model.Queue{Name: "urgent", Priority: 2}}
	for _, fate := range []model.Fate{model.FateSuspend, model.FateRequeue, model.FateKill} {
		name := model.QueueName("q" + fate)
		s.queues = append(s.queues, &siteQueue{Queue: model.Queue{Name: name, Priority: 1, PreemptedFate: fate}})
		urgent.Preempts = append(urgent.Preempts, name)
	}
	s.queues = append(s.queues, urgent)
	for _, m := range s.machines {
		m.label = ""
		m.slots = between(t, 2, 5, "slots")
	}
}

func (s *victimSite) drawNeeds(t *rapid.T, q *siteQueue, most int) *ask {
	a := &ask{
		user: "ana", queue: q, elements: 1, least: between(t, 1, most, "slots"),
		oneHost: rapid.Bool().Draw(t, "one host"),
		gb:      between(t, 0, most+1, "GB"), gpus: between(t, 0, most/2, "GPUs"),
	}
	a.most = a.least
	if name := []model.ResourceName{"", "lic", "pool"}[between(t, 0, 2, "licence")]; name != "" {
		a.either = []licenceUse{{name, between(t, 1, min(most, s.licences[name]), "units")}}
	}
	return a
}

// fill leaves what does not fit waiting, to take whatever it is let.
func (s *victimSite) fill(t *rapid.T) {
	for range 10 {
		s.submit(s.drawNeeds(t, s.queues[between(t, 0, 2, "queue")], 2))
		s.schedule()
	}
}

// fitsWithout reckons from what jobs have asked whether one fits once those of the runs
// are preempted that are in a set.
func (s *victimSite) fitsWithout(a *ask, runs []model.Run, set uint) bool {
	machines := map[model.HostName]*machine{}
	for _, m := range s.machines {
		machines[m.name] = new(*m)
	}
	used := map[model.ResourceName]int{}
	for i, run := range runs {
		victim := set&(1<<i) != 0
		holder := s.askOf(run.ID)
		if victim && holder.queue.PreemptedFate != model.FateSuspend {
			continue
		}
		if held := licenceOf(run); !victim || held.name != "pool" {
			used[held.name] += held.units
		}
		for _, part := range partsOf(run) {
			m := machines[part.Host]
			m.gb -= holder.gb
			m.gpus -= holder.gpus
			if !victim {
				m.slots -= int(part.Slots)
			}
		}
	}
	var together, most int
	for _, m := range machines {
		if m.gb >= a.gb && m.gpus >= a.gpus {
			together += m.slots
			most = max(most, m.slots)
		}
	}
	isShort := func(use licenceUse) bool { return used[use.name]+use.units > s.licences[use.name] }
	return !slices.ContainsFunc(a.either, isShort) && (most >= a.least || !a.oneHost && together >= a.least)
}

func (s *victimSite) preempt(t *rapid.T) {
	a := s.drawNeeds(t, s.queues[3], 4)
	runs := s.runs()
	fewest, possible := 0, false
	for set := range uint(1) << len(runs) {
		if count := bits.OnesCount(set); (!possible || count < fewest) && s.fitsWithout(a, runs, set) {
			fewest = count
			possible = true
		}
	}
	s.submit(a)
	victims := map[model.RunID]bool{}
	for {
		s.schedule()
		for what, excess := range s.count() {
			if excess > 0 {
				t.Fatalf("%d too many %s", excess, what)
			}
		}
		var dying []model.Run
		started, poolHeld := false, 0
		for _, run := range s.runs() {
			started = started || run.ID.Job == a.id
			if run.Paused == model.PausedByPreemption {
				victims[run.ID] = true
			}
			if held := licenceOf(run); held.name == "pool" && (run.Killed != 0 || !run.Stopped()) {
				poolHeld += held.units
			}
			if run.Killed != 0 {
				dying = append(dying, run)
			}
		}
		if poolHeld > s.licences["pool"] {
			t.Fatalf("a dying victim's licence has been handed out")
		}
		if len(victims) != fewest {
			t.Fatalf("%v has the victims %v, and %d would do", a, victims, fewest)
		}
		if len(dying) == 0 {
			if started != possible {
				t.Fatalf("%v has started: %t; it could: %t", a, started, possible)
			}
			break
		}
		s.end(dying[between(t, 0, len(dying)-1, "dies")], 0, 0)
		s.commit() // for its other hosts to follow
		if seldom(t, 1, "restart") == 1 {
			s.restart()
			s.connect()
		}
	}
	s.check()
}
