package listing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// The describe functions fill in private fields too, which viewer.show then leaves out.
func describe(v *viewer, j *model.Job) api.Job {
	job := api.Job{
		ID: api.JobID(j.ID), User: string(j.User), Group: string(j.Group), Queue: string(j.Queue),
		Project: api.Text(j.Project), Name: api.Text(j.Name), Command: api.Text(v.command(j)),
		SubmitHost: string(j.SubmitHost), SubmittedAt: j.SubmittedAt.Std(),
		SubmitDir: api.Text(j.SubmitDir), WorkDir: api.Text(j.WorkDir),
		Stdout:   api.OutputFile{Path: api.Text(j.Stdout.Path), Overwrite: j.Stdout.Overwrite},
		Stderr:   api.OutputFile{Path: api.Text(j.Stderr.Path), Overwrite: j.Stderr.Overwrite},
		Priority: j.Priority, MinSlots: j.MinSlots, MaxSlots: j.MaxSlots, Limits: convert.Limits(j.Limits),
		OwnLimits: convert.Limits(j.OwnLimits()), Rerunnable: j.Rerunnable, UnixGroup: string(j.UnixGroup),
		BeginAt: j.BeginAt.Std(), EndBy: j.EndBy.Std(), Imported: j.Imported,
		Placement: describeRequest(j.Request), Extras: describeExtras(j.More()),
	}
	if !v.privileged(ownershipOf(j)) {
		job.MailTo = ""
	}
	if j.Request != nil {
		job.Unit, job.TempUnit = uint64(j.Request.Unit), uint64(j.Request.TempUnit)
		job.Attached = j.Request.Attached
	}
	if j.Dependency != nil {
		job.Dependency = api.Text(j.Dependency.Text)
	}
	if j.Array != nil {
		job.Array = j.Array.Spec
	}
	return job
}

var heldReasons = []api.Reason{{Code: "held", Text: "The job was suspended by the user while pending"}}

// dependencyTexts are by a reason's code. The condition follows them, but not in a summary.
var dependencyTexts = map[string]string{
	"dependency":           "Job dependency condition not satisfied",
	"dependency_never_met": "Dependency condition invalid or never satisfied",
}

var pauseReasons = map[model.Pause][]api.Reason{
	model.PausedByPreemption: {{Code: "preempted", Text: "The job was preempted"}},
	model.PausedByWindow:     {{Code: "run_window", Text: "The run windows of the queue are closed"}},
	model.PausedForResources: {{Code: "resuming", Text: "Waiting for the resources that it gave back while suspended"}},
}

// waitingGroup is waiting elements of which the same is true.
type waitingGroup struct {
	job      api.Job
	elements model.IndexSet
}

// groupWaiting parts a job's pending elements from its held ones, and those by
// their dependency and by why they were requeued.
func groupWaiting(v *viewer, view *query.JobView) []waitingGroup {
	pending := describe(v, view.Job)
	pending.Requirement = api.Text(view.Requirement)
	held := pending
	pending.State = api.Pending
	held.State = api.Held
	held.Reasons = heldReasons
	for _, why := range view.Reasons {
		pending.Reasons = append(pending.Reasons, why.Describe())
	}
	groups := []waitingGroup{{pending, view.Pending}, {held, view.Held}}
	if !view.Unmet.Empty() {
		// part takes elements out of the first group, for a reason of their own.
		groups[0].elements = view.Pending.Clone()
		part := func(elements model.IndexSet, code string) {
			group := waitingGroup{pending, groups[0].elements.Intersection(elements)}
			text := fmt.Sprintf("%s: %.200s", dependencyTexts[code], pending.Dependency)
			group.job.Reasons = []api.Reason{{Code: code, Text: text}}
			groups[0].elements.Subtract(elements)
			groups = append(groups, group)
		}
		part(view.NeverMet, "dependency_never_met")
		part(view.Unmet, "dependency")
	}
	if len(view.Retries) == 0 {
		return groups
	}
	return partRequeued(v, groups, view.Retries)
}

// partRequeued parts the groups further, by why their elements were requeued and for whom.
func partRequeued(v *viewer, groups []waitingGroup, retries []model.Retry) []waitingGroup {
	type cause struct {
		reason model.EndReason
		by     api.Preemptor
	}
	requeued := map[cause]model.IndexSet{}
	for _, retry := range retries {
		why := cause{reason: retry.Requeued}
		if why.reason == model.RequeuedByPreemption {
			why.by = v.preemptor(retry.Notes.Preemptor())
		}
		if set := requeued[why]; why.reason != model.EndedByItself {
			set.Add(retry.Index)
			requeued[why] = set
		}
	}
	causes := slices.SortedFunc(maps.Keys(requeued), func(a, b cause) int {
		return cmp.Or(cmp.Compare(a.reason, b.reason), cmp.Compare(a.by.ID, b.by.ID),
			cmp.Compare(a.by.Queue, b.by.Queue))
	})
	var parted []waitingGroup
	for _, group := range groups {
		fresh := group.elements.Clone()
		for _, why := range causes {
			again := waitingGroup{group.job, fresh.Intersection(requeued[why])}
			again.job.Requeued = api.EndReason(why.reason.String())
			again.job.PreemptedBy = why.by
			fresh.Subtract(again.elements)
			parted = append(parted, again)
		}
		parted = append(parted, waitingGroup{group.job, fresh})
	}
	return parted
}

func stateOf(r *model.Run) api.State { return convert.States[r.Phase()] }

// ElementsIn returns those of a live job that are in one of the states.
func ElementsIn(view *query.JobView, wanted []api.State) (elements model.IndexSet) {
	if slices.Contains(wanted, api.Pending) {
		elements.Merge(view.Pending)
	}
	if slices.Contains(wanted, api.Held) {
		elements.Merge(view.Held)
	}
	for i := range view.Runs {
		if r := &view.Runs[i]; slices.Contains(wanted, stateOf(r)) {
			elements.Add(r.ID.Index)
		}
	}
	return elements
}

func finalState(exit model.Exit) api.State { return convert.States[exit.Phase()] }

func describeRun(v *viewer, j *model.Job, r *model.Run) api.Job {
	job := describe(v, j)
	job.State = stateOf(r)
	job.Requeued = api.EndReason(r.Requeued.String())
	job.Requirement = api.Text(r.Requirement)
	job.KeptOutput = api.Text(r.Launch.Output)
	usage := r.TotalUsage()
	job.Run = api.Run{
		Attempt: uint32(r.ID.Attempt), Host: string(r.Host), Slots: r.Slots,
		StartedAt: cmp.Or(r.Launch.At, r.AssignedAt).Std(),
		PID:       r.Launch.PID, Home: api.Text(r.Launch.Home), Dir: api.Text(r.Launch.Dir),
		CPU: usage.CPU, Memory: uint64(usage.Memory), MaxMemory: uint64(usage.MaxMemory),
		AverageMemory: uint64(usage.AverageMemory), Swap: uint64(usage.Swap), MaxSwap: uint64(usage.MaxSwap),
		Threads: usage.Threads, StdoutIsFolder: r.Launch.StdoutIsFolder, StderrIsFolder: r.Launch.StderrIsFolder,
	}
	if job.State == api.Paused {
		job.Reasons = pauseReasons[r.Paused]
	}
	if r.Paused == model.PausedByPreemption {
		job.PreemptedBy = v.preemptor(r.Notes.Preemptor())
	}
	if a := r.Allocation; a != nil {
		for _, part := range a.Parts {
			job.Run.Parts = append(job.Run.Parts, api.Part{Host: string(part.Host), Slots: part.Slots, GPUs: part.GPUs})
		}
		sums := map[model.ResourceName]model.Amount{}
		for _, h := range a.Holdings {
			if r.Keeps(h) {
				sums[h.Resource] += h.Amount
			}
		}
		job.Run.Reserved = convert.Amounts(sums)
	}
	return job
}

// describeLiveRun adds what a paused run lacks to go on.
func describeLiveRun(v *viewer, view *query.JobView, r *model.Run) api.Job {
	job := describeRun(v, view.Job, r)
	job.Run.Suspended = r.StoppedUntil(model.TimeOf(time.Now()))
	for _, why := range view.Awaited[r.ID.Index] {
		job.Reasons = append(slices.Clip(job.Reasons), why.Describe())
	}
	return job
}

func describeOutcome(v *viewer, o *model.Outcome) api.Job {
	job := describeRun(v, o.Job, &o.Run)
	job.State = finalState(o.Exit)
	job.Run.Suspended = o.Run.StoppedUntil(o.Exit.At)
	job.Reasons = nil
	if o.Exit.Reason != model.Preempted {
		job.PreemptedBy = api.Preemptor{}
	}
	job.End = api.End{
		At: o.Exit.At.Std(), Reason: api.EndReason(o.Exit.Reason.String()), Detail: api.Text(o.Exit.Detail),
		PostFailed: o.Exit.PostFailed,
	}
	job.KeptOutput = api.Text(o.Exit.Output)
	if o.Exit.Code != model.NoExitCode {
		job.End.ExitCode = &o.Exit.Code
	}
	return job
}

func describeRequest(r *model.Request) (p api.Placement) {
	if r == nil {
		return p
	}
	for line := range strings.Lines(r.Resources) {
		p.Resources = append(p.Resources, api.Text(strings.TrimSuffix(line, "\n")))
	}
	p.GPU = api.Text(r.GPU)
	p.Hosts = api.Text(r.Hosts)
	p.Exclusive = r.Exclusive
	p.WholeHosts = r.WholeHosts
	p.Reservation = string(r.Reservation)
	p.ServiceClass = string(r.ServiceClass)
	return p
}

func describeExtras(e *model.Extras) api.Extras {
	return api.Extras{
		JobGroup: api.Text(e.JobGroup), Description: api.Text(e.Description), Application: string(e.Application),
		Estimate: e.Estimate, EndIfOrphaned: e.EndIfOrphaned,
		Input: api.Text(e.Input), LoginShell: api.Text(e.LoginShell), PreExec: api.Text(e.PreExec),
		PostExec:    api.Text(e.PostExec),
		Interactive: convert.Interactions[e.Interaction], MailTo: api.Text(e.Mail.To), MailAtStart: e.Mail.AtStart,
		MailAtEnd: e.Mail.AtEnd, MailOnlyFailure: e.Mail.OnlyFailure,
		WarnSignal: string(e.Warning.Signal), WarnBefore: e.Warning.Before, Esubs: api.Text(e.Esubs),
		OutputDir: api.Text(e.OutputDir), LicenseProject: api.Text(e.LicenseProject), MemoryPerHost: e.MemoryPerHost,
		RequeueCodes: api.Text(e.RequeueCodes), SuccessCodes: api.Text(e.SuccessCodes),
	}
}

// timeline is what is known of the past of some elements.
type timeline struct {
	waiting model.Notes
	// Of run and retries, at most one is set.
	run     *model.Run
	retries []model.Retry
	// outcome is nil for elements that are live.
	outcome *model.Outcome
}

func timelineOf(o *model.Outcome) timeline {
	past := timeline{waiting: o.Notes, outcome: o}
	if o.Unstarted.Empty() {
		past.run = &o.Run
	}
	return past
}

// earlier is zero for an element that neither has a run nor waits again.
func (s timeline) earlier(index model.Index) model.Earlier {
	if retry := s.retryOf(index); retry != nil {
		return retry.Earlier
	} else if s.run != nil {
		return s.run.Earlier
	}
	return model.Earlier{}
}

// rerunAt is zero for an element that has not been rerun.
func (s timeline) rerunAt(index model.Index) model.Time {
	at := s.earlier(index).RerunAt
	for _, note := range s.waiting {
		if note.Kind == model.NoteRerun && (note.Elements.Empty() || note.Elements.Has(index)) {
			at = max(at, note.At)
		}
	}
	return at
}

// retryOf returns nil for an element that does not wait again.
func (s timeline) retryOf(index model.Index) *model.Retry {
	at, found := slices.BinarySearchFunc(s.retries, index, func(r model.Retry, i model.Index) int {
		return cmp.Compare(r.Index, i)
	})
	if !found {
		return nil
	}
	return &s.retries[at]
}

// noteEvents has no State for a kind that leaves it as it was.
var noteEvents = map[model.NoteKind]api.Event{
	model.NoteHeld:     {Kind: api.EventHeld, State: api.Held},
	model.NoteReleased: {Kind: api.EventReleased, State: api.Pending},
	model.NoteModified: {Kind: api.EventModified}, model.NoteSwitched: {Kind: api.EventSwitched},
	model.NoteKillRequested: {Kind: api.EventDoomed},
	model.NoteDispatched:    {Kind: api.EventDispatched, State: api.Running},
	model.NoteRunning:       {Kind: api.EventResumed, State: api.Running},
	model.NoteSuspended:     {Kind: api.EventSuspended, State: api.Suspended},
	model.NotePaused:        {Kind: api.EventPaused, State: api.Paused},
	model.NotePreempted:     {Kind: api.EventPaused},
	model.NoteUnknown:       {Kind: api.EventUnknown, State: api.Unknown},
	model.NoteCommented:     {Kind: api.EventCommented},
	model.NoteRerun:         {Kind: api.EventRequeued, State: api.Pending},
	model.NoteRequeued:      {Kind: api.EventRequeued, State: api.Pending},
}

// events tells one element's. A host's clock may differ from the master's, so none is put before the last.
func (s timeline) events(v *viewer, job *api.Job, index model.Index) []api.Event {
	notes := append(s.waiting.About(index), s.earlier(index).Notes...)
	events := []api.Event{{At: job.SubmittedAt, Kind: api.EventSubmitted, State: api.Pending}}
	for _, note := range notes {
		e := noteEvents[note.Kind]
		e.At = note.At.Std()
		e.Detail = note.Detail
		e.PreemptedBy = v.preemptor(note.By, note.At)
		// A run that was going on has a note of its pause too.
		if last := &events[len(events)-1]; note.Kind == model.NotePreempted && last.Kind == e.Kind &&
			last.At.Equal(e.At) {
			last.PreemptedBy = e.PreemptedBy
			continue
		}
		events = append(events, e)
	}
	if r := s.run; r != nil {
		events = append(events, api.Event{
			At: r.AssignedAt.Std(), Kind: api.EventDispatched, State: api.Running, Detail: string(r.Host),
		})
		if r.Launch.At != 0 {
			events = append(events, api.Event{At: max(r.Launch.At, r.AssignedAt).Std(), Kind: api.EventStarted})
		}
	}
	slices.SortStableFunc(events, func(a, b api.Event) int { return a.At.Compare(b.At) })
	if last := events[len(events)-1].At; job.State.Finished() {
		if job.End.At.After(last) {
			last = job.End.At
		}
		events = append(events, api.Event{At: last, Kind: api.EventEnded, State: job.State})
	}
	for i := 1; i < len(events); i++ {
		events[i].State = cmp.Or(events[i].State, events[i-1].State)
	}
	return events
}
