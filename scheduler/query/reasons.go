package query

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// explainer works out reasons when asked, looking at the hosts once for all jobs that are alike.
type explainer struct {
	Parts
	// These are nil unless reasons are wanted.
	known map[pending.Alike][]pend.Reason
	ahead *pending.AheadCounter
	// effort is in the terms of a budget: jobs and runs visited.
	effort int
}

func (r *Reader) newExplainer(wanted bool) *explainer {
	e := &explainer{Parts: r.core}
	if wanted {
		e.known = map[pending.Alike][]pend.Reason{}
		e.ahead = r.core.Pending.NewAheadCounter()
	}
	return e
}

func (e *explainer) view(j *jobs.Job, only model.IndexSet) JobView {
	view := JobView{JobState: j.State(only), NeverMet: j.NeverMet()}
	e.effort += len(view.Runs) + j.Scatter()
	if j.HasStaged() {
		view.takeStagedForPending()
	}
	if e.ahead != nil {
		view.Awaited = awaitedBy(j, view.Runs)
	}
	if !j.HasVariants() {
		e.explain(&view, j)
		return view
	}
	portions := slices.DeleteFunc(j.Portions(j.LiveAmong(model.IndexSet{})), func(p jobs.Portion) bool {
		return p.Elements.Empty()
	})
	slices.SortFunc(portions, func(a, b jobs.Portion) int { return a.Of.Compare(&b.Of.Entry) })
	for _, p := range portions {
		part := view.partOf(p, only)
		e.explain(&part, p.Of)
		view.Parts = append(view.Parts, part)
	}
	e.effort += j.RunCount() + len(portions)
	return view
}

// viewOfWaiting has only those of a variant's elements that wait, and so costs nothing for the array's runs.
func (e *explainer) viewOfWaiting(v *jobs.Job) JobView {
	free, unmet, held := v.WaitingSets()
	view := JobView{
		JobState: model.JobState{Job: v.Whole(), Pending: free.Clone(), Held: held.Clone(), Unmet: unmet},
		NeverMet: v.NeverMet(),
	}
	view.Pending.Merge(unmet)
	e.effort += v.Scatter()
	e.explain(&view, v)
	return view
}

func (e *explainer) explain(view *JobView, variant *jobs.Job) {
	view.Requirement = variant.Request().Merged
	if e.ahead != nil && variant.HasPending() {
		view.Reasons = e.reasons(variant)
	} else if e.ahead != nil && variant.HasStaged() && view.Pending.Len() > view.Unmet.Len() {
		view.Reasons = []pend.Reason{{Code: pend.IsStaged}}
	}
}

// takeStagedForPending shows such runs as users are to see them.
func (v *JobView) takeStagedForPending() {
	v.Runs = slices.DeleteFunc(v.Runs, func(r model.Run) bool {
		if r.Phase() != model.PhasePending {
			return false
		}
		v.Pending.Add(r.ID.Index)
		if !r.WereStaged {
			v.Retries = append(v.Retries, model.Retry{Index: r.ID.Index, Attempt: r.ID.Attempt - 1, Earlier: r.Earlier})
		}
		return true
	})
	slices.SortFunc(v.Retries, func(a, b model.Retry) int { return cmp.Compare(a.Index, b.Index) })
}

// partOf shares with the whole view what does not have to be narrowed.
func (v *JobView) partOf(p jobs.Portion, only model.IndexSet) JobView {
	own := p.Elements
	part := JobView{
		JobState: model.JobState{
			Job: p.Of.Whole(), Place: p.Of.Position().Place, Notes: v.Notes, Retries: v.Retries,
			Pending: v.Pending.Intersection(own), Held: v.Held.Intersection(own), Unmet: v.Unmet.Intersection(own),
			Met: v.Met.Intersection(own),
		},
		NeverMet: v.NeverMet.Intersection(own), Awaited: v.Awaited,
	}
	for _, r := range p.Runs {
		if r.Phase() != model.PhasePending && (only.Empty() || only.Has(r.ID.Index)) {
			part.Runs = append(part.Runs, r.Run)
		}
	}
	return part
}

func awaitedBy(j *jobs.Job, runs []model.Run) (awaited map[model.Index][]pend.Reason) {
	for i := range runs {
		if run := &runs[i]; run.Paused != model.NotPaused {
			if awaited == nil {
				awaited = map[model.Index][]pend.Reason{}
			}
			awaited[run.ID.Index] = j.Run(run.ID.Index).InCache.Awaits()
		}
	}
	return awaited
}

func (e *explainer) reasons(j *jobs.Job) []pend.Reason {
	if why := firstReason(e.Jobs.OwnReason(j), j.Queue.WhyIdle()); why.Code != "" {
		return []pend.Reason{why}
	}
	shard := j.Shard()
	if shard == nil { // its time has only just come
		return []pend.Reason{{Code: pend.AwaitingTurn}}
	}
	if why := e.Pools.Awaited(&j.Entry); why.Code != "" {
		return []pend.Reason{why}
	}
	if reservation, slots := j.Reservation(); reservation != nil {
		wanted := model.Amount(max(reservation.Wanted(), int(j.Template.MinSlots))) * model.One
		holds := pend.Reason{Code: pend.HoldsSlots, Count: slots, Total: wanted, At: reservation.At}
		return append(e.withPools(e.inTheWay(j, reservation), j), holds)
	}
	if e.known[shard.Alike] == nil {
		e.known[shard.Alike] = e.withPools(e.inTheWay(j, nil), j)
	}
	reasons := slices.Clip(e.known[shard.Alike])
	first := reasons[0]
	if first.Code == pend.Unschedulable || first.Code == pend.NoHosts || first.Personal && len(reasons) == 1 {
		return reasons
	}
	ahead, effort := e.ahead.Reasons(&j.Entry)
	e.effort += effort
	return append(reasons, ahead...)
}

// firstReason chooses between a job's own and its queue's. An array's limit matters only if its queue starts jobs.
func firstReason(own, ofQueue pend.Reason) pend.Reason {
	if ofQueue.Code != "" && (own.Code == "" || own.Code == pend.ArrayAtLimit) {
		return ofQueue
	}
	return own
}

func (e *explainer) inTheWay(j *jobs.Job, own *place.SlotReservation) []pend.Reason {
	const hostsToAJob = 4
	m := j.Shard().Class.Matcher()
	if short := m.Shortages(j.Template); short != nil && !m.Unschedulable() {
		return short
	}
	e.effort += e.Hosts.Len() / hostsToAJob
	if m.Unschedulable() {
		return whyUnschedulable(m)
	}
	if reasons := m.Reasons(j.Template, own); reasons != nil {
		return reasons
	}
	return []pend.Reason{{Code: pend.AwaitingTurn}}
}

// withPools adds why no host is launched, to reasons that another host might overcome.
func (e *explainer) withPools(reasons []pend.Reason, j *jobs.Job) []pend.Reason {
	if reasons[0].Hosts == 0 {
		return reasons
	}
	return slices.Concat(reasons, e.Pools.Stuck(j.Shard()), e.Pools.Full(j.Queue))
}

func whyUnschedulable(m *place.Matcher) []pend.Reason {
	if reasons := m.Reasons(nil, nil); reasons != nil {
		return append([]pend.Reason{{Code: pend.Unschedulable}}, reasons...)
	}
	return []pend.Reason{{Code: pend.NoHosts}}
}

// WhyUnschedulable returns why no known hosts or pools could ever do for a live job, or nil if some could.
func (r *Reader) WhyUnschedulable(id model.VariantID) []pend.Reason {
	j := r.core.Jobs.Variant(id)
	if j == nil {
		return nil
	}
	m := r.core.Cache.Matcher(r.core.Jobs.MatchKey(j))
	defer m.Close()
	if !m.Unschedulable() {
		return nil
	}
	return whyUnschedulable(m)
}

// HostsInTheWay returns the hosts that are counted under one of the reasons of a pending element, or with index 0 of
// a job's foremost ones.
func (r *Reader) HostsInTheWay(id model.JobID, index model.Index, why ReasonKey) []model.HostName {
	j := r.variantAt(id, index)
	if j == nil || j.Shard() == nil {
		return nil
	}
	reservation, _ := j.Reservation()
	return j.Shard().Class.Matcher().HostsWith(j.Template, reservation, why.Code, why.Subject)
}

// variantAt returns that of a live element or, with index 0, the foremost that waits. It may be nil.
func (r *Reader) variantAt(id model.JobID, index model.Index) (chosen *jobs.Job) {
	j := r.core.Jobs.Get(id)
	if j == nil || !j.HasVariants() {
		return j
	} else if index != 0 {
		return j.VariantOf(index)
	}
	for v := range j.Variants {
		if v.Waits() {
			chosen = firstOf(chosen, v)
		}
	}
	return chosen
}

// firstOf returns the variant that is served first. The one may be nil.
func firstOf(one, other *jobs.Job) *jobs.Job {
	if one == nil || other.Compare(&one.Entry) < 0 {
		return other
	}
	return one
}

// DependsOn returns what the dependency of a live job or element names, and the job as it has that. Of more than most
// it leaves some out.
func (r *Reader) DependsOn(id model.JobID, index model.Index, most int) (job model.Job, named []model.Target) {
	j := r.variantAt(id, index)
	if j == nil {
		return job, nil
	}
	var visit func(*model.Condition)
	visit = func(c *model.Condition) {
		for i := 0; i < len(c.Operands) && len(named) < most; i++ {
			visit(&c.Operands[i])
		}
		if c.Connective != model.Leaf {
			return
		}
		test := c.Test
		if test.Paired && index != 0 {
			test.Index = r.core.Jobs.Deps().PartnerOf(id, index, test.Job)
		}
		named = append(named, r.targetsOf(test, most-len(named))...)
	}
	job = j.Copy()
	if job.Dependency != nil && job.Dependency.HasCondition() {
		visit(&job.Dependency.Condition)
	}
	return job, named
}

func (r *Reader) targetsOf(test model.Test, most int) (targets []model.Target) {
	if test.Roster != 0 {
		for _, id := range r.core.Jobs.Deps().JobsOn(test, most) {
			targets = append(targets, model.Target{Job: id})
		}
		return targets
	}
	target := model.Target{Job: test.Job}
	if span := test.Span(); !span.IsAll() {
		target.Elements.AddRange(span.First, span.Last, 1)
	}
	return []model.Target{target}
}
