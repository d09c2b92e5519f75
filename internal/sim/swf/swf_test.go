package swf_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoria-sched/scoria/internal/sim/swf"
)

const tidy = `; Computer: none
; UnixStartTime: 1000000000
; MaxNodes: 4
; MaxProcs: 8
1 60 5 100 2 -1 -1 4 200 -1 1 7 -1 -1 -1 -1 -1 -1
2 0 5 10.5 2 2.25 -1 -1 -1 -1 0 -1 -1 -1 -1 -1 -1 -1
`

func summary(text string) string {
	trace, err := swf.Read("t.swf", strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, h := range trace.Hosts {
		fmt.Fprintln(&out, h.Slots, "slots")
	}
	for _, j := range trace.Jobs {
		at := j.SubmittedAt.Std().In(trace.Zone).Format(time.DateTime)
		fmt.Fprintf(&out, "%d %s %s slots=%d limit=%v run=%v cpu=%v\n", j.ID, at, j.User, j.MinSlots, j.Limits.Run,
			j.Tasks[0].Run, j.Tasks[0].CPU)
	}
	for _, cause := range trace.LeftOut.List() {
		fmt.Fprintln(&out, cause.Jobs, cause.Text, cause.Examples)
	}
	for _, fault := range trace.Unreadable {
		fmt.Fprintln(&out, fault)
	}
	return out.String()
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestATraceIsTheSameHoweverItWasSaved(t *testing.T) {
	const want = `8 slots
1 2001-09-09 01:46:40 unknown slots=2 limit=0s run=10.5s cpu=4.5s
2 2001-09-09 01:47:40 user7 slots=4 limit=3m20s run=1m40s cpu=6m40s
`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tidy)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"tidy": tidy, "gzipped": gzipped(t, tidy), "with a BOM": "\ufeff" + tidy, "UTF-16": wide,
		"Latin-1": "; \xc5\n" + tidy,
		"CRLF":    strings.ReplaceAll(tidy, "\n", "\r\n"), "CR": strings.ReplaceAll(tidy, "\n", "\r"),
		"no last line end": strings.TrimSpace(tidy),
		"coloured":         "\x1b[32m" + strings.ReplaceAll(tidy, "\n", "\x1b[m\x1b[K\n\x1b[01;31m"),
		"tabs":             strings.ReplaceAll(tidy, " ", "\t"), "padded": strings.ReplaceAll(tidy, "\n", "  \n\n  "),
		"remarks": strings.ReplaceAll(tidy, "-1\n", "-1 ; so\n"),
	} {
		if diff := cmp.Diff(want, summary(text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRowsThatCannotBeUsedAreCountedAndExplained(t *testing.T) {
	rows := strings.ReplaceAll(`1 0 0 10 1 -1 -1 1 -1 -1 1 ...
2 0 0 -1 1 -1 -1 1 -1 -1 5 ...
3 0 0 -1 1 -1 -1 1 -1 -1 5 ...
4 -1 0 10 1 -1 -1 1 -1 -1 1 ...
5 0 0 10 -1 -1 -1 0 -1 -1 1 ...
6 0 0 10 1 -1 -1 1.5 -1 -1 1 ...
7 0 0 1e30 1 -1 -1 1 -1 -1 1 ...
8 -1 0 10 1 -1 -1 1 -1 -1 3 ...
9 0 0 1,5 1 -1 -1 1 -1 -1 1 ...
10 0 0 NaN 1 -1 -1 1 -1 -1 1 ...
11 0 0
`, "...", "1 -1 -1 -1 -1 -1 -1")
	const want = `1 2001-01-01 00:00:00 user1 slots=1 limit=0s run=10s cpu=10s
3 The line cannot be read [line 9 line 10 line 11]
2 Its run time is not known (field 4) [line 2 line 3]
2 Its submit time is not known (field 2) [line 4 line 8]
1 Its number of processors is not known (fields 8 and 5) [line 5]
1 Its processors are not a whole number up to a million (field 8 or 5) [line 6]
1 One of its times is over 60 years (field 2, 4 or 9) [line 7]
t.swf:9: field 4 is "1,5", which is not a number such as 12 or 3.5
t.swf:10: field 4 is "NaN", which is not a number such as 12 or 3.5
t.swf:11: a row has 18 numbers with blanks between, and this line has 3 field(s)
`
	if diff := cmp.Diff(want, summary(rows)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNoTraceIsRefused(t *testing.T) {
	packed := gzipped(t, tidy)
	for text, want := range map[string]string{
		"": "t.swf has no rows",
		"a,b\n": "t.swf:1: a row has 18 numbers with blanks between, and this line has 1 " +
			"field(s); no row can be used",
		strings.Repeat("-1 ",
			18): "t.swf: no row can be used (line 1: Its submit time is not known (field 2))",
		tidy + strings.Repeat("x\n",
			101): "t.swf:7: a row has 18 numbers with blanks between, and this line has 1 field(s); with over 100 " +
			"unreadable lines, this is not the Standard Workload Format",
		tidy + strings.Repeat("1", 70<<10): "t.swf:7: the line is over the limit of 64 KB",
		packed[:len(packed)-4]:             "t.swf cannot be read past line 6: unexpected EOF",
		packed[:3]:                         "t.swf cannot be read: unexpected EOF",
	} {
		if got := summary(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestAHeaderThatCannotBeUsedIsNamedAndIsNoJob(t *testing.T) {
	const header = `; MaxProcs: 1,024
; MaxNodes: -1
; UnixStartTime: 1000000000000
; TimeZoneString: Europe/Stockhom
; Note: anything
`
	want := summary(tidy) + `t.swf:7: MaxProcs is "1,024", which is not a whole number up to a million
t.swf:9: UnixStartTime is "1000000000000", which is not a time in seconds since 1970
t.swf:10: TimeZoneString is "Europe/Stockhom", which is not a time zone that this machine knows
`
	if diff := cmp.Diff(want, summary(tidy+header)); diff != "" {
		t.Error(diff)
	}
}

func TestAPreemptedJobCountsOnceAndInFull(t *testing.T) {
	const (
		whole = "1 0 5 60 2 30 -1 2 100 -1 1 ...\n"
		other = "2 7 0 5 1 -1 -1 1 -1 -1 1 ...\n"
		first = "1 0 5 10 2 5 -1 2 100 -1 2 ...\n"
		rest  = "1 -1 40 20 2 10 -1 -1 -1 -1 2 ...\n1 -1 9 30 2 15 -1 -1 -1 -1 3 ...\n"
		want  = `1 2001-01-01 00:00:00 user1 slots=2 limit=1m40s run=1m0s cpu=1m0s
2 2001-01-01 00:00:07 user1 slots=1 limit=0s run=5s cpu=5s
`
	)
	for name, text := range map[string]string{
		"parts alone":         "; Preemption: Yes\n" + first + rest + other,
		"parts and a summary": "; Preemption: Double\n" + whole + first + rest + other,
		"the summary last":    first + rest + whole + other,
		"parts far apart":     first + other + rest,
		"no last part":        first + strings.Replace(rest, "3 ...", "2 ...", 1) + other,
	} {
		if diff := cmp.Diff(want, summary(strings.ReplaceAll(text, "...", "1 -1 -1 -1 -1 -1 -1"))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzTraces(f *testing.F) {
	f.Add(tidy)
	f.Add("; Preemption: Yes\r; MaxProcs: 2\r1 0 0 5 1 -1 -1 1 9 -1 2 1 1 1 1 1 -1 -1\r" +
		"1 0 9 5 1 -1 -1 1 9 -1 3 1 1 1 1 1 -1 -1")
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := swf.Read("t.swf", strings.NewReader(text))
		if err != nil {
			return
		}
		for _, j := range trace.Jobs {
			if j.MinSlots < 1 || j.Limits.Run < 0 || j.SubmittedAt < 0 || j.Tasks[0].Run < 0 || j.Tasks[0].CPU < 0 {
				t.Errorf("it has the job %+v", j)
			}
		}
	})
}
