package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/bench/storm"
	"github.com/scoria-sched/scoria/bench/unlike"
)

// How fast it went is for BENCHMARKS.md.
func TestASmallStormRunsEveryJobOnce(t *testing.T) {
	for _, variant := range []string{
		"--seed=2", "--shares", "--jitter", "--single", "--chaos", "--flood", "--watch", "--chaos --masters 3",
		"--regress", "--mixed", "--peak", "--sync-delay 5ms", "--shares --forecast",
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			const jobs = 4000
			s := newSite(t)
			s.output("TMPDIR=$WORK scoria bench storm --jobs 4000 --hosts 8 --speedup 1000 --json result --trace " +
				"trace --report report " + variant)
			var result storm.Result
			must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
			if result.Jobs != jobs || result.Started != jobs || result.Lost != 0 || result.Repeated != 0 ||
				result.Slots != 800 {
				t.Errorf("got %+v", result)
			}
			if kills := len(result.Recoveries); (kills > 0) != strings.HasPrefix(variant, "--chaos") ||
				(result.FloodEntries > 0) != (variant == "--flood") {
				t.Errorf("the master was killed %d times, and listed %d entries to a flood", kills, result.FloodEntries)
			}
			if watched := result.Pages["/"].Count > 0; watched != (variant == "--watch") ||
				!strings.Contains(s.output("cat report"), "<b>4,000</b>") {
				t.Errorf("the pages were %v, and the report is\n%s", result.Pages, s.output("cat report"))
			}
			for _, fragment := range []string{"/jobs/ID/forecast", "/jobs/RUN/output"} {
				if fetched := result.Pages[fragment].Count > 0; fetched != (variant == "--watch") {
					t.Errorf("%s is not as it should be among %v", fragment, result.Pages)
				}
			}
			if size := result.LargestRefresh.Bytes; (size > 0) != (variant == "--watch") || size > 200_000 {
				t.Errorf("the largest refresh was %+v", result.LargestRefresh)
			}
			if f := result.Forecasts; (f != nil && f.Age.Count > 0) != strings.HasSuffix(variant, "--forecast") {
				t.Errorf("the forecasts were %+v", f)
			}
			header, rows, _ := strings.Cut(s.output("cat trace"), "\n")
			elements := map[[2]string]bool{}
			for row := range strings.Lines(rows) {
				elements[[2]string(strings.Split(row, ","))] = true
			}
			if header != "job,index,user,queue,host,start_ns,run_ns,slots" || len(elements) != jobs ||
				strings.Count(rows, "\n") != jobs {
				t.Errorf("the trace has %d elements under %q", len(elements), header)
			}
			if left := s.glob("scoria-storm-*"); len(left) > 0 {
				t.Errorf("the storm left %v behind", left)
			}
		})
	}
}

// The benchmark itself fails unless all jobs wait after each restart.
func TestAnOwnEnvironmentIsWrittenAsItsDifferences(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.output("TMPDIR=$WORK scoria bench unlike --jobs 20000 --json result")
	var result unlike.Result
	must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
	if result.Like.Written == 0 {
		t.Skip("this file system does not count what is written")
	}
	if result.Unlike.Written > result.Like.Written+2000 {
		t.Errorf("jobs with 7 KB of variables each cost %+v", result)
	}
}
