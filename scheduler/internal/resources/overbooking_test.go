package resources_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// TestAReservationIsMadeJustIfItsSlotsAreAlwaysFree keeps a table of every half hour, over a change of summer time and
// for two weeks after the last reservation that does not recur.
func TestAReservationIsMadeJustIfItsSlotsAreAlwaysFree(t *testing.T) {
	const (
		tick                = 30 * time.Minute
		day, week, capacity = 48, 7 * 48, 4
	)
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	seeded.Check(t, func(t *rapid.T) {
		c, cache := newCatalogue()
		month := rapid.SampledFrom([]time.Month{time.March, time.October}).Draw(t, "month")
		now := time.Date(2030, month, rapid.IntRange(24, 30).Draw(t, "day"), 0, 0, 0, 0, zone)
		c.Now = model.TimeOf(now)
		cache.Advance(c.Now)
		cache.SetZone(zone)
		at := func(ticks int) time.Time { return now.Add(time.Duration(ticks) * tick) }

		var reserved [7 * week]int32
		for range 12 {
			n := model.NewReservation{Slots: rapid.Int32Range(1, 3).Draw(t, "slots")}
			var covers func(ticks int) bool
			if period := rapid.SampledFrom([]int{0, day, week}).Draw(t, "period"); period == 0 {
				begin := rapid.IntRange(0, 2*week).Draw(t, "begin")
				end := begin + rapid.IntRange(1, 3*week).Draw(t, "length")
				n.Begin, n.End = model.TimeOf(at(begin)), model.TimeOf(at(end))
				covers = func(ticks int) bool { return begin <= ticks && ticks < end }
			} else {
				from := rapid.IntRange(0, period-1).Draw(t, "from")
				length := rapid.IntRange(1, period-1).Draw(t, "length")
				n.Window = &model.Window{From: from * 30, To: (from + length) % period * 30, Weekly: period == week}
				covers = func(ticks int) bool {
					wall := at(ticks)
					return (int(wall.Weekday())*day+wall.Hour()*2+wall.Minute()/30-from+week)%period < length
				}
			}
			fits := true
			after := reserved
			for ticks := range after {
				if covers(ticks) {
					after[ticks] += n.Slots
					fits = fits && after[ticks] <= capacity
				}
			}
			if _, err := c.Reserve(n); fits != (err == nil) {
				t.Fatalf("%+v fits: %t; it gives %v", n, fits, err)
			}
			if fits {
				reserved = after
			}
		}
	})
}
