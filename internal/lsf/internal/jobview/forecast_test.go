package jobview

import (
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
)

func TestProgressIsMarkedAsInLSF(t *testing.T) {
	const hour = time.Hour
	for _, c := range []struct {
		limit, estimate, length time.Duration
		basis                   api.Basis
		want                    string
	}{
		{want: "|"},
		{limit: 4 * hour, length: 4 * hour, basis: api.ByLimit, want: "3:00 L|25.00% L"},
		{limit: 4 * hour, estimate: 2 * hour, length: 2 * hour, basis: api.ByEstimate, want: "1:00 E|50.00% E"},
		{limit: 4 * hour, estimate: hour / 2, length: 4 * hour, basis: api.ByLimit, want: "3:00 X|25.00% X"},
		{estimate: hour / 2, want: "0:00 X|100.00% X"},
		{limit: 4 * hour, length: 2 * hour, basis: api.ByArray, want: "1:00 E|50.00% E"},
		// AiiDA fails on a finish_time with any mark but L.
		{limit: 4 * hour, length: 2 * hour, basis: api.ByLikeJobs, want: "3:00 L|25.00% L"},
		{length: 2 * hour, basis: api.ByLikeJobs, want: "1:00 E|"},
	} {
		r := Row{Job: &api.Job{
			State: api.Running, Run: api.Run{Host: "h"}, Limits: api.Limits{Run: c.limit},
			Extras: api.Extras{Estimate: c.estimate}, RunTime: api.RunTime{Length: c.length, Basis: c.basis, Ran: hour},
		}}
		if got := r.timeLeft(false) + "|" + r.percentComplete(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
		_, mark, _ := strings.Cut(c.want, "%")
		if got := r.finishTime(); !strings.HasSuffix(got, mark) || (got == "") != (mark == "") {
			t.Errorf("%+v: finish_time is %q", c, got)
		}
	}
}

func TestAStartWithoutATimeSaysWhy(t *testing.T) {
	at := time.Date(2020, 5, 6, 7, 8, 9, 0, time.Local)
	later := api.Moment{
		Outlook: api.OutlookLater, At: at.Add(time.Hour), Bases: []api.Basis{api.ByArray}, MayBeSooner: true,
	}
	for want, f := range map[string]api.Forecast{
		"expected to start later than May  6 08:08:09, or sooner if a job of unknown length ends " +
			"(by finished elements; as of May  6 07:08:09)|later than May  6 08:08": {At: at, Start: later},
		"no start time, since no forecast covers it yet|": {Start: api.Moment{Outlook: api.OutlookNone}},
	} {
		if got := DescribeStart(f) + "|" + shortMoment(f.Start); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATimeFarAheadHasItsYear(t *testing.T) {
	const day = 24 * time.Hour
	for ahead, hasYear := range map[time.Duration]bool{day: false, 170 * day: false, 190 * day: true, 365 * day: true} {
		at := time.Now().Add(ahead)
		start := api.Moment{Outlook: api.OutlookExpected, At: at}
		running := Row{Job: &api.Job{RunTime: api.RunTime{Basis: api.ByLimit, FinishAt: at}}}
		for _, got := range []string{
			DescribeStart(api.Forecast{Start: start}), shortMoment(start), DescribeRunTime(running.RunTime),
			running.estimatedFinish(),
		} {
			if strings.HasSuffix(got, at.Format(" 2006")) != hasYear {
				t.Errorf("%v ahead: %q", ahead, got)
			}
		}
	}
}
