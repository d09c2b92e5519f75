package transfer_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/internal/master/service/transfer"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestTheIDOfAMergedJobIsNotUsedAgain(t *testing.T) {
	s := newSite(t)
	s.bring(twiceAnew[0])
	s.bring(twiceAnew[2])
	expect(t, "apart", s.pages(50), "1000000000001:1/0")
	merged := []api.Renumbering{{From: api.JobID(model.Lap + 1), To: 1}}
	expect(t, "merges", cmp.Diff(s.bring(twiceAnew[1]).Merged, merged), "")
	s.bring(accttest.Job{ID: 1, Submit: 1000, Start: 1010, End: 1100, Code: 1})
	expect(t, "merged", s.pages(50), "1:1/0 2000000000001:0/1")
	expect(t, "what is left", s.standing(model.Lap+1), "")
}

func TestAJobThatIsMergedAtOnceIsNotToldAsRenumbered(t *testing.T) {
	result := newSite(t).bring(twiceAnew[0], twiceAnew[2], twiceAnew[1])
	expect(t, "renumbered", len(result.Renumbered), 0)
}

func TestAnElementThatWasRequeuedLastLengthensItsArraysLife(t *testing.T) {
	const name = "a[1-9000]"
	s := newSite(t)
	s.bring(accttest.Job{ID: 1, Index: 2, Name: name, Start: 10, End: 50},
		accttest.Job{ID: 1, Index: 9000, Name: name, Start: 10, End: 600, Code: 130, Term: requeue})
	s.bring(accttest.Job{ID: 1, Index: 1, Name: name, Submit: 301, Start: 400, End: 500})
	expect(t, "jobs", s.pages(50), "1:2/0")
}

// largeParts are the end of an array, its beginning with most elements, and the record between them.
var largeParts = [][]accttest.Job{
	{{ID: 1, Index: 1, Name: "a[1-20000]", Submit: 301, Start: 400, End: 500}},
	{
		{ID: 1, Index: 1, Name: "a[1-20000]", Start: 10, End: 100, Code: 130, Term: requeue},
		{ID: 1, Index: 20000, Name: "a[1-20000]", Start: 10, End: 20},
		{ID: 1, Index: -1, Name: "a[1-20000]", End: 50, Term: kill, Ranges: "1 2 19999 1"},
	},
	{{ID: 1, Index: 1, Name: "a[1-20000]", Submit: 101, Start: 200, End: 300, Code: 130, Term: requeue}},
}

const largeUsage = "2 done, 0 exited, 19998 never, 2 started, 4 runs, 300+0 slot-s, 0 CPU-s, waits 10s to 10s"

func TestALargeArrayIsMergedInSeveralRounds(t *testing.T) {
	s := newSite(t)
	for _, file := range largeParts {
		s.bring(file...)
	}
	expect(t, "usage", sumUp(s.usage()), largeUsage)
	expect(t, "jobs", s.pages(50), "1:2/19998")
	for _, round := range s.released() {
		for _, past := range round.Imports {
			elements := 0
			for _, o := range past.Merged {
				elements += o.Unstarted.Len()
			}
			if elements > 5000 {
				t.Errorf("one round merges %d elements", elements)
			}
		}
	}
}

// newSiteAmidAMerge has had the merge of largeParts cut short.
func newSiteAmidAMerge(t *testing.T) *site {
	s := newSite(t)
	s.bring(largeParts[0]...)
	s.bring(largeParts[1]...)
	s.store.failsFrom = 10_000
	_, err := transfer.New(s.core, s.store).Import(t.Context(), admin, api.Import{Lines: linesOf(largeParts[2]...)})
	if !errors.Is(err, errUnreadable) {
		t.Fatalf("got %v", err)
	}
	s.store.failsFrom = 0
	if jobs := s.pages(50); jobs == "1:1/0 1000000000001:1/19998" || jobs == "1:2/19998" {
		t.Fatalf("it was not cut short midway: the jobs are %s", jobs)
	}
	return s
}

func TestAMergeThatWasCutShortIsFinishedByTheNextImport(t *testing.T) {
	s := newSiteAmidAMerge(t)
	expect(t, "merges", len(s.bring(largeParts[2]...).Merged), 1)
	expect(t, "usage", sumUp(s.usage()), largeUsage)
	expect(t, "jobs", s.pages(50), "1:2/19998")
}

func TestAMergeThatWasCutShortIsFinishedBetweenImports(t *testing.T) {
	s := newSiteAmidAMerge(t)
	must(0, transfer.New(s.core, s.store).BetweenImports(t.Context(), func() error {
		expect(t, "jobs", s.pages(50), "1:2/19998")
		return nil
	}))
	expect(t, "merges", len(s.bring(largeParts[2]...).Merged), 0)
	expect(t, "usage", sumUp(s.usage()), largeUsage)
}

func TestTheOldElementsOfAMergeDoNotTakeTheRestWithThem(t *testing.T) {
	const name = "a[1-20000]"
	s := newSite(t)
	s.bring(accttest.Job{ID: 1, Index: 1, Name: name, Submit: 5301, Start: 5400, End: 5500})
	s.bring(
		accttest.Job{ID: 1, Index: -1, Name: name, End: 50, Term: kill, Ranges: "1 2 15000 1"},
		accttest.Job{ID: 1, Index: -1, Name: name, End: 5000, Term: kill, Ranges: "1 15001 20000 1"},
		accttest.Job{ID: 1, Index: 1, Name: name, Start: 10, End: 5100, Code: 130, Term: requeue})
	link := accttest.Job{ID: 1, Index: 1, Name: name, Submit: 5101, Start: 5200, End: 5300, Term: requeue}
	s.store.failsFrom = 4000
	_, err := transfer.New(s.core, s.store).Import(t.Context(), admin, api.Import{Lines: linesOf(link)})
	if !errors.Is(err, errUnreadable) {
		t.Fatalf("got %v", err)
	}
	s.store.failsFrom = 0
	must(0, s.store.Prune(model.TimeOf(after(1000)), noneIsLive))
	s.bring(link)
	expect(t, "jobs", s.pages(50), "1:1/19999")
}

func TestAMergeOfLongCommandsTakesSmallRounds(t *testing.T) {
	const size, name = 200, "a[1-200]"
	for kind, directory := range map[string]func(index int64) string{
		"alike": func(int64) string { return "" }, "unlike": func(index int64) string { return fmt.Sprint(index) },
	} {
		s := newSite(t)
		for _, run := range []accttest.Job{twiceAnew[2], twiceAnew[0]} {
			var file []accttest.Job
			for index := range int64(size) {
				run.Index, run.Name = index+1, name
				run.Command = strings.Repeat("x", 20_000) + directory(index)
				file = append(file, run)
			}
			for batch := range slices.Chunk(file, 40) {
				s.bring(batch...)
			}
		}
		link := twiceAnew[1]
		link.Index, link.Name = 1, name
		s.bring(link)
		expect(t, kind, s.pages(50), "1:200/0")
		for _, round := range s.released() {
			for _, past := range round.Imports {
				if bytes := commandBytes(past.Restated); bytes > api.MaxImportBytes+50_000 {
					t.Errorf("%s: one round stores %d bytes of commands", kind, bytes)
				}
			}
		}
	}
}

// commandBytes counts a summary that outcomes share once, as history does.
func commandBytes(outcomes []model.Outcome) (bytes int) {
	counted := map[*model.Job]bool{}
	for _, o := range outcomes {
		if !counted[o.Job] {
			counted[o.Job] = true
			bytes += len(o.Job.Command)
		}
	}
	return bytes
}
