package faultsim_test

import (
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// checker knows what users asked for and what really ran, and holds the master to that.
type checker struct {
	*world
	submissions map[string]*submission
	unanswered  int
	byID        map[model.JobID]*submission
	processes   map[element][]*process
	wiped       map[model.HostName]bool
	// inSession is when each host was last seen to have a session with any master.
	inSession map[model.HostName]time.Duration
	// givenUp holds the runs that a master has decided, rightly, to count no longer.
	givenUp map[model.RunID]bool
}

// submission is one job that a user wants.
type submission struct {
	name       string
	size       int // zero for no array
	rerunnable bool

	tries    int
	id       model.JobID // zero until acknowledged
	killed   bool
	requeues int
}

func (w *submission) elements() (set model.IndexSet) {
	if w.size == 0 {
		return model.Indices(0)
	}
	set.AddRange(1, model.Index(w.size), 1)
	return set
}

type element struct {
	submission *submission
	index      model.Index
}

type process struct {
	run  model.RunID
	host model.HostName
	exit model.Exit
}

func newChecker(w *world) checker {
	return checker{
		world: w, submissions: map[string]*submission{}, byID: map[model.JobID]*submission{},
		processes: map[element][]*process{},
		wiped:     map[model.HostName]bool{}, inSession: map[model.HostName]time.Duration{},
		givenUp: map[model.RunID]bool{},
	}
}

// identify learns of an id from the outside, where no id may ever mean two things.
func (c *checker) identify(w *submission, id model.JobID) {
	if other := c.byID[id]; other != nil && other != w || w.id != 0 && w.id != id {
		c.breach(1, "%s has id %d, after %d; that id was %+v's", w.name, id, w.id, other)
	}
	c.byID[id] = w
}

func (c *checker) acknowledged(w *submission, id model.JobID) {
	c.identify(w, id)
	if w.id == 0 {
		c.note("acknowledged", w.name, id, w.size, w.rerunnable)
		w.id = id
		c.unanswered--
	}
}

func (c *checker) started(h *host, order model.Order, script []byte) {
	c.note("started", order.Run, h.name)
	w := c.submissions[order.Job.Name]
	c.identify(w, order.Run.Job)
	if string(script) != w.name {
		c.breach(1, "%v ran the script %q", order.Run, script)
	}
	e := element{w, order.Run.Index}
	for _, earlier := range c.processes[e] {
		if earlier.run == order.Run || !c.givenUp[earlier.run] && !c.givenUp[order.Run] {
			c.breach(3, "%v has started after %v, which nothing asked for", order.Run, earlier.run)
		}
	}
	c.processes[e] = append(c.processes[e], &process{run: order.Run, host: h.name})
	if !w.rerunnable && len(c.processes[e]) > 1+w.requeues {
		c.breach(3, "%v is not rerunnable, and has started %d times", order.Run, len(c.processes[e]))
	}
}

// process returns nil for a run that never began.
func (c *checker) process(run model.RunID) *process {
	for _, p := range c.processes[element{c.byID[run.Job], run.Index}] {
		if p.run == run {
			return p
		}
	}
	return nil
}

func (c *checker) ended(h *host, report model.Report) {
	c.note("ended", report.Run, h.name, report.Exit.Code, report.Exit.Reason)
	p := c.process(report.Run)
	if p == nil {
		return
	}
	p.exit = report.Exit
	if c.master == nil || h.unheardSince >= 0 {
		c.count("ended while unheard")
	}
	switch w, reason := c.byID[p.run.Job], p.exit.Reason; {
	case reason == model.EndedByItself || reason == model.HostRebooted:
	case reason == model.Lost && c.givenUp[p.run]:
		c.count("older attempt killed")
	case reason.Requeues() && w.requeues > 0, reason != model.Lost && w.killed:
	default:
		c.breach(2, "%v was killed with %v, which nobody asked for", p.run, reason)
	}
}

func (c *checker) seeSessions(m *master) {
	for _, view := range m.core.Query().Hosts() {
		if view.Connected {
			c.inSession[view.Name] = c.now()
		}
	}
}

// checkDecisions looks at a round that the master has just decided.
func (c *checker) checkDecisions(m *master, records []model.Record) {
	for _, record := range records {
		switch e := record.Event.(type) {
		case model.RunAssigned:
			c.note("assigned", e.Run, e.Host)
			m.assigned[e.Run] = e.Host
			if unheard := c.unheardFor(m, c.host(e.Host)); unheard > noticedAfter {
				c.breach(4, "%v went to %s, which has been silent for %v", e.Run, e.Host, unheard)
			}
		case model.RunRevoked:
			c.note("run revoked", e.Run)
		case model.RunMarkedUnknown:
			if e.Unknown {
				c.note("run unknown", e.Run)
				c.checkGrace(m, e.Run)
			}
		case model.RunRequeued:
			c.checkRequeue(m, e)
		case model.RunEnded:
			c.note("recorded", e.Run, e.Exit.Code, e.Exit.Reason)
			c.givenUp[e.Run] = c.givenUp[e.Run] || e.Exit.Reason == model.ForcedByAdmin
		}
	}
	c.seeSessions(m)
}

func (c *checker) checkRequeue(m *master, e model.RunRequeued) {
	reason := e.Exit.Reason
	p := c.process(e.Run)
	c.note(reason.String(), e.Run)
	c.givenUp[e.Run] = true
	switch w := c.byID[e.Run.Job]; {
	case w == nil: // it has neither begun nor been acknowledged
	case reason.Requeues() && w.requeues > 0:
	case reason == model.HostSilent && w.rerunnable:
		c.checkGrace(m, e.Run)
	case w.rerunnable && (p == nil || p.exit.Reason == model.HostRebooted || c.wiped[p.host]):
	default:
		c.breach(3, "%v was requeued with %v, which nothing asked for", e.Run, reason)
	}
}

func (c *checker) checkGrace(m *master, run model.RunID) {
	if silent := c.now() - max(c.inSession[m.assigned[run]], m.startedAt); silent < grace {
		c.breach(4, "%v became unknown after %v of silence under this master", run, silent)
	}
}

// noticedAfter allows for packets still under way, and a slow round.
const noticedAfter = maxTransit + silenceLimit + time.Second

func (c *checker) unheardFor(m *master, h *host) time.Duration {
	if h.unheardSince < 0 {
		return 0
	}
	return c.now() - max(h.unheardSince, m.startedAt)
}

func liveRuns(m *master) (runs []model.Run) {
	views, _ := m.core.Query().Jobs(query.JobQuery{}, 0, math.MaxInt)
	for _, view := range views {
		runs = append(runs, view.Runs...)
	}
	return runs
}

func (c *checker) checkHosts(m *master) {
	held := map[model.HostName]int{}
	for _, run := range liveRuns(m) {
		held[run.Host] += int(run.Slots)
		// Beats are a second apart, and each may be a little late.
		if unheard := c.unheardFor(m, c.host(run.Host)); unheard > noticedAfter+grace+3*time.Second && !run.Unknown {
			c.breach(4, "%v is still taken to be running, after %v of silence", run.ID, unheard)
		}
	}
	for _, view := range m.core.Query().Hosts() {
		if view.InUse.Running != held[view.Name] || view.InUse.Running > view.Capacity {
			c.breach(4, "%s counts %d of %d slots, and its runs hold %d", view.Name, view.InUse.Running, view.Capacity,
				held[view.Name])
		}
		if unheard := c.unheardFor(m, c.host(view.Name)); view.Connected && unheard > noticedAfter {
			c.breach(4, "%s shows as available, after %v of silence", view.Name, unheard)
		}
	}
}

// checkNoStrays is called once every host has had time to return.
func (c *checker) checkNoStrays() {
	if c.master == nil {
		c.breach(5, "there is no master")
		return
	}
	live := liveRuns(c.master)
	for _, h := range c.hosts {
		for _, report := range h.journal.Reports() {
			if !report.Ended() && !slices.ContainsFunc(live, func(r model.Run) bool {
				return r.ID == report.Run && !r.Unknown
			}) {
				c.breach(3, "%v still runs on %s, which has returned", report.Run, h.name)
			}
		}
	}
}

// checkEnd sets history against what was asked for and what ran.
func (c *checker) checkEnd() {
	if c.broken != nil {
		return
	}
	if !c.settled() {
		c.breach(5, "the cluster never came to rest; its runs are %+v", liveRuns(c.master))
		return
	}
	c.checkHosts(c.master)
	if int(c.master.core.UsedIDs().Last) != len(c.submissions) {
		c.breach(1, "%d submissions made %d jobs", len(c.submissions), c.master.core.UsedIDs().Last)
	}
	for id := range model.JobID(len(c.submissions)) {
		var outcomes []model.Outcome
		c.outside(func() {
			must(0, c.master.store.History(id+1, 0, math.MaxInt32, func(more []*model.Outcome) error {
				for _, o := range more {
					outcomes = append(outcomes, *o)
				}
				return nil
			}))
		})
		if w := c.byID[id+1]; w != nil {
			c.checkOutcomes(w, outcomes)
		} else {
			c.breach(1, "nobody was told of job %d", id+1)
		}
	}
}

func (c *checker) checkOutcomes(w *submission, outcomes []model.Outcome) {
	var finished model.IndexSet
	count := 0
	for _, o := range outcomes {
		count += max(1, o.Unstarted.Len())
		finished.Merge(o.Unstarted)
		if o.Unstarted.Empty() {
			finished.Add(o.Run.ID.Index)
			c.checkResult(w, o.Run, o.Exit)
		} else if !w.killed {
			c.breach(5, "elements of job %d ended without a run", w.id)
		}
	}
	if !finished.Equal(w.elements()) || count != finished.Len() {
		c.breach(1, "job %d has %d elements, and %d outcomes", w.id, w.elements().Len(), count)
	}
}

func (c *checker) checkResult(w *submission, run model.Run, exit model.Exit) {
	for _, p := range c.processes[element{w, run.ID.Index}] {
		if p.run.Attempt > run.ID.Attempt {
			c.breach(3, "the result of %v counts, though %v ran", run.ID, p.run)
		}
	}
	switch p := c.process(run.ID); {
	case w.killed && (exit.Reason == model.KilledByAdmin || exit.Reason == model.ForcedByAdmin):
	case exit.Reason.HostFailed() && w.rerunnable && !w.killed:
		c.breach(4, "%v is rerunnable, and ended with %v", run.ID, exit.Reason)
	case exit.Reason.HostFailed() && c.wiped[run.Host]:
	case p == nil && exit.Reason == model.HostRebooted && c.host(run.Host).boots > 0:
	case p == nil || p.exit != exit:
		c.breach(2, "%v is recorded as %+v, and was %+v", run.ID, exit, p)
	}
}
