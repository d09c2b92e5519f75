// Package query describes a cluster: its jobs and why they wait, its queues, hosts and resources, and all of it in
// numbers. It changes nothing, and owns no state.
//
// Only the cluster's owner may call a Reader. What that returns are copies, or never change, so any goroutine may keep
// them. No call looks at more jobs than its budget allows.
package query

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/autoscale"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/internal/resources"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Parts are those of the core that a Reader reads.
type Parts struct {
	Context   *base.Context
	Cache     *place.HostCache
	Queues    *queues.Set
	Hosts     *hosts.Registry
	Pending   *pending.Index
	Jobs      *jobs.Store
	Resources *resources.Catalogue
	Pools     *autoscale.Scaler
}

// Reader answers questions about one cluster.
type Reader struct{ core Parts }

// NewReader is for the Cluster to call.
func NewReader(core Parts) *Reader { return &Reader{core} }

// The parts describe these themselves.
type (
	HostPoolView    = autoscale.PoolView
	MemberView      = autoscale.MemberView
	GroupCounts     = jobs.GroupCounts
	Origin          = hosts.Origin
	HostEvent       = hosts.Event
	HostEvents      = hosts.Events
	Location        = place.Location
	LimitUsage      = place.LimitUsage
	GuaranteeUsage  = place.GuaranteeUsage
	OwnerUsage      = place.OwnerUsage
	ReservationView = place.AdvanceReservation
)

// The kinds of HostEvent.
const (
	HostJoined   = hosts.Joined
	HostLeft     = hosts.Left
	RunFailed    = hosts.FailedRun
	LaunchFailed = hosts.FailedLaunch
)

// QueueView describes a queue.
type QueueView struct {
	model.Queue
	Closed, Inactive bool
	Comment          string
	// OutsideWindow says that it starts no jobs at this time of day.
	OutsideWindow bool
	Slots         model.SlotCounts
	// Waiting counts the elements that are pending or held, and Started those on hosts.
	Waiting, Started int
	// Phases divides those that have started.
	Phases model.PhaseCounts
	// TreeOwner is the queue whose share tree this one uses, perhaps itself. Its name is empty in a first-come queue.
	TreeOwner model.Queue
	Standings []fairshare.Standing
}

// Queues describes all in their order of service.
func (r *Reader) Queues(withStandings bool) []QueueView {
	views := make([]QueueView, 0, len(r.core.Queues.InOrder()))
	reserved := map[*queues.Queue]int{}
	r.core.Pending.EachReservation(func(q *queues.Queue, _ *place.SlotReservation, slots int) { reserved[q] += slots })
	for _, q := range r.core.Queues.InOrder() {
		view := QueueView{
			Queue: q.Queue, Closed: q.IsClosed(), Inactive: q.IsInactive(), OutsideWindow: q.IsOutsideWindow(),
			Comment: q.Comment(),
			Slots:   q.Counts().Slots, Waiting: q.Counts().Waiting + q.Counts().Staged, Started: q.Counts().Runs,
			Phases: q.Counts().Started,
		}
		view.Slots.Reserved = reserved[q]
		if tree := q.Tree(); tree != nil {
			view.TreeOwner = tree.Owner.Queue
			if withStandings {
				view.Standings = tree.Standings(r.core.Context.Now.Std(), r.core.Pending.Demand())
			}
		}
		views = append(views, view)
	}
	return views
}

// TreeSurvey reads the share tree that a queue uses, with the work that its accounts have waiting.
type TreeSurvey struct {
	Queue model.QueueName
	fairshare.Survey
	tree *queues.Tree
	work func(*fairshare.Account) fairshare.Work
}

// SurveyTree takes one on by up to budget accounts.
func (r *Reader) SurveyTree(s *TreeSurvey, budget int) (done bool, _ error) {
	q, err := r.core.Queues.Find(s.Queue)
	if err != nil {
		return false, err
	} else if q.Tree() == nil {
		return false, api.Errorf(api.BadRequest, "%s: The queue has no share tree", s.Queue)
	}
	if q.Tree() != s.tree {
		s.tree = q.Tree()
		s.work = r.core.Pending.Work(s.tree, mostShardLooks)
	}
	demand := r.core.Pending.Demand()
	demand.Work = s.work
	return s.Step(s.tree.Tree, r.core.Context.Now.Std(), demand, budget), nil
}

// CountedGroupDepth is how many levels of job groups JobGroups has.
const CountedGroupDepth = jobs.CountedDepth

// JobGroups counts the elements of up to most groups that have live jobs, in order from a path on.
func (r *Reader) JobGroups(from model.JobGroupPath, most int) []GroupCounts {
	return r.core.Jobs.GroupsFrom(from, most)
}

// Users returns the slots of each user who has live jobs.
func (r *Reader) Users() map[model.UserName]model.SlotCounts {
	all := r.core.Jobs.SlotsByUser()
	r.core.Pending.EachReservation(func(_ *queues.Queue, reservation *place.SlotReservation, slots int) {
		if own, live := all[reservation.User]; live {
			own.Reserved += slots
			all[reservation.User] = own
		}
	})
	return all
}

// HostView describes a host.
type HostView struct {
	model.Host
	Connected bool
	Condition api.HostCondition
	// AwaySince and WhyAway are of one that is not connected.
	AwaySince model.Time
	WhyAway   string
	Closure   *model.Closure
	Health    model.Health
	// Load is nil if it is not known. SchedulingLoad is what thresholds and requirements make of it.
	Load, SchedulingLoad *model.Load
	// NCPUs counts its cores, or what the configuration says.
	NCPUs int32
	// Capacity is the host's slots under the configuration in force.
	Capacity int
	InUse    model.SlotCounts
	// SlotsTaken is its part of HostStats.SlotsTaken.
	SlotsTaken int
	// Type and Model are the configuration's, or else its architecture.
	Type, Model string
	// Resources has its labels and values, as lsf.cluster would write them.
	Resources []string
	model.HostRule
	// UserSlots is its JL/U, or nil.
	UserSlots *model.Amount
	// Reserved is what runs hold of its own resources.
	Reserved map[model.ResourceName]model.Amount
	// GPUHolders has the phase of the run on each GPU that is taken.
	GPUHolders map[int32]model.Phase
	// WhyIdle has a Code if it takes no jobs, though it is open and may have free slots.
	WhyIdle pend.Reason
	// Member is set for a pool's host.
	Member *MemberView
}

// HostsNamed returns the hosts that a word stands for: a host by any form of its name, a host group, or "all".
func (r *Reader) HostsNamed(word model.HostName) (_ []model.HostName, isKnown bool) {
	return r.core.Hosts.Named(word)
}

// NoSuchHost returns the refusal of a word that stands for none. Its hint costs a look at every host.
func (r *Reader) NoSuchHost(word model.HostName) error { return r.core.Hosts.NoSuchHost(word) }

// Host describes one by a name that HostsNamed has returned.
func (r *Reader) Host(name model.HostName) HostView {
	h := r.core.Hosts.Get(name)
	cache := r.core.Cache
	view := HostView{
		Host: h.Info(), Connected: h.IsConnected(), Closure: h.Closure(), Health: h.Health(),
		Load: h.Load, SchedulingLoad: cache.SchedulingLoad(h.Host), NCPUs: h.NCPUs,
		Capacity: int(h.Capacity), InUse: h.InUse(), Type: h.Type, Model: h.Model, Resources: cache.Resources(h.Host),
		HostRule: h.Policy(), Reserved: h.Reserved(), WhyIdle: cache.WhyIdle(h.Host), Member: r.core.Pools.Member(h),
	}
	view.Condition = r.conditionOf(h)
	view.SlotsTaken = slotsTaken(h)
	if !view.Connected {
		view.AwaySince = h.AwaySince()
		view.WhyAway = h.WhyAway()
	}
	view.GPUs = cache.GPUsOf(h.Host)
	if view.GPUs > 0 {
		view.GPUHolders = map[int32]model.Phase{}
		for device, holder := range h.GPUHolders() {
			view.GPUHolders[device] = holder.Run.Phase()
		}
	}
	if slots, limited := cache.LimitOn(h.Host, "JL/U"); limited {
		view.UserSlots = &slots
	}
	return view
}

// Hosts describes all that have joined and not been removed, and all of pools, by name.
func (r *Reader) Hosts() (views []HostView) {
	for h := range r.core.Hosts.All {
		views = append(views, r.Host(h.Name))
	}
	return views
}

// HostPools describes those of the configuration, and then the removed ones that still have hosts.
func (r *Reader) HostPools() []HostPoolView { return r.core.Pools.Pools() }
