package api

import (
	"context"
	"net/url"
)

// JobGroup is one that has been made, or that has jobs or lately had.
type JobGroup struct {
	Path Text `json:"path"`
	// Owner has made it, or else has the first job in it.
	Owner string `json:"owner"`
	// Limit bounds the jobs and elements in and below it that have started. It is nil for none.
	Limit *int `json:"limit,omitempty"`
	// Jobs counts those by state, the finished ones for CLEAN_PERIOD. Slots counts their slots.
	Jobs  map[State]int `json:"jobs,omitempty"`
	Slots map[State]int `json:"slots,omitempty"`
}

// JobGroupChange makes a job group, changes its limit or deletes it.
type JobGroupChange struct {
	// Action is Create, Set or Delete. A group that is deleted takes those below it along, once their jobs have
	// finished.
	Action ChangeAction `json:"action"`
	Path   Text         `json:"path"`
	// Limit is as in a JobGroup.
	Limit *int `json:"limit,omitempty"`
	// OnlyEmpty has Delete take, of the groups at and below Path, only those without jobs that belong to Owner.
	// That is the caller unless it is set, and may be AllUsers.
	OnlyEmpty bool   `json:"only_empty,omitempty"`
	Owner     string `json:"owner,omitempty"`
}

// JobGroups returns the groups at and below the paths, or all. Those below a group come right after it.
func (c *Client) JobGroups(ctx context.Context, paths ...string) ([]JobGroup, error) {
	return call[[]JobGroup](ctx, c, "jobgroups", url.Values{"name": paths}, nil)
}

// ChangeJobGroup returns the paths of the groups that it has changed.
func (c *Client) ChangeJobGroup(ctx context.Context, change JobGroupChange) ([]Text, error) {
	return call[[]Text](ctx, c, "jobgroups/change", nil, change)
}
