package api

import (
	"context"
	"net/url"
)

// ServiceClass is a section of lsb.serviceclasses.
type ServiceClass struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// OtherGoals is the GOALS of a class that is not for guarantees. Those are not acted on.
	OtherGoals string `json:"other_goals,omitempty"`
	// AccessControl is as the file has it.
	AccessControl Text `json:"access_control,omitempty"`
	AutoAttach    bool `json:"auto_attach,omitempty"`
	// Guarantees has one for each pool in which it has any.
	Guarantees []Guarantee `json:"guarantees,omitempty"`
}

// GuaranteePool is a GuaranteedResourcePool of lsb.resources. Its numbers count what its Type says.
type GuaranteePool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Type is slots, hosts, package or resource.
	Type string `json:"type"`
	// A package has PackageSlots, and PackageMemory in bytes.
	PackageSlots  int32  `json:"package_slots,omitempty"`
	PackageMemory uint64 `json:"package_memory,omitempty"`
	Resource      string `json:"resource,omitempty"`
	// Hosts, Select and LoanPolicies are as the file has them. Members are the hosts that those choose.
	Hosts        Text     `json:"hosts,omitempty"`
	Select       Text     `json:"select,omitempty"`
	LoanPolicies Text     `json:"loan_policies,omitempty"`
	Members      []string `json:"members,omitempty"`
	// Borrowers are the queues whose jobs it may lend to.
	Borrowers []string `json:"borrowers,omitempty"`

	// Status is ok, overcommitted if more is guaranteed than there is, or close_loans while CLOSE_ON_DEMAND holds.
	Status string `json:"status"`
	// Total leaves out the hosts that take no jobs.
	Total int `json:"total"`
	Free  int `json:"free"`
	// Lent is what others have of the owners' guarantees.
	Lent       int         `json:"lent"`
	Guarantees []Guarantee `json:"guarantees"`
}

// Guarantee is what one pool keeps for one service class.
type Guarantee struct {
	Pool         string `json:"pool"`
	Type         string `json:"type"`
	ServiceClass string `json:"service_class"`
	// Configured is a number of the pool's units or, with Percent, a percentage. Guaranteed is what that comes to now.
	Configured int  `json:"configured"`
	Percent    bool `json:"percent,omitempty"`
	Guaranteed int  `json:"guaranteed"`
	// Used is all that the class's jobs have of the pool, and Unused what they do not have of their guarantee.
	Used   int `json:"used"`
	Unused int `json:"unused"`
	// Waiting says that some of them wait for room.
	Waiting bool `json:"waiting,omitempty"`
	// Hosts are those that it is allotted, in a pool of hosts or packages.
	Hosts []string `json:"hosts,omitempty"`
}

// ServiceClasses returns the named ones, or all.
func (c *Client) ServiceClasses(ctx context.Context, names ...string) ([]ServiceClass, error) {
	return call[[]ServiceClass](ctx, c, "serviceclasses", url.Values{"name": names}, nil)
}

// GuaranteePools returns the named ones, or all.
func (c *Client) GuaranteePools(ctx context.Context, names ...string) ([]GuaranteePool, error) {
	return call[[]GuaranteePool](ctx, c, "guarantees", url.Values{"name": names}, nil)
}
