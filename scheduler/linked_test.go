package scheduler_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// acceptInSlices submits as the master does, and calls meanwhile between any two steps.
func (w *world) acceptInSlices(s scheduler.Submission, budget int, meanwhile func()) (model.Receipt, error) {
	s.Lookup = depend.Lookup{User: s.User, Ends: map[model.JobID]*model.Ends{}}
	defer w.core.Release(&s)
	for ; ; meanwhile() {
		var receipt model.Receipt
		more, err := w.core.Prepare(&s, budget)
		if !more && err == nil {
			receipt, err = w.core.Submit(s)
		}
		if w.supply(s.Lookup, err) && (!more || err != nil) {
			return receipt, err
		}
	}
}

func (w *world) submitForBo() {
	other := plainPack(1)
	other.User = "bo"
	must(w.submitAll(other))
}

type packLine struct{ name, function, pattern string }

func (l packLine) job() scheduler.NewJob {
	if l.function == "" {
		return namedJob(l.name, "")
	}
	return namedJob(l.name, fmt.Sprintf("%s(%s)", l.function, l.pattern))
}

// expect takes in a job that has been accepted.
func (n *naming) expect(l packLine) {
	if l.function != "" {
		p := n.plainWaitFor(l.function, l.pattern)
		p.job = model.JobID(len(n.known) + 1)
		n.waits = append(n.waits, p)
	}
	n.known = append(n.known, &plainJob{name: l.name})
}

func (n *naming) killNamed(t *rapid.T) {
	for i, j := range n.known {
		if j.name != "" && between(t, 0, 3, "killed") == 0 {
			_ = n.core.Control(ana, model.Target{Job: model.JobID(i + 1)}, model.Kill) // or it is not live
		}
	}
}

func TestALargePackIsBoundAsIfAtOnceWhateverHappensMeanwhile(t *testing.T) {
	rosters := 0
	seeded.Check(t, func(t *rapid.T) {
		n := &naming{world: newNamingWorld(t, int32(between(t, 0, 2, "slots")))}
		for _, name := range []string{"a", "b"} {
			n.submitNamed(name)
			n.expect(packLine{name: name})
		}
		lines := make([]packLine, largePack)
		for range 60 {
			l := &lines[between(t, 0, largePack/10-1, "line")*10]
			l.name = anyName.Draw(t, "name")
			if rapid.Bool().Draw(t, "waits") {
				l.function = anyFunction.Draw(t, "function")
				l.pattern = anyPattern.Draw(t, "pattern")
			}
		}
		submitForBo := func(*rapid.T) {
			n.submitForBo()
			n.expect(packLine{})
		}
		oneOf := func(events ...func(*rapid.T)) { events[between(t, 0, len(events)-1, "event")](t) }

		pack := packOf(largePack, func(i int) scheduler.NewJob { return lines[i].job() })
		rename := func(t *rapid.T) {
			if len(n.known) > 2 { // the first two keep the names known
				n.renameJob(t, model.Target{Job: model.JobID(between(t, 3, len(n.known), "renamed"))})
			}
		}
		receipt := must(n.acceptInSlices(pack, 200, func() {
			oneOf(submitForBo, n.killNamed, n.submit, rename, n.endSome, n.compare)
		}))
		for _, l := range lines {
			n.expect(l)
		}
		for n.core.LetEnter(receipt, 250) {
			oneOf(submitForBo, n.killNamed, n.restartSomehow, func(*rapid.T) {
				n.jump(3 * time.Minute)
				n.core.Schedule(8)
			})
		}
		n.compare(t)
		rosters += countRosters(n.core)
		n.killNamed(t)
		n.compare(t)
		n.check()
		n.checkNothingIsKept(t)
	})
	if rosters == 0 {
		t.Error("no name stood for enough jobs to have a roster")
	}
}

func linkedPack(jobs int, after func(earlier int) string) scheduler.Submission {
	return packOf(jobs, func(i int) scheduler.NewJob {
		if i == 0 {
			return namedJob("step0", "")
		}
		return namedJob(fmt.Sprint("step", i), after(i-1))
	})
}

func byName(earlier int) string { return fmt.Sprintf("done(step%d)", earlier) }

func TestALargePackIsBoundInSlices(t *testing.T) {
	const jobs, budget = 2000, 100
	steps := func(s scheduler.Submission) (count int) {
		w := newNamingWorld(t, 0)
		must(w.acceptInSlices(s, budget, func() { count++ }))
		if w.core.LiveCount() != 0 {
			t.Errorf("%d jobs are live at once", w.core.LiveCount())
		}
		return count
	}
	if more := steps(linkedPack(jobs, byName)) - steps(plainPack(jobs)); more < jobs/budget {
		t.Errorf("its dependencies were bound in %d steps", more)
	}
}

func TestAUserWhoGoesOnNamingJobsDoesNotStarveTheirPack(t *testing.T) {
	w := newNamingWorld(t, 0)
	steps := 0
	must(w.acceptInSlices(linkedPack(2000, byName), 100, func() {
		steps++
		if steps > 40 {
			t.Fatal("the pack is not accepted")
		}
		w.submitNamed("step7")
	}))
}

func (w *world) submitNamed(name string) {
	must(w.submitAll(packOf(1, func(int) scheduler.NewJob { return namedJob(name, "") })))
}

func TestALargePackIsNotBegunAgainForJobsThatItDoesNotName(t *testing.T) {
	steps := func(meanwhile func(*world)) (count int) {
		w := newNamingWorld(t, 0)
		pack := linkedPack(1000, byName)
		pack.Jobs[999] = namedJob("", "done(99999999)")
		_, err := w.acceptInSlices(pack, 100, func() {
			count++
			meanwhile(w)
		})
		if err == nil {
			t.Error("a job that never was is waited for")
		}
		return count
	}
	alone := steps(func(*world) {})
	if got := steps(func(w *world) { w.submitNamed("other") }); got != alone {
		t.Errorf("it takes %d steps, and %d alone", got, alone)
	}
}

func TestALargePackIsNotStarvedByTheEndsOfWhatItNames(t *testing.T) {
	const jobs = 1000
	w := newNamingWorld(t, 0)
	must(w.submitAll(plainPack(jobs)))
	pack := packOf(jobs, func(i int) scheduler.NewJob { return namedJob("", fmt.Sprintf("ended(%d)", i+1)) })
	var ended model.JobID
	must(w.acceptInSlices(pack, 100, func() {
		ended++
		must(0, w.core.Control(ana, model.Target{Job: ended}, model.Kill))
	}))
	w.schedule()
	met := 0
	for _, view := range w.jobs() {
		if view.Job.Dependency != nil && view.Unmet.Empty() {
			met++
		}
	}
	if ended > jobs/20 || met != int(ended) {
		t.Errorf("it took %d steps, and %d dependencies are met", ended, met)
	}
}

func TestAFewJobsWithLongDependenciesGoInSlicesToo(t *testing.T) {
	const jobs, tests = 20, 200
	w := newNamingWorld(t, 0)
	must(w.submitAll(plainPack(tests)))
	after := "1"
	for id := 2; id <= tests; id++ {
		after += fmt.Sprint(" || ", id)
	}
	var binding, entering int
	pack := packOf(jobs, func(int) scheduler.NewJob { return namedJob("", after) })
	receipt := must(w.acceptInSlices(pack, tests, func() { binding++ }))
	for w.core.LetEnter(receipt, tests) {
		entering++
	}
	if binding < jobs-1 || entering < jobs-1 {
		t.Errorf("they were bound in %d steps, and entered in %d", binding, entering)
	}
	targets := []model.Target{{Job: receipt.First}, {Job: receipt.First + 1}}
	if results := w.core.ControlMany(ana, targets, model.Kill, tests); len(results) != 1 {
		t.Errorf("%d were killed in one step", len(results))
	}
}

func TestAnIDInALargePackIsThatOfTheJobWhichGetsIt(t *testing.T) {
	w := newNamingWorld(t, 0)
	pack := plainPack(largePack)
	pack.Jobs[1] = namedJob("", "done(1)")
	steps := 0
	receipt := must(w.acceptInSlices(pack, largePack/2, func() {
		steps++
		if steps == 2 { // by when that line has been bound
			w.submitForBo()
		}
	}))
	w.schedule()
	if got := w.jobs()[2].Job.Dependency.Condition.Test.Job; receipt.First != 2 || got != 1 {
		t.Errorf("the pack begins at %d, and its second job waits for %d", receipt.First, got)
	}
}

func TestALargePackIsRefusedWholeForItsLastLine(t *testing.T) {
	for _, after := range []string{"done(stepp)", "done(99999)"} {
		w := newNamingWorld(t, 0)
		pack := linkedPack(largePack, byName)
		pack.Jobs[largePack-1] = namedJob("", after)
		_, err := w.acceptInSlices(pack, 100, func() {})
		w.schedule()
		if refusal, _ := errors.AsType[*api.Error](err); refusal == nil || refusal.Position != largePack {
			t.Errorf("with %s it got %v", after, err)
		}
		if w.core.LiveCount() != 0 {
			t.Errorf("with %s, %d jobs are live", after, w.core.LiveCount())
		}
	}
}
