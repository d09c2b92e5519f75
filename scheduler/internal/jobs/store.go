// Package jobs owns the live jobs and their runs, and applies every event about them. It decides nothing.
//
// A job has elements: one for each index of an array, or just element 0. An element is in exactly one place: in the
// pending set of one of the job's variants, in its held set, among those whose dependency is unmet, or on hosts as a
// Run. One that is held may also have an unmet dependency. A job leaves the Store with its last element, and its
// outcomes go to history.
//
// Every change to a job goes through change, which keeps these true:
//   - A snapshot that is under way has the job as it was.
//   - The job is in a shard of package pending exactly if an element could start, given a host, and it has been filed.
//   - The counts of its queue, its user and its hosts are the sums of their jobs and runs.
package jobs

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Store is all live jobs.
type Store struct {
	*base.Context
	cache   *place.HostCache
	queues  *queues.Set
	hosts   *hosts.Registry
	pending *pending.Index
	deps    *deps.Tracker

	byID     btree.Map[model.JobID, *Job]
	users    map[model.UserName]*User
	runCount int
	lastID   model.JobID
	arrivals arrivals
	// lastSplit is at least the Split, and the number, of every live variant.
	lastSplit model.Split
	groups    groupIndex
	// usedAttempts may have been made of any element, by a master whose store was lost.
	usedAttempts model.Attempt
	timers       *btree.BTreeG[timer]
	receipts     receipts
	blobs        blobCounts
	// wholeHosts has what each exclusive run is charged for: all that its hosts had when it was counted.
	wholeHosts map[*Run]place.HostTotals
	scratch    []fairshare.Holding
	// overdrawn has the users whose history has taken all the room that they may have. It is not durable.
	overdrawn []model.UserName
	// mayResume are paused runs that may have room again.
	mayResume []model.RunID
	// These are nil unless they are under way.
	snapshot, excerpt *Snapshot

	// These are of the round so far.
	outcomes    []model.Outcome
	interim     []model.Outcome
	totals      []model.Totals
	transitions []model.Transition
	reruns      []model.JobRerun
}

// User is somebody with live jobs.
type User struct {
	jobs      btree.Map[model.JobID, *Job]
	templates templates
	slots     model.SlotCounts
	waiting   int // elements, pending or held
	stored    int // bytes; see StoredOf
	text      model.Bytes
	kinds     map[Kind]int32
	// scatter sums that of their arrays, and scattered has it for each that has any.
	scatter   int
	scattered map[model.JobID]int
}

// NewStore returns an empty one.
func NewStore(
	ctx *base.Context, cache *place.HostCache, set *queues.Set, registry *hosts.Registry, index *pending.Index,
) *Store {
	s := &Store{
		Context: ctx, cache: cache, queues: set, hosts: registry, pending: index,
		users:      map[model.UserName]*User{},
		timers:     btree.NewBTreeGOptions(timer.before, btree.Options{NoLocks: true}),
		receipts:   receipts{byKey: map[receiptKey]*model.Receipt{}},
		blobs:      blobCounts{users: map[model.Digest]int{}},
		wholeHosts: map[*Run]place.HostTotals{},
		groups:     newGroupIndex(),
	}
	s.deps = deps.NewTracker(ctx, s)
	return s
}

// Deps returns the tracker of these jobs' dependencies.
func (s *Store) Deps() *deps.Tracker { return s.deps }

// Get returns a live job, or nil.
func (s *Store) Get(id model.JobID) *Job {
	j, _ := s.byID.Get(id)
	return j
}

// Run returns a live run, or nil.
func (s *Store) Run(id model.RunID) *Run {
	if j := s.Get(id.Job); j != nil {
		if r := j.Run(id.Index); r != nil && r.ID == id {
			return r
		}
	}
	return nil
}

// Len returns the number of live jobs and runs.
func (s *Store) Len() int { return s.byID.Len() + s.runCount }

// HasRuns reports whether any job is on a host.
func (s *Store) HasRuns() bool { return s.runCount > 0 }

// LastID returns the highest that a job has had.
func (s *Store) LastID() model.JobID { return s.lastID }

// UsedAttempts returns the highest attempt that any element may have made unknown to this Store.
func (s *Store) UsedAttempts() model.Attempt { return s.usedAttempts }

// Of returns a user's live jobs, or with "" everybody's. The caller must not change the tree.
func (s *Store) Of(user model.UserName) *btree.Map[model.JobID, *Job] {
	if user == "" {
		return &s.byID
	}
	return &cmp.Or(s.users[user], new(User)).jobs
}

// From yields the live jobs by rising id, from that one on.
func (s *Store) From(id model.JobID) iter.Seq2[model.JobID, *Job] {
	return func(yield func(model.JobID, *Job) bool) { s.byID.Ascend(id, yield) }
}

// WaitingOf counts a user's elements that are pending or held.
func (s *Store) WaitingOf(user model.UserName) int {
	if u := s.users[user]; u != nil {
		return u.waiting
	}
	return 0
}

// SlotsByUser returns a copy of the counts of each user who has live jobs.
func (s *Store) SlotsByUser() map[model.UserName]model.SlotCounts {
	slots := make(map[model.UserName]model.SlotCounts, len(s.users))
	for name, u := range s.users {
		slots[name] = u.slots
	}
	return slots
}

// Resolve returns the job of a target and its live elements among that, or refuses.
func (s *Store) Resolve(by model.Actor, target model.Target) (*Job, model.IndexSet, error) {
	j := s.Get(target.Job)
	var chosen model.IndexSet
	if j != nil {
		chosen = j.LiveAmong(target.Elements)
	}
	switch {
	case chosen.Empty():
		return nil, chosen, api.Errorf(api.NoSuchJob, "No matching job found")
	case by.User != j.Template.User && !s.Oversees(by, j, chosen):
		return nil, chosen, api.Errorf(api.Forbidden, "User permission denied")
	}
	return j, chosen, nil
}

// Advance forgets the receipts that have expired.
func (s *Store) Advance() { s.receipts.expire(s.Now) }

// Deadline returns when the next receipt expires, or a timer or the tracker is due, or zero.
// It leaves out what is due already.
func (s *Store) Deadline() model.Time {
	next := s.receipts.nextExpiry()
	if sweep := s.deps.Deadline(); sweep > s.Now {
		next = next.OrSooner(sweep)
	}
	if first, _ := s.timers.Min(); first.at > s.Now {
		next = next.OrSooner(first.at)
	}
	return next
}

// TakeRound returns all of a round but its records. It may keep room, for the next outcomes.
func (s *Store) TakeRound(room []model.Outcome) model.Round {
	round := model.Round{
		Outcomes: base.Exchange(&s.outcomes, room), Totals: base.Drain(&s.totals),
		Transitions: base.Drain(&s.transitions), Reruns: base.Drain(&s.reruns), Interim: base.Drain(&s.interim),
	}
	round.Blobs, round.Unneeded = s.blobs.settle()
	return round
}

// Configure enrols every job anew, after all that it reads has followed a new configuration.
// It is the one operation whose cost grows with the number of live jobs.
func (s *Store) Configure() error {
	for _, u := range s.users {
		clear(u.kinds)
	}
	for _, j := range s.byID.Scan {
		for v := range j.Variants {
			if err := s.enrol(v); err != nil {
				return err
			}
			v.countKind(+1)
			s.setOrphanTimer(v)
		}
		for r := range j.Runs {
			s.payerOf(r).Start(&r.Run)
			s.followAccount(r)
		}
		s.refileAll(j)
	}
	return nil
}
