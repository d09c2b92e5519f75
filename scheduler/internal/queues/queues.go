// Package queues owns the queues: their configuration, whether they are open, their order of service, and the
// fairshare trees with the usage that is charged to them.
//
// Every live job's queue is in the Set. One that the configuration no longer has is retired: it takes no jobs, starts
// none, and goes with its last. A *Queue lasts across configurations, and its Tree does not.
package queues

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Queue is one queue.
type Queue struct {
	model.Queue
	counts Counts

	retired, closed, inactive             bool
	dispatchWindowClosed, runWindowClosed bool
	comment                               string

	tree       *Tree
	peers      *fairshare.Tree
	peer       *fairshare.Account
	dispatched int
}

// Counts adds up a queue's live jobs.
type Counts struct {
	Jobs, Runs int
	// Waiting is of elements, pending or held, that are on no host. Staged ones are pending too, and not among Runs.
	Waiting, Staged int
	Slots           model.SlotCounts
	// Started divides the Runs.
	Started model.PhaseCounts
}

// Comment returns that of an administrator's last action on it.
func (q *Queue) Comment() string { return q.comment }

// Counts returns them.
func (q *Queue) Counts() Counts { return q.counts }

// CountJob takes in a job that has come, or with -1 one that has gone.
func (q *Queue) CountJob(sign int) { q.counts.Jobs += sign }

// CountWaiting takes in a change of how many elements wait, and for how many slots.
func (q *Queue) CountWaiting(elements, slots int) {
	q.counts.Waiting += elements
	q.counts.Slots.Pending += slots
}

// CountRun is CountJob for a run in its present state.
func (q *Queue) CountRun(r *model.Run, sign int) {
	if phase := r.Phase(); phase == model.PhasePending {
		q.counts.Staged += sign
	} else {
		q.counts.Runs += sign
		q.counts.Started[phase] += sign
	}
	q.counts.Slots.Add(r, sign*int(r.Slots))
}

// IsClosed reports whether it takes no jobs.
func (q *Queue) IsClosed() bool { return q.closed || q.retired }

// IsInactive reports whether an administrator keeps it from starting jobs.
func (q *Queue) IsInactive() bool { return q.inactive }

// IsOutsideWindow reports whether it starts no jobs at this time of day.
func (q *Queue) IsOutsideWindow() bool { return q.dispatchWindowClosed || q.runWindowClosed }

// IsOutsideRunWindow reports whether its jobs may not even run at this time of day.
func (q *Queue) IsOutsideRunWindow() bool { return q.runWindowClosed }

// Dispatches reports whether it starts jobs.
func (q *Queue) Dispatches() bool {
	return !q.inactive && !q.IsOutsideWindow() && !q.retired && q.Hooks.Unsupported == ""
}

// WhyIdle returns why it starts no jobs, or zero if it Dispatches.
func (q *Queue) WhyIdle() pend.Reason {
	switch {
	case q.retired:
		return pend.Reason{Code: pend.QueueIsGone, Subject: string(q.Name)}
	case q.Hooks.Unsupported != "":
		return pend.Reason{
			Code: pend.WrapperIsUnsupported, Subject: q.Hooks.Unsupported + " of queue " + string(q.Name),
		}
	case q.inactive:
		return pend.Reason{Code: pend.QueueIsInactive}
	case q.runWindowClosed:
		return pend.Reason{Code: pend.QueueWindowIsClosed, Subject: "RUN_WINDOW " + q.RunWindow.String()}
	case q.dispatchWindowClosed:
		return pend.Reason{Code: pend.QueueWindowIsClosed, Subject: "DISPATCH_WINDOW " + q.DispatchWindow.String()}
	}
	return pend.Reason{}
}

// CompetesWith reports whether the two queues' jobs are served in one order: first-come queues of equal priority are,
// and queues with one share tree. A queue in a slot pool stands alone, since the pool decides its turns.
func (q *Queue) CompetesWith(other *Queue) bool {
	switch {
	case q == other:
		return true
	case q.tree != other.tree || q.SlotPool != "" || other.SlotPool != "":
		return false
	}
	return q.Priority == other.Priority || q.tree != nil && !q.tree.Owner.QueueOrder
}

// usualHistory is how fast usage fades where no configuration says.
const usualHistory = 5 * time.Hour

func (q *Queue) retire(name model.QueueName) {
	q.Queue = model.Queue{Name: name, Factors: model.Factors{History: usualHistory}}
	q.retired = true
}

// Set is all of a cluster's queues.
type Set struct {
	*base.Context
	byName map[model.QueueName]*Queue
	order  []*Queue
	payers map[payerKey]*Payer
	// accounts has those that have been asked for under this configuration.
	accounts map[payerKey]*model.Account
	// switches and windowMoves are change counters.
	switches, windowMoves uint64
}

// NewSet returns an empty one.
func NewSet(ctx *base.Context) *Set {
	return &Set{
		Context: ctx, byName: map[model.QueueName]*Queue{}, payers: map[payerKey]*Payer{},
		accounts: map[payerKey]*model.Account{},
	}
}

// Get returns the queue of that name, or nil.
func (s *Set) Get(name model.QueueName) *Queue { return s.byName[name] }

// Find is Get, with a refusal in place of nil.
func (s *Set) Find(name model.QueueName) (*Queue, error) {
	if q := s.byName[name]; q != nil {
		return q, nil
	}
	hint := spelling.Hint(name, slices.Values(base.SortedKeys(s.byName)))
	return nil, api.Errorf(api.NoSuchQueue, "%s: No such queue%s", name, hint)
}

// Ensure is Get for applying an event. It adds a retired queue if the configuration lacks the name.
func (s *Set) Ensure(name model.QueueName) *Queue {
	q := s.byName[name]
	if q == nil {
		q = new(Queue)
		q.retire(name)
		s.byName[name] = q
		s.sort()
	}
	return q
}

// DropIfDrained forgets a retired queue that has no jobs.
func (s *Set) DropIfDrained(q *Queue) {
	if q.retired && q.counts.Jobs == 0 {
		delete(s.byName, q.Name)
		s.sort()
	}
}

// InOrder returns all in their order of service. The caller must not change the list.
func (s *Set) InOrder() []*Queue { return s.order }

// Switches counts the times that a queue has been opened, closed, activated or inactivated.
func (s *Set) Switches() uint64 { return s.switches }

// WindowMoves counts the times that a run window may have opened or closed on any run.
func (s *Set) WindowMoves() uint64 { return s.windowMoves }

// RunsMoved takes in that a job with runs has gone from one queue to another, or stayed in one.
func (s *Set) RunsMoved(from, to *Queue) {
	if from.runWindowClosed != to.runWindowClosed {
		s.windowMoves++
	}
	s.WakeNow()
}

// Configure follows a new configuration.
func (s *Set) Configure() {
	for name, q := range s.byName {
		q.retire(name)
		q.tree = nil
		q.peers, q.peer = nil, nil
		q.dispatched = 0
	}
	for _, config := range s.Config.Queues {
		q := cmp.Or(s.byName[config.Name], new(Queue))
		q.Queue = config
		q.retired = false
		s.byName[config.Name] = q
	}
	maps.DeleteFunc(s.byName, func(_ model.QueueName, q *Queue) bool { return q.retired && q.counts.Jobs == 0 })
	clear(s.accounts)
	s.buildTrees()
	s.sort()
	s.findPeers()
	for _, p := range s.payersInOrder() {
		p.findAccounts()
		p.chargeAccounts()
	}
	s.windowMoves++
	s.WakeNow()
}

// sort works out the order of service: by priority, then as in the file.
// Those that compete have the place of the first of them.
func (s *Set) sort() {
	var inFile []*Queue
	for _, config := range s.Config.Queues {
		inFile = append(inFile, s.byName[config.Name])
	}
	for _, name := range base.SortedKeys(s.byName) {
		if q := s.byName[name]; q.retired {
			inFile = append(inFile, q)
		}
	}
	position := func(q *Queue) int { return slices.IndexFunc(inFile, q.CompetesWith) }
	s.order = slices.SortedStableFunc(slices.Values(inFile), func(a, b *Queue) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(position(a), position(b)))
	})
}

// Switch applies an administrator's action to a queue, or refuses it.
func (s *Set) Switch(by model.Actor, name model.QueueName, action model.QueueAction, comment string) error {
	q, err := s.Find(name)
	switch {
	case err != nil:
		return err
	case !by.Administers(&q.Queue):
		return api.Errorf(api.Forbidden, "%s: User permission denied", name)
	case q.retired && action == model.OpenQueue:
		return api.Errorf(api.QueueClosed, "%s: Queue is no longer in lsb.queues", name)
	}
	e := model.QueueSwitched{Queue: name, Closed: q.closed, Inactive: q.inactive, Comment: comment}
	switch action {
	case model.OpenQueue, model.CloseQueue:
		e.Closed = action == model.CloseQueue
	case model.ActivateQueue, model.InactivateQueue:
		e.Inactive = action == model.InactivateQueue
	}
	s.Record(e)
	return nil
}

// ApplySwitch applies that event.
func (s *Set) ApplySwitch(e model.QueueSwitched) {
	q := s.Ensure(e.Queue)
	q.closed = e.Closed
	q.inactive = e.Inactive
	q.comment = e.Comment
	s.switches++
}

// FollowCalendar opens and closes windows. It returns when it must next be called, or zero.
func (s *Set) FollowCalendar(now time.Time) (next model.Time) {
	for _, q := range s.order {
		mayStart, startUntil := q.DispatchWindow.At(now)
		mayRun, runUntil := q.RunWindow.At(now)
		if q.runWindowClosed == mayRun {
			s.windowMoves++
		}
		if q.runWindowClosed == mayRun || q.dispatchWindowClosed == mayStart {
			s.switches++
		}
		q.dispatchWindowClosed = !mayStart
		q.runWindowClosed = !mayRun
		next = next.OrSooner(startUntil).OrSooner(runUntil)
	}
	return next
}

// Checkpoint adds the events that rebuild the Set.
func (s *Set) Checkpoint(add func(model.Event)) {
	for _, q := range s.order {
		add(model.QueueSwitched{Queue: q.Name, Closed: q.closed, Inactive: q.inactive, Comment: q.comment})
	}
	for _, p := range s.payersInOrder() {
		add(p.pastUsage())
	}
}
