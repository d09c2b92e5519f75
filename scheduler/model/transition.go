package model

import (
	"slices"
	"time"
)

// Phase is the state of an element, as its user sees it.
type Phase uint8

// The phases. An element that has just been submitted comes from none, which is zero.
const (
	PhasePending Phase = iota + 1
	PhaseHeld
	PhaseRunning
	PhaseSuspended
	PhasePaused
	PhaseUnknown
	PhaseDone
	PhaseExited
)

// PhaseCounts counts elements by their Phase.
type PhaseCounts [PhaseExited + 1]int

// HasAny reports whether any element is in one of the phases. With none given, all count.
func (c *PhaseCounts) HasAny(phases []Phase) bool {
	return len(phases) == 0 || slices.ContainsFunc(phases, func(p Phase) bool { return c[p] > 0 })
}

// Phase returns that of a run that goes on.
func (r *Run) Phase() Phase {
	if r.Unknown {
		return PhaseUnknown
	}
	return r.LastKnownPhase()
}

// LastKnownPhase is Phase as it was before its host fell silent.
func (r *Run) LastKnownPhase() Phase {
	switch {
	case r.Suspended:
		return PhaseSuspended
	case r.Stopped():
		return PhasePaused
	case r.Staged:
		return PhasePending
	}
	return PhaseRunning
}

// Phase returns that of an element that has ended so.
func (e Exit) Phase() Phase {
	if e.Succeeded() {
		return PhaseDone
	}
	return PhaseExited
}

// Transition says that elements of a job have changed their phase. It follows
// from an event, live and in replay alike, and is not stored.
type Transition struct {
	At          Time
	Job         JobID
	SubmittedAt Time
	// Like is the job in all but its PerJobFields, which may be another's.
	Like *Job
	// It is of Elements, or if that is empty of the run of Index on Host.
	Elements IndexSet
	Host     HostName
	Index    Index
	From, To Phase
	// Reason is why a run has ended or, when one begins, why the one before it did.
	Reason EndReason
	// EndsWait says that the element is sent to a host for the first time since its submission or rerun, which is
	// Wait ago.
	EndsWait bool
	Wait     time.Duration
}

// Count returns the number of elements that it is of.
func (t *Transition) Count() int { return max(1, t.Elements.Len()) }

// Totals says how the elements of an array have ended, once all have.
type Totals struct {
	// Last is the last of them to end, with the first variant as its Job.
	Last         Outcome
	Done, Exited int
}
