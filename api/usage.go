package api

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Dimension is something by which usage is grouped or selected. Each run has one name in each, which may be empty.
type Dimension string

// The dimensions.
const (
	PerUser Dimension = "user"
	// PerGroup is the group of the job's -G, or else the nearest that its user had a share in, or else the smallest
	// that they were in.
	PerGroup Dimension = "group"
	// PerAccount is the path in the queue's share tree, as in "design/rtl/ana".
	PerAccount     Dimension = "account"
	PerProject     Dimension = "project"
	PerQueue       Dimension = "queue"
	PerApplication Dimension = "application"
	// PerPool is that of the run's first host, as "queue/name".
	PerPool Dimension = "pool"
)

// Dimensions returns all.
func Dimensions() []Dimension {
	return []Dimension{PerUser, PerGroup, PerAccount, PerProject, PerQueue, PerApplication, PerPool}
}

// UsageQuery asks for a Usage.
type UsageQuery struct {
	// Since defaults to a week before Until, and that to now.
	Since, Until time.Time
	// By has one or two. With none, the answer is by user, by group, by project and by queue.
	By []Dimension
	// Only keeps what has one of these names in each of these dimensions.
	Only map[Dimension][]Text
}

// Values returns the query as a URL's parameters.
func (q UsageQuery) Values() url.Values {
	v := periodValues(q.Since, q.Until)
	addValues(v, "by", q.By)
	for dimension, names := range q.Only {
		addValues(v, string(dimension), names)
	}
	return v
}

// Check refuses one that cannot be answered.
func (q UsageQuery) Check() error {
	for _, d := range q.By {
		if !slices.Contains(Dimensions(), d) {
			var all []string
			for _, known := range Dimensions() {
				all = append(all, string(known))
			}
			return Errorf(BadRequest, "Usage cannot be grouped by %.40q; give one of %s", d, strings.Join(all, ", "))
		}
	}
	if len(q.By) > 2 || len(q.By) == 2 && q.By[0] == q.By[1] {
		return Errorf(BadRequest, "Usage can be grouped by one thing, or by two that differ")
	}
	return nil
}

// Usage is what jobs have had during a period. One that straddles it counts for its part inside.
type Usage struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Priced says that the configuration has prices.
	Priced bool `json:"priced,omitempty"`
	// All has no Name. Each list adds up to it, and has the most slot hours first.
	All Consumption `json:"all"`
	// These four are empty if the query has a By.
	Users    []Consumption `json:"users"`
	Groups   []Consumption `json:"groups"`
	Projects []Consumption `json:"projects"`
	Queues   []Consumption `json:"queues"`
	// Rows are by the query's By.
	By   []Dimension   `json:"by,omitempty"`
	Rows []Consumption `json:"rows,omitempty"`
}

// MaxUsageRows bounds each list of a Usage, and MaxUsageRowsOfUser the rows that one user's jobs may add to it, or
// fewer if their names are long. What finds no room is in one more row, named OtherRows.
const (
	MaxUsageRows       = 100_000
	MaxUsageRowsOfUser = 10_000
	OtherRows          = "(others)"
)

// Consumption is what some jobs have had. Each element of an array is a job.
type Consumption struct {
	Name Text `json:"name"`
	// SecondName is that in the second of two dimensions.
	SecondName Text `json:"second_name,omitempty"`

	// Jobs counts those that finished in the period and had run, of which so many were Done and so many Exited.
	// NeverStarted counts those that ended in it without a run.
	Jobs         int `json:"jobs"`
	Done         int `json:"done"`
	Exited       int `json:"exited"`
	NeverStarted int `json:"never_started"`
	// Started counts the jobs that first started in the period, and Runs the runs that ended in it, requeued ones too.
	Started int `json:"started"`
	Runs    int `json:"runs"`

	// A wait is from a submission until the job is first sent to a host. These are of the Jobs, and the percentiles
	// are within 1%.
	MeanWait   time.Duration `json:"mean_wait"`
	MedianWait time.Duration `json:"median_wait"`
	P90Wait    time.Duration `json:"p90_wait"`
	P99Wait    time.Duration `json:"p99_wait"`
	MaxWait    time.Duration `json:"max_wait"`

	// SlotHours, and the other hours of what was allocated, leave out the time that jobs were suspended.
	SlotHours          float64 `json:"slot_hours"`
	SuspendedSlotHours float64 `json:"suspended_slot_hours"`
	CPUHours           float64 `json:"cpu_hours"`
	GPUHours           float64 `json:"gpu_hours"`
	// MemoryHours is of what was reserved and MemoryUsedHours of what was used on average, both in GB.
	// MemoryIdleHours is of what was reserved beyond each run's peak, where that was measured.
	MemoryHours     float64 `json:"memory_hours"`
	MemoryUsedHours float64 `json:"memory_used_hours"`
	MemoryIdleHours float64 `json:"memory_idle_hours"`
	// ResourceHours is by licence, or other resource of the site's.
	ResourceHours map[string]float64 `json:"resource_hours,omitempty"`
	// Cost is at the prices that are in force now.
	Cost float64 `json:"cost,omitempty"`
}

// Usage is Report for a query that has only a period.
func (c *Client) Usage(ctx context.Context, since, until time.Time) (Usage, error) {
	return c.Report(ctx, UsageQuery{Since: since, Until: until})
}

// Report adds up history and what runs now.
func (c *Client) Report(ctx context.Context, q UsageQuery) (Usage, error) {
	return call[Usage](ctx, c, "usage", q.Values(), nil)
}

// Charge is the ledger's record of one run, or of a part of one that had another project or group than the rest.
type Charge struct {
	Attempt uint32 `json:"attempt"`
	Queue   string `json:"queue"`
	Project Text   `json:"project"`
	// These three are as for PerGroup, PerAccount and PerPool.
	Group   string `json:"group,omitempty"`
	Account string `json:"account,omitempty"`
	Pool    string `json:"pool,omitempty"`
	// Parts has its hosts.
	Parts []Part `json:"parts"`

	Begin time.Time `json:"begin"`
	// Ran and Suspended add up to its length.
	Ran       time.Duration `json:"ran"`
	Suspended time.Duration `json:"suspended,omitempty"`
	// Slots and Reserved are the most that it was allocated at any time. Sizes are in MB.
	Slots    int32              `json:"slots"`
	Reserved map[string]float64 `json:"reserved,omitempty"`

	CPU time.Duration `json:"cpu"`
	// These are of the whole run, in bytes, and zero if they were not measured.
	MaxMemory     uint64 `json:"max_memory,omitempty"`
	AverageMemory uint64 `json:"average_memory,omitempty"`

	// End is zero if the run went on. Requeued says that its job then waited again.
	End      End  `json:"end,omitzero"`
	Requeued bool `json:"requeued,omitempty"`
}
