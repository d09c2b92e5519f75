package scheduler_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// TestRandomPolicies has preemption, backfill, windows and reservations at work
// together. Nothing is ever handed out beyond what there is, no job waits without
// a true reason, the log replays, and in the end all has come back.
func TestRandomPolicies(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := &policySite{site: newSite(t, drawPolicies)}
		t.Repeat(map[string]func(*rapid.T){
			"submit": p.submitSome, "submit too": p.submitSome, "end": p.endSome, "end too": p.endSome,
			"control": p.control,
			"host":    p.toggleHost, "label": p.relabel, "reserve": p.reserve,
			"licence": func(t *rapid.T) {
				if p.setLicence(t) == "token" {
					p.assigned = nil
				}
			},
			"wait":    func(t *rapid.T) { p.advance(time.Duration(between(t, 1, 90, "minutes")) * time.Minute) },
			"restart": func(*rapid.T) { p.restart(); p.connect() },
			"replay":  func(*rapid.T) { p.check() },
			"":        p.scheduleAndCheck,
		})
		p.drain()
	})
}

type policySite struct{ *site }

func drawPolicies(t *rapid.T, s *site) {
	drawGuarantees(t, s)
	for _, q := range s.queues {
		q.Reserve.On = rapid.Bool().Draw(t, "reserve")
		q.Backfill = rapid.Bool().Draw(t, "backfill")
		if q.Reserve.On {
			q.Reserve.For = time.Duration(seldom(t, 30, "reserve for")) * time.Minute
		}
		q.PreemptedFate = []model.Fate{model.FateSuspend, model.FateRequeue, model.FateKill}[seldom(t, 2, "fate")]
		if seldom(t, 2, "window") == 1 {
			q.RunWindow = model.Windows{{From: 0, To: 60}, {From: 120, To: 24 * 60}}
		}
		if seldom(t, 1, "requeue") == 1 {
			q.Requeue = &model.RequeuePolicy{Codes: []int32{1}, Most: 2}
		}
		for _, other := range s.queues {
			if other.Priority < q.Priority && between(t, 0, 3, "preempts") > 0 {
				q.Preempts = append(q.Preempts, other.Name)
			}
		}
	}
}

func (p *policySite) submitSome(t *rapid.T) {
	for range between(t, 1, 3, "jobs") {
		a := p.drawAsk(t)
		a.limit = time.Duration(between(t, 0, 3, "limit")) * time.Hour
		a.whole = a.least == a.most && seldom(t, 3, "whole") == 1
		p.submit(a, func(j *model.Job) {
			j.Request.ServiceClass = p.drawClass(t)
			if minutes := seldom(t, 60, "begin"); minutes > 0 {
				j.BeginAt = p.now.Add(time.Duration(minutes) * time.Minute)
			}
			for _, r := range p.core.Query().Reservations() {
				if !r.System && rapid.Bool().Draw(t, "-U") {
					j.Request.Reservation = r.Name
				}
			}
		})
	}
}

func (p *policySite) endSome(t *rapid.T) {
	for _, run := range p.runs() {
		if (run.Killed != 0 || !run.Stopped()) && rapid.Bool().Draw(t, "ends") {
			p.end(run, int32(seldom(t, 1, "code")), 0)
		}
	}
}

func (p *policySite) control(t *rapid.T) {
	if runs := p.runs(); len(runs) > 0 {
		id := runs[between(t, 0, len(runs)-1, "run")].ID
		_ = p.core.Control(model.Actor{Admin: true}, model.Target{Job: id.Job, Elements: model.Indices(id.Index)},
			model.Control(between(t, 1, 5, "control")))
	}
}

func (p *policySite) reserve(t *rapid.T) {
	if all := p.core.Query().Reservations(); len(all) > 0 && rapid.Bool().Draw(t, "delete") {
		must(0, p.core.Resources().Unreserve(all[0].Name))
		return
	}
	r := model.Reservation{System: seldom(t, 1, "system") == 1, For: []string{"ana", "bo", "cy", "di"}}
	begin := p.now.Add(time.Duration(seldom(t, 100, "begin")) * time.Minute)
	if rapid.Bool().Draw(t, "recurs") {
		end := begin.Add(time.Duration(between(t, 1, 120, "minutes")) * time.Minute)
		clock := func(at model.Time) string { return at.Std().UTC().Format("15:04") }
		r.Window = new(must(model.ParseRecurrence(clock(begin) + "-" + clock(end))))
	} else {
		r.Begin, r.End = begin, begin.Add(2*time.Hour)
	}
	_, _ = p.core.Resources().Reserve(model.NewReservation{ // there may be too few slots
		Reservation: r,
		Slots:       int32(between(t, 1, 3, "slots")), Request: model.Request{
			Hosts: model.HostList(rapid.SampledFrom(p.machines).Draw(t, "host").name),
		},
	})
}

// count returns by how much each thing that is held exceeds its total. It goes by
// what jobs asked for, and not by what the core says that they hold.
func (p *policySite) count() map[string]int {
	excess := map[string]int{}
	use := func(amount, total int, what ...any) {
		key := fmt.Sprintln(what...)
		if _, seen := excess[key]; !seen {
			excess[key] = -total
		}
		excess[key] += amount
	}
	limit := func(amount, total int, what ...any) { use(amount, left(total, 0), what...) }
	for _, run := range p.runs() {
		a := p.askOf(run.ID)
		if held := licenceOf(run); held.name == "lic" || held.name == "pool" && !run.Stopped() {
			use(held.units, p.licences[held.name], held.name)
		}
		limit(int(run.Slots), a.queue.slots, "slots in", a.queue.Name)
		limit(int(run.Slots), a.queue.slotsPerUser, "slots in", a.queue.Name, "of", a.user)
		for _, part := range partsOf(run) {
			m := p.machine(part.Host)
			slots := int(part.Slots)
			limit(slots, a.queue.slotsPerHost, "slots in", a.queue.Name, "on", m.name)
			use(a.gb, m.gb, "memory on", m.name)
			use(a.gpus, m.gpus, "GPUs on", m.name)
			for _, device := range part.GPUs {
				use(1, min(1, m.gpus-int(device)), "GPU", device, "on", m.name)
			}
			if a.whole && (slots != m.slots || len(partsOf(run)) != a.least) {
				p.t.Fatalf("%v asked for whole hosts, and has %+v", a, partsOf(run))
			}
			if a.exclusive {
				slots = m.slots
			}
			if run.Paused != model.PausedByPreemption {
				use(slots, m.slots, "slots on", m.name)
			}
		}
	}
	for _, e := range p.assigned {
		if held := licenceOf(model.Run{Allocation: e.Allocation}); held.name == "token" {
			use(held.units, p.licences["token"], "token")
		}
	}
	return excess
}

func (p *policySite) scheduleAndCheck(t *rapid.T) {
	p.commit()
	before := p.count()
	for what, excess := range before {
		// Only the lowering of a licence's total may leave more in use than there is.
		if excess > 0 && !slices.Contains([]string{"lic\n", "pool\n"}, what) {
			t.Fatalf("%d too many %s", excess, what)
		}
	}
	if rapid.Bool().Draw(t, "later") {
		return
	}
	for budget := between(t, 1, 9, "budget"); p.core.Schedule(budget); {
		continue
	}
	p.commit()
	for what, excess := range p.count() {
		if excess > max(0, before[what]) {
			t.Fatalf("scheduling has handed out %d too many %s", excess, what)
		}
	}
	for _, view := range p.jobs() {
		waits := view.Pending.Len() > view.Unmet.Len()
		if waits && len(view.Reasons) == 0 || slices.ContainsFunc(view.Reasons, func(r pend.Reason) bool {
			return r.Code == pend.AwaitingTurn
		}) {
			t.Fatalf("nothing is in the way of %+v: %+v", p.asks[view.Job.ID-1], view.Reasons)
		}
	}
}

// drain kills what waits. All that runs must then get to its end, though it has been preempted.
func (p *policySite) drain() {
	admin := model.Actor{Admin: true}
	p.licences["pool"] = 10
	for _, q := range p.queues {
		q.RunWindow = nil
		q.Requeue = nil
	}
	p.core.Configure(p.config())
	p.commit()
	for rounds := 0; len(p.jobs()) > 0; rounds++ {
		for _, view := range p.jobs() {
			view.Pending.Merge(view.Held)
			if !view.Pending.Empty() {
				must(0, p.core.Control(admin, model.Target{Job: view.Job.ID, Elements: view.Pending}, model.Kill))
			}
			_ = p.core.Control(admin, model.Target{Job: view.Job.ID}, model.Resume) // most are not stopped
		}
		p.schedule()
		for _, run := range p.runs() {
			if run.Killed != 0 || !run.Stopped() {
				p.end(run, 0, 0)
			}
		}
		p.commit()
		if rounds > 100 {
			p.t.Fatalf("these are never resumed: %+v", p.runs())
		}
	}
	p.check()
	for _, pool := range must(p.core.Query().SharedResources("lic", "pool")) {
		if pool.InUse != 0 || pool.WaitingAnywhere != 0 || pool.Available != units(p.licences[pool.Resource]) {
			p.t.Fatalf("with no jobs, there is %+v", pool)
		}
	}
	for _, h := range p.core.Query().Hosts() {
		if h.InUse != (model.SlotCounts{}) || len(h.Reserved) > 0 {
			p.t.Fatalf("with no jobs, %s has %+v and %v in use", h.Name, h.InUse, h.Reserved)
		}
	}
	if left := p.core.Query().LimitUsages(); left != nil {
		p.t.Fatalf("with no jobs, limits count %+v", left)
	}
}

// TestBlockingHidesNothing opens every class, as a change to a label does. No job may start for that alone.
func TestBlockingHidesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := &policySite{site: newSite(t, func(t *rapid.T, s *site) {
			drawPolicies(t, s)
			for _, q := range s.queues {
				q.Reserve.On = false // a claim that is made again may be made elsewhere
			}
		})}
		t.Repeat(map[string]func(*rapid.T){
			"submit": p.submitSome, "submit too": p.submitSome, "end": p.endSome, "control": p.control,
			"host": p.toggleHost, "reserve": p.reserve,
			"wait": func(t *rapid.T) { p.advance(time.Duration(between(t, 1, 90, "minutes")) * time.Minute) },
			"": func(t *rapid.T) {
				p.commit()
				p.schedule()
				p.schedule() // for what the hosts have answered
				p.assigned = nil
				if seldom(t, 1, "open") == 1 {
					must(0, p.core.Resources().LabelHosts("fast", nil, true))
					p.schedule()
					if p.assigned != nil {
						t.Fatalf("%v could have started", p.askOf(p.assigned[0].Run))
					}
				}
			},
		})
	})
}
