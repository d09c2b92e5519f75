package scheduler

import (
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Move puts waiting elements at a rank among their peers: the jobs of their queue and priority. A user's jobs only
// change places with each other; an administrator moves one among everybody's.
//
// It goes in steps, since each job that is passed changes its position. For each variant it first finds the peers, and
// then passes a few at a time. One that has started or been moved meanwhile is left where it is.
type Move struct {
	By     model.Actor
	Target model.Target
	// Rank counts from 1 at the top, or from -1 at the bottom.
	Rank int

	// movers has the variants that are yet to be moved, and way is of the first. Both are nil before the first step.
	movers []model.VariantID
	way    *way
}

// way is the peers that one variant has to pass.
type way struct {
	// peers has those among the jobs up to searched that are yet to be passed.
	peers    *btree.BTreeG[peer]
	searched model.JobID
	// goal is the position to reach. It is zero until all peers have been found.
	goal pending.Position
}

type peer struct {
	at pending.Position
	id model.VariantID
}

func (p peer) before(other peer) bool { return p.at.Before(other.at) }

// Move takes the next step, in which it visits about budget jobs. Its first may refuse.
func (c *Cluster) Move(m *Move, budget int) (done bool, err error) {
	if m.movers == nil {
		if m.movers, err = c.separateMovers(m); err != nil {
			return false, err
		}
	}
	if m.way == nil {
		m.way = &way{peers: btree.NewBTreeGOptions(peer.before, btree.Options{NoLocks: true})}
	}
	if j := c.jobs.Variant(m.movers[0]); j == nil || !j.Waits() || c.advance(m, j, budget) {
		m.movers = m.movers[1:]
		m.way = nil
	}
	return len(m.movers) == 0, nil
}

// separateMovers makes variants of the chosen elements that wait. It returns them in an order that keeps theirs.
func (c *Cluster) separateMovers(m *Move) (movers []model.VariantID, _ error) {
	j, chosen, err := c.jobs.Resolve(m.By, m.Target)
	if err != nil {
		return nil, err
	}
	for r := range j.RunsAmong(chosen.Clone()) {
		chosen.Remove(r.ID.Index)
	}
	if chosen.Empty() {
		return nil, api.Errorf(api.AlreadyStarted, "Job has already started")
	}
	portions := slices.DeleteFunc(j.Portions(chosen), func(p jobs.Portion) bool { return p.Elements.Empty() })
	isPart := func(p jobs.Portion) bool { return !p.HasAllWaiting() }
	if slices.ContainsFunc(portions, isPart) {
		if err := c.jobs.CheckVariants(j, len(portions)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(portions, func(a, b jobs.Portion) int { return -m.Rank * a.Of.Compare(&b.Of.Entry) })
	for _, p := range portions {
		id := p.Of.VariantID()
		if isPart(p) {
			id.Variant = c.jobs.NextVariant()
			apart := p.Of.Copy()
			apart.Variant = id.Variant
			c.record(model.JobModified{Job: &apart, Elements: p.Elements})
		}
		movers = append(movers, id)
	}
	return movers, nil
}

// advance reports whether the variant has arrived.
func (c *Cluster) advance(m *Move, j *jobs.Job, budget int) (arrived bool) {
	if m.way.goal == (pending.Position{}) && !m.findPeers(c.jobs, j, budget) {
		return false
	}
	passed, arrived := m.way.takeNearest(c.jobs, j, budget)
	if len(passed) > 0 {
		c.record(rotation(append(passed, j)))
	}
	return arrived
}

// rotation has each variant take the position of the one before it, and the first that of the last.
func rotation(moved []*jobs.Job) (e model.JobsReordered) {
	plain := true
	for i, j := range moved {
		to := moved[(i+len(moved)-1)%len(moved)].Position()
		e.Jobs = append(e.Jobs, j.ID)
		e.Variants = append(e.Variants, j.Template.Variant)
		e.Places = append(e.Places, to.Place)
		e.Splits = append(e.Splits, to.Split)
		plain = plain && j.Template.Variant == 0 && to.Split == 0
	}
	if plain {
		e.Variants, e.Splits = nil, nil
	}
	return e
}

func arePeers(a, b *jobs.Job) bool {
	return a.Queue == b.Queue && b.Waits() && a.Priority() == b.Priority()
}

// findPeers reports whether it has found all, and with them the goal.
func (m *Move) findPeers(store *jobs.Store, j *jobs.Job, budget int) (done bool) {
	w := m.way
	whose := j.Template.User
	if m.By.Administers(&j.Queue.Queue) {
		whose = ""
	}
	store.Of(whose).Ascend(w.searched+1, func(id model.JobID, other *jobs.Job) bool {
		for v := range other.Variants {
			if arePeers(j, v) {
				w.peers.Load(peer{v.Position(), v.VariantID()})
			}
		}
		w.searched = id
		budget--
		return budget > 0
	})
	if budget <= 0 {
		return false
	}
	w.peers.Set(peer{j.Position(), j.VariantID()})
	at := min(m.Rank, w.peers.Len()) - 1
	if m.Rank < 0 {
		at = max(0, w.peers.Len()+m.Rank)
	}
	goal, _ := w.peers.GetAt(at)
	w.goal = goal.at
	return true
}

// takeNearest returns the next peers on the way to the goal, and whether those are the last.
func (w *way) takeNearest(store *jobs.Store, j *jobs.Job, budget int) (nearest []*jobs.Job, done bool) {
	walk, low, high := w.peers.Ascend, j.Position(), w.goal
	if high.Before(low) {
		walk, low, high = w.peers.Descend, high, low
	}
	var visited []peer
	walk(peer{at: j.Position()}, func(p peer) bool {
		if p.at.Before(low) || high.Before(p.at) {
			return false
		}
		visited = append(visited, p)
		if other := store.Variant(p.id); other != nil && other != j && other.Position() == p.at && arePeers(j, other) {
			nearest = append(nearest, other)
		}
		return len(visited) < budget
	})
	for _, p := range visited {
		w.peers.Delete(p)
	}
	return nearest, len(visited) < budget
}
