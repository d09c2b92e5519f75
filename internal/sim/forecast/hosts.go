package forecast

import (
	"cmp"
	"time"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// hosts obey at once, and never fail.
type hosts struct {
	sessions    map[model.SessionID]model.HostName
	lastSession model.SessionID
	// loads are those that hosts have reported, as far as they still hold.
	loads map[model.HostName]*model.Load

	processes map[model.RunID]*process
	// successors are the runs that are staged on each host, the next first. They are not among the processes.
	successors map[model.HostName][]*process
	// ends has those, and the processes that are running and whose length is known.
	ends *btree.BTreeG[*process]
	// endless counts those whose length is not, and bases are of those that have ended.
	endless int
	bases   Basis
}

// process is a run on its first host.
type process struct {
	id    model.RunID
	host  model.HostName
	slots int32
	basis Basis
	// left is what it had to do when it last went on. It then ends at endsAt, which is zero while it is suspended.
	left   time.Duration
	endsAt model.Time
	// cpu is what it will have used in all, and memory what it had when the copy was made.
	cpu    time.Duration
	memory model.Bytes
	launch model.Time
	// staged is how long a successor will run, and nil for any other.
	staged *RunTime
}

func newHosts(from *scheduler.Copy) hosts {
	isSooner := func(a, b *process) bool { return byEnd(a, b) < 0 }
	h := hosts{
		sessions: map[model.SessionID]model.HostName{}, loads: map[model.HostName]*model.Load{},
		processes: map[model.RunID]*process{}, ends: btree.NewBTreeGOptions(isSooner, btree.Options{NoLocks: true}),
		successors: map[model.HostName][]*process{},
	}
	for _, c := range from.Connections() {
		h.sessions[c.Session] = c.Host
		h.lastSession = max(h.lastSession, c.Session)
		h.loads[c.Host] = c.Load
	}
	return h
}

// expect returns how long the elements of one of a job's variants run.
func (w *world) expect(j *job, variant *model.Job) Expectation {
	if variant.Variant == 0 {
		return j.expectation
	}
	return w.runTimes.Expect(w.core.Config(), variant)
}

// adoptRun has the hosts of a run that the copy has do what they have been told and have yet to report.
func (w *world) adoptRun(j *job, expectation Expectation, r *model.Run) {
	if r.Staged && !r.Unknown {
		w.adoptStaged(j, expectation, r)
		return
	}
	ran := r.RanUntil(w.now)
	expected := expectation.After(ran)
	if r.Unknown {
		expected = RunTime{}
	}
	p := w.addProcess(r.ID, r.Host, r.Slots, expected, ran)
	p.launch = cmp.Or(r.Launch.At, w.now)
	p.cpu += r.Usage.CPU
	p.memory = r.Usage.Memory
	if r.Staged { // on a silent host it counts as started
		w.core.Report(r.Host, []model.Report{{Run: r.ID, Launch: model.Launch{At: p.launch}}})
	}
	if r.Allocation != nil {
		for _, part := range r.Allocation.Parts[1:] {
			w.reportPart(part.Host, r.ID, r.Ending != nil)
		}
	}
	switch {
	case r.Killed != 0 || r.Ending != nil:
		w.end(p, r.Killed)
	case !r.Stopped():
		w.resume(p)
	}
}

// addProcess takes a job to keep its slots busy, which only LSF's formula asks about.
func (w *world) addProcess(
	id model.RunID, host model.HostName, slots int32, expected RunTime, ran time.Duration,
) *process {
	p := &process{id: id, host: host, slots: slots, basis: expected.Basis, left: max(0, expected.Length-ran)}
	p.cpu = p.left * time.Duration(slots)
	if p.basis == 0 {
		w.endless++
	}
	w.processes[id] = p
	return p
}

func (w *world) obey(order *model.Order) {
	host := w.sessions[order.Session]
	p := w.processes[order.Run]
	switch own := p != nil && p.host == host; {
	case w.handBackIfStaged(host, order.Run):
	case order.Kind == model.OrderStart && order.IsTaskHost:
		w.reportPart(host, order.Run, false)
	case order.Kind == model.OrderStart && !own:
		w.start(host, order)
	case order.Kind == model.OrderKill && own:
		w.end(p, order.Reason)
	case order.Kind == model.OrderKill:
		w.reportPart(host, order.Run, true)
	case order.Kind == model.OrderSuspend && own:
		w.suspend(p)
	case order.Kind == model.OrderResume && own:
		w.resume(p)
	}
}

// start reports nothing: the core needs no launch before the end.
func (w *world) start(host model.HostName, order *model.Order) {
	w.begin(order.Run, host, order.Slots, w.expect(w.jobs[order.Run.Job], order.Job).After(0))
}

func (w *world) begin(id model.RunID, host model.HostName, slots int32, expected RunTime) {
	w.noteStart(w.jobs[id.Job], id, host)
	if w.draining {
		expected = instant
	}
	p := w.addProcess(id, host, slots, expected, 0)
	p.launch = w.now
	w.resume(p)
}

func (w *world) reportPart(host model.HostName, id model.RunID, ended bool) {
	report := model.Report{Run: id, Launch: model.Launch{At: w.now}}
	if ended {
		report.Exit.At = w.now
	}
	w.core.Report(host, []model.Report{report})
}

func (w *world) resume(p *process) {
	if p.endsAt == 0 && p.basis != 0 {
		p.endsAt = w.now.Add(p.left)
		w.ends.Set(p)
	}
}

func (w *world) suspend(p *process) {
	if p.endsAt != 0 {
		w.ends.Delete(p)
		p.left = p.endsAt.Sub(w.now)
		p.endsAt = 0
	}
}

func (w *world) nextEnd() model.Time {
	if p, found := w.ends.Min(); found {
		return p.endsAt
	}
	return 0
}

func (w *world) endDue() {
	for p, found := w.ends.Min(); found && p.endsAt <= w.now; p, found = w.ends.Min() {
		if p.staged != nil {
			w.handBack(p)
			continue
		}
		w.bases |= p.basis
		w.end(p, model.EndedByItself)
	}
}

func (w *world) end(p *process, why model.EndReason) {
	w.suspend(p)
	delete(w.processes, p.id)
	if p.basis == 0 {
		w.endless--
	}
	w.core.Report(p.host, []model.Report{{
		Run: p.id, Launch: model.Launch{At: p.launch}, Exit: model.Exit{At: w.now, Reason: why},
		Usage: model.Usage{CPU: p.cpu - p.left*time.Duration(p.slots)},
	}})
	w.relieve(p.host, p.memory)
	w.startSuccessors(p.host, p.slots)
}

// relieve gives a host back the memory of a run that has ended. Nothing tells how much of its other load was that
// run's, so it is taken to have been all.
func (w *world) relieve(host model.HostName, memory model.Bytes) {
	was := w.loads[host]
	if was == nil || memory == 0 && was.Utilisation == 0 && was.Queue15m == 0 {
		return
	}
	w.loads[host] = &model.Load{
		FreeMemory: was.FreeMemory + memory, FreeSwap: was.FreeSwap, FreeTemp: was.FreeTemp,
		External: was.External, Unreported: was.Unreported,
	}
	w.core.Observe(host, w.loads[host], nil)
}
