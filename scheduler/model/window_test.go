package model_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestWindows(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const layout = "Mon 2006-01-02 15:04"
	for _, c := range []struct {
		windows, at string
		open        bool
		until       string
	}{
		{"20-8:30", "Mon 2030-01-07 20:00", true, "Tue 2030-01-08 08:30"},
		{"20-8:30", "Tue 2030-01-08 08:30", false, "Tue 2030-01-08 20:00"},
		{"5:19:00-1:8:30", "Sun 2030-01-06 12:00", true, "Mon 2030-01-07 08:30"},
		{"5:19:00-1:8:30 12-13", "Tue 2030-01-08 09:00", false, "Tue 2030-01-08 12:00"},
		{"0-24", "Tue 2030-01-08 23:59", true, "Wed 2030-01-09 00:00"},
		// The clocks go forward, and it must be asked again then.
		{"8-9", "Sun 2030-03-31 01:00", false, "Sun 2030-03-31 03:00"},
	} {
		var windows model.Windows
		for word := range strings.FieldsSeq(c.windows) {
			w, err := model.ParseWindow(word)
			windows = append(windows, w)
			if err != nil {
				t.Fatal(err)
			}
		}
		at, _ := time.ParseInLocation(layout, c.at, zone)
		if open, until := windows.At(at); open != c.open || until.Std().In(zone).Format(layout) != c.until {
			t.Errorf("%+v: open is %t until %v", c, open, until.Std().In(zone))
		}
	}
	for _, text := range []string{"", "8", "8-25", "8:60-9", "7:1:00-1:2:00", "1:8:00-9:00", "a-b"} {
		if _, err := model.ParseWindow(text); err == nil {
			t.Errorf("%q is taken for a window", text)
		}
	}
}
