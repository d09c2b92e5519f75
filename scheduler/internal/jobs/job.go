package jobs

import (
	"cmp"
	"iter"
	"reflect"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Job is one with elements that have yet to finish, or one variant of such an array. Other packages only read it.
//
// An array's variants share its past. What is said of sets of elements, and of runs, is of the whole array; what bears
// on placement is of the variant.
type Job struct {
	pending.Entry
	Queue *queues.Queue
	owner *User
	own   perJob

	pending, held model.IndexSet
	// waiting counts those, and the elements whose dependency is unmet. running counts the variant's runs.
	waiting, running int32
	waiter           *deps.Waiter // nil unless it has a dependency
	*past
}

// past is what has happened to a job since it was submitted.
type past struct {
	runs    btree.Map[model.Index, *Run]
	retries map[model.Index]model.Retry // of waiting elements that have had a run
	// avoiding has all of those that avoid some hosts.
	avoiding model.IndexSet
	// stoppedByAdmin is as in a model.JobState.
	stoppedByAdmin model.IndexSet
	done, exited   int32
	// staged counts the runs that are.
	staged int32
	// ends is kept of an array, and of a job that a dependency names.
	ends   *model.Ends
	notes  model.Notes
	reruns model.Reruns
	// variants has all, the first first, or is nil if there is only that.
	variants []*Job
	// payer is that of the first variant's runs without an Origin, once there has been one.
	payer *queues.Payer
	// backoffUntil, which is not durable, spaces out the tries of a pre-execution command that fails.
	backoffUntil model.Time
}

// noPast is shared by the jobs that have only ever waited, which in a deep queue are nearly all. It is never written.
var noPast past

// Run returns an element's, or nil.
func (j *Job) Run(index model.Index) *Run {
	r, _ := j.runs.Get(index)
	return r
}

// Runs yields all in the order of their indices.
func (j *Job) Runs(yield func(*Run) bool) {
	j.runs.Scan(func(_ model.Index, r *Run) bool { return yield(r) })
}

// RunsFrom is Runs from an index on.
func (j *Job) RunsFrom(first model.Index) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		j.runs.Ascend(first, func(_ model.Index, r *Run) bool { return yield(r) })
	}
}

// RunsAmong is Runs for the chosen elements.
func (j *Job) RunsAmong(chosen model.IndexSet) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		last := chosen.Max()
		j.runs.Ascend(chosen.Min(), func(index model.Index, r *Run) bool {
			return index <= last && (!chosen.Has(index) || yield(r))
		})
	}
}

// RunCount returns how many there are.
func (j *Job) RunCount() int { return j.runs.Len() }

// HasStaged reports whether any of them is staged.
func (j *Job) HasStaged() bool { return j.staged > 0 }

// Waiting counts the elements that are not on hosts.
func (j *Job) Waiting() (count int) {
	for v := range j.Variants {
		count += int(v.waiting)
	}
	return count
}

// Waits reports whether any of the variant's elements is not on a host.
func (j *Job) Waits() bool { return j.waiting > 0 }

// HasPending reports whether an element of the variant is neither held nor waiting for its dependency.
func (j *Job) HasPending() bool { return !j.pending.Empty() }

// WaitingSets divides the variant's elements that are not on hosts. The caller must not change them.
func (j *Job) WaitingSets() (pending, unmet, held model.IndexSet) {
	return j.pending, j.unmet(), j.held
}

// HasHeld reports whether any of the chosen elements is held.
func (j *Job) HasHeld(chosen model.IndexSet) bool {
	for v := range j.Variants {
		if !v.held.Intersection(chosen).Empty() {
			return true
		}
	}
	return false
}

// HasStoppedByAdmin reports whether an administrator has held or suspended any of the chosen elements.
func (j *Job) HasStoppedByAdmin(chosen model.IndexSet) bool {
	return !j.stoppedByAdmin.Intersection(chosen).Empty()
}

// IsWhole reports whether some of the live elements are all of them.
func (j *Job) IsWhole(live model.IndexSet) bool { return live.Len() == j.Waiting()+j.runs.Len() }

// Startable counts the variant's elements that could start now, given hosts.
func (j *Job) Startable() int {
	if array := j.Template.Array; array != nil && array.Limit > 0 {
		return min(j.pending.Len(), int(array.Limit)-j.runs.Len())
	}
	return j.pending.Len()
}

// Finished counts the elements that are.
func (j *Job) Finished() (done, exited int) { return int(j.done), int(j.exited) }

// LiveAmong returns a new set of the chosen elements that have yet to finish. No chosen ones means all.
func (j *Job) LiveAmong(chosen model.IndexSet) (live model.IndexSet) {
	for v := range j.Variants {
		v.addWaitingTo(&live)
	}
	runs := j.Runs
	if !chosen.Empty() {
		live = live.Intersection(chosen)
		runs = j.RunsAmong(chosen)
	}
	for r := range runs {
		live.Add(r.ID.Index)
	}
	return live
}

func (j *Job) addWaitingTo(set *model.IndexSet) {
	set.Merge(j.pending)
	set.Merge(j.held)
	if j.waiter != nil {
		set.Merge(j.waiter.Unmet)
	}
}

// State returns a copy of the job that later changes do not touch.
// Unless only is empty, it has just the runs of those elements.
func (j *Job) State(only model.IndexSet) model.JobState {
	state := model.JobState{
		Job: j.Whole(), Done: int(j.done), Exited: int(j.exited), Place: j.Position().Place, Split: j.Position().Split,
		Notes: j.notes, StoppedByAdmin: j.stoppedByAdmin.Clone(), Variants: j.variantStates(),
		Reruns: model.Reruns{Elements: j.reruns.Elements.Clone(), Attempt: j.reruns.Attempt},
	}
	for v := range j.Variants {
		state.Pending.Merge(v.pending)
		state.Held.Merge(v.held)
		if v.waiter != nil {
			state.Pending.Merge(v.unmet())
			state.Unmet.Merge(v.waiter.Unmet)
			state.Met.Merge(v.waiter.Met)
		}
	}
	for _, retry := range j.retries {
		if only.Empty() || only.Has(retry.Index) {
			state.Retries = append(state.Retries, retry)
		}
	}
	slices.SortFunc(state.Retries, func(a, b model.Retry) int { return cmp.Compare(a.Index, b.Index) })
	runs := j.RunsAmong(only)
	if only.Empty() {
		state.Runs = slices.Grow(state.Runs, j.runs.Len())
		runs = j.Runs
	}
	for r := range runs {
		state.Runs = append(state.Runs, r.Run)
	}
	return state
}

// NextRun returns the id of the run that the job would start next. It must have a pending element.
func (s *Store) NextRun(j *Job) model.RunID { return s.NextRunOf(j, j.next()) }

// NextRunOf names the run that an element would get.
func (s *Store) NextRunOf(j *Job, index model.Index) model.RunID {
	return model.RunID{Job: j.ID, Index: index, Attempt: max(j.lastAttempt(index), s.usedAttempts) + 1}
}

func (j *Job) lastAttempt(index model.Index) model.Attempt {
	if retry, has := j.retries[index]; has || !j.reruns.Elements.Has(index) {
		return retry.Attempt
	}
	return j.reruns.Attempt
}

// next returns the pending element whose turn it is. Those that avoid some hosts come last, or they would hold up the
// rest.
func (j *Job) next() model.Index {
	if first := j.pending.Min(); !j.avoiding.Has(first) {
		return first
	}
	rest := j.pending.Clone()
	rest.Subtract(j.avoiding)
	if rest.Empty() {
		return j.pending.Min()
	}
	return rest.Min()
}

func (j *Job) nextAvoids() model.HostList {
	if len(j.retries) == 0 || j.pending.Empty() {
		return ""
	}
	return j.retries[j.next()].Avoid
}

func (j *Job) noteRetry(retry model.Retry) {
	if j.retries == nil {
		j.retries = map[model.Index]model.Retry{}
	}
	j.retries[retry.Index] = retry
	if retry.Avoid != "" {
		j.avoiding.Add(retry.Index)
	}
}

func (s *Store) countWaiting(j *Job, elements int) {
	slots := elements * int(j.Template.MinSlots)
	j.waiting += int32(elements)
	j.owner.waiting += elements
	j.countStored(0, elements)
	j.owner.slots.Pending += slots
	j.Queue.CountWaiting(elements, slots)
	s.groups.count(j, GroupCounts{Waiting: elements})
}

// SharedAreBlank is for tests. It reports whether nothing has written to what all fresh jobs share.
func SharedAreBlank() bool {
	return reflect.ValueOf(noPast).IsZero() && reflect.ValueOf(noEnds).IsZero()
}
