package listing

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Elements are those of an array that a Search has selected as they are now, and the earlier ends that it has.
type Elements struct {
	// Causes and Hosts count the ones that have failed, the commonest first. One counts for each host that it ran on.
	Causes, Hosts []Failure
	byPhase       []model.IndexSet
	all           model.IndexSet
	earlier       []earlierEnds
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

// earlierEnds is the end of a run on a host, or else of some unstarted elements, which have since been rerun.
type earlierEnds struct {
	end
	host      model.HostName
	unstarted model.IndexSet
}

// EarlierEnd is how an element had ended before it was rerun.
type EarlierEnd struct {
	Index api.Index
	State api.State
	Host  string
	End   api.End
}

// Earlier returns up to most of those, from a position on.
func (e *Elements) Earlier(from, most int) (page []EarlierEnd) {
	for _, ends := range e.earlier {
		count := max(1, ends.unstarted.Len())
		for ; from < count && len(page) < most; from++ {
			one := EarlierEnd{
				Index: api.Index(max(ends.index, ends.unstarted.At(from))), State: convert.States[ends.phase],
				Host: string(ends.host), End: ends.cause.describe(),
			}
			one.End.At = ends.at.Std()
			page = append(page, one)
		}
		if len(page) == most {
			break
		}
		from -= count
	}
	return page
}
