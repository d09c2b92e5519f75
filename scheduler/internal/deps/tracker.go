// Package deps owns the dependencies of live jobs. It binds the names in one to jobs, and finds those that are met.
//
// A job that waits costs nothing until a job that it names changes. Equal tests share one probe, and a change goes no
// further than the verdicts that it alters. Once met, a dependency stays met, unless a job that it names
// is rerun.
//
//	waiter ─► leaf ─► probe ─┬─────────► subject: a job that is named
//	                         └► roster ─► subjects: the many jobs of one name
//
// Every job that a waiter or a roster names is either live or recalled: the ends of a finished job are kept for as long
// as it is named. Only those and the rosters' lists are durable, and all else follows from the jobs.
package deps

import (
	"fmt"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Tracker follows waiters.
type Tracker struct {
	*base.Context
	jobs     history
	recalled btree.Map[model.JobID, *model.Ends]
	names    map[model.UserName]*directory
	drafts   map[model.UserName][]*Draft
	rosters  rosters
	// load counts the tests that are made for each user, towards MaxLoad.
	load map[model.UserName]int

	subjects map[model.JobID]*subject
	probes   map[model.Test]*probe
	changed  []*subject
	// fresh has the waiters whose leaves have no verdicts yet.
	fresh []*Waiter
	due   []*Waiter
	// removed counts the waiters and subjects that have ended before they were settled, since the last purge.
	removed int
	// sweepAt is when to look for rosters and names that are no longer used, or zero if there are none.
	sweepAt model.Time
}

// NewTracker returns one with no waiters.
func NewTracker(ctx *base.Context, live LiveJobs) *Tracker {
	t := &Tracker{
		Context: ctx, names: map[model.UserName]*directory{}, load: map[model.UserName]int{},
		subjects: map[model.JobID]*subject{}, probes: map[model.Test]*probe{}, drafts: map[model.UserName][]*Draft{},
	}
	t.jobs = history{live: live, ends: t.endsOf}
	return t
}

// Apply applies an event about recalled jobs or rosters.
func (t *Tracker) Apply(event model.Event) error {
	switch e := event.(type) {
	case model.JobRecalled:
		t.recalled.Set(e.Job, e.Ends)
	case model.RosterExtended:
		t.applyExtension(e)
	case model.RosterCut:
		return t.applyCut(e)
	default:
		return fmt.Errorf("unknown event %T", event)
	}
	return nil
}

// Add returns a job's waiter, which keeps the condition and the set.
func (t *Tracker) Add(user model.UserName, job model.JobID, condition *model.Condition, unmet model.IndexSet) *Waiter {
	w := &Waiter{user: user, job: job, Unmet: unmet, root: node{Condition: condition}}
	t.add(w)
	return w
}

func (t *Tracker) add(w *Waiter) {
	w.build(&w.root)
	for _, leaf := range w.leaves {
		t.attach(leaf)
	}
	t.charge(w.user, loadOf(len(w.leaves)))
	t.fresh = append(t.fresh, w)
	t.queue(w, true)
}

// Extend gives a waiter more unmet elements.
func (t *Tracker) Extend(w *Waiter, elements model.IndexSet) {
	w.Met.Subtract(elements)
	w.Unmet.Merge(elements)
	t.queue(w, true)
}

// Drop takes elements out of a waiter. It reports whether they were the last, which ends it.
func (t *Tracker) Drop(w *Waiter, elements model.IndexSet) (ended bool) {
	w.Unmet.Subtract(elements)
	w.Met.Subtract(elements)
	w.adopt(elements)
	if w.hasEnded() {
		t.Remove(w)
	}
	return w.hasEnded()
}

// Remove ends a waiter, if it has not ended.
func (t *Tracker) Remove(w *Waiter) {
	for _, leaf := range w.leaves {
		t.detach(leaf)
	}
	t.charge(w.user, -loadOf(len(w.leaves)))
	w.leaves = nil
	w.Unmet = model.IndexSet{}
	w.Met = model.IndexSet{}
	if w.due {
		t.purge()
	}
}

func (t *Tracker) charge(user model.UserName, tests int) {
	t.load[user] += tests
	if t.load[user] == 0 {
		delete(t.load, user)
	}
}

// purge lets go of what Settle would pass over. A core that only replays never settles, and may do so for months.
func (t *Tracker) purge() {
	t.removed++
	if t.removed < 64+(len(t.due)+len(t.changed))/4 {
		return
	}
	t.removed = 0
	t.due = slices.DeleteFunc(t.due, (*Waiter).hasEnded)
	t.fresh = slices.DeleteFunc(t.fresh, (*Waiter).hasEnded)
	t.changed = slices.DeleteFunc(t.changed, func(s *subject) bool { return s.mentions == 0 })
	t.rosters.changed = slices.DeleteFunc(t.rosters.changed, func(r *roster) bool { return r.hasEnded })
}

func (t *Tracker) queue(w *Waiter, all bool) {
	w.all = w.all || all
	if !w.due {
		w.due = true
		t.due = append(t.due, w)
	}
}

// Deadline returns when Settle next has something to do by the clock, or zero.
func (t *Tracker) Deadline() model.Time { return t.sweepAt }

// Busy reports whether Settle has anything to do.
func (t *Tracker) Busy() bool {
	return len(t.changed)+len(t.due)+len(t.rosters.changed)+len(t.rosters.unused) > 0
}

// Settle releases the elements whose dependency holds, until it has looked at about budget.
// Applying that event must Release them.
func (t *Tracker) Settle(budget int) {
	t.sweep()
	t.cutUnusedRosters(budget)
	// Every verdict is brought up to date before any is acted on.
	t.updateVerdicts()
	for budget > 0 && len(t.due) > 0 {
		w := t.due[0]
		t.due[0] = nil
		t.due = t.due[1:]
		w.due = false
		if !w.Unmet.Empty() {
			budget -= t.settle(w, budget)
		}
	}
}

func (t *Tracker) settle(w *Waiter, budget int) (looked int) {
	met, looked := t.check(w, budget)
	if !w.recheck.Empty() {
		t.queue(w, false)
	}
	switch {
	case w.isDurable() && !met.Empty():
		t.Record(model.JobReleased{Job: w.job, Elements: met})
	case !w.isDurable() && (!met.Empty() || !w.NeverMet.Empty()):
		t.Remove(w)
		w.answer(!met.Empty())
	}
	return looked
}
