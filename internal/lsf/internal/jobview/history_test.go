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
