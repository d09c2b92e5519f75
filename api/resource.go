package api

import (
	"context"
	"net/url"
	"time"
)

// Resource describes an amount that some hosts share, such as the licences of a tool.
type Resource struct {
	Name      string  `json:"name"`
	Total     float64 `json:"total"`
	InUse     float64 `json:"in_use"`
	Available float64 `json:"available"`
	// Waiting counts the jobs and elements that ask for the resource, may run on these Hosts, and wait for nothing but
	// room: not those that are held, or wait for a dependency or a time. WaitingAnywhere counts them on any hosts.
	Waiting         int `json:"waiting"`
	WaitingAnywhere int `json:"waiting_anywhere"`
	// Stakes divide InUse and Waiting among users, by name.
	Stakes []Stake `json:"stakes,omitempty"`
	// Hosts is "all", or a list of the ResourceMap's.
	Hosts string `json:"hosts"`
	// Configured says that it comes from the files, and cannot be changed live.
	Configured bool `json:"configured,omitempty"`
	ResourceOptions
	// Failure says why its poll, or an elim that feeds it, has failed.
	Failure Text `json:"failure,omitempty"`
}

// Stake is one user's part in a Resource.
type Stake struct {
	User    string  `json:"user"`
	Held    float64 `json:"held"`
	Waiting int     `json:"waiting"`
}

// ResourceOptions are given to a resource when it is created.
type ResourceOptions struct {
	// NonReplenishable says that what a job takes does not come back.
	NonReplenishable bool `json:"non_replenishable,omitempty"`
	// ResetAt, such as "00:00", is when all of such a one is available again, each day.
	ResetAt string `json:"reset_at,omitempty"`
	// Poll is a line for /bin/sh that prints how many are free at a licence
	// server. Only an administrator sees it, and only one on the master's host may set it.
	Poll Text `json:"poll,omitempty"`
	// PollEvery defaults to 10 s.
	PollEvery time.Duration `json:"poll_every,omitempty"`
}

// ChangeAction is something to do to a resource or a label.
type ChangeAction string

// The actions. Only resources are added to, and only labels are unset.
const (
	Create ChangeAction = "create"
	Set    ChangeAction = "set"
	Add    ChangeAction = "add"
	Unset  ChangeAction = "unset"
	Delete ChangeAction = "delete"
)

// ResourceChange creates, changes or deletes a resource.
type ResourceChange struct {
	Action ChangeAction `json:"action"`
	Name   string       `json:"name"`
	// Amount is the total, or what to add to it, which may be negative.
	Amount float64 `json:"amount,omitempty"`
	ResourceOptions
}

// Label describes a mark on some hosts.
type Label struct {
	Name string `json:"name"`
	// Exclusive keeps off them the jobs that do not ask for it.
	Exclusive bool     `json:"exclusive"`
	Hosts     []string `json:"hosts"`
}

// LabelChange creates or deletes a label, or sets or unsets it on hosts, ranges and host groups.
type LabelChange struct {
	Action    ChangeAction `json:"action"`
	Name      string       `json:"name"`
	Exclusive bool         `json:"exclusive,omitempty"`
	Hosts     []string     `json:"hosts,omitempty"`
}

// Resources returns each pool of the named resources, or of all.
func (c *Client) Resources(ctx context.Context, names ...string) ([]Resource, error) {
	return call[[]Resource](ctx, c, "resources", url.Values{"name": names}, nil)
}

// ChangeResource is for administrators. It returns the resource as it now stands, or nil.
func (c *Client) ChangeResource(ctx context.Context, change ResourceChange) (*Resource, error) {
	return call[*Resource](ctx, c, "resources/change", nil, change)
}

// Labels returns all that have been made live.
func (c *Client) Labels(ctx context.Context) ([]Label, error) {
	return call[[]Label](ctx, c, "labels", nil, nil)
}

// ChangeLabel is for administrators. It returns the label as it now stands, or nil.
func (c *Client) ChangeLabel(ctx context.Context, change LabelChange) (*Label, error) {
	return call[*Label](ctx, c, "labels/change", nil, change)
}
