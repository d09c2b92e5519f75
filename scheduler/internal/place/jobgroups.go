package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// groupLimit is a job group's limit: a rule that bears on the jobs in and below the group, whoever's they are.
type groupLimit struct {
	rule
	// sets has, for the rules of the configuration that bear on a job, those and the rules of its groups.
	// They are as of a shape of the groupLimits.
	sets      map[*ruleSet]*ruleSet
	setsShape uint64
}

// groupLimits outlast configurations.
type groupLimits struct {
	byPath map[model.JobGroupPath]*groupLimit
	// shape counts the times that a limit has come or gone, or the configuration has changed.
	shape uint64
}

// LimitGroup gives a job group a limit, or changes it. Runs count towards a new one from their next Hold or Recount.
func (hc *HostCache) LimitGroup(path model.JobGroupPath, most int32) {
	all := &hc.groupLimits
	l := all.byPath[path]
	if l == nil {
		l = &groupLimit{rule: rule{Limit: &model.Limit{Name: string(path)}, jobGroup: path}}
		l.Resource = model.Jobs
		l.Amount = unbounded
		all.byPath[path] = l
		all.shape++
	}
	hc.setAmount(&l.rule, model.Amount(most)*model.One)
}

// UnlimitGroup takes away a job group's limit, if it has one.
func (hc *HostCache) UnlimitGroup(path model.JobGroupPath) {
	all := &hc.groupLimits
	if l := all.byPath[path]; l != nil {
		hc.setAmount(&l.rule, unbounded) // for the jobs that are still matched by it
		delete(all.byPath, path)
		all.shape++
	}
}

func (hc *HostCache) setAmount(r *rule, amount model.Amount) {
	was := r.Amount
	r.Amount = amount
	hc.moved(hc.limitCounter(r, consumer{}, nil), amount > was)
	if (was == 0) != (amount == 0) {
		hc.reshape() // whether its jobs could ever fit has changed
	}
}

// Recount counts a run anew towards the limits that bear on it.
func (hc *HostCache) Recount(alloc *Allocation) {
	hc.Release(alloc)
	hc.Hold(alloc)
}

// nearest returns the limit of a group, or else of the first above it that has one, or nil.
func (all *groupLimits) nearest(path model.JobGroupPath) *groupLimit {
	for ; path != "" && len(all.byPath) > 0; path = path.Parent() {
		if l := all.byPath[path]; l != nil {
			return l
		}
	}
	return nil
}

// addTo returns a set of rules with those of a job's groups.
func (all *groupLimits) addTo(set *ruleSet, path model.JobGroupPath) *ruleSet {
	l := all.nearest(path)
	if l == nil {
		return set
	}
	wider := l.sets[set]
	if wider != nil && l.setsShape == all.shape {
		return wider
	}
	rules := slices.Clone(set.rules)
	for above := l; above != nil; above = all.nearest(above.jobGroup.Parent()) {
		rules = append(rules, &above.rule)
	}
	// The set stays the same unless the change has borne on it, or like jobs would no longer be of one class.
	if wider == nil || !slices.Equal(wider.rules, rules) {
		wider = &ruleSet{rules: rules, personal: set.personal}
	}
	if l.setsShape != all.shape || l.sets == nil {
		l.sets = map[*ruleSet]*ruleSet{}
		l.setsShape = all.shape
	}
	l.sets[set] = wider
	return wider
}
