package model

import (
	"iter"
	"time"
)

// WeekSpan is a part of the week by the clock on the wall, in minutes from Sunday's midnight. It does not wrap.
type WeekSpan struct{ From, To int }

// WholeWeek has every minute.
var WholeWeek = WeekSpan{0, minutesInWeek}

// Overlaps reports whether they have a minute in common.
func (s WeekSpan) Overlaps(other WeekSpan) bool { return s.From < other.To && other.From < s.To }

// yieldWrapped yields up to a week of minutes, in two spans if they pass the week's end.
func yieldWrapped(yield func(WeekSpan) bool, from, minutes int) bool {
	to := from + minutes
	if to <= minutesInWeek {
		return yield(WeekSpan{from, to})
	}
	return yield(WeekSpan{from, minutesInWeek}) && yield(WeekSpan{0, to - minutesInWeek})
}

// WeekSpans yields the parts of the week in which a window from ParseRecurrence is open.
func (w Window) WeekSpans(yield func(WeekSpan) bool) {
	period := w.period()
	for from := w.From; from < minutesInWeek; from += period {
		if !yieldWrapped(yield, from, (w.To-w.From+period)%period) {
			return
		}
	}
}

// WeekSpans yields all that a zone's clock shows during the period, some of it perhaps twice.
func (p Period) WeekSpans(zone *time.Location) iter.Seq[WeekSpan] {
	return func(yield func(WeekSpan) bool) {
		// What summer time skips in one week, the next has.
		if p.End == 0 || p.End.Sub(p.Begin) > 15*24*time.Hour {
			yield(WholeWeek)
			return
		}
		for t := p.Begin.Std().In(zone).Truncate(time.Minute); TimeOf(t) < p.End; {
			next := beforeShift(t, p.End.Std().In(zone))
			minutes := int((next.Sub(t) + time.Minute - 1) / time.Minute)
			from := int(t.Weekday())*minutesInDay + t.Hour()*60 + t.Minute()
			if !yieldWrapped(yield, from, min(minutes, minutesInWeek)) {
				return
			}
			t = next
		}
	}
}
