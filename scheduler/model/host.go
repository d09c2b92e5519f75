package model

import "cmp"

// Host is what an agent tells of its machine.
type Host struct {
	Name HostName
	// Slots is the agent's own setting, which the configuration may override.
	Slots int32
	// CPUs counts hardware threads. The others are zero if they are not known.
	CPUs, Cores, Sockets, NUMANodes int32
	// GPUs counts those that jobs get. GPUModels has as many as are known, by their numbers.
	GPUs         int32
	GPUModels    []GPU
	Memory, Swap Bytes
	Arch         string
	// OnlyUser, if set, is the one user whose jobs the host may run.
	OnlyUser UserName
	Journal  JournalID
	Boot     BootID
}

// CPUUnit says what LSF's ncpus counts, or what a job is pinned to. The values are stored.
type CPUUnit string

// The units.
const (
	ByCore   CPUUnit = ""
	ByThread CPUUnit = "threads"
	BySocket CPUUnit = "procs"
	ByNUMA   CPUUnit = "numa"
)

// CountCPUs returns the host's ncpus.
func (h *Host) CountCPUs(unit CPUUnit) int32 {
	switch {
	case unit == ByCore && h.Cores > 0:
		return h.Cores
	case unit == BySocket && h.Sockets > 0:
		return h.Sockets
	}
	return h.CPUs
}

// CountUnits returns how many there are to pin jobs to. Cores that are not known are threads, and sockets one.
func (h *Host) CountUnits(unit CPUUnit) int32 {
	switch unit {
	case BySocket:
		return max(1, h.Sockets)
	case ByNUMA:
		return max(1, h.NUMANodes)
	}
	return cmp.Or(h.CountCPUs(unit), h.Slots, 1)
}

// Load is how busy a host is, by LSF's indices.
type Load struct {
	// The run queue's length, averaged over 15 seconds, 1 and 15 minutes.
	Queue15s, Queue1m, Queue15m float64
	// Utilisation is the part of the CPUs' time that was not idle.
	Utilisation float64
	// Paging is in pages, and IO in KB, a second.
	Paging, IO                     float64
	FreeTemp, FreeSwap, FreeMemory Bytes
	// External is what the host's elim programs last said, and Failure why one has stopped, if so.
	External []Reading
	Failure  string
	// Unreported are the resources that it was asked to report, and has no elim left for.
	Unreported []ResourceName
}

// Reading is a value that an elim has reported.
type Reading struct {
	Resource ResourceName
	Value    string
	// At is by the host's clock, and tells a new report from a repeat.
	At Time
}

// Health says whether a host can start jobs.
type Health struct {
	// Fault is why it cannot, or empty.
	Fault string
	Since Time
}

// Credential is what a token admits.
type Credential struct {
	Serial Serial
	// Host may be a range, whose hosts can each trade the token for their own.
	Host HostName
	// OnlyUser, if set, is the one user whom the host may speak for or run jobs of.
	OnlyUser UserName
	IssuedAt Time
}

// UserToken lets a user be known over TCP. It is stored under its JSON names.
type UserToken struct {
	// Digest is all that the cluster keeps of the secret.
	Digest Digest   `json:"digest"`
	User   UserName `json:"user"`
	// Admin is for one who administers the cluster by running its master, or as root there.
	Admin    bool `json:"admin,omitempty"`
	IssuedAt Time `json:"issued_at"`
	Expires  Time `json:"expires"`
}

// Closure records that an administrator closed a host.
type Closure struct {
	By      UserName
	At      Time
	Comment string
}

// MaxHostSlots bounds the slots of one host.
const MaxHostSlots = 1_000_000

// MaxHostGPUs bounds the GPUs of one host.
const MaxHostGPUs = 1024
