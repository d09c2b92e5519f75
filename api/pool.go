package api

import (
	"context"
	"time"
)

// Pool is a section of lsb.pools, and the hosts that it has now.
type Pool struct {
	Name     string `json:"name"`
	Queue    string `json:"queue"`
	Provider string `json:"provider"`
	// Removed says that the configuration no longer has it, and that its hosts are on their way out.
	Removed bool `json:"removed,omitempty"`

	// Desired is what is launching or in service, and what the pool would launch if it could.
	Desired   Capacity `json:"desired"`
	Launching Capacity `json:"launching"`
	InService Capacity `json:"in_service"`
	// Draining takes in the hosts that are being terminated.
	Draining    Capacity `json:"draining"`
	CostPerHour float64  `json:"cost_per_hour"`

	LastError   Text      `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	// GaveUp says that PROVISION_TIMEOUT has passed, and that it has stopped asking for spot capacity.
	GaveUp bool `json:"gave_up,omitempty"`
}

// Capacity counts hosts and their slots.
type Capacity struct {
	Hosts int `json:"hosts"`
	Slots int `json:"slots"`
}

// PoolHost is what a pool's host has beside what every Host has.
type PoolHost struct {
	Pool   string        `json:"pool"`
	Queue  string        `json:"queue"`
	Static bool          `json:"static,omitempty"`
	State  InstanceState `json:"state"`

	// The rest is of its machine, if it has one.
	Since time.Time `json:"since,omitzero"`
	// Cause says why it is draining or being terminated.
	Cause        string    `json:"cause,omitempty"`
	InstanceType string    `json:"instance_type,omitempty"`
	Zone         string    `json:"zone,omitempty"`
	Spot         bool      `json:"spot,omitempty"`
	Instance     Text      `json:"instance,omitempty"`
	ReclaimAt    time.Time `json:"reclaim_at,omitzero"`
	// OtherState is that of a second machine under its name: the one that replaces this, or that this replaces.
	OtherState InstanceState `json:"other_state,omitempty"`
}

// InstanceState is where a pool's host is in its life.
type InstanceState string

// The states.
const (
	NotLaunched InstanceState = "not_launched"
	Launching   InstanceState = "launching"
	InService   InstanceState = "in_service"
	Draining    InstanceState = "draining"
	Terminating InstanceState = "terminating"
)

// Reclaim is notice that a pool's host will be taken away.
type Reclaim struct {
	// Host defaults to the caller's. Only an administrator may name another, and only root may speak for its own.
	Host string        `json:"host,omitempty"`
	In   time.Duration `json:"in"`
}

// Pools describes all pools, in the order of their file.
func (c *Client) Pools(ctx context.Context) ([]Pool, error) {
	return call[[]Pool](ctx, c, "pools", nil, nil)
}

// Reclaim closes a host, warns its jobs and orders a replacement. It is safe to repeat: the earliest time stands.
func (c *Client) Reclaim(ctx context.Context, notice Reclaim) (PoolHost, error) {
	return call[PoolHost](ctx, c, "hosts/reclaim", nil, notice)
}
