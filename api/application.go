package api

import (
	"context"
	"net/url"
	"time"
)

// Application describes a section of lsb.applications.
type Application struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Default     bool   `json:"default,omitempty"`
	// Slots are those of its unfinished jobs. Reserved ones are not counted.
	Slots Slots `json:"slots"`

	Requirement   Text   `json:"requirement,omitempty"`
	Rerunnable    bool   `json:"rerunnable,omitempty"`
	DefaultLimits Limits `json:"default_limits,omitzero"`
	MaxLimits     Limits `json:"max_limits,omitzero"`
	// Estimate is its RUNTIME.
	Estimate time.Duration `json:"estimate,omitempty"`
	PreExec  string        `json:"pre_exec,omitempty"`
	PostExec string        `json:"post_exec,omitempty"`
	Starter  string        `json:"starter,omitempty"`
	Controls string        `json:"controls,omitempty"`
}

// Applications returns the named ones, or all.
func (c *Client) Applications(ctx context.Context, names ...string) ([]Application, error) {
	return call[[]Application](ctx, c, "applications", url.Values{"name": names}, nil)
}
