package deps

import "github.com/scoria-sched/scoria/scheduler/model"

// The jobs of a large submission enter some rounds after they were bound. What they name may finish in between.

// Hold keeps the ends and the rosters that a dependency needs, until LetGo, and counts its tests. It may be nil.
func (t *Tracker) Hold(d *model.Dependency) (tests int) {
	if d == nil {
		return 0
	}
	for test := range d.Condition.Tests {
		tests++
		if test.Roster != 0 {
			t.ensureRoster(test.Roster).holds++
		} else {
			t.mention(test.Job, true)
		}
	}
	return tests
}

// LetGo undoes Hold, once the dependency has its waiter.
func (t *Tracker) LetGo(d *model.Dependency) {
	if d == nil {
		return
	}
	for test := range d.Condition.Tests {
		if test.Roster != 0 {
			t.ensureRoster(test.Roster).holds--
		} else {
			t.dropMention(t.subjects[test.Job], true)
		}
	}
}

// HoldExtension keeps the ends of jobs that are to join a roster, until ApplyHeld.
func (t *Tracker) HoldExtension(e model.RosterExtended) {
	for _, job := range e.Jobs {
		t.mention(job, true)
	}
}

// ApplyHeld has them join.
func (t *Tracker) ApplyHeld(e model.RosterExtended) {
	t.applyExtension(e)
	for _, job := range e.Jobs {
		t.dropMention(t.subjects[job], true)
	}
}
