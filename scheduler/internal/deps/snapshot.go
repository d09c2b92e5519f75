package deps

import (
	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Snapshot has what was durable of a Tracker at one moment. Its trees are copied as either side changes.
type Snapshot struct {
	recalled *btree.Map[model.JobID, *model.Ends]
	rosters  []savedRoster
}

type savedRoster struct {
	heading model.RosterExtended
	jobs    *btree.Set[model.JobID]
}

// NewSnapshot costs little for each roster, and nothing for each job.
func (t *Tracker) NewSnapshot() *Snapshot {
	k := &Snapshot{recalled: t.recalled.Copy()}
	for _, r := range t.rosters.byID.Scan {
		k.rosters = append(k.rosters, savedRoster{heading: r.heading(), jobs: r.jobs.Copy()})
	}
	return k
}

// Continue adds the events for about budget more jobs. It returns what is left of that.
func (k *Snapshot) Continue(budget int, add func(model.Event)) (left int) {
	for ; budget > 0 && k.recalled.Len() > 0; budget-- {
		id, ends, _ := k.recalled.PopMin()
		add(model.JobRecalled{Job: id, Ends: ends})
	}
	for budget > 0 && len(k.rosters) > 0 {
		e, jobs := k.rosters[0].heading, k.rosters[0].jobs
		for ; budget > 0 && jobs.Len() > 0; budget-- {
			id, _ := jobs.PopMin()
			e.Jobs = append(e.Jobs, id)
		}
		add(e)
		if jobs.Len() == 0 {
			k.rosters = k.rosters[1:]
		}
	}
	return budget
}

// Done reports whether it has added all.
func (k *Snapshot) Done() bool { return k.recalled.Len()+len(k.rosters) == 0 }
