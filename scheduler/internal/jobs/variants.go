package jobs

import (
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// An array is one record and its exceptions. Elements that are changed apart become a variant, which is a Job of its
// own to package pending, and goes with its last element. The first variant stands for the array, and stays to the end.

// MaxVariants bounds those of one array, since a change to the array visits each.
const MaxVariants = 1024

// Variants yields all of a job's, the first first.
func (j *Job) Variants(yield func(*Job) bool) {
	if j.variants == nil {
		yield(j)
		return
	}
	for _, v := range j.variants {
		if !yield(v) {
			return
		}
	}
}

// HasVariants reports whether there are more than the first.
func (j *Job) HasVariants() bool { return j.variants != nil }

// IsEmpty reports whether the variant has no live element.
func (j *Job) IsEmpty() bool { return j.waiting+j.running == 0 }

func (j *Job) first() *Job {
	if j.variants == nil {
		return j
	}
	return j.variants[0]
}

func (j *Job) variant(number model.Variant) *Job {
	for v := range j.Variants {
		if v.Template.Variant == number {
			return v
		}
	}
	return nil
}

// Variant returns a live one, or nil.
func (s *Store) Variant(id model.VariantID) *Job {
	if j := s.Get(id.Job); j != nil {
		return j.variant(id.Variant)
	}
	return nil
}

// VariantOf returns that of an element, or nil if it is not live.
func (j *Job) VariantOf(index model.Index) *Job {
	if r := j.Run(index); r != nil {
		return r.Job
	}
	for v := range j.Variants {
		if v.pending.Has(index) || v.held.Has(index) || v.waiter != nil && v.waiter.Unmet.Has(index) {
			return v
		}
	}
	return nil
}

// NextVariant returns a number that no live variant has, and that is a Split which none has.
func (s *Store) NextVariant() model.Variant { return model.Variant(s.lastSplit + 1) }

// CheckVariants refuses so many more of a job, which is nil if it has finished, if it would have too many.
func (s *Store) CheckVariants(j *Job, more int) error {
	if j == nil {
		j = &Job{past: &noPast}
	}
	if more > 0 && max(1, len(j.variants))+more > MaxVariants {
		return api.Errorf(api.LimitExceeded,
			"The array's elements would be of more than %d kinds, which is the limit; change more of them alike",
			MaxVariants)
	}
	for v := range j.Variants {
		if v.waiter != nil {
			if err := s.deps.CheckCopies(v.waiter, more); err != nil {
				return err
			}
		}
	}
	return nil
}

// Portion is those of some live elements that are of one variant.
type Portion struct {
	Of       *Job
	Elements model.IndexSet
	Runs     []*Run
}

// Waiting counts those that are not on hosts.
func (p *Portion) Waiting() int { return p.Elements.Len() - len(p.Runs) }

// Allocations returns what its runs hold.
func (p *Portion) Allocations() []*place.Allocation {
	held := make([]*place.Allocation, len(p.Runs))
	for i, r := range p.Runs {
		held[i] = &r.InCache
	}
	return held
}

// IsAll reports whether the variant has no others.
func (p *Portion) IsAll() bool { return p.Elements.Len() == int(p.Of.waiting+p.Of.running) }

// HasAllWaiting reports whether none of the variant's others waits.
func (p *Portion) HasAllWaiting() bool { return p.Waiting() == int(p.Of.waiting) }

// Portions divides live elements. It has one for each variant, though that be empty.
func (j *Job) Portions(live model.IndexSet) []Portion {
	if j.variants == nil {
		return []Portion{{Of: j, Elements: live, Runs: slices.Collect(j.RunsAmong(live))}}
	}
	portions := make([]Portion, len(j.variants))
	byVariant := map[*Job]*Portion{}
	for i, v := range j.variants {
		var waiting model.IndexSet
		v.addWaitingTo(&waiting)
		portions[i] = Portion{Of: v, Elements: waiting.Intersection(live)}
		byVariant[v] = &portions[i]
	}
	for r := range j.RunsAmong(live) {
		p := byVariant[r.Job]
		p.Elements.Add(r.ID.Index)
		p.Runs = append(p.Runs, r)
	}
	return portions
}

// Own returns all of a variant's live elements.
func (j *Job) Own() Portion {
	own := Portion{Of: j}
	j.addWaitingTo(&own.Elements)
	for r := range j.Runs {
		if r.Job == j {
			own.Elements.Add(r.ID.Index)
			own.Runs = append(own.Runs, r)
		}
	}
	return own
}

func (j *Job) variantStates() (states []model.VariantState) {
	if j.variants == nil {
		return nil
	}
	for _, p := range j.Portions(j.LiveAmong(model.IndexSet{}))[1:] {
		at := p.Of.Position()
		states = append(states, model.VariantState{
			Job: p.Of.Template, Elements: p.Elements, Place: at.Place, Split: at.Split,
		})
	}
	return states
}

// addVariant gives a job one more, as yet without elements.
func (s *Store) addVariant(j *Job, whole *model.Job, at pending.Position) (*Job, error) {
	v := &Job{Queue: s.queues.Ensure(whole.Queue), owner: j.owner, past: j.past}
	v.set(whole)
	if err := s.begin(v, at); err != nil {
		return nil, err
	}
	if j.variants == nil {
		j.variants = []*Job{j}
	}
	j.variants = append(j.variants, v)
	return v, nil
}

// dropEmptyVariants comes after a change to any.
func (s *Store) dropEmptyVariants(j *Job) {
	first := j.first()
	first.variants = slices.DeleteFunc(first.variants, func(v *Job) bool {
		isEmpty := v != first && v.IsEmpty()
		if isEmpty {
			s.end(v)
		}
		return isEmpty
	})
	if len(first.variants) == 1 {
		first.variants = nil
	}
}

// separate moves elements to the variant of a change, and returns that and the one that they were of.
func (s *Store) separate(j *Job, e model.JobModified) (from, to *Job, err error) {
	from, to = j.VariantOf(e.Elements.Min()), j.variant(e.Job.Variant)
	if from == nil || from == to {
		return nil, nil, fmt.Errorf("element %d[%d] is not live in another variant", j.ID, e.Elements.Min())
	}
	if to == nil {
		next := pending.Position{Place: from.Position().Place, Split: model.Split(e.Job.Variant)}
		if to, err = s.addVariant(j, e.Job, next); err != nil {
			return nil, nil, err
		}
	}
	var waiting model.IndexSet
	from.addWaitingTo(&waiting)
	waiting = waiting.Intersection(e.Elements)
	s.countWaiting(from, -waiting.Len())
	from.pending.Subtract(waiting)
	held := from.held.Intersection(waiting)
	from.held.Subtract(held)
	var unmet, met model.IndexSet
	switch {
	case e.Rebound && e.Job.Dependency != nil:
		unmet = waiting
		met = e.Elements.Without(waiting)
	case !e.Rebound && from.waiter != nil:
		unmet = from.waiter.Unmet.Intersection(waiting)
		met = from.waiter.Met.Intersection(e.Elements)
	}
	s.admitWaiting(to, waiting, held, unmet)
	s.addMet(to, met)
	s.dropFromWaiter(from, e.Elements) // after that, so that the ends which both need are kept
	for r := range j.RunsAmong(e.Elements) {
		s.leave(r, to.Template)
		from.running--
		to.running++
		r.Job = to
		r.InCache.Job = to.Template
		s.hold(r)
		s.queues.RunsMoved(from.Queue, to.Queue)
	}
	return from, to, nil
}

// admitWaiting gives a variant elements that wait, of which some are held and some have an unmet dependency.
func (s *Store) admitWaiting(j *Job, waiting, held, unmet model.IndexSet) {
	j.pending.Merge(waiting)
	j.pending.Subtract(held)
	j.held.Merge(held)
	s.countWaiting(j, waiting.Len())
	s.addUnmet(j, unmet)
}

// Oversees reports whether an actor may treat some live elements of a job as an administrator does.
func (s *Store) Oversees(by model.Actor, j *Job, live model.IndexSet) bool {
	oversees := func(v *Job) bool { return s.Config.Oversees(by, v.Template, &v.Queue.Queue) }
	if j.variants == nil {
		return oversees(j)
	}
	isBeyond := func(p Portion) bool { return !p.Elements.Empty() && !oversees(p.Of) }
	return !slices.ContainsFunc(j.Portions(live), isBeyond)
}

func (s *Store) noteSplit(j *Job) {
	s.lastSplit = max(s.lastSplit, j.Position().Split, model.Split(j.Template.Variant))
}
