package scheduler_test

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// follower knows of jobs only what their transitions have said.
type follower struct {
	unread []model.Transition
	phases map[model.RunID]model.Phase // with no Attempt
}

// checkTransitions asserts that each begins where the one before it ended, and that they lead to
// what the core lists and sums up.
func (w *world) checkTransitions() {
	w.t.Helper()
	f := &w.follower
	if f.phases == nil {
		f.phases = map[model.RunID]model.Phase{}
	}
	for _, t := range f.unread {
		if t.Elements.Empty() {
			t.Elements = model.Indices(t.Index)
		}
		for index := range t.Elements.All() {
			element := model.RunID{Job: t.Job, Index: index}
			if f.phases[element] != t.From || t.From == t.To {
				w.t.Fatalf("%v was in phase %d, and goes from %d to %d", element, f.phases[element], t.From, t.To)
			}
			f.phases[element] = t.To
		}
	}
	f.unread = nil

	listed := map[model.RunID]model.Phase{}
	for _, view := range w.jobs() {
		for phase, elements := range map[model.Phase]model.IndexSet{
			model.PhasePending: view.Pending, model.PhaseHeld: view.Held,
		} {
			for index := range elements.All() {
				listed[model.RunID{Job: view.Job.ID, Index: index}] = phase
			}
		}
		for _, run := range view.Runs {
			listed[model.RunID{Job: view.Job.ID, Index: run.ID.Index}] = run.Phase()
		}
	}
	live := maps.Clone(f.phases)
	maps.DeleteFunc(live, func(_ model.RunID, p model.Phase) bool { return p >= model.PhaseDone })
	if !maps.Equal(listed, live) {
		w.t.Fatalf("phases (-listed +followed):\n%s", cmp.Diff(listed, live))
	}

	counts := map[model.JobID]model.PhaseCounts{}
	for element, phase := range f.phases {
		sum := counts[element.Job]
		sum[phase]++
		counts[element.Job] = sum
	}
	summaries, _ := w.core.Query().Summaries(&query.SummaryQuery{}, math.MaxInt64, math.MaxInt, math.MaxInt)
	for _, s := range summaries {
		if s.Counts != counts[s.Job.ID] {
			w.t.Fatalf("job %d is summed up as %v, and was followed to %v", s.Job.ID, s.Counts, counts[s.Job.ID])
		}
	}
}

// checkStats counts again from the jobs.
func (w *world) checkStats() {
	w.t.Helper()
	type figures struct {
		Waiting, Held, OnDependency int
		Holdings                    map[[2]string]model.Amount
	}
	want := figures{Holdings: map[[2]string]model.Amount{}}
	got := figures{Holdings: map[[2]string]model.Amount{}}
	for _, view := range w.jobs() {
		want.Waiting += view.Pending.Len() + view.Held.Len()
		want.Held += view.Held.Len()
		want.OnDependency += view.Pending.Intersection(view.Unmet).Len()
		for _, run := range view.Runs {
			for i := 0; run.Allocation != nil && i < len(run.Allocation.Holdings); i++ {
				if h := run.Allocation.Holdings[i]; h.Resource.IsShared() && h.Amount != 0 && run.Keeps(h) {
					want.Holdings[[2]string{string(h.Resource), string(view.Job.User)}] += h.Amount
				}
			}
		}
	}
	stats := w.core.Query().Stats()
	for _, count := range stats.Waiting {
		got.Waiting += count
	}
	got.Held = stats.Waiting[query.ReasonKey{Code: pend.IsHeld}]
	got.OnDependency = stats.Waiting[query.ReasonKey{Code: pend.AwaitsDependency}]
	shared := map[string]bool{}
	for _, view := range must(w.core.Query().SharedResources()) {
		shared[string(view.Resource)] = true
		for user, held := range view.Holders {
			got.Holdings[[2]string{string(view.Resource), string(user)}] += held
		}
	}
	// The others are hosts' own, or no longer configured.
	maps.DeleteFunc(want.Holdings, func(key [2]string, _ model.Amount) bool { return !shared[key[0]] })
	if hosts := stats.Hosts; hosts.SlotsTaken > hosts.Slots {
		w.t.Fatalf("%d of %d slots are in use", hosts.SlotsTaken, hosts.Slots)
	}
	w.checkSieves(stats)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("the stats (-from the jobs +kept):\n%s\n%v", diff, stats.Waiting)
	}
}

// sift adds up what passes.
func (w *world) sift(sieve query.Sieve) (elements, slots int, held model.Amount) {
	q := query.SummaryQuery{Sieve: sieve}
	summaries, _ := w.core.Query().Summaries(&q, math.MaxInt64, math.MaxInt, math.MaxInt)
	for _, s := range summaries {
		for _, count := range s.Found.Counts {
			elements += count
		}
		slots += s.Found.Slots
		held += s.Found.Held
	}
	return elements, slots, held
}

// checkSieves follows counts to what they count.
func (w *world) checkSieves(stats query.Stats) {
	w.t.Helper()
	for reason, count := range stats.Waiting {
		if found, _, _ := w.sift(query.Sieve{Reason: reason}); found != count {
			w.t.Fatalf("%d wait for %v, and %d are found", count, reason, found)
		}
	}
	for _, view := range must(w.core.Query().SharedResources()) {
		holding := query.Holding{Shared: view.Location}
		if _, _, held := w.sift(query.Sieve{Holding: holding}); held != view.InUse {
			w.t.Fatalf("%v of %v is in use, and %v is found", view.InUse, view.Location, held)
		}
	}
	w.checkLines()
	var running, runningSlots int
	for _, q := range w.core.Query().Queues(false) {
		running += q.Phases[model.PhaseRunning]
		runningSlots += q.Slots.Running
	}
	sieve := query.Sieve{Phases: []model.Phase{model.PhaseRunning}}
	found, _, _ := w.sift(sieve)
	sieve.AsLastKnown = true
	if _, slots, _ := w.sift(sieve); found != running || slots != runningSlots {
		w.t.Fatalf("%d run on %d slots, and %d are found on %d", running, runningSlots, found, slots)
	}
}

// checkLines follows the newest job's counts of jobs ahead, in one page and in pages of one job.
func (w *world) checkLines() {
	w.t.Helper()
	reader := w.core.Query()
	newest, _ := reader.Summaries(&query.SummaryQuery{
		JobQuery: query.JobQuery{Explain: true}, Sieve: query.Sieve{Phases: []model.Phase{model.PhasePending}},
	}, math.MaxInt64, 1, math.MaxInt)
	if len(newest) == 0 {
		return
	}
	for _, reason := range newest[0].View.Reasons {
		if !strings.HasPrefix(string(reason.Code), "ahead_") {
			continue
		}
		q := query.SummaryQuery{Sieve: query.Sieve{Ahead: query.Ahead{Job: newest[0].Job.ID, Why: reason.Code}}}
		ids, elements := walkLine(reader, &q, math.MaxInt)
		sifted, _, _ := w.sift(q.Sieve)
		if elements != reason.Count || sifted != reason.Count {
			w.t.Fatalf("%s, and %d are in line, and %d found", reason.Text(), elements, sifted)
		} else if paged, _ := walkLine(reader, &q, 1); !slices.Equal(paged, ids) {
			w.t.Fatalf("the line is %v, and in pages %v", ids, paged)
		}
	}
}

func walkLine(reader *query.Reader, q *query.SummaryQuery, limit int) (ids []model.JobID, elements int) {
	for from, more := 0, true; more; more = from != 0 {
		var page []query.JobSummary
		page, from = reader.InLine(q, from, limit, math.MaxInt)
		for _, s := range page {
			ids = append(ids, s.Job.ID)
			elements += s.Found.Counts[model.PhasePending]
		}
	}
	return ids, elements
}
