package jobview

import (
	"fmt"
	"io"
	"maps"
	"strings"
	"time"
)

// DefaultFields are those of plain bjobs.
const DefaultFields = "jobid user stat queue from_host exec_host job_name submit_time"

// JobFields returns those of bjobs -o. With hms, lengths of time are as in 01:02:03.
func JobFields(hms bool) Fields[Row] {
	values := maps.Clone(fields)
	for name := range strings.FieldsSeq(emptyFields) {
		values[name] = func(Row) string { return "" }
	}
	if hms {
		values["run_time"] = func(r Row) string { return clock(r.runTime()) }
		values["pend_time"] = func(r Row) string { return clock(r.pendTime()) }
		values["runtimelimit"] = func(r Row) string { return onlyIf(r.Limits.Run > 0, clock(r.Limits.Run)) }
		values["time_left"] = func(r Row) string { return r.timeLeft(true) }
		values["estimated_run_time"] = func(r Row) string {
			return onlyIf(r.RunTime.Basis != "", clock(r.RunTime.Length.Round(time.Second)))
		}
		values["cpu_used"] = func(r Row) string {
			return onlyIf(r.Run.Host != "", clock(r.Run.CPU+time.Second-1)) // rounded up
		}
	}
	return Fields[Row]{Values: values, Aliases: aliases, Widths: map[string]int{
		"jobid": 7, "user": 7, "stat": 5, "queue": 10, "from_host": 11, "exec_host": 11, "first_host": 11,
		"job_name": 10, "command": 15,
		"submit_time": 12, "start_time": 12, "finish_time": 14, "run_time": 15, "cpu_used": 15,
		"mem": 10, "max_mem": 10, "avg_mem": 10, "time_left": 11,
	}}
}

func clock(d time.Duration) string {
	return fmt.Sprintf("%02d:%02d:%02d", d/time.Hour, d/time.Minute%60, d/time.Second%60)
}

// WithReasons puts under each row why the job waits, or is suspended.
type WithReasons struct{ Layout }

// Print implements Layout.
func (l WithReasons) Print(w io.Writer, r Row, first bool) {
	l.Layout.Print(w, r, first)
	for _, reason := range r.reasons() {
		fmt.Fprintf(w, " %s\n", reason)
	}
	fmt.Fprint(w, r.forecastLine())
}
