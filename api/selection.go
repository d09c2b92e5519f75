package api

import (
	"context"
	"net/url"
)

// QueueQuery selects queues. Each field that is set must match.
type QueueQuery struct {
	Names []string
	// Users keeps those that take the jobs of one of these users, or of a member of one of these groups.
	// With AllUsers, they must take everybody's.
	Users []string
	// Hosts keeps those that may use one of these hosts, ranges and host groups.
	// With "all", they must be free to use every host that is no pool's.
	Hosts []string
	// Accounts asks for those of their share trees.
	Accounts bool
}

// SelectQueues is Queues with a choice by users and hosts.
func (c *Client) SelectQueues(ctx context.Context, q QueueQuery) ([]Queue, error) {
	values := url.Values{"name": q.Names, "users": q.Users, "hosts": q.Hosts}
	if q.Accounts {
		values.Set("accounts", "true")
	}
	return call[[]Queue](ctx, c, "queues", values, nil)
}

// HostQuery selects hosts.
type HostQuery struct {
	// Names may hold ranges and host groups.
	Names []string
	// Requirement is as bsub -R has it. Hosts must pass its select section as they are now.
	Requirement Text
	// Ranked puts the least busy first, by the Requirement's order section, or else by r15s and pg.
	Ranked bool
}

// SelectHosts is Hosts with a choice by requirement.
func (c *Client) SelectHosts(ctx context.Context, q HostQuery) ([]Host, error) {
	values := url.Values{"name": q.Names}
	if q.Requirement != "" {
		values.Set("requirement", string(q.Requirement))
	}
	if q.Ranked {
		values.Set("ranked", "true")
	}
	return call[[]Host](ctx, c, "hosts", values, nil)
}
