// Package autoscale owns the pools and their instances, and decides what they launch and retire.
//
// Each name that a pool has room for is a host like any other, launched or not. That follows from the configuration,
// and is not logged. Every change to a host's instances ends in describe, which tells package hosts. Nothing else in
// the core knows of instances.
//
// An instance is logged, launched, joins, and in the end is terminated. The caller of the core has providers do what
// the instances' states ask for, once those are durable, and tells the Scaler what came of it. An instance's runs go
// back to waiting only on its agent's word, or when its provider says that it is gone, or as on any silent host.
package autoscale

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/internal/resources"
	"github.com/scoria-sched/scoria/scheduler/internal/runs"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Parts are the others that the Scaler reads and calls.
type Parts struct {
	Cache     *place.HostCache
	Keyring   *auth.Keyring
	Hosts     *hosts.Registry
	Queues    *queues.Set
	Pending   *pending.Index
	Jobs      *jobs.Store
	Runs      *runs.Manager
	Resources *resources.Catalogue
}

// Scaler is all pools.
type Scaler struct {
	*base.Context
	core Parts

	// pools are in the order of the configuration, and then those that it no longer has.
	pools     []*pool
	instances btree.Map[model.InstanceID, *instance]
	// onHost has a host's instances, the oldest first: one, and perhaps its replacement.
	onHost map[*hosts.Host][]*instance
	lastID model.InstanceID

	// The rest is not durable.
	awakeSince, plannedAt, planAt model.Time
	// news counts what it has been told that is no event. seen is what changes gave when a plan was last asked for.
	news, seen uint64
	verdicts   verdicts
	// Until those times, a type is not tried for a class: a host of it has stood idle beside the class until retired.
	typeBackoffs  map[classOnType]model.Time
	shardBackoffs map[*pending.Shard]shardBackoff
}

// verdicts are what the last plan has found of the waiting jobs.
type verdicts struct {
	// awaited has the jobs whose hosts are on their way, and stuck those that no pool can serve now.
	awaited map[*pending.Entry]pend.Reason
	stuck   map[*pending.Shard][]pend.Reason
	// full has why each queue's pools can launch nothing more, if they cannot.
	full map[*queues.Queue][]pend.Reason
}

// shardBackoff leaves a shard out of plans for a while, perhaps for a reason that its jobs should be told.
type shardBackoff struct {
	until   model.Time
	reasons []pend.Reason
}

type classOnType struct {
	class *pending.Class
	kind  *model.InstanceType
}

type pool struct {
	*model.HostPool
	state     model.PoolState
	instances btree.Map[model.InstanceID, *instance]
	// members are the hosts that it has room for, in the order of HostIndices.
	members []*hosts.Host
	// short is what it would have launched in the last plan, if it could.
	short Capacity
	// unansweredAt is when its provider last failed to answer.
	unansweredAt model.Time
	// bootTime is how long its latest machine took to join.
	bootTime time.Duration
}

type instance struct {
	model.Instance
	pool        *pool
	host        *hosts.Host
	providerKey model.ProviderKey
}

func (i *instance) origin() hosts.Origin {
	return hosts.Origin{Pool: i.Pool, Type: i.Type.Name, Zone: i.Zone}
}

// NewScaler returns one with no pools.
func NewScaler(ctx *base.Context, core Parts) *Scaler {
	s := &Scaler{Context: ctx, core: core, onHost: map[*hosts.Host][]*instance{}}
	s.Configure()
	return s
}

func (s *Scaler) rulesOf(p *pool) rules {
	return rules{HostPool: p.HostPool, State: p.state, Now: s.Now}
}

func findPool(pools []*pool, id model.PoolID) *pool {
	if i := slices.IndexFunc(pools, func(p *pool) bool { return p.PoolID == id }); i >= 0 {
		return pools[i]
	}
	return nil
}

// current returns the instance that has the host's name or is the next to, or nil.
func (s *Scaler) current(h *hosts.Host) *instance {
	for _, i := range s.onHost[h] {
		if i.Serial != "" || i.State != model.Terminating {
			return i
		}
	}
	return nil
}

// isVacant reports whether a machine may be launched under the host's name.
func (s *Scaler) isVacant(h *hosts.Host) bool {
	has := s.onHost[h]
	return len(has) == 0 || len(has) == 1 && has[0].IsLeaving()
}

// Configure brings pools and their hosts into line with a new configuration, which the cache has followed.
func (s *Scaler) Configure() {
	earlier := s.pools
	s.pools = nil
	s.verdicts = verdicts{}
	s.typeBackoffs = map[classOnType]model.Time{}
	s.shardBackoffs = map[*pending.Shard]shardBackoff{}
	for i := range s.Config.HostPools {
		config := &s.Config.HostPools[i]
		p := cmp.Or(findPool(earlier, config.PoolID), new(pool))
		p.HostPool = config
		p.state.Pool = config.PoolID
		p.state.Removed = nil
		s.pools = append(s.pools, p)
	}
	var formerMembers []*hosts.Host
	for _, p := range earlier {
		formerMembers = append(formerMembers, p.members...)
		p.members = nil
		if findPool(s.pools, p.PoolID) == nil {
			p.state.Removed = p.HostPool
			s.pools = append(s.pools, p)
		}
	}
	for _, p := range s.pools {
		for index := range p.HostIndices() {
			if p.state.Removed == nil {
				p.members = append(p.members, s.describe(p, index))
			}
		}
		for _, i := range p.instances.Scan {
			s.describe(p, i.HostIndex)
		}
	}
	for _, h := range formerMembers {
		s.dropIfSpare(h)
	}
	s.dropSparePools()
}

// describe tells the other parts what a pool's host now is, and returns it.
func (s *Scaler) describe(p *pool, index model.HostIndex) *hosts.Host {
	h := s.core.Hosts.Ensure(p.HostAt(index))
	m := place.Membership{Pool: p.HostPool, HostIndex: index, Kind: p.nominalType(index), Leaving: !p.hasRoomFor(index)}
	i := s.current(h)
	if i == nil {
		s.core.Hosts.Enlist(h, m, m.Machine(), hosts.Machine{Down: pend.HostIsNotLaunched})
		return h
	}
	m.Kind = p.typeOf(i)
	info := m.Machine()
	if i.Joined {
		info = m.Fit(h.Info())
	}
	machine := hosts.Machine{Origin: i.origin(), Joined: i.Joined, Leaving: i.IsLeaving(), Reclaimed: i.ReclaimAt != 0}
	if i.State == model.Launching {
		machine.Down = pend.HostIsLaunching
	} else if i.State != model.InService || m.Leaving {
		machine.Down = pend.HostIsDraining
	}
	s.core.Hosts.Enlist(h, m, info, machine)
	return h
}

func (p *pool) hasRoomFor(index model.HostIndex) bool { return p.state.Removed == nil && p.Has(index) }

func (p *pool) nominalType(index model.HostIndex) *model.InstanceType {
	if index.Static {
		return &p.Types[0]
	}
	return new(slices.MaxFunc(p.Types, func(a, b model.InstanceType) int {
		return cmp.Or(cmp.Compare(a.Slots, b.Slots), cmp.Compare(a.Memory, b.Memory))
	}))
}

// typeOf follows a correction of the type's row.
func (p *pool) typeOf(i *instance) *model.InstanceType {
	if at := slices.IndexFunc(p.Types, func(t model.InstanceType) bool { return t.Name == i.Type.Name }); at >= 0 {
		return &p.Types[at]
	}
	return new(i.Type)
}

// dropIfSpare forgets a pool's host that the pool has neither room nor a machine for.
func (s *Scaler) dropIfSpare(h *hosts.Host) {
	switch {
	case len(s.onHost[h]) > 0 || findPool(s.pools, h.Pool.PoolID).hasRoomFor(h.HostIndex):
	case h.HasRuns(): // it had joined by itself, before a pool came to have its name
		s.core.Hosts.Enlist(h, place.Membership{}, h.Info(), hosts.Machine{})
	default:
		s.core.Hosts.Forget(h)
	}
}

func (s *Scaler) dropSparePools() {
	s.pools = slices.DeleteFunc(s.pools, func(p *pool) bool { return p.state.Removed != nil && p.instances.Len() == 0 })
}

func (s *Scaler) setState(p *pool, state model.PoolState) {
	if !reflect.DeepEqual(state, p.state) {
		s.Record(model.PoolSet{State: state})
	}
}

// ApplyPoolState applies a PoolSet.
func (s *Scaler) ApplyPoolState(state model.PoolState) error {
	p := findPool(s.pools, state.Pool)
	if p == nil && state.Removed == nil {
		return fmt.Errorf("there is no pool %v", state.Pool)
	}
	if p == nil {
		p = &pool{HostPool: state.Removed}
		s.pools = append(s.pools, p)
	}
	p.state = state
	return nil
}

// ApplyInstance applies an InstanceSet.
func (s *Scaler) ApplyInstance(state model.Instance) error {
	p := findPool(s.pools, state.Pool)
	if p == nil {
		return fmt.Errorf("there is no pool %v", state.Pool)
	}
	i, known := s.instances.Get(state.ID)
	if !known {
		i = &instance{pool: p, host: s.describe(p, state.HostIndex), providerKey: state.Provider.Key()}
		s.onHost[i.host] = append(s.onHost[i.host], i)
		s.lastID = max(s.lastID, state.ID)
		s.instances.Set(state.ID, i)
		p.instances.Set(state.ID, i)
	}
	i.Instance = state
	s.describe(p, state.HostIndex)
	return nil
}

// ApplyInstanceEnd applies an InstanceEnded.
func (s *Scaler) ApplyInstanceEnd(id model.InstanceID) error {
	i, known := s.instances.Delete(id)
	if !known || i.Joined && i.host.HasRuns() {
		return fmt.Errorf("instance %v is not known, or has runs", id)
	}
	h := i.host
	if i.Joined {
		s.core.Hosts.Reset(h)
	}
	i.pool.instances.Delete(id)
	s.onHost[h] = slices.DeleteFunc(s.onHost[h], func(other *instance) bool { return other == i })
	if len(s.onHost[h]) == 0 {
		delete(s.onHost, h)
	}
	s.dropIfSpare(s.describe(i.pool, i.HostIndex))
	s.dropSparePools()
	return nil
}

// Checkpoint adds the events that rebuild the Scaler.
func (s *Scaler) Checkpoint(add func(model.Event)) {
	for _, p := range s.pools {
		add(model.PoolSet{State: p.state})
	}
	for _, i := range s.instances.Scan {
		add(model.InstanceSet{Instance: i.Instance})
	}
}
