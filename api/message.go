package api

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

// The limits of messages and comments.
const (
	// MessageSlots is how many messages a job or an element has.
	MessageSlots = 128
	// MaxRemarkBytes bounds the text of either.
	MaxRemarkBytes = 512
)

// Message is a text on an unfinished job, or on one of its elements. It is kept as long as the job's history.
type Message struct {
	Job JobRef `json:"job"`
	// Slot counts from zero. A later message takes the place of an earlier.
	Slot int  `json:"slot"`
	Text Text `json:"text"`
	// These are set by the master.
	From string    `json:"from,omitempty"`
	At   time.Time `json:"at,omitzero"`
}

// Post leaves a message, as bpost does.
func (c *Client) Post(ctx context.Context, m Message) (JobResult, error) {
	return call[JobResult](ctx, c, "jobs/message", nil, m)
}

// Message returns that in a slot, or none. An element without one of its own has its array's.
func (c *Client) Message(ctx context.Context, job JobRef, slot int) ([]Message, error) {
	return call[[]Message](ctx, c, "jobs/message", url.Values{"job": {job.String()}, "slot": {strconv.Itoa(slot)}}, nil)
}
