package pending

import (
	"cmp"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Index has all jobs that wait.
type Index struct {
	*base.Context
	cache  *place.HostCache
	queues *queues.Set

	byQueue map[*queues.Queue]*Queue
	// order has the queues of the configuration in their order of service.
	order    []*Queue
	accounts map[*fairshare.Account]*account
	requests requestCache
	classes  classes
	shards   map[shardKey]*Shard
	blocked  blocked
	counts   counts
	// reserving are the queues that have a slot reservation in this pass.
	reserving  []*Queue
	collectors collectors
	seekers    seekers
	staging    staging
	misses     Misses
	// changes is a change counter. news counts only what comes from outside: jobs, and room.
	changes, news uint64

	// leftFree is how many slots the last series of tries has left free.
	leftFree int

	// chosenAmong has the classes that NextJob last chose among, and contested the resources that it went by.
	chosenAmong, rivalsOfPassing, scratch fairshare.ClassSet
	contested                             []model.ResourceName
}

// Queue is the waiting jobs of one queue.
type Queue struct {
	*queues.Queue
	// usualPriority is that of a job submitted without one.
	usualPriority int32
	// firstCome is the one account of a queue without fairshare.
	firstCome *account
	// rivals are the queues whose jobs are served in one order with its own, itself included, and rank is the highest
	// of their priorities. field has those, and the rivals of the queues with which it takes turns.
	rivals, field []*Queue
	rank          int32
	// slotPool has those with which it divides slots.
	slotPool []*Queue
	// classes are those of its jobs in shards. entries counts the jobs, and elements their pending elements.
	classes           fairshare.ClassSet
	entries, elements int
	// outside counts the pending elements that are in no shard, by why.
	outside map[pend.Code]*elementCount
	// plain is the request of jobs that make none, once there has been one.
	plain *Request
	reserver
	collecting    collecting
	collectorsDue int
	// deferrals were last sifted in the pass siftedIn.
	deferrals []deferral
	siftedIn  uint64
}

// account has the waiting jobs of a share account, or of a first-come queue.
type account struct {
	share *fairshare.Account // nil in a first-come queue
	// shards has each at the place of its first job.
	shards fairshare.PriorityQueue[sortKey]
	// jobs has those of all its shards, and arrays those that are arrays, to tell how many are ahead of one.
	jobs, arrays *btree.BTreeG[sortKey]
	// elements counts their pending elements.
	elements int
	// expected is the class of the job that the tree takes to be its next.
	expected *Class
}

func newAccount(share *fairshare.Account) *account {
	return &account{share: share, jobs: newJobOrder(), arrays: newJobOrder()}
}

// tellTree follows every change to an account's shards.
func (a *account) tellTree(now model.Time) {
	if a.share != nil {
		a.share.Want(now.Std(), a.shards.Classes())
	}
}

// expectFirst follows every change to an account's jobs.
func (a *account) expectFirst() {
	if a.share == nil {
		return
	}
	if first, found := a.jobs.Min(); found && first.entry.shard.Class != a.expected {
		a.expected = first.entry.shard.Class
		a.share.Expect(a.expected.knownHoldings())
	}
}

// NewIndex returns an empty one.
func NewIndex(ctx *base.Context, cache *place.HostCache, set *queues.Set) *Index {
	x := &Index{Context: ctx, cache: cache, queues: set}
	x.Configure()
	return x
}

// Configure empties the Index. It comes after the queues have followed a new configuration, and before the cache has.
// A job keeps its slot reservation if it is added again.
func (x *Index) Configure() {
	x.dropReservations()
	for _, c := range x.collectors.all {
		x.cache.Unreserve(c.reservation)
	}
	x.collectors = collectors{}
	x.seekers = seekers{}
	earlier := x.byQueue
	x.byQueue = map[*queues.Queue]*Queue{}
	x.order = nil
	x.accounts = map[*fairshare.Account]*account{}
	x.requests = requestCache{byKey: map[requestKey]*Request{}, wanted: map[model.ResourceName]*want{}}
	x.classes = newClasses()
	x.shards = map[shardKey]*Shard{}
	x.blocked = blocked{waitLists: map[*place.Counter]*waitList{}, pass: 1}
	x.counts = counts{}
	for _, configured := range x.queues.InOrder() {
		q := x.queueOf(configured)
		x.order = append(x.order, q)
		if before := earlier[configured]; before != nil {
			q.inherit(before.reserver)
		}
	}
	for _, q := range x.order {
		for _, other := range x.order {
			if q.SlotPool != "" && other.SlotPool == q.SlotPool {
				q.slotPool = append(q.slotPool, other)
			}
			if q.CompetesWith(other.Queue) {
				q.rivals = append(q.rivals, other)
				q.rank = max(q.rank, other.Priority)
			}
			if q.CompetesWith(other.Queue) || slices.ContainsFunc(x.order, func(peer *Queue) bool {
				return q.takesTurnsWith(peer) && peer.CompetesWith(other.Queue)
			}) {
				q.field = append(q.field, other)
			}
		}
	}
}

func (q *Queue) takesTurnsWith(other *Queue) bool {
	own, _ := q.Peers()
	theirs, _ := other.Peers()
	return own != nil && own == theirs
}

// peerWith returns a queue that has that account among its peers.
func (q *Queue) peerWith(account *fairshare.Account) *Queue {
	return q.field[slices.IndexFunc(q.field, func(other *Queue) bool {
		_, own := other.Peers()
		return own == account
	})]
}

func (x *Index) queueOf(configured *queues.Queue) *Queue {
	q := x.byQueue[configured]
	if q == nil {
		q = &Queue{
			Queue: configured, usualPriority: x.Config.MaxUserPriority / 2, firstCome: newAccount(nil),
			outside: map[pend.Code]*elementCount{},
		}
		x.byQueue[configured] = q
	}
	return q
}

// Changes counts the times that a job has been added or a pass has begun.
func (x *Index) Changes() uint64 { return x.changes }

// Deadline returns when Refresh next has something to do though nothing has changed, or zero.
func (x *Index) Deadline() model.Time { return x.blocked.reviewAt.OrSooner(x.collectors.patienceEnds) }

// Entry is what the Index knows of a live job, whether or not that waits. The job holds it by value.
type Entry struct {
	// Template is the job but for its per-job fields. It changes only while the job is in no shard.
	Template *model.Job
	ID       model.JobID

	position Position
	request  *Request
	account  *account
	shard    *Shard // nil unless an element could start, given a host
	counted  counted
}

// Enrol gives a job of a queue what follows from the configuration. It fails on a request that cannot be read.
func (x *Index) Enrol(e *Entry, q *queues.Queue) error {
	request, err := x.RequestOf(q, e.Template.Request)
	if err != nil {
		return err
	}
	x.requests.countJob(request, +1)
	e.request = request
	e.shard = nil
	e.counted = counted{}
	e.account = request.queue.firstCome
	if share := q.AccountOf(e.Template); share != nil {
		if x.accounts[share] == nil {
			x.accounts[share] = newAccount(share)
		}
		e.account = x.accounts[share]
	}
	return nil
}

// Withdraw undoes Enrol.
func (x *Index) Withdraw(e *Entry) {
	x.Remove(e)
	x.Count(e, "", 0, 0)
	x.requests.countJob(e.request, -1)
}

// VariantID returns what the entry is of. An array has one for each of its variants.
func (e *Entry) VariantID() model.VariantID {
	return model.VariantID{Job: e.ID, Variant: e.Template.Variant}
}

// Position orders the jobs of one priority. Its Place is the job's ID, until btop or bbot moves that.
type Position struct {
	Place model.JobID
	Split model.Split
}

// Before reports whether it is served first.
func (p Position) Before(other Position) bool {
	return p.Place < other.Place || p.Place == other.Place && p.Split < other.Split
}

// Position returns the job's.
func (e *Entry) Position() Position { return e.position }

// MoveTo is for a job that is in no shard.
func (e *Entry) MoveTo(position Position) { e.position = position }

// Request returns what the job asks of hosts.
func (e *Entry) Request() *Request { return e.request }

// Account returns the share account that the job is charged to, or nil in a first-come queue.
func (e *Entry) Account() *fairshare.Account { return e.account.share }

// Shard returns nil unless the job has been added.
func (e *Entry) Shard() *Shard { return e.shard }

// Priority returns the job's own, or else the usual one.
func (e *Entry) Priority() int32 { return cmp.Or(e.Template.Priority, e.request.queue.usualPriority) }

// Compare orders jobs as one account would serve them.
func (e *Entry) Compare(other *Entry) int {
	switch {
	case e == other:
		return 0
	case e.sortKey().Before(other.sortKey()):
		return -1
	}
	return +1
}

// sortKey is a job's place in its account's order.
type sortKey struct {
	queuePriority, priority int32
	place                   model.JobID
	entry                   *Entry
}

func (e *Entry) sortKey() sortKey {
	return sortKey{queuePriority: e.request.queue.Priority, priority: e.Priority(), place: e.position.Place, entry: e}
}

// Before orders the jobs of one account.
func (k sortKey) Before(other sortKey) bool {
	switch {
	case k.queuePriority != other.queuePriority:
		return k.queuePriority > other.queuePriority
	case k.priority != other.priority:
		return k.priority > other.priority
	case k.place != other.place:
		return k.place < other.place
	}
	return k.entry != other.entry && k.entry.position.Split < other.entry.position.Split
}

func newJobOrder() *btree.BTreeG[sortKey] {
	return btree.NewBTreeGOptions(sortKey.Before, btree.Options{NoLocks: true})
}
