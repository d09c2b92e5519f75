package listing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// searchFor bounds the search for one page.
const searchFor = 120 * time.Millisecond

// pager goes down the ids, and takes each stretch of them first from the core and then from history.
// A job that has finished in between is in both, and none is in neither. Imported jobs that have been renumbered have
// the highest ids, and come last.
type pager struct {
	*selection
	core     *service.Core
	query    query.SummaryQuery
	limit    int
	deadline time.Time
	found    []api.ArraySummary

	renumberedFrom, renumberedBelow model.JobID
}

// JobPage returns a page of jobs, the newest first.
func (s *Service) JobPage(ctx context.Context, caller service.Caller, q api.PageQuery) (api.JobPage, error) {
	sel, err := s.newSelection(ctx, caller, q.JobFilter)
	if err == nil && q.Resource != "" {
		_, err = s.cluster.Resources(ctx, caller, []string{q.Resource})
	}
	if err != nil {
		return api.JobPage{}, err
	}
	p := &pager{
		selection: sel, core: s.core, limit: cmp.Or(q.Limit, 50), deadline: time.Now().Add(searchFor),
		found: []api.ArraySummary{},
	}
	p.query.Hosts = sel.hosts
	p.query.JobQuery = query.JobQuery{
		User: sel.users.Only(), Match: sel.matches, Resource: model.ResourceName(q.Resource), Explain: true,
	}
	for _, state := range q.States {
		p.query.Phases = append(p.query.Phases, model.Phase(slices.Index(convert.States[:], state)))
	}
	if p.renumberedFrom, p.renumberedBelow, err = service.Renumbered(s.core.Store); err != nil {
		return api.JobPage{}, err
	}
	before := cmp.Or(model.JobID(q.Before), p.renumberedFrom)
	for more := true; more; more = before != 0 && len(p.found) < p.limit && time.Now().Before(p.deadline) {
		if before, err = p.step(ctx, before); err != nil {
			return api.JobPage{}, err
		}
	}
	for i := range p.found {
		p.found[i].Job = *p.viewer.show(&p.found[i].Job)
	}
	return api.JobPage{Jobs: p.found, Next: api.JobID(before)}, nil
}

// step returns the id below which to go on, or zero at the end.
func (p *pager) step(ctx context.Context, before model.JobID) (model.JobID, error) {
	if before > p.renumberedFrom {
		reached, err := p.descend(ctx, p.renumberedFrom, before)
		if reached == p.renumberedFrom {
			reached = 0
		}
		return reached, err
	}
	reached, err := p.descend(ctx, 1, before)
	if reached > 1 {
		return reached, err
	} else if p.renumberedFrom < p.renumberedBelow {
		return p.renumberedBelow, err
	}
	return 0, err
}

// descend takes in all that is wanted below before and from reached on, which is least at the lowest.
func (p *pager) descend(ctx context.Context, least, before model.JobID) (reached model.JobID, err error) {
	room := p.limit - len(p.found)
	// The looks at jobs that do not match are so cheap that one call of the core may have more.
	live, err := service.Ask(ctx, p.core, func(c *scheduler.Cluster) (live []query.JobSummary, _ error) {
		live, reached = c.Query().Summaries(p.query, before, room, 16*service.BatchSize)
		return live, nil
	})
	if err != nil {
		return 0, err
	}
	reached = max(reached, least)
	var found []api.ArraySummary
	for i := range live {
		found = append(found, p.describeLive(&live[i]))
	}
	if p.wantsFinished() {
		err = p.core.Store.Finished(reached, before, func(t model.Totals) bool {
			found = p.addFinished(found, &t)
			more := len(found)-len(live) < room && time.Now().Before(p.deadline)
			if !more {
				reached = t.Last.Job.ID
			}
			return more
		})
	}
	slices.SortStableFunc(found, func(a, b api.ArraySummary) int { return cmp.Compare(b.Job.ID, a.Job.ID) })
	found = slices.CompactFunc(found, func(a, b api.ArraySummary) bool { return a.Job.ID == b.Job.ID })
	found = slices.DeleteFunc(found, func(s api.ArraySummary) bool { return model.JobID(s.Job.ID) < reached })
	if len(found) > room {
		found = found[:room]
		reached = model.JobID(found[room-1].Job.ID)
	}
	p.found = append(p.found, found...)
	return reached, err
}

func (p *pager) wantsFinished() bool {
	either := model.PhaseCounts{model.PhaseDone: 1, model.PhaseExited: 1}
	return p.query.Resource == "" && either.HasAny(p.query.Phases)
}

func (p *pager) describeLive(s *query.JobSummary) api.ArraySummary {
	summary := api.ArraySummary{Counts: describeCounts(s.Counts)}
	if len(s.Runs) > 0 {
		summary.Job = describeLiveRun(p.viewer, &s.JobView, &s.Runs[0])
		return summary
	}
	var groups []waitingGroup
	for part := range s.Each {
		groups = append(groups, groupWaiting(p.viewer, part)...)
	}
	if i := slices.IndexFunc(groups, func(g waitingGroup) bool { return !g.elements.Empty() }); i >= 0 {
		summary.Job = groups[i].job
	} else {
		summary.Job = describe(p.viewer, s.Job)
	}
	if s.Job.Array != nil {
		summary.Job.State = ""
	}
	return summary
}

func (p *pager) addFinished(found []api.ArraySummary, t *model.Totals) []api.ArraySummary {
	o := &t.Last
	counts := model.PhaseCounts{model.PhaseDone: t.Done, model.PhaseExited: t.Exited}
	if !p.matchesOutcome(o) || !counts.HasAny(p.query.Phases) || !p.keepsRun(&o.Run, model.IndexSet{}) {
		return found
	}
	job := describeOutcome(p.viewer, o)
	if o.Job.Array != nil {
		job.State = ""
		job.Run = api.Run{}
		job.End = api.End{At: job.End.At}
	}
	return append(found, api.ArraySummary{Job: job, Counts: describeCounts(counts)})
}

func describeCounts(counts model.PhaseCounts) map[api.State]int {
	described := map[api.State]int{}
	for phase, count := range counts {
		if count > 0 {
			described[convert.States[phase]] = count
		}
	}
	return described
}
