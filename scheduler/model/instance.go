package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// InstanceID names one launch. It comes from the time, so that not even a restored cluster uses one again.
type InstanceID uint64

func (id InstanceID) String() string { return strconv.FormatUint(uint64(id), 36) }

// ParseInstanceID undoes String, and gives zero for any other text.
func ParseInstanceID(text string) InstanceID {
	if n, err := strconv.ParseUint(text, 36, 64); err == nil && InstanceID(n).String() == text {
		return InstanceID(n)
	}
	return 0
}

// Instance is a machine of a pool's, from the decision to launch it until its provider says that it is gone.
type Instance struct {
	ID   InstanceID `json:"id"`
	Pool PoolID     `json:"pool"`
	HostIndex
	Provider Provider     `json:"provider"`
	Type     InstanceType `json:"type"`
	Zone     Zone         `json:"zone,omitempty"`
	Spot     bool         `json:"spot,omitempty"`

	// Batch is the first of the instances that are launched with it, until the provider has answered.
	Batch InstanceID `json:"batch,omitempty"`
	// Machine is the provider's name for it.
	Machine string `json:"machine,omitempty"`
	// Serial is that of the credential for which its agent has traded its token.
	Serial Serial `json:"serial,omitempty"`
	Joined bool   `json:"joined,omitempty"`

	State InstanceState `json:"state"`
	Since Time          `json:"since"`
	// Cause is set while it is draining or terminating.
	Cause     Cause `json:"cause,omitempty"`
	ReclaimAt Time  `json:"reclaim_at,omitempty"`
}

// LongestNotice bounds how far ahead a ReclaimAt may be.
const LongestNotice = 30 * 24 * time.Hour

// InstanceState is where an Instance is in its life.
type InstanceState string

// The states.
const (
	Launching   InstanceState = "launching"
	InService   InstanceState = "in_service"
	Draining    InstanceState = "draining"
	Terminating InstanceState = "terminating"
)

// Cause says why an Instance goes.
type Cause string

// The causes.
const (
	Idle Cause = "idle"
	// Surplus is one that its pool has no room for, and Outdated one that it would no longer launch.
	Surplus  Cause = "surplus"
	Outdated Cause = "outdated"
	// Reclaimed has had notice, and Vanished is missing from its provider's list.
	Reclaimed   Cause = "reclaimed"
	Vanished    Cause = "vanished"
	Silent      Cause = "silent"
	Unhealthy   Cause = "unhealthy"
	NeverJoined Cause = "never_joined"
	// Abandoned was to be launched together with one that has since been given up.
	Abandoned Cause = "abandoned"
)

// Host returns the name under which it joins.
func (i *Instance) Host() HostName { return i.Pool.HostAt(i.HostIndex) }

// AsOrdered describes the host that it would be if it were all that its type says.
func (i *Instance) AsOrdered() Host {
	return Host{
		Name: i.Host(), CPUs: i.Type.Slots, Memory: i.Type.Memory, Arch: i.Type.Arch, Journal: JournalID(i.ID.String()),
	}
}

// Market returns where it was bought.
func (i *Instance) Market() Market { return Market{i.Type.Name, i.Zone, i.Spot} }

// IsLeaving reports whether it will soon be gone, whatever its jobs do.
func (i *Instance) IsLeaving() bool { return i.State == Terminating || i.ReclaimAt != 0 }

const launchSerial = "launch-"

// LaunchCredential is what the provider is given for it. Being that of a range
// of one, it is good only for a trade, and so is worthless once the agent has joined.
func (i *Instance) LaunchCredential() Credential {
	return Credential{
		Serial: launchSerial + Serial(i.ID.String()),
		Host:   HostName(fmt.Sprintf("%s[%d]", i.Pool.prefix(i.Static), i.Number)),
	}
}

// Launch returns the instance whose LaunchCredential has the serial, or zero.
func (s Serial) Launch() InstanceID {
	if text, found := strings.CutPrefix(string(s), launchSerial); found {
		return ParseInstanceID(text)
	}
	return 0
}
