package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/autoscale"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Copy is a cluster as it was at one moment. Beside what a checkpoint has, it has the parts' soft state, so that a
// cluster which is opened from it decides as the first would. Once it is whole, any goroutine may use it.
type Copy struct {
	At model.Time
	// LastID is the highest that a job had had. Jobs after Covered may be missing, whatever they wait for.
	LastID, Covered model.JobID
	// Jobs has all that have runs, and the nearest of those that wait.
	Jobs []model.JobState

	zone         *time.Location
	calendarAt   model.Time
	reattachFrom model.JobID
	parts        []model.Record
	recalled     []model.JobRecalled
	rosters      []model.RosterExtended
	snapshot     *jobs.Snapshot
	// spare is how many more jobs it takes that wait for something other than room.
	spare int

	hosts   hosts.SoftState
	cache   place.SoftState
	queues  queues.SoftState
	pending pending.SoftState
	pools   autoscale.SoftState
}

// Connection is a host that has a session.
type Connection = hosts.Connection

// BeginCopy ends any earlier copy. Of the jobs that wait for room it takes about most, and as many of the others.
// It changes nothing that the cluster decides.
func (c *Cluster) BeginCopy(most int) *Copy {
	k := &Copy{
		At: c.ctx.Now, LastID: c.jobs.LastID(), Covered: c.jobs.LastID(), spare: most,
		zone: c.zone, calendarAt: c.ctx.CalendarAt, reattachFrom: c.reattachFrom,
		hosts: c.hosts.SoftState(), cache: c.cache.SoftState(), queues: c.queues.SoftState(),
		pending: c.pending.SoftState(most), pools: c.pools.SoftState(),
	}
	if k.pending.LacksShards {
		k.Covered = 0
	}
	c.checkpointParts(func(event model.Event) { k.parts = append(k.parts, model.Record{At: k.At, Event: event}) })
	k.snapshot = c.jobs.NewExcerpt(k.takes, k.add)
	return k
}

func (k *Copy) takes(j *jobs.Job) bool {
	switch {
	case j.RunCount() > 0, j.HasVariants():
		return true
	case j.Shard() != nil:
		return k.pending.Nearest == nil || k.pending.Nearest[j.ID]
	case k.spare == 0:
		k.Covered = min(k.Covered, j.ID-1)
		return false
	}
	k.spare--
	return true
}

func (k *Copy) add(event model.Event) {
	switch e := event.(type) {
	case model.SingleJobAdded:
		k.add(e.Whole())
	case model.JobState:
		k.Jobs = append(k.Jobs, e)
	case model.JobRecalled:
		k.recalled = append(k.recalled, e)
	case model.RosterExtended:
		k.rosters = append(k.rosters, e)
	}
}

// Continue visits about budget jobs and runs, and reports whether the copy is whole.
// Only the cluster's owner may call it.
func (k *Copy) Continue(budget int) (whole bool) {
	if k.snapshot != nil && k.snapshot.Continue(budget) {
		k.snapshot = nil
	}
	return k.snapshot == nil
}

// Cuts returns the jobs that are the last which the copy has of more that wait alike. Once one of them has started,
// a cluster that was opened from the copy may decide otherwise than the first.
func (k *Copy) Cuts() map[model.JobID]bool { return k.pending.Cuts }

// Connections returns the hosts that have joined a cluster when it is opened.
func (k *Copy) Connections() []Connection { return k.hosts.Connected }

// BootTime returns how long a pool's latest machine took to join, or zero if that is not known.
func (k *Copy) BootTime(pool model.PoolID) time.Duration { return k.pools.BootTimes[pool] }

// Open returns a new cluster, and the jobs that it holds because they depend on one that the copy lacks, or on one
// another. It calls pause between slices of its work.
func (k *Copy) Open(pause func()) (c *Cluster, orphans []model.JobID, err error) {
	c = New()
	c.SetZone(k.zone)
	c.reattachFrom = k.reattachFrom
	if err := c.Replay(k.parts); err != nil {
		return nil, nil, err
	}
	c.hosts.Restore(k.hosts)
	records, orphans := k.jobRecords()
	const jobsPerSlice = 16
	for slice := range slices.Chunk(records, jobsPerSlice) {
		if err := c.Replay(slice); err != nil {
			return nil, nil, err
		}
		pause()
	}
	c.followCalendar()
	c.ctx.WakeAt(k.calendarAt)
	c.absorbChanges()
	c.cache.Restore(k.cache)
	c.queues.Restore(k.queues)
	c.absorbChanges()
	c.pending.Restore(k.pending, func(id model.VariantID) *pending.Entry {
		if j := c.jobs.Variant(id); j != nil && j.Shard() != nil {
			return &j.Entry
		}
		return nil
	})
	c.pools.Restore(k.pools)
	return c, orphans, nil
}

// SkipReady takes those of a job's elements that wait only for room to have succeeded.
// It is only for a cluster that has been opened from a Copy.
func (c *Cluster) SkipReady(id model.JobID) {
	j := c.jobs.Get(id)
	if j == nil || !j.HasPending() && !j.HasVariants() {
		return
	}
	state := j.State(model.Indices(0)) // no array has that element, so it is spared the runs
	ready := state.Pending.Clone()
	ready.Subtract(state.Unmet)
	if !ready.Empty() {
		c.record(model.JobControlled{Job: id, Elements: ready, Control: model.Kill, Reason: model.DeclaredDone})
	}
}

func (k *Copy) jobRecords() (records []model.Record, orphans []model.JobID) {
	has := coverage{jobs: make(map[model.JobID]bool, len(k.Jobs)), unchecked: map[model.RosterID][]model.JobID{}}
	for _, e := range k.recalled {
		has.jobs[e.Job] = true
		records = append(records, model.Record{At: k.At, Event: e})
	}
	for i := range k.Jobs {
		has.jobs[k.Jobs[i].Job.ID] = true
	}
	for _, e := range k.rosters {
		has.unchecked[e.Roster] = append(has.unchecked[e.Roster], e.Jobs...)
		e.Jobs = slices.DeleteFunc(slices.Clone(e.Jobs), func(id model.JobID) bool { return !has.jobs[id] })
		records = append(records, model.Record{At: k.At, Event: e})
	}
	byID := func(a, b model.JobState) int { return cmp.Compare(a.Job.ID, b.Job.ID) }
	for _, state := range slices.SortedFunc(slices.Values(k.Jobs), byID) {
		state.Met = model.IndexSet{} // nothing is rerun in a copy
		if !state.Unmet.Empty() && !has.allAwaitedBy(&state) {
			state = holdUnmet(state)
			orphans = append(orphans, state.Job.ID)
			has.jobs[state.Job.ID] = false
		}
		records = append(records, model.Record{At: k.At, Event: state})
	}
	return records, orphans
}

// coverage knows which jobs a copy can follow.
type coverage struct {
	jobs map[model.JobID]bool
	// unchecked has the jobs of each roster from the first that is not known to be among those.
	unchecked map[model.RosterID][]model.JobID
}

// allAwaitedBy reports whether it has all the jobs that a job's elements wait for.
func (has coverage) allAwaitedBy(state *model.JobState) bool {
	unmet := state.Unmet
	for _, v := range state.Variants {
		if !v.Elements.Intersection(unmet).Empty() && !has.allOf(&v.Job.Dependency.Condition) {
			return false
		}
		unmet = unmet.Without(v.Elements)
	}
	return unmet.Empty() || has.allOf(&state.Job.Dependency.Condition)
}

// allOf reports whether it has all the jobs that a condition names.
func (has coverage) allOf(c *model.Condition) bool {
	switch {
	case c.Connective != model.Leaf:
		return !slices.ContainsFunc(c.Operands, func(operand model.Condition) bool { return !has.allOf(&operand) })
	case c.Test.Roster == 0:
		return has.jobs[c.Test.Job]
	}
	rest := has.unchecked[c.Test.Roster]
	for len(rest) > 0 && rest[0] <= c.Test.Job && has.jobs[rest[0]] {
		rest = rest[1:]
	}
	has.unchecked[c.Test.Roster] = rest
	return len(rest) == 0 || rest[0] > c.Test.Job
}

func holdUnmet(state model.JobState) model.JobState {
	state.Pending = state.Pending.Clone()
	state.Pending.Subtract(state.Unmet)
	state.Held = state.Held.Clone()
	state.Held.Merge(state.Unmet)
	state.Unmet = model.IndexSet{}
	return state
}
