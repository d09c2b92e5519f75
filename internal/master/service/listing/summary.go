package listing

import (
	"cmp"

	"github.com/scoria-sched/scoria/api"
)

// summarise returns what others may see of a job. It copies only the fields that it names, so one that is
// added to api.Job is private until it is listed here, and in the test's publicFields.
func summarise(j *api.Job) *api.Job {
	summary := &api.Job{
		Redacted: true, Command: api.Hidden,

		ID: j.ID, Indices: j.Indices, Array: j.Array, State: j.State, Name: j.Name,
		User: j.User, Group: j.Group, Queue: j.Queue, Project: j.Project,
		SubmitHost: j.SubmitHost, SubmittedAt: j.SubmittedAt, BeginAt: j.BeginAt, EndBy: j.EndBy,
		Priority: j.Priority, MinSlots: j.MinSlots, MaxSlots: j.MaxSlots,
		Limits: j.Limits, OwnLimits: j.OwnLimits, Unit: j.Unit,
		Rerunnable: j.Rerunnable, Requeued: j.Requeued, Requirement: j.Requirement, PreemptedBy: j.PreemptedBy,
		RunTime: j.RunTime, Forecast: j.Forecast, // the forecaster has made them for this viewer
		Charged: j.Charged, EventsOmitted: j.EventsOmitted, RerunAt: j.RerunAt,
		Placement: api.Placement{
			Resources: j.Resources, GPU: j.GPU, Hosts: j.Hosts, Exclusive: j.Exclusive, Reservation: j.Reservation,
			ServiceClass: j.ServiceClass, WholeHosts: j.WholeHosts,
		},
		Attached: j.Attached, Imported: j.Imported,
		Extras: api.Extras{
			JobGroup: j.JobGroup, Application: j.Application, Estimate: j.Estimate, Interactive: j.Interactive,
			WarnSignal: j.WarnSignal, WarnBefore: j.WarnBefore, EndIfOrphaned: j.EndIfOrphaned,
		},
		Run: api.Run{
			Attempt: j.Run.Attempt, Host: j.Run.Host, Slots: j.Run.Slots, Parts: j.Run.Parts, Reserved: j.Run.Reserved,
			StartedAt: j.Run.StartedAt, PID: j.Run.PID, CPU: j.Run.CPU, MaxMemory: j.Run.MaxMemory,
			Memory: j.Run.Memory, AverageMemory: j.Run.AverageMemory, Swap: j.Run.Swap, MaxSwap: j.Run.MaxSwap,
			Threads: j.Run.Threads, Suspended: j.Run.Suspended,
		},
		End: summariseEnd(j.End),
	}
	// That a job waits for others shows in its reasons anyway.
	if j.Dependency != "" {
		summary.Dependency = api.Hidden
	}
	for _, reason := range j.Reasons {
		summary.Reasons = append(summary.Reasons, summariseReason(reason))
	}
	for _, event := range j.Events {
		summary.Events = append(summary.Events, summariseEvent(event))
	}
	for i := range j.Charges {
		summary.Charges = append(summary.Charges, summariseCharge(&j.Charges[i]))
	}
	return summary
}

func summariseEnd(e api.End) api.End {
	return api.End{At: e.At, ExitCode: e.ExitCode, Reason: e.Reason, PostFailed: e.PostFailed}
}

func summariseCharge(c *api.Charge) api.Charge {
	return api.Charge{
		Attempt: c.Attempt, Queue: c.Queue, Project: c.Project, Group: c.Group, Account: c.Account, Pool: c.Pool,
		Parts: c.Parts, Begin: c.Begin, Ran: c.Ran, Suspended: c.Suspended, Slots: c.Slots, Reserved: c.Reserved,
		CPU: c.CPU, MaxMemory: c.MaxMemory, AverageMemory: c.AverageMemory,
		End: summariseEnd(c.End), Requeued: c.Requeued,
	}
}

// summariseReason relies on the core's reasons, which quote only the configuration and what a job asks of hosts.
func summariseReason(r api.Reason) api.Reason {
	return api.Reason{
		Code: r.Code, Text: cmp.Or(dependencyTexts[r.Code], r.Text), Hosts: r.Hosts, Subject: r.Subject,
		Count: r.Count, Need: r.Need, Free: r.Free, Total: r.Total, At: r.At,
	}
}

func summariseEvent(e api.Event) api.Event {
	summary := api.Event{At: e.At, Kind: e.Kind, State: e.State, PreemptedBy: e.PreemptedBy}
	switch e.Kind {
	case api.EventDispatched, api.EventSwitched, api.EventDoomed, api.EventRequeued:
		summary.Detail = e.Detail // a host, two queues or an EndReason
	}
	return summary
}
