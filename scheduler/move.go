package scheduler

import (
	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Move puts a waiting job at a rank among its peers: the jobs of its queue and priority. A user's jobs only change
// places with each other; an administrator moves one among everybody's.
//
// It goes in steps, since each job that is passed changes its position. First it finds the peers, and then it passes
// a few at a time. One that has started or been moved meanwhile is left where it is.
type Move struct {
	By     model.Actor
	Target model.Target
	// Rank counts from 1 at the top, or from -1 at the bottom.
	Rank int

	// peers has those up to searched that are yet to be passed, by their positions.
	peers    btree.Map[model.JobID, model.JobID]
	searched model.JobID
	// goal is the position to reach, once all peers have been found.
	goal model.JobID
}

// Move takes the next step, in which it visits about budget jobs. It may refuse.
func (c *Cluster) Move(m *Move, budget int) (done bool, _ error) {
	j, err := c.resolveWhole(m.By, m.Target)
	if err != nil {
		return false, err
	} else if j.Waiting() == 0 {
		return false, api.Errorf(api.AlreadyStarted, "Job has already started")
	}
	if m.goal == 0 && !m.findPeers(c.jobs, j, budget) {
		return false, nil
	}
	passed, done := m.takeNearest(c.jobs, j, budget)
	if len(passed) == 0 {
		return done, nil
	}
	// Each takes the position of the one before it, and the job that of the last.
	var e model.JobsReordered
	vacant := j.Position()
	for _, other := range passed {
		e.Jobs = append(e.Jobs, other.ID)
		e.Places = append(e.Places, vacant)
		vacant = other.Position()
	}
	e.Jobs = append(e.Jobs, j.ID)
	e.Places = append(e.Places, vacant)
	c.record(e)
	return done, nil
}

func arePeers(a, b *jobs.Job) bool {
	return a.Queue == b.Queue && b.Waiting() > 0 && a.Priority() == b.Priority()
}

// findPeers reports whether it has found all, and with them the goal.
func (m *Move) findPeers(store *jobs.Store, j *jobs.Job, budget int) (done bool) {
	whose := j.Template.User
	if m.By.Administers(&j.Queue.Queue) {
		whose = ""
	}
	store.Of(whose).Ascend(m.searched+1, func(id model.JobID, other *jobs.Job) bool {
		if arePeers(j, other) {
			m.peers.Load(other.Position(), id)
		}
		m.searched = id
		budget--
		return budget > 0
	})
	if budget <= 0 {
		return false
	}
	m.peers.Set(j.Position(), j.ID)
	at := min(m.Rank, m.peers.Len()) - 1
	if m.Rank < 0 {
		at = max(0, m.peers.Len()+m.Rank)
	}
	m.goal, _, _ = m.peers.GetAt(at)
	return true
}

// takeNearest returns the next peers on the way to the goal, and whether those are the last.
func (m *Move) takeNearest(store *jobs.Store, j *jobs.Job, budget int) (nearest []*jobs.Job, done bool) {
	walk := m.peers.Ascend
	if m.goal < j.Position() {
		walk = m.peers.Descend
	}
	low, high := min(m.goal, j.Position()), max(m.goal, j.Position())
	var visited []model.JobID
	walk(j.Position(), func(position, id model.JobID) bool {
		if position < low || position > high {
			return false
		}
		visited = append(visited, position)
		if other := store.Get(id); other != nil && other != j && other.Position() == position && arePeers(j, other) {
			nearest = append(nearest, other)
		}
		return len(visited) < budget
	})
	for _, position := range visited {
		m.peers.Delete(position)
	}
	return nearest, len(visited) < budget
}
