package scheduler_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const cleanPeriod = time.Hour

var ana = model.Actor{User: "ana"}

func newNamingWorld(t failer, slots int32) *world {
	w := newWorld(t)
	config := fairQueue()
	config.CleanPeriod = cleanPeriod
	w.core.Configure(config)
	must(0, w.join(model.Host{Name: "h", Slots: slots}))
	return w
}

func namedJob(name, after string) scheduler.NewJob {
	n := scheduler.NewJob{Job: &model.Job{Name: name, MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0)}
	if after != "" {
		n.After = must(depend.Parse(after))
	}
	return n
}

// await passes answer what bwait would get.
func (w *world) await(condition string, answer func(met bool)) (stop func(), err error) {
	lookup := depend.Lookup{User: ana.User, Ends: map[model.JobID]*model.Ends{}}
	for ready := false; !ready; ready = w.supply(lookup, err) {
		stop, err = w.core.Dependencies().Await(must(depend.Parse(condition)), lookup, answer)
	}
	return stop, err
}

// plainJob is what a plain reference knows of a job.
type plainJob struct {
	name            string
	started, failed bool
	finishedAt      model.Time
}

// plainWait has a list of its own of the jobs that it names.
type plainWait struct {
	function string
	jobs     []*plainJob
	// job is zero for a mere wait, which has got answer.
	job    model.JobID
	answer string
	stop   func()
}

// verdict is "met", "never" or nothing.
func (p *plainWait) verdict() string {
	function, negated := strings.CutPrefix(p.function, "!")
	holds, canHold, canFail := true, true, false
	for _, j := range p.jobs {
		finished := j.finishedAt != 0
		passes := map[string]bool{
			"ended": finished, "done": finished && !j.failed, "exit": j.failed, "started": j.started || finished,
		}[function]
		holds = holds && passes
		canHold = canHold && (passes || !finished)
		canFail = canFail || !finished || !passes
	}
	if negated {
		holds, canHold = !holds, canFail
	}
	switch {
	case holds:
		return "met"
	case !canHold:
		return "never"
	}
	return ""
}

type naming struct {
	*world
	known []*plainJob // by id, from 1
	waits []*plainWait
}

func (n *naming) drawWait(t *rapid.T) (condition string, _ *plainWait) {
	function, pattern := anyFunction.Draw(t, "function"), anyPattern.Draw(t, "pattern")
	return fmt.Sprintf("%s(%s)", function, pattern), n.plainWaitFor(function, pattern)
}

func (n *naming) plainWaitFor(function, pattern string) *plainWait {
	p := &plainWait{function: function}
	ref := depend.Ref{Name: pattern}
	for _, j := range n.known {
		if ref.Matches(j.name) && (j.finishedAt == 0 || j.finishedAt.Add(cleanPeriod) >= n.now) {
			p.jobs = append(p.jobs, j)
		}
	}
	return p
}

var (
	anyName     = rapid.SampledFrom([]string{"a", "a", "a", "ab", "b", ""})
	anyFunction = rapid.SampledFrom([]string{"ended", "ended", "done", "exit", "started", "!ended"})
	anyPattern  = rapid.SampledFrom([]string{"a", "a*", "b", "*"})
)

func (n *naming) submit(t *rapid.T) {
	s := scheduler.Submission{User: ana.User}
	known, waits := n.known, n.waits
	accepted := true
	for range between(t, 1, 12, "jobs") {
		name, condition := anyName.Draw(t, "name"), ""
		if between(t, 0, 2, "kind") == 0 {
			var p *plainWait
			condition, p = n.drawWait(t)
			p.job = model.JobID(len(n.known) + 1)
			n.waits = append(n.waits, p)
			accepted = accepted && len(p.jobs) > 0
		}
		s.Jobs = append(s.Jobs, namedJob(name, condition))
		n.known = append(n.known, &plainJob{name: name})
	}
	if _, err := n.submitAll(s); accepted != (err == nil) || err != nil && api.CodeOf(err) != api.NoSuchJob {
		t.Fatalf("all names are known: %v, but the submission gives %v", accepted, err)
	} else if err != nil {
		n.known, n.waits = known, waits
	}
}

func (n *naming) wait(t *rapid.T) {
	condition, p := n.drawWait(t)
	var err error
	p.stop, err = n.await(condition, func(met bool) { p.answer = map[bool]string{true: "met", false: "never"}[met] })
	if (err == nil) != (len(p.jobs) > 0) {
		t.Fatalf("%s names %d jobs, and gives %v", condition, len(p.jobs), err)
	} else if err == nil {
		n.waits = append(n.waits, p)
	}
}

func (n *naming) stopWaits(*rapid.T) {
	n.waits = slices.DeleteFunc(n.waits, func(p *plainWait) bool {
		if p.job == 0 {
			p.stop()
		}
		return p.job == 0
	})
}

func (n *naming) anyLive(t *rapid.T) model.Target {
	live := n.jobs()
	if len(live) == 0 {
		t.Skip("no job is live")
	}
	return model.Target{Job: live[between(t, 0, len(live)-1, "job")].Job.ID}
}

func (n *naming) rename(t *rapid.T) { n.renameJob(t, n.anyLive(t)) }

func (n *naming) renameJob(t *rapid.T, target model.Target) {
	name := anyName.Draw(t, "name")
	err := n.core.Modify(ana, scheduler.Modification{Target: target, Edit: func(j *model.Job) error {
		j.Name = name
		return nil
	}})
	if err == nil {
		n.known[target.Job-1].name = name
	}
}

func (n *naming) kill(t *rapid.T) {
	_ = n.core.Control(ana, n.anyLive(t), model.Kill) // or it has been
}

func (n *naming) restartSomehow(t *rapid.T) {
	n.stopWaits(t)
	if rapid.Bool().Draw(t, "from a checkpoint") {
		n.commit()
		n.log = [][]byte{wire.AppendBatch(nil, wire.Batch{Records: scheduler.Snapshot(n.core)})}
	}
	n.restart()
	must(0, n.join(n.hosts["h"].info))
}

func (n *naming) endSome(t *rapid.T) {
	for _, run := range n.runs() {
		if fate := between(t, 0, 20, "fate"); fate < 16 {
			n.end(run, int32(fate/15), 0)
		}
	}
}

// compare settles the dependencies once, and holds each against its own list.
func (n *naming) compare(t *rapid.T) {
	n.commit()
	for _, o := range n.outcomes {
		n.known[o.Job.ID-1].finishedAt = o.Exit.At
		n.known[o.Job.ID-1].failed = !o.Exit.Succeeded()
	}
	for _, e := range n.assigned {
		n.known[e.Run.Job-1].started = true
	}
	n.schedule()
	got := map[model.JobID]string{}
	for _, view := range n.jobs() {
		got[view.Job.ID] = ""
		if view.Unmet.Empty() {
			got[view.Job.ID] = "met"
		} else if !view.NeverMet.Empty() {
			got[view.Job.ID] = "never"
		}
	}
	n.waits = slices.DeleteFunc(n.waits, func(p *plainWait) bool {
		verdict, isLive := got[p.job]
		if p.job == 0 {
			verdict = p.answer
		} else if !isLive {
			return true
		}
		if want := p.verdict(); verdict != want {
			t.Fatalf("%s of %d jobs, for job %d, is %q, want %q", p.function, len(p.jobs), p.job, verdict, want)
		}
		return verdict == "met" || p.job == 0 && verdict != ""
	})
}

func TestANameStandsForTheJobsThatHadItAtSubmission(t *testing.T) {
	rosters := 0
	seeded.Check(t, func(t *rapid.T) {
		n := &naming{world: newNamingWorld(t, int32(between(t, 1, 20, "slots")))}
		for range 4 {
			n.submit(t)
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": n.submit, "submit too": n.submit, "wait": n.wait, "stop waits": n.stopWaits, "rename": n.rename,
			"end": n.endSome, "end too": n.endSome,
			"kill": n.kill, "restart": n.restartSomehow,
			"pass time": func(t *rapid.T) {
				n.jump(time.Duration(rapid.SampledFrom([]int{1, 3, 8, 8, 8, 55}).Draw(t, "minutes")) * time.Minute)
			},
			"": n.compare,
		})
		n.check()
		rosters += countRosters(n.core)
		n.checkNothingIsKept(t)
	})
	if rosters == 0 {
		t.Error("no name stood for enough jobs to have a roster")
	}
}

func (n *naming) checkNothingIsKept(t *rapid.T) {
	n.stopWaits(t)
	for _, view := range n.jobs() {
		must(0, n.core.Control(model.Actor{User: view.Job.User}, model.Target{Job: view.Job.ID}, model.Remove))
	}
	n.schedule()
	n.advance(time.Hour)
	n.schedule()
	for _, r := range scheduler.Snapshot(n.core) {
		switch r.Event.(type) {
		case model.JobRecalled, model.RosterExtended:
			t.Fatalf("with no job left, it keeps %+v", r.Event)
		}
	}
}

func countRosters(core *scheduler.Cluster) (count int) {
	for _, r := range scheduler.Snapshot(core) {
		if _, is := r.Event.(model.RosterExtended); is {
			count++
		}
	}
	return count
}

// Each step names all those before it, which is the usual way to run one at a time.
func TestAChainByNameCostsTheSameForEachJob(t *testing.T) {
	for _, c := range []struct {
		name, after string
		// together is how many go in a request, and every how many requests the jobs are run to their end.
		together, every int
	}{
		{"step", "ended(step)", 1, math.MaxInt}, {"step", "done(step)", 1, 1}, {"step", "done(step)", 500, math.MaxInt},
		{"step%d", "done(step*)", 1, math.MaxInt}, {"step%d", "done(step*)", 1, 30},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			cost := func(steps int) (allocations, logged float64) {
				var w *world
				allocations = testing.AllocsPerRun(1, func() {
					w = newNamingWorld(t, 4)
					runChain(w, steps, c.name, c.after, c.together, c.every)
				})
				return allocations, float64(len(slices.Concat(w.log...)))
			}
			fewAllocations, fewBytes := cost(500)
			allocations, bytes := cost(5000)
			if allocations > 12*fewAllocations || bytes > 12*fewBytes {
				t.Errorf("ten times the jobs take %.1f times the allocations and %.1f times the log",
					allocations/fewAllocations, bytes/fewBytes)
			}
		})
	}
}

func runChain(w *world, steps int, name, after string, together, every int) {
	drain := func() {
		for orders := w.schedule(); len(orders) > 0; orders = w.schedule() {
			if len(orders) > 1 {
				w.t.Fatalf("%d steps run at once", len(orders))
			}
			w.end(model.Run{ID: orders[0].Run, Host: "h"}, 0, 0)
		}
	}
	condition := ""
	for request := 1; request <= steps/together; request++ {
		s := scheduler.Submission{User: ana.User}
		for range together {
			s.Jobs = append(s.Jobs, namedJob(strings.ReplaceAll(name, "%d", fmt.Sprint(request)), condition))
			condition = after
		}
		must(w.submitAll(s))
		if request%every == 0 {
			drain()
		}
	}
	drain()
	if len(w.outcomes) != steps {
		w.t.Fatalf("%d of %d steps have run", len(w.outcomes), steps)
	}
}

func TestANameOfManyJobsIsBoundInSlicesAndOnlyOnce(t *testing.T) {
	const jobs = 10_000
	w := newNamingWorld(t, 1)
	s := scheduler.Submission{User: ana.User}
	for i := range jobs {
		s.Jobs = append(s.Jobs, namedJob(fmt.Sprint("sim", i), ""))
	}
	must(w.submitAll(s))
	w.commit()

	var answers []bool
	rounds, tries := len(w.log), 0
	for range 200 {
		must(w.await("ended(sim*)", func(met bool) { answers = append(answers, met) }))
	}
	w.commit()
	listed := 0
	for _, data := range w.log[rounds:] {
		inRound := 0
		for _, r := range must(wire.DecodeBatch(data)).Records {
			if e, is := r.Event.(model.RosterExtended); is {
				inRound += len(e.Jobs)
			}
		}
		if inRound > jobs/4 {
			t.Errorf("one try has taken in %d jobs", inRound)
		}
		listed += inRound
		tries++
	}
	if listed != jobs {
		t.Errorf("in %d tries, %d jobs were listed for %d", tries, listed, jobs)
	}

	for id := range model.JobID(jobs) {
		if len(answers) > 0 {
			t.Fatalf("answered after %d ends", id)
		}
		must(0, w.core.Control(ana, model.Target{Job: id + 1}, model.Remove))
		w.schedule()
	}
	if !reflect.DeepEqual(answers, slices.Repeat([]bool{true}, 200)) {
		t.Errorf("the answers are %v", answers)
	}
}

func TestAPackCannotMakeManyRostersOfItsOwnJobs(t *testing.T) {
	w := newNamingWorld(t, 1)
	s := scheduler.Submission{User: ana.User, Jobs: []scheduler.NewJob{namedJob("step", "")}}
	for i := range 1000 {
		s.Jobs = append(s.Jobs, namedJob("step", fmt.Sprintf("numdone(step, <%d)", i)))
	}
	if _, err := w.submitAll(s); !strings.Contains(fmt.Sprint(err), "over 100000 jobs") {
		t.Errorf("half a million tests give %v", err)
	}
}
