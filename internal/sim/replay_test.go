package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const hour = 3600

func TestTheConfigurationDecides(t *testing.T) {
	wideInBetween := []job{
		{user: "a", run: 100, limit: 100}, {user: "b", at: 10, run: 100, limit: 100, slots: 2},
		{user: "c", at: 20, run: 50, limit: 50}, {user: "d", at: 30, run: 200, limit: 200},
	}
	urgent := []job{
		{user: "a", queue: "low", run: 100, slots: 2}, {user: "b", queue: "high", at: 30, run: 50, slots: 2},
	}
	high := queue("high", "PRIORITY = 90", "PREEMPTION = PREEMPTIVE")
	for _, c := range []struct {
		name, queues string
		jobs         []job
		want         string
	}{
		{
			"a wide job collects, and a short one passes", queue("normal"), wideInBetween,
			"[a:0 b:90 c:0 d:170] in 6m40s",
		},
		{
			"narrow jobs pass a wide one", queue("normal", "SLOT_RESERVE = N"), wideInBetween,
			"[a:0 b:260 c:0 d:40] in 6m10s",
		},
		{
			"none passes a reservation", queue("normal", "SLOT_RESERVE = Y"), wideInBetween,
			"[a:0 b:90 c:180 d:170] in 6m40s",
		},
		{
			"a short one is backfilled", queue("normal", "SLOT_RESERVE = Y", "BACKFILL = Y"), wideInBetween,
			"[a:0 b:90 c:0 d:170] in 6m40s",
		},
		{
			"past use counts against a share", queue("normal", "FAIRSHARE = USER_SHARES[[default,1]]"),
			[]job{
				{user: "a", run: hour, cpu: hour, slots: 2}, {user: "a", run: 100, slots: 2},
				{user: "b", at: 1, run: 100, slots: 2},
			}, "[a:1850 b:3599] in 1h3m20s",
		},
		{"a preempted job goes on", high + queue("low"), urgent, "[a:0 b:0] in 2m30s"},
		{"or begins again", high + queue("low", "PREEMPTION = PREEMPTABLE REQUEUE"), urgent, "[a:0 b:0] in 3m0s"},
		{
			"or is killed", high + queue("low", "TERMINATE_WHEN = PREEMPT"), urgent,
			"[a:0 b:0] in 1m20s; 1 of job 1: TERM_PREEMPT: job killed after preemption",
		},
		{
			"limits end a job", queue("normal", "RUNLIMIT = 100s", "CPULIMIT = 40s"), []job{
				{user: "a", run: 500}, {user: "b", run: 80, cpu: 80}, {user: "c", run: 100},
			},
			"[a:0 b:0 c:40] in 2m20s; 1 of job 2: TERM_CPULIMIT: job killed after reaching LSF CPU usage limit; 1 " +
				"of job 1: TERM_RUNLIMIT: job killed after reaching LSF run time limit",
		},
		{
			"with the exit code of their signal", queue("normal", "RUNLIMIT = 100s", "CPULIMIT = 40s"),
			[]job{
				{user: "a", run: 500}, {user: "b", run: 80, cpu: 80}, {user: "c", after: "exit(1,140) && exit(2,152)"},
			},
			"[a:0 b:0 c:100] in 1m40s; 1 of job 2: TERM_CPULIMIT: job killed after reaching LSF CPU usage limit; 1 " +
				"of job 1: TERM_RUNLIMIT: job killed after reaching LSF run time limit",
		},
		{
			"a window opens at the weekend", queue("normal", "DISPATCH_WINDOW = 6:00:00-6:01:00"),
			[]job{{user: "a", run: hour}}, "[a:432000] in 121h0m0s",
		},
		{
			"a run window stops the clock", queue("normal", "RUN_WINDOW = 0:00-1:00"),
			[]job{{user: "a", run: hour + 60}}, "[a:0] in 24h1m0s",
		},
		{
			"a time switch turns", queue("normal", "#if time(0:00-2:00)", "QJOB_LIMIT = 1", "#endif"),
			[]job{{user: "a", run: 5 * hour}, {user: "b", run: hour}}, "[a:0 b:7200] in 5h0m0s",
		},
		{
			"an exit code has a job run again", queue("normal", "REQUEUE_EXIT_VALUES = 7", "MAX_JOB_REQUEUE = 2"),
			[]job{{user: "a", run: 10, code: 7}}, "[a:0] in 30s",
		},
		{"each element is a job", queue("normal"), []job{{user: "a", run: 10, elements: 6}}, "[a:10] in 30s"},
		{
			"a job may take no time", queue("normal"), []job{{user: "a", slots: 2}, {user: "b", slots: 2}},
			"[a:0 b:0] in 0s",
		},
		{
			"dependencies hold, on jobs that have ended too", queue("normal"),
			[]job{
				{user: "a", run: 10, code: 3}, {user: "b", run: 10, after: "exit(1,3)"},
				{user: "c", at: 500, run: 10, after: "done(2)"}, {user: "d", at: 500, after: "done(1)"},
			},
			"[a:0 b:10 c:0] in 8m30s; 1 of job 4: Never starts: its dependency is never met",
		},
		{
			"what cannot run is explained", queue("normal", "USERS = a b"),
			[]job{{user: "a", slots: 3}, {user: "c"}, {user: "a", after: "done(2)"}, {user: "b", run: 10}},
			"[b:0] in 10s; 1 of job 1: Never starts: No host or pool can fit the job, even when idle; Not enough " +
				"job slot(s) together: the job needs 3, and can have 2" +
				"; 1 of job 3: Refused: it depends on a job that was refused; 1 of job 2: Refused: normal: User " +
				"cannot use the queue: <c> is not among its USERS",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := story(replay(workload(2, c.jobs...), setup(t, c.queues))); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestADeclaredLicenceCountTakesTheLiveOnesPlace(t *testing.T) {
	w := workload(8, job{user: "a", run: 10, elements: 4, needs: "rusage[vcs=1]"})
	w.Consumables = []model.Consumable{{Name: "vcs", Total: model.AmountOf(1)}}
	more := setup(t, queue("normal"),
		"lsf.shared",
		"Begin Resource\nRESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION\nvcs Numeric () N "+
			"(licences)\nEnd Resource\n",
		"lsf.cluster.scoria", "Begin ResourceMap\nRESOURCENAME LOCATION\nvcs (2@[all])\nEnd ResourceMap\n")
	if got := story(replay(w, setup(t, queue("normal")))) + ", " +
		story(replay(w, more)); got != "[a:15] in 40s, [a:5] in 20s" {
		t.Error(got)
	}
}

func TestABlankHoldsBackWhatDependsOnIt(t *testing.T) {
	w := workload(1, job{user: "a"}, job{user: "b", run: 10, after: "ended(1)"}, job{user: "a"})
	w.Jobs[0].Tasks = nil
	w.Jobs[0].Blanks = []sim.Blank{{Elements: model.Indices(0), KilledAt: monday.Add(seconds(50))}}
	w.Jobs[2].Tasks = nil
	w.Jobs[2].Blanks = []sim.Blank{{Elements: model.Indices(0)}}
	if got := story(replay(w, setup(t, queue("normal")))); got != "[b:50] in 1m0s" {
		t.Error(got)
	}
}

func TestFiguresAreAsWorkedOutByHand(t *testing.T) {
	// a runs from 0 to 100 on both slots. Then b runs to 105 and to 400.
	w := workload(2, job{user: "a", run: 100, slots: 2}, job{user: "b", at: 20, run: 5},
		job{user: "b", at: 40, run: 300})
	r := replay(w, setup(t, queue("normal")))
	want := []sim.Figures{
		{
			Jobs: 3, MeanWait: 140.0 / 3, MedianWait: 60, P95Wait: 80, Slowdown: (1 + 8.5 + 1.2) / 3,
			SlotHours: 505.0 / hour, Utilisation: 505.0 / 800, Share: 1, ShareWhileWaiting: 1,
		},
		{
			Name: "b", Jobs: 2, MeanWait: 70, MedianWait: 60, P95Wait: 80, Slowdown: (8.5 + 1.2) / 2,
			SlotHours: 305.0 / hour, Utilisation: 305.0 / 800, Share: 305.0 / 505,
		},
		{Name: "a", Jobs: 1, Slowdown: 1, SlotHours: 200.0 / hour, Utilisation: 200.0 / 800, Share: 200.0 / 505},
	}
	if diff := cmp.Diff(want, append([]sim.Figures{r.Figures}, r.Users...), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
	timeline := r.Timeline(r.Until, 4)
	if diff := cmp.Diff([][]float64{{2, 2, 2, 2}, {2, 1.05, 1, 1}, {1.4, 0, 0, 0}},
		[][]float64{timeline.Slots, timeline.Used, timeline.Waiting}); diff != "" {
		t.Error(diff)
	}
}

func TestTheShareWhileWaitingIsWhatWasConfigured(t *testing.T) {
	w := workload(8, job{user: "a", run: 60, elements: 600}, job{user: "b", run: 60, elements: 600})
	r := replay(w, setup(t, queue("normal", "FAIRSHARE = USER_SHARES[[a,3] [b,1]]")))
	if a := r.Users[0]; a.Name != "a" || a.Share != 0.5 || a.ShareWhileWaiting < 0.73 || a.ShareWhileWaiting > 0.77 {
		t.Errorf("%+v", a)
	}
}

const pool = `Begin InstanceType
NAME SLOTS MEM PRICE
pair 2 4GB 3.6
End InstanceType
Begin Pool
NAME = burst
QUEUE = normal
PROVIDER = local
INSTANCE_TYPES = pair
MAX_COUNT = 2
IDLE_TIME = 5m
End Pool
`

func TestAPoolIsPaidForFromLaunchToRetirement(t *testing.T) {
	// Two machines boot for 60 s, work for 640 s and idle for 300 s. A third is launched
	// later, and ends with the period.
	w := workload(0, job{user: "a", run: 640, elements: 4}, job{user: "b", at: 10 * hour, run: 440})
	r := replay(w, setup(t, queue("normal"), "lsb.pools", pool))
	want := []sim.PoolBill{{Queue: "normal", Name: "burst", Launches: 3, HostHours: 2500.0 / hour, Cost: 2.5}}
	if diff := cmp.Diff(want, r.Pools, cmpopts.EquateApprox(1e-9, 0)); diff != "" || r.Cost != r.Pools[0].Cost {
		t.Error(diff, r.Cost)
	}
	if got := story(r); got != "[a:60 b:60] in 10h8m20s" {
		t.Error(got)
	}
}

func TestAJobMaySpanHosts(t *testing.T) {
	w := workload(0, job{user: "a", run: 100, slots: 4}, job{user: "b", at: 70, run: 20, slots: 3})
	if got := story(replay(w, setup(t, queue("normal"), "lsb.pools", pool))); got != "[a:60 b:90] in 3m0s" {
		t.Error(got)
	}
}

func TestAPoolWhoseMachinesNeverJoinEndsTheReplayAllTheSame(t *testing.T) {
	s := setup(t, queue("normal"), "lsb.pools", pool)
	s.BootTime = seconds(hour)
	r := replay(workload(0, slices.Repeat([]job{{user: "a", run: 10}}, 20)...), s)
	if r.Jobs != 0 || r.NotRun != 20 || len(r.WhyNotRun) > 2 {
		t.Error(story(r))
	}
	want := "warning: no host of pool burst can join: its BOOT_TIMEOUT is 15m0s, and the boot time 1h0m0s"
	if !slices.Contains(r.Warnings, want) {
		t.Error(r.Warnings)
	}
}

func TestReplaysOfOneWorkloadAreEqual(t *testing.T) {
	var jobs []job
	for i := range 200 {
		jobs = append(jobs, job{
			user: string(rune('a' + i%7)), at: i / 4 * 50, run: i * 37 % 900, cpu: i, limit: 800, slots: 1 + i%3,
			elements: i % 4, needs: "rusage[mem=100]",
		})
	}
	w := workload(4, jobs...)
	s := setup(t, queue("normal", "FAIRSHARE = USER_SHARES[[default,1]]", "SLOT_RESERVE = Y", "BACKFILL = Y"),
		"lsb.pools", pool)
	first := string(must(json.Marshal(replay(w, s))))
	for range 3 {
		if diff := cmp.Diff(first, string(must(json.Marshal(replay(w, s))))); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestChangesComeLargestFirst(t *testing.T) {
	w := workload(1, job{user: "a", run: 100}, job{user: "b", run: 10}, job{user: "c", queue: "fast", run: 40},
		job{user: "d", at: 500, run: 1}, job{user: "e", at: 600, run: 1})
	before := replay(w, setup(t, queue("normal")+queue("fast")))
	after := replay(w, setup(t, queue("normal", "USERS = a b e")+queue("fast", "PRIORITY = 90")))
	want := []sim.Change{
		{
			Kind: sim.OfQueue, Name: "normal", Verdict: sim.Loses, Completed: -1, Jobs: 3, MeanWait: 60,
			WaitAgainst: 100.0 / 3, WaitChange: 80.0 / 3,
		},
		{Kind: sim.OfUser, Name: "d", Verdict: sim.Loses, Completed: -1},
		{Kind: sim.OfQueue, Name: "fast", Verdict: sim.Gains, Jobs: 1, WaitAgainst: 110, WaitChange: -110},
		{Kind: sim.OfUser, Name: "c", Verdict: sim.Gains, Jobs: 1, WaitAgainst: 110, WaitChange: -110},
		{Kind: sim.OfUser, Name: "a", Verdict: sim.Loses, Jobs: 1, MeanWait: 40, WaitChange: 40},
		{Kind: sim.OfUser, Name: "b", Verdict: sim.Loses, Jobs: 1, MeanWait: 140, WaitAgainst: 100, WaitChange: 40},
	}
	if diff := cmp.Diff(want, sim.Compare(after, before), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestAReplayStopsAtABadConfigurationOrWhenCancelled(t *testing.T) {
	w := workload(1, job{user: "a", run: 1})
	if _, err := sim.Replay(t.Context(), w, setup(t, queue("normal", "PRIORITY = high"))); err == nil ||
		!strings.Contains(err.Error(), "lsb.queues:3") {
		t.Errorf("got %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sim.Replay(cancelled, w, setup(t, queue("normal"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAJobThatALimitReallyKilledCompletesUnderNoOther(t *testing.T) {
	w := workload(1, job{user: "a", run: 101, code: 3}, job{user: "b", after: "exit(1,3)"})
	w.Jobs[0].Tasks[0].Exit.Reason = model.RunLimitReached
	for limit, want := range map[string]string{
		"100s": "[a:0 b:100] in 1m40s; 1 of job 1: TERM_RUNLIMIT: job killed after reaching LSF run time limit",
		"200s": "[a:0 b:101] in 1m41s; 1 of job 1: It ends where a limit really killed it, since the rest of its " +
			"work is not known",
	} {
		if got := story(replay(w, setup(t, queue("normal", "RUNLIMIT = "+limit)))); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestTimeSuspendedSlowsAJobThatIsCutShortToo(t *testing.T) {
	// It runs for an hour, stands for 23, and meets its limit after one more half.
	r := replay(workload(1, job{user: "a", run: 100 * hour, limit: hour * 3 / 2}),
		setup(t, queue("normal", "RUN_WINDOW = 0:00-1:00")))
	if r.CutShort != 1 || r.Slowdown != 24.5/1.5 {
		t.Errorf("%+v", r.Figures)
	}
}

func TestAMomentMoreOfWaitingIsNoLoss(t *testing.T) {
	w := workload(1, job{user: "a"}, job{user: "b", run: 10})
	w.Jobs[0].Tasks[0].Run = 100*time.Second + 5*time.Millisecond
	w.Jobs[0].Tasks[0].Exit.Reason = model.RunLimitReached
	if changes := sim.Compare(replay(w, setup(t, queue("normal"))),
		replay(w, setup(t, queue("normal", "RUNLIMIT = 100s")))); len(changes) > 0 {
		t.Errorf("%+v", changes)
	}
}
