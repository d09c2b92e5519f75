package deps

import (
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// roster makes one test of the jobs that a name has stood for. New jobs join at its end, so each waiter's are those up
// to some id, and its verdict follows from the first job for which the test does not hold. A job of a name that has
// finished and passed is struck off.
type roster struct {
	id   model.RosterID
	user model.UserName
	test model.Test
	name string // as in a model.RosterExtended
	jobs btree.Set[model.JobID]
	// Of those, the test does not hold for the unmet, never will for the lost, and may yet fail for the unsure.
	unmet, lost, unsure btree.Set[model.JobID]
	// probes are by the last job that they are about. Their verdicts are as of frontier.
	probes    btree.Map[model.JobID, *probe]
	frontier  frontier
	isChanged bool
	// holds counts the tests of it that have no waiter yet.
	holds int

	// The rest is not durable. Ref has been looked for among all jobs up to searched, and last is the latest found.
	ref            depend.Ref
	searched, last model.JobID
	usedAt         model.Time
	// One that isUnused takes no more waiters, and is being cut.
	isUnused, hasEnded bool
}

type rosters struct {
	byID    btree.Map[model.RosterID, *roster]
	changed []*roster
	unused  []*roster
}

// frontier has the first unmet, lost and unsure job of a roster.
type frontier struct{ unmet, lost, unsure model.JobID }

const noJob = model.JobID(math.MaxUint64)

func (f frontier) verdictUpTo(last model.JobID) verdict {
	return verdict{Holds: last < f.unmet, CanHold: last < f.lost, CanFail: last >= f.unsure}
}

func first(jobs *btree.Set[model.JobID]) model.JobID {
	if id, some := jobs.Min(); some {
		return id
	}
	return noJob
}

func (r *roster) setVerdict(job model.JobID, v verdict) {
	mark := func(set *btree.Set[model.JobID], has bool) {
		if has {
			set.Insert(job)
		} else {
			set.Delete(job)
		}
	}
	mark(&r.unmet, !v.Holds)
	mark(&r.lost, !v.CanHold)
	mark(&r.unsure, v.CanFail)
}

func (rs *rosters) noteChange(r *roster) {
	if !r.isChanged {
		r.isChanged = true
		rs.changed = append(rs.changed, r)
	}
}

func (rs *rosters) nextID() model.RosterID {
	last, _, _ := rs.byID.Max()
	return last + 1
}

// ensureRoster makes one that is missing, since a checkpoint may have a waiter before the roster that it names.
func (t *Tracker) ensureRoster(id model.RosterID) *roster {
	r, exists := t.rosters.byID.Get(id)
	if !exists {
		r = &roster{id: id, frontier: frontier{noJob, noJob, noJob}, usedAt: t.Now}
		t.rosters.byID.Set(id, r)
		t.planSweep()
	}
	return r
}

func (t *Tracker) applyExtension(e model.RosterExtended) {
	r := t.ensureRoster(e.Roster)
	r.user = e.User
	r.test = e.Test
	r.name = e.Name
	for _, job := range e.Jobs {
		if r.jobs.Contains(job) { // it was rerun before the roster had got that far
			continue
		}
		r.jobs.Load(job)
		s := t.mention(job, true)
		s.rosters = append(s.rosters, r)
		t.noteChange(s)
		t.charge(r.user, 1)
	}
}

func (r *roster) heading() model.RosterExtended {
	return model.RosterExtended{Roster: r.id, User: r.user, Test: r.test, Name: r.name}
}

// Follow puts a job that has been rerun back on the rosters of its name.
func (t *Tracker) Follow(user model.UserName, job model.JobID, name string) {
	for _, r := range t.rosters.byID.Scan {
		if r.user == user && !r.isUnused && (depend.Ref{Name: r.name}).Matches(name) && !r.jobs.Contains(job) {
			e := r.heading()
			e.Jobs = []model.JobID{job}
			t.Record(e)
		}
	}
}

func (t *Tracker) applyCut(e model.RosterCut) error {
	r, exists := t.rosters.byID.Get(e.Roster)
	if !exists || r.probes.Len() > 0 || e.Jobs > r.jobs.Len() {
		return fmt.Errorf("roster %d is missing, in use or shorter than %d", e.Roster, e.Jobs)
	}
	for range e.Jobs {
		t.strike(r, t.subjects[first(&r.jobs)])
	}
	if r.jobs.Len() == 0 {
		r.hasEnded = true
		t.rosters.byID.Delete(r.id)
		t.purge()
	}
	return nil
}

// strike takes a job off a roster.
func (t *Tracker) strike(r *roster, s *subject) {
	r.jobs.Delete(s.id)
	r.setVerdict(s.id, verdict{Holds: true, CanHold: true})
	t.rosters.noteChange(r)
	t.charge(r.user, -1)
	s.rosters = slices.DeleteFunc(s.rosters, func(other *roster) bool { return other == r })
	t.dropMention(s, true)
}

// updateRosters tells the probes that a frontier has passed, and looks at no others.
func (t *Tracker) updateRosters() {
	for _, r := range t.rosters.changed {
		was := r.frontier
		now := frontier{first(&r.unmet), first(&r.lost), first(&r.unsure)}
		r.frontier = now
		r.isChanged = false
		t.tellBetween(r, was.unmet, now.unmet)
		t.tellBetween(r, was.lost, now.lost)
		t.tellBetween(r, was.unsure, now.unsure)
	}
	t.rosters.changed = nil
}

func (t *Tracker) tellBetween(r *roster, a, b model.JobID) {
	r.probes.Ascend(min(a, b), func(last model.JobID, p *probe) bool {
		if last >= max(a, b) {
			return false
		}
		t.setVerdict(p, r.frontier.verdictUpTo(last))
		return true
	})
}

func (t *Tracker) cutUnusedRosters(budget int) {
	for budget > 0 && len(t.rosters.unused) > 0 {
		r := t.rosters.unused[0]
		cut := min(budget, r.jobs.Len())
		t.Record(model.RosterCut{Roster: r.id, Jobs: cut})
		budget -= 1 + cut
		if r.hasEnded {
			t.rosters.unused[0] = nil
			t.rosters.unused = t.rosters.unused[1:]
		}
	}
}

// JobsOn returns up to most of those that a test of a roster is about, beginning with the ones that fail it.
func (t *Tracker) JobsOn(test model.Test, most int) (jobs []model.JobID) {
	r, exists := t.rosters.byID.Get(test.Roster)
	if !exists {
		return nil
	}
	for _, set := range [...]*btree.Set[model.JobID]{&r.unmet, &r.jobs} {
		set.Scan(func(job model.JobID) bool {
			isWanted := job <= test.Job && len(jobs) < most
			if isWanted && !slices.Contains(jobs, job) {
				jobs = append(jobs, job)
			}
			return isWanted
		})
	}
	return jobs
}
