package api

import (
	"context"
	"time"
)

// Forecast says when a waiting job will start, and when an array will end.
type Forecast struct {
	// At is when it was worked out. It is zero if the master had none ready.
	At time.Time `json:"at,omitzero"`
	// Start is there for a job that is Pending. In an ArraySummary and a TestedJob it is the first of any element.
	Start Moment `json:"start,omitzero"`
	// ArrayEnd is when the array's last element ends.
	ArrayEnd Moment `json:"array_end,omitzero"`
}

// Moment is a start or an end that lies ahead.
type Moment struct {
	Outlook Outlook `json:"outlook"`
	// At is when it is expected, or what it is later than. The other outlooks have no time.
	At time.Time `json:"at,omitzero"`
	// Host is the first of a start that is expected.
	Host string `json:"host,omitempty"`
	// Bases say what the run times of the jobs that end by then were taken from. They are left out for a caller
	// from whom the site hides others' jobs.
	Bases []Basis `json:"bases,omitempty"`
	// MayBeSooner says that a job of unknown length was taken to run until then.
	MayBeSooner bool `json:"may_be_sooner,omitempty"`
}

// Outlook says what is known of a Moment.
type Outlook string

// The outlooks.
const (
	OutlookExpected Outlook = "expected"
	// OutlookLater is past the time at which the forecast had to stop.
	OutlookLater Outlook = "later"
	// OutlookUnknown may have to wait for a job of which nothing tells when it ends.
	OutlookUnknown Outlook = "unknown"
	// OutlookNever does not come about unless somebody acts.
	OutlookNever Outlook = "never"
	// OutlookNone is of a job that no forecast covers.
	OutlookNone Outlook = "none"
)

// Basis says what a run time was taken from.
type Basis string

// The bases, the most trusted first.
const (
	// ByEstimate is bsub -We.
	ByEstimate Basis = "estimate"
	// ByArray is how the finished elements of its array have run.
	ByArray Basis = "array"
	// ByLikeJobs is how its user's latest jobs of the same kind have run.
	ByLikeJobs Basis = "like_jobs"
	// ByApplication is the RUNTIME of its application.
	ByApplication Basis = "application"
	ByLimit       Basis = "limit"
)

// RunTime is how long a job that has yet to finish is expected to run.
type RunTime struct {
	// Length is that of the whole run. It and Basis are empty if nothing tells.
	Length time.Duration `json:"length,omitempty"`
	Basis  Basis         `json:"basis,omitempty"`
	// Ran is how long it has run so far, without the time for which it was suspended.
	Ran time.Duration `json:"ran,omitempty"`
	// FinishAt is there for a job that is Running, and has a Length.
	FinishAt time.Time `json:"finish_at,omitzero"`
}

// TestResult says that a Submission would be accepted. Its jobs are in that one's order.
type TestResult struct {
	Jobs     []TestedJob `json:"jobs"`
	Warnings []string    `json:"warnings,omitempty"`
}

// TestedJob is what would become of a job.
type TestedJob struct {
	// Queue is empty if the submission depends on a job that no forecast covers.
	Queue    string   `json:"queue,omitempty"`
	Forecast Forecast `json:"forecast"`
	RunTime  RunTime  `json:"run_time,omitzero"`
}

// TestSubmission refuses what Submit would. Otherwise it says when and where the jobs would start. It submits nothing.
func (c *Client) TestSubmission(ctx context.Context, s Submission) (TestResult, error) {
	return call[TestResult](ctx, c, "jobs/test", nil, s)
}
