package place_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// site is a cache with one queue, and hosts of four slots and 4 GB.
type site struct {
	*place.HostCache
	t     *testing.T
	queue *model.Queue
	runs  model.JobID
}

const now = model.Time(time.Hour)

func newSite(t *testing.T, queue model.Queue, names ...model.HostName) *site {
	queue.Name = "q"
	config := &model.Config{Queues: []model.Queue{queue}}
	s := &site{HostCache: place.New(), t: t, queue: &config.Queues[0]}
	s.Configure(config)
	s.Advance(now)
	for _, name := range names {
		s.SetDown(s.Register(model.Host{Name: name, Slots: 4, Memory: 4096 * model.MB}), "")
	}
	return s
}

func (s *site) job(slots int32, resources string, limit time.Duration) (*place.Matcher, *model.Job) {
	request, err := s.NewRequest(&model.Request{Resources: resources, Unit: model.MB}, s.queue)
	if err != nil {
		s.t.Fatal(err)
	}
	job := &model.Job{Queue: "q", MinSlots: slots, MaxSlots: slots, Limits: model.Limits{Run: limit}}
	return s.Matcher(place.MatchKey{Request: request, Slots: slots, Cohort: s.CohortOf(job)}), job
}

func (s *site) start(m *place.Matcher, job *model.Job) *place.Allocation {
	s.t.Helper()
	v := m.Try(job, nil, nil)
	if v.Outcome != place.Placed {
		s.t.Fatalf("it does not fit: %+v", m.Reasons(job, nil))
	}
	s.runs++
	held := &place.Allocation{Job: job, Run: &model.Run{
		ID: model.RunID{Job: s.runs}, Host: v.Plan.Host.Name, Slots: v.Plan.Slots, Allocation: v.Plan.Allocation,
		AssignedAt: now,
	}}
	s.Hold(held)
	return held
}

func TestAHostThatHasBeenRemovedTakesNoRoomFromAnother(t *testing.T) {
	s := newSite(t, model.Queue{}, "b", "c", "d", "e", "f", "g")
	gone := s.Register(model.Host{Name: "a", Slots: 4})
	m, job := s.job(24, "", 0)
	m.Try(job, nil, nil)
	s.SetDown(gone, pend.HostIsAway)
	s.Remove(gone)
	m.Try(job, nil, nil)
	s.Exclude(gone, "ana", "")
	s.start(m, job)
}

func TestSpanDecidesHowAJobIsSpread(t *testing.T) {
	for span, want := range map[string]string{
		"": "[{a 4 []} {b 2 []}]", "span[ptile=2]": "[{a 2 []} {b 2 []} {c 2 []}]",
	} {
		s := newSite(t, model.Queue{}, "a", "b", "c")
		if got := fmt.Sprint(s.start(s.job(6, span, 0)).Run.Allocation.Parts); got != want {
			t.Errorf("%q gives %s, not %s", span, got, want)
		}
	}
	if m, _ := newSite(t, model.Queue{}, "a", "b").job(6, "span[hosts=1]", 0); !m.Unschedulable() {
		t.Error("six slots fit on a host of four")
	}
}

func TestWhatIsReleasedIsToldAndFitsAgain(t *testing.T) {
	s := newSite(t, model.Queue{}, "a")
	m, job := s.job(1, "rusage[mem=3000]", 0)
	held := s.start(m, job)
	want := pend.Reason{
		Code: pend.HostLacksResource, Subject: "mem", Hosts: 1,
		Need: 3000 * model.One, Free: 1096 * model.One, Total: 4096 * model.One,
	}
	if got := m.Reasons(job, nil); m.Try(job, nil, nil).Outcome != place.NoCapacity || len(got) != 1 || got[0] != want {
		t.Fatalf("a second has the reasons %+v", got)
	}
	s.TakeChanges(func(*place.Changes) {})
	s.Release(held)
	mayFit := false
	s.TakeChanges(func(c *place.Changes) { mayFit = c.Grew && len(c.Hosts) == 1 && m.MayFit(c.Hosts) })
	if !mayFit {
		t.Error("the release was not told")
	}
	s.start(m, job)
}

// Many kinds of job take turns, so that none has a ranking that is fresh.
func TestAJobGoesToTheEmptiestHostWithRoomForIt(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		type room struct{ slots, memory int }
		free := map[model.HostName]room{}
		for i := range rapid.IntRange(1, 40).Draw(rt, "hosts") {
			free[model.HostName(fmt.Sprintf("h%02d", i))] = room{4, 4096}
		}
		names := slices.Sorted(maps.Keys(free))
		s := newSite(t, model.Queue{}, names...)
		var releases []func()
		for range 200 {
			if len(releases) > 0 && rapid.IntRange(0, 2).Draw(rt, "action") == 0 {
				i := rapid.IntRange(0, len(releases)-1).Draw(rt, "run")
				releases[i]()
				releases = slices.Delete(releases, i, i+1)
				continue
			}
			need := room{rapid.IntRange(1, 3).Draw(rt, "slots"), 256 * rapid.IntRange(1, 12).Draw(rt, "memory")}
			var best model.HostName
			for _, name := range names {
				has := free[name]
				if has.slots >= need.slots && has.memory >= need.memory && has.slots > free[best].slots {
					best = name
				}
			}
			m, job := s.job(int32(need.slots), fmt.Sprintf("rusage[mem=%d/host] span[hosts=1]", need.memory), 0)
			if fits := m.Try(job, nil, nil).Outcome == place.Placed; fits != (best != "") {
				rt.Fatalf("%v fits: %v, in %v", need, fits, free)
			} else if !fits {
				continue
			}
			held := s.start(m, job)
			if held.Run.Host != best {
				rt.Fatalf("%v went to %s, not %s, in %v", need, held.Run.Host, best, free)
			}
			free[best] = room{free[best].slots - need.slots, free[best].memory - need.memory}
			releases = append(releases, func() {
				s.Release(held)
				free[best] = room{free[best].slots + need.slots, free[best].memory + need.memory}
			})
		}
	})
}

func TestOnlyAJobThatEndsInTimeIsBackfilled(t *testing.T) {
	queue := model.Queue{Backfill: true}
	queue.Reserve.On = true
	s := newSite(t, queue, "a")
	s.start(s.job(2, "", time.Hour))
	wide, job := s.job(4, "", 0)
	reservation := s.NewSlotReservation(0, true)
	wide.Reserve(reservation, 9, job)
	if reservation.At != now.Add(time.Hour) || reservation.Slots() != 2 {
		t.Fatalf("it has %d slots, for %v", reservation.Slots(), reservation.At)
	}
	for limit, want := range map[time.Duration]place.Outcome{
		time.Hour: place.Placed, time.Hour + 1: place.ReservedForOthers, 0: place.ReservedForOthers,
	} {
		if m, job := s.job(1, "", limit); m.Try(job, nil, nil).Outcome != want {
			t.Errorf("with a limit of %v the outcome is not %v", limit, want)
		}
	}
	s.Unreserve(reservation)
	s.start(s.job(1, "", 0))
}

func TestASimulationLeavesNoTrace(t *testing.T) {
	s := newSite(t, model.Queue{}, "a")
	m, job := s.job(1, "rusage[mem=1500]", 0)
	simulation := s.NewSimulation()
	placed := 0
	for placer := simulation.Placer(m, job, nil); placer.Fits(nil); placed++ {
		placer.Take(nil)
	}
	simulation.Undo()
	if placed != 2 {
		t.Errorf("%d were placed", placed)
	}
	s.start(m, job)
	s.start(m, job)
}
