package model_test

import (
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestOccurrencesGoByTheClockOnTheWall(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const layout = "2006-01-02 15:04 -07"
	for _, c := range []struct{ what, window, now, begin, end string }{
		{"ahead", "8-18", "2030-01-02 07:59 +01", "2030-01-02 08:00 +01", "2030-01-02 18:00 +01"},
		{"at its end", "8-18", "2030-01-02 18:00 +01", "2030-01-03 08:00 +01", "2030-01-03 18:00 +01"},
		{"over midnight", "22-2", "2030-01-02 01:00 +01", "2030-01-01 22:00 +01", "2030-01-02 02:00 +01"},
		{"to midnight", "22-24", "2030-01-02 00:00 +01", "2030-01-02 22:00 +01", "2030-01-03 00:00 +01"},
		{"weekend", "5:18:0-1:6:0", "2030-01-06 12:00 +01", "2030-01-04 18:00 +01", "2030-01-07 06:00 +01"},
		{"short night", "22-6", "2030-03-30 12:00 +01", "2030-03-30 22:00 +01", "2030-03-31 06:00 +02"},
		{"long night", "22-6", "2030-10-26 12:00 +02", "2030-10-26 22:00 +02", "2030-10-27 06:00 +01"},
		{"skipped", "0:2:10-0:2:50", "2030-03-30 12:00 +01", "2030-04-07 02:10 +02", "2030-04-07 02:50 +02"},
		{"half skipped", "2:30-4:00", "2030-03-30 12:00 +01", "2030-03-31 03:00 +02", "2030-03-31 04:00 +02"},
		{"repeated", "2:10-2:50", "2030-10-27 02:55 +02", "2030-10-27 02:10 +01", "2030-10-27 02:50 +01"},
		{"leap year's end", "8-18", "2040-12-31 07:00 +01", "2040-12-31 08:00 +01", "2040-12-31 18:00 +01"},
	} {
		window, err := model.ParseRecurrence(c.window)
		if err != nil {
			t.Fatal(err)
		}
		now, err := time.Parse(layout, c.now)
		if err != nil {
			t.Fatal(err)
		}
		got := (&model.Reservation{Begin: 1, Window: &window}).Occurrence(now.In(zone))
		begin, end := got.Begin.Std().In(zone).Format(layout), got.End.Std().In(zone).Format(layout)
		if begin != c.begin || end != c.end {
			t.Errorf("%s: it is from %s to %s", c.what, begin, end)
		}
	}
}

func TestARecurrenceOpensAndCloses(t *testing.T) {
	for _, text := range []string{"8-8", "0-24", "24-0", "0:0:0-6:24:0", "8", "8-1:9:0", "8-9 10-11", "7:0:0-1:0:0"} {
		if window, err := model.ParseRecurrence(text); err == nil {
			t.Errorf("%q is taken for %+v", text, window)
		}
	}
}
