package submit

import (
	"testing"
	"time"
)

func TestMomentsAreTheNextSuch(t *testing.T) {
	now := time.Date(2030, 1, 31, 12, 0, 30, 0, time.UTC)
	for text, want := range map[string]string{
		"13:00": "2030-01-31 13:00:00", "12:00": "2030-01-31 12:00:00", "11:59": "2030-02-01 11:59:00",
		"30:8:00":  "2030-03-30 08:00:00",
		"2:29:0:0": "2032-02-29 00:00:00", "2029:1:1:0:0": "2029-01-01 00:00:00", "90s": "2030-01-31 12:02:00",
		"": "", "12": "", "24:00": "", "2:30:0:0": "", "2030:2:29:0:0": "", "-1m": "", "1:1:1:1:1:1": "",
	} {
		if got, err := parseMoment(text, now, time.Time{}); (err != nil) != (want == "") ||
			err == nil && got.Format(time.DateTime) != want {
			t.Errorf("%q is %v (%v)", text, got, err)
		}
	}
	if end, _ := parseMoment("13:00", now, now.Add(23*time.Hour)); end.Format(time.DateTime) != "2030-02-01 13:00:00" {
		t.Errorf("from 11:00 tomorrow, 13:00 is %v", end)
	}
}
