package deps

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// A roster that no waiter needs is kept for rosterKept after it was last used, and the names of a user's finished jobs
// for namesKept, or for up to sweepEvery longer. Using them again after that costs as much as the first time.
const rosterKept, namesKept, sweepEvery = time.Minute, 10 * time.Minute, time.Minute

// directory has the jobs of one user that a name can stand for.
type directory struct {
	live *index
	// recent is nil unless the user has lately named jobs in a dependency.
	recent *recent
}

// recent has those that finished within the period. It is not durable: the master reads them from history.
type recent struct {
	*index
	period time.Duration
	// isWhole says that it has those too which finished before it began.
	isWhole bool
	usedAt  model.Time
	byTime  *btree.BTreeG[finish]
	ended   map[model.JobID]ending
	// merged are imported jobs that are gone, of which a recall that is under way may yet tell.
	merged []model.JobID
	// rosters are the ones that later dependencies may share. None is left once a name has lost a job that they follow.
	rosters map[rosterKey]*roster
}

// ending has no ends for a job that came from history.
type ending struct {
	at   model.Time
	ends *model.Ends
}

type rosterKey struct {
	ref  depend.Ref
	test model.Test
}

type finish struct {
	at  model.Time
	job model.JobID
}

func (a finish) before(b finish) bool { return a.at < b.at || a.at == b.at && a.job < b.job }

func (t *Tracker) ensureDirectory(user model.UserName) *directory {
	if t.names[user] == nil {
		t.names[user] = &directory{live: newIndex()}
	}
	return t.names[user]
}

func (t *Tracker) dropIfEmpty(user model.UserName) {
	if d := t.names[user]; d.recent == nil && d.live.byID.Len() == 0 {
		delete(t.names, user)
	}
}

// useDirectory has a user's finished jobs kept from now on.
func (t *Tracker) useDirectory(user model.UserName) *directory {
	d := t.ensureDirectory(user)
	if d.recent == nil || d.recent.period != t.Config.CleanPeriod {
		d.recent = &recent{
			index: newIndex(), period: t.Config.CleanPeriod,
			byTime: btree.NewBTreeGOptions(finish.before, btree.Options{NoLocks: true}),
			ended:  map[model.JobID]ending{}, rosters: map[rosterKey]*roster{},
		}
		t.planSweep()
	}
	d.recent.usedAt = t.Now
	return d
}

// AddName lets dependencies name a new job.
func (t *Tracker) AddName(user model.UserName, job model.JobID, name string) {
	if name == "" {
		return
	}
	t.tellDrafts(user, name)
	d := t.ensureDirectory(user)
	d.live.add(job, name)
	if d.recent != nil {
		d.recent.forget(job) // it may have been rerun
	}
}

// Rename gives a live job another name, or none. Those who wait for it already go on doing so.
func (t *Tracker) Rename(user model.UserName, job model.JobID, name string) {
	d := t.ensureDirectory(user)
	old := d.live.remove(job)
	t.tellDrafts(user, old)
	t.AddName(user, job, name)
	if d.recent != nil && name != old {
		maps.DeleteFunc(d.recent.rosters, func(key rosterKey, _ *roster) bool {
			return key.ref.Matches(old) != key.ref.Matches(name)
		})
	}
	t.dropIfEmpty(user)
}

func (t *Tracker) retireName(user model.UserName, job model.JobID, ends *model.Ends) {
	d := t.names[user]
	name := d.live.remove(job)
	if r := d.recent; r != nil {
		name = strings.Clone(name) // it may be a part of all the job's texts
		r.addFinished(depend.Named{Job: job, Name: name, FinishedAt: t.Now}, ends)
		t.forgetOld(r, 2)
	}
	t.dropIfEmpty(user)
}

func (r *recent) addFinished(n depend.Named, ends *model.Ends) {
	r.add(n.Job, n.Name)
	r.byTime.Set(finish{n.FinishedAt, n.Job})
	r.ended[n.Job] = ending{n.FinishedAt, ends}
}

func (r *recent) forget(job model.JobID) {
	if e, known := r.ended[job]; known {
		r.remove(job)
		r.byTime.Delete(finish{e.at, job})
		delete(r.ended, job)
	}
}

// forgetOld drops up to most of the jobs that finished before the period, and returns how many.
func (t *Tracker) forgetOld(r *recent, most int) (dropped int) {
	for ; dropped < most; dropped++ {
		oldest, some := r.byTime.Min()
		if !some || oldest.at.Add(r.period) >= t.Now {
			break
		}
		r.forget(oldest.job)
		if s := t.subjects[oldest.job]; s != nil {
			for _, follower := range s.rosters {
				r.stopSharing(follower)
			}
		}
	}
	return dropped
}

func (r *recent) stopSharing(shared *roster) {
	if key := (rosterKey{shared.ref, shared.test}); r.rosters[key] == shared {
		delete(r.rosters, key)
	}
}

// RecallNames takes some of the jobs that a depend.Unready has asked for, and is told when they are the last.
func (t *Tracker) RecallNames(user model.UserName, jobs []depend.Named, last bool) {
	d := t.useDirectory(user)
	for _, n := range jobs {
		_, known := d.recent.byID.Get(n.Job)
		if _, isLive := t.jobs.progress(n.Job); !known && !isLive && !slices.Contains(d.recent.merged, n.Job) {
			d.recent.addFinished(n, nil)
		}
	}
	d.recent.isWhole = d.recent.isWhole || last
}

// LiveNames returns up to most of a user's live jobs that have a name, by rising id after that one.
func (t *Tracker) LiveNames(user model.UserName, after model.JobID, most int) (jobs []depend.Named) {
	if d := t.names[user]; d != nil {
		d.live.byID.Ascend(after+1, func(id model.JobID, name string) bool {
			jobs = append(jobs, depend.Named{Job: id, Name: name})
			return len(jobs) < most
		})
	}
	return jobs
}

// matching returns by rising id the jobs that a name stands for, or at least most of them.
func (d *directory) matching(ref depend.Ref, most int) []model.JobID {
	return slices.Sorted(slices.Values(slices.Concat(d.live.matching(ref, most), d.recent.matching(ref, most))))
}

func (d *directory) pageAfter(ref depend.Ref, after model.JobID, most int) page {
	if ref.List != nil {
		return pageOf(ref.List.IDs, after, most)
	}
	return d.live.pageAfter(ref, after, most).merge(d.recent.pageAfter(ref, after, most))
}

func (t *Tracker) planSweep() { t.sweepAt = t.sweepAt.OrSooner(t.Now.Add(sweepEvery)) }

// sweep lets go of the rosters and finished jobs that are no longer used.
func (t *Tracker) sweep() {
	if t.sweepAt == 0 || t.Now < t.sweepAt {
		return
	}
	t.sweepAt = 0
	for _, r := range t.rosters.byID.Scan {
		switch {
		case r.isUnused || r.probes.Len() > 0 || r.holds > 0:
		case r.usedAt.Add(rosterKept) > t.Now:
			t.planSweep()
		default:
			r.isUnused = true
			t.rosters.unused = append(t.rosters.unused, r)
			if d := t.names[r.user]; d != nil && d.recent != nil {
				d.recent.stopSharing(r)
			}
		}
	}
	for user, d := range t.names {
		switch {
		case d.recent == nil:
		case d.recent.usedAt.Add(namesKept) > t.Now:
			t.planSweep()
		default:
			d.recent = nil
			t.dropIfEmpty(user)
		}
	}
}
