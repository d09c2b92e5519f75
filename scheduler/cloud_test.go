package scheduler_test

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// cloud is the provider of all a world's pools, and the agents on its machines.
type cloud struct {
	*world
	machines map[model.InstanceID]model.Instance
	// stock bounds the machines of a market. One that is not in it has any number.
	stock map[model.Market]int
	// launched has every machine that there has been.
	launched []model.Instance
	// While it is mute it answers nothing, and while it is slow no machine boots.
	mute, slow bool
	// failing tells, by its PollEvery, a provider whose calls all fail.
	failing time.Duration
	// freeMemory, if set, is all that its machines find free.
	freeMemory model.Bytes
}

func newCloud(w *world) *cloud {
	return &cloud{world: w, machines: map[model.InstanceID]model.Instance{}, stock: map[model.Market]int{}}
}

// settle lets the core plan, and does what it asks, until it asks no more. That takes it a few seconds.
func (c *cloud) settle() {
	const longest = 1000
	for quiet, seconds := 0, 0; quiet < 2; quiet, seconds = quiet+1, seconds+1 {
		if seconds > longest {
			c.t.Fatalf("the pools do not settle: %+v", c.core.Pools().Instances())
		}
		for c.jump(time.Second); c.core.Schedule(math.MaxInt); {
			continue
		}
		if c.core.Untaken() > 0 {
			quiet = -1
		}
		c.commit()
		c.serve()
		c.boot()
	}
}

func (c *cloud) serve() {
	for _, key := range sortedKeys(c.core.Pools().Providers()) {
		if c.mute {
			return
		}
		if c.core.Pools().Providers()[key].PollEvery == c.failing {
			c.core.Pools().ProviderFailed(key, "it is down")
			continue
		}
		batches := map[model.InstanceID][]model.LaunchResult{}
		var gone []model.InstanceID
		for _, i := range c.core.Pools().Operations(key) {
			if i.Batch != 0 {
				batches[i.Batch] = append(batches[i.Batch], c.launch(i))
			} else {
				c.destroy(i.ID)
				gone = append(gone, i.ID)
			}
		}
		for _, batch := range sortedKeys(batches) {
			c.core.Pools().Launched(batches[batch])
		}
		c.core.Pools().Terminated(gone)
		listed := map[model.InstanceID]model.Time{}
		for id := range c.machines {
			listed[id] = 0
		}
		for _, id := range sortedKeys(c.core.Pools().Listed(key, listed)) {
			c.destroy(id)
		}
	}
}

func (c *cloud) launch(i model.Instance) model.LaunchResult {
	others := 0
	for _, m := range c.machines {
		if m.ID != i.ID && m.Market() == i.Market() {
			others++
		}
	}
	if most, bounded := c.stock[i.Market()]; bounded && others >= most {
		return model.LaunchResult{ID: i.ID, Error: "sold out", NoCapacity: true}
	} else if _, exists := c.machines[i.ID]; !exists {
		c.machines[i.ID] = i
		c.launched = append(c.launched, i)
	}
	return model.LaunchResult{ID: i.ID, Machine: "m"}
}

func (c *cloud) agentOf(i model.Instance) *fakeHost {
	if h := c.hosts[i.Host()]; h != nil && h.info.Journal == model.JournalID(i.ID.String()) {
		return h
	}
	return nil
}

func (c *cloud) destroy(id model.InstanceID) {
	if i, exists := c.machines[id]; exists && c.agentOf(i) != nil {
		c.leave(i.Host())
		delete(c.hosts, i.Host())
	}
	delete(c.machines, id)
}

// boot has each machine without an agent try to join.
func (c *cloud) boot() {
	for _, id := range slices.Sorted(maps.Keys(c.machines)) {
		i := c.machines[id]
		if c.slow || c.agentOf(i) != nil {
			continue
		} else if _, err := c.core.Enrol(i.LaunchCredential(), i.Host(), model.Serial("own-"+id.String())); err != nil {
			continue
		}
		must(0, c.join(model.Host{Name: i.Host(), Slots: 99, Journal: model.JournalID(id.String())}))
		c.hosts[i.Host()].pooled = true
		if c.freeMemory != 0 {
			c.core.Observe(i.Host(), &model.Load{FreeMemory: c.freeMemory}, nil)
		}
	}
}

// rejoin is for after a restart of the master.
func (c *cloud) rejoin() {
	for _, name := range sortedKeys(c.hosts) {
		_ = c.join(c.hosts[name].info) // one that is terminating is refused
	}
}
