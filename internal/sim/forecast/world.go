package forecast

import (
	"context"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// sliceSize bounds the tries between two looks at whether to stop.
	sliceSize = 1024
	// patience is how often the core may wake in a row, as for a window, with nothing coming of it.
	patience = 1000
)

// world is a core in virtual time, with hosts and providers that do as they are told.
type world struct {
	*Forecast
	from     *scheduler.Copy
	runTimes *RunTimes
	core     *scheduler.Cluster
	now      model.Time
	pause    func()

	hosts
	machines

	// awaited has the jobs that have yet to start, of those that it is run for.
	awaited map[model.JobID]bool
	starts  int
	// enough says that it may stop, and idleSteps counts those since the last start or end.
	enough    bool
	idleSteps int

	// draining says that times no longer count. begun has the jobs that have started then, until the next delivery.
	draining bool
	begun    []model.JobID
}

func newWorld(from *scheduler.Copy, runTimes *RunTimes, pause func()) (*world, error) {
	core, orphans, err := from.Open(pause)
	if err != nil {
		return nil, err
	}
	w := &world{
		Forecast: &Forecast{At: from.At, covered: from.Covered, jobs: make(map[model.JobID]*job, len(from.Jobs))},
		from:     from, runTimes: runTimes, core: core, now: from.At, pause: pause,
		hosts: newHosts(from), awaited: map[model.JobID]bool{},
	}
	cuts := from.Cuts()
	for i := range from.Jobs {
		state := &from.Jobs[i]
		j := w.addJob(state.Job, state.Pending.Len()+state.Held.Len()+len(state.Runs))
		if cuts[state.Job.ID] {
			j.toCut = state.Pending.Len() - state.Unmet.Intersection(state.Pending).Len()
		}
		for r := range state.Runs {
			w.adoptRun(j, w.expect(j, state.JobOf(state.Runs[r].ID.Index)), &state.Runs[r])
		}
	}
	for _, id := range orphans {
		w.jobs[id].orphan = true
	}
	w.adoptMachines()
	return w, nil
}

func (w *world) addJob(whole *model.Job, elements int) *job {
	j := &job{expectation: w.runTimes.Expect(w.core.Config(), whole), live: elements}
	w.jobs[whole.ID] = j
	return j
}

func (w *world) run(ctx context.Context) *Forecast {
	switch finished := w.follow(ctx, sliceSize); {
	case !finished:
		w.rest = Moment{Outlook: Later, At: w.now, Bases: w.bases, MayBeSooner: w.endless > 0}
	case len(w.processes) == 0:
		w.rest = Moment{Outlook: Never}
	default:
		w.rest = Moment{Outlook: Unknown}
		w.drain(ctx)
	}
	for _, j := range w.jobs {
		j.sortStarts()
	}
	return w.Forecast
}

// follow goes on until nothing more happens, and reports whether it has got there.
func (w *world) follow(ctx context.Context, tries int) (finished bool) {
	for w.settle(ctx, tries) {
		if !w.advance() {
			return true
		}
	}
	return false
}

// settle lets the core decide all that it will at this time, and reports whether to go on.
func (w *world) settle(ctx context.Context, tries int) bool {
	w.deliver()
	for more := true; more; {
		w.pause()
		if w.enough || ctx.Err() != nil {
			return false
		}
		more = w.core.Schedule(tries)
		more = w.deliver() || more
	}
	return !w.enough
}

// advance does all that happens next outside the core, and reports whether anything more could come of it.
func (w *world) advance() bool {
	outside := w.nextEnd().OrSooner(w.nextBoot())
	next := outside.OrSooner(w.core.Deadline())
	w.idleSteps++
	if next == 0 || w.core.LiveCount() == 0 || outside == 0 && w.idleSteps > patience {
		return false
	}
	w.now = next
	w.core.Advance(next)
	w.endDue()
	w.bootDue()
	return true
}

// deliver passes on what the core has decided, and reports whether there was anything.
func (w *world) deliver() (some bool) {
	for ; w.core.Untaken() > 0; some = true {
		round, orders := w.core.Take()
		w.provide(round.Records)
		for i := range round.Outcomes {
			w.noteEnd(&round.Outcomes[i])
		}
		for i := range orders {
			w.obey(&orders[i])
		}
		w.finishBegun()
	}
	return some
}

func (w *world) moment(host model.HostName) Moment {
	w.idleSteps = 0
	return Moment{Outlook: Expected, At: w.now, Host: host, Bases: w.bases, MayBeSooner: w.endless > 0 && w.now > w.At}
}

// noteStart leaves out what follows a cut, which might not be so.
func (w *world) noteStart(j *job, id model.RunID, host model.HostName) {
	if w.enough {
		return
	}
	at := w.moment(host)
	if w.draining {
		j.mayStart = true
		w.begun = append(w.begun, id.Job)
	} else {
		j.starts = append(j.starts, start{id.Index, at})
		j.toCut--
	}
	w.starts++
	wasAwaited := w.awaited[id.Job]
	delete(w.awaited, id.Job)
	w.enough = j.toCut == 0 && !w.draining || w.starts == MostStarts || wasAwaited && len(w.awaited) == 0
}

func (w *world) noteEnd(o *model.Outcome) {
	j := w.jobs[o.Job.ID]
	j.live -= max(1, o.Unstarted.Len())
	if end := w.moment(""); j.live == 0 && !w.draining {
		j.end = end
	}
}
