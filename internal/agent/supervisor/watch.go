package supervisor

import (
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/launch"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// pollEvery is for what can only be seen in /proc. Samples begin that far
	// apart, so that short jobs are seen too, and draw apart to one of the others.
	pollEvery     = 100 * time.Millisecond
	sampleEvery   = 5 * time.Second
	sampleLimited = 500 * time.Millisecond
)

// watchEvents are what watch waits for. All but ended may be nil.
type watchEvents struct {
	ended, full <-chan struct{}
	setup       *launch.PendingSetup
	began       func(launch.Setup)
}

// catchUp goes before orders, whose meaning depends on whether the command has begun.
func (s watchEvents) catchUp() {
	if s.setup == nil {
		return
	}
	s.setup.Heed()
	select {
	case setup := <-s.setup.Ready():
		s.began(setup)
	default:
	}
}

// sampler says when to take the next sample.
type sampler struct {
	*time.Timer
	gap, widest time.Duration
}

func newSampler(l model.Limits) *sampler {
	s := &sampler{Timer: time.NewTimer(pollEvery), gap: pollEvery}
	s.suit(l)
	return s
}

// suit takes effect after the next sample.
func (s *sampler) suit(l model.Limits) {
	s.widest = sampleEvery
	if l.CPU != 0 || l.Memory != 0 || l.Processes != 0 {
		s.widest = sampleLimited
	}
}

// next sets the timer again, and returns how old a list of processes may be for the sample that is due.
func (s *sampler) next() (notBefore time.Time) {
	notBefore = time.Now().Add(-s.gap / 4)
	s.gap = min(2*s.gap, s.widest)
	s.Reset(s.gap)
	return notBefore
}

// watch obeys orders, samples usage and enforces limits, until the end.
func (a *attempt) watch(s watchEvents) {
	samples := newSampler(a.entry.Limits)
	defer samples.Stop()
	var setups <-chan launch.Setup
	if s.setup != nil {
		setups = s.setup.Ready()
	}
	for {
		select {
		case <-s.ended:
			return
		case setup := <-setups:
			s.began(setup)
		case <-s.full:
			a.meter.reached(a.entry.JobMemoryLimit())
			a.control.outOfMemory()
		case <-a.orders.Ready():
			s.catchUp()
			a.move() // before it goes on
			for _, order := range a.orders.Take() {
				a.obey(order)
			}
			samples.suit(a.entry.Limits)
		case <-a.moves():
			a.move()
		case <-a.control.alarm.C:
			a.control.escalate()
		case <-samples.C:
			a.enforce(a.sample(samples.next()))
			a.tellUsage()
		}
	}
}

func (a *attempt) sample(notBefore time.Time) process.Stats {
	family := &a.entry.Family
	seen := family.Count(&a.processes, notBefore)
	if seen.Processes > 1 && family.Cgroup.Memory == "" {
		measure := func() model.Bytes { return family.Overlap(&a.processes, notBefore) }
		seen.Memory = a.overlap.discount(seen, a.entry.JobMemoryLimit(), measure)
	}
	a.meter.sample(time.Now(), seen, family.Cgroup)
	return seen
}

// ranOutOfMemory reports whether the kernel has killed a process at the run's limit, since it was last called.
func (a *attempt) ranOutOfMemory() bool {
	limit := a.entry.JobMemoryLimit()
	if limit == 0 {
		return false
	}
	kills := a.entry.Family.Cgroup.OOMKills()
	if kills <= a.oomKills {
		return false
	}
	a.oomKills = kills
	a.meter.reached(limit)
	return true
}

// limitPassed leaves memory to the kernel where a cgroup has the limit.
func (a *attempt) limitPassed(seen process.Stats) model.EndReason {
	limits := a.entry.Limits
	memory := seen.Memory
	if a.entry.MemoryPerProcess {
		memory = seen.Largest
	} else if a.entry.Family.Cgroup.Memory != "" {
		memory = 0
	}
	switch {
	case limits.Memory != 0 && memory > limits.Memory:
		return model.MemoryLimitReached
	case limits.Processes != 0 && seen.Processes > int(limits.Processes):
		return model.ProcessLimitReached
	case limits.CPU != 0 && a.meter.usage.CPU >= limits.CPU:
		return model.CPULimitReached
	}
	return model.EndedByItself
}

func (a *attempt) enforce(seen process.Stats) {
	switch limit := a.limitPassed(seen); {
	case a.ranOutOfMemory():
		a.control.outOfMemory()
	case limit == model.CPULimitReached:
		a.control.outOfCPU()
	case limit != model.EndedByItself:
		a.control.kill(limit)
	}
}

// tellUsage reports nothing in a job's first second, and after that not at every sample of one that has limits.
func (a *attempt) tellUsage() {
	report := &a.entry.Report
	age := time.Since(report.Launch.At.Std())
	if report.Launch.At == 0 || age < time.Second || time.Since(a.toldAt) < min(age/4, sampleEvery/2) {
		return
	}
	if isNews(a.meter.usage, report.Usage) {
		report.Usage = a.meter.usage
		a.toldAt = time.Now()
		a.publish(a.entry)
	}
}

// when returns a channel that is closed once the condition holds.
func when(condition func() bool) <-chan struct{} {
	holds := make(chan struct{})
	go func() {
		defer close(holds)
		for !condition() {
			time.Sleep(pollEvery)
		}
	}()
	return holds
}
