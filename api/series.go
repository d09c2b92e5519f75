package api

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

// SeriesQuery asks for figures over time.
type SeriesQuery struct {
	// Names are those of /metrics, without "scoria_".
	Names []string
	// Since defaults to an hour before Until, and that to now.
	Since, Until time.Time
	// Spans is about how many values each line is to have, up to MaxSpans. It defaults to 120.
	Spans int
}

// MaxSpans bounds SeriesQuery.Spans.
const MaxSpans = 1000

// Series has figures over spans of time that follow each other.
type Series struct {
	// Edges has the beginning of each span, and the end of the last, which may be shorter than the rest.
	Edges []time.Time `json:"edges"`
	// Lines leaves out those that are zero throughout, but for the bucket below one that is not,
	// whose bound is where that begins.
	Lines []Line `json:"lines"`
}

// Line has, for each span, a gauge's mean or a counter's growth a second. A histogram
// has one for each bucket, with its upper bound as the label "le"; they do not take in those below.
type Line struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Values []float64         `json:"values"`
}

// Series answers a SeriesQuery.
func (c *Client) Series(ctx context.Context, q SeriesQuery) (Series, error) {
	v := periodValues(q.Since, q.Until)
	v["name"] = q.Names
	if q.Spans != 0 {
		v.Set("spans", strconv.Itoa(q.Spans))
	}
	return call[Series](ctx, c, "series", v, nil)
}

func periodValues(since, until time.Time) url.Values {
	v := url.Values{}
	for key, t := range map[string]time.Time{"since": since, "until": until} {
		if !t.IsZero() {
			v.Set(key, t.Format(time.RFC3339Nano))
		}
	}
	return v
}
