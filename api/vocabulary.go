package api

import (
	"context"
	"net/url"
)

// HostGroup describes a row of lsb.hosts.
type HostGroup struct {
	Name string `json:"name"`
	// Members are its hosts, patterns and groups, with a slash after each group and ~ before what is left out.
	Members []string `json:"members"`
	// Hosts are those in it that have joined.
	Hosts []string `json:"hosts"`
}

// Declaration describes a name that a requirement may use.
type Declaration struct {
	Name string `json:"name"`
	// Kind is "boolean", "numeric" or "string".
	Kind string `json:"kind"`
	// Increasing says that more is busier.
	Increasing  bool   `json:"increasing,omitempty"`
	Consumable  bool   `json:"consumable,omitempty"`
	Description string `json:"description,omitempty"`
	// Builtin says that every cluster has it, and Dynamic that hosts measure or report it.
	Builtin bool `json:"builtin,omitempty"`
	Dynamic bool `json:"dynamic,omitempty"`
}

// SharedValue is what a resource is on the hosts that share it.
type SharedValue struct {
	Resource string `json:"resource"`
	// Hosts is "all", or a list of the ResourceMap's.
	Hosts string `json:"hosts"`
	// Value is as it is configured or, if an elim tells it, as it is now. It is empty if that is not known.
	Value Text `json:"value"`
}

// SharedValues returns those of all resources, by name.
func (c *Client) SharedValues(ctx context.Context) ([]SharedValue, error) {
	return call[[]SharedValue](ctx, c, "resources/values", nil, nil)
}

// HostGroups returns the named ones, or all.
func (c *Client) HostGroups(ctx context.Context, names ...string) ([]HostGroup, error) {
	return call[[]HostGroup](ctx, c, "hostgroups", url.Values{"name": names}, nil)
}

// Declarations returns the named ones, or all.
func (c *Client) Declarations(ctx context.Context, names ...string) ([]Declaration, error) {
	return call[[]Declaration](ctx, c, "declarations", url.Values{"name": names}, nil)
}
