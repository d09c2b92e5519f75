package scheduler_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// arrival is a job of a trace. Its times are in minutes.
type arrival struct {
	*ask
	at, takes, limit int
}

func drawTrace(t *rapid.T, draw func() *ask) (trace []arrival) {
	at := 0
	for range between(t, 5, 40, "jobs") {
		at += between(t, 0, 4, "gap")
		takes := between(t, 1, 20, "takes")
		trace = append(trace, arrival{draw(), at, takes, takes + seldom(t, 20, "overestimate")})
	}
	return trace
}

// play returns the minute at which each job first started, and calls check after each minute.
func (s *site) play(trace []arrival, check func()) map[model.JobID]int {
	starts := map[model.JobID]int{}
	for minute := 0; len(s.asks) < len(trace) || len(s.runs()) > 0; minute++ {
		for _, run := range s.runs() {
			if s.now.Sub(run.AssignedAt) == time.Duration(trace[run.ID.Job-1].takes)*time.Minute {
				s.end(run, 0, 0)
			}
		}
		for _, a := range trace {
			if a.at == minute {
				a.ask.limit = time.Duration(a.limit) * time.Minute
				s.submit(a.ask)
			}
		}
		s.commit() // for the other hosts of parallel jobs to clear up
		s.assigned = nil
		s.schedule()
		for _, e := range s.assigned {
			starts[e.Run.Job] = minute
		}
		check()
		s.advance(time.Minute)
	}
	return starts
}

// easy is EASY backfill on one pool of slots, as the textbooks have it.
func easy(trace []arrival, slots int, backfill bool) map[model.JobID]int {
	starts := map[model.JobID]int{}
	for now := 0; len(starts) < len(trace); now++ {
		free := slots
		running := []arrival{}
		for _, a := range trace {
			if start, started := starts[a.id]; started && now < start+a.takes {
				free -= a.least
				running = append(running, a)
			}
		}
		latestEnd := func(a arrival) int { return starts[a.id] + a.limit }
		blocked := false
		shadow := 0
		spare := 0
		for _, a := range trace {
			if _, started := starts[a.id]; started || a.at > now {
				continue
			}
			switch fits := a.least <= free; {
			case fits && (!blocked || backfill && (now+a.limit <= shadow || a.least <= spare)):
				starts[a.id] = now
				free -= a.least
				running = append(running, a)
				if blocked && latestEnd(a) > shadow {
					spare -= a.least
				}
			case !blocked:
				blocked = true
				spare = free - a.least
				for _, r := range slices.SortedFunc(slices.Values(running), func(a, b arrival) int {
					return cmp.Compare(latestEnd(a), latestEnd(b))
				}) {
					if spare < 0 || latestEnd(r) == shadow {
						spare, shadow = spare+r.least, latestEnd(r)
					}
				}
			}
		}
	}
	return starts
}

func TestBackfillIsEASY(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const slots = 10
		q := &siteQueue{
			Queue: model.Queue{
				Name: "q", Reserve: model.ReservePolicy{On: true}, Backfill: between(t, 0, 3, "backfill") > 0,
			},
		}
		s := newSite(t, func(_ *rapid.T, s *site) {
			s.machines = []*machine{{name: "h", slots: slots}}
			s.queues = []*siteQueue{q}
		})
		trace := drawTrace(t, func() *ask {
			width := between(t, 1, slots, "slots")
			return &ask{user: "ana", queue: q, elements: 1, least: width, most: width}
		})
		got := s.play(trace, func() {})
		for id, want := range easy(trace, slots, q.Backfill) {
			if start, started := got[id]; !started || start != want {
				t.Fatalf("jobs started at %v, and should have at %v", got, easy(trace, slots, q.Backfill))
			}
		}
	})
}

// TestNoBackfilledJobDelaysTheReservation is of jobs that also need memory and
// devices, on unequal hosts, first come or by fairshare.
func TestNoBackfilledJobDelaysTheReservation(t *testing.T) {
	promises := 0
	seeded.Check(t, func(t *rapid.T) {
		s := newSite(t, func(_ *rapid.T, s *site) {
			q := s.queues[0]
			s.queues = s.queues[:1]
			q.Reserve.On = true
			q.Backfill = true
			q.slots = 0
			q.slotsPerUser = 0
		})
		trace := drawTrace(t, func() *ask {
			a := s.drawAsk(t)
			a.either = nil
			return a
		})
		promised := map[model.RunID]model.Time{}
		s.play(trace, func() {
			for _, e := range s.assigned {
				delete(promised, model.RunID{Job: e.Run.Job, Index: e.Run.Index})
			}
			for _, view := range s.jobs() {
				for _, r := range view.Reasons {
					if next := (model.RunID{Job: view.Job.ID, Index: view.Pending.Min()}); r.Code == pend.HoldsSlots {
						if earlier := promised[next]; r.At == 0 || earlier != 0 && r.At > earlier {
							t.Fatalf("%v was promised a start in %v, and now in %v", next, earlier.Sub(s.now),
								r.At.Sub(s.now))
						}
						promised[next] = r.At
						promises++
					}
				}
			}
			for element, at := range promised {
				if at <= s.now {
					t.Fatalf("%v has not started at the time that it was promised", element)
				}
			}
		})
	})
	if promises == 0 {
		t.Error("no job ever had a reservation")
	}
}
