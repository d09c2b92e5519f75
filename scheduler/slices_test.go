package scheduler_test

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

func moveWholly(core *scheduler.Cluster, m scheduler.Move, budget int) error {
	for {
		if done, err := core.Move(&m, budget); done || err != nil {
			return err
		}
	}
}

func packOf(count int, job func(i int) scheduler.NewJob) scheduler.Submission {
	s := scheduler.Submission{User: ana.User}
	for i := range count {
		s.Jobs = append(s.Jobs, job(i))
	}
	return s
}

func plainPack(count int) scheduler.Submission {
	return packOf(count, func(int) scheduler.NewJob { return namedJob("", "") })
}

func (w *world) line() (ids []model.JobID) {
	byPlace := func(a, b query.JobView) int { return cmp.Compare(a.Place, b.Place) }
	for _, view := range slices.SortedFunc(slices.Values(w.jobs()), byPlace) {
		ids = append(ids, view.Job.ID)
	}
	return ids
}

func TestAMoveInStepsEndsAtItsRank(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const jobs = 12
		w := newNamingWorld(t, 0)
		must(w.submitAll(plainPack(jobs)))
		want := w.line()
		for range 4 {
			id := want[rapid.IntRange(0, len(want)-1).Draw(t, "job")]
			rank := rapid.IntRange(1, jobs+1).Draw(t, "rank") * rapid.SampledFrom([]int{1, -1}).Draw(t, "end")
			budget := rapid.IntRange(1, 5).Draw(t, "budget")
			must(0, moveWholly(w.core, scheduler.Move{By: ana, Target: model.Target{Job: id}, Rank: rank}, budget))
			at := min(rank, jobs) - 1
			if rank < 0 {
				at = max(0, jobs+rank)
			}
			want = slices.Insert(slices.DeleteFunc(want, func(other model.JobID) bool { return other == id }), at, id)
			if got := w.line(); !slices.Equal(got, want) {
				t.Fatalf("the line is %v, want %v", got, want)
			}
		}
		w.commit()
		w.check()
	})
}

func TestAMoveOutlastsTheJobsThatItWasToPass(t *testing.T) {
	w := newNamingWorld(t, 0)
	must(w.submitAll(plainPack(10)))
	w.commit()
	m := scheduler.Move{By: ana, Target: model.Target{Job: 10}, Rank: 1}
	for w.core.Untaken() == 0 {
		must(w.core.Move(&m, 2))
	}
	for _, id := range []model.JobID{1, 6, 7} {
		must(0, w.core.Control(ana, model.Target{Job: id}, model.Kill))
	}
	must(0, moveWholly(w.core, m, 2))
	if got, want := w.line(), []model.JobID{10, 2, 3, 4, 5, 8, 9}; !slices.Equal(got, want) {
		t.Errorf("the line is %v, want %v", got, want)
	}
}

// largePacks take different ways into the core.
var largePacks = map[string]func(jobs int) scheduler.Submission{
	"plain": plainPack,
	"with a dependency": func(jobs int) scheduler.Submission {
		s := plainPack(jobs)
		s.Jobs[jobs-2], s.Jobs[jobs-1] = namedJob("first", ""), namedJob("", "done(first)")
		return s
	},
}

func TestALargePackEntersInStepsAndIsPassedByNobody(t *testing.T) {
	const jobs = 2000
	for name, pack := range largePacks {
		w := newNamingWorld(t, 1)
		must(w.accept(pack(jobs)))
		later := plainPack(1)
		later.User = "bo"
		later.Jobs[0].Job.MinSlots = 0
		must(w.submitAll(later))
		steps := 0
		for ; w.core.Schedule(400); steps++ {
			if len(w.runs()) > 0 {
				t.Fatalf("%s: a job has started before all had entered", name)
			}
		}
		w.commit()
		if runs := w.runs(); steps < jobs/400 || len(runs) != 1 || runs[0].ID.Job != 1 {
			t.Errorf("%s: after %d steps the runs are %v", name, steps, runs)
		}
		w.check()
	}
}

func TestLargePacksOneAfterAnotherCannotKeepJobsFromStarting(t *testing.T) {
	for name, pack := range largePacks {
		w := newNamingWorld(t, 1)
		for range 2 {
			must(w.accept(pack(2000)))
			w.core.Schedule(4)
		}
		if len(w.runs()) != 1 {
			t.Errorf("%s: nothing has started", name)
		}
	}
}

func TestAPreparedSubmissionGoesByTheRulesOfItsLastMoment(t *testing.T) {
	w := newNamingWorld(t, 1)
	const jobs, kinds = 12_000, 11_000 // more than are kept unused
	s := packOf(jobs, func(i int) scheduler.NewJob {
		n := namedJob("", "")
		n.Job.Request = &model.Request{Resources: fmt.Sprintf("rusage[mem=%d]", 1+i%kinds), Unit: model.MB}
		return n
	})
	steps := 1
	for must(w.core.Prepare(&s, jobs/10)) {
		steps++
	}
	if steps != 10 {
		t.Errorf("it was prepared in %d steps", steps)
	}
	admin, queue := model.Actor{Admin: true}, w.core.Config().Queues[0].Name
	must(0, w.core.SwitchQueue(admin, queue, model.CloseQueue, ""))
	if _, err := w.core.Submit(s); api.CodeOf(err) != api.QueueClosed {
		t.Fatalf("after the queue was closed it got %v", err)
	}
	must(0, w.core.SwitchQueue(admin, queue, model.OpenQueue, ""))
	must(w.core.Prepare(&s, math.MaxInt))
	must(w.core.Submit(s))
	w.schedule()
	if views := w.jobs(); len(views) != jobs || views[0].Job.Request != views[kinds].Job.Request {
		t.Errorf("there are %d jobs, or two that ask the same have a request each", len(views))
	}
}

func TestALongListOfIDsIsBoundInSlices(t *testing.T) {
	const jobs = 6000
	var terms []string
	for id := jobs; id > 0; id-- {
		terms = append(terms, fmt.Sprintf("ended(%d)", id))
	}
	all := strings.Join(terms, " && ")
	w := newNamingWorld(t, 0)
	must(w.submitAll(plainPack(jobs)))
	must(0, w.core.Control(ana, model.Target{Job: 7}, model.Kill))
	w.schedule()
	dependent := func(after string) (model.Receipt, error) {
		return w.submitAll(packOf(1, func(int) scheduler.NewJob { return namedJob("", after) }))
	}
	if _, err := dependent(all + " && ended(99999)"); api.CodeOf(err) != api.NoSuchJob {
		t.Errorf("with a job that never was it got %v", err)
	}
	rounds := len(w.log)
	met, lost := must(dependent(all)).First, must(dependent(strings.ReplaceAll(all, "ended", "done"))).First
	w.schedule()
	for _, data := range w.log[rounds:] {
		bound := 0
		for _, r := range must(wire.DecodeBatch(data)).Records {
			switch e := r.Event.(type) {
			case model.RosterExtended:
				bound += len(e.Jobs)
			case model.JobSubmitted:
				bound += len(e.Job.Dependency.Condition.Operands)
			}
		}
		if bound > 2*jobs/3 {
			t.Errorf("one round has bound %d jobs", bound)
		}
	}
	w.restart()
	view := func(id model.JobID) query.JobView {
		w.schedule()
		return w.core.Query().JobsByID([]model.Target{{Job: id}}, false, 1)[0]
	}
	for id := model.JobID(1); id <= jobs; id++ {
		if view(met).Unmet.Empty() {
			t.Fatalf("it is met before job %d has ended", id)
		}
		_ = w.core.Control(ana, model.Target{Job: id}, model.Kill) // one has been
	}
	if !view(met).Unmet.Empty() || view(lost).NeverMet.Empty() {
		t.Errorf("the jobs are %+v and %+v", view(met), view(lost))
	}
}

func TestARerunFollowsTheArrayUnlessItsElementWasChangedApart(t *testing.T) {
	for isPiece, want := range map[bool]time.Duration{true: 10 * time.Minute, false: 30 * time.Minute} {
		w := newNamingWorld(t, 0)
		submitOne(w.core, string(ana.User), 1, 4)
		limit := func(m scheduler.Modification, run time.Duration) {
			m.Edit = func(j *model.Job) error {
				j.Limits.Run = run
				return nil
			}
			must(0, w.core.Modify(ana, m))
		}
		whole, fourth := model.Target{Job: 1}, model.Target{Job: 1, Elements: model.Indices(4)}
		limit(scheduler.Modification{Target: fourth, IsPiece: isPiece}, 30*time.Minute)
		limit(scheduler.Modification{Target: whole}, 30*time.Minute)
		must(0, w.core.Control(ana, fourth, model.Kill))
		limit(scheduler.Modification{Target: whole}, 10*time.Minute)
		must(0, w.rerunAll(ana, w.rerunOf(fourth)))
		if got := w.jobs()[0].JobOf(4).Limits.Run; got != want {
			t.Errorf("as a piece %t: it has %v, want %v", isPiece, got, want)
		}
	}
}

func TestTheBytesThatUnlikeJobsTakeGrowWithTheirNumber(t *testing.T) {
	allocatedBy := func(jobs int) uint64 {
		core := scheduler.New()
		core.Configure(fairQueue())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(core.Submit(packOf(jobs, func(i int) scheduler.NewJob {
			n := namedJob("", "")
			n.Job.Request = &model.Request{Resources: fmt.Sprintf("rusage[mem=%d]", 1+i), Unit: model.MB}
			return n
		})))
		for core.Schedule(math.MaxInt) {
		}
		for id := range model.JobID(jobs) {
			must(0, core.Control(ana, model.Target{Job: 1 + id}, model.Kill))
			core.Schedule(math.MaxInt)
			core.Take()
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocatedBy(1000), allocatedBy(10_000); many > 15*few {
		t.Errorf("a thousand took %d bytes, and ten thousand %d", few, many)
	}
}
