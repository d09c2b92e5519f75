package jobview

import (
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func second(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

func TestTimesInStatesAgreeWithTheLedger(t *testing.T) {
	job := api.Job{State: api.Done, SubmittedAt: second(0), Events: []api.Event{
		{At: second(0), State: api.Pending}, {At: second(900), State: api.Running},
		{At: second(910), State: api.Paused}, {At: second(915), State: api.Running},
		{At: second(1000), State: api.Done},
	}}
	cut, rerun := job, job
	cut.EventsOmitted = true
	cut.Charged = api.ChargeTotals{Runs: 80, Ran: 800 * time.Second, Suspended: 50 * time.Second}
	rerun.RerunAt = second(890)
	for want, job := range map[string]api.Job{
		"900 0 95 0 5 0 1000": job, "150 0 800 0 50 0 1000": cut, "10 0 95 0 5 0 110": rerun,
	} {
		if got := strings.Join(strings.Fields(Row{Job: &job}.timesInStates()), " "); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestTimesFromTheLedgerAreRightToASecond(t *testing.T) {
	const step = 150 * time.Millisecond
	var lengths []time.Duration
	for d := time.Duration(0); d < 2*time.Second; d += step {
		lengths = append(lengths, d)
	}
	for _, offset := range lengths {
		for _, waited := range lengths {
			for _, ran := range lengths {
				for _, suspended := range lengths {
					checkTimesFromTheLedger(t, second(0).Add(offset), waited, ran, suspended)
				}
			}
		}
	}
}

func checkTimesFromTheLedger(t *testing.T, submitted time.Time, waited, ran, suspended time.Duration) {
	t.Helper()
	whole := waited + ran + suspended
	line := Row{Job: &api.Job{
		State: api.Done, SubmittedAt: submitted, EventsOmitted: true,
		Events:  []api.Event{{At: submitted, State: api.Pending}, {At: submitted.Add(whole), State: api.Done}},
		Charged: api.ChargeTotals{Runs: 1, Ran: ran, Suspended: suspended},
	}}.timesInStates()
	columns := strings.Fields(line)
	var sum time.Duration
	for i, want := range []time.Duration{waited, 0, ran, suspended, 0, 0, whole} {
		got, err := time.ParseDuration(columns[i] + "s")
		isTotal := i == len(columns)-1
		if err != nil || (got-want).Abs() >= time.Second || isTotal && got != sum {
			t.Fatalf("waiting from %v for %v, running for %v and suspended for %v gives %s",
				submitted, waited, ran, suspended, line)
		}
		sum += got
	}
}

func TestAJobsTimesHaveTheLedgersMeaning(t *testing.T) {
	r := Row{Job: &api.Job{
		State: api.Done, SubmittedAt: second(0), End: api.End{At: second(100)},
		Run:     api.Run{Host: "h", StartedAt: second(60), Suspended: 15 * time.Second},
		Charged: api.ChargeTotals{Runs: 2, Wait: 7 * time.Second},
	}}
	if r.runTime() != 25*time.Second || r.pendTime() != 7*time.Second {
		t.Errorf("it ran for %v, and waited for %v", r.runTime(), r.pendTime())
	}
}
