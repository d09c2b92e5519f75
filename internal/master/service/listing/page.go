package listing

import (
	"cmp"
	"context"
	"math"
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
// A job that has finished in between is in both, and none is in neither.
type pager struct {
	*selection
	core     *service.Core
	query    query.SummaryQuery
	limit    int
	deadline time.Time
	found    []api.ArraySummary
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
	before := cmp.Or(model.JobID(q.Before), math.MaxInt64)
	for more := true; more; more = before > 1 && len(p.found) < p.limit && time.Now().Before(p.deadline) {
		if before, err = p.descend(ctx, before); err != nil {
			return api.JobPage{}, err
		}
	}
	if before == 1 {
		before = 0
	}
	for i := range p.found {
		p.found[i].Job = *p.viewer.show(&p.found[i].Job)
	}
	return api.JobPage{Jobs: p.found, Next: api.JobID(before)}, nil
}

// descend takes in all that is wanted below before and from reached on.
func (p *pager) descend(ctx context.Context, before model.JobID) (reached model.JobID, err error) {
	room := p.limit - len(p.found)
	// The looks at jobs that do not match are so cheap that one call of the core may have more.
	live, err := service.Ask(ctx, p.core, func(c *scheduler.Cluster) (live []query.JobSummary, _ error) {
		live, reached = c.Query().Summaries(p.query, before, room, 16*service.BatchSize)
		return live, nil
	})
	if err != nil {
		return 0, err
	}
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
