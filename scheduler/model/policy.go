package model

import (
	"slices"
	"time"
)

// UserSet is some users or, with AllBut, all the others.
type UserSet struct {
	// Users is sorted.
	Users  []UserName `json:"users,omitempty"`
	AllBut bool       `json:"all_but,omitempty"`
}

// Has reports whether the user is in the set. A nil set has everybody.
func (s *UserSet) Has(user UserName) bool {
	if s == nil {
		return true
	}
	_, listed := slices.BinarySearch(s.Users, user)
	return listed != s.AllBut
}

// Consumers is one column of a Limit. Unset, it takes in all, together.
type Consumers struct {
	// Written is as the file has it, such as "all ~x".
	Written string `json:"written,omitempty"`
	// Each limits every one apart.
	Each bool `json:"each,omitempty"`
}

// Limit bounds what the runs hold that are among all its consumers. It is a
// section of lsb.resources, or a key of another file such as UJOB_LIMIT.
type Limit struct {
	// Name is a section's, and Key the other kind's.
	Name string `json:"name,omitempty"`
	Key  string `json:"key,omitempty"`

	Users    Consumers `json:"users,omitzero"`
	Queues   Consumers `json:"queues,omitzero"`
	Projects Consumers `json:"projects,omitzero"`
	Hosts    Consumers `json:"hosts,omitzero"`
	// Members is Users with its groups resolved.
	Members *UserSet `json:"members,omitempty"`

	Caps []Cap `json:"caps"`
}

// Cap is a Limit's bound on one resource.
type Cap struct {
	Resource ResourceName `json:"resource"`
	Amount   Amount       `json:"amount"`
	// PerCPU multiplies it by a host's CPUs, and Percent takes it as that much of what a host has.
	PerCPU  bool `json:"per_cpu,omitempty"`
	Percent bool `json:"percent,omitempty"`
}

// Threshold keeps new jobs off a host that is busier than a value of a load index.
type Threshold struct {
	Index ResourceName `json:"index"`
	Value float64      `json:"value"`
}

// HostRule is a row of lsb.hosts, beside its slots and limits.
type HostRule struct {
	Windows    Windows     `json:"windows,omitempty"`
	Thresholds []Threshold `json:"thresholds,omitempty"`
}

// HostTraits is a row of lsf.cluster.
type HostTraits struct {
	// Type and Model are empty where the host's own word is taken.
	Type  string `json:"type,omitempty"`
	Model string `json:"model,omitempty"`
	// SubmitOnly gives it no slots.
	SubmitOnly bool `json:"submit_only,omitempty"`
	// Values has "1" for each Boolean resource.
	Values map[ResourceName]string `json:"values,omitempty"`
	// Exclusive are those of them that a job must ask for.
	Exclusive []ResourceName `json:"exclusive,omitempty"`
}

// SlotRange is a queue's PROCLIMIT. Zero is no bound.
type SlotRange struct {
	Min     int32 `json:"min,omitempty"`
	Default int32 `json:"default,omitempty"`
	Max     int32 `json:"max,omitempty"`
}

// Fate is what becomes of a run that must give way.
type Fate string

// The fates.
const (
	FateSuspend Fate = ""
	FateRequeue Fate = "requeue"
	FateKill    Fate = "kill"
)

// ReservePolicy says how a job that cannot start keeps others from what it needs. If it is zero, jobs collect.
type ReservePolicy struct {
	// On is SLOT_RESERVE = Y, and Off is SLOT_RESERVE = N.
	On  bool `json:"on"`
	Off bool `json:"off,omitempty"`
	// For is how long it may, or zero for as long as it takes.
	For time.Duration `json:"for,omitempty"`
}
