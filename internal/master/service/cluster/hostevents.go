package cluster

import (
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// HostEventKind says what has happened. The values are stored.
type HostEventKind string

// The kinds.
const (
	HostJoined   HostEventKind = "joined"
	HostLeft     HostEventKind = "left"
	RunFailed    HostEventKind = "failed_run"
	LaunchFailed HostEventKind = "failed_launch"
)

var hostEventKinds = [...]HostEventKind{
	query.HostJoined: HostJoined, query.HostLeft: HostLeft, query.RunFailed: RunFailed,
	query.LaunchFailed: LaunchFailed,
}

// HostEvent is one of the joins, leaves and failures that the time series count. It is stored as JSON.
type HostEvent struct {
	At           time.Time     `json:"at"`
	Kind         HostEventKind `json:"kind"`
	Host         string        `json:"host"`
	Pool         string        `json:"pool,omitempty"`
	InstanceType string        `json:"type,omitempty"`
	Zone         string        `json:"zone,omitempty"`
	// Detail says why a host has left, or a launch has failed.
	Detail string    `json:"detail,omitempty"`
	Run    FailedRun `json:"run,omitzero"`
}

// FailedRun has nothing but what a job's summary has.
type FailedRun struct {
	Job      api.JobID     `json:"job"`
	Index    api.Index     `json:"index,omitempty"`
	User     string        `json:"user"`
	ExitCode *int32        `json:"code,omitempty"`
	Reason   api.EndReason `json:"reason,omitempty"`
}

// HostEventQuery asks for those that Match, and that samples after Since have counted.
type HostEventQuery struct {
	Match func(*HostEvent) bool
	Since time.Time
	// Before is zero, or the Next of the page before.
	Before int
}

// HostEventPage has the newest first. A search is bounded, so one with a Next may be short, or even empty.
type HostEventPage struct {
	Events []HostEvent
	Next   int
	// Lost counts those of any kind that came too fast to be kept.
	Lost int
}

// DescribeHostEvent converts one of those of Stats.
func DescribeHostEvent(e query.HostEvent) HostEvent {
	event := HostEvent{
		At: e.At.Std(), Kind: hostEventKinds[e.Kind], Host: string(e.Host), Detail: fmt.Sprintf("%.400s", e.Detail),
		Pool: e.Origin.Pool.Path(), InstanceType: e.Origin.Type, Zone: string(e.Origin.Zone),
	}
	if e.Kind != query.RunFailed {
		return event
	}
	event.Run = FailedRun{
		Job: api.JobID(e.Run.Job), Index: api.Index(e.Run.Index), User: string(e.User),
		Reason: api.EndReason(e.Reason.String()),
	}
	if e.Code != model.NoExitCode {
		event.Run.ExitCode = new(e.Code)
	}
	return event
}
