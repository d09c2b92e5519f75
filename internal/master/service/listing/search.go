package listing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// Search selects jobs and their elements by anything that the cluster counts them by. Each field that is set must
// match. An array's finished elements go by its queue, project and name, whatever they were when they ran.
type Search struct {
	api.PageQuery
	// Text is a part of a name, in any case, and perhaps indices after it. A star is any text.
	Text string
	// AsLastKnown takes a job that is Unknown to be in the state before, as counts of slots do.
	AsLastKnown bool
	// Ready keeps the pending ones that wait for nothing but room.
	Ready bool
	// Location narrows Resource, or else Holding.Resource, to one of its api.Resource, by their positions from 1.
	Location int
	// Reason has the Code and Subject of one of an api.Overview's.
	Reason api.Reason
	Ahead  Ahead
	// Tree is a queue, and Account a path in its share tree.
	Tree, Account string
	Holding       Holding
	// Cause is the Key of a Failure.
	Cause string
	// EndedSince keeps the ends since then, even of elements that have been rerun.
	EndedSince, SubmittedSince time.Time
	// WithElements asks for a Row's Elements.
	WithElements bool
}

// Ahead selects what one of the Reasons of a pending job or element counts as ahead of it. Unless jobs are named, the
// rows are then in the order of service, and From takes the place of Before.
type Ahead struct {
	Job   api.JobID
	Index api.Index
	Code  string
	From  int
}

// Holding is one kind of thing that jobs have.
type Holding struct {
	Resource string
	// Limit is a position among all limits, from 1, and Allowance has the Resource and consumer of one of its own.
	Limit     int
	Allowance api.Allowance
	// Guarantee names a pool of slots or of a resource, and Owner one of its service classes.
	Guarantee, Owner string
	// IdleSlots are those that pending jobs have reserved.
	IdleSlots bool
}

// Row is a job or an array that a Search has found. The Counts are of all its elements.
type Row struct {
	api.ArraySummary
	// Found counts those that are selected, or with EndedSince their ends. Superseded counts the ends among those after
	// which the element was rerun.
	Found, Superseded map[api.State]int
	// Slots are what the unfinished ones of those have or ask for, on the wanted hosts. Held is of the Holding.
	Slots int
	Held  float64
	// MayControl says that the caller may kill it, and the like.
	MayControl bool
	Elements   *Elements
}

// Rows are the newest first. Next is as in an api.JobPage, and NextFrom takes its place for an Ahead.
type Rows struct {
	Rows     []Row
	Next     api.JobID
	NextFrom int
}

// JobPage returns a page of jobs, the newest first.
func (s *Service) JobPage(ctx context.Context, caller service.Caller, q api.PageQuery) (api.JobPage, error) {
	found, err := s.Search(ctx, caller, Search{PageQuery: q})
	page := api.JobPage{Jobs: []api.ArraySummary{}, Next: found.Next}
	for i := range found.Rows {
		page.Jobs = append(page.Jobs, found.Rows[i].ArraySummary)
	}
	return page, err
}

// Search returns a page of rows. Unlike JobPage, it may be given Jobs.
func (s *Service) Search(ctx context.Context, caller service.Caller, q Search) (Rows, error) {
	p, err := s.newPager(ctx, caller, q)
	if err != nil {
		return Rows{}, err
	} else if q.Ahead.Code != "" && len(q.Jobs) == 0 {
		return p.walkLine(ctx, q.Ahead.From)
	}
	return p.run(ctx, model.JobID(q.Before))
}

func (s *Service) newPager(ctx context.Context, caller service.Caller, q Search) (p *pager, err error) {
	p = &pager{
		service: s, caller: caller, limit: cmp.Or(q.Limit, 50), text: newTextSearch(q.Text),
		endedSince: timeOf(q.EndedSince), submittedSince: timeOf(q.SubmittedSince),
	}
	if p.selection, err = s.selectEvenForgotten(ctx, caller, q.JobFilter); err != nil {
		return nil, err
	}
	location, err := s.locationOf(ctx, cmp.Or(q.Resource, q.Holding.Resource), q.Location)
	if err != nil {
		return nil, err
	}
	if p.cause, err = parseCause(q.Cause); err != nil {
		return nil, err
	}
	p.query.JobQuery = query.JobQuery{
		User: p.users.Only(), Match: p.matchesJob, Resource: model.ResourceName(q.Resource), Explain: true,
	}
	if p.query.Sieve, err = q.sieve(s.core.Config(), location); err != nil {
		return nil, err
	}
	if p.query.Ahead, err = s.aheadOf(ctx, p.viewer, q.Ahead); err != nil {
		return nil, err
	}
	p.lasting = p.withoutChangeable()
	if p.lasting != nil {
		p.query.MayHaveMatched = p.mayHaveMatched
	}
	p.query.Hosts = p.hosts
	p.query.Indices = p.indicesOf
	p.query.Superseded = p.endedSince != 0
	return p, p.findCandidates()
}

// locationOf also refuses a resource that is not known.
func (s *Service) locationOf(ctx context.Context, resource string, position int) (model.HostList, error) {
	if resource == "" {
		return "", nil
	}
	all, err := s.cluster.Resources(ctx, service.Caller{}, []string{resource})
	if err != nil || position == 0 {
		return "", err
	} else if position < 0 || position > len(all) {
		return "", api.Errorf(api.BadRequest, "Resource %s has no location number %d", resource, position)
	}
	return model.HostList(all[position-1].Hosts), nil
}

// selectEvenForgotten takes a host that the cluster no longer knows by its name, if jobs are named: they may have run
// there.
func (s *Service) selectEvenForgotten(ctx context.Context, caller service.Caller, f api.JobFilter) (*selection, error) {
	sel, err := s.newSelection(ctx, caller, f)
	if host := f.Host; api.CodeOf(err) == api.NoSuchHost && len(f.Jobs) > 0 {
		f.Host = ""
		if sel, err = s.newSelection(ctx, caller, f); err == nil {
			sel.hosts = filter.Of[model.HostName]([]string{host})
		}
	}
	return sel, err
}

// timeOf is zero for what is before any job.
func timeOf(t time.Time) model.Time {
	if !t.After(time.Unix(0, 0)) {
		return 0
	}
	return model.TimeOf(t)
}

func (q *Search) sieve(config *model.Config, location model.HostList) (query.Sieve, error) {
	at := func(resource string) query.Location {
		if resource == "" {
			return query.Location{}
		}
		return query.Location{Resource: model.ResourceName(resource), Hosts: location}
	}
	h := q.Holding
	sieve := query.Sieve{
		AsLastKnown: q.AsLastKnown, Ready: q.Ready, Reaches: at(q.Resource), WithElements: q.WithElements,
		Reason:       query.ReasonKey{Code: pend.Code(q.Reason.Code), Subject: q.Reason.Subject},
		Account:      query.Account{Queue: model.QueueName(q.Tree)},
		OnlyFinished: q.Cause != "" || !q.EndedSince.IsZero(),
		Holding: query.Holding{
			Shared: at(h.Resource), Guarantee: h.Guarantee, Owner: model.ServiceClassName(h.Owner),
			IdleSlots: h.IdleSlots,
		},
	}
	for _, state := range q.States {
		sieve.Phases = append(sieve.Phases, phaseOf(state))
	}
	if q.Account != "" {
		sieve.Account.Path = strings.Split(q.Account, "/")
	}
	if h.Limit < 0 || h.Limit > len(config.Limits) {
		return sieve, api.Errorf(api.BadRequest, "The configuration has no limit number %d", h.Limit)
	} else if a := h.Allowance; h.Limit > 0 {
		sieve.Holding.Limit = query.LimitUsage{
			Limit: &config.Limits[h.Limit-1], Resource: model.ResourceName(a.Resource), User: model.UserName(a.User),
			Queue: model.QueueName(a.Queue), Project: string(a.Project), Host: model.HostName(a.Host),
		}
	}
	return sieve, nil
}

func phaseOf(state api.State) model.Phase { return model.Phase(slices.Index(convert.States[:], state)) }

// textSearch is a Search's Text. Its zero value matches every job.
type textSearch struct {
	// whole is a pattern for a name with what an array has after it, and name one for what comes before the indices.
	whole, name []string
	indices     model.IndexSet
}

func newTextSearch(text string) (t textSearch) {
	if text == "" {
		return t
	}
	anywhere := func(text string) []string { return strings.Split("*"+strings.ToLower(text)+"*", "*") }
	t.whole = anywhere(text)
	name, list := splitIndices(text)
	var cost convert.IndexCost
	cost.Add(list)
	if len(list) > 0 && cost.Indices <= maxNamedElements && cost.CheckScatter() == nil {
		t.name = anywhere(name)
		t.indices = convert.IndexSet(list)
	}
	return t
}

func (t *textSearch) matches(j *model.Job, v *viewer) bool {
	if t.whole == nil {
		return true
	}
	name := strings.ToLower(v.searchableName(j))
	if j.Array == nil {
		return matchesPattern(name, t.whole)
	}
	return t.name != nil && matchesPattern(name, t.name) || matchesPattern(name+j.Array.Spec, t.whole)
}

// mostAwaited bounds what DependsOn returns.
const mostAwaited = 20

// DependsOn returns what the dependency of a live job or element names, if the caller may see that. More says that
// some are left out.
func (s *Service) DependsOn(
	ctx context.Context, caller service.Caller, id api.JobID, index api.Index,
) (named []api.JobRef, more bool, _ error) {
	var job model.Job
	var targets []model.Target
	err := s.core.Do(ctx, func(c *scheduler.Cluster) {
		job, targets = c.Query().DependsOn(model.JobID(id), model.Index(index), mostAwaited+1)
	})
	if err != nil || newViewer(s.core.Config(), caller).visibility(ownershipOf(&job)) != model.VisibleInFull {
		return nil, false, err
	}
	for _, t := range targets[:min(len(targets), mostAwaited)] {
		ref := api.JobRef{ID: api.JobID(t.Job)}
		if !t.Elements.Empty() {
			first, last := api.Index(t.Elements.Min()), api.Index(t.Elements.Max())
			ref.Elements = api.IndexList{{First: first, Last: last, Step: 1}}
		}
		named = append(named, ref)
	}
	return named, len(targets) > mostAwaited, nil
}

// HostsInTheWay returns the hosts that one of the Reasons of a pending job or element counts.
func (s *Service) HostsInTheWay(
	ctx context.Context, caller service.Caller, id api.JobID, index api.Index, why api.Reason,
) ([]string, error) {
	v := newViewer(s.core.Config(), caller)
	key := query.ReasonKey{Code: pend.Code(why.Code), Subject: why.Subject}
	hosts, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) ([]model.HostName, error) {
		if job, isLive := c.Query().LiveJob(model.JobID(id)); !isLive || !v.sees(&job) {
			return nil, nil
		}
		return c.Query().HostsInTheWay(model.JobID(id), model.Index(index), key), nil
	})
	return convert.Names[string](hosts), err
}
