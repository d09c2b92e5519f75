package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

func licensed() *model.Config {
	config := fairQueue()
	config.SleepTime = time.Minute
	config.Resources = []model.Resource{
		{Name: "vcs", Consumable: true, Pools: []model.ResourcePool{{Hosts: "all", Value: "1"}}},
	}
	return config
}

func newLicensedStory(t *testing.T) *story {
	s := &story{world: newWorld(t), out: new(strings.Builder)}
	s.core.Configure(licensed())
	must(0, s.join(model.Host{Name: "h", Slots: 2}))
	return s
}

func TestTheStatsGivesAJobsOwnFirstReason(t *testing.T) {
	atArrayLimit := func(s *story) {
		s.submit(args{"ana", "array=1-2", "limit=1"})
		s.schedule()
	}
	for want, prepare := range map[pend.Code]func(*story){
		pend.Unschedulable: func(s *story) {
			s.submit(args{"ana", "R=rusage[vcs=1]"})
			s.schedule()
			s.submit(args{"bo", "slots=3", "R=rusage[vcs=1]"})
		},
		pend.PreExecHasFailed: func(s *story) {
			s.submit(args{"ana"})
			s.schedule()
			s.core.Report("h", []model.Report{
				{Run: s.runs()[0].ID, Exit: model.Exit{At: s.now, Code: 1, Reason: model.PreExecFailed}},
			})
		},
		pend.ArrayAtLimit: atArrayLimit,
		pend.QueueIsInactive: func(s *story) {
			atArrayLimit(s)
			verbs["inactivate"](s, args{"q"})
		},
	} {
		s := newLicensedStory(t)
		prepare(s)
		s.schedule()
		views := s.jobs()
		own := views[len(views)-1].Reasons[0].Code
		counted := s.core.Query().Stats().Waiting
		for reasonKey := range counted {
			if reasonKey.Code != want {
				t.Errorf("%s: the stats has %v", want, counted)
			}
		}
		if own != want || len(counted) != 1 {
			t.Errorf("%s: the job gives %s, and the stats %v", want, own, counted)
		}
	}
}

func TestAStatsLooksAtABoundedNumberOfShardsAndAtTheLargestFirst(t *testing.T) {
	const jobs, elements = 12_000, 50_000
	for name, c := range map[string]struct {
		users, widths, hosts int
		// lookedAt counts the small jobs that each of two censuses explains.
		lookedAt [2]int
	}{
		"shards":  {users: jobs, widths: 1, hosts: 1, lookedAt: [2]int{9_999, 9_999}},
		"classes": {users: 1, widths: jobs, hosts: 1, lookedAt: [2]int{499, 499}},
		"hosts":   {users: 1, widths: jobs, hosts: 1000, lookedAt: [2]int{99, 199}},
	} {
		core := scheduler.New()
		core.Configure(fairQueue())
		for i := range c.hosts {
			must(0, core.Join(model.SessionID(1+i), model.Host{Name: model.HostName(fmt.Sprint("h", i)), Slots: 1},
				nil))
		}
		for i := range jobs {
			submitOne(core, fmt.Sprint("user", i%c.users), int32(2000+i%c.widths), 1)
		}
		submitOne(core, "last", 1, elements)
		for _, lookedAt := range c.lookedAt {
			want := map[query.ReasonKey]int{
				{Code: pend.NoCapacity}: elements, {Code: pend.Unschedulable}: lookedAt,
				{Code: pend.NotLookedAt}: jobs - lookedAt,
			}
			if diff := cmp.Diff(want, core.Query().Stats().Waiting); diff != "" {
				t.Errorf("many %s (-want +got):\n%s", name, diff)
			}
		}
	}
}

func TestWhoWaitsForAResourceIsKnown(t *testing.T) {
	s := newLicensedStory(t)
	s.submit(args{"ana", "array=1-4", "R=rusage[vcs=1]"})
	s.submit(args{"ana,bo,cy", "held=yes", "R=rusage[vcs=0.5]"})
	s.schedule()
	s.core.Configure(licensed())
	verbs["kill"](s, args{"4", "by=cy"})
	verbs["resume"](s, args{"3", "by=bo"})
	vcs := must(s.core.Query().SharedResources("vcs"))[0]
	if diff := cmp.Diff(map[model.UserName]model.Amount{"ana": model.One}, vcs.Holders); diff != "" {
		t.Errorf("holders (-want +got):\n%s", diff)
	}
	// Job 2 is held, and so does not wait for it.
	if diff := cmp.Diff(map[model.UserName]int{"ana": 3, "bo": 1}, vcs.Waiters); diff != "" {
		t.Errorf("waiters (-want +got):\n%s", diff)
	}
	if vcs.WaitingAnywhere != 4 {
		t.Errorf("%d wait for it", vcs.WaitingAnywhere)
	}
}

func TestNoMoreSlotsAreInUseThanThereAre(t *testing.T) {
	s := newLicensedStory(t)
	for _, name := range []model.HostName{"i", "j"} {
		must(0, s.join(model.Host{Name: name, Slots: 4}))
	}
	s.submit(args{"ana", "array=1-10"})
	s.schedule()
	check := func(after string, want int) {
		t.Helper()
		if hosts := s.core.Query().Stats().Hosts; hosts.SlotsTaken != want || hosts.Slots != want {
			t.Errorf("after %s, %d of %d slots are in use, not %d", after, hosts.SlotsTaken, hosts.Slots, want)
		}
	}
	check("filling", 10)
	s.leave("i")
	check("a host has gone under its jobs", 6)
	s.leave("j")
	must(0, s.join(model.Host{Name: "j", Slots: 1}))
	s.schedule()
	check("another has come back with fewer slots than runs", 3)
}

func TestAWaitEndsAtTheFirstDispatchSinceSubmissionOrRerun(t *testing.T) {
	s := newLicensedStory(t)
	var waits []time.Duration
	dispatchAfter := func(d time.Duration) {
		s.advance(d)
		s.schedule()
		for _, t := range s.follower.unread {
			if t.EndsWait {
				waits = append(waits, t.Wait)
			}
		}
		s.check()
	}
	s.submit(args{"ana"})
	dispatchAfter(3 * time.Second)
	verbs["requeue"](s, args{"1", "by=ana"})
	s.core.Report("h", []model.Report{{Run: s.runs()[0].ID, Exit: model.Exit{At: s.now, Code: 130}}})
	dispatchAfter(5 * time.Second)
	s.core.Report("h", []model.Report{{Run: s.runs()[0].ID, Exit: model.Exit{At: s.now, Code: 1}}})
	s.commit()
	s.advance(time.Minute)
	s.say(s.rerunAll(model.Actor{User: "ana"}, s.rerunOf(target("1"))))
	dispatchAfter(7 * time.Second)
	if diff := cmp.Diff([]time.Duration{3 * time.Second, 7 * time.Second}, waits); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
