package submit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Period returns the Sets of two options whose values are times. An end that
// leaves out its day is the first such after the begin, whichever is given first.
func Period(begin, end *time.Time) (setBegin, setEnd func(string) error) {
	var endText *string
	setEnd = func(text string) (err error) {
		endText = &text
		*end, err = parseMoment(text, time.Now(), *begin)
		return err
	}
	return func(text string) (err error) {
		*begin, err = parseMoment(text, time.Now(), time.Time{})
		if err == nil && endText != nil {
			return setEnd(*endText)
		}
		return err
	}, setEnd
}

// parseMoment reads a duration from now such as 10m, or [[[year:]month:]day:]hour:minute
// as the next such time, the present minute included, that is later than after.
func parseMoment(text string, now, after time.Time) (time.Time, error) {
	if d, err := time.ParseDuration(strings.TrimPrefix(text, "+")); err == nil && d > 0 {
		return now.Add(d), nil
	} else if after.After(now) {
		now = after.Add(time.Minute)
	}
	bad := fmt.Errorf(
		"%s: Bad time specification; write [[[year:]month:]day:]hour:minute, or a time from now such as 10m", text)
	words := strings.Split(strings.TrimSpace(text), ":")
	if len(words) < 2 || len(words) > 5 {
		return time.Time{}, bad
	}
	fields := [...]int{now.Year(), int(now.Month()), now.Day(), 0, 0}
	first := len(fields) - len(words)
	for i, word := range words {
		n, err := strconv.ParseUint(word, 10, 16)
		fields[first+i] = int(n)
		if err != nil {
			return time.Time{}, bad
		}
	}
	if fields[0] < 1970 || fields[0] > 2200 || fields[1] < 1 || fields[1] > 12 || fields[3] > 23 || fields[4] > 59 {
		return time.Time{}, bad
	}
	// The smallest field that was left out is counted up. A 29 February may be eight years off.
	for range 9 {
		t := time.Date(fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], 0, 0, now.Location())
		exists := len(words) == 2 || t.Day() == fields[2]
		if exists && (first == 0 || t.After(now.Add(-time.Minute))) {
			return t, nil
		} else if first == 0 {
			break
		}
		fields[first-1]++
	}
	return time.Time{}, bad
}
