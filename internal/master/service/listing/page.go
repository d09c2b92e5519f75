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
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// searchFor bounds the search for one page, unless its jobs are named.
const searchFor = 120 * time.Millisecond

// siftBudget is more than a batch, since a look at a job that does not match, or at a run, is so cheap.
const siftBudget = 16 * service.BatchSize

// pager goes down the ids, and takes each stretch of them first from the core and then from history.
// A job that has finished in between is in both, and none is in neither. Imported jobs that have been renumbered have
// the highest ids, and come last.
type pager struct {
	*selection
	// lasting is the selection withoutChangeable.
	lasting                    *selection
	service                    *Service
	caller                     service.Caller
	query                      query.SummaryQuery
	text                       textSearch
	cause                      *cause
	endedSince, submittedSince model.Time
	limit                      int

	// candidates, unless it is nil, has the only jobs that could match and have yet to be looked at, by falling id.
	candidates []model.JobID
	// tooOld is the newest job that was seen to be from before submittedSince.
	tooOld   model.JobID
	deadline time.Time
	found    []Row

	renumberedFrom, renumberedBelow model.JobID
}

func (p *pager) findCandidates() error {
	if len(p.targets) > 0 {
		p.candidates = convert.Each(p.targets, func(t model.Target) model.JobID { return t.Job })
		slices.SortFunc(p.candidates, func(a, b model.JobID) int { return cmp.Compare(b, a) })
		p.candidates = slices.Compact(p.candidates)
		return nil
	} else if p.endedSince == 0 {
		return nil
	}
	// If more have finished, a page soon fills up without the index. That goes by the master's clock, not a host's.
	const mostEntries, skew = 20_000, time.Minute
	ids, isWhole, err := p.service.core.Store.LatelyFinished(p.endedSince.Add(-skew), mostEntries)
	if isWhole {
		p.candidates = append([]model.JobID{}, ids...)
	}
	return err
}

func (p *pager) run(ctx context.Context, before model.JobID) (_ Rows, err error) {
	p.deadline = time.Now().Add(searchFor)
	p.renumberedFrom, p.renumberedBelow = math.MaxInt64, math.MaxInt64
	if p.candidates == nil { // which go strictly by falling id
		if p.renumberedFrom, p.renumberedBelow, err = service.Renumbered(p.service.core.Store); err != nil {
			return Rows{}, err
		}
	}
	before = cmp.Or(before, p.renumberedFrom)
	for more := true; more; more = before != 0 && len(p.found) < p.limit && p.hasTime() {
		if before, err = p.step(ctx, before); err != nil {
			return Rows{}, err
		}
	}
	return Rows{Rows: p.found, Next: api.JobID(before)}, nil
}

func (p *pager) hasTime() bool { return len(p.targets) > 0 || time.Now().Before(p.deadline) }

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
	if reached > p.tooOld+1 {
		return reached, err
	} else if p.renumberedFrom < p.renumberedBelow && p.tooOld == 0 {
		return p.renumberedBelow, err
	}
	return 0, err
}

// descend takes in all that is wanted below before and from reached on, which is least at the lowest.
func (p *pager) descend(ctx context.Context, least, before model.JobID) (reached model.JobID, err error) {
	room := p.limit - len(p.found)
	least = max(least, p.nextCandidates(before))
	live, err := service.Ask(ctx, p.service.core, func(c *scheduler.Cluster) (live []query.JobSummary, _ error) {
		live, reached = c.Query().Summaries(&p.query, before, room, siftBudget)
		return live, nil
	})
	if err != nil {
		return 0, err
	}
	reached = max(reached, least)
	var found []Row
	for i := range live {
		if found, err = p.addLive(ctx, found, &live[i]); err != nil {
			return 0, err
		} else if i+1 < len(live) && !p.hasTime() {
			reached = max(reached, live[i].Job.ID)
			break
		}
	}
	if p.wantsFinished() {
		if found, reached, err = p.searchHistory(found, reached, before, len(found)+room); err != nil {
			return 0, err
		}
	}
	slices.SortStableFunc(found, func(a, b Row) int { return cmp.Compare(b.Job.ID, a.Job.ID) })
	found = slices.CompactFunc(found, func(a, b Row) bool { return a.Job.ID == b.Job.ID })
	found = slices.DeleteFunc(found, func(r Row) bool { return model.JobID(r.Job.ID) < reached })
	if len(found) > room {
		found = found[:room]
		reached = model.JobID(found[room-1].Job.ID)
	}
	p.found = append(p.found, found...)
	return reached, nil
}

// nextCandidates gives the query some, if there are candidates. It returns the lowest if more are to come.
func (p *pager) nextCandidates(before model.JobID) (least model.JobID) {
	for len(p.candidates) > 0 && p.candidates[0] >= before {
		p.candidates = p.candidates[1:]
	}
	p.query.Among = p.candidates[:min(len(p.candidates), service.BatchSize)]
	if len(p.query.Among) == len(p.candidates) {
		return 0
	}
	return p.query.Among[service.BatchSize-1]
}

// searchHistory adds rows until there are most. It has then looked at all from reached on.
func (p *pager) searchHistory(
	found []Row, least, before model.JobID, most int,
) (_ []Row, reached model.JobID, err error) {
	reached = least
	more := true
	var failure error
	visit := func(t model.Totals) bool {
		found, failure = p.addFinished(found, &t)
		more = failure == nil && len(found) < most && p.hasTime() && t.Last.Job.ID > p.tooOld
		if !more {
			reached = t.Last.Job.ID
		}
		return more
	}
	store := p.service.core.Store
	if p.candidates == nil {
		err = store.Finished(least, before, visit)
	}
	for _, id := range p.query.Among {
		if err != nil || !more || id < least {
			break
		}
		err = store.Finished(id, id+1, visit)
	}
	return found, reached, cmp.Or(err, failure)
}

func (p *pager) wantsFinished() bool { return p.query.Resource == "" && p.query.MayPassFinished() }

func (p *pager) matchesJob(j *model.Job) bool { return p.matchesBy(p.selection, j) }

// mayHaveMatched is true of an array of which some elements might match, if they were changed.
func (p *pager) mayHaveMatched(j *model.Job) bool {
	return p.lasting != nil && j.Array != nil && p.matchesBy(p.lasting, j)
}

func (p *pager) matchesBy(sel *selection, j *model.Job) bool {
	if j.SubmittedAt < p.submittedSince && !j.Imported {
		p.tooOld = max(p.tooOld, j.ID)
		return false
	}
	// What another scheduler ran is in no count of a period.
	isUncounted := j.Imported && p.submittedSince+p.endedSince != 0
	return !isUncounted && sel.matches(j) && p.text.matches(j, p.viewer)
}

// noElement has an index that none has, since an empty set would stand for all.
var noElement = model.Indices(math.MaxUint32)

// indicesOf returns the only elements of a job that are wanted, or none for all.
func (p *pager) indicesOf(j *model.Job) (wanted model.IndexSet) {
	if j.Array == nil && len(p.targets) == 0 {
		return p.elements
	}
	for _, t := range p.targets {
		if t.Job == j.ID && t.Elements.Empty() {
			wanted = model.IndexSet{}
			break
		} else if t.Job == j.ID {
			wanted.Merge(t.Elements)
		}
	}
	for _, more := range [...]model.IndexSet{p.elements, p.text.indices} {
		if wanted.Empty() {
			wanted = more
			continue
		}
		wanted = filter.Narrow(wanted, more)
		if wanted.Empty() {
			return noElement
		}
	}
	return wanted
}

func (p *pager) addLive(ctx context.Context, found []Row, s *query.JobSummary) ([]Row, error) {
	for s.IsPartial() {
		isLive, err := service.Ask(ctx, p.service.core, func(c *scheduler.Cluster) (bool, error) {
			return c.Query().Continue(&p.query, s, siftBudget), nil
		})
		if !isLive {
			return found, err // it is in history, which is yet to be searched
		}
	}
	t := p.newTally(s.Job, s.Found)
	hasEnds := s.Counts[model.PhaseDone]+s.Counts[model.PhaseExited] > 0
	if p.wantsFinished() && (hasEnds || s.WasRerun && p.endedSince != 0) {
		if p.query.WithElements {
			// What has ended in the round of the core's answer is only passed on after that.
			if err := p.service.core.Confirm(ctx); err != nil {
				return nil, err
			}
		}
		if err := p.addEnds(t, s.Job, s.Counts, func() (bool, error) { return s.WasRerun, nil }); err != nil {
			return nil, err
		}
	}
	if t.IsEmpty() {
		return found, nil
	}
	return append(found, p.row(s.Job, p.describeLive(s), s.Counts, t)), nil
}

func (p *pager) describeLive(s *query.JobSummary) api.Job {
	if len(s.View.Runs) > 0 {
		return describeLiveRun(p.viewer, &s.View, &s.View.Runs[0])
	}
	var groups []waitingGroup
	if s.View.Job != nil {
		groups = groupWaiting(p.viewer, &s.View)
	}
	job := describe(p.viewer, s.Job)
	if i := slices.IndexFunc(groups, func(g waitingGroup) bool { return !g.elements.Empty() }); i >= 0 {
		job = groups[i].job
	}
	if s.Job.Array != nil {
		job.State = ""
	}
	return job
}

func (p *pager) addFinished(found []Row, totals *model.Totals) (_ []Row, err error) {
	o := &totals.Last
	if !p.matchesJob(o.Job) && !p.mayHaveMatched(o.Job) || !p.viewer.seesOutcome(o) {
		return found, nil
	}
	counts := model.PhaseCounts{model.PhaseDone: totals.Done, model.PhaseExited: totals.Exited}
	t := p.newTally(o.Job, query.Found{})
	if o.Unstarted.Empty() { // the totals of any other have only one element, as if that had not started
		if p.matchesJob(o.Job) {
			t.addOne(endOf(o), hostsOf(&o.Run))
		}
	} else {
		err = p.addEnds(t, o.Job, counts, func() (bool, error) { return p.service.core.Store.WasRerun(o.Job.ID) })
	}
	if err != nil || t.IsEmpty() {
		return found, err
	}
	job := describeOutcome(p.viewer, o)
	if o.Job.Array != nil {
		job.State = ""
		job.Run = api.Run{}
		job.End = api.End{At: job.End.At}
	}
	return append(found, p.row(o.Job, job, counts, t)), nil
}

// addEnds reads a job's history only if its counts do not tell how many of its finished elements are wanted.
func (p *pager) addEnds(t *tally, j *model.Job, counts model.PhaseCounts, wasRerun func() (bool, error)) (err error) {
	var rerun bool
	if p.endedSince != 0 {
		if rerun, err = wasRerun(); err != nil {
			return err
		}
	}
	differ, err := p.mayDiffer(j)
	if err != nil || !differ && !p.matchesChangeable(changeableOf(j)) {
		return err
	}
	var wanted model.PhaseCounts
	for _, phase := range finishedPhases {
		if p.query.MayPass(phase) && (p.cause == nil || phase == model.PhaseExited) {
			wanted[phase] = counts[phase]
		}
	}
	takesAll := !differ && p.hosts == nil && p.cause == nil && t.indices.Empty() && j.SubmittedAt >= p.endedSince
	if !rerun && (wanted == model.PhaseCounts{} || takesAll && !p.query.WithElements) {
		for _, phase := range finishedPhases {
			t.Counts[phase] = wanted[phase]
		}
		return nil
	}
	all, err := p.service.ends.of(p.service.core, j.ID)
	t.addAll(all)
	return err
}

// mayDiffer reports whether a job's finished elements may be unlike it in anything that is asked for.
func (p *pager) mayDiffer(j *model.Job) (bool, error) {
	if p.lasting == nil || j.ModifiedAt != 0 {
		return p.lasting != nil, nil
	}
	return p.service.core.Store.HasVariants(j.ID)
}

var finishedPhases = [...]model.Phase{model.PhaseDone, model.PhaseExited}

func (p *pager) row(j *model.Job, described api.Job, counts model.PhaseCounts, t *tally) Row {
	row := Row{
		ArraySummary: api.ArraySummary{Job: *p.viewer.show(&described), Counts: describeCounts(counts)},
		Found:        describeCounts(t.Counts), Superseded: describeCounts(t.superseded),
		Slots: t.Slots, Held: t.Held.Units(), MayControl: p.mayControl(j),
	}
	if p.query.WithElements {
		row.Elements = t.elements()
	}
	return row
}

func (p *pager) mayControl(j *model.Job) bool {
	by := p.caller.Actor()
	return by.User != "" && (by.User == j.User || by.Admin || slices.Contains(p.viewer.queues, j.Queue) ||
		p.viewer.leads(ownershipOf(j)))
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
