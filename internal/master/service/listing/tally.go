package listing

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// cause is why an element has failed: a reason, or else its exit code.
type cause struct {
	code   int16
	reason model.EndReason
}

func causeOf(exit model.Exit) cause {
	if exit.Reason != model.EndedByItself {
		return cause{reason: exit.Reason}
	}
	return cause{code: int16(exit.Code)}
}

func (c cause) key() string {
	if c.reason == model.EndedByItself {
		return strconv.Itoa(int(c.code))
	}
	return c.reason.String()
}

func (c cause) describe() api.End {
	if c.reason == model.EndedByItself {
		return api.End{ExitCode: new(int32(c.code))}
	}
	return api.End{Reason: api.EndReason(c.reason.String())}
}

// parseCause reads a Failure's Key. It returns nil for none.
func parseCause(key string) (*cause, error) {
	if key == "" {
		return nil, nil
	} else if code, err := strconv.ParseInt(key, 10, 16); err == nil {
		return &cause{code: int16(code)}, nil
	} else if reason := model.EndReasonNamed(key); reason != model.EndedByItself {
		return &cause{reason: reason}, nil
	}
	return nil, api.Errorf(api.BadRequest, "%.40q is neither an exit code nor a reason such as TERM_MEMLIMIT", key)
}

// tally adds a job's finished elements that are wanted to the live ones that the core has found.
type tally struct {
	query.Found
	pager   *pager
	indices model.IndexSet
	// since is the time of the earliest end that is wanted, and that the caller may know of.
	since      model.Time
	superseded model.PhaseCounts
	// The rest is kept if the elements are asked for. Live has those that the core has found, though they have ended
	// since. The maps count the failures that stand.
	live    model.IndexSet
	earlier []earlierEnds
	byCause map[cause]int
	byHost  map[model.HostName]int
}

func (p *pager) newTally(j *model.Job, live query.Found) *tally {
	t := &tally{Found: live, pager: p, indices: p.indicesOf(j), since: p.endedSince}
	if !p.viewer.privileged(ownershipOf(j)) {
		t.since = max(t.since, p.viewer.historyBefore)
	}
	if p.query.WithElements {
		t.byCause = map[cause]int{}
		t.byHost = map[model.HostName]int{}
		for _, set := range live.Elements {
			t.live.Merge(set)
		}
	}
	return t
}

func (t *tally) wants(e end) bool {
	p := t.pager
	return e.at >= t.since && (!e.superseded || p.endedSince != 0) &&
		(len(p.query.Phases) == 0 || slices.Contains(p.query.Phases, e.phase)) &&
		(p.cause == nil || e.phase == model.PhaseExited && e.cause == *p.cause)
}

func (t *tally) addAll(all ends) {
	matches := convert.Each(all.kinds, t.pager.matchesChangeable)
	for _, e := range all.ofRuns {
		if matches[e.kind] {
			t.addOne(e, all.placements[e.placement])
		}
	}
	for _, u := range all.unstarted {
		if t.pager.hosts != nil || !matches[u.kind] || !t.wants(u.end) {
			continue
		}
		elements := filter.Narrow(u.elements, t.indices)
		if !u.superseded {
			elements = elements.Without(t.live)
		}
		t.count(u.end, elements.Len())
		switch {
		case !t.pager.query.WithElements || elements.Empty():
		case u.superseded:
			t.earlier = append(t.earlier, earlierEnds{end: u.end, unstarted: elements})
		default:
			t.Elements[u.phase].Merge(elements)
		}
	}
}

func (t *tally) addOne(e end, hosts []model.HostName) {
	p := t.pager
	if !t.wants(e) || !t.indices.Empty() && !t.indices.Has(e.index) || !e.superseded && t.live.Has(e.index) ||
		!p.anyHost && !slices.ContainsFunc(hosts, p.hosts.Has) {
		return
	}
	t.count(e, 1)
	switch {
	case !p.query.WithElements:
	case e.superseded:
		t.earlier = append(t.earlier, earlierEnds{end: e, host: hosts[0]})
	default:
		t.Elements[e.phase].Add(e.index)
		for i := 0; e.phase == model.PhaseExited && i < len(hosts); i++ {
			t.byHost[hosts[i]]++
		}
	}
}

func (t *tally) count(e end, elements int) {
	t.Counts[e.phase] += elements
	if e.superseded {
		t.superseded[e.phase] += elements
	} else if t.byCause != nil && e.phase == model.PhaseExited && elements > 0 {
		t.byCause[e.cause] += elements
	}
}

func (t *tally) elements() *Elements {
	e := &Elements{byPhase: t.Elements[:], earlier: t.earlier}
	for _, set := range e.byPhase {
		e.all.Merge(set)
	}
	for c, count := range t.byCause {
		e.Causes = append(e.Causes, Failure{Key: c.key(), End: c.describe(), Count: count})
	}
	for host, count := range t.byHost {
		e.Hosts = append(e.Hosts, Failure{Key: string(host), Count: count})
	}
	commonestFirst := func(a, b Failure) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key)) }
	slices.SortFunc(e.Causes, commonestFirst)
	slices.SortFunc(e.Hosts, commonestFirst)
	return e
}
