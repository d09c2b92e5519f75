package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
	"time"
)

// Interval has its From, and not its To. Either may be zero, for open.
type Interval struct{ From, To time.Time }

// Has reports whether a time is in it. Only an interval that is open at both ends has the zero time.
func (i Interval) Has(t time.Time) bool {
	if t.IsZero() {
		return i.From.IsZero() && i.To.IsZero()
	}
	return !t.Before(i.From) && (i.To.IsZero() || t.Before(i.To))
}

// AccountingQuery asks for an Accounting of finished jobs. An element that was rerun is a job for each of its ends.
type AccountingQuery struct {
	// JobFilter selects by each Charge's queue, project and hosts, and not by the job's. It may name queues and
	// hosts that only history knows.
	JobFilter
	// States defaults to Done and Exited.
	States []State
	// Dispatched is of a job's last run or, if it ended while it waited again, of its first.
	Submitted, Dispatched, Ended Interval
	// List asks for the jobs too, each with the charges that are selected.
	List bool
}

func (q *AccountingQuery) times() map[string]*time.Time {
	return map[string]*time.Time{
		"since": &q.Ended.From, "until": &q.Ended.To,
		"submitted_since": &q.Submitted.From, "submitted_until": &q.Submitted.To,
		"dispatched_since": &q.Dispatched.From, "dispatched_until": &q.Dispatched.To,
	}
}

// Values returns the query as a URL's parameters.
func (q AccountingQuery) Values() url.Values {
	v := JobQuery{JobFilter: q.JobFilter, States: q.States}.Values()
	for key, t := range q.times() {
		if !t.IsZero() {
			v.Set(key, t.Format(time.RFC3339Nano))
		}
	}
	if q.List {
		v.Set("list", "true")
	}
	return v
}

// ParseAccountingQuery undoes Values.
func ParseAccountingQuery(v url.Values) (q AccountingQuery, err error) {
	rest := maps.Clone(v)
	for key, t := range q.times() {
		if !v.Has(key) {
			continue
		} else if *t, err = time.Parse(time.RFC3339, v.Get(key)); err != nil {
			return q, Errorf(BadRequest, "parameter %s: %v", key, err)
		}
		rest.Del(key)
	}
	if v.Has("list") {
		if q.List, err = strconv.ParseBool(v.Get("list")); err != nil {
			return q, Errorf(BadRequest, "parameter list: %v", err)
		}
		rest.Del("list")
	}
	jobs, err := ParseJobQuery(rest)
	if err == nil && jobs.Resource != "" {
		err = Errorf(BadRequest, "Finished jobs cannot be selected by resource")
	}
	q.JobFilter, q.States = jobs.JobFilter, jobs.States
	return q, err
}

// Accounting sums up finished jobs, with all their runs.
type Accounting struct {
	// These three are as in a Consumption. They count the jobs whose last charge is selected.
	Done         int `json:"done"`
	Exited       int `json:"exited"`
	NeverStarted int `json:"never_started"`
	// Elsewhere counts those of which only earlier charges are.
	Elsewhere int `json:"elsewhere"`

	// CPU and Ran are of the selected charges, job by job, in seconds.
	CPU Spread `json:"cpu"`
	Ran Spread `json:"ran"`

	// The rest is of the Done and the Exited, each as a whole. Wait is as in a Consumption, and Turnaround is from
	// the same beginning to the job's end, both in seconds.
	Wait       Spread `json:"wait"`
	Turnaround Spread `json:"turnaround"`
	// Hog is CPU time over turnaround, and Expansion turnaround over the time that a job ran. Those two times count
	// as a second at least.
	Hog       Spread    `json:"hog"`
	Expansion Spread    `json:"expansion"`
	FirstEnd  time.Time `json:"first_end,omitzero"`
	LastEnd   time.Time `json:"last_end,omitzero"`
}

// Spread sums up some numbers. It is zero of none.
type Spread struct {
	Total float64 `json:"total"`
	Mean  float64 `json:"mean"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
}

// AccountingEntry is one line of the answer to an AccountingQuery, with one field set. An answer that does not finish
// with a Summary is incomplete.
type AccountingEntry struct {
	// Begin is the first.
	Begin *AccountingBegin `json:"begin,omitempty"`
	// Job and Missing are as in an Entry.
	Job     *Job        `json:"job,omitempty"`
	Missing *JobRef     `json:"missing,omitempty"`
	Summary *Accounting `json:"summary,omitempty"`
	Error   *Error      `json:"error,omitempty"`
}

// AccountingBegin says that the query has been accepted.
type AccountingBegin struct {
	// Caller is the user whose jobs are meant by a filter that names neither users nor jobs.
	Caller string `json:"caller"`
}

// Account passes visit each entry but the last, and returns the summary.
func (c *Client) Account(
	ctx context.Context, q AccountingQuery, visit func(AccountingEntry) error,
) (none Accounting, _ error) {
	body, err := c.send(ctx, "jobs/accounting", q.Values(), nil)
	if err != nil {
		return none, err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var entry AccountingEntry
		switch err := lines.Decode(&entry); {
		case err != nil:
			return none, unanswered(err)
		case entry.Error != nil:
			return none, entry.Error
		case entry.Summary != nil:
			return *entry.Summary, nil
		}
		if err := visit(entry); err != nil {
			return none, err
		}
	}
}
