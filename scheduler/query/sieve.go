package query

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Sieve selects elements by what this package's counts go by, so that each of those can be followed to exactly what it
// has counted. An element must pass each field that is set.
type Sieve struct {
	Phases []model.Phase
	// AsLastKnown takes a run in PhaseUnknown to be in the phase before, as counts of slots do.
	AsLastKnown bool
	// Hosts passes the runs that have a part on one of them.
	Hosts map[model.HostName]bool
	// Indices returns the only ones of a job that pass, or none if all may.
	Indices func(*model.Job) model.IndexSet
	// Ready passes the pending elements that wait for nothing but room, and Reaches those that may draw on it.
	Ready   bool
	Reaches Location
	// Reason passes the elements that Stats.Waiting counts under it.
	Reason  ReasonKey
	Ahead   Ahead
	Account Account
	Holding Holding
	// OnlyFinished passes no live element.
	OnlyFinished bool
	// WithElements asks for Found.Elements.
	WithElements bool
}

// Ahead stands for the elements that one of the reasons of a pending element counts as ahead of it. With Index 0 those
// are the reasons of a job's foremost elements.
type Ahead struct {
	Job   model.JobID
	Index model.Index
	Why   pend.Code
}

// Account names one in the share tree that a queue uses. With no Path it is the whole tree.
type Account struct {
	Queue model.QueueName
	Path  []string
}

// Holding is one kind of thing that jobs have.
type Holding struct {
	// Shared is a resource that hosts share, at one location or with no Hosts at any.
	Shared Location
	// Limit is one consumer's allowance, if it has a Limit.
	Limit LimitUsage
	// Guarantee names a pool of slots or of a resource, and Owner the class whose use of it is meant.
	Guarantee string
	Owner     model.ServiceClassName
	// IdleSlots are those that a pending job has reserved.
	IdleSlots bool
}

// MayPass reports whether an element in that phase could.
func (s *Sieve) MayPass(phase model.Phase) bool {
	onlyWaiting := s.Ready || s.Reason.Code != "" || s.Ahead.Why != "" || s.Holding.IdleSlots
	switch {
	case len(s.Phases) > 0 && !slices.Contains(s.Phases, phase):
		return false
	case phase >= model.PhaseDone:
		return !onlyWaiting && s.Holding == Holding{} && s.Account.Queue == ""
	case phase >= model.PhaseRunning:
		return !s.OnlyFinished && !onlyWaiting
	}
	return !s.OnlyFinished && s.Hosts == nil && (s.Holding == Holding{} || s.Holding.IdleSlots)
}

// MayPassFinished is MayPass for either finished phase.
func (s *Sieve) MayPassFinished() bool {
	return s.MayPass(model.PhaseDone) || s.MayPass(model.PhaseExited)
}

// Found is those of a job's elements that have passed a Sieve.
type Found struct {
	Counts   model.PhaseCounts
	Elements [len(model.PhaseCounts{})]model.IndexSet
	// Slots are those that the live ones have or ask for, on the Sieve's hosts. Held is of its Holding.
	Slots int
	Held  model.Amount
}

// IsEmpty reports whether none has.
func (f *Found) IsEmpty() bool { return f.Counts == model.PhaseCounts{} }

// sifter is a query with its names looked up.
type sifter struct {
	*explainer
	*SummaryQuery
	mayPass  [len(model.PhaseCounts{})]bool
	account  *fairshare.Account
	counters []*place.Counter
	reserved map[*pending.Entry]int
	reach    reach
	line     pending.Line

	// These are of the job in hand. Of its variants, only those that match the JobQuery are there.
	scratch  model.Job
	variants map[*jobs.Job]bool
	indices  model.IndexSet
}

func (r *Reader) newSifter(q *SummaryQuery) *sifter {
	cache := r.core.Cache
	s := &sifter{
		explainer: r.newExplainer(q.Explain), SummaryQuery: q, reach: reach{cache: cache, hosts: r.core.Hosts.Len()},
		variants: map[*jobs.Job]bool{},
	}
	for phase := range s.mayPass {
		s.mayPass[phase] = q.MayPass(model.Phase(phase))
	}
	if queue := r.core.Queues.Get(q.Account.Queue); queue != nil && queue.Tree() != nil {
		s.account = queue.Tree().At(q.Account.Path)
	}
	if q.Reason.Code != "" && q.keys == nil {
		q.keys = maps.Collect(r.shardKeys)
		s.effort += len(q.keys)
	}
	if j := r.variantAt(q.Ahead.Job, q.Ahead.Index); j != nil && j.Shard() != nil {
		s.line = r.core.Pending.LineAhead(&j.Entry, q.Ahead.Why)
	}
	switch h := q.Holding; {
	case h.IdleSlots:
		s.reserved = r.core.Pending.ReservedSlots()
	case h.Limit.Limit != nil:
		s.counters = cache.CountersOfLimit(h.Limit)
	case h.Guarantee != "":
		s.counters = cache.CountersOfOwner(h.Guarantee, h.Owner)
	default:
		s.counters = cache.CountersAt(h.Shared)
	}
	return s
}

// takeUp makes a job the one in hand, and reports whether any of its variants matches.
func (s *sifter) takeUp(j *jobs.Job) bool {
	clear(s.variants)
	for v := range j.Variants {
		s.effort++
		s.scratch = v.Copy()
		if v.IsEmpty() || !s.matchesVariant(v, &s.scratch) {
			continue
		}
		s.variants[v] = true
		if s.Indices != nil {
			s.indices = s.Indices(&s.scratch)
		}
	}
	return len(s.variants) > 0
}

func (s *sifter) mayPassRunsOf(j *jobs.Job) bool {
	return j.RunCount() > 0 && slices.Contains(s.mayPass[model.PhaseRunning:model.PhaseDone], true) ||
		j.HasStaged() && s.passesStaged()
}

func (s *sifter) passesStaged() bool {
	return s.mayPass[model.PhasePending] && !s.Ready && s.Ahead.Why == "" &&
		(s.Reason.Code == "" || s.Reason.Code == pend.IsStaged)
}

func (s *sifter) siftWaiting(v *jobs.Job, found *Found) {
	switch {
	case !v.Waits(), !s.mayPass[model.PhasePending] && !s.mayPass[model.PhaseHeld]:
		return
	case s.Account.Queue != "" && !v.Account().IsWithin(s.account), s.Holding.IdleSlots && s.reserved[&v.Entry] == 0:
		return
	case s.Ahead.Why != "" && !s.line.Has(&v.Entry):
		return
	case s.Reaches.Hosts != "" && s.Cache.IsSplit(s.Reaches.Resource) && !s.reach.has(v.Request().Request, s.Reaches):
		return
	}
	passes := func(why pend.Code) bool { return s.Reason.Code == "" || s.Reason == ReasonKey{Code: why} }
	free, unmet, held := v.WaitingSets()
	if (!s.Ready || v.Shard() != nil) && (s.Reason.Code == "" || s.Reason == s.keyOf(v)) {
		s.addWaiting(v, model.PhasePending, free, found)
		found.Held += model.Amount(s.reserved[&v.Entry]) * model.One
	}
	if s.Ready || s.Ahead.Why != "" || s.Holding.IdleSlots {
		return
	}
	if passes(pend.AwaitsDependency) {
		s.addWaiting(v, model.PhasePending, unmet, found)
	}
	if passes(pend.IsHeld) {
		s.addWaiting(v, model.PhaseHeld, held, found)
	}
}

// keyOf is for those of a variant's elements that are neither held nor waiting for their dependency.
func (s *sifter) keyOf(v *jobs.Job) ReasonKey {
	if v.Shard() == nil {
		return outsideKey(v.Queue, v.WhyOutside())
	}
	return cmp.Or(s.keys[v.Shard()], ReasonKey{Code: pend.NotLookedAt})
}

func (s *sifter) addWaiting(v *jobs.Job, phase model.Phase, elements model.IndexSet, found *Found) {
	if !s.mayPass[phase] {
		return
	}
	if !s.indices.Empty() {
		elements = elements.Intersection(s.indices)
	}
	found.Counts[phase] += elements.Len()
	found.Slots += elements.Len() * int(v.Template.MinSlots)
	if s.WithElements {
		found.Elements[phase].Merge(elements)
	}
}

func (s *sifter) siftRun(r *jobs.Run, found *Found) {
	phase := r.Phase()
	if s.AsLastKnown {
		phase = r.LastKnownPhase()
	}
	if !s.mayPass[phase] || !s.variants[r.Job] || !s.indices.Empty() && !s.indices.Has(r.ID.Index) {
		return
	}
	slots := s.slotsOf(r)
	held := r.InCache.HeldOf(s.counters)
	switch {
	case phase == model.PhasePending && !s.passesStaged(), slots == 0, held == 0 && s.Holding != Holding{}:
		return
	case s.Account.Queue != "" && !s.Jobs.AccountOf(r).IsWithin(s.account):
		return
	}
	found.Counts[r.Phase()]++
	found.Slots += slots
	found.Held += held
	if s.WithElements {
		found.Elements[r.Phase()].Add(r.ID.Index)
	}
}

// slotsOf counts those that a run has on the wanted hosts.
func (s *sifter) slotsOf(r *jobs.Run) (slots int) {
	if s.Sieve.Hosts == nil {
		return int(r.Slots)
	}
	for h, there := range r.InCache.Hosts {
		if s.Sieve.Hosts[h.Name] {
			slots += int(there)
		}
	}
	return slots
}
