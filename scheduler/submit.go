package scheduler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/admit"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// retryWindow is how long a submission is recognised by its request id.
	retryWindow = 15 * time.Minute
	// enteredAtOnce bounds the jobs that Submit makes live, and the names and ids in their dependencies.
	// The jobs of a larger submission enter later.
	enteredAtOnce = 512
)

// Submission asks for jobs. All are accepted, or none.
type Submission struct {
	User model.UserName
	// Admin lets the user past a queue's USERS, and into a system reservation.
	Admin bool
	// Request may be empty, at the price that a retry makes the jobs again.
	Request model.RequestID
	Jobs    []NewJob
	// Blobs holds every script and environment that the jobs name.
	Blobs     []model.Blob
	Lookup    depend.Lookup
	Allowance model.Allowance

	// These are what Prepare has done. drafts counts those that it has begun.
	admitted admitted
	draft    *deps.Draft
	drafts   int
}

// admitted is what is known of a submission's first jobs, as of so many changes to the rules.
type admitted struct {
	ruleChanges uint64
	terms       []admit.Terms
	kinds       []jobs.Kind
	// These are sums.
	size              size
	elements, scatter int
}

func (a *admitted) add(n *NewJob, terms admit.Terms) {
	a.terms = append(a.terms, terms)
	const remembered = 32
	if !slices.Contains(a.kinds[max(0, len(a.kinds)-remembered):], terms.Kind) {
		a.kinds = append(a.kinds, terms.Kind)
	}
	a.size.add(n.Job, n.Elements.Len(), n.After)
	a.elements += n.Elements.Len()
	a.scatter += n.Elements.Scatter()
}

// NewJob is a job yet to be accepted.
type NewJob struct {
	// Job gets its id, user, time, queue and the queue's settings on acceptance,
	// and from then on belongs to the cluster. With no MinSlots, it gets the queue's default.
	Job      *model.Job
	Elements model.IndexSet
	// Queues are tried in order. With none, the default queues are.
	Queues []model.QueueName
	Held   bool
	// After, if set, becomes the job's Dependency. It may name earlier jobs of the submission.
	After *depend.Expression
	// NeverRerun overrides the queue's Rerunnable.
	NeverRerun bool
}

func (c *Cluster) newChecker() *admit.Checker {
	return &admit.Checker{
		Config: c.ctx.Config, Now: c.ctx.Now,
		Cache: c.cache, Queues: c.queues, Hosts: c.hosts, Pending: c.pending, Resources: c.resources,
		Arriving: c.jobs.ArrivingElements(),
	}
}

// Prepare does for about budget jobs the work of Submit that can be done beforehand, and reports whether there is more.
// First it finishes with the earlier submissions that this one must follow. It fails as Submit would.
// In the end, a submission that IsKept must be Released.
func (c *Cluster) Prepare(s *Submission, budget int) (more bool, _ error) {
	if c.mustFollowArrivals(s) && c.jobs.LetEnter(budget) {
		return true, nil
	} else if c.jobs.Receipt(s.User, s.Request) != nil {
		return false, nil
	}
	checker := c.newChecker()
	if err := c.admitJobs(checker, s, budget); err != nil {
		return false, err
	}
	more = len(s.admitted.terms) < len(s.Jobs)
	if more || !s.IsKept() {
		return more, nil
	}
	if s.draft == nil || s.draft.IsOutdated(c.jobs.LastID()+1) {
		// A refusal comes before the cost.
		if err := c.checkTotals(checker, s); err != nil {
			return false, err
		}
		c.Release(s)
		s.draft = c.jobs.Deps().NewDraft(c.dependentsOf(s))
		s.drafts++
	}
	// The slices double with each new draft, or a user who went on giving jobs its names would starve their own pack.
	const mostDoublings = 16
	return s.draft.Continue(min(budget, math.MaxInt32) << min(s.drafts-1, mostDoublings))
}

// IsKept reports whether the cluster keeps something for it between the calls of Prepare.
func (s *Submission) IsKept() bool { return s.isLarge() && s.hasDependencies() }

// Release lets go of that, whether or not it was accepted.
func (c *Cluster) Release(s *Submission) {
	s.draft.Close()
	s.draft = nil
}

func (s *Submission) hasDependencies() bool {
	return s.draft != nil || slices.ContainsFunc(s.Jobs, func(n NewJob) bool { return n.After != nil })
}

func (s *Submission) isLarge() bool {
	if len(s.Jobs) > enteredAtOnce {
		return true
	}
	refs := 0
	for _, n := range s.Jobs {
		refs += n.After.Size()
	}
	return refs > enteredAtOnce
}

// mustFollowArrivals is true of their user's, whose quotas and names they bear on, and of the next large one.
func (c *Cluster) mustFollowArrivals(s *Submission) bool {
	return s.isLarge() || c.jobs.Arriving() == s.User
}

// LetEnter makes about budget more jobs of a submission live, and reports whether any are left. Schedule does so too.
func (c *Cluster) LetEnter(r model.Receipt, budget int) (more bool) {
	return c.jobs.IsArriving(r.First+model.JobID(r.Count-1)) && c.jobs.LetEnter(budget)
}

// LetEnterFor is LetEnter for whatever jobs are arriving, if they may be somebody's to act on.
func (c *Cluster) LetEnterFor(by model.Actor, budget int) (more bool) {
	return (by.Admin || c.jobs.Arriving() == by.User) && c.jobs.LetEnter(budget)
}

// Submit accepts jobs, or refuses, or returns a *depend.Unready. A repeated request gets its first receipt.
// The jobs of a large submission may have yet to enter.
func (c *Cluster) Submit(s Submission) (model.Receipt, error) {
	if earlier := c.jobs.Receipt(s.User, s.Request); earlier != nil {
		return *earlier, nil
	}
	if c.mustFollowArrivals(&s) {
		c.jobs.LetEnter(math.MaxInt)
	}
	checker := c.newChecker()
	if err := c.admit(checker, &s); err != nil {
		return model.Receipt{}, err
	}
	terms := s.admitted.terms
	binder, err := c.prepareDependencies(&s)
	if err != nil {
		return model.Receipt{}, err
	}
	receipt := model.Receipt{
		User: s.User, Request: s.Request, Expires: c.ctx.Now.Add(retryWindow),
		First: c.jobs.LastID() + 1, Count: len(s.Jobs), Queues: queuesOf(terms),
	}
	c.jobs.OfferBlobs(s.Blobs)
	c.records = slices.Grow(c.records, len(s.Jobs)+2)
	if s.isLarge() {
		c.announce(len(s.Jobs))
	}
	for i, n := range s.Jobs {
		j := n.Job
		checker.Impose(terms[i], j)
		app := c.ctx.Config.Application(j.More().Application)
		j.Rerunnable = (j.Rerunnable || terms[i].Queue.Rerunnable || app != nil && app.Rerunnable) && !n.NeverRerun
		j.ID = c.jobs.LastID() + 1
		j.User = s.User
		j.SubmittedAt = c.ctx.Now
		j.MemoryPerProcess = c.ctx.Config.MemoryPerProcess
		if n.After != nil {
			j.Dependency = binder.Bind(i, j.ID)
		}
		c.record(c.acceptanceOf(n))
	}
	if s.Request != "" {
		c.record(receipt)
	}
	return receipt, nil
}

func (c *Cluster) acceptanceOf(n NewJob) model.Event {
	if n.Job.IsSingle() && n.Elements.Has(0) && !n.Held {
		return model.SingleJobAdded{Like: c.jobs.TemplateFor(n.Job), Own: n.Job.PerJobFields(), IsNew: true}
	}
	return model.JobSubmitted{Job: n.Job, Elements: n.Elements, Held: n.Held}
}

// CheckQuota refuses as Submit would if the user may not have so many more elements waiting.
func (c *Cluster) CheckQuota(user model.UserName, elements int) error {
	return c.newChecker().CheckQuota(user, c.jobs.WaitingOf(user), elements)
}

// announce has dispatch wait for the jobs of a large submission, so that no later one passes them. But between two
// dispatches it waits for only one, however many come.
func (c *Cluster) announce(count int) {
	c.awaitsArrivals = !c.isDispatchOwed
	c.isDispatchOwed = true
	c.record(model.JobsAnnounced{Last: c.jobs.LastID() + model.JobID(count)})
}

func (c *Cluster) admit(checker *admit.Checker, s *Submission) error {
	if err := c.admitJobs(checker, s, len(s.Jobs)); err != nil {
		return err
	}
	return c.checkTotals(checker, s)
}

func (c *Cluster) checkTotals(checker *admit.Checker, s *Submission) error {
	a := &s.admitted
	return cmp.Or(
		c.checkAllowance(s.User, s.Allowance, a.size.stored+c.jobs.NewBlobBytes(s.Blobs)),
		c.jobs.CheckText(s.User, a.size.text), checker.CheckQuota(s.User, c.jobs.WaitingOf(s.User), a.elements),
		c.jobs.CheckScatter(s.User, a.scatter), c.jobs.CheckKinds(s.User, a.kinds...))
}

// admitJobs finds the terms of up to most more jobs.
func (c *Cluster) admitJobs(checker *admit.Checker, s *Submission, most int) error {
	a := &s.admitted
	if a.terms == nil || a.ruleChanges != c.ruleChanges {
		*a = admitted{ruleChanges: c.ruleChanges, terms: make([]admit.Terms, 0, len(s.Jobs))}
	}
	by := model.Actor{User: s.User, Admin: s.Admin}
	rest := s.Jobs[len(a.terms):]
	for _, n := range rest[:min(len(rest), most)] {
		checker.GiveDefaultApplication(n.Job)
		terms, err := checker.Admit(by, n.Job, n.Elements.Len(), n.Queues, nil)
		if err != nil {
			refusal := base.AsRefusal(err, api.BadRequest, "Bad job")
			refusal.Position = len(a.terms) + 1
			return refusal
		}
		a.add(&n, terms)
	}
	return nil
}

// prepareDependencies returns nil if there are none.
func (c *Cluster) prepareDependencies(s *Submission) (*deps.Binder, error) {
	switch {
	case s.draft != nil && !s.draft.IsOutdated(c.jobs.LastID()+1):
		return s.draft.Binder, s.draft.Finish()
	case s.hasDependencies():
		return c.jobs.Deps().Prepare(c.dependentsOf(s))
	}
	return nil, nil
}

func (c *Cluster) dependentsOf(s *Submission) ([]deps.Dependent, depend.Lookup) {
	dependents := make([]deps.Dependent, len(s.Jobs))
	for i, n := range s.Jobs {
		id := c.jobs.LastID() + 1 + model.JobID(i)
		dependents[i] = deps.Dependent{ID: id, Name: n.Job.Name, Elements: n.Elements, After: n.After}
	}
	lookup := s.Lookup
	lookup.User = s.User
	return dependents, lookup
}

// queuesOf returns one for each job, or just one if all have the same.
func queuesOf(terms []admit.Terms) []model.QueueName {
	if !slices.ContainsFunc(terms, func(t admit.Terms) bool { return t.Queue != terms[0].Queue }) {
		terms = terms[:min(1, len(terms))]
	}
	names := make([]model.QueueName, len(terms))
	for i, t := range terms {
		names[i] = t.Queue.Name
	}
	return names
}
