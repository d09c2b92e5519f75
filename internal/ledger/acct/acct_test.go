package acct_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var config = &model.Config{Unit: model.MB}

// These are the pieces of one job's record, in which each version differs.
const (
	head = ` 2000 77 1001 %d 3 1000 0 0 1100 "ana" "night" "rusage[mem=100]" "done(5)" ""%s "login" "work" "" "o.%%J" "" ` +
		`"1000.77" 1 "rack1" 3 "h1" "h1" "h2" 32 60.0 "say ""hi""[1-9]%%2" """x"" y" 1.500000 0.250000 ` +
		`9 0 -1 0 0 9 0 0 0 0 -1 0 0 0 9 9 -1 "" "chip" 768 4 ""`
	lava = ` 4 2048 8192 "" ""`
	lsf5 = ` ""` + lava + ` ""`
	lsf6 = lsf5 + ` "gold" 0 "" 5 "" -1 "/design/rtl/ana" ""`
	lsf7 = lsf6 + ` "vcs" "" 600 "/nightly"`
	lsf8 = lsf7 + ` "" 1040 "" 1100 "" "why" 0`
	// The second host's use has no quotes around its name.
	used = ` 2 h1 1 0 1 0 0 h2 1 0 1 0 1 7 "x" 3600 64 1024 "select[(x) && (type == local)] rusage[mem=200.00] " "" -1 "" -1 0 ""`
	lsf9 = lsf8 + used + ` 0 0 "" 850 "/home/ana" 1 "net" 1 ""`
)

func versioned(version, tail string) string {
	return `"JOB_FINISH" "` + version + `"` + fmt.Sprintf(head, 0, "") + tail
}

var lsf10 = versioned("10.108", lsf9+` 0.000000 0.00 0.00 0.00 0.00 2 "4*h1" "4*h2" -1 0 0 0 0 1 "key" "value"`)

func describeCharge(c *model.Charge) string {
	var stretches []string
	for _, s := range c.Stretches {
		text := fmt.Sprintf("%v on %d", s.Length, s.Slots)
		if s.Suspended {
			text += " suspended"
		}
		for _, q := range s.Held {
			text += fmt.Sprintf(" %s=%v", q.Resource, q.Amount)
		}
		stretches = append(stretches, text)
	}
	return strings.Join(stretches, ", ")
}

func TestEachVersionTellsWhatItKnows(t *testing.T) {
	const (
		all  = "15m0s on 3 mem=200"
		six  = all + "; TERM_RUNLIMIT; design/rtl/ana of rtl"
		nine = "14m10s on %d mem=400, 50s on %[1]d suspended; TERM_RUNLIMIT; design/rtl/ana of rtl; vcs 1h0m0s 1048576"
	)
	for name, c := range map[string]struct{ line, want string }{
		"OpenLava": {versioned("40", lava), all + "; ;  of ;  0s 0"},
		"volclava": {`"JOB_FINISH" "21"` + fmt.Sprintf(head, 1<<30, ` "tidy"`) + lava, all + "; ;  of ;  0s 0"},
		"LSF 5":    {versioned("5.1", lsf5), all + "; ;  of ;  0s 0"},
		"LSF 6":    {versioned("6.2", lsf6), six + ";  0s 0"},
		"LSF 7":    {versioned("7.02", lsf7), six + "; vcs 0s 0"},
		"LSF 8":    {versioned("8.0", lsf8+" 0"), six + "; vcs 0s 0"},
		"LSF 9":    {versioned("9.11", lsf9), fmt.Sprintf(nine, 3)},
		"LSF 10":   {lsf10, fmt.Sprintf(nine, 8)},
		"a stream": {
			versioned("10.1", lsf7+` "" 1040  "" 0`+used+` "" 850 "/home/ana" 0 1 "3*h1" -1 0`), fmt.Sprintf(nine, 3),
		},
	} {
		r, err := acct.Parse(c.line, config)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		j, charge := r.Job, &r.Charge
		common := fmt.Sprintln(r.Run.ID, j.User, j.Queue, j.Project, j.Name, *j.Array, j.Command, j.MinSlots,
			j.MaxSlots, j.Dependency.Text, j.Request.Hosts, acct.Parts(&r.Run), charge.Wait, charge.CPU, r.Exit.Code,
			r.Exit.At.Std().Unix(), r.Run.Usage.MaxMemory, j.Imported)
		if want := `77.4.1 ana night chip say "hi" {[1-9]%2 2 0 0} "x" y 3 4 done(5) rack1 [{h1 2 []} {h2 1 []}] ` +
			"1m40s 1.75s 3 2000 2097152 true\n"; common != want {
			t.Errorf("%s has\n%swant\n%s", name, common, want)
		}
		if got := fmt.Sprintf("%s; %v; %s of %s; %s %v %d", describeCharge(charge), r.Exit.Reason, charge.Account.Share,
			charge.Account.Group, j.More().Application, j.Limits.Run, r.Run.Usage.AverageMemory); got != c.want {
			t.Errorf("%s has\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestReservationsGoByTheirScopeAndDuration(t *testing.T) {
	perSlot := &model.Config{Unit: 1024 * model.MB, ReservePerSlot: true}
	for _, c := range []struct {
		requirement string
		config      *model.Config
		want        string
	}{
		{"rusage[mem=10:vcs=2]", config, "5m0s on 3 mem=20 vcs=2"},
		{"rusage[mem=1:vcs=2/job]", perSlot, "5m0s on 3 mem=3072 vcs=2"},
		{"rusage[mem=1GB/task, ngpus_physical=2.00, tmp=5]", config, "5m0s on 3 mem=3072 ngpus=4"},
		{"cu[maxcus=1] rusage[] rusage[vcs=9.00:duration=1m:decay=0, mem=5]", config,
			"1m0s on 3 vcs=9 mem=10, 4m0s on 3 mem=10"},
		{"rusage[a=1 || b=1]", config, "5m0s on 3, in doubt"},
		{"1*{rusage[mem=1]} + 2*{rusage[mem=2]}", config, "5m0s on 3, in doubt"},
		{"rusage[mem=(1 2):duration=(1 2)]", config, "5m0s on 3, in doubt"},
	} {
		job := accttest.Job{ID: 1, Submit: 10, Start: 20, End: 320, Hosts: "2*h1 h2", Requirement: c.requirement}
		r, err := acct.Parse(job.Line(), c.config)
		got := describeCharge(&r.Charge)
		if r.Doubt != nil {
			got += ", in doubt"
		}
		if got != c.want || err != nil {
			t.Errorf("%s gives %s (%v), want %s", c.requirement, got, err, c.want)
		}
	}
}

func TestEndsKeepTheirMeaning(t *testing.T) {
	ran := accttest.Job{ID: 1, Submit: 10, Start: 20, End: 30}
	with := func(old, new string) string { return strings.Replace(ran.Line(), old, new, 1) }
	failed := func(status string) string {
		return strings.Replace(with(" 64 60.0", " 32 60.0"), `"chip" 0`, `"chip" `+status, 1)
	}
	for line, want := range map[string]string{
		ran.Line():                     `true 0 "" "" 0 []`,
		with(`"chip" 0`, `"chip" 512`): `true 2 "" "" 0 []`,
		with(" 64 60.0", " 192 60.0"):  `true 0 "" "" 0 []`,
		failed("139"):                  `false 139 "" "" 0 []`,
		failed("0"):                    `false -1 "" "" 0 []`,

		accttest.Job{ID: 1, Submit: 10, Start: 20, End: 30, Code: 130, Term: 10}.Line(): `false 130 "TERM_REQUEUE_OWNER" "" 1 []`,
		accttest.Job{ID: 1, Submit: 10, Start: 20, End: 30, Code: 130, Term: 20}.Line(): `false 130 "" "TERM_SWAP" 0 []`,
		accttest.Job{ID: 1, Submit: 10, End: 30, Term: 14}.Line():                       `false -1 "TERM_OWNER" "" 0 [0]`,

		accttest.Job{ID: 1, Index: -1, Submit: 10, End: 30, Term: 15, Ranges: "2 1 5 2 8 9 1"}.Line(): `false -1 "TERM_ADMIN" "" 0 [1 3 5 8 9]`,
	} {
		r, err := acct.Parse(line, config)
		got := fmt.Sprintf("%t %d %q %q %d %v", r.Exit.Succeeded(), r.Exit.Code, r.Exit.Reason, r.Exit.Detail, r.Sequel,
			slices.Collect(r.Unstarted.All()))
		if got != want || err != nil || r.Charge.HasRun != r.Unstarted.Empty() {
			t.Errorf("%s\nhas %s (%v), want %s", line, got, err, want)
		}
	}
}

func TestAFaultIsNamed(t *testing.T) {
	with := func(old, new string) string { return strings.Replace(lsf10, old, new, 1) }
	var exact strings.Builder
	own := model.Outcome{
		Job:       &model.Job{ID: 1, User: "ana", SubmittedAt: model.Time(time.Hour + 1)},
		Unstarted: model.Indices(0), Exit: model.Exit{At: model.Time(2 * time.Hour), Code: model.NoExitCode},
		Charge: model.Charge{Account: model.Account{Queue: "q"}},
	}
	must(0, acct.NewWriter(&exact).Write(&own))
	edited := func(old, new string) string { return strings.Replace(strings.TrimSpace(exact.String()), old, new, 1) }
	ranges := func(ranges string) string {
		return accttest.Job{ID: 1, Index: -1, Submit: 1, End: 2, Term: 14, Ranges: ranges}.Line()
	}
	for _, c := range [][2]string{
		{"hello", `it begins with "hello"`},
		{`"JOB_FINISH "10.1" 5`, `it begins with`},
		{lsf10[:70], "the line ends within its resReq"},
		{versioned("10.1", lsf8), "the line ends before its numHostRusage"},
		{lsf10[:len(lsf10)-8] + " " + lsf10, "it runs into another record"},
		{with(" 77 ", " 7x "), `jobId is "7x"`},
		{with(" 77 ", ` "77" `), `jobId is the text "77"`},
		{with(`"night"`, "night"), `queue is "night", where a text in quotes belongs`},
		{with(`"night"`, `"ni"ght"`), "queue has a quote that is not doubled"},
		{with(`"ana"`, `""`), "names no user"},
		{with(" 2000 ", " 99999999999 "), `eventTime is "99999999999"`},
		{with(" 1100 ", " 2001 "), "the job ends before it starts"},
		{with(" 1000 ", " 9000 "), "the job ends before it is submitted"},
		{with(` 3 "h1"`, ` 2000000000 "h1"`), `numExHosts is "2000000000"`},
		{with(` 3 "h1"`, ` 4 "h1"`), `execHosts is "32"`},
		{with(`"h2" 32`, `"999999*h2" 32`), "its slots are over the limit"},
		{with(`"h2" 32`, `"x*h2" 32`), `"x*h2" is not a host`},
		{with(`"h2" 32`, `"h2" 4`), "jStatus is 4"},
		{with("1.500000", "NaN"), `ru_utime is "NaN"`},
		{with("1.500000", "1e30"), "its CPU time is over the limit"},
		{with("why", strings.Repeat("y", 1<<20)), "the line is over the limit of 1 MB"},
		{ranges("0"), "ranges of indices are missing"},
		{ranges("1 1 2000000000 1"), "have over 1000000"},
		{ranges("1 5 1 1"), "indexRangeEnd"},
		{edited("code=-1", "code=-2"), `in additionalInfo, code is "-2"`},
		{edited("code=-1", "code=-1 more=1"), "is not as this version of Scoria writes it"},
		{edited("scoria=1", "scoria=12"), "is not as this version of Scoria writes it"},
		{edited(" 7200 ", " 7300 "), "contradicts the other fields"},
		{edited("code=-1", "code=-1 had=5/1"), "contradicts the other fields"},
	} {
		if _, err := acct.Parse(c[0], config); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.300s\ngives %v, want %s", c[0], err, c[1])
		}
	}
	for _, line := range []string{`"JOB_RESIZE" "10.1" 5 1`, `"JOB_FINISH2" "10.1" 5 1`, "#80"} {
		if _, err := acct.Parse(line, config); !errors.Is(err, acct.ErrOtherRecord) {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestACutLineIsRefusedOrWhole(t *testing.T) {
	line := versioned("10.1", lsf9+` 0.000000 0.00 0.00 0.00 0.00 1 "3*h1" -1 0 0 0 0 0`)
	whole := must(acct.Parse(line, config))
	for length := range len(line) {
		if r, err := acct.Parse(line[:length], config); err == nil && differences(&whole.Outcome, &r.Outcome) != "" {
			t.Errorf("%s is read as another", line[:length])
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(lsf10)
	f.Add(versioned("40", lava))
	f.Add(accttest.Job{ID: 1, Index: -1, Submit: 10, End: 30, Term: 15, Ranges: "1 1 5 2"}.Line())
	f.Add(linesOf(attributed(must(acct.Parse(lsf10, config))))[0])
	f.Fuzz(func(t *testing.T, line string) {
		r, err := acct.Parse(line, config)
		if err != nil || r.Unstarted.Len() > 10 || len(line) > 4096 {
			return
		}
		from, to := r.Extent()
		if from <= 0 || to < from || r.Charge.CPU < 0 || r.Charge.Wait < 0 || r.Job.MinSlots < 1 {
			t.Fatalf("it has %+v", r)
		}
		for _, again := range linesOf(attributed(r)) {
			if _, err := acct.Parse(again, config); err != nil && len(again) < 1<<20 {
				t.Errorf("it is written as %s: %v", again, err)
			}
		}
	})
}

func attributed(r acct.Record) *model.Outcome {
	r.Charge.Account.Queue = r.Job.Queue
	return &r.Outcome
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
