package scheduler

import (
	"reflect"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/admit"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Modification is a change to a live job, or to some of its elements.
type Modification struct {
	model.Target
	// Edit, if set, is given a copy of the job that has only the limits and the service class which it asked
	// for itself. It must replace, and not change, what that points to.
	Edit func(*model.Job) error
	// OfArray says that Edit changes what all elements have in common: the name, or the limit on those that run.
	OfArray bool
	// IsPiece says that the whole array is being changed so, some elements at a time.
	IsPiece bool
	// Amend copies the fields that may change once a job has started. If it is nil, none may.
	Amend func(j, from *model.Job)
	// Queues, if set, are as in a NewJob.
	Queues []model.QueueName
	// Rebind replaces the job's dependency with After, which may be nil.
	Rebind bool
	After  *depend.Expression
	Lookup depend.Lookup
	// Allowance is that of whoever asks, and bounds their own jobs.
	Allowance model.Allowance
}

// change is what is to become of the chosen elements of one variant.
type change struct {
	jobs.Portion
	after *model.Job
	kind  jobs.Kind
	// apart says that they leave their variant.
	apart   bool
	resized []model.RunResized
}

// Modify changes all the chosen elements if they would be accepted so, and otherwise none.
// It may refuse, or return a *depend.Unready or Edit's error.
func (c *Cluster) Modify(by model.Actor, m Modification) error {
	j, chosen, err := c.jobs.Resolve(by, m.Target)
	if err != nil {
		return err
	}
	if m.OfArray && !j.IsWhole(chosen) {
		return api.Errorf(api.BadRequest, "The elements of an array have one name and one limit; name the whole array")
	}
	// The array itself keeps what was not asked of the elements that have finished, which may yet be rerun.
	whole := j.IsWhole(chosen) && (m.Elements.Empty() || m.OfArray || !j.HasEnded())
	changes, err := c.planChanges(by, m, j.Portions(chosen), whole)
	if err == nil {
		err = c.checkChangesFit(by, m, j, changes)
	}
	if err == nil && m.Rebind {
		err = c.rebind(j, m, changes)
	}
	if err != nil {
		return err
	}
	for i := range changes {
		c.carryOut(&changes[i], m.Rebind)
	}
	return nil
}

func (c *Cluster) planChanges(by model.Actor, m Modification, portions []jobs.Portion, whole bool) ([]change, error) {
	checker := c.newChecker()
	var changes []change
	resizing := false
	for i, p := range portions {
		isFirst := i == 0
		if p.Elements.Empty() && (!whole || !isFirst) {
			continue
		}
		planned := change{Portion: p, apart: !whole && (isFirst || !p.IsAll())}
		err := planned.plan(checker, by, m)
		if !whole && !m.IsPiece {
			planned.after.ChangedApart = true
		}
		// Each has found the same room.
		if resizing && planned.resized != nil {
			return nil, api.Errorf(api.AlreadyStarted,
				"Job has already started, with elements that ask different things; give -R to each kind apart")
		}
		resizing = resizing || planned.resized != nil
		if err == nil {
			changes = append(changes, planned)
		} else if !p.Elements.Empty() {
			return nil, err
		}
	}
	return changes, nil
}

func (ch *change) plan(checker *admit.Checker, by model.Actor, m Modification) error {
	current := ch.Of.Whole()
	asked := current.AsAsked()
	ch.after = new(asked)
	if m.Edit != nil {
		if err := m.Edit(ch.after); err != nil {
			return err
		}
	}
	if asked.More().Application != "" {
		checker.GiveDefaultApplication(ch.after)
	}
	if err := admit.CheckChange(by, &ch.Portion, &asked, ch.after, m.Rebind, m.Amend); err != nil {
		return err
	}
	if len(m.Queues) == 0 {
		m.Queues = []model.QueueName{current.Queue}
	}
	terms, err := checker.Admit(model.Actor{User: current.User, Admin: by.Admin}, ch.after, 0, m.Queues, ch.Of)
	if err != nil {
		return err
	}
	ch.kind = terms.Kind
	checker.Impose(terms, ch.after)
	if err := checker.CarryRuns(by, &ch.Portion, ch.after, terms.Queue); err != nil {
		return err
	}
	ch.resized, err = checker.ResizeRuns(&ch.Portion, ch.after, terms.Queue)
	return err
}

func (c *Cluster) rebind(j *jobs.Job, m Modification, changes []change) error {
	if m.After == nil {
		for i := range changes {
			changes[i].after.Dependency = nil
		}
		return nil
	}
	tracker := c.jobs.Deps()
	dependents := make([]deps.Dependent, len(changes))
	elements := tracker.Elements(j.ID)
	for i := range dependents {
		dependents[i] = deps.Dependent{ID: j.ID, Elements: elements, After: m.After}
	}
	binder, err := tracker.Prepare(dependents, m.Lookup)
	if err != nil {
		return err
	}
	dependency := binder.Bind(0, j.ID)
	for i := range changes {
		changes[i].after.Dependency = dependency
	}
	return nil
}

func (c *Cluster) carryOut(ch *change, rebinds bool) {
	was := ch.Of.Template.Limits
	// An array with very many runs is changed in pieces, and then as a whole.
	if ch.Of.HasVariants() && len(ch.Runs) > 0 && !rebinds && asksTheSame(ch.Of, ch.after) {
		return
	}
	ch.after.ModifiedAt = c.ctx.Now
	e := model.JobModified{Job: ch.after, Rebound: rebinds}
	if ch.apart {
		e.Elements = ch.Elements
		ch.after.Variant = c.jobs.NextVariant()
		if !rebinds && asksTheSame(ch.Of, ch.after) {
			return
		}
		like := variantLike(ch.Of, ch.after)
		if like != nil && like.Position().Place == ch.Of.Position().Place && !rebinds {
			ch.after.Variant, ch.after.ChangedApart = like.Template.Variant, like.Template.ChangedApart
		}
	}
	c.record(e)
	c.runs.Amend(ch.Runs, was)
	for _, resized := range ch.resized {
		c.record(resized)
	}
}

// variantLike returns a variant of the job that asks just the same, and would be rerun alike, or nil.
func variantLike(j *jobs.Job, wanted *model.Job) *jobs.Job {
	for v := range j.Variants {
		isRerunAlike := v.Template.Variant == 0 || v.Template.ChangedApart == wanted.ChangedApart
		if isRerunAlike && asksTheSame(v, wanted) {
			return v
		}
	}
	return nil
}

func asksTheSame(v *jobs.Job, wanted *model.Job) bool {
	twin := *wanted
	twin.Variant, twin.ChangedApart = v.Template.Variant, v.Template.ChangedApart
	twin.ModifiedAt = v.Template.ModifiedAt
	return reflect.DeepEqual(&twin, v.Whole())
}
