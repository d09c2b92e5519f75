package pending

import (
	"sort"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/pend"
)

// AheadCounter counts the pending elements that have their turn before a job, whether or not they can use it.
// It is good until the Index changes.
type AheadCounter struct {
	index *Index
	// byFairshare has those of the accounts that fairshare would serve before each.
	byFairshare map[*account]int
	// extras has, for each of an account's arrays in turn, the elements beyond the first of all arrays before it.
	// It is only as long as it has had to be.
	extras map[*account][]int
}

// NewAheadCounter returns one that has counted nothing yet.
func (x *Index) NewAheadCounter() *AheadCounter {
	return &AheadCounter{index: x, byFairshare: map[*account]int{}, extras: map[*account][]int{}}
}

// Reasons is for a job in a shard. It also returns how many accounts it had to visit.
func (c *AheadCounter) Reasons(e *Entry) (reasons []pend.Reason, effort int) {
	q := e.request.queue
	key := e.sortKey()
	byQueue, inQueue := 0, c.before(e.account, key)
	for _, other := range c.index.order {
		if other.outranks(q) {
			byQueue += other.elements
		} else if other.mergesWith(q) {
			inQueue += c.before(other.firstCome, key)
		}
	}
	effort = c.rankAccounts(e)
	for _, r := range [...]pend.Reason{
		{Code: pend.AheadByQueue, Count: byQueue},
		{Code: pend.AheadByFairshare, Count: c.byFairshare[e.account]},
		{Code: pend.AheadInQueue, Count: inQueue},
	} {
		if r.Count > 0 {
			reasons = append(reasons, r)
		}
	}
	return reasons, effort
}

// outranks reports whether all its jobs are ahead of another queue's.
func (q *Queue) outranks(other *Queue) bool {
	return q.Dispatches() && q.Priority > other.Priority && (q.Tree() != other.Tree() || q.Tree() == nil)
}

// mergesWith reports whether its older jobs are ahead of those of another first-come queue.
func (q *Queue) mergesWith(other *Queue) bool {
	return q != other && q.Dispatches() && other.Tree() == nil && other.CompetesWith(q.Queue)
}

// before counts the account's elements that come before a key.
func (c *AheadCounter) before(a *account, key sortKey) int {
	arrays := rank(a.arrays, key)
	sums := c.extras[a]
	if sums == nil {
		sums = []int{0}
	}
	if known := len(sums) - 1; known < arrays {
		from, _ := a.arrays.GetAt(known)
		a.arrays.Ascend(from, func(array sortKey) bool {
			sums = append(sums, sums[len(sums)-1]+int(array.entry.counted.pending)-1)
			return len(sums) <= arrays
		})
		c.extras[a] = sums
	}
	return rank(a.jobs, key) + sums[arrays]
}

func rank(order *btree.BTreeG[sortKey], key sortKey) int {
	return sort.Search(order.Len(), func(i int) bool {
		other, _ := order.GetAt(i)
		return !other.Before(key)
	})
}

// rankAccounts fills in byFairshare for the job's tree, if it has yet to.
func (c *AheadCounter) rankAccounts(e *Entry) (visited int) {
	tree := e.request.queue.Tree()
	if _, known := c.byFairshare[e.account]; known || tree == nil || e.account.shards.Classes().Empty() {
		return 0
	}
	elements := 0
	for _, share := range tree.Waiting(c.index.Now.Std()) {
		a := c.index.accounts[share]
		c.byFairshare[a] = elements
		elements += a.elements
		visited++
	}
	return visited
}
