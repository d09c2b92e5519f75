package api

import "context"

// JobChange gives the unfinished jobs and elements that a filter selects some fields of a request.
type JobChange struct {
	JobFilter
	// All and Latest are as in a JobControl.
	All    bool `json:"all,omitempty"`
	Latest bool `json:"latest,omitempty"`
	// Fields are taken from To. One that is unset there goes back to its default.
	Fields []Field    `json:"fields"`
	To     JobRequest `json:"to"`
}

// Field is the JSON name of a field of a JobRequest, such as "queues" or "limits.run". "slots"
// stands for both bounds, and "array" for the limit after the %. "command" also takes the place of a script.
type Field string

// JobMove asks for a waiting job, or some elements, to be put at a position among those of its queue and priority.
type JobMove struct {
	Job JobRef `json:"job"`
	// Position counts from 1 at the top, or from -1 at the bottom.
	Position int `json:"position"`
}

// JobRerun asks for finished jobs and elements to run again under their ids.
type JobRerun struct {
	// Without Jobs, the filter selects among those that finished within CLEAN_PERIOD.
	JobFilter
	// All and Latest are as in a JobControl.
	All    bool `json:"all,omitempty"`
	Latest bool `json:"latest,omitempty"`
	// States has Done, Exited or both. With Running too, those that have started are requeued.
	States []State `json:"states"`
	// Held keeps them from starting until they are resumed, as for a JobChange first.
	Held bool `json:"held,omitempty"`
}

// JobStart asks for a waiting job or element to start at once, past its turn and all limits.
type JobStart struct {
	Job JobRef `json:"job"`
	// Parts name no GPUs. Those without slots share the ones that are left.
	Parts []Part `json:"parts"`
}

// Start applies a JobStart, as brun does.
func (c *Client) Start(ctx context.Context, start JobStart) (JobResult, error) {
	return call[JobResult](ctx, c, "jobs/start", nil, start)
}

// Rerun applies a JobRerun. A result names the elements that it is of.
func (c *Client) Rerun(ctx context.Context, rerun JobRerun) ([]JobResult, error) {
	return call[[]JobResult](ctx, c, "jobs/rerun", nil, rerun)
}

// Change applies a JobChange.
func (c *Client) Change(ctx context.Context, change JobChange) ([]JobResult, error) {
	return call[[]JobResult](ctx, c, "jobs/change", nil, change)
}

// Move applies a JobMove. A user's jobs only change places with each other.
func (c *Client) Move(ctx context.Context, move JobMove) (JobResult, error) {
	return call[JobResult](ctx, c, "jobs/move", nil, move)
}
