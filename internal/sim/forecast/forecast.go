// Package forecast says when waiting jobs will start.
//
// It opens a copy of the cluster, and lets that run ahead in virtual time. So all that the core heeds is heeded, by the
// code that will decide. It takes it that no more jobs come, that all succeed, and that each runs for as long as
// RunTimes expects. Like the core, it reads no clock and draws no random numbers.
package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// MostWaiting is for Cluster.BeginCopy.
	MostWaiting = 20_000
	// MostStarts is how many a forecast follows.
	MostStarts = 200_000
)

// Outlook says what a forecast knows of a start or an end.
type Outlook uint8

// The outlooks.
const (
	// NotCovered is of a job that the copy lacks.
	NotCovered Outlook = iota
	Expected
	// Later is past the time at which the forecast had to stop.
	Later
	// Unknown may have to wait for a run of which nothing tells when it ends.
	Unknown
	// Never does not come about unless somebody acts.
	Never
)

// Moment is a start or an end.
type Moment struct {
	Outlook Outlook
	// At is when it is Expected, or what it is Later than.
	At model.Time
	// Host is the first of a start that is Expected.
	Host model.HostName
	// Bases are those of the run times that have ended by then.
	Bases Basis
	// MayBeSooner says that a run of unknown length was taken to go on until then.
	MayBeSooner bool
}

// Forecast never changes, and so is safe for concurrent use.
type Forecast struct {
	// At is when the cluster was copied.
	At      model.Time
	covered model.JobID
	jobs    map[model.JobID]*job
	// rest is what holds for all that it has not seen happen.
	rest Moment
}

// job is what is foreseen for one.
type job struct {
	expectation Expectation
	// starts are by index once the forecast is made.
	starts []start
	end    Moment
	// live counts the elements that have yet to end.
	live int
	// toCut, if it is positive, counts the starts after which jobs would have their turn that the copy lacks.
	toCut int
	// orphan depends on one that the copy lacks.
	orphan bool
	// stuck has the elements that would wait in an empty cluster too, and mayStart says that some others would not.
	stuck    model.IndexSet
	mayStart bool
}

type start struct {
	index model.Index
	Moment
}

// Make follows a copy until nothing more happens, or for MostStarts, or until ctx ends, which is no error.
func Make(ctx context.Context, from *scheduler.Copy, runTimes *RunTimes) (*Forecast, error) {
	w, err := newWorld(from, runTimes, func() {})
	if err != nil {
		return nil, err
	}
	return w.run(ctx), nil
}

// Trial is a copy that has been opened, for jobs to be submitted to it alone.
type Trial struct{ world *world }

// NewTrial opens one. That and its forecast call pause between slices of their work.
func NewTrial(from *scheduler.Copy, runTimes *RunTimes, pause func()) (*Trial, error) {
	w, err := newWorld(from, runTimes, pause)
	return &Trial{w}, err
}

// Submit is that of the Cluster.
func (t *Trial) Submit(s scheduler.Submission) (model.Receipt, error) {
	receipt, err := t.world.core.Submit(s)
	if err != nil {
		return receipt, err
	}
	t.world.core.LetEnter(receipt, math.MaxInt)
	for _, n := range s.Jobs {
		t.world.addJob(n.Job, n.Elements.Len())
		t.Await(n.Job.ID)
	}
	return receipt, nil
}

// Cluster is for questions before the forecast is made.
func (t *Trial) Cluster() *scheduler.Cluster { return t.world.core }

// Await has the forecast go on until the job's first start, and no further than it must for that.
func (t *Trial) Await(id model.JobID) { t.world.awaited[id] = true }

// Forecast is Make, and may be called once.
func (t *Trial) Forecast(ctx context.Context) *Forecast { return t.world.run(ctx) }

func (j *job) sortStarts() {
	slices.SortStableFunc(j.starts, func(a, b start) int { return cmp.Compare(a.index, b.index) })
	j.starts = slices.CompactFunc(j.starts, func(a, b start) bool { return a.index == b.index })
}

// Start is for an element that was waiting.
func (f *Forecast) Start(id model.JobID, index model.Index) Moment {
	j := f.jobs[id]
	if j == nil {
		return f.uncopied(id)
	}
	byIndex := func(s start, index model.Index) int { return cmp.Compare(s.index, index) }
	if at, found := slices.BinarySearchFunc(j.starts, index, byIndex); found {
		return j.starts[at].Moment
	}
	return f.unseen(j, j.stuck.Has(index))
}

// FirstStart is the earliest of a job's.
func (f *Forecast) FirstStart(id model.JobID) Moment {
	switch j := f.jobs[id]; {
	case j == nil:
		return f.uncopied(id)
	case len(j.starts) == 0:
		return f.unseen(j, !j.stuck.Empty() && !j.mayStart)
	default:
		return slices.MinFunc(j.starts, func(a, b start) int { return cmp.Compare(a.At, b.At) }).Moment
	}
}

// End is that of a job's last element.
func (f *Forecast) End(id model.JobID) Moment {
	switch j := f.jobs[id]; {
	case j == nil:
		return f.uncopied(id)
	case j.end.Outlook != Expected:
		return f.unseen(j, !j.stuck.Empty())
	default:
		return j.end
	}
}

func (f *Forecast) uncopied(id model.JobID) Moment {
	if id > f.covered {
		return Moment{}
	}
	return f.rest
}

func (f *Forecast) unseen(j *job, isStuck bool) Moment {
	switch {
	case j.orphan:
		return Moment{}
	case isStuck:
		return Moment{Outlook: Never}
	}
	return f.rest
}
