package autoscale

import (
	"cmp"

	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Capacity counts hosts and their slots.
type Capacity struct{ Hosts, Slots int }

func (c *Capacity) add(kind *model.InstanceType) {
	c.Hosts++
	c.Slots += int(kind.Slots)
}

// PoolView describes a pool.
type PoolView struct {
	*model.HostPool
	State model.PoolState
	// Desired is Launching, InService and what the pool would launch if it could.
	// Draining takes in what is terminating.
	Desired, Launching, InService, Draining Capacity
	CostPerHour                             float64
	GaveUp                                  bool
}

// Pools describes those of the configuration, and then the removed ones that still have hosts.
func (s *Scaler) Pools() (views []PoolView) {
	for _, p := range s.pools {
		v := PoolView{HostPool: p.HostPool, State: p.state, Desired: p.short, GaveUp: s.rulesOf(p).gaveUp()}
		for _, i := range p.instances.Scan {
			kind := p.typeOf(i)
			v.CostPerHour += kind.PriceIn(i.Spot)
			switch i.State {
			case model.Launching:
				v.Launching.add(kind)
				v.Desired.add(kind)
			case model.InService:
				v.InService.add(kind)
				v.Desired.add(kind)
			default:
				v.Draining.add(kind)
			}
		}
		views = append(views, v)
	}
	return views
}

// MemberView is what a pool's host has beside what every host has.
type MemberView struct {
	Pool model.PoolID
	model.HostIndex
	// Instance is nil if it has no machine.
	Instance *model.Instance
	// Other is nil unless it has two: one that is leaving, and one that replaces that.
	Other *model.Instance
}

// Member returns nil for a host that is in no pool.
func (s *Scaler) Member(h *hosts.Host) *MemberView {
	if h.Pool == nil {
		return nil
	}
	v := &MemberView{Pool: h.Pool.PoolID, HostIndex: h.HostIndex}
	for _, i := range s.onHost[h] {
		if i == cmp.Or(s.current(h), s.onHost[h][0]) {
			v.Instance = new(i.Instance)
		} else {
			v.Other = new(i.Instance)
		}
	}
	return v
}

// Costs returns what the machines of each origin cost an hour, in whatever state.
func (s *Scaler) Costs() map[hosts.Origin]float64 {
	costs := map[hosts.Origin]float64{}
	for _, i := range s.instances.Scan {
		costs[i.origin()] += i.pool.typeOf(i).PriceIn(i.Spot)
	}
	return costs
}

// HasMachine reports whether a pool's host has any, in whatever state.
func (s *Scaler) HasMachine(h *hosts.Host) bool { return len(s.onHost[h]) > 0 }

// Awaited returns the launch that a job waits for, or zero.
func (s *Scaler) Awaited(e *pending.Entry) pend.Reason { return s.verdicts.awaited[e] }

// Stuck returns why no pool can serve a shard's jobs now, if that is so.
func (s *Scaler) Stuck(shard *pending.Shard) []pend.Reason { return s.verdicts.stuck[shard] }

// Full returns those of a queue's pools that can launch nothing more.
func (s *Scaler) Full(q *queues.Queue) []pend.Reason { return s.verdicts.full[q] }
