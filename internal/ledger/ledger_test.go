package ledger_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func hour(n float64) model.Time { return model.TimeOf(time.Unix(1e9, 0)).Add(hours(n)) }

func hours(n float64) time.Duration { return time.Duration(n * float64(time.Hour)) }

func TestPercentilesAreWithinOnePercentAndNeverPastTheLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 2, 99, 4096, 4097, 50_000} {
		var waits ledger.Waits
		all := []time.Duration{21050 * time.Millisecond}
		for len(all) < count {
			all = append(all, time.Duration(float64(all[0])*math.Pow(10, -4*random.Float64())))
		}
		for _, wait := range all {
			waits.Add(wait)
		}
		slices.Sort(all)
		for _, percent := range []float64{1, 50, 90, 99, 100} {
			want := all[int(math.Ceil(percent*float64(count)/100))-1]
			if got := waits.Percentile(percent); (got-want).Abs() > want/100 || got > all[count-1] {
				t.Errorf("of %d, percentile %v is %v, want %v", count, percent, got, want)
			}
		}
	}
}

// twoSlots ran from hour 0 to 1 and from 3 to 4, with 4 GB reserved of which it used 1 on average and 3 at most.
func twoSlots(user model.UserName, account model.Account) *model.Outcome {
	running := model.Stretch{Length: time.Hour, Slots: 2}
	running.Hold(model.Memory, 4096*model.One)
	running.Hold(model.GPUs, model.One)
	running.Hold("vcs", model.One/2)
	suspended := running.Paused()
	suspended.Length = 2 * time.Hour
	return &model.Outcome{
		Job: &model.Job{User: user}, Exit: model.Exit{At: hour(4)},
		Run: model.Run{Usage: model.Usage{AverageMemory: 1024 * model.MB, MaxMemory: 3072 * model.MB}},
		Charge: model.Charge{
			Account: account, Begin: hour(0), Stretches: []model.Stretch{running, suspended, running}, CPU: time.Hour,
			HasRun: true, Wait: time.Minute, IsFirst: true,
		},
	}
}

func TestARunCountsForItsPartOfAPeriod(t *testing.T) {
	prices := []model.Price{
		{Queues: []model.QueueName{"other"}, PerHour: map[model.ResourceName]float64{model.Slots: 1000}},
		{PerHour: map[model.ResourceName]float64{
			model.Slots: 1, model.CPUTime: 2, model.Memory: 3, model.GPUs: 4, "vcs": 8,
		}},
	}
	for period, want := range map[[2]float64]api.Consumption{
		{-1, 0}: {},
		{0, 2}: {
			Started: 1, SlotHours: 2, SuspendedSlotHours: 2, CPUHours: 0.5, GPUHours: 1, MemoryHours: 4,
			MemoryUsedHours: 1, MemoryIdleHours: 1, ResourceHours: map[string]float64{"vcs": 0.5}, Cost: 23,
		},
		{1.5, 2.5}: {SuspendedSlotHours: 2},
		{4, 5}: {
			Jobs: 1, Done: 1, Runs: 1, MeanWait: time.Minute, MedianWait: time.Minute, P90Wait: time.Minute,
			P99Wait: time.Minute, MaxWait: time.Minute,
		},
	} {
		r := ledger.NewReport(api.UsageQuery{Since: hour(period[0]).Std(), Until: hour(period[1]).Std()}, prices)
		r.Add(twoSlots("ana", model.Account{Queue: "normal"}))
		if diff := cmp.Diff(want, r.Usage().All, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("hours %v (-want +got):\n%s", period, diff)
		}
	}
}

func TestAReportKeepsWhatHasANameInEachFilter(t *testing.T) {
	r := ledger.NewReport(api.UsageQuery{
		Since: hour(0).Std(), Until: hour(9).Std(), By: []api.Dimension{api.PerUser, api.PerProject},
		Only: map[api.Dimension][]api.Text{api.PerUser: {"ana", "bo"}, api.PerGroup: {""}},
	}, nil)
	r.Add(twoSlots("ana", model.Account{Project: "p"}))
	r.Add(twoSlots("ana", model.Account{Project: "p", Group: "team"}))
	r.Add(twoSlots("cy", model.Account{Project: "p"}))
	r.Add(twoSlots("bo", model.Account{Project: "q"}))
	r.Add(twoSlots("bo", model.Account{Project: "q"}))
	var rows []string
	for _, c := range r.Usage().Rows {
		rows = append(rows, fmt.Sprint(c.Name, " ", c.SecondName, " ", c.SlotHours))
	}
	if want := []string{"bo q 8", "ana p 4"}; !slices.Equal(rows, want) || r.Usage().All.Jobs != 3 {
		t.Errorf("got %q, of %d jobs; want %q", rows, r.Usage().All.Jobs, want)
	}
}

func TestOneUsersManyNamesAreFoldedAndCrowdOutNobodys(t *testing.T) {
	for length, want := range map[int]int{8: api.MaxUsageRowsOfUser, 4000: 160} {
		r := ledger.NewReport(api.UsageQuery{Since: hour(0).Std(), Until: hour(9).Std()}, nil)
		for i := range want + 10 {
			r.Add(twoSlots("ana", model.Account{Project: fmt.Sprintf("%0*d", length, i)}))
		}
		r.Add(twoSlots("bo", model.Account{Project: "own"}))
		rows := r.Usage().Projects
		if len(rows) != want+2 || rows[0].Name != api.OtherRows || rows[0].Jobs != 10 || rows[want+1].Name != "own" {
			t.Errorf("names of %d bytes: %d rows, the first %+v", length, len(rows), rows[0])
		}
	}
}

func TestNotesTellOfTheRunsOfFormat1(t *testing.T) {
	licence := []model.Holding{{Resource: "vcs", Amount: model.One}}
	o := &model.Outcome{
		Job: &model.Job{SubmittedAt: hour(-1)}, Exit: model.Exit{At: hour(9)},
		Run: model.Run{
			Slots: 1, AssignedAt: hour(5), Launch: model.Launch{At: hour(5)}, Usage: model.Usage{CPU: time.Hour},
			Earlier: model.Earlier{Notes: model.Notes{
				{At: hour(1), Kind: model.NoteSuspended},
				{At: hour(0), Kind: model.NoteDispatched, Slots: 2, Holdings: licence},
				{At: hour(3), Kind: model.NoteRequeued, Detail: model.RequeuedByOwner.String()},
				{At: hour(6), Kind: model.NotePaused}, {At: hour(7), Kind: model.NoteRunning},
			}},
		},
	}
	var tally ledger.Tally
	for _, earlier := range ledger.ChargeByNotes(o) {
		tally.Add(&earlier, ledger.Always)
	}
	tally.Add(o, ledger.Always)
	want := api.Consumption{
		Jobs: 1, Done: 1, Started: 1, Runs: 2, SlotHours: 2 + 3, SuspendedSlotHours: 4 + 1, CPUHours: 1,
		ResourceHours: map[string]float64{"vcs": 1}, MeanWait: time.Hour, MedianWait: time.Hour, P90Wait: time.Hour,
		P99Wait: time.Hour, MaxWait: time.Hour,
	}
	if diff := cmp.Diff(want, tally.Consumption()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
