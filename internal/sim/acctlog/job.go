package acctlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// job is what the log tells of one.
type job struct {
	// Job lacks what follows from the rest.
	sim.Job
	loggedID   model.JobID
	dependency string
	wasHeld    bool
	// isDescribed says that Job is from the record of an end. That of an earlier run may be abridged.
	isDescribed bool
	life        acct.Life
	elements    []element
	// killed has those that ended while they waited, whether or not they had run before.
	killed []sim.Blank
	// started is the first start of any element, and ended the last end.
	started, ended model.Time
}

// element is one that has run. Its Task is of its last run.
type element struct {
	sim.Task
	// started is of its first run, and until is the end of its last record.
	started, until model.Time
	sequel         model.Sequel
	runs           int
}

// kept returns a copy that like texts share, since a part of a line would keep all of that in memory.
func kept[T ~string](text T) T { return T(unique.Make(string(text)).Value()) }

// describe keeps what bears on scheduling, and no command or path.
func (j *job) describe(record *acct.Record) {
	logged := record.Job
	j.loggedID = logged.ID
	j.wasHeld = j.wasHeld || record.WasHeld
	j.isDescribed = record.Sequel == model.Finished
	j.Label = fmt.Sprint("job ", logged.ID)
	j.Job.Job = model.Job{
		User: kept(logged.User), Group: kept(logged.Group), Queue: kept(logged.Queue), Project: kept(logged.Project),
		Name: strings.Clone(logged.Name), SubmitHost: kept(logged.SubmitHost), SubmittedAt: logged.SubmittedAt,
		MinSlots: logged.MinSlots, MaxSlots: logged.MaxSlots, Limits: logged.Limits, Rerunnable: logged.Rerunnable,
		BeginAt: logged.BeginAt, EndBy: logged.EndBy,
	}
	if logged.Request != nil {
		j.Request = new(unique.Make(*logged.Request).Value())
	}
	if logged.Array != nil {
		j.Array = new(unique.Make(*logged.Array).Value())
	}
	if logged.Dependency != nil {
		j.dependency = strings.Clone(logged.Dependency.Text)
	}
	more := logged.More()
	extras := model.Extras{Application: kept(more.Application), Estimate: more.Estimate, Interaction: more.Interaction}
	if extras != (model.Extras{}) {
		j.Extras = new(extras)
	}
}

func (j *job) addKilled(elements model.IndexSet, at model.Time) {
	if n := len(j.killed); n > 0 && j.killed[n-1].KilledAt == at {
		j.killed[n-1].Elements.Merge(elements)
	} else {
		j.killed = append(j.killed, sim.Blank{Elements: elements, KilledAt: at})
	}
}

// add takes in a record of a run, and reports whether that is later than all so far.
func (e *element) add(o *model.Outcome) (isNew bool) {
	e.started = e.started.OrSooner(o.Run.AssignedAt)
	_, until := o.Extent()
	goesOn := e.sequel == model.Continued && o.Charge.Begin == e.until
	if until <= e.until && !goesOn {
		return false
	}
	if !goesOn {
		e.runs++
		e.Run = 0
		e.CPU = 0
	}
	ran, _ := o.Charge.Times()
	e.Run += ran
	e.CPU += o.Charge.CPU
	e.Exit = exitOf(o.Exit)
	e.until = until
	e.sequel = o.Sequel
	return true
}

// exitOf makes any forced end but that at a time limit the owner's doing, or it would have the job run again.
func exitOf(logged model.Exit) model.Exit {
	switch reason := logged.Reason; {
	case logged.Succeeded():
		return model.Exit{}
	case reason == model.EndedByItself || reason == model.RunLimitReached || reason == model.CPULimitReached:
		return model.Exit{Code: logged.Code, Reason: reason}
	}
	return model.Exit{Code: logged.Code, Reason: model.KilledByOwner}
}

// complete makes its Tasks and its Blanks, and tells the workload of what is not as it was.
func (j *job) complete(w *sim.Workload) {
	var taken model.IndexSet
	slices.SortFunc(j.elements, func(a, b element) int { return cmp.Compare(a.Index, b.Index) })
	for _, e := range j.elements {
		e.RealWait = max(0, e.started.Sub(j.SubmittedAt))
		j.Tasks = append(j.Tasks, e.Task)
		j.started = j.started.OrSooner(e.started)
		taken.Add(e.Index)
		if e.runs > 1 {
			w.Adjusted.Add("It ran more than once, and runs only as it last did", j.Label, 1)
		} else if e.Exit.Reason != model.EndedByItself {
			w.Adjusted.Add("It was killed or lost, and runs for no longer than it did", j.Label, 1)
		}
	}
	for _, blank := range j.killed {
		blank.Elements.Subtract(taken)
		taken.Merge(blank.Elements)
		if n := blank.Elements.Len(); n > 0 {
			j.Blanks = append(j.Blanks, blank)
			w.LeftOut.Add("It was killed while it waited, so its run time is not known", j.Label, n)
		}
	}
	if j.wasHeld {
		j.waitForRealStart(w, "It was submitted held, and waits until it really began")
	}
}

func (j *job) waitForRealStart(w *sim.Workload, why string) {
	if len(j.Tasks) > 0 {
		j.BeginAt = max(j.BeginAt, j.started)
		w.Adjusted.Add(why, j.Label, len(j.Tasks))
	}
}

func (j *job) askForAnyHost(w *sim.Workload) {
	if j.Request == nil || j.Request.Hosts == "" {
		return
	}
	j.Request.Hosts = ""
	if len(j.Tasks) > 0 {
		w.Adjusted.Add("It named hosts, and runs on the one that there is", j.Label, len(j.Tasks))
	}
}
