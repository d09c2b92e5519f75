package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"time"
)

// Cursor is a place in the stream of transitions. It outlives a restart of the master.
type Cursor string

// Transition says that a job, or some elements of an array, have changed state.
// One with only a Cursor says that the stream has got that far.
type Transition struct {
	Cursor Cursor    `json:"cursor"`
	At     time.Time `json:"at,omitzero"`
	Job    *JobRef   `json:"job,omitempty"`
	User   string    `json:"user,omitempty"`
	Queue  string    `json:"queue,omitempty"`
	// From is empty for a submission.
	From State  `json:"from,omitempty"`
	To   State  `json:"to,omitempty"`
	Host string `json:"host,omitempty"`
	// Reason is why a run has ended or, when one begins, why the one before it did.
	Reason EndReason `json:"reason,omitempty"`
}

// Follow passes visit each transition after a cursor, or with none from now on, once and in order. It goes on through
// any absence of the master until ctx ends, visit fails, or the master no longer has what comes next: CursorGone.
func (c *Client) Follow(ctx context.Context, after Cursor, visit func(Transition) error) error {
	stopped, err := persist(ctx, func() (stopped, err error) {
		body, err := c.once().send(ctx, "events", url.Values{"after": {string(after)}}, nil)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		for lines := json.NewDecoder(body); stopped == nil; {
			var t Transition
			if err := lines.Decode(&t); err != nil {
				return nil, unanswered(err)
			}
			after = t.Cursor
			stopped = visit(t)
		}
		return stopped, nil
	})
	return cmp.Or(stopped, ctx.Err(), err)
}
