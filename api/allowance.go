package api

import (
	"context"
	"net/url"
)

// ResourceLimit bounds what the jobs hold that are among all its consumers.
type ResourceLimit struct {
	// Name is that of a section of lsb.resources, and Key one of another file, such as UJOB_LIMIT.
	Name string `json:"name,omitempty"`
	Key  string `json:"key,omitempty"`

	Users    Consumers `json:"users,omitzero"`
	Queues   Consumers `json:"queues,omitzero"`
	Projects Consumers `json:"projects,omitzero"`
	Hosts    Consumers `json:"hosts,omitzero"`
	Caps     []Cap     `json:"caps"`
	// Allowances has those of which anything is in use.
	Allowances []Allowance `json:"allowances,omitempty"`
}

// Consumers is one column of a ResourceLimit. Unset, it takes in all, together.
type Consumers struct {
	// Written is as the file has it, such as "all ~x".
	Written string `json:"written,omitempty"`
	// Each gives every one an allowance of its own.
	Each bool `json:"each,omitempty"`
}

// Cap is a bound on "slots", "jobs" or a resource. Sizes are in MB.
type Cap struct {
	Resource string  `json:"resource"`
	Amount   float64 `json:"amount"`
	// PerCPU multiplies it by a host's CPUs, and Percent takes it as that much of what a host has.
	PerCPU  bool `json:"per_cpu,omitempty"`
	Percent bool `json:"percent,omitempty"`
}

// Allowance is one consumer's use of a Cap. Of the consumer it has only what the limit counts apart.
type Allowance struct {
	Resource string  `json:"resource"`
	User     string  `json:"user,omitempty"`
	Queue    string  `json:"queue,omitempty"`
	Project  Text    `json:"project,omitempty"`
	Host     string  `json:"host,omitempty"`
	Used     float64 `json:"used"`
	Total    float64 `json:"total"`
}

// ResourceLimits returns all, in the order of the configuration.
func (c *Client) ResourceLimits(ctx context.Context) ([]ResourceLimit, error) {
	return c.MatchingLimits(ctx, LimitFilter{})
}

// LimitFilter selects the limits that bind one name of each list that is set, and of their allowances those of
// these names. Any list may hold "all".
type LimitFilter struct {
	// Names are of limits, or keys such as UJOB_LIMIT.
	Names []string
	// Users may hold groups, and Hosts ranges and host groups.
	Users, Queues, Hosts []string
	Projects             []Text
}

// MatchingLimits returns those that a filter selects, in the order of the configuration.
func (c *Client) MatchingLimits(ctx context.Context, f LimitFilter) ([]ResourceLimit, error) {
	v := url.Values{}
	addValues(v, "name", f.Names)
	addValues(v, "users", f.Users)
	addValues(v, "queues", f.Queues)
	addValues(v, "hosts", f.Hosts)
	addValues(v, "projects", f.Projects)
	return call[[]ResourceLimit](ctx, c, "limits", v, nil)
}
