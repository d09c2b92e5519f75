package lsf

import (
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The same text is taken for an interval, a window, a reservation, a timeout and a list of jobs.
func FuzzTimesAndLists(f *testing.F) {
	for _, seed := range []string{
		"2024/2/29/23:59,.-1", "5:18:00-1:8:30", "-n 2 -m 'a b' -u ana -b 8:00 -e 9:00", "7[1-9:2,12] 0", "90s",
	} {
		f.Add(seed)
	}
	now := time.Date(2025, 3, 4, 5, 6, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if i, err := parseInterval(text, now); err == nil && !i.to.IsZero() && i.to.Before(i.from) {
			t.Errorf("the interval is %v", i)
		}
		if w, err := model.ParseWindow(text); err == nil {
			shown := model.Windows{w}.String()
			if again, err := model.ParseWindow(shown); again != w {
				t.Errorf("the window is shown as %q (%v)", shown, err)
			}
		}
		if timeout, err := parseTimeout(text); err == nil && timeout < 0 {
			t.Errorf("the timeout is %v", timeout)
		}
		// These must only return.
		_, _ = model.ParseRecurrence(text)
		_, _ = ParseReservation(text)
		_, _, _ = parseJobRefs(strings.Fields(text))
		splitList(text)
	})
}
