package jobview

import (
	"fmt"
	"io"
	"time"
)

// DefaultFields are those of plain bjobs.
const DefaultFields = "jobid user stat queue from_host exec_host job_name submit_time"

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
