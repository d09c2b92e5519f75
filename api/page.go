package api

import (
	"context"
	"strconv"
)

// PageQuery asks for jobs, live and finished, the newest first, each array as one.
type PageQuery struct {
	// JobFilter may not name Jobs.
	JobFilter
	// States keeps the jobs that have a matching element in any of them, and Resource the unfinished ones that
	// reserve it.
	States   []State
	Resource string
	// Before, if set, keeps those with lower ids.
	Before JobID
	// Limit defaults to 50, and may be up to MaxPage.
	Limit int
}

// MaxPage bounds PageQuery.Limit.
const MaxPage = 1000

// JobPage answers a PageQuery. The Job of one that is no array is whole, and of any that waits has Reasons.
type JobPage struct {
	Jobs []ArraySummary `json:"jobs"`
	// Next is the Before of the next page, or zero at the end. A search takes a bounded
	// time, so a page with a Next may be short, or even empty.
	Next JobID `json:"next,omitempty"`
}

// JobPage returns one page.
func (c *Client) JobPage(ctx context.Context, q PageQuery) (JobPage, error) {
	v := JobQuery{JobFilter: q.JobFilter, States: q.States, Resource: q.Resource}.Values()
	for key, n := range map[string]uint64{"before": uint64(q.Before), "limit": uint64(q.Limit)} {
		if n != 0 {
			v.Set(key, strconv.FormatUint(n, 10))
		}
	}
	return call[JobPage](ctx, c, "jobs/page", v, nil)
}
