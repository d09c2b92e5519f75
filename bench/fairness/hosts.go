package fairness

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// obey does what a host's agent would. A task host has nothing to do but answer.
func (s *simulation) obey(order *model.Order) {
	host := hostName(order.Session)
	now := epoch.Add(s.now)
	r := s.running[order.Run]
	switch runsCommand := r != nil && r.host == host; {
	case order.Kind == model.OrderStart && order.IsTaskHost:
		s.core.Report(host, []model.Report{{Run: order.Run, Launch: model.Launch{At: now}}})
	case order.Kind == model.OrderStart && order.SlotLimit > 0:
		s.staged[host] = append(s.staged[host], *order)
	case order.Kind == model.OrderStart:
		s.start(host, order)
	case order.Kind == model.OrderKill && runsCommand:
		s.endAt(r, s.now, order.Reason)
	case order.Kind == model.OrderKill:
		s.core.Report(host, []model.Report{{Run: order.Run, Exit: model.Exit{At: now, Reason: order.Reason}}})
	case order.Kind == model.OrderAmend && runsCommand:
		s.limitTo(r, order.Limits.Run)
	case order.Kind != model.OrderAmend:
		s.err = fmt.Errorf("the simulated hosts cannot obey an order of kind %d", order.Kind)
	}
}

func (s *simulation) start(host model.HostName, order *model.Order) {
	r := &run{job: s.byID[order.Run.Job], id: order.Run, host: host, since: s.now}
	s.runs = append(s.runs, r)
	s.running[r.id] = r
	s.limitTo(r, order.Job.Limits.Run)
	s.report(r, model.Exit{})
	if r.started == never && r.then != nil {
		s.at(s.now+r.thenAfter, func() { s.tamper(r) })
	}
	r.started = min(r.started, s.now)
}

// limitTo has a run end when its work is done, or at its run limit if that is sooner.
func (s *simulation) limitTo(r *run, limit time.Duration) {
	if limit != 0 && limit < r.needs {
		s.endAt(r, max(s.now, r.since+limit), model.RunLimitReached)
	} else {
		s.endAt(r, r.since+r.needs, model.EndedByItself)
	}
}

// endAt replaces any end that was planned before.
func (s *simulation) endAt(r *run, when time.Duration, why model.EndReason) {
	r.until = when
	r.why = why
	s.at(when, func() {
		if r.until == when && s.running[r.id] != nil {
			s.end(r)
		}
	})
}

func (s *simulation) end(r *run) {
	delete(s.running, r.id)
	s.report(r, model.Exit{At: epoch.Add(s.now), Reason: r.why})
	if requeued := r.why != model.EndedByItself && r.why != model.RunLimitReached; !requeued && r.every == 0 {
		s.submit(r.stream)
	}
	if waiting := s.staged[r.host]; len(waiting) > 0 {
		s.staged[r.host] = waiting[1:]
		s.start(r.host, &waiting[0])
	}
	s.core.AskForSuccessors(r.host, s.successors)
}

// sample reports on all that runs, in an order that is the same each time.
func (s *simulation) sample() {
	for _, r := range slices.SortedFunc(maps.Values(s.running), func(a, b *run) int { return a.id.Compare(b.id) }) {
		s.report(r, model.Exit{})
	}
	s.at(s.now+sampleEvery, s.sample)
}

// report has the run keep a CPU busy for each slot that it asked for.
func (s *simulation) report(r *run, exit model.Exit) {
	s.core.Report(r.host, []model.Report{{
		Run: r.id, Launch: model.Launch{At: epoch.Add(r.since)}, Exit: exit,
		Usage: model.Usage{CPU: (s.now - r.since) * time.Duration(r.slots())},
	}})
}
