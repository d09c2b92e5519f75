package model

import (
	"slices"
	"strings"
	"time"
)

// GuaranteeKind says what a GuaranteePool counts. The values are stored.
type GuaranteeKind string

// The kinds.
const (
	OfSlots    GuaranteeKind = "slots"
	OfHosts    GuaranteeKind = "hosts"
	OfPackages GuaranteeKind = "package"
	OfResource GuaranteeKind = "resource"
)

// GuaranteePool is a GuaranteedResourcePool of lsb.resources.
type GuaranteePool struct {
	Name        string        `json:"name"`
	Description string        `json:"description,omitempty"`
	Kind        GuaranteeKind `json:"kind"`
	// Package is set for OfPackages, and Resource for OfResource.
	Package  Package      `json:"package,omitzero"`
	Resource ResourceName `json:"resource,omitempty"`
	// Hosts and Select, which is a requirement, choose the hosts of any other kind than OfResource.
	Hosts  HostList `json:"hosts,omitempty"`
	Select string   `json:"select,omitempty"`
	// Guarantees has each class once.
	Guarantees []Guarantee `json:"guarantees"`
	// Loans is nil if nothing is lent.
	Loans *LoanPolicy `json:"loans,omitempty"`
}

// Package is slots and memory on one host. Either may be zero.
type Package struct {
	Slots  int32 `json:"slots,omitempty"`
	Memory Bytes `json:"memory,omitempty"`
}

// Guarantee is what a pool keeps for one owner.
type Guarantee struct {
	Owner ServiceClassName `json:"owner"`
	Portion
}

// Portion is so many of a pool's units, or so many percent of them.
type Portion struct {
	Count   int  `json:"count"`
	Percent bool `json:"percent,omitempty"`
}

// Of rounds down.
func (p Portion) Of(total int) int {
	if p.Percent {
		return total * p.Count / 100
	}
	return p.Count
}

// LoanPolicy says who may use what owners do not.
type LoanPolicy struct {
	// Written is as the file has it.
	Written string `json:"written"`
	// Queues is words such as "a b" or "all ~c". Empty, it has all.
	Queues string `json:"queues,omitempty"`
	// Duration bounds a borrower's run limit. With zero it needs none.
	Duration time.Duration `json:"duration,omitempty"`
	// CloseOnDemand lends none of a guarantee while a job of its owner waits. Otherwise what such jobs would not need
	// is still lent.
	CloseOnDemand bool `json:"close_on_demand,omitempty"`
	// Retain is never lent.
	Retain Portion `json:"retain,omitzero"`
}

// LendsTo reports whether Queues has one.
func (p *LoanPolicy) LendsTo(queue QueueName) bool {
	words := strings.Fields(p.Queues)
	namesSome := slices.ContainsFunc(words, func(word string) bool { return !strings.HasPrefix(word, "~") })
	return (!namesSome || slices.Contains(words, "all") || slices.Contains(words, string(queue))) &&
		!slices.Contains(words, "~"+string(queue))
}

// Owner returns the position of a class's guarantee, or -1.
func (p *GuaranteePool) Owner(class ServiceClassName) int {
	return slices.IndexFunc(p.Guarantees, func(g Guarantee) bool { return g.Owner == class })
}
