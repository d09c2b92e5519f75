package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	minutesInDay  = 24 * 60
	minutesInWeek = 7 * minutesInDay
)

// Window is a part of each day or week, in minutes from midnight or from Sunday's.
// It may wrap.
type Window struct {
	From   int  `json:"from"`
	To     int  `json:"to"`
	Weekly bool `json:"weekly,omitempty"`
}

// Windows are open while any of them is. With none, they always are.
type Windows []Window

// ParseWindow reads [day:]hour[:minute]-[day:]hour[:minute].
func ParseWindow(text string) (Window, error) {
	fromText, toText, _ := strings.Cut(text, "-")
	from, weekly, fromOK := parseMinute(fromText)
	to, toWeekly, toOK := parseMinute(toText)
	if !fromOK || !toOK || weekly != toWeekly {
		return Window{}, fmt.Errorf("%q is not a window of the form [day:]hour[:minute]-[day:]hour[:minute]", text)
	}
	return Window{From: from, To: to, Weekly: weekly}, nil
}

// ParseRecurrence is ParseWindow for a reservation, whose window must both open and close.
func ParseRecurrence(text string) (Window, error) {
	w, err := ParseWindow(text)
	if err != nil {
		return Window{}, err
	}
	w.From %= w.period()
	w.To %= w.period()
	if w.From == w.To {
		return Window{}, fmt.Errorf("the window %q begins and ends at the same time", text)
	}
	return w, nil
}

// period returns the minutes after which it recurs.
func (w Window) period() int {
	if w.Weekly {
		return minutesInWeek
	}
	return minutesInDay
}

func parseMinute(text string) (minute int, weekly, ok bool) {
	fields := strings.Split(text, ":")
	weekly = len(fields) == 3
	switch len(fields) {
	case 1:
		fields = []string{"0", fields[0], "0"}
	case 2:
		fields = []string{"0", fields[0], fields[1]}
	case 3:
	default:
		return 0, false, false
	}
	for i, unit := range [...]struct{ most, minutes int }{{6, minutesInDay}, {24, 60}, {59, 1}} {
		n, err := strconv.Atoi(fields[i])
		if err != nil || n < 0 || n > unit.most {
			return 0, false, false
		}
		minute += n * unit.minutes
	}
	return minute, weekly, true
}

// At reports whether the windows are open by t's own zone, and the time up to
// which that holds at least. With no windows that time is zero.
func (ws Windows) At(t time.Time) (open bool, until Time) {
	if len(ws) == 0 {
		return true, 0
	}
	wait := minutesInWeek
	for _, w := range ws {
		minute, period := t.Hour()*60+t.Minute(), minutesInDay
		if w.Weekly {
			minute, period = minute+int(t.Weekday())*minutesInDay, minutesInWeek
		}
		if w.From <= w.To {
			open = open || w.From <= minute && minute < w.To
		} else {
			open = open || w.From <= minute || minute < w.To
		}
		for _, edge := range [...]int{w.From, w.To} {
			wait = min(wait, (edge-minute-1+period)%period+1)
		}
	}
	next := t.Truncate(time.Minute).Add(time.Duration(wait) * time.Minute)
	return open, TimeOf(beforeShift(t, next))
}

// beforeShift returns next, or the time between t and then at which t's zone may change its clocks.
func beforeShift(t, next time.Time) time.Time {
	// On the last day of a leap year, ZoneBounds may give an end that has passed.
	if _, shift := t.ZoneBounds(); shift.After(t) && shift.Before(next) {
		return shift
	}
	return next
}

func (ws Windows) String() string {
	words := make([]string, len(ws))
	for i, w := range ws {
		words[i] = w.clock(w.From) + "-" + w.clock(w.To)
	}
	return strings.Join(words, " ")
}

func (w Window) clock(minute int) string {
	if w.Weekly {
		return fmt.Sprintf("%d:%d:%02d", minute/minutesInDay, minute%minutesInDay/60, minute%60)
	}
	return fmt.Sprintf("%d:%02d", minute/60, minute%60)
}
