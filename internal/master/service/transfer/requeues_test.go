package transfer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// bacct sums up its answer.
func (s *site) bacct() (summary string) {
	everybody := api.AccountingQuery{JobFilter: api.JobFilter{User: api.AllUsers}}
	must(0, s.listing.Account(s.t.Context(), admin, everybody, func(e api.AccountingEntry) error {
		if a := e.Summary; a != nil {
			summary = fmt.Sprintf("%d done, %d exited, %d never, %.0f CPU-s, ran %.0f, waited %.0f, turnaround %.0f",
				a.Done, a.Exited, a.NeverStarted, a.CPU.Total, a.Ran.Total, a.Wait.Total, a.Turnaround.Total)
		}
		return nil
	}))
	return summary
}

// orders yields each way to import the records: in any order, and cut into files anywhere.
func orders(records []accttest.Job) (all [][][]accttest.Job) {
	if len(records) == 1 {
		return [][][]accttest.Job{{records}}
	}
	for i := range records {
		first := records[i : i+1 : i+1]
		for _, rest := range orders(slices.Concat(records[:i], records[i+1:])) {
			apart := append([][]accttest.Job{first}, rest...)
			together := append([][]accttest.Job{append(first, rest[0]...)}, rest[1:]...)
			all = append(all, apart, together)
		}
	}
	return all
}

var twiceAnew = []accttest.Job{
	{ID: 1, Start: 10, End: 100, Code: 130, Term: requeue, CPU: 1},
	{ID: 1, Submit: 101, Start: 200, End: 300, Code: 130, Term: requeue, CPU: 2},
	{ID: 1, Submit: 301, Start: 400, End: 500, CPU: 4},
}

func TestARequeuedJobCountsOnceInAnyOrder(t *testing.T) {
	for name, c := range map[string]struct {
		log                []accttest.Job
		usage, bacct, jobs string
	}{
		"by its exit code, and rerun when done": {
			log: []accttest.Job{
				{ID: 1, Start: 10, End: 100, Code: 99, CPU: 1},
				{ID: 1, Start: 200, End: 300, CPU: 2},
				{ID: 1, Start: 400, End: 500, Code: 1, CPU: 4},
			},
			usage: "0 done, 1 exited, 0 never, 1 started, 3 runs, 290+0 slot-s, 7 CPU-s, waits 10s to 10s",
			bacct: "0 done, 1 exited, 0 never, 7 CPU-s, ran 290, waited 10, turnaround 500", jobs: "1:0/1",
		},
		"by its owner, and submitted anew": {
			log: []accttest.Job{
				{ID: 1, Start: 10, End: 100, Code: 130, Term: requeue, CPU: 1},
				{ID: 1, Submit: 101, Start: 200, End: 300, Code: 99, CPU: 2},
			},
			usage: "0 done, 1 exited, 0 never, 1 started, 2 runs, 190+0 slot-s, 3 CPU-s, waits 10s to 10s",
			bacct: "0 done, 1 exited, 0 never, 3 CPU-s, ran 190, waited 10, turnaround 300", jobs: "1:0/1",
		},
		"twice, and submitted anew each time": {
			log:   twiceAnew,
			usage: "1 done, 0 exited, 0 never, 1 started, 3 runs, 290+0 slot-s, 7 CPU-s, waits 10s to 10s",
			bacct: "1 done, 0 exited, 0 never, 7 CPU-s, ran 290, waited 10, turnaround 500", jobs: "1:1/0",
		},
		"in an array, and submitted anew each time": {
			log: []accttest.Job{
				{ID: 1, Index: 1, Name: "a[1-9000]", Start: 10, End: 100, Code: 130, Term: requeue, CPU: 1},
				{
					ID: 1, Index: 1, Name: "a[1-9000]", Submit: 101, Start: 200, End: 300, Code: 130, Term: requeue,
					CPU: 2,
				},
				{ID: 1, Index: 1, Name: "a[1-9000]", Submit: 301, Start: 400, End: 500, CPU: 4},
				{ID: 1, Index: 9000, Name: "a[1-9000]", Start: 10, End: 50, CPU: 8},
			},
			usage: "2 done, 0 exited, 0 never, 2 started, 4 runs, 330+0 slot-s, 15 CPU-s, waits 10s to 10s",
			bacct: "2 done, 0 exited, 0 never, 15 CPU-s, ran 330, waited 20, turnaround 550", jobs: "1:2/0",
		},
		"in an array, with a record missing": {
			log: []accttest.Job{
				{ID: 1, Index: 2, Name: "a[1-9000]", Start: 10, End: 50, CPU: 1},
				{ID: 1, Index: 9000, Name: "a[1-9000]", Start: 10, End: 600, Code: 130, Term: requeue, CPU: 2},
				{ID: 1, Index: 1, Name: "a[1-9000]", Submit: 301, Start: 400, End: 800, Term: requeue, CPU: 4},
				{ID: 1, Index: 1, Name: "a[1-9000]", Submit: 801, Start: 900, End: 1000, CPU: 8},
			},
			usage: "2 done, 0 exited, 0 never, 3 started, 4 runs, 1130+0 slot-s, 15 CPU-s, waits 10s to 1m39s",
			bacct: "2 done, 0 exited, 0 never, 13 CPU-s, ran 540, waited 109, turnaround 749", jobs: "1:2/0",
		},
		"in an array, with a record of the last element missing": {
			log: []accttest.Job{
				{ID: 1, Index: 9000, Name: "a[1-9000]", Start: 10, End: 50, CPU: 1},
				{ID: 1, Index: 5000, Name: "a[1-9000]", Start: 10, End: 400, CPU: 2},
				{ID: 1, Index: 1, Name: "a[1-9000]", Submit: 301, Start: 400, End: 600, CPU: 4},
			},
			usage: "3 done, 0 exited, 0 never, 3 started, 3 runs, 630+0 slot-s, 7 CPU-s, waits 10s to 1m39s",
			bacct: "3 done, 0 exited, 0 never, 7 CPU-s, ran 630, waited 119, turnaround 749", jobs: "1:3/0",
		},
		"and killed in that second": {
			log:   []accttest.Job{{ID: 1, Start: 10, End: 100, Code: 99, CPU: 1}, {ID: 1, End: 100, Term: kill}},
			usage: "0 done, 1 exited, 0 never, 1 started, 1 runs, 90+0 slot-s, 1 CPU-s, waits 10s to 10s",
			bacct: "0 done, 1 exited, 0 never, 1 CPU-s, ran 90, waited 10, turnaround 100", jobs: "1:0/1",
		},
		"twice in one second": {
			log:   []accttest.Job{{ID: 1, Start: 10, End: 10, Code: 99}, {ID: 1, Start: 10, End: 10}},
			usage: "1 done, 0 exited, 0 never, 1 started, 2 runs, 0+0 slot-s, 0 CPU-s, waits 10s to 10s",
			bacct: "1 done, 0 exited, 0 never, 0 CPU-s, ran 0, waited 10, turnaround 10", jobs: "1:1/0",
		},
		"in a large array that was killed": {
			log: []accttest.Job{
				{ID: 1, Index: 2, Name: "a[1-20000]", Start: 10, End: 100, Code: 99, CPU: 1},
				{ID: 1, Index: -1, Name: "a[1-20000]", End: 150, Term: kill, Ranges: "1 1 20000 1"},
				{ID: 1, Index: 15000, Name: "a[1-20000]", Start: 200, End: 300, CPU: 2},
			},
			usage: "1 done, 1 exited, 19998 never, 2 started, 2 runs, 190+0 slot-s, 3 CPU-s, waits 10s to 3m20s",
			bacct: "1 done, 1 exited, 19998 never, 3 CPU-s, ran 190, waited 210, turnaround 450", jobs: "1:1/19999",
		},
		"and its id soon used again": {
			log: []accttest.Job{
				{ID: 1, Start: 10, End: 100, Code: 99, CPU: 1},
				{ID: 1, Start: 101, End: 110, CPU: 2},
				{ID: 1, Submit: 120, Start: 130, End: 140, CPU: 4},
			},
			usage: "2 done, 0 exited, 0 never, 2 started, 3 runs, 109+0 slot-s, 7 CPU-s, waits 10s to 10s",
			bacct: "2 done, 0 exited, 0 never, 7 CPU-s, ran 109, waited 20, turnaround 130",
			jobs:  "1:1/0 1000000000001:1/0",
		},
	} {
		for _, files := range orders(c.log) {
			t.Run(name, func(t *testing.T) {
				t.Log(files)
				s := newSite(t)
				for _, file := range files {
					s.bring(file...)
				}
				expect(t, "known", s.bring(c.log...).Known, len(c.log))
				expect(t, "usage", sumUp(s.usage()), c.usage)
				expect(t, "bacct", s.bacct(), c.bacct)
				expect(t, "jobs", s.pages(50), c.jobs)
			})
		}
	}
}

// history has all that is stored of jobs 1 and 2, an element to a line.
func (s *site) history() (lines []string) {
	add := func(o *model.Outcome) error {
		for index := range service.ElementsOf(o).All() {
			var notes strings.Builder
			for _, note := range slices.Concat(o.Notes, o.Run.Notes) {
				fmt.Fprint(&notes, note.Kind, note.At)
			}
			lines = append(lines, fmt.Sprint(o.Job.ID, index, o.Run.ID.Attempt, o.LastAttempt, o.Sequel, o.Superseded,
				o.Job.SubmittedAt, o.Exit, o.Charge, notes.String()))
		}
		return nil
	}
	for id := model.JobID(1); id <= 2; id++ {
		must(0, s.core.AllOutcomes(model.Target{Job: id}, add))
		must(0, s.store.Interim(id, 0, 3, add))
	}
	slices.Sort(lines)
	return lines
}

func TestRandomLogsComeToTheSameInAnyOrder(outer *testing.T) {
	seeded.Check(outer, func(t *rapid.T) {
		var log []accttest.Job
		ended := map[[2]int64]bool{}
		submitted := map[[2]int64]int64{}
		for i := range rapid.Int64Range(2, 12).Draw(t, "records") {
			j := accttest.Job{ID: rapid.Int64Range(1, 2).Draw(t, "id"), Start: 100*i + 10, End: 100*i + 50, CPU: 3}
			if j.ID == 2 {
				j.Index, j.Name = rapid.Int64Range(1, 3).Draw(t, "index"), "a[1-3]"
			}
			switch rapid.SampledFrom([]string{"done", "exit", "requeue", "kill", "kill all"}).Draw(t, "end") {
			case "exit":
				j.Code = 99
			case "requeue":
				j.Code, j.Term = 130, requeue
			case "kill":
				j.Start, j.CPU, j.Term = 0, 0, kill
			case "kill all":
				j = accttest.Job{ID: 2, Index: -1, Name: "a[1-3]", End: j.End, Term: kill, Ranges: "1 1 3 1"}
				ended[[2]int64{2, 1}], ended[[2]int64{2, 2}], ended[[2]int64{2, 3}] = true, true, true
			}
			element := [2]int64{j.ID, j.Index}
			j.Submit = submitted[element]
			if j.Term == requeue && rapid.Bool().Draw(t, "anew") {
				submitted[element] = j.End + 1
			}
			if j.Term != requeue && j.Index >= 0 {
				ended[element] = true
			}
			log = append(log, j)
		}
		whole, shuffled := newSite(outer), newSite(outer)
		whole.bring(log...)
		size := rapid.IntRange(1, 4).Draw(t, "file size")
		for file := range slices.Chunk(rapid.Permutation(log).Draw(t, "order"), size) {
			shuffled.bring(file...)
		}
		if known := shuffled.bring(log...).Known; known != len(log) {
			t.Fatalf("%d of %d records are known", known, len(log))
		} else if all := whole.usage().All; all.Jobs+all.NeverStarted != len(ended) {
			t.Fatalf("%d elements ended, but the report has %s", len(ended), sumUp(whole.usage()))
		}
		figures := func(s *site) []any { return []any{s.usage(), s.bacct(), s.pages(50), s.history()} }
		if diff := cmp.Diff(figures(whole), figures(shuffled)); diff != "" {
			t.Fatalf("(-whole +shuffled):\n%s", diff)
		}
	})
}

func TestAnEndThatWasExportedGivesWayToALaterOne(t *testing.T) {
	old, fresh := newSite(t), newSite(t)
	for _, j := range []accttest.Job{{ID: 1, Start: 10, End: 100}, {ID: 1, Start: 200, End: 300, Code: 1}} {
		old.bring(j)
		expect(t, "imported", fresh.send(old.export(after(0), time.Now())).Imported, 1)
	}
	expect(t, "usage", sumUp(fresh.usage()),
		"0 done, 1 exited, 0 never, 1 started, 2 runs, 190+0 slot-s, 0 CPU-s, waits 10s to 10s")
}

func TestFairshareTakesInARestatedRunOnce(t *testing.T) {
	for _, files := range orders(twiceAnew) {
		s := newSite(t)
		for _, file := range files {
			s.bring(file...)
		}
		expect(t, fmt.Sprint("CPU seconds of ", files), s.importedCPU(), 7)
	}
}

func (s *site) importedCPU() (cpu float64) {
	for _, round := range s.released() {
		for _, r := range round.Records {
			if usage, is := r.Event.(model.UsageImported); is {
				cpu += usage.CPUSeconds
			}
		}
	}
	return cpu
}

func TestAnEndTellsOfEachEarlierRunOnce(t *testing.T) {
	s := newSite(t)
	s.bring(accttest.Job{ID: 1, Start: 400, End: 500})
	s.bring(accttest.Job{ID: 1, Start: 200, End: 300, Code: 130, Term: requeue})
	s.bring(accttest.Job{ID: 1, Start: 10, End: 100, Code: 99})
	var details []string
	must(0, s.core.Outcomes(model.Target{Job: 1}, func(o *model.Outcome) error {
		for _, note := range o.Run.Notes {
			details = append(details, note.Detail)
		}
		return nil
	}))
	expect(t, "notes", strings.Join(details, ", "), "h1, exit code 99, h1, TERM_REQUEUE_OWNER")
}
