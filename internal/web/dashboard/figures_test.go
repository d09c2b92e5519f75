package dashboard

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

// sampled has three spans, of 10, 10 and 5 seconds.
func sampled(lines ...api.Line) figures {
	at := time.Unix(1e9, 0)
	return figures{
		Edges: []time.Time{
			at, at.Add(10 * time.Second), at.Add(20 * time.Second), at.Add(25 * time.Second),
		}, Lines: lines,
	}
}

func labelled(name, label, value string, values ...float64) api.Line {
	return api.Line{Name: name, Labels: map[string]string{label: value}, Values: values}
}

func TestTheSmallestLinesAreOneAndNothingIsLost(t *testing.T) {
	var lines []api.Line
	for i := range 12 {
		lines = append(lines, labelled("slots", "user", fmt.Sprintf("u%02d", i), float64(i), 0, 2))
	}
	f := sampled(lines...)
	got := ""
	for _, l := range f.by("slots", "user", nil) {
		got += fmt.Sprint(l.name, "=", f.total(l.values), " ")
	}
	if want := "u03=40 u04=50 u05=60 u06=70 u07=80 u08=90 u09=100 u10=110 u11=120 all others=60 "; got != want {
		t.Errorf("got %s", got)
	}
}

func TestEachOriginIsCountedByTheLineThatLeadsToIt(t *testing.T) {
	failures := map[string]float64{"": 20}
	for i := range 12 {
		failures[fmt.Sprint("zone", i)] = float64(1 + i)
	}
	var series []api.Line
	for zone, count := range failures {
		series = append(series, labelled("failed_runs_total", "zone", zone, count/10, 0, 0))
	}
	f := sampled(series...)
	lines := eventKinds[0].panel("zone").lines(f)
	if last := lines[len(lines)-1]; last.name != "all others" || inAll.of(f, last) != 1+2+3+4 {
		t.Fatalf("the last line is %+v", last)
	}
	for _, l := range lines {
		parameter := l.lead.pairs[slices.Index(l.lead.pairs, "zone")+1]
		var listed float64
		for zone, count := range failures {
			if isOrigin(parameter, zone) {
				listed += count
			}
		}
		if counted := inAll.of(f, l); listed != counted {
			t.Errorf("%s counts %v, and %s lists %v", l.name, counted, parameter, listed)
		}
	}
}

func TestPercentilesLieInTheirBuckets(t *testing.T) {
	f := sampled(labelled("wait", "le", "10", 1, 4, 0), labelled("wait", "le", "1", 8, 0, 1),
		labelled("wait", "le", "+Inf", 1, 0, 0),
		labelled("wait", "le", "8", 0, 0, 0))
	var got []string
	for _, l := range f.percentiles("wait") {
		got = append(got, fmt.Sprintf("%.3f", l.values))
	}
	if diff := cmp.Diff([]string{
		"[0.625 9.000 0.500]", "[10.000 9.800 0.900]", "[10.000 9.980 0.990]",
	}, got); diff != "" {
		t.Error(diff)
	}
	if got := quantile(0.5, []bucket{{1, 0}}); !math.IsNaN(got) {
		t.Errorf("the median of nothing is %v", got)
	}
}

func TestUtilisationIsOfTheSameSamplesAndNeverOverAll(t *testing.T) {
	// In the last span are figures such as release 0.1.0 stored when hosts had died under their jobs.
	f := sampled(api.Line{Name: "slots", Values: []float64{10, 20, 6}},
		api.Line{Name: "slots_used", Values: []float64{5, 0, 10}})
	if diff := cmp.Diff([]float64{0.5, 0, 1}, utilisationPanel.lines(f)[0].values); diff != "" {
		t.Error(diff)
	}
	if got, want := f.utilisation(), (50.0+30)/(100+200+30); got != want {
		t.Errorf("over all spans it is %v, not %v", got, want)
	}
}

func TestRunningLeavesOutTheSuspended(t *testing.T) {
	f := sampled(labelled("jobs", "state", "started", 5, 5, 5), labelled("started_jobs", "state", "suspended", 0, 2, 5))
	if diff := cmp.Diff([]float64{5, 3, 0}, workload(f)[0].values); diff != "" {
		t.Error(diff)
	}
}

func TestOneHostThatJoinsIsDrawnAsOne(t *testing.T) {
	f := sampled(labelled("joins", "zone", "a", 0, 0.1, 0.2))
	if diff := cmp.Diff([]float64{0, 1, 1}, eventKind{series: "joins"}.panel("zone").lines(f)[0].values); diff != "" {
		t.Error(diff)
	}
}

func TestANameHasOneColourInAllChartsAndSharesItInNone(t *testing.T) {
	charts := [][]line{{{name: "fixed", colour: red}}, nil}
	for i := range 9 {
		charts[0] = append(charts[0], line{name: fmt.Sprint("user", i)})
		charts[1] = append(charts[1], line{name: fmt.Sprint("user", 12-i)})
	}
	paint(charts)
	byName := map[string]colour{"fixed": red}
	for _, lines := range charts {
		taken := map[colour]bool{}
		for _, l := range lines {
			if earlier, seen := byName[l.name]; l.colour == 0 || taken[l.colour] || seen && earlier != l.colour {
				t.Errorf("%s has colour %d, in %v", l.name, l.colour, charts)
			}
			byName[l.name] = l.colour
			taken[l.colour] = true
		}
	}
}

func TestLongNamesThatDifferAtTheirEndsLookDifferent(t *testing.T) {
	long := strings.Repeat("é", 500)
	if a := clip(40, long+"_seed1"); a == clip(40, long+"_seed2") || len([]rune(a)) > 40 {
		t.Errorf("one is shown as %s", a)
	}
}

func TestNumbersAreWrittenForPeople(t *testing.T) {
	got := []string{
		amount(1234567.8), amount(-1234), amount(0.012345), brief(1500), percent(0.99949), seconds(0.0021),
		seconds(5400), seconds(math.NaN()), resource("mem", 1536),
	}
	if diff := cmp.Diff([]string{
		"1,234,568", "-1,234", "0.0123", "1.5k", "99.9%", "2.1 ms", "90 min", "–", "1.5 GB",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpans(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "1.5d": 36 * time.Hour, "2w": 336 * time.Hour, "": 0, "7": 0, "-1d": 0, "0s": 0,
		"NaNd": 0, "1e30w": 0,
	} {
		if got, err := ParseSpan(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestAReportKeepsNamesAsText(t *testing.T) {
	const tag = "<script>alert(1)</script>"
	want := map[string]string{
		tag: tag, "=1+1": "'=1+1", "  +1": "'  +1", "@SUM(A1)": "'@SUM(A1)", "-1": "'-1", "a;=1": "a;'=1",
		"\t=1": "' =1", `a,"b"`: `a,"b"`, "a=1": "a=1",
	}
	r := &Report{Cluster: tag, figures: sampled(labelled("user_slots", "user", tag, 1, 2, 3))}
	r.All.ResourceHours = map[string]float64{"vcs": 1}
	for name := range want {
		r.Projects = append(r.Projects, api.Consumption{Name: api.Text(name)})
	}
	var page, table strings.Builder
	if err := errors.Join(r.WriteHTML(&page), r.WriteCSV(&table)); err != nil {
		t.Fatal(err)
	}
	if html := page.String(); strings.Contains(html, "<script") || strings.Count(html, "&lt;script&gt;") != 5 ||
		!strings.Contains(html, "<svg") {
		t.Errorf("the name is not text in the title, the heading, the legend and the table:\n%s", html)
	}
	rows, err := csv.NewReader(strings.NewReader(table.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i, project := range r.Projects {
		if got := rows[2+i][1]; got != want[string(project.Name)] {
			t.Errorf("%q became %q", project.Name, got)
		}
	}
}
