package model

import (
	"slices"

	"github.com/scoria-sched/scoria/api"
)

// EndReason says why a run ended other than by itself. The values are stored.
type EndReason uint8

// The reasons.
const (
	EndedByItself EndReason = iota
	KilledByOwner
	KilledByAdmin
	RunLimitReached
	// LaunchFailed means that the command never ran, through a fault of the job's.
	LaunchFailed
	// Lost means that the host can no longer tell how the run ended. In an order
	// to kill, it means that the master has given the run up.
	Lost
	MemoryLimitReached
	CPULimitReached
	ProcessLimitReached
	// ForcedByOwner and ForcedByAdmin end a run without its host's word.
	ForcedByOwner
	ForcedByAdmin
	RequeuedByOwner
	RequeuedByAdmin
	HostRebooted
	HostSilent
	// With UserUnknown and HostUnable a host declines a run that it has not begun.
	UserUnknown
	HostUnable
	DeadlineReached
	Preempted
	WindowClosed
	// RequeuedByPreemption is of a run that is killed, and RequeuedByExitCode is of one that ended by itself.
	RequeuedByPreemption
	RequeuedByExitCode
	// PreExecFailed means that the command never ran, and that the element is to wait again.
	PreExecFailed
	// DeclaredDone is of a run that was killed, and counts as a success.
	DeclaredDone
	// HostReclaimed is of a pool's host that had notice, and HostTakenAway of any other that has gone.
	HostReclaimed
	HostTakenAway
	// Orphaned is of an element whose dependency could never be met.
	Orphaned
	// HandedBack declines a run that was staged.
	HandedBack
)

// reasonNames are the API's, but for the three that no job ends with.
var reasonNames = [...]api.EndReason{
	KilledByOwner:        api.KilledByOwner,
	KilledByAdmin:        api.KilledByAdmin,
	RunLimitReached:      api.RunLimitReached,
	LaunchFailed:         api.LaunchFailed,
	Lost:                 api.Lost,
	MemoryLimitReached:   api.MemoryLimitReached,
	CPULimitReached:      api.CPULimitReached,
	ProcessLimitReached:  api.ProcessLimitReached,
	ForcedByOwner:        api.ForcedByOwner,
	ForcedByAdmin:        api.ForcedByAdmin,
	RequeuedByOwner:      api.RequeuedByOwner,
	RequeuedByAdmin:      api.RequeuedByAdmin,
	HostRebooted:         api.HostRebooted,
	HostSilent:           api.HostSilent,
	UserUnknown:          "TERM_USER_UNKNOWN",
	HostUnable:           "TERM_HOST_UNABLE",
	DeadlineReached:      api.DeadlineReached,
	Preempted:            api.Preempted,
	WindowClosed:         api.WindowClosed,
	RequeuedByPreemption: api.RequeuedByPreemption,
	RequeuedByExitCode:   api.RequeuedByExitCode,
	PreExecFailed:        api.PreExecFailed,
	DeclaredDone:         api.DeclaredDone,
	HostReclaimed:        api.HostReclaimed,
	HostTakenAway:        api.HostTakenAway,
	Orphaned:             api.Orphaned,
	HandedBack:           "TERM_HANDED_BACK",
}

// String gives the reason's name, LSF's where it has one, or "" for EndedByItself.
func (r EndReason) String() string {
	if int(r) >= len(reasonNames) {
		return "TERM_UNKNOWN"
	}
	return string(reasonNames[r])
}

// EndReasonNamed undoes String, and gives EndedByItself for any other text.
func EndReasonNamed(name string) EndReason {
	return EndReason(max(0, slices.Index(reasonNames[:], api.EndReason(name))))
}

// Requeues reports whether somebody asked for the run to be made again.
func (r EndReason) Requeues() bool {
	return r == RequeuedByOwner || r == RequeuedByAdmin || r == RequeuedByPreemption
}

// Declines reports whether the host has given the run back unstarted.
func (r EndReason) Declines() bool { return r == UserUnknown || r == HostUnable || r == HandedBack }

// HasOwnCode reports whether a run's exit code, if any, comes of its command and not of a kill. A shell that cannot
// execute the command gives one too.
func (r EndReason) HasOwnCode() bool { return r == EndedByItself || r == LaunchFailed }

// HostFailed reports whether the run ended with its host, which a rerunnable job survives.
func (r EndReason) HostFailed() bool {
	return r == Lost || r == HostRebooted || r == HostSilent || r == HostReclaimed || r == HostTakenAway
}

// Abandons reports whether the master no longer counts a run that it has ordered
// killed. Such a run gets no time to clean up: another may have its place.
func (r EndReason) Abandons() bool { return r == Lost || r == ForcedByOwner || r == ForcedByAdmin }

// IsLimit reports whether the run used more than its job may.
func (r EndReason) IsLimit() bool {
	return r == MemoryLimitReached || r == CPULimitReached || r == ProcessLimitReached
}
