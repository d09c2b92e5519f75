package scheduler_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// punctualSite is one whose jobs run for just as long as they say, and whose hosts do as they are told.
type punctualSite struct {
	*policySite
	started map[elementID]firstStart
	ended   map[model.JobID]model.Time
	// removed are the queues that have been taken out of the configuration.
	removed []*siteQueue
}

type elementID struct {
	job   model.JobID
	index model.Index
}

type firstStart struct {
	at   model.Time
	host model.HostName
}

func newPunctualSite(t *rapid.T) *punctualSite {
	return punctual(newSite(t, func(t *rapid.T, s *site) {
		if rapid.Bool().Draw(t, "policies") {
			drawPolicies(t, s)
		}
	}))
}

func punctual(s *site) *punctualSite {
	return &punctualSite{
		policySite: &policySite{s}, started: map[elementID]firstStart{}, ended: map[model.JobID]model.Time{},
	}
}

// TestAForecastFromTrueRunTimesComesTrue forecasts in the middle of a random history, and then lets that run out.
func TestAForecastFromTrueRunTimesComesTrue(t *testing.T) {
	compared := 0
	seeded.Check(t, func(t *rapid.T) {
		p := newPunctualSite(t)
		p.live(t, between(t, 1, 25, "steps"))
		copied := copyOf(p.core, 1000)
		f := must(forecast.Make(context.Background(), copied, nil))
		compared += p.runOutAgainst(f, copied.Jobs)
	})
	if compared == 0 {
		t.Error("no job had to wait")
	}
}

// TestAForecastOfTheNearestJobsComesTrue has too little room for all jobs, and so may say only that some start later.
func TestAForecastOfTheNearestJobsComesTrue(t *testing.T) {
	const copies, room = 20, 40
	later := 0
	seeded.Check(t, func(t *rapid.T) {
		p := newPunctualSite(t)
		p.live(t, between(t, 0, 3, "steps"))
		for range 3 {
			a := p.drawAsk(t)
			a.after = 0
			length := drawLength(t)
			for range copies {
				p.submitTimed(t, new(*a), length)
			}
		}
		p.settle()
		waiting := copyOf(p.core, 1000).Jobs
		f := must(forecast.Make(context.Background(), copyOf(p.core, room), nil))
		p.runOutAgainst(f, waiting)
		if f.End(p.asks[len(p.asks)-1].id).Outlook == forecast.Later {
			later++
		}
	})
	if later == 0 {
		t.Error("no forecast was cut short")
	}
}

func TestNoForecastCoversWhatDependsOnAJobThatTheCopyLacks(t *testing.T) {
	w := newWorld(t)
	w.core.Configure(parseConfig(t, ""))
	for _, after := range []string{"", "", "", "done(3)", "done(4)"} {
		n := scheduler.NewJob{Job: new(model.Job), Elements: model.Indices(0)}
		if after != "" {
			n.After = must(depend.Parse(after))
		}
		must(w.core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}}))
	}
	f := must(forecast.Make(t.Context(), copyOf(w.core, 2), nil))
	if got := [...]forecast.Outlook{f.FirstStart(4).Outlook, f.FirstStart(5).Outlook}; got != [2]forecast.Outlook{} {
		t.Errorf("their outlooks are %v", got)
	}
}

// submitHourLong submits a single job of ana's.
func submitHourLong(core *scheduler.Cluster, job model.Job) model.JobID {
	job.Extras = &model.Extras{Estimate: time.Hour}
	n := scheduler.NewJob{Job: &job, Elements: model.Indices(0)}
	if job.Queue != "" {
		n.Queues = []model.QueueName{job.Queue}
	}
	return must(core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}})).First
}

func TestAForecastCopesWithAQueueThatIsGone(t *testing.T) {
	const room = 5
	w := newWorld(t)
	w.core.Configure(&model.Config{MaxArraySize: 1, Queues: []model.Queue{{Name: "old"}, {Name: "new"}}})
	for range 4 * room {
		submitHourLong(w.core, model.Job{Queue: "old"})
	}
	id := submitHourLong(w.core, model.Job{Queue: "new"})
	w.core.Configure(&model.Config{MaxArraySize: 1, Queues: []model.Queue{{Name: "new"}}})
	must(0, w.join(model.Host{Name: "h", Slots: 1}))
	for _, core := range []*scheduler.Cluster{w.core, reopened(w.core)} {
		copied := copyOf(core, room)
		f := must(forecast.Make(t.Context(), copied, nil))
		if len(copied.Jobs) > room || f.FirstStart(1).Outlook != forecast.Never || f.FirstStart(id).At != w.now {
			t.Errorf("%d jobs are copied; the first starts %+v, and the last %+v", len(copied.Jobs), f.FirstStart(1),
				f.FirstStart(id))
		}
	}
}

// reopened is like a master that has begun from a checkpoint, and to which the hosts have returned.
func reopened(core *scheduler.Cluster) *scheduler.Cluster {
	again, _, err := copyOf(core, 1000).Open(func() {})
	return must(again, err)
}

func TestACopyGivesALongShardTheRoomThatShortOnesLeave(t *testing.T) {
	const room, alike, unlike = 200, 190, 15
	w := newWorld(t)
	w.core.Configure(parseConfig(t, ""))
	must(0, w.join(model.Host{Name: "h", Slots: 1, Memory: 1000 * model.MB}))
	for range alike {
		submitHourLong(w.core, model.Job{})
	}
	for i := range unlike {
		request := &model.Request{Resources: fmt.Sprintf("rusage[mem=%d]", i+1), Unit: model.MB}
		submitHourLong(w.core, model.Job{Request: request})
	}
	copied := copyOf(w.core, room)
	last := must(forecast.Make(t.Context(), copied, nil)).FirstStart(room - unlike)
	if len(copied.Jobs) != room || last.Outlook != forecast.Expected {
		t.Errorf("%d jobs are copied, and job %d starts %+v", len(copied.Jobs), room-unlike, last)
	}
}

func TestEachJobWithoutATimeHasItsOwnOutlook(t *testing.T) {
	const unknown, never = forecast.Unknown, forecast.Never
	array := func(size model.Index) scheduler.NewJob {
		n := scheduler.NewJob{Job: &model.Job{Array: &model.Array{}}}
		n.Elements.AddRange(1, size, 1)
		return n
	}
	single := func(job model.Job) scheduler.NewJob { return scheduler.NewJob{Job: &job, Elements: model.Indices(0)} }
	plain := func() scheduler.NewJob { return single(model.Job{}) }
	after := func(condition string, n scheduler.NewJob) scheduler.NewJob {
		n.After = must(depend.Parse(condition))
		return n
	}
	for _, first := range []string{"of unknown length", "stopped", "out of touch"} {
		w := newWorld(t)
		w.core.Configure(parseConfig(t, ""))
		must(0, w.join(model.Host{Name: "h", Slots: 1}))
		must(0, w.join(model.Host{Name: "closed", Slots: 4}))
		must(0, w.core.CloseHost("closed", "admin", ""))
		running, held := plain(), plain()
		held.Held = true
		if first != "of unknown length" {
			running.Job.Limits.Run = 1000 * time.Hour
		}
		must(w.core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{running}}))
		w.schedule()
		behind := unknown
		switch first {
		case "stopped":
			must(0, w.core.Control(model.Actor{Admin: true}, model.Target{Job: 1}, model.Stop))
		case "out of touch":
			w.leave("h")
			w.advance(time.Hour)
			behind = never // its host is away
		}
		want := map[model.JobID]forecast.Outlook{}
		for _, c := range []struct {
			scheduler.NewJob
			outlook forecast.Outlook
		}{
			{held, never},
			{array(2 * forecast.MostStarts), behind},
			{array(2), behind},
			{single(model.Job{MinSlots: 100, MaxSlots: 100}), never},
			{single(model.Job{MinSlots: 2, MaxSlots: 2}), never},
			{after("done(2)", plain()), never},
			{after("done(5)", plain()), never},
			{after("done(3)", plain()), behind},
			{after("done(1) || done(2)", plain()), behind},
			{after("done(1) && done(2)", plain()), never},
		} {
			receipt := must(w.submitAll(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{c.NewJob}}))
			want[receipt.First] = c.outlook
		}
		paired := scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{after("done(4[*])", array(2))}}
		id := must(w.submitAll(paired)).First
		must(0, w.core.Control(model.Actor{Admin: true}, model.Target{Job: 4, Elements: model.Indices(2)}, model.Stop))

		f := must(forecast.Make(t.Context(), copyOf(w.core, 100), nil))
		for id, outlook := range want {
			if got := f.FirstStart(id); got != (forecast.Moment{Outlook: outlook}) {
				t.Errorf("behind a job that is %s, job %d starts %+v, want outlook %d", first, id, got, outlook)
			}
		}
		got := [...]forecast.Outlook{
			f.End(1).Outlook, f.Start(id, 1).Outlook, f.Start(id, 2).Outlook, f.End(id).Outlook,
		}
		if got != [...]forecast.Outlook{unknown, behind, never, never} {
			t.Errorf("for a job that is %s, and an array of which half waits for a held one: %v", first, got)
		}
	}
}

func TestAForecastsMachinesJoinWithinTheirBootTimeout(t *testing.T) {
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = c5.large; MAX_COUNT = 1; BOOT_TIMEOUT = 20s"))
	id := submitHourLong(c.core, model.Job{})
	slicesOfWork := 0
	trial := must(forecast.NewTrial(copyOf(c.core, 10), nil, func() {
		slicesOfWork++
		if slicesOfWork > 1000 {
			t.Fatal("the forecast goes on and on")
		}
	}))
	f := trial.Forecast(t.Context())
	if told := f.FirstStart(id); told.Outlook != forecast.Expected || told.At.Sub(f.At) > 30*time.Second {
		t.Errorf("the job is to start after %v: %+v", told.At.Sub(f.At), told)
	}
}

func TestAForecastLaunchesAPoolsMachines(t *testing.T) {
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = c5.large; MAX_COUNT = 2"))
	n := scheduler.NewJob{Job: &model.Job{Array: &model.Array{}, Extras: &model.Extras{Estimate: time.Hour}}}
	n.Elements.AddRange(1, 5, 1)
	id := must(c.core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}})).First
	check := func(index model.Index, least time.Duration) {
		t.Helper()
		f := must(forecast.Make(t.Context(), copyOf(c.core, 10), nil))
		if told := f.Start(id, index); told.Outlook != forecast.Expected ||
			told.At.Sub(f.At).Round(time.Minute) != least {
			t.Errorf("element %d is to start after %v, want %v: %+v", index, told.At.Sub(f.At), least, told)
		}
	}
	check(4, time.Minute)
	check(5, time.Hour+time.Minute)
	c.slow = true
	c.settle()
	check(4, time.Minute)
	c.slow = false
	c.settle()
	check(5, time.Hour)
}

// TestACopyIsOfOneMoment goes on changing the cluster while that is copied.
func TestACopyIsOfOneMoment(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := newPunctualSite(t)
		p.live(t, between(t, 1, 15, "steps"))
		atOnce := copyOf(p.core, 1000)
		want := must(forecast.Make(context.Background(), atOnce, nil))
		inSlices := p.core.BeginCopy(1000)
		for !inSlices.Continue(1) {
			p.live(t, 1)
		}
		got := must(forecast.Make(context.Background(), inSlices, nil))
		for _, state := range atOnce.Jobs {
			if id := state.Job.ID; got.FirstStart(id) != want.FirstStart(id) || got.End(id) != want.End(id) {
				t.Fatalf("job %d is to start %+v, want %+v", id, got.FirstStart(id), want.FirstStart(id))
			}
		}
	})
}

func copyOf(core *scheduler.Cluster, most int) *scheduler.Copy {
	copied := core.BeginCopy(most)
	copied.Continue(math.MaxInt)
	return copied
}

func (p *punctualSite) live(t *rapid.T, steps int) {
	for range steps {
		switch between(t, 0, 11, "step") {
		case 0:
			p.reserve(t)
		case 1:
			p.toggleHost(t)
		case 2, 3, 4:
			p.runUntil(p.now.Add(time.Duration(between(t, 1, 60, "minutes")) * time.Minute))
		case 10:
			p.reconfigure(t)
		case 11:
			p.restart()
			p.connect()
		default:
			for range between(t, 1, 3, "jobs") {
				p.submitTimed(t, p.drawAsk(t), drawLength(t))
			}
		}
		p.settle()
	}
}

// reconfigure puts the queues in another order, and may leave one out or bring one back.
func (p *punctualSite) reconfigure(t *rapid.T) {
	all := rapid.Permutation(slices.Concat(p.queues, p.removed)).Draw(t, "order")
	kept := max(1, len(all)-between(t, 0, 1, "removed"))
	p.queues, p.removed = all[:kept], all[kept:]
	p.core.Configure(p.config())
}

func drawLength(t *rapid.T) time.Duration {
	return time.Duration(between(t, 1, 120, "minutes")) * time.Minute
}

func (p *punctualSite) submitTimed(t *rapid.T, a *ask, length time.Duration) {
	a.limit = time.Duration(seldom(t, 2, "limit")) * 2 * time.Hour
	p.submit(a, func(j *model.Job) {
		j.Request.ServiceClass = p.drawClass(t)
		j.Extras = &model.Extras{Estimate: length}
		if minutes := seldom(t, 60, "begin"); minutes > 0 {
			j.BeginAt = p.now.Add(time.Duration(minutes) * time.Minute)
		}
		for _, r := range p.core.Query().Reservations() {
			if !r.System && seldom(t, 1, "-U") == 1 {
				j.Request.Reservation = r.Name
			}
		}
	})
}

// settle lets the core decide, and kills at once what it orders killed.
func (p *punctualSite) settle() {
	for orders := p.commit(); ; orders = nil {
		orders = append(orders, p.schedule()...)
		for _, run := range p.runs() {
			if run.Killed != 0 {
				p.finish(run)
			}
		}
		if len(orders) == 0 && p.core.Untaken() == 0 {
			break
		}
	}
	for _, e := range p.assigned {
		if key := (elementID{e.Run.Job, e.Run.Index}); p.started[key].at == 0 {
			p.started[key] = firstStart{p.now, e.Host}
		}
	}
	for _, o := range p.outcomes {
		p.ended[o.Job.ID] = max(p.ended[o.Job.ID], o.Exit.At)
	}
	p.assigned = nil
}

func (p *punctualSite) finish(run model.Run) {
	p.end(run, 0, run.RanUntil(p.now)*time.Duration(run.Slots))
}

func (p *punctualSite) endOf(run model.Run) model.Time {
	if run.Stopped() {
		return 0
	}
	job, _ := p.core.Query().LiveJob(run.ID.Job)
	return p.now.Add(job.More().Estimate - run.RanUntil(p.now))
}

func (p *punctualSite) runUntil(until model.Time) {
	for p.now < until && p.core.LiveCount() > 0 {
		runs := p.runs()
		next := until.OrSooner(p.core.Deadline())
		for _, run := range runs {
			next = next.OrSooner(p.endOf(run))
		}
		p.jump(next.Sub(p.now))
		for _, run := range slices.DeleteFunc(runs, func(run model.Run) bool { return p.endOf(run) != p.now }) {
			p.finish(run)
		}
		p.settle()
	}
	p.jump(until.Sub(p.now))
}

// runOutAgainst returns how many starts were foreseen, for the jobs as they were when the forecast was made.
func (p *punctualSite) runOutAgainst(f *forecast.Forecast, jobs []model.JobState) (foreseen int) {
	clear(p.started)
	p.runUntil(p.now.Add(60 * 24 * time.Hour))
	var lines []string
	wrong := false
	compare := func(what string, told forecast.Moment, actual firstStart) {
		holds := map[forecast.Outlook]bool{
			forecast.Expected: actual == firstStart{told.At, told.Host},
			forecast.Later:    cmp.Or(actual.at, math.MaxInt64) >= told.At,
			forecast.Never:    actual.at == 0,
		}[told.Outlook]
		wrong = wrong || !holds
		lines = append(lines, fmt.Sprintf("%5t %s after %v on %q; told outlook %d after %v on %q", holds, what,
			max(-1, actual.at.Sub(f.At)), actual.host, told.Outlook, max(-1, told.At.Sub(f.At)), told.Host))
	}
	for _, state := range jobs {
		id := state.Job.ID
		for index := range state.Pending.All() {
			told := f.Start(id, index)
			compare(fmt.Sprintf("element %d of %v starts", index, p.asks[id-1]), told, p.started[elementID{id, index}])
			if told.Outlook == forecast.Expected {
				foreseen++
			}
		}
		if !p.core.Query().IsLive(id) {
			compare(fmt.Sprintf("%v ends", p.asks[id-1]), f.End(id), firstStart{at: p.ended[id]})
		}
	}
	if wrong {
		p.t.Fatalf("the forecast has not come true:\n%s", strings.Join(lines, "\n"))
	}
	return foreseen
}
