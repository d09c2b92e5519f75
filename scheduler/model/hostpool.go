package model

import (
	"fmt"
	"iter"
	"time"
)

// PoolID names a HostPool. Two queues may each have one of the same name.
type PoolID struct {
	Queue QueueName `json:"queue"`
	Name  string    `json:"name"`
}

// Path is how reports and metrics name a pool. It is empty for none.
func (id PoolID) Path() string {
	if id.Name == "" {
		return ""
	}
	return string(id.Queue) + "/" + id.Name
}

// IsCalled reports whether a word is the pool's name or its Path.
func (id PoolID) IsCalled(word string) bool { return word == id.Name || word == id.Path() }

// HostPool is a section of lsb.pools: hosts that are launched and retired for one queue.
type HostPool struct {
	PoolID
	Provider Provider `json:"provider"`
	// Types come cheapest first.
	Types []InstanceType `json:"types"`
	Zones []Zone         `json:"zones,omitempty"`
	// Label, if set, is on all of its hosts.
	Label          ResourceName `json:"label,omitempty"`
	LabelExclusive bool         `json:"label_exclusive,omitempty"`
	// Priority puts the highest first among a queue's pools.
	Priority int32    `json:"priority,omitempty"`
	Strategy Strategy `json:"strategy"`

	// Static and Dynamic count the names of its hosts. With MinSlots, only as many static
	// ones are launched as make that.
	Static   int `json:"static,omitempty"`
	Dynamic  int `json:"dynamic,omitempty"`
	MinSlots int `json:"min_slots,omitempty"`
	// MaxSlots is zero for no bound.
	MaxSlots int `json:"max_slots,omitempty"`

	// A Spot pool has its first OnDemandSlots on demand. After ProvisionTimeout, if that is
	// set, without spot capacity it takes more on demand if it may FallBack, and otherwise gives up.
	Spot             bool          `json:"spot,omitempty"`
	OnDemandSlots    int           `json:"on_demand_slots,omitempty"`
	ProvisionTimeout time.Duration `json:"provision_timeout,omitempty"`
	FallBack         bool          `json:"fall_back,omitempty"`
	// ReclaimSignal warns the jobs that have no Warning of their own.
	ReclaimSignal Signal `json:"reclaim_signal"`

	IdleTime    time.Duration `json:"idle_time"`
	BootTimeout time.Duration `json:"boot_timeout"`
	// Terminate removes the hosts that a new configuration lacks without waiting for their jobs.
	Terminate bool `json:"terminate,omitempty"`
}

// MaxPoolHosts bounds the names in all pools together.
const MaxPoolHosts = 20_000

// Strategy says which type and zone a pool launches.
type Strategy string

// The strategies, as lsb.pools spells them.
const (
	BestFit               Strategy = "BEST_FIT"
	BestFitProgressive    Strategy = "BEST_FIT_PROGRESSIVE"
	SpotCapacityOptimized Strategy = "SPOT_CAPACITY_OPTIMIZED"
)

// Zone is a provider's name for a place.
type Zone string

// Provider is what launches a pool's hosts.
type Provider struct {
	// Program is LocalProvider, EC2Provider or an absolute path.
	Program  string            `json:"program"`
	Settings map[string]string `json:"settings,omitempty"`
	// PollEvery is how often its list is read.
	PollEvery time.Duration `json:"poll_every"`
}

// The providers that come with Scoria.
const (
	LocalProvider = "local"
	EC2Provider   = "ec2"
)

// ProviderKey is the same for equal providers.
type ProviderKey string

// Key returns the provider's.
func (p Provider) Key() ProviderKey {
	return ProviderKey(fmt.Sprintf("%q %q %d", p.Program, p.Settings, p.PollEvery))
}

// InstanceType is a kind of machine.
type InstanceType struct {
	Name   string `json:"name"`
	Arch   string `json:"arch"`
	Slots  int32  `json:"slots"`
	GPUs   int32  `json:"gpus,omitempty"`
	Memory Bytes  `json:"memory"`
	Temp   Bytes  `json:"temp,omitempty"`
	// The prices are of an hour.
	Price     float64 `json:"price"`
	SpotPrice float64 `json:"spot_price"`
	// Risk ranks it by how often it is reclaimed.
	Risk float64 `json:"risk,omitempty"`
	// Values and Exclusive are as in HostTraits.
	Values    map[ResourceName]string `json:"values,omitempty"`
	Exclusive []ResourceName          `json:"exclusive,omitempty"`
}

// PriceIn returns that of an hour on the spot market, or on demand.
func (t *InstanceType) PriceIn(spot bool) float64 {
	if spot {
		return t.SpotPrice
	}
	return t.Price
}

// HostIndex is a host's place in its pool. Static and dynamic ones are each numbered from 1.
type HostIndex struct {
	Static bool `json:"static,omitempty"`
	Number int  `json:"number"`
}

func (id PoolID) prefix(static bool) string {
	if static {
		return string(id.Queue) + "-st-" + id.Name + "-"
	}
	return string(id.Queue) + "-dy-" + id.Name + "-"
}

// HostAt returns the name of the host at an index.
func (id PoolID) HostAt(b HostIndex) HostName {
	return HostName(fmt.Sprint(id.prefix(b.Static), b.Number))
}

// HostIndices yields the static ones, and then the dynamic.
func (p *HostPool) HostIndices() iter.Seq[HostIndex] {
	return func(yield func(HostIndex) bool) {
		for i := range p.Static + p.Dynamic {
			b := HostIndex{Static: i < p.Static, Number: i + 1}
			if !b.Static {
				b.Number -= p.Static
			}
			if !yield(b) {
				return
			}
		}
	}
}

// Has reports whether the index is among HostIndices.
func (p *HostPool) Has(b HostIndex) bool {
	return b.Static && b.Number <= p.Static || !b.Static && b.Number <= p.Dynamic
}

// Market is where one type is to be had.
type Market struct {
	Type string `json:"type"`
	Zone Zone   `json:"zone,omitempty"`
	Spot bool   `json:"spot,omitempty"`
}

// PoolState is what a pool has learnt from its launches.
type PoolState struct {
	Pool PoolID `json:"pool"`
	// Removed is its last configuration, while it has hosts and is no longer configured.
	Removed  *HostPool `json:"removed,omitempty"`
	Setbacks []Setback `json:"setbacks,omitempty"`
	// ShortSince is when it began to want spot capacity in vain, or zero.
	ShortSince Time   `json:"short_since,omitempty"`
	Error      string `json:"error,omitempty"`
	ErrorAt    Time   `json:"error_at,omitempty"`
}

// Setback is what has lately gone wrong in a market.
type Setback struct {
	Market
	// Failures counts those in a row, after the last of which it is left alone Until.
	Failures int  `json:"failures,omitempty"`
	Until    Time `json:"until,omitempty"`
	// Reclaims counts those in a row, the last of them at ReclaimedAt.
	Reclaims    int  `json:"reclaims,omitempty"`
	ReclaimedAt Time `json:"reclaimed_at,omitempty"`
}
