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
	// Tree, if set, is the first of the Queues of a Fairshare. The Names are then among share_has, share_due and
	// share_wanted, of one Resource and of these Accounts, each a path such as "design/rtl".
	Tree, Resource string
	Accounts       []string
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
	// Waits has one for each span, and AllWaits is of them all, if job_wait_seconds is asked for.
	Waits    []Waits `json:"waits,omitempty"`
	AllWaits Waits   `json:"all_waits,omitzero"`
}

// Waits sums up those that ended in some time. A wait is from a job's submission or rerun until it is first sent to a
// host. The percentiles are never above the true ones, and within 1% of them. Of what release 0.1.0 has sampled, they
// are the lower bounds of the histogram's buckets.
type Waits struct {
	Count  int           `json:"count"`
	Median time.Duration `json:"median"`
	P90    time.Duration `json:"p90"`
	P99    time.Duration `json:"p99"`
}

// Line has, for each span, a gauge's mean or a counter's growth a second. A histogram
// has one for each bucket, with its upper bound as the label "le"; they do not take in those below.
type Line struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Values []float64         `json:"values"`
	// Last is a gauge's level at the last of the Edges.
	Last float64 `json:"last,omitempty"`
}

// Series answers a SeriesQuery.
func (c *Client) Series(ctx context.Context, q SeriesQuery) (Series, error) {
	v := periodValues(q.Since, q.Until)
	v["name"] = q.Names
	if q.Tree != "" {
		v.Set("tree", q.Tree)
		v.Set("resource", q.Resource)
		v["account"] = q.Accounts
	}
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
