package transfer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/ledger/acct/accttest"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/master/service/transfer"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const requeue, kill = accttest.TermRequeueOwner, accttest.TermOwner

var untidy = []accttest.Job{
	// It is requeued, and submitted anew.
	{ID: 10, Submit: 0, Start: 100, End: 200, Code: 130, Term: requeue, CPU: 50},
	{ID: 11, Index: 1, Name: "a[1-6]", Submit: 0, Start: 10, End: 210, Code: 1},
	{ID: 11, Index: 2, Name: "a[1-6]", Submit: 0, Start: 20, End: 220, Code: 130, Term: requeue},
	{ID: 11, Index: -1, Name: "a[1-6]", Submit: 0, End: 230, Term: kill, Ranges: "1 2 6 1"},
	{ID: 10, Submit: 201, Start: 300, End: 400, CPU: 70, Hosts: "h1 h2", Suspended: 40},
	// Two elements are run again.
	{ID: 11, Index: 1, Name: "a[1-6]", Submit: 0, Start: 500, End: 600},
	{ID: 11, Index: 4, Name: "a[1-6]", Submit: 0, Start: 530, End: 630},
	{ID: 12, Submit: 0, Start: 40, End: 700, Code: 1},
	{ID: 12, Submit: 0, Start: 750, End: 800},
}

func sumUp(u api.Usage) string {
	c := u.All
	return fmt.Sprintf(
		"%d done, %d exited, %d never, %d started, %d runs, %.0f+%.0f slot-s, %.0f CPU-s, waits %v to %v",
		c.Done, c.Exited, c.NeverStarted, c.Started, c.Runs, c.SlotHours*3600, c.SuspendedSlotHours*3600,
		c.CPUHours*3600, c.MedianWait, c.MaxWait)
}

func TestALogComesToTheSameHoweverItIsCutUp(t *testing.T) {
	for size := 1; size <= len(untidy); size++ {
		s := newSite(t)
		for range 2 {
			for batch := range slices.Chunk(untidy, size) {
				s.bring(batch...)
			}
			expect(t, "usage", sumUp(s.usage()),
				"4 done, 1 exited, 3 never, 5 started, 8 runs, 1530+80 slot-s, 120 CPU-s, waits 40s to 8m50s")
			expect(t, "jobs", s.pages(50), "12:1/0 11:2/4 10:1/0")
			expect(t, "elements", s.standing(11), "1@600 2@230 3@230 4@630 5@230 6@230")
			expect(t, "the job that finished twice", s.standing(12), "0@800")
		}
		expect(t, "known", s.bring(untidy...).Known, len(untidy))
		expect(t, "the next id", s.submit(), 13)
	}
}

func TestImportsAtOnceAddEachRecordOnceAndTellNobody(t *testing.T) {
	s := newSite(t)
	imports := transfer.New(s.core, s.store)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { must(imports.Import(t.Context(), admin, api.Import{Lines: linesOf(untidy...)})) })
	}
	all.Wait()
	expect(t, "runs", s.usage().All.Runs, 8)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.rounds {
		// Mail, the feed and the metrics are made of these.
		expect(t, "outcomes and transitions", len(r.Outcomes)+len(r.Transitions), 0)
	}
}

func TestATakenIDIsRaisedAndComesLast(t *testing.T) {
	s := newSite(t)
	s.submit()
	log := []accttest.Job{
		{ID: 1, Submit: 0, Start: 1, End: 2}, {ID: 2, Submit: 0, Start: 1, End: 2},
		{ID: 2, Submit: 0, Start: 1, End: 2, User: "bo"}, {ID: 2, Submit: 500, Start: 501, End: 502},
		{ID: 9e11, Submit: 0, Start: 1, End: 2},
	}
	expect(t, "renumbered", fmt.Sprint(s.bring(log...).Renumbered),
		"[{1 1000000000001} {2 1000000000002} {2 2000000000002} {900000000000 1900000000000}]")
	expect(t, "the next id", s.submit(), 3)
	expect(t, "known", s.bring(log...).Known, len(log))
	for _, size := range []int{1, 2, 3, 50} {
		expect(t, "jobs", s.pages(size),
			"3:0/1 2:1/0 1:0/1 2000000000002:1/0 1900000000000:1/0 1000000000002:1/0 1000000000001:1/0")
	}
	own := s.export(after(0), time.Now())
	expect(t, "known of its own export", s.send(own).Known, 7)

	// Pruning frees id 2, and the later job that had it is still found.
	must(0, s.store.Prune(model.TimeOf(after(200)), noneIsLive))
	expect(t, "known after pruning", s.bring(log[3]).Known, 1)
}

func noneIsLive([]model.JobID) (map[model.JobID]bool, error) { return nil, nil }

func TestImportedHistoryIsPrunedByItsOwnTimes(t *testing.T) {
	s := newSite(t)
	s.submit()
	own := s.store.Stored("ana")
	for _, j := range append(untidy, accttest.Job{ID: 13, Start: 1, End: 2, Term: requeue}) {
		s.bring(j)
	}
	must(0, s.store.Prune(model.TimeOf(after(500)), noneIsLive))
	expect(t, "jobs", s.pages(50), "12:1/0 11:2/4 1:0/1")
	must(0, s.store.Prune(model.TimeOf(after(900)), noneIsLive))
	expect(t, "jobs", s.pages(50), "1:0/1")
	for id := range model.JobID(14) {
		must(0, s.store.Interim(id, 0, math.MaxInt32, func(*model.Outcome) error {
			return fmt.Errorf("%d is left", id)
		}))
	}
	expect(t, "what counts towards MAX_USER_STORAGE", s.store.Stored("ana"), own)
}

func TestAnImportedJobIsKeptWhileAnyOfItsRunsIs(t *testing.T) {
	late := accttest.Job{ID: 1, Start: 5000, End: 5100, Term: requeue}
	for name, early := range map[string]accttest.Job{
		"requeued": {ID: 1, Start: 10, End: 100, Term: requeue}, "ended": {ID: 1, Start: 10, End: 100},
	} {
		s := newSite(t)
		s.bring(early, late)
		must(0, s.store.Prune(model.TimeOf(after(1000)), noneIsLive))
		expect(t, name+", runs within the period", len(s.history()), 2)
		must(0, s.store.Prune(model.TimeOf(after(6000)), noneIsLive))
		expect(t, name+", runs after it", len(s.history()), 0)
	}
}

func TestEachLineIsCountedOnce(t *testing.T) {
	lines := linesOf(
		accttest.Job{ID: 1, Start: 1, End: 2, Requirement: "rusage[a=1 || b=1]"},
		accttest.Job{ID: 2, Submit: -90_002, Start: -90_001, End: -90_000},
		accttest.Job{ID: 3, Start: 1, End: 200_000},
	)
	got := newSite(t).send(append(lines, lines[0], `"JOB_RESIZE" "10.1" 1`, lines[0][:60]))
	want := api.ImportResult{
		Imported: 1, Known: 1, TooOld: 1, Oldest: after(-90_000), Other: 1,
		Unreadable: []api.LineFault{
			{Position: 3, Message: "the job ends in the future"},
			{Position: 6, Message: "the line ends before its userName"},
		},
		Doubtful: []api.LineFault{{Position: 1, Message: "its rusage[] has alternatives"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	s := newSite(t)
	_, err := transfer.New(s.core, s.store).Import(t.Context(), admin, api.Import{Lines: make([]api.Text, 1001)})
	expect(t, "too many lines", api.CodeOf(err), api.LimitExceeded)
}

func TestALargeArrayIsNotReadAgainForEachBatch(t *testing.T) {
	const size = 20_000
	s := newSite(t)
	var jobs []accttest.Job
	for i := range int64(size) {
		jobs = append(jobs, accttest.Job{ID: 1, Index: i + 1, Name: "a[1-1000000]", Start: 1, End: 2 + i})
	}
	for batch := range slices.Chunk(jobs, api.MaxImportLines) {
		s.bring(batch...)
	}
	if s.store.read > size {
		t.Errorf("%d outcomes were read", s.store.read)
	}
	rest := accttest.Job{ID: 1, Index: -1, Name: "a[1-1000000]", End: 30_000, Term: kill, Ranges: "1 20001 1000000 1"}
	expect(t, "imported", s.bring(rest).Imported, 1)
	expect(t, "known", s.bring(rest).Known, 1)
	expect(t, "jobs", s.pages(50), "1:20000/980000")
}

func TestAnExportGivesANewClusterTheSameReport(t *testing.T) {
	old, fresh := newSite(t), newSite(t)
	old.bring(untidy...)
	lines := old.export(after(0), time.Now())
	slices.Reverse(lines)
	for batch := range slices.Chunk(lines, 3) {
		expect(t, "imported", fresh.send(batch).Imported, len(batch))
	}
	if diff := cmp.Diff(old.usage(), fresh.usage()); diff != "" {
		t.Errorf("(-old +new):\n%s", diff)
	}
	expect(t, "jobs", fresh.pages(50), old.pages(50))
	expect(t, "known of the first log", fresh.bring(untidy...).Known, len(untidy))
}

func TestASplitRunIsExportedWithItsEnd(t *testing.T) {
	at := func(seconds int64) model.Time { return model.TimeOf(after(seconds)) }
	var log strings.Builder
	for i, project := range []string{"first", "second"} {
		o := model.Outcome{
			Job: &model.Job{ID: 1, User: "ana", SubmittedAt: at(0) + 1}, Sequel: model.Continued,
			Run: model.Run{ID: model.RunID{Job: 1, Attempt: 1}, Host: "h1", Slots: 1, AssignedAt: at(1)},
			Charge: model.Charge{
				Account: model.Account{Queue: "normal", Project: project}, Begin: at(1 + 1000*int64(i)), HasRun: true,
				IsFirst: i == 0, Stretches: []model.Stretch{{Length: 1000 * time.Second, Slots: 1}},
			},
		}
		if i == 1 {
			o.Sequel = model.Finished
			o.Exit.At = at(2001)
		}
		must(0, acct.NewWriter(&log).Write(&o))
	}
	s := newSite(t)
	for line := range strings.Lines(log.String()) {
		s.send([]api.Text{api.Text(strings.TrimSpace(line))})
	}
	expect(t, "lines before the end", len(s.export(after(0), after(2001))), 0)
	expect(t, "lines from the end on", len(s.export(after(2001), after(3000))), 2)
}

func TestACommandThatMayBeAScriptIsHiddenFromOthers(t *testing.T) {
	s := newSiteThatShows(t, model.JobInfoPolicy{Others: model.VisibleInFull, SameGroup: model.VisibleInFull})
	s.bring(untidy[1])
	everybody := api.PageQuery{JobFilter: api.JobFilter{User: api.AllUsers}}
	for user, want := range map[string]api.Text{"ana": "./run", "bo": listing.HiddenScript} {
		page := must(s.listing.JobPage(t.Context(), service.Caller{User: user}, everybody))
		expect(t, user, page.Jobs[0].Job.Command, want)
	}
}
