package model

import "time"

// Preemptor is the job for which a run was preempted, with all that decides who may know of it.
type Preemptor struct {
	Job   JobID
	User  UserName
	Group GroupName
	Queue QueueName
}

// Preemptor returns the one of the latest preemption, with its time, or nil.
func (n Notes) Preemptor() (*Preemptor, Time) {
	for i := len(n) - 1; i >= 0; i-- {
		if n[i].Kind == NotePreempted {
			return n[i].By, n[i].At
		}
	}
	return nil, 0
}

// Protection says when a run is not to be preempted. Each field that is zero is left to the next of application,
// queue and cluster.
type Protection struct {
	// After is NO_PREEMPT_RUN_TIME, and BeforeEnd NO_PREEMPT_FINISH_TIME.
	After     RunSpan `json:"after,omitzero"`
	BeforeEnd RunSpan `json:"before_end,omitzero"`
}

// RunSpan is a time, or else a percentage of how long a job is expected to run.
type RunSpan struct {
	Time    time.Duration `json:"time,omitempty"`
	Percent int32         `json:"percent,omitempty"`
}

// Of returns the span for a job that is expected to run that long. It is zero if that does not tell.
func (s RunSpan) Of(expected time.Duration) time.Duration {
	return s.Time + expected/100*time.Duration(s.Percent)
}
