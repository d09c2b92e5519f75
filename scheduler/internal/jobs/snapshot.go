package jobs

import (
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Snapshot yields events that rebuild the Store as it was at one moment, a slice at a time.
type Snapshot struct {
	store *Store
	add   func(model.Event)
	// takes is nil for one that has all jobs.
	takes func(*Job) bool
	// Jobs in (cursor, last] and not in copied are as they were, and still to come.
	cursor, last model.JobID
	copied       map[model.JobID]bool
	receipts     []*model.Receipt
	arrivals     []arrival
	announced    model.JobID // zero once that is added
	deps         *deps.Snapshot
}

// NewSnapshot returns one that passes its events to add. It must be finished at once, or else be Preserved.
func (s *Store) NewSnapshot(add func(model.Event)) *Snapshot {
	return &Snapshot{
		store: s, add: add, last: s.lastID, copied: map[model.JobID]bool{},
		receipts: s.receipts.byExpiry, deps: s.deps.NewSnapshot(),
		arrivals: s.arrivals.waiting, announced: s.arrivals.last,
	}
}

// NewExcerpt returns a snapshot of some jobs, without receipts or arrivals. It is preserved, and ends any earlier one.
func (s *Store) NewExcerpt(takes func(*Job) bool, add func(model.Event)) *Snapshot {
	s.excerpt = s.NewSnapshot(add)
	s.excerpt.takes = takes
	s.excerpt.receipts = nil
	s.excerpt.arrivals = nil
	s.excerpt.announced = 0
	return s.excerpt
}

// Preserve lets the Store go on changing, and ends any earlier snapshot of all jobs.
// A job that is about to change before its turn is copied first, so no round waits for more than that.
func (k *Snapshot) Preserve() { k.store.snapshot = k }

// Continue adds more events, visiting about budget jobs and runs, and reports whether they are the last.
func (k *Snapshot) Continue(budget int) (done bool) {
	for ; budget > 0 && len(k.receipts) > 0; budget-- {
		k.add(*k.receipts[0])
		k.receipts = k.receipts[1:]
	}
	if k.announced != 0 {
		k.add(model.JobsAnnounced{Last: k.announced})
		k.announced = 0
	}
	for ; budget > 0 && len(k.arrivals) > 0; budget-- {
		k.add(k.arrivals[0].event)
		for _, join := range k.arrivals[0].joins {
			k.add(join)
		}
		k.arrivals = k.arrivals[1:]
	}
	budget = k.deps.Continue(budget, k.add)
	done = len(k.receipts) == 0 && len(k.arrivals) == 0 && k.deps.Done()
	k.store.byID.Ascend(k.cursor+1, func(id model.JobID, j *Job) bool {
		if id > k.last {
			return false
		}
		if budget <= 0 {
			done = false
			return false
		}
		if !k.copied[id] {
			k.addJob(j)
		}
		k.cursor = id
		budget -= 1 + j.runs.Len()
		return true
	})
	if done && k.store.snapshot == k {
		k.store.snapshot = nil
	}
	if done && k.store.excerpt == k {
		k.store.excerpt = nil
	}
	return done
}

// preserve is called before a job changes.
func (s *Store) preserve(j *Job) {
	s.snapshot.preserve(j)
	s.excerpt.preserve(j)
}

func (k *Snapshot) preserve(j *Job) {
	if k != nil && j.ID > k.cursor && j.ID <= k.last && !k.copied[j.ID] {
		k.copied[j.ID] = true
		k.addJob(j)
	}
}

// passOver is for a job that was not live when the snapshot began, or has finished since.
func (k *Snapshot) passOver(j *Job) {
	if k != nil {
		k.copied[j.ID] = true
	}
}

func (k *Snapshot) addJob(j *Job) {
	if k.takes != nil && !k.takes(j) {
		return
	}
	if j.isUntouched() {
		k.add(model.SingleJobAdded{Like: j.Template, Own: j.perJobFields()})
		return
	}
	state := j.State(model.IndexSet{})
	if j.ends != nil {
		state.Ends = j.ends.Clone()
	}
	k.add(state)
}

// isUntouched reports whether it is a single job that is pending as it was submitted.
func (j *Job) isUntouched() bool {
	return j.past == &noPast && j.Template.IsSingle() && j.own.dependency == nil && j.pending.Has(0) &&
		j.Position() == pending.Position{Place: j.ID}
}
