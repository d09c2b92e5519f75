package listing

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// end is the little of an outcome that a Search goes by.
type end struct {
	at    model.Time
	index model.Index
	// placement and kind are positions in those lists of the job's ends.
	placement, kind int32
	cause           cause
	phase           model.Phase
	superseded      bool
}

func endOf(o *model.Outcome) end {
	return end{
		at: o.Exit.At, index: o.Run.ID.Index, cause: causeOf(o.Exit), phase: o.Exit.Phase(), superseded: o.Superseded,
	}
}

func hostsOf(r *model.Run) []model.HostName {
	if r.Allocation == nil || len(r.Allocation.Parts) < 2 {
		return []model.HostName{r.Host}
	}
	hosts := make([]model.HostName, len(r.Allocation.Parts))
	for i, part := range r.Allocation.Parts {
		hosts[i] = part.Host
	}
	return hosts
}

// ends are all of one job's. The lists only grow, so a copy may be read without a lock.
type ends struct {
	ofRuns     []end
	unstarted  []unstartedEnd
	placements [][]model.HostName
	kinds      []changeable
}

type unstartedEnd struct {
	end
	elements model.IndexSet
}

// endsCache has the ends of the jobs that are being looked at, and keeps them up to date from the rounds. So a page
// that stays open reads an array's history once, and not at each refresh. Its zero value is ready for use.
type endsCache struct {
	mu    sync.Mutex
	byJob map[model.JobID]*cachedEnds
	// size adds up theirs.
	size    int
	sweptAt time.Time
}

const (
	// mostCached is in ends, of 32 bytes each. A job counts for jobSize of them.
	mostCached, jobSize = 2 << 20, 64
	cachedFor           = time.Minute
)

type cachedEnds struct {
	ends
	load func() error
	// current has the elements whose last end is in it: one may come both from history and from its round.
	current model.IndexSet
	alone   map[model.HostName]int32
	kindAt  map[changeable]int32
	size    int
	usedAt  time.Time
}

// of returns the ends of a job.
func (c *endsCache) of(core *service.Core, id model.JobID) (ends, error) {
	entry := c.entry(core, id)
	err := entry.load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.drop(id)
		return ends{}, err
	}
	c.makeRoom(id)
	return entry.ends, nil
}

// entry follows the rounds before history is read, so that no end falls between the two.
func (c *endsCache) entry(core *service.Core, id model.JobID) *cachedEnds {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.byJob[id]
	if entry == nil {
		entry = &cachedEnds{alone: map[model.HostName]int32{}, kindAt: map[changeable]int32{}, size: jobSize}
		entry.load = sync.OnceValue(func() error {
			return core.AllOutcomes(model.Target{Job: id}, func(o *model.Outcome) error {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.add(entry, o)
				return nil
			})
		})
		if c.byJob == nil {
			c.byJob = map[model.JobID]*cachedEnds{}
		}
		c.byJob[id] = entry
		c.size += entry.size
	}
	entry.usedAt = time.Now()
	return entry
}

// follow takes in a durable round.
func (c *endsCache) follow(r *model.Round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byJob) == 0 {
		return
	}
	for i := range r.Reruns {
		c.drop(r.Reruns[i].Job.ID)
	}
	for i := range r.Outcomes {
		if entry := c.byJob[r.Outcomes[i].Job.ID]; entry != nil {
			c.add(entry, &r.Outcomes[i])
		}
	}
	if now := time.Now(); now.Sub(c.sweptAt) > cachedFor {
		c.sweptAt = now
		for id, entry := range c.byJob {
			if now.Sub(entry.usedAt) > cachedFor {
				c.drop(id)
			}
		}
	}
}

func (c *endsCache) add(entry *cachedEnds, o *model.Outcome) {
	grown := entry.add(o)
	entry.size += grown
	if c.byJob[o.Job.ID] == entry {
		c.size += grown
	}
}

func (c *endsCache) drop(id model.JobID) {
	if entry := c.byJob[id]; entry != nil {
		c.size -= entry.size
		delete(c.byJob, id)
	}
}

// makeRoom drops those that were used longest ago, but not the one that is spared.
func (c *endsCache) makeRoom(spared model.JobID) {
	if c.size <= mostCached {
		return
	}
	byUse := func(a, b model.JobID) int { return c.byJob[a].usedAt.Compare(c.byJob[b].usedAt) }
	for _, id := range slices.SortedFunc(maps.Keys(c.byJob), byUse) {
		if id != spared && c.size > mostCached*3/4 {
			c.drop(id)
		}
	}
}

func (e *cachedEnds) kindOf(j *model.Job) int32 {
	kind := changeableOf(j)
	position, known := e.kindAt[kind]
	if !known {
		position = int32(len(e.kinds))
		e.kindAt[kind] = position
		e.kinds = append(e.kinds, kind)
	}
	return position
}

// add returns by how much the size has grown.
func (e *cachedEnds) add(o *model.Outcome) (grown int) {
	one := endOf(o)
	one.kind = e.kindOf(o.Job)
	if !o.Unstarted.Empty() {
		elements := o.Unstarted.Clone()
		if !o.Superseded {
			elements.Subtract(e.current)
			e.current.Merge(elements)
		}
		e.unstarted = append(e.unstarted, unstartedEnd{one, elements})
		return jobSize
	}
	if !o.Superseded {
		if e.current.Has(one.index) {
			return 0
		}
		e.current.Add(one.index)
	}
	isAlone := o.Run.Allocation == nil || len(o.Run.Allocation.Parts) < 2
	placement, known := e.alone[o.Run.Host]
	if !known || !isAlone {
		hosts := hostsOf(&o.Run)
		placement = int32(len(e.placements))
		e.placements = append(e.placements, hosts)
		grown = len(hosts)
	}
	if isAlone {
		e.alone[o.Run.Host] = placement
	}
	one.placement = placement
	e.ofRuns = append(e.ofRuns, one)
	return grown + 1
}
