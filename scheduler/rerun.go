package scheduler

import (
	"cmp"
	"errors"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/admit"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Rerun asks for finished elements of one job to wait again. It has what history says of them.
// From the reading of that until Rerun has returned, no other may be made of the job.
type Rerun struct {
	Job model.JobID
	// WasLive is as of before history was read.
	WasLive bool
	// Ends has how each element last ended. First is the job's first variant, or else another, as it last was.
	Ends  model.Ends
	First *model.Job
	// Attempt is the highest that any element has made.
	Attempt model.Attempt
	Groups  []RerunGroup
	Held    bool

	// These are as in a Submission.
	Blobs     []model.Blob
	Lookup    depend.Lookup
	Allowance model.Allowance

	// Outdated is set to the elements that run as they were changed apart, though their array has been changed since.
	Outdated model.IndexSet
}

// Elements returns a new set of all that are chosen.
func (r *Rerun) Elements() (all model.IndexSet) {
	for _, g := range r.Groups {
		all.Merge(g.Elements)
	}
	return all
}

// RerunGroup is chosen elements that ended as one job.
type RerunGroup struct {
	Job      *model.Job
	Elements model.IndexSet
	// Unstarted says that some never began, so that their dependency may never have been met.
	Unstarted bool

	// byText is kept from one try to the next, since its lists are told apart by their addresses.
	byText *depend.Expression
}

// ErrStale is the error of a Rerun whose job has finished since it was live. History has to be read again.
var ErrStale = errors.New("the job has finished meanwhile")

// rerun is a group on its way back.
type rerun struct {
	model.JobRerun
	kind  jobs.Kind
	after *depend.Expression
}

// Rerun has all the elements wait again, or none. It may refuse, or return a *depend.Unready or ErrStale.
func (c *Cluster) Rerun(by model.Actor, r *Rerun) error {
	live := c.jobs.Get(r.Job)
	if live == nil && r.WasLive {
		return ErrStale
	}
	first := new(*r.First)
	first.Variant = 0
	first.ChangedApart = false
	if live != nil {
		first = live.Whole()
	}
	planned, err := c.planReruns(by, r, first, live)
	if err != nil {
		return err
	}
	if err := c.checkRerunsFit(by, r, live, planned); err != nil {
		return err
	}
	binder, err := c.prepareReruns(r, live, planned)
	if err != nil {
		return err
	}
	c.jobs.OfferBlobs(r.Blobs)
	var all model.IndexSet
	for i, p := range planned {
		all.Merge(p.Elements)
		if p.after != nil {
			p.Job.Dependency = binder.Bind(i, r.Job)
		}
		c.recordRerun(r, first, p.JobRerun)
	}
	c.jobs.Deps().Follow(first.User, r.Job, first.Name)
	c.jobs.Deps().Reopen(r.Job, all)
	return nil
}

func (c *Cluster) planReruns(by model.Actor, r *Rerun, first *model.Job, live *jobs.Job) (planned []rerun, _ error) {
	checker := c.newChecker()
	for i, g := range r.Groups {
		if live != nil {
			g.Elements = live.Ended(g.Elements)
		}
		if g.Elements.Empty() {
			continue
		}
		p, err := c.planRerun(checker, by, &g, first, live)
		if err != nil {
			return nil, err
		}
		r.Groups[i].byText = g.byText
		if g.Job.ChangedApart && g.Job.ModifiedAt < first.ModifiedAt {
			r.Outdated.Merge(g.Elements)
		}
		p.Held = r.Held
		p.Attempt = r.Attempt
		planned = append(planned, p)
	}
	if len(planned) == 0 {
		return nil, api.Errorf(api.NoSuchJob, "No matching job found")
	}
	return planned, nil
}

// planRerun has elements run as their array now would, unless they had been changed apart.
func (c *Cluster) planRerun(
	checker *admit.Checker, by model.Actor, g *RerunGroup, first *model.Job, live *jobs.Job,
) (p rerun, _ error) {
	template := first
	if g.Job.ChangedApart {
		template = g.Job
	}
	j := new(template.AsAsked())
	j.Name, j.Array = first.Name, first.Array
	if j.EndBy <= c.ctx.Now {
		j.EndBy = 0
	}
	q, err := c.queues.Find(j.Queue)
	switch {
	case by.User != j.User && (err != nil && !by.Admin || err == nil && !c.ctx.Config.Oversees(by, j, &q.Queue)):
		return p, api.Errorf(api.Forbidden, "User permission denied")
	case j.More().Interaction != model.Unattached:
		return p, api.Errorf(api.BadRequest, "An interactive job cannot be rerun")
	}
	terms, err := checker.Admit(model.Actor{User: j.User, Admin: by.Admin}, j, 0, []model.QueueName{j.Queue}, nil)
	if err != nil {
		return p, err
	}
	checker.Impose(terms, j)
	p = rerun{JobRerun: model.JobRerun{Job: j, Elements: g.Elements}, kind: terms.Kind}
	if j.Dependency == nil {
		return p, nil
	}
	p.Awaits = true
	if kept := j.Dependency.Kept(); live != nil && j.Variant == 0 && live.Awaits() {
		return p, nil
	} else if kept.HasCondition() {
		p.after = depend.Again(j.Dependency)
		return p, nil
	}
	if g.byText == nil {
		g.byText = depend.AgainByText(j)
	}
	if g.byText == nil {
		return p, api.Errorf(api.BadDependency, "The job's dependency was too long to be kept; submit it again")
	}
	// One that has run found that it held, of jobs which may have finished too long ago to be known by name.
	g.byText.MayNameNone = !g.Unstarted
	p.after = g.byText
	return p, nil
}

func (c *Cluster) checkRerunsFit(by model.Actor, r *Rerun, live *jobs.Job, planned []rerun) error {
	user := planned[0].Job.User
	more := size{stored: c.jobs.NewBlobBytes(r.Blobs)}
	var kinds []jobs.Kind
	elements, scatter := 0, 0
	for _, p := range planned {
		more.add(p.Job, p.Elements.Len(), nil)
		kinds = append(kinds, p.kind)
		elements += p.Elements.Len()
		scatter += p.Elements.Scatter()
	}
	if by.User == user {
		if err := c.checkAllowance(user, r.Allowance, more.stored); err != nil {
			return err
		}
	}
	return cmp.Or(c.CheckQuota(user, elements), c.jobs.CheckScatter(user, scatter), c.jobs.CheckKinds(user, kinds...),
		c.jobs.CheckText(user, more.text), c.jobs.CheckVariants(live, len(planned)))
}

func (c *Cluster) prepareReruns(r *Rerun, live *jobs.Job, planned []rerun) (*deps.Binder, error) {
	var elements model.IndexSet
	if live != nil {
		elements = c.jobs.Deps().Elements(r.Job)
	} else {
		elements = r.Ends.Failed()
		elements.Merge(r.Ends.Done)
	}
	dependents := make([]deps.Dependent, len(planned))
	for i, p := range planned {
		dependents[i] = deps.Dependent{ID: r.Job, Elements: elements, After: p.after}
	}
	r.Lookup.User = planned[0].Job.User
	binder, err := c.jobs.Deps().Prepare(dependents, r.Lookup)
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		refusal.Position = 0
	}
	return binder, err
}

// recordRerun puts a variant that is new at the end of the line.
func (c *Cluster) recordRerun(r *Rerun, first *model.Job, e model.JobRerun) {
	next := c.jobs.NextVariant()
	live := c.jobs.Get(r.Job)
	if live == nil {
		next++ // the first variant takes one too
		e.First, e.Ends = first, &r.Ends
		if e.Job.Variant == 0 {
			e.First = e.Job
		}
	}
	e.Place, e.Split = c.jobs.LastID(), model.Split(next)
	if e.Job.Variant != 0 || live != nil && e.Job.EndBy != first.EndBy {
		e.Job.Variant = next
	}
	c.record(e)
}
