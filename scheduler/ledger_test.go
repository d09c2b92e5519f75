package scheduler_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// report is a master's, of history as it is read back and of the live runs.
func (w *world) report(q api.UsageQuery) api.Usage {
	w.commit()
	r := ledger.NewReport(q, w.core.Config().Prices)
	live, _ := w.core.Query().Accrued(nil, w.core.Query().BusyHosts(), math.MaxInt)
	for _, o := range slices.Concat(w.filed, live) {
		r.Add(&must(wire.DecodeOutcomes(nil, wire.AppendOutcomes(nil, &o)))[0])
	}
	return r.Usage()
}

// showUsage prints a report of the last while, or of all time, in seconds.
func (s *story) showUsage(a args) {
	q := api.UsageQuery{Since: time.Unix(1, 0), Until: s.now.Add(1 - a.duration("before")).Std()}
	if last := a.duration("last"); last != 0 {
		q.Since = q.Until.Add(-last)
	}
	for by := range strings.SplitSeq(cmp.Or(a.text("by"), "user"), ",") {
		q.By = append(q.By, api.Dimension(by))
	}
	for _, c := range s.report(q).Rows {
		s.out.WriteString(cmp.Or(strings.TrimSpace(string(c.Name+" "+c.SecondName)), "(none)") + ":")
		for _, figure := range []struct {
			name  string
			value float64
		}{
			{"jobs", float64(c.Jobs)}, {"never-started", float64(c.NeverStarted)}, {"runs", float64(c.Runs)},
			{"slots", c.SlotHours * 3600}, {"suspended", c.SuspendedSlotHours * 3600}, {"cpu", c.CPUHours * 3600},
			{"GB", c.MemoryHours * 3600}, {"vcs", c.ResourceHours["vcs"] * 3600}, {"cost", c.Cost},
			{"mean-wait", c.MeanWait.Seconds()},
		} {
			if rounded := math.Round(figure.value*1000) / 1000; rounded != 0 {
				s.out.WriteString(" " + figure.name + "=" + model.AmountOf(rounded).String())
			}
		}
		s.printf("")
	}
}

func (w *world) setProject(target model.Target, project string) error {
	return w.core.Modify(model.Actor{Admin: true}, scheduler.Modification{
		Target: target, Edit: func(j *model.Job) error { j.Project = project; return nil },
		Amend: func(j, from *model.Job) { j.Project = from.Project },
	})
}

// repeat does the verbs after the count, which have semicolons between them, so many times and in silence.
func (s *story) repeat(a args) {
	out := s.out
	s.out = new(strings.Builder)
	for range args([]string{"n=" + a[0]}).number("n", 0) {
		for line := range strings.SplitSeq(strings.Join(a[1:], " "), ";") {
			words := strings.Fields(line)
			verbs[words[0]](s, words[1:])
			s.commit()
		}
	}
	s.out = out
}

var ledgerVerbs = map[string]func(*story, args){
	"report": (*story).showUsage, "repeat": (*story).repeat,
	"project": func(s *story, a args) { s.say(s.setProject(target(a[0]), a[1])) },
}

const ledgerConfig = `
-- lsb.queues --
Begin Queue
QUEUE_NAME = high
PRIORITY = 70
PREEMPTION = PREEMPTIVE
End Queue
Begin Queue
QUEUE_NAME = low
PRIORITY = 30
FAIRSHARE = USER_SHARES[[red, 2] [blue, 1] [default, 1]]
End Queue
-- lsb.resources --
Begin Price
QUEUES = high
PER_HOUR = [slots, 3] [cpu, 0.5]
End Price
Begin Price
PER_HOUR = [slots, 1]
End Price
-- lsb.users --
Begin UserGroup
GROUP_NAME GROUP_MEMBER
red (ana RED)
blue (ana bo)
End UserGroup
`

// TestTheLedgerAgreesWithTheHosts has hosts keep their own records of what ran, through requeues, preemption, changes,
// restarts and lost hosts.
func TestTheLedgerAgreesWithTheHosts(t *testing.T) {
	configs := []*model.Config{
		parseConfig(t, strings.Replace(ledgerConfig, "RED", "cy", 1)),
		parseConfig(t, strings.Replace(ledgerConfig, "RED", "bo di", 1)),
	}
	seeded.Check(t, func(t *rapid.T) {
		w := &billedWorld{world: newWorld(t), processes: map[part]*billedProcess{}}
		w.witness = w.follow
		w.began = w.now
		w.core.Configure(configs[0])
		for _, name := range []model.HostName{"h1", "h2", "h3"} {
			must(0, w.join(model.Host{Name: name, Slots: 4}))
		}
		wait := func(t *rapid.T) { w.pass(time.Duration(rapid.Int64Range(1, 1e12).Draw(t, "wait"))) }
		t.Repeat(map[string]func(*rapid.T){
			"submit": w.submit, "submit too": w.submit, "wait": wait, "wait too": wait, "end": w.endSome,
			"control": w.control, "control too": w.control, "lose a host": w.loseHost, "restart": w.restartMaster,
			"project": w.changeProject, "cut the power": w.cutPower,
			"configure": func(t *rapid.T) { w.core.Configure(rapid.SampledFrom(configs).Draw(t, "config")) },
			"":          func(*rapid.T) { w.pass(0) },
		})

		w.checkSums(t)
		for id := range w.jobCount {
			_ = w.core.Control(model.Actor{Admin: true}, model.Target{Job: id + 1}, model.Kill)
		}
		w.pass(time.Second)
		all := w.checkSums(t)
		if ended := all.Jobs + all.NeverStarted; ended != w.elements || all.Started != all.Jobs ||
			math.Abs(all.CPUHours-w.cpu.Hours()) > 1e-9 {
			t.Fatalf("%d elements used %v of CPU; the ledger has %+v", w.elements, w.cpu, all)
		}
	})
}

type billedWorld struct {
	*world
	began    model.Time
	jobCount model.JobID
	elements int
	// These are the hosts' own records.
	processes   map[part]*billedProcess
	slotSeconds float64
	cpu         time.Duration
}

type billedProcess struct {
	slots             int32
	suspended, killed bool
}

func (w *billedWorld) follow(h *fakeHost, order model.Order) {
	here := part{order.Run, h.info.Name}
	switch p := w.processes[here]; {
	case order.Kind == model.OrderStart:
		w.processes[here] = &billedProcess{slots: order.Slots}
	case p == nil:
	case order.Kind == model.OrderKill:
		p.killed = true
	case order.Kind == model.OrderSuspend, order.Kind == model.OrderResume:
		p.suspended = order.Kind == model.OrderSuspend
	}
}

// pass lets time go by, and has the hosts do at once what they are told meanwhile.
func (w *billedWorld) pass(d time.Duration) {
	for end := w.now.Add(d); ; {
		w.settle()
		isKilled := func(run model.Run) bool {
			p := w.processes[part{run.ID, run.Host}]
			return p != nil && p.killed
		}
		if at := slices.IndexFunc(w.runs(), isKilled); at >= 0 {
			w.finish(w.runs()[at], 130, time.Second)
			continue
		} else if w.now == end {
			return
		}
		step := end.OrSooner(w.core.Deadline()).Sub(w.now)
		for _, p := range w.processes {
			if !p.suspended {
				w.slotSeconds += float64(p.slots) * step.Seconds()
			}
		}
		w.jump(step)
	}
}

func (w *billedWorld) finish(run model.Run, code int32, cpu time.Duration) {
	if here := (part{run.ID, run.Host}); w.processes[here] != nil {
		delete(w.processes, here)
		w.cpu += cpu
		w.end(run, code, cpu)
	}
}

func (w *billedWorld) submit(t *rapid.T) {
	slots := rapid.Int32Range(1, 4).Draw(t, "slots")
	n := scheduler.NewJob{
		Job: &model.Job{
			MinSlots: slots, MaxSlots: slots, Project: "p", Rerunnable: rapid.Bool().Draw(t, "rerunnable"),
			Request: &model.Request{Resources: "span[hosts=1]"}, Array: new(model.Array),
		},
		Queues: []model.QueueName{rapid.SampledFrom([]model.QueueName{"low", "low", "high"}).Draw(t, "queue")},
	}
	n.Elements.AddRange(1, model.Index(rapid.IntRange(1, 5).Draw(t, "size")), 1)
	w.elements += n.Elements.Len()
	w.jobCount++
	must(w.submitAll(scheduler.Submission{User: anyUser.Draw(t, "user"), Jobs: []scheduler.NewJob{n}}))
}

func (w *billedWorld) anyTarget(t *rapid.T) model.Target {
	target := model.Target{Job: model.JobID(rapid.IntRange(1, int(w.jobCount)+1).Draw(t, "job"))}
	if index := rapid.IntRange(0, 2).Draw(t, "index"); index > 0 {
		target.Elements.Add(model.Index(index))
	}
	return target
}

func (w *billedWorld) control(t *rapid.T) {
	controls := []model.Control{model.Stop, model.Resume, model.Requeue, model.Kill}
	_ = w.core.Control(model.Actor{Admin: true}, w.anyTarget(t), rapid.SampledFrom(controls).Draw(t, "control"))
}

func (w *billedWorld) endSome(t *rapid.T) {
	for _, run := range w.runs() {
		if rapid.Bool().Draw(t, "ends") {
			code := rapid.Int32Range(0, 1).Draw(t, "code")
			w.finish(run, code, time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "cpu")))
		}
	}
}

// loseHost has one die with its processes, and come back within its grace or long after.
func (w *billedWorld) loseHost(t *rapid.T) {
	name := anyHost.Draw(t, "host")
	w.leave(name)
	for here := range w.processes {
		if here.host == name {
			delete(w.processes, here)
		}
	}
	for range rapid.IntRange(1, 3).Draw(t, "turns") {
		w.pass(rapid.SampledFrom([]time.Duration{time.Second, 10 * time.Minute}).Draw(t, "absence"))
		rapid.SampledFrom([]func(*rapid.T){w.control, w.changeProject, w.restartMaster}).Draw(t, "meanwhile")(t)
	}
	w.pass(0)
	must(0, w.rebootHost(name, ""))
}

// cutPower has all die at once, just after a submission.
func (w *billedWorld) cutPower(t *rapid.T) {
	w.submit(t)
	w.pass(0)
	clear(w.processes)
	for range rapid.IntRange(1, 2).Draw(t, "starts") {
		w.now = w.now.Add(48 * time.Hour)
		w.restart()
	}
	for _, name := range sortedKeys(w.hosts) {
		must(0, w.rebootHost(name, ""))
	}
}

func (w *billedWorld) changeProject(t *rapid.T) {
	_ = w.setProject(w.anyTarget(t), rapid.SampledFrom([]string{"p", "q"}).Draw(t, "project"))
}

// restartMaster goes by a checkpoint or by the log. Runs go on meanwhile.
func (w *billedWorld) restartMaster(t *rapid.T) {
	if rapid.Bool().Draw(t, "checkpoint") {
		records, _ := w.core.BeginCheckpoint().Next(math.MaxInt)
		w.log = [][]byte{wire.AppendBatch(nil, wire.Batch{Records: records})}
	}
	connected := slices.DeleteFunc(sortedKeys(w.hosts), func(h model.HostName) bool { return w.hosts[h].session == 0 })
	w.restart()
	for _, name := range connected {
		must(0, w.join(w.hosts[name].info))
	}
}

// checkSums returns the figures of all time.
func (w *billedWorld) checkSums(t *rapid.T) api.Consumption {
	since, until := w.began.Std(), w.now.Add(1).Std()
	all := w.report(api.UsageQuery{Since: since, Until: until}).All
	if math.Abs(all.SlotHours*3600-w.slotSeconds) > 1e-4 {
		t.Fatalf("the ledger has %f slot seconds, and the hosts %f", all.SlotHours*3600, w.slotSeconds)
	}
	expectWhole := func(what string, parts ...api.Consumption) {
		if diff := gocmp.Diff(summed(all), summed(parts...), cmpopts.EquateApprox(1e-12, 1e-12)); diff != "" {
			t.Fatalf("%s (-the whole +their sum):\n%s", what, diff)
		}
	}
	for i, first := range api.Dimensions() {
		second := api.Dimensions()[(i+3)%len(api.Dimensions())]
		for _, by := range [][]api.Dimension{{first}, {first, second}} {
			expectWhole("by "+string(first), w.report(api.UsageQuery{Since: since, Until: until, By: by}).Rows...)
		}
	}
	middle := since.Add(time.Duration(rapid.Int64Range(0, int64(until.Sub(since))).Draw(t, "middle")))
	expectWhole("two periods", w.report(api.UsageQuery{Since: since, Until: middle}).All,
		w.report(api.UsageQuery{Since: middle, Until: until}).All)
	return all
}

// summed has the figures that add up.
func summed(parts ...api.Consumption) map[string]float64 {
	sum := map[string]float64{}
	for _, c := range append(parts, api.Consumption{}) {
		for name, figure := range map[string]float64{
			"done": float64(c.Done), "exited": float64(c.Exited), "never started": float64(c.NeverStarted),
			"started": float64(c.Started), "runs": float64(c.Runs), "slots": c.SlotHours, "cpu": c.CPUHours,
			"suspended": c.SuspendedSlotHours, "cost": c.Cost,
			"waited years": c.MeanWait.Hours() * float64(c.Jobs) / 8760, // in which a mean's rounding is lost
		} {
			sum[name] += figure
		}
	}
	return sum
}

func TestACheckpointHasAMeterAsItWas(t *testing.T) {
	w := newWorld(t)
	configure := func(members string) {
		w.core.Configure(parseConfig(t, strings.Replace(ledgerConfig, "RED", members, 1)))
	}
	configure("cy")
	must(0, w.join(model.Host{Name: "h1", Slots: 1}))
	job := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0)}
	job.Queues = []model.QueueName{"low"}
	must(w.submitAll(scheduler.Submission{User: "cy", Jobs: []scheduler.NewJob{job}}))
	w.schedule()

	checkpoint, covered := w.core.BeginCheckpoint(), len(w.log)
	for _, members := range []string{"bo", "cy"} {
		w.jump(time.Minute)
		configure(members)
	}
	w.commit()
	records, _ := checkpoint.Next(math.MaxInt)
	w.log = append([][]byte{wire.AppendBatch(nil, wire.Batch{Records: records})}, w.log[covered:]...)
	w.check()
}

func TestAHostsClockMovesNoCharge(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, -time.Second, time.Second, time.Hour} {
		w := newWorld(t)
		w.core.Configure(parseConfig(t, ""))
		must(0, w.join(model.Host{Name: "h1", Slots: 1}))
		w.deaf = true
		job := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0)}
		must(w.submitAll(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}}))
		report := model.Report{Run: w.schedule()[0].Run, Launch: model.Launch{At: w.now.Add(skew)}}
		began := w.now
		w.core.Report("h1", []model.Report{report})
		w.jump(time.Minute)
		report.Exit.At = w.now.Add(skew)
		w.jump(2 * time.Hour) // the word is long on its way
		w.core.Report("h1", []model.Report{report})
		w.commit()
		if c := w.filed[0].Charge; c.Begin != began || c.End() != began.Add(time.Minute) {
			t.Errorf("with a clock that is off by %v, a minute's run is charged from %v to %v after its start", skew,
				c.Begin.Sub(began), c.End().Sub(began))
		} else if heard := w.filed[0].HeardAt(); heard != w.now {
			t.Errorf("with a clock that is off by %v, the end is heard of %v too soon", skew, w.now.Sub(heard))
		}
	}
}
