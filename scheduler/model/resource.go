package model

import (
	"math"
	"strconv"
	"time"
)

// ResourceName names something that a host has or is, or that jobs use up.
type ResourceName string

// The built-in resources that are counted. Slots and Jobs are only for limits.
const (
	Slots  ResourceName = "slots"
	Jobs   ResourceName = "jobs"
	Memory ResourceName = "mem"
	Swap   ResourceName = "swp"
	Temp   ResourceName = "tmp"
	GPUs   ResourceName = "ngpus"
	// Pinned is the cores that jobs with affinity[] have to themselves.
	Pinned ResourceName = "affinity"
)

// IsSize reports whether the resource's unit is the MB.
func (n ResourceName) IsSize() bool { return n == Memory || n == Swap || n == Temp }

// IsShared is false of what only a host has.
func (n ResourceName) IsShared() bool { return !n.IsSize() && n != GPUs && n != Pinned }

// Amount counts thousandths of a resource's unit, so that sums are exact.
type Amount int64

const (
	// One is a whole unit.
	One Amount = 1000
	// MaxAmount bounds what can be configured or asked for.
	MaxAmount = 1e12 * One
)

// AmountOf rounds a number of units, and keeps it from zero to MaxAmount.
func AmountOf(units float64) Amount {
	if !(units > 0) {
		return 0
	}
	return Amount(math.Round(min(units*float64(One), float64(MaxAmount))))
}

// Amount gives a size in MB.
func (b Bytes) Amount() Amount { return AmountOf(float64(b) / float64(MB)) }

// Units undoes AmountOf.
func (a Amount) Units() float64 { return float64(a) / float64(One) }

func (a Amount) String() string { return strconv.FormatFloat(a.Units(), 'f', -1, 64) }

// ResourceKind is the type of a resource's value.
type ResourceKind string

// The kinds.
const (
	Boolean ResourceKind = "boolean"
	Numeric ResourceKind = "numeric"
	Textual ResourceKind = "string"
)

// Resource is a row of lsf.shared, with its row of the ResourceMap.
type Resource struct {
	Name        ResourceName `json:"name"`
	Kind        ResourceKind `json:"kind"`
	Description string       `json:"description,omitempty"`
	// Dynamic says that an elim reports its value, and Increasing that more is busier.
	Dynamic    bool `json:"dynamic,omitempty"`
	Increasing bool `json:"increasing,omitempty"`
	// Consumable says that jobs may reserve it, and Release that suspended ones give it back.
	Consumable bool `json:"consumable,omitempty"`
	Release    bool `json:"release,omitempty"`
	// Pools are shared among hosts. A host that is in none has its own value, if any.
	Pools []ResourcePool `json:"pools,omitempty"`
	// Default is that value for a host whose row in lsf.cluster gives none.
	Default string `json:"default,omitempty"`
}

// ResourcePool is an amount that some hosts share. A host is in the first that names it.
type ResourcePool struct {
	Hosts HostList `json:"hosts"`
	// Value is empty if an elim tells it.
	Value string `json:"value,omitempty"`
}

// HostList is words such as "all ~h3" or "h1 rack2+1 others".
type HostList string

// Consumable is a resource of the whole cluster that an administrator keeps live.
// It is stored under its JSON names.
type Consumable struct {
	Name  ResourceName `json:"name"`
	Total Amount       `json:"total"`
	// Of a NonReplenishable one, Spent is what jobs have taken since SetAt.
	NonReplenishable bool   `json:"non_replenishable,omitempty"`
	Spent            Amount `json:"spent,omitempty"`
	SetAt            Time   `json:"set_at"`
	// ResetAt, if set, is the time of day at which Spent returns to zero.
	ResetAt *time.Duration `json:"reset_at,omitempty"`
	Poll    Poll           `json:"poll,omitzero"`
	// Outside is what the Poll last found free, and PolledAt a time when it did.
	Outside  Amount `json:"outside,omitempty"`
	PolledAt Time   `json:"polled_at,omitempty"`
	// Lapsed says that the Poll has failed too often for Outside to be relied on.
	Lapsed bool `json:"lapsed,omitempty"`
}

// Poll is a command that prints how many units are free at a licence server.
type Poll struct {
	Command string        `json:"command"`
	User    UserName      `json:"user"`
	Every   time.Duration `json:"every"`
}

// Label marks hosts. It is stored under its JSON names.
type Label struct {
	Name ResourceName `json:"name"`
	// Exclusive keeps off them the jobs that do not ask for it.
	Exclusive bool `json:"exclusive,omitempty"`
	// Hosts is sorted, and need not have joined.
	Hosts []HostName `json:"hosts,omitempty"`
}
