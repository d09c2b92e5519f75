package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// record is what the listing tells of one job.
type record struct {
	// job lacks what follows from the rest.
	job        sim.Job
	dependency string
	// redacted says that any dependency is hidden.
	redacted    bool
	reservation model.ReservationName
	elements    []element
	// releasedAt is when the first was let go, of a job that was submitted held.
	releasedAt model.Time
	// started is the first start of any element, ended the last end, and live counts those without one.
	started, ended model.Time
	live           int
}

// element is one of a record's. Its Task is of its last attempt.
type element struct {
	sim.Task
	// started is zero unless it has a run, and runningSince unless that goes on.
	started, runningSince, ended model.Time
}

func timeOf(t time.Time) model.Time {
	if t.IsZero() {
		return 0
	}
	return model.TimeOf(t)
}

// newRecord keeps what bears on scheduling, and no command or path.
func newRecord(j *api.Job) *record {
	l := j.OwnLimits
	job := model.Job{
		ID: model.JobID(j.ID), User: model.UserName(j.User), Group: model.GroupName(j.Group),
		Queue: model.QueueName(j.Queue),
		Name:  string(j.Name), Project: string(j.Project), SubmitHost: model.HostName(j.SubmitHost),
		SubmittedAt: timeOf(j.SubmittedAt),
		Priority:    j.Priority, MinSlots: j.MinSlots, MaxSlots: j.MaxSlots, Request: requestOf(j),
		Rerunnable: j.Rerunnable,
		BeginAt:    timeOf(j.BeginAt), EndBy: timeOf(j.EndBy),
		Limits: model.Limits{
			Run: l.Run, CPU: l.CPU, Processes: l.Processes, Memory: model.Bytes(l.Memory),
			Core: model.Bytes(l.Core), Stack: model.Bytes(l.Stack), Data: model.Bytes(l.Data),
			File: model.Bytes(l.File),
		},
	}
	if j.Array != "" {
		_, most, _ := strings.Cut(j.Array, "%")
		limit, _ := strconv.ParseInt(most, 10, 32) // none is zero
		job.Array = &model.Array{Spec: j.Array, Limit: int32(limit)}
	}
	if j.Application != "" || j.Interactive != "" {
		job.Extras = (&model.Extras{Application: model.ApplicationName(j.Application)})
		if j.Interactive != "" {
			job.Extras.Interaction = model.ByPipes
		}
	}
	return &record{
		job:        sim.Job{Job: job, Label: fmt.Sprint("job ", j.ID)},
		dependency: string(j.Dependency), redacted: j.Redacted, reservation: model.ReservationName(j.Reservation),
	}
}

func requestOf(j *api.Job) *model.Request {
	lines := make([]string, len(j.Resources))
	for i, line := range j.Resources {
		lines[i] = string(line)
	}
	request := model.Request{
		Resources: strings.Join(lines, "\n"), GPU: string(j.GPU), Hosts: model.HostList(j.Hosts),
		Exclusive: j.Exclusive, WholeHosts: j.WholeHosts,
	}
	// The configuration that is tried attaches jobs in its own way.
	if !j.Attached {
		request.ServiceClass = model.ServiceClassName(j.ServiceClass)
	}
	if request == (model.Request{}) {
		return nil
	}
	request.Unit, request.TempUnit = model.Bytes(j.Unit), model.Bytes(j.TempUnit)
	return &request
}

// add takes in one element, with its events.
func (r *record) add(j *api.Job) {
	e := element{ended: timeOf(j.End.At)}
	if len(j.Indices) > 0 {
		e.Index = model.Index(j.Indices[0])
	}
	if j.Run.Attempt != 0 {
		e.follow(j.Events)
		r.started = r.started.OrSooner(e.started)
		r.releasedAt = r.releasedAt.OrSooner(releaseIn(j.Events))
	}
	if j.State.Finished() {
		e.CPU = j.Run.CPU
		e.takeRunTime(j)
		e.Exit = exitOf(j)
		r.ended = max(r.ended, e.ended)
	} else {
		r.live++
	}
	r.elements = append(r.elements, e)
}

// follow adds up the time for which the last attempt had its slots and was not suspended.
func (e *element) follow(events []api.Event) {
	for _, event := range events {
		at := timeOf(event.At)
		if e.runningSince != 0 {
			e.Run += at.Sub(e.runningSince)
		}
		if event.Kind == api.EventDispatched {
			e.Run = 0
			e.started = e.started.OrSooner(at)
		}
		e.runningSince = 0
		if event.State == api.Running || event.State == api.Unknown {
			e.runningSince = at
		}
	}
}

// takeRunTime goes by the ledger for one that has finished, since its events may be only the latest.
func (e *element) takeRunTime(j *api.Job) {
	if len(j.Charges) == 0 {
		return
	}
	e.Run = 0
	for _, charge := range j.Charges {
		if charge.Attempt == j.Run.Attempt {
			e.Run += charge.Ran
		}
	}
}

// releaseIn returns zero unless the element was submitted held.
func releaseIn(events []api.Event) model.Time {
	if len(events) > 1 && events[1].Kind == api.EventHeld && events[1].At.Equal(events[0].At) {
		for _, event := range events {
			if event.Kind == api.EventReleased {
				return timeOf(event.At)
			}
		}
	}
	return 0
}

// exitOf makes any forced end but that at a time limit the owner's doing: a host's
// failure would have a rerunnable job run again, and fail again, for ever.
func exitOf(j *api.Job) model.Exit {
	exit := model.Exit{Code: model.NoExitCode, PostFailed: j.End.PostFailed}
	switch {
	case j.State == api.Done:
		exit.Code = 0
	case j.End.ExitCode != nil:
		exit.Code = *j.End.ExitCode
	}
	switch {
	case j.State == api.Done || j.End.Reason == "":
	case j.End.Reason == api.RunLimitReached:
		exit.Reason = model.RunLimitReached
	case j.End.Reason == api.CPULimitReached:
		exit.Reason = model.CPULimitReached
	default:
		exit.Reason = model.KilledByOwner
	}
	return exit
}

// liveAt counts the elements that had yet to end at a time.
func (r *record) liveAt(t time.Time) (n int) {
	for _, e := range r.elements {
		if e.ended == 0 || e.ended > model.TimeOf(t) {
			n++
		}
	}
	return n
}
