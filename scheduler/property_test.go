package scheduler_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/sim/forecast"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

var (
	anyUser  = rapid.SampledFrom([]model.UserName{"ana", "bo", "cy", "di"})
	anyQueue = rapid.SampledFrom([]model.QueueName{"a", "b", "c"})
	anyHost  = rapid.SampledFrom([]model.HostName{"h1", "h2", "h3"})
	anyGroup = rapid.SampledFrom([]model.JobGroupPath{"/g", "/g/h", "/g-h"})
)

// TestRandomHistories does everything in any order. After each step the counts
// are right, nothing has started twice, and the log replays to the live state.
// After each scheduling no limit has been passed and no usable slot is idle.
// A forecast can be made at any point. In the end every element has finished exactly once, and once more for each
// time that it was rerun.
func TestRandomHistories(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := newRandomWorld(t)
		t.Repeat(r.steps())
		r.drain()
	})
}

func newRandomWorld(t *rapid.T) *randomWorld {
	r := &randomWorld{world: newWorld(t), unfinished: map[model.JobID]*model.IndexSet{}, reruns: map[model.RunID]int{}}
	r.configure(t)
	r.joinAny(t)
	return r
}

func (r *randomWorld) steps() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"configure": r.configure, "join": r.joinAny, "leave": r.leaveAny, "switch": r.switchAny,
		"submit": r.submit, "submit too": r.submit, "control": r.control, "modify": r.modify,
		"modify too": r.modify, "rerun": r.rerun, "force": r.force, "limit a group": r.limitGroup,
		"schedule": r.scheduleAndCheck, "schedule too": r.scheduleAndCheck, "end": r.endSome,
		"wait": func(t *rapid.T) {
			r.advance(time.Duration(rapid.Int64Range(1, 1e4).Draw(t, "seconds")) * time.Second)
		},
		"lose orders": func(t *rapid.T) { r.deaf = rapid.Bool().Draw(t, "deaf") },
		"fault": func(t *rapid.T) {
			r.core.Observe(anyHost.Draw(t, "host"), nil, &model.Health{
				Fault: rapid.SampledFrom([]string{"", "broken"}).Draw(t, "fault"),
			})
		},
		"restart":    func(*rapid.T) { r.restart(); r.checkpoint = nil },
		"checkpoint": r.continueCheckpoint,
		"forecast":   r.forecast,
		"":           func(*rapid.T) { r.commit(); r.check() },
	}
}

type randomWorld struct {
	*world
	unfinished map[model.JobID]*model.IndexSet
	reruns     map[model.RunID]int // with no Attempt

	checkpoint *scheduler.Checkpoint
	parts      [][]byte
	covered    int // rounds of the log
}

func (r *randomWorld) configure(t *rapid.T) {
	everyone := model.Share{Kind: model.ShareDefault, Name: "default", Shares: 1}
	config := &model.Config{
		MaxArraySize: 100, HostGrace: time.Minute,
		MaxUserPriority: rapid.SampledFrom([]int32{4, 10}).Draw(t, "most priority"),
		Groups: []model.Group{
			{
				Name: "team", Users: []model.UserName{"ana", "bo"}, Shares: []model.Share{
					{Kind: model.ShareUser, Name: "ana", Shares: 3}, everyone,
				},
			},
		},
	}
	trees := [][]model.Share{
		nil, {everyone}, {
			{Kind: model.ShareGroup, Name: "team", Shares: 2}, {Kind: model.ShareOthers, Name: "others", Shares: 1},
		},
		{{Kind: model.ShareEachMember, Name: "team", Shares: 1}},
	}
	for _, name := range rapid.SliceOfNDistinct(anyQueue, 1, 3, rapid.ID).Draw(t, "queues") {
		q := model.Queue{
			Name: name, Priority: rapid.Int32Range(1, 2).Draw(t, "priority"),
			Shares: rapid.SampledFrom(trees).Draw(t, "tree"),
			Factors: model.Factors{
				CPUTime: 0.7, RunTime: 0.7, RunJob: 3, History: 5 * time.Hour,
				KeepRunTime: rapid.Bool().Draw(t, "keep"), Formula: rapid.Bool().Draw(t, "formula"),
			},
		}
		if rapid.Bool().Draw(t, "pooled") {
			q.SlotPool = "pool"
			q.SlotShare = rapid.Int32Range(1, 33).Draw(t, "slot share")
		}
		if len(config.Queues) > 0 && config.Queues[0].Shares != nil && q.Shares == nil &&
			rapid.Bool().Draw(t, "shared") {
			config.Queues[0].SharedWith = append(config.Queues[0].SharedWith, name)
			config.Queues[0].QueueOrder = rapid.Bool().Draw(t, "queue order")
		}
		config.Queues = append(config.Queues, q)
	}
	if rapid.Bool().Draw(t, "MXJ") {
		config.HostSlots = map[model.HostName]model.SlotRule{"h1": {Slots: rapid.Int32Range(0, 6).Draw(t, "h1")}}
	}
	r.core.Configure(config)
}

func (r *randomWorld) joinAny(t *rapid.T) {
	_ = r.join(model.Host{ // a new journal may be refused
		Name: anyHost.Draw(t, "host"), Slots: rapid.Int32Range(0, 8).Draw(t, "slots"),
		OnlyUser: rapid.SampledFrom([]model.UserName{"", "", "", "ana"}).Draw(t, "only"),
		Journal: rapid.SampledFrom([]model.JournalID{
			"j", "j", "j", model.JournalID(fmt.Sprint(r.lastSession)),
		}).Draw(t, "journal"),
	})
}

func (r *randomWorld) leaveAny(t *rapid.T) {
	if name := anyHost.Draw(t, "host"); r.hosts[name] != nil {
		r.leave(name)
	}
}

// switchAny, like control, is often refused, which must change nothing.
func (r *randomWorld) switchAny(t *rapid.T) {
	switch action := rapid.IntRange(1, 7).Draw(t, "action"); action {
	case 5:
		_ = r.core.CloseHost(anyHost.Draw(t, "host"), "admin", "why")
	case 7:
		_ = r.core.RemoveHost(anyHost.Draw(t, "host"))
	case 6:
		_ = r.core.OpenHost(anyHost.Draw(t, "host"))
	default:
		_ = r.core.SwitchQueue(model.Actor{Admin: true}, anyQueue.Draw(t, "queue"), model.QueueAction(action), "")
	}
}

func (r *randomWorld) submit(t *rapid.T) {
	script := model.NewBlob([]byte(rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "script")))
	slots := rapid.Int32Range(1, 4).Draw(t, "slots")
	n := scheduler.NewJob{
		Job: &model.Job{
			Rerunnable: rapid.Bool().Draw(t, "rerunnable"), Script: script.Digest,
			MinSlots: slots, MaxSlots: slots + rapid.Int32Range(0, 1).Draw(t, "more"),
			Priority: rapid.Int32Range(0, 4).Draw(t, "priority"),
		},
		Elements: model.Indices(0), Queues: []model.QueueName{
			rapid.SampledFrom(r.core.Config().Queues).Draw(t, "queue").Name,
		},
		Held: rapid.IntRange(0, 4).Draw(t, "held") == 4,
	}
	if size := rapid.IntRange(0, 9).Draw(t, "size"); size > 0 {
		n.Elements = model.IndexSet{}
		n.Job.Array = &model.Array{Limit: rapid.Int32Range(0, 3).Draw(t, "limit")}
		n.Elements.AddRange(1, model.Index(size), 1)
	}
	n.Job.Extras = &model.Extras{EndIfOrphaned: rapid.IntRange(0, 3).Draw(t, "-ti") == 3}
	if rapid.Bool().Draw(t, "grouped") {
		n.Job.Extras.JobGroup = string(anyGroup.Draw(t, "group"))
	}
	n.After = r.anyDependency(t)
	r.submitAsAnyone(t, n, script)
}

func (r *randomWorld) submitAsAnyone(t *rapid.T, n scheduler.NewJob, script model.Blob) {
	request := model.RequestID(fmt.Sprint(len(r.unfinished)))
	receipt, err := r.submitAll(scheduler.Submission{
		User: anyUser.Draw(t, "user"), Request: request, Jobs: []scheduler.NewJob{n}, Blobs: []model.Blob{script},
	})
	if err != nil {
		return
	}
	if r.unfinished[receipt.First] != nil {
		t.Fatalf("id %d was given out twice", receipt.First)
	}
	r.unfinished[receipt.First] = new(n.Elements.Clone())
}

func (r *randomWorld) anyTarget(t *rapid.T) model.Target {
	target := model.Target{Job: model.JobID(rapid.IntRange(1, len(r.unfinished)+1).Draw(t, "job"))}
	for _, index := range rapid.SliceOfN(rapid.IntRange(1, 9), 0, 2).Draw(t, "elements") {
		target.Elements.Add(model.Index(index))
	}
	return target
}

func (r *randomWorld) control(t *rapid.T) {
	targets := rapid.SliceOfN(rapid.Custom(r.anyTarget), 1, 3).Draw(t, "targets")
	control := model.Control(rapid.IntRange(1, int(model.RequeueHeld)).Draw(t, "control"))
	r.core.ControlMany(model.Actor{User: anyUser.Draw(t, "user"), Admin: true}, targets, control,
		rapid.IntRange(1, 9).Draw(t, "budget"))
}

func (r *randomWorld) modify(t *rapid.T) {
	by := model.Actor{User: anyUser.Draw(t, "user"), Admin: rapid.Bool().Draw(t, "admin")}
	m := scheduler.Modification{Target: r.anyTarget(t)}
	m.Amend = func(j, from *model.Job) {
		j.Priority = from.Priority
		j.Array = from.Array
		j.Extras = from.Extras
	}
	n := rapid.Int32Range(1, 4).Draw(t, "value")
	switch rapid.IntRange(1, 7).Draw(t, "change") {
	case 1:
		rank := rapid.SampledFrom([]int{1, 2, -1, -2}).Draw(t, "position")
		_ = moveWholly(r.core, scheduler.Move{By: by, Target: m.Target, Rank: rank}, int(n))
		return
	case 2:
		m.Queues = []model.QueueName{anyQueue.Draw(t, "queue")}
	case 3:
		m.Edit = func(j *model.Job) error { j.Priority = n; return nil }
	case 4:
		m.Edit = func(j *model.Job) error { j.MinSlots, j.MaxSlots = n, n; return nil }
	case 6:
		m.Rebind, m.After = true, r.anyDependency(t)
	case 7:
		extras := model.Extras{JobGroup: string(anyGroup.Draw(t, "group"))}
		m.Edit = func(j *model.Job) error { j.Extras = &extras; return nil }
	case 5: // a lower limit would leave more runs than it allows
		m.OfArray = true
		m.Edit = func(j *model.Job) error {
			if j.Array != nil && j.Array.Limit > 0 {
				j.Array = &model.Array{Limit: j.Array.Limit + n}
			}
			return nil
		}
	}
	m.Lookup = depend.Lookup{User: by.User, Ends: map[model.JobID]*model.Ends{}}
	for !r.supply(m.Lookup, r.core.Modify(by, m)) {
		continue
	}
}

// force spares arrays that have a limit, which it would pass.
func (r *randomWorld) force(t *rapid.T) {
	target := r.anyTarget(t)
	view := r.core.Query().JobsByID([]model.Target{target}, false, 1)[0]
	if view.Job == nil || view.Job.Array != nil && view.Job.Array.Limit > 0 {
		return
	}
	var parts []model.Part
	for _, host := range rapid.SliceOfN(anyHost, 1, 2).Draw(t, "hosts") {
		parts = append(parts, model.Part{Host: host})
	}
	_ = r.core.Force(model.Actor{Admin: true}, target, parts)
}

func (r *randomWorld) endSome(t *rapid.T) {
	for _, run := range r.runs() {
		if rapid.Bool().Draw(t, "ends") {
			r.end(run, rapid.Int32Range(0, 1).Draw(t, "code"), time.Duration(rapid.Int64Range(0, 1e13).Draw(t, "cpu")))
		}
	}
}

// continueCheckpoint takes one small slice, so that the cluster changes under the checkpoint.
func (r *randomWorld) continueCheckpoint(*rapid.T) {
	if r.checkpoint == nil {
		r.checkpoint = r.core.BeginCheckpoint()
		r.parts = nil
		r.covered = len(r.log)
		return
	}
	records, done := r.checkpoint.Next(3)
	r.parts = append(r.parts, wire.AppendBatch(nil, wire.Batch{Records: records}))
	if done {
		r.log = append(r.parts, r.log[r.covered:]...)
		r.checkpoint = nil
	}
}

func (r *randomWorld) forecast(t *rapid.T) {
	most := rapid.SampledFrom([]int{1, 3, 1000}).Draw(t, "most")
	must(forecast.Make(context.Background(), copyOf(r.core, most), nil))
}

func (r *randomWorld) scheduleAndCheck(t *rapid.T) {
	for budget := rapid.IntRange(1, 9).Draw(t, "budget"); r.core.Schedule(budget); {
		continue
	}
	orders := r.commit()
	if slices.ContainsFunc(orders, func(o model.Order) bool { return o.Kind == model.OrderRecall }) {
		orders = append(orders, r.schedule()...) // what was handed back has left slots free
	}
	r.checkDependencies()
	spare := r.roomInGroups()
	hosts := map[model.HostName]query.HostView{}
	inactive := map[model.QueueName]bool{}
	for _, h := range r.core.Query().Hosts() {
		hosts[h.Name] = h
	}
	for _, q := range r.core.Query().Queues(false) {
		isGone := !slices.ContainsFunc(r.core.Config().Queues, func(kept model.Queue) bool {
			return kept.Name == q.Name
		})
		inactive[q.Name] = q.Inactive || isGone
	}
	room := func(h query.HostView, user model.UserName) int {
		if !h.Connected || h.Closure != nil || h.Health.Fault != "" || h.OnlyUser != "" && h.OnlyUser != user {
			return math.MinInt
		}
		return h.Capacity - h.InUse.Running - h.InUse.Suspended
	}

	// A host that has lost orders has more room than the master knows of, and starts what is staged.
	beyond := map[model.SessionID]int{}
	for _, o := range orders {
		if o.SlotLimit > 0 {
			beyond[o.Session]++
		}
	}
	for _, o := range orders {
		if o.Kind != model.OrderStart {
			continue
		}
		h := hosts[r.hostOf(o.Session).info.Name]
		if room(h, o.Job.User)+beyond[o.Session] < 0 || inactive[o.Job.Queue] ||
			o.Slots < o.Job.MinSlots || o.Slots > o.Job.MaxSlots || spare(o.Job) < 0 {
			t.Fatalf("run %v of %+v got %d slots on %+v", o.Run, o.Job, o.Slots, h)
		}
	}
	stagedOn, stagedOf := r.staged()
	for _, view := range r.jobs() {
		limit := math.MaxInt
		if array := view.Job.Array; array != nil && array.Limit > 0 {
			limit = int(array.Limit)
		}
		if len(view.Runs) > limit {
			t.Fatalf("job %d has %d runs, and a limit of %d", view.Job.ID, len(view.Runs), limit)
		}
		for part := range view.Each {
			ready := part.Pending.Without(part.Unmet).Without(stagedOf[view.Job.ID])
			if ready.Empty() || inactive[part.Job.Queue] || len(view.Runs) == limit || spare(part.Job) <= 0 {
				continue
			}
			free := 0
			for _, h := range hosts {
				free += max(0, max(0, room(h, part.Job.User))-keptFrom(*part, h)-stagedOn[h.Name])
			}
			if free >= int(part.Job.MinSlots) {
				t.Fatalf("job %d waits (%v) while there are %d slots for it", part.Job.ID, part.Reasons, free)
			}
		}
	}
}

// keptFrom returns the idle slots that a host shows as reserved, if the job is told that they are another's.
func keptFrom(view query.JobView, h query.HostView) int {
	isKept := func(why pend.Reason) bool { return why.Code == pend.HostHasSlotReservation }
	if slices.ContainsFunc(view.Reasons, isKept) {
		return h.InUse.Reserved
	}
	return 0
}

// drain lifts every obstacle and lets all jobs end.
func (r *randomWorld) drain() {
	r.deaf = false
	config := *r.core.Config()
	config.Queues = slices.Clone(config.Queues)
	for _, q := range r.core.Query().Queues(false) {
		if !slices.ContainsFunc(config.Queues, func(kept model.Queue) bool { return kept.Name == q.Name }) {
			config.Queues = append(config.Queues, q.Queue)
		}
	}
	config.OrphanGrace = new(time.Duration)
	r.core.Configure(&config)
	for _, g := range r.core.JobGroups().Page("", math.MaxInt) {
		must(0, r.core.JobGroups().Limit(model.Actor{Admin: true}, model.JobGroup{Path: g.Path}))
	}
	for _, name := range sortedKeys(r.hosts) {
		must(0, r.join(r.hosts[name].info))
	}
	must(0, r.join(model.Host{Name: "large", Slots: 1000}))
	for _, q := range r.core.Query().Queues(false) {
		must(0, r.core.SwitchQueue(model.Actor{Admin: true}, q.Name, model.ActivateQueue, ""))
	}
	for _, view := range r.jobs() {
		// Most are not stopped.
		_ = r.core.Control(model.Actor{Admin: true}, model.Target{Job: view.Job.ID}, model.Resume)
	}
	for r.settle(); len(r.runs()) > 0; r.settle() {
		for _, run := range r.runs() {
			r.end(run, 0, 0)
		}
		r.commit() // for the other hosts of parallel jobs to clear up
		for _, view := range r.jobs() {
			_ = r.core.Control(model.Actor{Admin: true}, model.Target{Job: view.Job.ID}, model.Resume) // as above
		}
	}
	r.check()
	for _, o := range r.outcomes {
		for index := range elementsOf(o).All() {
			element := model.RunID{Job: o.Job.ID, Index: index}
			if r.reruns[element] > 0 {
				r.reruns[element]--
				continue
			} else if !r.unfinished[o.Job.ID].Has(index) {
				r.t.Fatalf("element %d[%d] finished twice", o.Job.ID, index)
			}
			r.unfinished[o.Job.ID].Remove(index)
		}
	}
	for id, left := range r.unfinished {
		if !left.Empty() {
			r.t.Fatalf("%d elements of job %d never finished", left.Len(), id)
		}
	}
}
