package jobview

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// ForecastFields are those of -o that need JobQuery.Forecast, and RunTimeFields those that need JobQuery.RunTimes.
var (
	ForecastFields = []string{
		"estimated_start_time", "estimated_sim_start_time", "plan_start_time", "estimated_finish_time",
		"array_finish_time", "forecast",
	}
	RunTimeFields = []string{"estimated_run_time", "time_left", "finish_time", "%complete"}
)

var basisTexts = map[api.Basis]struct{ own, others string }{
	api.ByEstimate:    {"its estimate", "estimates"},
	api.ByArray:       {"the finished elements of its array", "finished elements"},
	api.ByLikeJobs:    {"how like jobs have run", "like jobs"},
	api.ByApplication: {"its application's RUNTIME", "applications' RUNTIME"},
	api.ByLimit:       {"its run limit", "run limits"},
}

const toTheSecond, toTheMinute = "Jan _2 15:04:05", "Jan _2 15:04"

// foreseen adds the year to a time that is so far ahead that it could be taken for a past one. It is "" for zero.
func foreseen(t time.Time, layout string) string {
	const halfAYear = 182 * 24 * time.Hour
	return onlyIf(!t.IsZero(), t.Local().Format(layout+onlyIf(time.Until(t) > halfAYear, " 2006")))
}

// DescribeStart says in a line when a job starts, what that goes by, and when it was worked out.
func DescribeStart(f api.Forecast) string { return describeMoment(f.Start, "start", f.At) }

func describeMoment(m api.Moment, verb string, workedOut time.Time) string {
	at := foreseen(m.At, toTheSecond)
	var says string
	switch m.Outlook {
	case "":
		return ""
	case api.OutlookExpected:
		says = "expected to " + verb + " at " + at + onlyIf(m.Host != "", " on "+text.Printable(m.Host))
	case api.OutlookLater:
		says = "expected to " + verb + " later than " + at
	case api.OutlookUnknown:
		says = "no " + verb + " time, since it may wait for a job whose end is not known"
	case api.OutlookNever:
		says = "not expected to " + verb + " unless something changes"
	default:
		says = "no " + verb + " time, since no forecast covers it yet"
	}
	if m.MayBeSooner {
		says += ", or sooner if a job of unknown length ends"
	}
	if workedOut.IsZero() {
		return says
	}
	var bases []string
	for _, basis := range m.Bases {
		bases = append(bases, basisTexts[basis].others)
	}
	by := onlyIf(len(bases) > 0, "by "+strings.Join(bases, ", ")+"; ")
	return fmt.Sprintf("%s (%sas of %s)", says, by, workedOut.Local().Format(toTheSecond))
}

// DescribeRunTime says in a line how long a job runs, and what that goes by.
func DescribeRunTime(t api.RunTime) string {
	if t.Basis == "" {
		return "not known"
	}
	return fmt.Sprintf("%s, by %s", clock(t.Length.Round(time.Second)), basisTexts[t.Basis].own) +
		onlyIf(!t.FinishAt.IsZero(), "; expected to finish at "+foreseen(t.FinishAt, toTheSecond))
}

// forecastLine is for bjobs -p.
func (r Row) forecastLine() string {
	start := DescribeStart(r.Forecast)
	return onlyIf(start != "", " Forecast: "+start+";\n")
}

// printEstimation prints the section of bjobs -l.
func (r Row) printEstimation(w io.Writer) {
	if r.State == api.Held || r.State.Finished() {
		return
	}
	fmt.Fprint(w, "\n ESTIMATION:\n")
	for _, line := range [][2]string{
		{"Start", DescribeStart(r.Forecast)},
		{"Run time", DescribeRunTime(r.RunTime)},
		{"Array", describeMoment(r.Forecast.ArrayEnd, "end", r.Forecast.At)},
	} {
		if line[1] != "" {
			fmt.Fprintf(w, " %s: %s;\n", line[0], line[1])
		}
	}
}

// shortMoment is "" for one that has no time.
func shortMoment(m api.Moment) string {
	return onlyIf(m.Outlook == api.OutlookLater, "later than ") + foreseen(m.At, toTheMinute)
}

func (r Row) estimatedFinish() string {
	if start := r.Forecast.Start; !start.At.IsZero() && r.RunTime.Basis != "" {
		start.At = start.At.Add(r.RunTime.Length)
		return shortMoment(start)
	}
	return foreseen(r.RunTime.FinishAt, toTheMinute)
}

// progress is how far a job has got, as LSF tells it.
type progress struct {
	ran, length time.Duration
	// mark is E for an estimate, L for the run limit, X for a job that has outlived its -We, or "" if nothing tells.
	mark string
}

// progress goes by like jobs only if asked. Any job may come to have those, and its submitter may be a program that
// reads only the L of the limit which it has set.
func (r Row) progress(byLikeJobs bool) progress {
	p := progress{ran: r.RunTime.Ran, length: r.RunTime.Length, mark: "E"}
	switch basis := r.RunTime.Basis; {
	case r.Run.Host == "":
		return progress{}
	case r.State.Finished():
		p = progress{ran: r.runTime(), length: r.Limits.Run, mark: "L"}
	case basis == "" || basis == api.ByLimit || basis == api.ByLikeJobs && !byLikeJobs:
		p.length = r.Limits.Run
		p.mark = "L"
	}
	if r.Estimate > 0 && r.RunTime.Ran > r.Estimate {
		p.length = max(p.length, r.Estimate)
		p.mark = "X"
	}
	if p.length == 0 {
		return progress{}
	}
	return p
}

func (p progress) left() time.Duration { return max(0, p.length-p.ran) }

func (r Row) finishTime() string {
	p := r.progress(false)
	switch {
	case r.State.Finished():
		return shortTime(r.End.At)
	case p.mark == "":
		return ""
	}
	return shortTime(time.Now().Add(p.left())) + " " + p.mark
}

func (r Row) percentComplete() string {
	p := r.progress(false)
	return onlyIf(p.mark != "", fmt.Sprintf("%.2f%% %s", min(100, 100*p.ran.Seconds()/p.length.Seconds()), p.mark))
}

// timeLeft is hours and minutes, or with hms seconds too.
func (r Row) timeLeft(hms bool) string {
	p := r.progress(r.Limits.Run == 0)
	switch left := p.left(); {
	case p.mark == "" || r.State.Finished():
		return ""
	case hms:
		return clock(left) + " " + p.mark
	default:
		return fmt.Sprintf("%d:%02d %s", left/time.Hour, left/time.Minute%60, p.mark)
	}
}
