package autoscale

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

const (
	// planEvery spaces out plans, each of which looks at all instances and at the work that new ones could take.
	planEvery = 500 * time.Millisecond
	// shardsPerPause more of those wait make the pause between plans longer by as much again.
	shardsPerPause = 5000
	// backoffFactor times its IDLE_TIME, a pool leaves alone the jobs for which it has launched hosts in vain.
	backoffFactor = 6
	// maxBatch bounds the hosts of one launch.
	maxBatch = 500
)

// plan is one decision on what the pools launch and retire.
type plan struct {
	*Scaler
	byPool []*poolPlan
	// next is when the passing of time alone calls for another.
	next model.Time
}

// poolPlan is one pool's part of a plan.
type poolPlan struct {
	*pool
	rules rules
	// The slots are of the instances that are not leaving, and of the launches.
	slots, staticSlots, onDemandSlots int
	// vacant are the dynamic hosts that may be launched.
	vacant []*hosts.Host
	// idle are the hosts in service that have no runs, no job that collects them, and no job of the plan's.
	idle []*hosts.Host
	// Of those, failing has the classes that each should fit and does not, and wanting the
	// shards that would use it if others could be launched. Displaced ones are to make way for another type.
	failing   map[*hosts.Host][]*pending.Class
	wanting   map[*hosts.Host]*pending.Shard
	displaced []*hosts.Host
	// stalled says that its provider has left a launch unanswered for some time.
	stalled  bool
	launches []launch
}

type launch struct {
	host  *hosts.Host
	offer offer
}

// Wake is for a new master whose hosts are able to join. Until then, pools launch and retire nothing.
func (s *Scaler) Wake() {
	s.awakeSince = s.Now
	s.news++
}

// Deadline returns when Plan next has something to do, or zero.
func (s *Scaler) Deadline() model.Time { return s.planAt }

// changes grows with anything that may call for another plan.
func (s *Scaler) changes() uint64 {
	return s.news + s.Recorded + s.core.Pending.Changes() + s.core.Hosts.Timeouts()
}

// Plan makes one if it is due, and reports whether that has changed anything.
func (s *Scaler) Plan() (changed bool) {
	if len(s.pools) == 0 || s.awakeSince == 0 {
		return false
	}
	if s.seen != s.changes() {
		s.seen = s.changes()
		pause := planEvery * time.Duration(1+s.core.Pending.ShardCount()/shardsPerPause)
		s.planAt = s.planAt.OrSooner(max(s.Now, s.plannedAt.Add(pause)))
	}
	if s.planAt == 0 || s.planAt > s.Now {
		return false
	}
	p := &plan{Scaler: s}
	for _, pool := range s.pools {
		p.tend(pool)
		p.byPool = append(p.byPool, p.newPoolPlan(pool))
	}
	for _, pp := range p.byPool {
		p.launchStatic(pp)
	}
	// Hosts that have yet to return to a new master may well have room.
	if !s.core.Cache.InReconnectGrace() {
		p.launchForJobs()
		for _, pp := range p.byPool {
			p.retireIdle(pp)
		}
	}
	for _, pp := range p.byPool {
		p.recordLaunches(pp)
	}
	s.plannedAt, s.planAt = s.Now, p.next
	return s.seen != s.changes()
}

// isPast reports whether a time has come, and otherwise asks for a plan then.
func (p *plan) isPast(t model.Time) bool {
	if t > p.Now {
		p.next = p.next.OrSooner(t)
	}
	return t <= p.Now
}

// tend drains and terminates the instances that should go, whatever work there is.
func (p *plan) tend(pool *pool) {
	instances := pool.instances.Values()
	states := make([]*model.Instance, len(instances))
	for at, i := range instances {
		states[at] = &i.Instance
	}
	unwanted := p.rulesOf(pool).unwanted(states)
	for _, i := range instances {
		h := i.host
		cause := unwanted[i.ID]
		// An administrator who has closed a host may be at work on it.
		watched := i.Joined && h.Closure() == nil && h.Maintenance() == ""
		switch busy := i.Joined && h.HasRuns(); {
		case i.State == model.Terminating:
		case i.ReclaimAt != 0:
			if !busy || p.isPast(i.ReclaimAt) {
				p.terminate(i, model.Reclaimed)
			}
		case cause != "" && (!busy || pool.Terminate):
			p.terminate(i, cause)
		case watched && h.HasTimedOut():
			p.terminate(i, model.Silent)
		case cause != "":
			p.drain(i, cause)
		case !i.Joined:
			if p.current(h) == i && p.isPast(max(i.Since, p.awakeSince).Add(pool.BootTimeout)) {
				p.blameMarket(i, fmt.Sprintf("has not joined within BOOT_TIMEOUT (%v)", pool.BootTimeout))
				p.terminate(i, model.NeverJoined)
			}
		case watched && h.Health().Fault != "" && busy:
			p.drain(i, model.Unhealthy)
		case watched && h.Health().Fault != "":
			p.blameMarket(i, "cannot start jobs: "+h.Health().Fault)
			p.terminate(i, model.Unhealthy)
		case i.State == model.Draining:
			p.moveTo(i, model.InService, "")
		}
	}
}

func (p *plan) newPoolPlan(pool *pool) *poolPlan {
	pp := &poolPlan{
		pool: pool, rules: p.rulesOf(pool),
		failing: map[*hosts.Host][]*pending.Class{}, wanting: map[*hosts.Host]*pending.Shard{},
	}
	pool.short = Capacity{}
	for _, i := range pool.instances.Scan {
		if !i.IsLeaving() {
			pp.count(i.host, pool.typeOf(i), i.Spot)
		}
		if i.Batch != 0 && pool.unansweredAt >= i.Since && p.isPast(i.Since.Add(2*i.Provider.PollEvery)) {
			pp.stalled = true
		}
		if i.State == model.InService && !i.host.HasRuns() && !i.host.IsCollected() {
			pp.idle = append(pp.idle, i.host)
		}
	}
	for _, h := range pool.members {
		if !h.Static && p.isVacant(h) && h.Closure() == nil {
			pp.vacant = append(pp.vacant, h)
		}
	}
	// A replacement is of use sooner under a name that is free.
	slices.SortStableFunc(pp.vacant, func(a, b *hosts.Host) int {
		return cmp.Compare(len(p.onHost[a]), len(p.onHost[b]))
	})
	return pp
}

func (pp *poolPlan) count(h *hosts.Host, kind *model.InstanceType, spot bool) {
	slots := int(kind.Slots)
	pp.slots += slots
	if h.Static {
		pp.staticSlots += slots
	}
	if !spot {
		pp.onDemandSlots += slots
	}
}

// add launches a machine or, if its market is closed, notes the lack.
func (pp *poolPlan) add(h *hosts.Host, o offer) {
	pp.count(h, o.Type, o.Spot)
	if o.Open {
		pp.launches = append(pp.launches, launch{h, o})
	} else {
		pp.short.add(o.Type)
	}
}

// room is for dynamic hosts, and leaves to the static ones what they lack.
func (pp *poolPlan) room() int {
	return place.Room(pp.HostPool, pp.slots+max(0, pp.MinSlots-pp.staticSlots))
}

func (pp *poolPlan) isFull() bool {
	fits := func(t model.InstanceType) bool { return int(t.Slots) <= pp.room() }
	return len(pp.vacant) == 0 || !slices.ContainsFunc(pp.Types, fits)
}

func (p *plan) launchStatic(pp *poolPlan) {
	for _, h := range pp.members {
		if !h.Static || !p.isVacant(h) {
			continue
		}
		o, needed := pp.rules.nextStatic(pp.staticSlots, pp.onDemandSlots)
		if !needed {
			return
		}
		pp.add(h, o)
	}
}

func (p *plan) retireIdle(pp *poolPlan) {
	for _, h := range pp.displaced {
		p.terminate(p.current(h), model.Idle)
	}
	until := p.Now.Add(backoffFactor * pp.IdleTime)
	for _, h := range slices.Backward(pp.idle) {
		if h.Static || !p.isPast(max(h.BusyAt(), p.current(h).Since, p.awakeSince).Add(pp.IdleTime)) {
			continue
		}
		for _, class := range pp.failing[h] {
			p.typeBackoffs[classOnType{class, h.Kind}] = until
		}
		if shard := pp.wanting[h]; shard != nil {
			why := pend.Reason{Code: pend.PoolCannotLaunch, Subject: pp.Name, Detail: pp.state.Error, At: until}
			p.shardBackoffs[shard] = shardBackoff{until, []pend.Reason{why}}
		}
		p.terminate(p.current(h), model.Idle)
	}
}

// recordLaunches logs a pool's, in batches that each are of one market.
func (p *plan) recordLaunches(pp *poolPlan) {
	type batch struct {
		first model.InstanceID
		size  int
	}
	batches := map[model.Market]batch{}
	for _, l := range pp.launches {
		id := max(p.lastID+1, model.InstanceID(p.Now))
		b := batches[l.offer.Market]
		if b.size%maxBatch == 0 {
			b.first = id
		}
		batches[l.offer.Market] = batch{b.first, b.size + 1}
		p.Record(model.InstanceSet{Instance: model.Instance{
			ID: id, Pool: pp.PoolID, HostIndex: l.host.HostIndex, Provider: pp.Provider,
			Type: *l.offer.Type, Zone: l.offer.Zone, Spot: l.offer.Spot,
			Batch: b.first, State: model.Launching, Since: p.Now,
		}})
	}
	asking := slices.ContainsFunc(pp.instances.Values(), func(i *instance) bool { return i.Batch != 0 })
	if state := pp.state; pp.short.Hosts == 0 && !asking && !p.core.Cache.InReconnectGrace() {
		state.ShortSince = 0
		p.setState(pp.pool, state)
	}
	p.next = p.next.OrSooner(p.rulesOf(pp.pool).nextChange())
}
