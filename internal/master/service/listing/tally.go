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
	superseded int
	// These count the failures, if the elements are asked for.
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
		t.count(u.end, elements.Len())
		if t.pager.query.WithElements {
			t.Elements[u.phase].Merge(elements)
		}
	}
}

func (t *tally) addOne(e end, hosts []model.HostName) {
	p := t.pager
	if !t.wants(e) || !t.indices.Empty() && !t.indices.Has(e.index) ||
		!p.anyHost && !slices.ContainsFunc(hosts, p.hosts.Has) {
		return
	}
	t.count(e, 1)
	if !p.query.WithElements {
		return
	}
	t.Elements[e.phase].Add(e.index)
	for i := 0; e.phase == model.PhaseExited && i < len(hosts); i++ {
		t.byHost[hosts[i]]++
	}
}

func (t *tally) count(e end, elements int) {
	t.Counts[e.phase] += elements
	if e.superseded {
		t.superseded += elements
	}
	if t.byCause != nil && e.phase == model.PhaseExited && elements > 0 {
		t.byCause[e.cause] += elements
	}
}

func (t *tally) elements() *Elements {
	e := &Elements{byPhase: t.Elements[:]}
	for _, set := range e.byPhase {
		e.all.Merge(set)
	}
	for c, count := range t.byCause {
		f := Failure{Key: c.reason.String(), End: api.End{Reason: api.EndReason(c.reason.String())}, Count: count}
		if c.reason == model.EndedByItself {
			f.Key = strconv.Itoa(int(c.code))
			f.End.ExitCode = new(int32(c.code))
		}
		e.Causes = append(e.Causes, f)
	}
	for host, count := range t.byHost {
		e.Hosts = append(e.Hosts, Failure{Key: string(host), Count: count})
	}
	commonestFirst := func(a, b Failure) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key)) }
	slices.SortFunc(e.Causes, commonestFirst)
	slices.SortFunc(e.Hosts, commonestFirst)
	return e
}

// Elements are those of an array that a Search has selected.
type Elements struct {
	// Causes and Hosts count the ones that have failed, the commonest first. One counts for each host that it ran on.
	Causes, Hosts []Failure
	byPhase       []model.IndexSet
	all           model.IndexSet
}

// Failure counts the failed elements of one host, or of one cause, which End describes.
type Failure struct {
	Key   string
	End   api.End
	Count int
}

// Len returns how many there are.
func (e *Elements) Len() int { return e.all.Len() }

// Page returns up to most, from a position on.
func (e *Elements) Page(from, most int) (list api.IndexList) {
	for position := from; position < e.Len() && position-from < most; position++ {
		list = list.Append(api.Index(e.all.At(position)))
	}
	return list
}

// In returns those that are in any of some states.
func (e *Elements) In(states ...api.State) api.IndexList {
	var set model.IndexSet
	for _, state := range states {
		set.Merge(e.byPhase[phaseOf(state)])
	}
	return convert.IndexList(set)
}

// Stretch is neighbouring elements.
type Stretch struct {
	First, Last api.Index
	Counts      map[api.State]int
}

// Stretches divides them into at most so many. All but the last have size elements.
func (e *Elements) Stretches(most int) (stretches []Stretch, size int) {
	count := e.Len()
	size = (count + most - 1) / most
	for position := 0; position < count; position += size {
		span := model.Span{First: e.all.At(position), Last: e.all.At(min(position+size, count) - 1)}
		var counts model.PhaseCounts
		for phase, set := range e.byPhase {
			counts[phase] = set.Count(span)
		}
		stretches = append(stretches, Stretch{api.Index(span.First), api.Index(span.Last), describeCounts(counts)})
	}
	return stretches, size
}
