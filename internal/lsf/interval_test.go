package lsf

import (
	"testing"
	"time"
)

func TestIntervals(t *testing.T) {
	const layout, open = "2006-01-02 15:04", "0001-01-01 00:00"
	now := time.Date(2030, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2025/01/02/03:04,2025/01/02/05:06": "2025-01-02 03:04 2025-01-02 05:07",
		"2/1,2/28":                          "2030-02-01 00:00 2030-03-01 00:00",
		"2029/12":                           "2029-12-01 00:00 2030-01-01 00:00", ".-2,": "2030-03-08 12:00 " + open,
		",3/9/8:": open + " 2030-03-09 09:00",
		"3/9,3/1": "", "2/30": "", "soon": "", ".-x,": "",
	} {
		if got, err := parseInterval(text, now); (err != nil) != (want == "") ||
			err == nil && got.from.Format(layout)+" "+got.to.Format(layout) != want {
			t.Errorf("%q is %v (%v)", text, got, err)
		}
	}
}

func TestLookingBackYieldsToAnOption(t *testing.T) {
	now := time.Now()
	plain, dated := historyQuery{}, historyQuery{submitted: interval{given: true}}
	plain.lookBack(2, now)
	dated.lookBack(2, now)
	if now.Sub(plain.ended.from) != 2*time.Hour || !plain.ended.has(time.Time{}) || !dated.ended.from.IsZero() {
		t.Errorf("got %+v without an option, and %+v with one", plain.ended, dated.ended)
	}
}
