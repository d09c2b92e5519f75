package acctlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/sim/acctlog"
)

type everybody struct{ conf.Directory }

func (everybody) IsUser(string) (bool, error)                 { return true, nil }
func (everybody) GroupMembers(string) ([]string, bool, error) { return nil, false, nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// replay tells each user's mean wait, real and replayed, then the slots, and what was not as in the log.
func replay(t *testing.T, files map[string]string, jobs []accttest.Job) []string {
	const origin = 1_900_000_000
	dir := t.TempDir()
	for name, text := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	source := must(conf.Open(dir))
	reader := acctlog.NewReader("log", source.Parse(time.Now(), everybody{}).Config)
	for _, j := range jobs {
		j.Submit += origin
		j.End += origin
		if j.Start != 0 {
			j.Start += origin
		}
		must(0, reader.Add(acct.Line{Text: j.Line()}))
	}
	w := must(reader.Workload(nil))
	result := must(sim.Replay(t.Context(), w, sim.Setup{Source: source, Directory: everybody{}}))
	var waits []string
	for _, u := range sim.CompareWithReal(result).Users {
		waits = append(waits, fmt.Sprintf("%s %v>%v", u.Name, u.Real.Mean, u.Replayed.Mean))
	}
	told := []string{strings.Join(waits, ", "), fmt.Sprint(result.Slots, " slots")}
	for _, causes := range [][]sim.Cause{w.LeftOut.List(), w.Adjusted.List(), result.WhyNotRun} {
		for _, c := range causes {
			told = append(told, fmt.Sprintf("%d %v %.20s", c.Jobs, c.Examples, c.Text))
		}
	}
	return told
}

func TestLogsAreReplayed(t *testing.T) {
	licensed := []accttest.Job{
		{ID: 1, User: "a", Start: 5, End: 105, Requirement: "rusage[vcs=1]"},
		{ID: 2, User: "b", Start: 110, End: 210, Requirement: "rusage[vcs=1]", Hosts: "h2"},
	}
	for name, c := range map[string]struct {
		files map[string]string
		jobs  []accttest.Job
		want  []string
	}{
		"hosts have their peak, though files overlap": {
			jobs: []accttest.Job{
				{ID: 1, User: "a", Start: 30, End: 130, Hosts: "h1 h1"},
				{ID: 1, User: "a", Start: 30, End: 130, Hosts: "h1 h1"},
				{ID: 2, User: "b", Start: 130, End: 230},
			},
			want: []string{"a 30>0, b 130>100", "2 slots"},
		},
		"MXJ counts, of idle hosts too": {
			files: map[string]string{"lsb.hosts": "Begin Host\nHOST_NAME MXJ\nh1 4\nh9 2\nX86_64 7\nEnd Host\n"},
			jobs:  []accttest.Job{{ID: 1, User: "a", Start: 30, End: 130}},
			want:  []string{"a 30>0", "6 slots"},
		},
		"a licence has its peak": {jobs: licensed, want: []string{"a 5>0, b 110>100", "2 slots"}},
		"so has one that an elim tells": {
			files: map[string]string{
				"lsf.shared": "Begin Resource\nRESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION\n" +
					"vcs Numeric 30 N (licences)\nEnd Resource\n",
				"lsf.cluster.c": "Begin ResourceMap\nRESOURCENAME LOCATION\nvcs ([all])\nEnd ResourceMap\n",
			},
			jobs: licensed, want: []string{"a 5>0, b 110>100", "2 slots"},
		},
		"dependencies hold across a wrap of ids": {
			jobs: []accttest.Job{
				{ID: 999_999, User: "a", Name: "make", Start: 10, End: 110},
				{ID: 1, User: "b", Submit: 1, Start: 151, End: 161, Dependency: "done(999999)", Hosts: "h2"},
				{ID: 2, User: "a", Submit: 2, Start: 202, End: 212, Dependency: `done("ma*")`, Hosts: "h3"},
				{ID: 3, User: "c", Submit: 3, Start: 303, End: 313, Dependency: "done(77)"},
			},
			want: []string{"a 105>49, b 150>99, c 300>300", "3 slots", "1 [job 3] Its dependency canno"},
		},
		"an array keeps its limit, and a requeued element its first start": {
			jobs: []accttest.Job{
				{ID: 1, Index: 1, Name: "x[1-4]%1", Start: 10, End: 20, Term: accttest.TermRequeueOwner},
				{ID: 1, Index: 1, Name: "x[1-4]%1", Submit: 20, Start: 30, End: 90, Suspended: 20},
				{ID: 1, Index: 2, Name: "x[1-4]%1", Start: 90, End: 100, Hosts: "h2"},
				{ID: 1, Index: -1, Name: "x[1-4]%1", End: 100, Term: accttest.TermOwner, Ranges: "1 3 4 1"},
				{ID: 2, User: "b", Queue: "gone", Start: 1, End: 2},
			},
			want: []string{
				"ana 50>20", "2 slots", "2 [job 1] It was killed while ", "1 [job 1] It ran more than onc",
				"1 [job 2] Refused: gone: No su",
			},
		},
	} {
		if diff := cmp.Diff(c.want, replay(t, c.files, c.jobs)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
