package sim

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// sampleEvery spaces out the reports of a run's CPU time, on which fairshare feeds.
const sampleEvery = 10 * time.Minute

// killedCode is the exit code of a run that ends at the first signal it is sent.
func killedCode(why model.EndReason) int32 {
	const bySIGINT, bySIGUSR2, bySIGXCPU = 130, 140, 152
	switch why {
	case model.RunLimitReached, model.DeadlineReached:
		return bySIGUSR2
	case model.CPULimitReached:
		return bySIGXCPU
	default:
		return bySIGINT
	}
}

// agents are those of all hosts. They obey at once, and never fail.
type agents struct {
	sessions    map[model.SessionID]model.HostName
	lastSession model.SessionID
	processes   map[model.RunID]*process
}

// process is an attempt at a task.
type process struct {
	task  *Task
	owner *submission
	fate  *fate
	host  model.HostName
	// report is as last sent.
	report model.Report
	// It runs for length in all, which is less than the task's if it meets a limit.
	length time.Duration
	limit  model.EndReason
	// ran is up to since, which is zero while it is suspended.
	ran   time.Duration
	since model.Time
	alarm *entry
}

// join connects a host that nothing but the cluster's jobs will load.
func (r *replay) join(h Host) error {
	r.lastSession++
	r.sessions[r.lastSession] = h.Name
	if err := r.core.Join(r.lastSession, h.Host, nil); err != nil {
		return err
	}
	load := &model.Load{
		FreeMemory: h.Memory, FreeSwap: h.Swap, FreeTemp: h.Temp,
		External: slices.Concat(h.Readings, r.workload.Readings),
	}
	r.core.Observe(h.Name, load, nil)
	if h.Closed {
		return r.core.CloseHost(h.Name, "", "")
	}
	return nil
}

func (r *replay) obey(order *model.Order) {
	host := r.sessions[order.Session]
	p := r.processes[order.Run]
	switch own := p != nil && p.host == host; {
	case order.Kind == model.OrderStart && order.IsTaskHost:
		r.core.Report(host, []model.Report{{Run: order.Run, Launch: model.Launch{At: r.now}}})
	case order.Kind == model.OrderStart:
		r.start(host, order)
	case order.Kind == model.OrderKill && own:
		r.kill(p, order.Reason)
	case order.Kind == model.OrderKill:
		r.core.Report(host, []model.Report{
			{Run: order.Run, Exit: model.Exit{At: r.now, Code: killedCode(order.Reason), Reason: order.Reason}},
		})
	case order.Kind == model.OrderSuspend && own:
		r.suspend(p)
	case order.Kind == model.OrderResume && own:
		r.resume(p)
	}
}

func (r *replay) start(host model.HostName, order *model.Order) {
	p := &process{
		owner: r.submissionOf(order.Run.Job), host: host,
		report: model.Report{Run: order.Run, Launch: model.Launch{At: r.now}},
	}
	p.task, p.fate = p.owner.find(order.Run.Index)
	p.fate.started = p.fate.started.OrSooner(r.now)
	p.fate.shortfall = ""
	p.length, p.limit = p.task.within(order.Job.Limits)
	r.processes[order.Run] = p
	r.resume(p)
	r.core.Report(host, []model.Report{p.report})
}

// within returns how long a task may run, and the limit that ends it, if any does.
func (t *Task) within(limits model.Limits) (length time.Duration, limit model.EndReason) {
	length = t.Run
	if limits.CPU != 0 && limits.CPU < t.CPU {
		length = scale(t.Run, limits.CPU, t.CPU)
		limit = model.CPULimitReached
	}
	if limits.Run != 0 && limits.Run < length {
		length = limits.Run
		limit = model.RunLimitReached
	}
	return length, limit
}

func scale(d, part, whole time.Duration) time.Duration {
	if part == whole {
		return d
	}
	return time.Duration(float64(d) * float64(part) / float64(whole))
}

func (r *replay) resume(p *process) {
	if p.since == 0 {
		p.since = r.now
		r.expect(r.now.Add(p.length - p.ran))
		r.setAlarm(p)
	}
}

func (r *replay) setAlarm(p *process) {
	if left := p.length - p.ran - r.now.Sub(p.since); left > sampleEvery {
		p.alarm = r.eventQueue.add(r.now.Add(sampleEvery), func() {
			r.tell(p, p.ran+r.now.Sub(p.since))
			r.setAlarm(p)
		})
	} else if p.limit != model.EndedByItself {
		p.alarm = r.eventQueue.add(r.now.Add(left), func() { r.kill(p, p.limit) })
	} else {
		p.alarm = r.eventQueue.add(r.now.Add(left), func() { r.finish(p) })
	}
}

func (r *replay) suspend(p *process) {
	if p.since != 0 {
		r.eventQueue.cancel(p.alarm)
		p.ran += r.now.Sub(p.since)
		p.since = 0
	}
}

func (r *replay) kill(p *process, why model.EndReason) {
	p.fate.shortfall = describeEnd(why)
	if p.task.Exit.Reason == why {
		r.end(p, p.task.Exit) // it may have caught the signal
	} else {
		r.end(p, model.Exit{Code: killedCode(why), Reason: why})
	}
}

// finish ends a run that has done all that is known of it, which need not be all its work.
func (r *replay) finish(p *process) {
	if why := p.task.Exit.Reason; why == model.RunLimitReached || why == model.CPULimitReached {
		p.fate.shortfall = "It ends where a limit really killed it, since the rest of its work is not known"
	}
	r.end(p, p.task.Exit)
}

func (r *replay) end(p *process, exit model.Exit) {
	r.suspend(p)
	delete(r.processes, p.report.Run)
	exit.At = r.now
	p.report.Exit = exit
	p.fate.ran = p.ran
	r.tell(p, p.ran)
}

// tell takes CPU time to be used evenly.
func (r *replay) tell(p *process, ran time.Duration) {
	p.report.Usage.CPU = scale(p.task.CPU, ran, p.task.Run)
	r.core.Report(p.host, []model.Report{p.report})
}

func describeEnd(why model.EndReason) string { return api.EndReason(why.String()).Describe() }
