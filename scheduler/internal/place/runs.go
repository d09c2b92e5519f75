package place

import (
	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// runIndex finds runs without looking at all. It keeps only what the configuration has a use for.
type runIndex struct {
	// byEnd has those whose end is bounded, and byQueue has a preemptable queue's, the newest first.
	byEnd   *btree.BTreeG[*Allocation]
	byQueue map[model.QueueName]*btree.BTreeG[*Allocation]
	// awaitingResources wait for resources that they have given back, or for a guarantee pool's slots.
	awaitingResources *btree.BTreeG[*Allocation]
	hasGuarantees     bool
	// queues says what becomes of each one's victims.
	queues map[model.QueueName]*model.Queue
}

func newRunIndex(config *model.Config) runIndex {
	by := func(key func(*Allocation) model.Time) *btree.BTreeG[*Allocation] {
		return btree.NewBTreeGOptions(func(a, b *Allocation) bool {
			return key(a) < key(b) || key(a) == key(b) && a.Run.ID.Compare(b.Run.ID) > 0
		}, btree.Options{NoLocks: true})
	}
	newest := func(alloc *Allocation) model.Time { return -alloc.Run.AssignedAt }
	x := runIndex{byQueue: map[model.QueueName]*btree.BTreeG[*Allocation]{}, awaitingResources: by(newest)}
	x.hasGuarantees = len(config.GuaranteePools) > 0
	x.queues = map[model.QueueName]*model.Queue{}
	for i := range config.Queues {
		q := &config.Queues[i]
		x.queues[q.Name] = q
		if q.Reserve.On {
			x.byEnd = by((*Allocation).latestEnd)
		}
		for _, name := range q.Preempts {
			x.byQueue[name] = by(newest)
		}
	}
	return x
}

// latestEnd is zero if run limits do not tell.
func (alloc *Allocation) latestEnd() model.Time {
	if alloc.Job.Limits.Run == 0 || alloc.Run.Stopped() {
		return 0
	}
	return endOf(alloc.Run.AssignedAt.Add(alloc.Run.StoppedFor), alloc.Job.Limits)
}

func endOf(start model.Time, limits model.Limits) model.Time {
	if end := start.Add(limits.Run); limits.Run > 0 && end > start {
		return end
	}
	return 0
}

func (x *runIndex) add(alloc *Allocation)    { x.update(alloc, (*btree.BTreeG[*Allocation]).Set) }
func (x *runIndex) remove(alloc *Allocation) { x.update(alloc, (*btree.BTreeG[*Allocation]).Delete) }

func (x *runIndex) update(alloc *Allocation, change func(*btree.BTreeG[*Allocation], *Allocation) (*Allocation, bool)) {
	if x.byEnd != nil && alloc.latestEnd() != 0 {
		change(x.byEnd, alloc)
	}
	if runs := x.byQueue[alloc.Job.Queue]; runs != nil {
		change(runs, alloc)
	}
	if alloc.Waits() && (x.hasGuarantees || HasReleasable(alloc.Run)) {
		change(x.awaitingResources, alloc)
	}
}

// AwaitingResources returns the runs that wait for resources which they have given back.
func (hc *HostCache) AwaitingResources() []*Allocation { return hc.runs.awaitingResources.Items() }
