package lsf

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// interval is the value of an option such as bacct -C. Either end may be zero, for open.
type interval struct {
	from, to time.Time
	given    bool
}

func (i *interval) has(t time.Time) bool { return i.span().Has(t) }

// span leaves out what has not happened if the option was given, even with both ends open.
func (i *interval) span() api.Interval {
	if !i.given {
		return api.Interval{}
	} else if i.from.IsZero() && i.to.IsZero() {
		return api.Interval{From: time.Unix(0, 0)}
	}
	return api.Interval{From: i.from, To: i.to}
}

func (i *interval) set(text string) (err error) {
	*i, err = parseInterval(text, time.Now())
	return err
}

// parseInterval takes in the whole of the minute or day with which it ends.
func parseInterval(text string, now time.Time) (interval, error) {
	first, last, isPair := strings.Cut(text, ",")
	if !isPair {
		last = first
	}
	from, _, fromOK := parsePast(strings.TrimSpace(first), now)
	_, to, toOK := parsePast(strings.TrimSpace(last), now)
	if !fromOK || !toOK || !to.IsZero() && to.Before(from) {
		return interval{},
			fmt.Errorf(
				"%s: Bad time interval; write FROM,TO, each as [YEAR/]MONTH/DAY[/HOUR:MINUTE], or .-DAYS, or empty",
				text)
	}
	return interval{from, to, true}, nil
}

// parsePast returns when the minute, day or month that is written begins and ends.
func parsePast(text string, now time.Time) (begin, end time.Time, ok bool) {
	if text == "" || text == "." {
		return begin, end, true
	} else if ago, relative := strings.CutPrefix(text, ".-"); relative {
		days, err := strconv.ParseUint(ago, 10, 16)
		return now.AddDate(0, 0, -int(days)), now.AddDate(0, 0, -int(days)), err == nil
	}
	for _, form := range [...]struct {
		layout       string
		months, days int
		length       time.Duration
	}{
		{"2006/1/2/15:4", 0, 0, time.Minute}, {"2006/1/2/15:", 0, 0, time.Hour}, {"2006/1/2", 0, 1, 0},
		{"2006/1", 1, 0, 0},
	} {
		t, err := time.ParseInLocation(form.layout, text, now.Location())
		if err != nil && form.months == 0 {
			t, err = time.ParseInLocation(form.layout, fmt.Sprint(now.Year(), "/", text), now.Location())
		}
		if err == nil {
			return t, t.AddDate(0, form.months, form.days).Add(form.length), true
		}
	}
	return begin, end, false
}
